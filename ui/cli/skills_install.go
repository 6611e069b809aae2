package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"cairn/skills/hub"
	"cairn/store"
	"cairn/themes"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func inspectSkill(cmd *cobra.Command, a *app.App, out *output.Printer, id string, place hub.Placement) (*hub.Inspection, error) {
	progress, finish := out.Progress("Fetching")
	defer finish()
	return hub.New(a.Home()).Inspect(cmd.Context(), id, place, progress)
}

func skillsInspect(a *app.App, out *output.Printer) *cobra.Command {
	return &cobra.Command{
		Use:     "inspect ID|URL|DIR",
		Short:   "Fetch and scan a skill without installing it",
		Example: "  cairn skills inspect anthropics/skills/skills/pdf",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := inspectSkill(cmd, a, out, args[0], hub.Placement{})
			if err != nil {
				return err
			}
			return out.Text(in, func(w io.Writer) {
				fmt.Fprintf(w, "%s, from %s (%s)\nFiles: %s\n", in.Name, in.Identifier, in.Trust, themes.Line(strings.Join(in.Files, ", ")))
				if in.Obstacle != "" {
					fmt.Fprintf(w, "It cannot be installed here: %s.\n", in.Obstacle)
				}
				fmt.Fprintf(w, "Scan: %s\n%s\n%s", in.Verdict, findingsInContext(in.Findings), in.Content)
			})
		},
	}
}

func skillsInstall(a *app.App, out *output.Printer) *cobra.Command {
	var (
		place hub.Placement
		force bool
	)
	cmd := &cobra.Command{
		Use:   "install ID|URL|DIR",
		Short: "Scan a skill and install it, or put it in quarantine",
		Example: `  cairn skills install https://example.com/team/deploy-skill.git
  cairn skills install ./my-skill --category ops`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.Home().Writable(); err != nil {
				return err
			}
			in, err := inspectSkill(cmd, a, out, args[0], place)
			if err != nil {
				return err
			}
			if len(in.Findings) > 0 {
				out.Notef("%s", strings.TrimSuffix(findingsInContext(in.Findings), "\n"))
			}
			if in.NeedsConsent() && in.Obstacle == "" && !force {
				if err := out.Confirm(cmd.Context(), fmt.Sprintf("Install %s, although %s?", in.Name, in.Refusal)); err != nil {
					return err
				}
				force = true
			}
			result, err := hub.New(a.Home()).Install(cmd.Context(), in, force)
			if err != nil {
				return err
			}
			if result.Status == hub.Quarantined {
				return store.Errorf(store.Blocked, "%s was put in quarantine: %s", result.Name, result.Reason).
					Hintf("review it with `cairn skills quarantine`, then release or remove it")
			}
			return out.Result(result, "Installed %s in skills/%s. Scan: %s.", result.Name, result.Path, result.Verdict)
		},
	}
	cmd.Flags().StringVar(&place.Name, "name", "", "call its folder `NAME`")
	cmd.Flags().StringVar(&place.Category, "category", "", "install it under `CATEGORY`")
	cmd.Flags().BoolVar(&force, "force", false, "accept a verdict of caution; never a dangerous one")
	return cmd
}

func skillsUninstall(a *app.App, out *output.Printer) *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall NAME",
		Short: "Remove an installed skill, keeping a backup of any local edits",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := confirmDespiteJobs(cmd.Context(), a, out, "Uninstall", args); err != nil {
				return err
			}
			result, err := hub.New(a.Home()).Uninstall(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if result.Backup != "" {
				return out.Result(result, "Uninstalled %s. It had local edits, so it is kept in %s.", result.Name, result.Backup)
			}
			return out.Result(result, "Uninstalled %s.", result.Name)
		},
	}
}

// findingsInContext writes each finding above the lines that surround it.
func findingsInContext(findings []hub.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "  %-8s  %s  %s\n", f.Severity, themes.Line(f.Place()), f.Reason)
		for _, line := range f.Around {
			mark := " "
			if line.Number == f.Line {
				mark = ">"
			}
			fmt.Fprintf(&text, "    %s %4d  %s\n", mark, line.Number, themes.Line(line.Text))
		}
	}
	return text.String()
}
