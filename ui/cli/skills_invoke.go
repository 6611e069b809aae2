package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cairn/skills"
	"cairn/store"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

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
