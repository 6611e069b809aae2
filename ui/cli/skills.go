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
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func skillsCommand(a *app.App, out *output.Printer) *cobra.Command {
	cmd := group("skills", "Read, write and manage the agent's skills", skillsList(a, out), skillsView(a, out),
		skillsBrowse(a, out), skillsSearch(a, out), skillsTap(a, out), skillsPublish(a, out),
		skillsSuggest(a, out), skillsAudit(a, out), skillsInvoke(a, out), skillsSetup(a, out))
	cmd.AddCommand(skillWriteCommands(a, out)...)
	cmd.AddCommand(skillCostCommands(a, out)...)
	cmd.AddCommand(skillsInspect(a, out), skillsInstall(a, out), skillsUninstall(a, out),
		skillsCheck(a, out), skillsUpdate(a, out), skillsQuarantine(a, out))
	return cmd
}

func skillsList(a *app.App, out *output.Printer) *cobra.Command {
	var (
		all  bool
		opts skills.Options
	)
	order := string(skills.ByName)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the skills that the agent is offered, with their cost and uses",
		Example: `  cairn skills list --all                 with hidden skills, and why they are hidden
  cairn skills list --toolsets terminal   as an agent with no other toolset sees them`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := skills.Load(cmd.Context(), a.Home(), opts)
			if err != nil {
				return err
			}
			list, err := catalog.WithHistory(cmd.Context(), a.Sessions()).List(all, skills.Order(order))
			if err != nil {
				return err
			}
			for _, s := range list.Skills {
				for _, warning := range s.Warnings.Messages() {
					out.Warn(s.Path + ": " + warning)
				}
			}
			if err := out.Table(list, skillTable(list)); err != nil {
				return err
			}
			out.Notef("%s", skillSummary(list, all, a.Home()))
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&all, "all", false, "list hidden, shadowed and broken skills too")
	flags.StringSliceVar(&opts.Toolsets, "toolsets", nil, "take just the toolsets `A,B` as available, instead of inferring them")
	choiceFlag(cmd, flags, &order, "sort", "sort by `KEY`: name, cost or uses", "name", "cost", "uses")
	return cmd
}

func skillTable(list skills.Listing) output.Table {
	table := output.Table{Columns: []output.Column{
		{Name: "NAME", Whole: true},
		{Name: "CATEGORY"},
		{Name: "ORIGIN", Whole: true},
		{Name: "TOKENS", Right: true, Whole: true},
		{Name: "USES", Right: true, Whole: true},
		{Name: "LAST", Whole: true},
		{Name: "DESCRIPTION"},
	}}
	for _, s := range list.Skills {
		about := s.Description
		if s.Hidden != "" {
			about = fmt.Sprintf("[%s] %s", s.Hidden, about)
		}
		table.Rows = append(table.Rows, []string{
			s.Name, cmp.Or(string(s.Category), "-"), string(s.Origin), strconv.Itoa(s.Tokens), strconv.Itoa(s.Uses), skillLastUse(s), about,
		})
	}
	return table
}

func skillSummary(list skills.Listing, all bool, home store.Home) string {
	if len(list.Skills)+list.Hidden == 0 {
		return fmt.Sprintf("No skills in %s. A skill is a folder there with a SKILL.md; --demo shows some.", home.Path("skills"))
	}
	summary := fmt.Sprintf("The catalog adds ≈%d tokens to every request.", list.Tokens)
	if list.Hidden > 0 && !all {
		summary += fmt.Sprintf(" %d hidden; --all says why.", list.Hidden)
	}
	return summary
}

func skillsView(a *app.App, out *output.Printer) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "view NAME [PATH]",
		Short: "Print a skill's SKILL.md, or one of its files",
		Example: `  cairn skills view plan
  cairn skills view ops/deploy references/rollback.md`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			catalog, err := skills.Load(cmd.Context(), a.Home(), skills.Options{})
			if err != nil {
				return err
			}
			skill, err := catalog.Find(args[0])
			if err != nil {
				return err
			}
			if err := skill.Loadable(); err != nil && !all {
				return err
			}
			if len(args) == 1 {
				return printSkill(out, skill)
			}
			file, err := skill.ReadFile(args[1])
			if err != nil {
				return err
			}
			return out.Text(file, func(w io.Writer) { fmt.Fprint(w, file.Content) })
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "print it even if it is disabled or for another platform")
	return cmd
}

