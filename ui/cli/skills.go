package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cairn/skills"
	"cairn/store"
	"cairn/store/agent"
	"cairn/ui/internal/output"
)

func (c env) skillsCommand() *cobra.Command {
	w := &skillWriter{env: c}
	return group("skills", "Read, write and manage the agent's skills",
		c.skillsList(), c.skillsView(), c.skillsHistory(), c.skillsSuggest(), c.skillsAudit(), c.skillsInvoke(), c.skillsSetup(),
		c.skillsBrowse(), c.skillsSearch(), c.skillsTap(), c.skillsPublish(),
		c.skillsInspect(), c.skillsInstall(), c.skillsUninstall(), c.skillsCheck(), c.skillsUpdate(), c.skillsQuarantine(),
		w.create(), w.edit(), w.patch(), w.delete(), w.fix(),
		w.undoCommand("undo", "Take back your last change to a skill", store.UndoDefault),
		w.undoCommand("redo", "Take back the last undo", store.RedoLast),
		c.skillsUnused(), c.skillsArchived(),
		c.skillsCurate(skills.Archive, "Archived", "Move skills out of the agent's sight; restore brings them back"),
		c.skillsCurate(skills.Restore, "Restored", "Bring archived skills back to their categories"),
		c.skillsCurate(skills.Disable, "Disabled", "Turn skills off in the agent's settings, moving nothing"),
		c.skillsCurate(skills.Enable, "Enabled", "Turn disabled skills on again"),
		c.skillsCurate(skills.Pin, "Pinned", "Keep skills from being archived, by cairn or by Hermes"),
		c.skillsCurate(skills.Unpin, "Unpinned", "Let pinned skills be archived again"))
}

func (c env) catalog(ctx context.Context) (*skills.Catalog, error) {
	return skills.Load(ctx, c.app.Home(), skills.Options{})
}

func (c env) findSkill(ctx context.Context, name string) (skills.Skill, error) {
	catalog, err := c.catalog(ctx)
	if err != nil {
		return skills.Skill{}, err
	}
	return catalog.Find(name)
}

func (c env) skillsList() *cobra.Command {
	var all bool
	var opts skills.Options
	order := string(skills.ByName)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the skills that the agent is offered, with their cost and uses",
		Example: `  cairn skills list --all                 # with hidden skills, and why they are hidden
  cairn skills list --toolsets terminal   # as Hermes sees them with no other toolset`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := skills.Load(cmd.Context(), c.app.Home(), opts)
			if err != nil {
				return err
			}
			list, err := catalog.WithHistory(cmd.Context(), c.app.Sessions()).List(all, skills.Order(order))
			if err != nil {
				return err
			}
			for _, s := range list.Skills {
				for _, warning := range s.Warnings {
					if warning.Code != agent.DescriptionDropped { // the list's own warning counts those
						c.out.Warn(s.Path + ": " + warning.Message)
					}
				}
			}
			if err := c.out.Table(list, skillTable(list, c.app.Home())); err != nil {
				return err
			}
			c.out.Notef("%s", skillSummary(list, all, c.app.Home()))
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&all, "all", false, "list hidden, shadowed and broken skills too")
	flags.StringSliceVar(&opts.Toolsets, "toolsets", nil, "take just Hermes's toolsets `A,B` as available, instead of inferring them")
	choiceFlag(cmd, &order, "sort", "sort by `KEY`: name, cost or uses", "name", "cost", "uses")
	return cmd
}

func skillTable(list skills.Listing, home store.Home) output.Table {
	table := output.Table{Columns: []output.Column{
		{Name: "NAME", Whole: true},
		{Name: "CATEGORY"},
		{Name: "ORIGIN", Whole: true},
		{Name: "TOKENS", Right: true, Whole: true},
		{Name: "USES", Right: true, Whole: true},
		{Name: "LAST", Whole: true},
		{Name: "DESCRIPTION"},
	}}
	if skills.OwnRules(home) {
		table.Columns[1] = output.Column{Name: "SCOPE", Whole: true}
	}
	for _, s := range list.Skills {
		about := s.Description
		if s.Hidden != "" {
			about = fmt.Sprintf("[%s] %s", s.Hidden, about)
		}
		table.Rows = append(table.Rows, []string{
			s.Name, cmp.Or(string(s.Scope), string(s.Category), "-"), string(s.Origin),
			strconv.Itoa(s.Tokens), strconv.Itoa(s.Uses), skillLastUse(s), about,
		})
	}
	return table
}

