package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cairn/skills"
	"cairn/ui/internal/output"
)

func (c env) skillsCurate(measure skills.Measure, done, short string) *cobra.Command {
	return &cobra.Command{
		Use:     string(measure) + " NAME...",
		Short:   short,
		Example: fmt.Sprintf("  cairn skills %s meal-plan trip-planner", measure),
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if verb := map[skills.Measure]string{skills.Archive: "Archive", skills.Disable: "Disable"}[measure]; verb != "" {
				if _, err := c.confirmDespiteJobs(cmd.Context(), verb, args); err != nil {
					return err
				}
			}
			result, err := skills.Curate(cmd.Context(), c.app.Home(), measure, args...)
			if err != nil {
				return err
			}
			var names []string
			for _, s := range result.Skills {
				names = append(names, s.Name)
			}
			effect := ""
			if result.Saved != 0 {
				effect = fmt.Sprintf(" The catalog goes from ≈%d to ≈%d tokens when the agent next starts.", result.Tokens+result.Saved, result.Tokens)
			}
			return c.out.Result(result, "%s %s.%s", done, strings.Join(names, ", "), effect)
		},
	}
}

// confirmDespiteJobs asks before skills are taken from the scheduled jobs that load them, and reports
// whether there are any. A name that is not found is left for the action to explain.
func (c env) confirmDespiteJobs(ctx context.Context, verb string, names []string) (needed bool, err error) {
	if err := c.app.Home().Writable(); err != nil {
		return false, err
	}
	catalog, err := c.catalog(ctx)
	if err != nil {
		return false, err
	}
	risk := catalog.JobsAtRisk(names...)
	if risk == "" {
		return false, nil
	}
	return true, c.out.Confirm(ctx, fmt.Sprintf("%s anyway, although %s?", verb, risk))
}

func (c env) skillsUnused() *cobra.Command {
	return &cobra.Command{
		Use:   "unused",
		Short: "List the skills that cost tokens and have never been used",
		Long: `List the skills that cost tokens in every request and have never been used. Left out are those that are
pinned, new or changed in the last two weeks, loaded by a scheduled job, or named in the agent's own prompt.`,
		Example: "  cairn skills unused",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := c.catalog(cmd.Context())
			if err != nil {
				return err
			}
			catalog = catalog.WithHistory(cmd.Context(), c.app.Sessions())
			list, err := catalog.List(false, skills.ByCost)
			if err != nil {
				return err
			}
			list.Skills = catalog.Unused(time.Now())
			if err := c.out.Table(list, skillTable(list, c.app.Home())); err != nil {
				return err
			}
			cost := 0
			for _, s := range list.Skills {
				cost += s.Tokens
			}
			c.out.Notef("%d unused, costing ≈%d of the catalog's ≈%d tokens in every request.",
				len(list.Skills), min(cost, list.Tokens), list.Tokens)
			return nil
		},
	}
}

func (c env) skillsArchived() *cobra.Command {
	return &cobra.Command{
		Use:     "archived",
		Short:   "List the skills that can be restored",
		Example: "  cairn skills archived",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			archived, err := skills.Archived(cmd.Context(), c.app.Home())
			if err != nil {
				return err
			}
			table := output.Table{Columns: []output.Column{{Name: "NAME", Whole: true}, {Name: "CATEGORY"}, {Name: "DESCRIPTION"}}}
			for _, s := range archived {
				table.Rows = append(table.Rows, []string{s.Name, cmp.Or(string(s.Category), "-"), s.Description})
			}
			if len(archived) == 0 {
				c.out.Notef("No skill is archived.")
			}
			return c.out.Table(map[string]any{"skills": archived}, table)
		},
	}
}

func skillLastUse(s skills.Skill) string {
	if s.LastUsed == nil {
		return "-"
	}
	return s.LastUsed.Local().Format("2006-01-02")
}