func printSkill(out *output.Printer, skill skills.Skill) error {
	doc, err := skill.Open()
	if err != nil {
		return err
	}
	if err := out.Text(doc, func(w io.Writer) { fmt.Fprint(w, doc.Content) }); err != nil {
		return err
	}
	if doc.Hidden != "" {
		out.Notef("Hidden (%s).", doc.Hidden)
	}
	if len(doc.MissingEnv) > 0 {
		out.Notef("Set-up needed: `cairn skills setup` asks for %s.", strings.Join(doc.MissingEnv, ", "))
	}
	if len(doc.Files) > 0 {
		var paths []string
		for _, file := range doc.Files {
			paths = append(paths, file.Path)
		}
		out.Notef("\nFiles:\n  %s", strings.Join(paths, "\n  "))
	}
	return nil
}

func skillsInvoke(a *app.App, out *output.Printer) *cobra.Command {
	return &cobra.Command{
		Use:     `invoke "/NAME [TEXT]"`,
		Short:   "Print the message that a skill's slash command gives the agent",
		Example: `  cairn skills invoke "/plan move the blog to a new host"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			catalog, err := skills.Load(cmd.Context(), a.Home(), skills.Options{})
			if err != nil {
				return err
			}
			invocation, err := catalog.Invoke(a.Home(), strings.Join(args, " "))
			if err != nil {
				return err
			}
			return out.Text(invocation, func(w io.Writer) { fmt.Fprint(w, invocation.Message) })
		},
	}
}

func skillsSetup(a *app.App, out *output.Printer) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "setup NAME",
		Short:   "Ask for the variables that a skill needs, with hidden input, and store them in .env",
		Example: `  cairn skills setup gif-search`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			catalog, err := skills.Load(cmd.Context(), a.Home(), skills.Options{})
			if err != nil {
				return err
			}
			skill, err := catalog.Find(args[0])
			if err != nil {
				return err
			}
			return askForVariables(cmd.Context(), a.Home(), out, skill, all)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "ask for those that are set too, to replace them")
	return cmd
}

func askForVariables(ctx context.Context, home store.Home, out *output.Printer, skill skills.Skill, all bool) error {
	ask, refusals := skill.Questions(all)
	if len(ask) == 0 && len(refusals) > 0 {
		return refusals[0]
	}
	if err := home.Writable(); err != nil && len(ask) > 0 {
		return err
	}
	for _, refusal := range refusals {
		out.Warn(refusal.Error())
	}
	result := struct {
		Skill   skills.Skill `json:"skill"`
		Name    string       `json:"name"`
		Stored  []string     `json:"stored"`
		Missing []string     `json:"missing_env"`
	}{skill, skill.Name, []string{}, skill.MissingEnv}
	for _, v := range ask {
		if about := strings.TrimSpace(v.Prompt + "\n" + v.Help); about != "" {
			out.Notef("%s", about)
		}
		value, err := out.Secret(ctx, v.Name)
		if err != nil {
			return err
		}
		if value == "" {
			continue
		}
		if err := home.SetEnv(ctx, v.Name, value); err != nil {
			return err
		}
		result.Stored = append(result.Stored, v.Name)
		result.Missing = slices.DeleteFunc(result.Missing, func(name string) bool { return name == v.Name })
	}
	result.Skill.MissingEnv = result.Missing
	return out.Text(result, func(w io.Writer) {
		if len(result.Stored) > 0 {
			fmt.Fprintf(w, "Stored %s in %s.\n", strings.Join(result.Stored, ", "), home.Path(".env"))
		}
		if len(result.Missing) > 0 {
			fmt.Fprintf(w, "%s still lacks %s.", skill.Name, strings.Join(result.Missing, ", "))
		} else {
			fmt.Fprintf(w, "%s has every variable that it needs.", skill.Name)
		}
	})
}
