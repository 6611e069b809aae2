package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"cairn/skills/hub"
	"cairn/store"
	"cairn/themes"
	"cairn/ui/internal/output"
)

func (c env) skillsInspect() *cobra.Command {
	return &cobra.Command{
		Use:     "inspect ID|URL|DIR",
		Short:   "Fetch and scan a skill without installing it",
		Example: "  cairn skills inspect anthropics/skills/skills/pdf",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := c.app.Hub().Inspect(cmd.Context(), args[0], hub.Placement{}, c.out.Progress("Fetching"))
			if err != nil {
				return err
			}
			return c.out.Text(in, func(w io.Writer) {
				fmt.Fprintf(w, "%s, from %s (%s)\nFiles: %s\n", in.Name, in.Identifier, in.Trust, themes.Line(strings.Join(in.Files, ", ")))
				if in.Obstacle != "" {
					fmt.Fprintf(w, "It cannot be installed here: %s.\n", in.Obstacle)
				}
				fmt.Fprintf(w, "Scan: %s\n%s\n%s", in.Verdict, findingsInContext(in.Findings), in.Content)
			})
		},
	}
}

func (c env) skillsInstall() *cobra.Command {
	var place hub.Placement
	var force bool
	cmd := &cobra.Command{
		Use:   "install ID|URL|DIR",
		Short: "Scan a skill and install it, or put it in quarantine",
		Example: `  cairn skills install https://example.com/team/deploy-skill.git
  cairn skills install ./my-skill --category ops`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.app.Home().Writable(); err != nil {
				return err
			}
			in, err := c.app.Hub().Inspect(cmd.Context(), args[0], place, c.out.Progress("Fetching"))
			if err != nil {
				return err
			}
			if len(in.Findings) > 0 {
				c.out.Notef("%s", strings.TrimSuffix(findingsInContext(in.Findings), "\n"))
			}
			if in.NeedsConsent() && in.Obstacle == "" && !force {
				if err := c.out.Confirm(cmd.Context(), fmt.Sprintf("Install %s, although %s?", in.Name, in.Refusal)); err != nil {
					return err
				}
				force = true
			}
			result, err := c.app.Hub().Install(cmd.Context(), in, force)
			if err != nil {
				return err
			}
			if result.Status == hub.Quarantined {
				return store.Errorf(store.Blocked, "%s was put in quarantine: %s", result.Name, result.Reason).
					Hintf("review it with `cairn skills quarantine`, then release or remove it")
			}
			return c.out.Result(result, "Installed %s in skills/%s. Scan: %s.", result.Name, result.Path, result.Verdict)
		},
	}
	cmd.Flags().StringVar(&place.Name, "name", "", "call its folder `NAME`")
	cmd.Flags().StringVar(&place.Category, "category", "", "install it under `CATEGORY`, if the agent has categories")
	cmd.Flags().BoolVar(&force, "force", false, "accept a verdict of caution; never a dangerous one")
	return cmd
}

func (c env) skillsUninstall() *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall NAME",
		Short: "Remove an installed skill, keeping a backup of any local edits",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := c.confirmDespiteJobs(cmd.Context(), "Uninstall", args); err != nil {
				return err
			}
			result, err := c.app.Hub().Uninstall(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if result.Backup != "" {
				return c.out.Result(result, "Uninstalled %s. It had local edits, so it is kept in %s.", result.Name, result.Backup)
			}
			return c.out.Result(result, "Uninstalled %s.", result.Name)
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

func (c env) skillsCheck() *cobra.Command {
	return &cobra.Command{
		Use:   "check [NAME...]",
		Short: "Ask the sources of installed skills for updates, and list local edits",
		RunE: func(cmd *cobra.Command, names []string) error {
			list, err := c.app.Hub().Check(cmd.Context(), names, c.out.Progress("Checking"))
			if err != nil {
				return err
			}
			table := statusTable()
			for _, s := range list.Skills {
				note := labelled("Edited here", s.Edits...) + labelled("Changed on both sides", s.Conflicts...)
				table.Rows = append(table.Rows, []string{s.Name, string(s.Status), cmp.Or(s.Reason, note)})
			}
			return c.out.Table(list, table)
		},
	}
}

func (c env) skillsUpdate() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "update [NAME...]",
		Short: "Bring installed skills up to date, keeping local edits",
		RunE: func(cmd *cobra.Command, names []string) error {
			updates, err := c.app.Hub().Update(cmd.Context(), names, force, c.out.Progress("Updating"))
			if err != nil {
				return err
			}
			table := statusTable()
			for _, r := range updates.Skills {
				c.out.Warn(r.Warnings...)
				if r.Status == hub.Skipped {
					c.out.Warn(r.Name + " was not updated; --force takes the source's version and keeps yours as a backup")
				}
				note := labelled("Edits kept", r.Kept...) + labelled("Backup", r.Backup)
				table.Rows = append(table.Rows, []string{r.Name, string(r.Status), cmp.Or(r.Reason, note)})
			}
			return c.out.Table(updates, table)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "where both sides changed a file, take the source's and keep a backup")
	return cmd
}
