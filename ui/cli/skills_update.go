package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"cairn/skills/hub"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func statusTable() output.Table {
	return output.Table{
		Columns: []output.Column{{Name: "SKILL", Whole: true}, {Name: "STATUS", Whole: true}, {Name: "NOTE", Whole: true}},
		Empty:   "No skill was installed from a source. `cairn skills install` adds one.",
	}
}

// labelled writes a list after its label, or nothing if the list is empty.
func labelled(label string, items ...string) string {
	if list := strings.Join(items, ", "); list != "" {
		return label + ": " + list + ". "
	}
	return ""
}

func skillsCheck(a *app.App, out *output.Printer) *cobra.Command {
	return &cobra.Command{
		Use:   "check [NAME...]",
		Short: "Ask the sources of installed skills for updates, and list local edits",
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			progress, finish := out.Progress("Checking")
			list, err := hub.New(a.Home()).Check(cmd.Context(), names, progress)
			finish()
			if err != nil {
				return err
			}
			table := statusTable()
			for _, s := range list.Skills {
				note := labelled("Edited here", s.Edits...) + labelled("Changed on both sides", s.Conflicts...)
				table.Rows = append(table.Rows, []string{s.Name, string(s.Status), cmp.Or(s.Reason, note)})
			}
			return out.Table(list, table)
		},
	}
}

func skillsUpdate(a *app.App, out *output.Printer) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "update [NAME...]",
		Short: "Bring installed skills up to date, keeping local edits",
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			progress, finish := out.Progress("Updating")
			updates, err := hub.New(a.Home()).Update(cmd.Context(), names, force, progress)
			finish()
			if err != nil {
				return err
			}
			table := statusTable()
			for _, r := range updates.Skills {
				out.Warn(r.Warnings...)
				if r.Status == hub.Skipped {
					out.Warn(r.Name + " was not updated; --force takes the source's version and keeps yours as a backup")
				}
				note := labelled("Edits kept", r.Kept...) + labelled("Backup", r.Backup)
				table.Rows = append(table.Rows, []string{r.Name, string(r.Status), cmp.Or(r.Reason, note)})
			}
			return out.Table(updates, table)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "where both sides changed a file, take the source's and keep a backup")
	return cmd
}
