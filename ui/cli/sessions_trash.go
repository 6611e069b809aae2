package cli

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/store/sessions"
	"cairn/themes"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func sessionsTrash(a *app.App, out *output.Printer) *cobra.Command {
	var empty bool
	cmd := &cobra.Command{
		Use:   "trash",
		Short: "List deleted conversations that can be restored",
		Long: fmt.Sprintf("List the conversations that delete and prune moved to the trash. Each is kept for %d days.\n"+
			"--empty deletes them all for good.", sessions.TrashDays),
		Example: "  cairn sessions trash\n  cairn sessions trash --empty",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			trash, err := a.Sessions().Trash(cmd.Context(), time.Now())
			if err != nil {
				return err
			}
			if !empty {
				return out.Text(trash, func(w io.Writer) { writeTrash(w, out, trash) })
			}
			what := english.Plural(len(trash.Conversations()), "conversation", "")
			if err := a.Home().Writable(); err != nil {
				return err
			}
			if trash.Bytes > 0 {
				if err := out.Confirm(cmd.Context(), "Empty the trash, and delete "+what+" for good?"); err != nil {
					return err
				}
			}
			report, finish := out.Progress("Emptying the trash")
			done, err := a.Sessions().EmptyTrash(cmd.Context(), report)
			if finish(); err != nil {
				return err
			}
			return out.Result(done, "Deleted %s for good. The trash is empty.", what)
		},
	}
	cmd.Flags().BoolVar(&empty, "empty", false, "delete everything in the trash for good")
	return cmd
}

func writeTrash(w io.Writer, out *output.Printer, trash sessions.Trash) {
	conversations := trash.Conversations()
	if len(conversations) == 0 {
		fmt.Fprintln(w, "The trash is empty.")
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tDELETED\tKEPT UNTIL\tMESSAGES\tTITLE")
	for _, c := range conversations {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", themes.Line(c.ID), c.DeletedAt.Local().Format("2006-01-02 15:04"),
			c.ExpiresAt.Local().Format(time.DateOnly), c.Messages, themes.Line(c.Name))
	}
	_ = table.Flush() // the printer reports a failed write
	fmt.Fprintf(w, "\n%s, %s. %s brings one back.\n",
		english.Plural(len(conversations), "conversation", ""), humanize.IBytes(uint64(max(trash.Bytes, 0))),
		out.NextStep("`cairn sessions restore ID`"))
}

func sessionsRestore(a *app.App, out *output.Printer) *cobra.Command {
	return &cobra.Command{
		Use:   "restore ID...",
		Short: "Bring deleted conversations back from the trash",
		Long: "Bring conversations back from the trash, exactly as they were, with their segments and subagents.\n" +
			"The start of an id is enough, if it is unique. A session that is in the store is never replaced.",
		Example: "  cairn sessions restore 20250305_091523",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, finish := out.Progress("Restoring")
			done, err := a.Sessions().Restore(cmd.Context(), args, report)
			if finish(); err != nil {
				return err
			}
			return out.Result(done, "Restored %s.", sessionsAndMessages(len(done.Restored), done.Messages))
		},
	}
}
