package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"cairn/skills/hub"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func skillsQuarantine(a *app.App, out *output.Printer) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "quarantine",
		Short: "List the skills that the scan refused, and release or remove them",
		Args:  noSuchCommand,
		RunE: func(*cobra.Command, []string) error {
			q, err := hub.New(a.Home()).Quarantine()
			if err != nil {
				return err
			}
			return out.Text(q, func(w io.Writer) {
				for _, s := range q.Skills {
					fmt.Fprintf(w, "%s: %s\n  Its files are in %s\n%s\n", s.Name, s.Reason, s.Dir, findingsInContext(s.Findings))
				}
				fmt.Fprintf(w, "%d in quarantine.\n", len(q.Skills))
			})
		},
	}
	cmd.AddCommand(quarantineRelease(a, out), quarantineRemove(a, out))
	return cmd
}

func quarantineRelease(a *app.App, out *output.Printer) *cobra.Command {
	return &cobra.Command{
		Use:   "release NAME",
		Short: "Install a quarantined skill, whatever the scan says",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h := hub.New(a.Home())
			q, err := h.Quarantine()
			if err != nil {
				return err
			}
			held, err := q.Find(args[0])
			if err != nil {
				return err
			}
			if err := out.Confirm(cmd.Context(), fmt.Sprintf("Install %s although %s?", held.Name, held.Reason)); err != nil {
				return err
			}
			result, err := h.Release(cmd.Context(), held.Name)
			if err != nil {
				return err
			}
			return out.Result(result, "Released %s into skills/%s.", result.Name, result.Path)
		},
	}
}

func quarantineRemove(a *app.App, out *output.Printer) *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete a quarantined skill",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := hub.New(a.Home()).Remove(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return out.Result(result, "Removed %s from quarantine.", result.Name)
		},
	}
}