func skillSummary(list skills.Listing, all bool, home store.Home) string {
	if len(list.Skills)+list.Hidden == 0 {
		return fmt.Sprintf("No skills in %s. A skill is a folder there with a SKILL.md; --demo shows some.", home.SkillPath())
	}
	summary := fmt.Sprintf("The catalog adds ≈%d tokens to every request.", list.Tokens)
	if list.Hidden > 0 && !all {
		summary += fmt.Sprintf(" %d hidden; --all says why.", list.Hidden)
	}
	return summary
}

func (c env) skillsView() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "view NAME [PATH]",
		Short: "Print a skill's SKILL.md, or one of its files",
		Example: `  cairn skills view restic-restore
  cairn skills view development/postgres-migrations references/locks.md`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			skill, err := c.findSkill(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if err := skill.Loadable(); err != nil && !all {
				return err
			}
			if len(args) == 1 {
				return c.printSkill(skill)
			}
			file, err := skill.ReadFile(args[1])
			if err != nil {
				return err
			}
			return c.out.Result(file, "%s", file.Content)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "print it even if it is disabled or for another platform")
	return cmd
}

func (c env) printSkill(skill skills.Skill) error {
	doc, err := skill.Open()
	if err != nil {
		return err
	}
	if err := c.out.Result(doc, "%s", doc.Content); err != nil {
		return err
	}
	if doc.Hidden != "" {
		c.out.Notef("Hidden (%s).", doc.Hidden)
	}
	if len(doc.MissingEnv) > 0 {
		c.out.Notef("Set-up needed: `cairn skills setup` asks for %s.", strings.Join(doc.MissingEnv, ", "))
	}
	if len(doc.Files) > 0 {
		var paths []string
		for _, file := range doc.Files {
			paths = append(paths, file.Path)
		}
		c.out.Notef("\nFiles:\n  %s", strings.Join(paths, "\n  "))
	}
	return nil
}

func (c env) skillsInvoke() *cobra.Command {
	return &cobra.Command{
		Use:     `invoke "/NAME [TEXT]"`,
		Short:   "Print the message that a skill's slash command gives the agent",
		Example: `  cairn skills invoke "/restic-restore the scans folder"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			catalog, err := c.catalog(cmd.Context())
			if err != nil {
				return err
			}
			invocation, err := catalog.Invoke(c.app.Home(), strings.Join(args, " "))
			if err != nil {
				return err
			}
			return c.out.Result(invocation, "%s", invocation.Message)
		},
	}
}

func (c env) skillsSetup() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "setup NAME",
		Short:   "Ask for the variables that a skill needs, with hidden input, and store them in .env",
		Example: `  cairn skills setup gif-search`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			skill, err := c.findSkill(cmd.Context(), args[0])
			if err = cmp.Or(skills.Lacks(c.app.Home(), "variables that a skill declares"), err); err != nil {
				return err
			}
			return c.askForVariables(cmd.Context(), skill, all)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "ask for those that are set too, to replace them")
	return cmd
}

func (c env) askForVariables(ctx context.Context, skill skills.Skill, all bool) error {
	ask, refusals := skill.Questions(all)
	if len(ask) == 0 && len(refusals) > 0 {
		return refusals[0]
	}
	if err := cmp.Or(c.app.Home().KeepsEnv(), c.app.Home().Writable()); err != nil && len(ask) > 0 {
		return err
	}
	for _, refusal := range refusals {
		c.out.Warn(refusal.Error())
	}
	result := struct {
		Skill   skills.Skill `json:"skill"`
		Name    string       `json:"name"`
		Stored  []string     `json:"stored"`
		Missing []string     `json:"missing_env"`
	}{skill, skill.Name, []string{}, skill.MissingEnv}
	for _, v := range ask {
		if about := strings.TrimSpace(v.Prompt + "\n" + v.Help); about != "" {
			c.out.Notef("%s", about)
		}
		value, err := c.out.Secret(ctx, v.Name)
		if err != nil {
			return err
		}
		if value == "" {
			continue
		}
		if err := c.app.Home().SetEnv(ctx, v.Name, value); err != nil {
			return err
		}
		result.Stored = append(result.Stored, v.Name)
		result.Missing = slices.DeleteFunc(result.Missing, func(name string) bool { return name == v.Name })
	}
	result.Skill.MissingEnv = result.Missing
	return c.out.Text(result, func(w io.Writer) {
		if len(result.Stored) > 0 {
			fmt.Fprintf(w, "Stored %s in %s.\n", strings.Join(result.Stored, ", "), c.app.Home().EnvPath())
		}
		if len(result.Missing) > 0 {
			fmt.Fprintf(w, "%s still lacks %s.", skill.Name, strings.Join(result.Missing, ", "))
		} else {
			fmt.Fprintf(w, "%s has every variable that it needs.", skill.Name)
		}
	})
}
