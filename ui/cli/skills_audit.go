package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cairn/skills"
	"cairn/skills/scan"
	"cairn/store"
	"cairn/themes"
)

func (c env) skillsAudit() *cobra.Command {
	var strict, notes bool
	cmd := &cobra.Command{
		Use:   "audit [NAME|DIR]",
		Short: "Scan the installed skills, one of them, or those in a folder, for harm",
		Example: `  cairn skills audit --notes      # with what is only worth knowing
  cairn skills audit meal-plan    # one installed skill
  cairn skills audit . --strict   # fail unless every skill here is safe`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			audit, err := c.auditSkills(cmd.Context(), args)
			if err != nil {
				return err
			}
			if err := c.out.Text(audit, func(w io.Writer) { writeAudit(w, audit, notes || len(audit.Skills) == 1) }); err != nil {
				return err
			}
			verdicts := countVerdicts(audit)
			if unsafe := len(audit.Skills) - verdicts[scan.Safe]; verdicts[scan.Dangerous] > 0 || strict && unsafe > 0 {
				return store.Errorf(store.Blocked, "not every skill is safe: %d of %d failed", unsafe, len(audit.Skills)).
					Hintf("read the findings, then mend or remove those skills")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on a verdict of caution too")
	cmd.Flags().BoolVar(&notes, "notes", false, "print the notes on safe skills too")
	return cmd
}

// auditSkills takes its argument for a folder if there are skills in one of that name, and else for a skill's name.
func (c env) auditSkills(ctx context.Context, args []string) (skills.Audit, error) {
	if len(args) == 1 {
		audit, err := skills.AuditDir(ctx, args[0])
		if !store.Is(err, store.NotFound) || !filepath.IsLocal(args[0]) || strings.HasPrefix(args[0], ".") {
			return audit, err
		}
	}
	catalog, err := c.catalog(ctx)
	if err != nil {
		return skills.Audit{}, err
	}
	if len(args) == 0 {
		return catalog.Audit(ctx)
	}
	skill, err := catalog.Find(args[0])
	if store.Is(err, store.NotFound) {
		err = store.Errorf(store.NotFound, "%s is neither an installed skill nor a folder that holds one", args[0]).
			Hintf("%s", store.Explain(err).Hint)
	}
	if err != nil {
		return skills.Audit{}, err
	}
	return skill.Audit(ctx)
}

func writeAudit(w io.Writer, audit skills.Audit, notes bool) {
	for _, s := range audit.Skills {
		if len(s.Findings) == 0 || s.Verdict == scan.Safe && !notes {
			continue
		}
		fmt.Fprintf(w, "%s: %s\n", themes.Line(s.Name), s.Verdict)
		for _, f := range s.Findings {
			where := themes.Line(f.File)
			if f.Line > 0 {
				where += fmt.Sprint(":", f.Line)
			}
			fmt.Fprintf(w, "  %-8s  %s  %s\n", f.Severity, where, f.Reason)
			if f.Excerpt != "" {
				fmt.Fprintf(w, "            > %s\n", f.Excerpt)
			}
		}
		fmt.Fprintln(w)
	}
	n := countVerdicts(audit)
	fmt.Fprintf(w, "%d scanned: %d safe, %d caution, %d dangerous.\n", len(audit.Skills), n[scan.Safe], n[scan.Caution], n[scan.Dangerous])
}

func countVerdicts(audit skills.Audit) map[string]int {
	counts := map[string]int{}
	for _, s := range audit.Skills {
		counts[s.Verdict]++
	}
	return counts
}

func (c env) skillsQuarantine() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "quarantine",
		Short: "List the skills that the scan refused, and release or remove them",
		Args:  noSuchCommand,
		RunE: func(*cobra.Command, []string) error {
			q, err := c.app.Hub().Quarantine()
			if err != nil {
				return err
			}
			return c.out.Text(q, func(w io.Writer) {
				for _, s := range q.Skills {
					fmt.Fprintf(w, "%s: %s\n  Its files are in %s\n%s\n", s.Name, s.Reason, s.Dir, findingsInContext(s.Findings))
				}
				fmt.Fprintf(w, "%d in quarantine.\n", len(q.Skills))
			})
		},
	}
	cmd.AddCommand(c.quarantineRelease(), c.quarantineRemove())
	return cmd
}

func (c env) quarantineRelease() *cobra.Command {
	return &cobra.Command{
		Use:   "release NAME",
		Short: "Install a quarantined skill, whatever the scan says",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h := c.app.Hub()
			q, err := h.Quarantine()
			if err != nil {
				return err
			}
			held, err := q.Find(args[0])
			if err != nil {
				return err
			}
			if err := c.out.Confirm(cmd.Context(), fmt.Sprintf("Install %s although %s?", held.Name, held.Reason)); err != nil {
				return err
			}
			result, err := h.Release(cmd.Context(), held.Name)
			if err != nil {
				return err
			}
			return c.out.Result(result, "Released %s into skills/%s.", result.Name, result.Path)
		},
	}
}

func (c env) quarantineRemove() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete a quarantined skill",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := c.app.Hub().Remove(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return c.out.Result(result, "Removed %s from quarantine.", result.Name)
		},
	}
}
