package cli

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"cairn/store/sessions/prune"
	"cairn/themes"
)

func (c env) sessionsShrink() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "shrink",
		Short: "Give the store's unused space back to the disk",
		Long: "Show where the bytes of state.db go, and rewrite it without its unused space. No message is lost.\n" +
			"It refuses while another program has the store open, or if the disk lacks room to work in.",
		Example: "  cairn sessions shrink --dry-run\n  cairn sessions shrink",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var result prune.ShrinkResult
			if dryRun {
				result, err = prune.PlanShrink(cmd.Context(), c.app.Sessions())
			} else {
				result, err = prune.Shrink(cmd.Context(), c.app.Sessions(), c.out.Progress("Shrinking"))
			}
			if err != nil {
				return err
			}
			return c.out.Text(result, func(w io.Writer) { writeShrinkage(w, result) })
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "measure and predict, and change nothing")
	return cmd
}

func writeShrinkage(w io.Writer, s prune.ShrinkResult) {
	if s.BytesBefore == 0 {
		fmt.Fprintln(w, "There are no conversations yet, so there is nothing to shrink.")
		return
	}
	section := func(heading string, shares []prune.Share) {
		var whole int64
		for _, share := range shares {
			whole += share.Bytes
		}
		fmt.Fprintln(w, heading)
		for _, share := range shares {
			fmt.Fprintf(w, "  %-16s %9s %4.0f%%\n", themes.Line(share.Name), diskSize(share.Bytes), 100*float64(share.Bytes)/float64(max(1, whole)))
		}
		fmt.Fprintln(w)
	}
	section("Bytes by cause", s.ByCause.ByKind())
	if sources := s.ByCause.BySource(); len(sources) > 0 {
		section("Text by source", sources)
	}
	before, after := diskSize(s.BytesBefore), diskSize(s.BytesAfter)
	switch {
	case s.DryRun && s.Predicted == 0:
		fmt.Fprintf(w, "state.db takes %s and has no free pages, so shrinking could only pack it tighter.\n", before)
	case s.DryRun:
		fmt.Fprintf(w, "Shrinking would save about %s or more: %s → %s.\n", diskSize(s.Predicted), before, after)
	case s.Saved() == 0:
		fmt.Fprintf(w, "Nothing was saved: state.db takes %s. To free space, see `cairn sessions prune`.\n", after)
	default:
		fmt.Fprintf(w, "Saved %s: %s → %s.\n", diskSize(s.Saved()), before, after)
	}
}

func diskSize(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
