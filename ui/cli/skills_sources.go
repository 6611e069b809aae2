package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"cairn/skills/hub/source"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func skillsBrowse(a *app.App, out *output.Printer) *cobra.Command {
	return hubQuery(a, out, &cobra.Command{
		Use:     "browse",
		Short:   "List skills that can be installed (goes online)",
		Example: "  cairn skills browse --source official",
		Args:    cobra.NoArgs,
	})
}

func skillsSearch(a *app.App, out *output.Printer) *cobra.Command {
	return hubQuery(a, out, &cobra.Command{
		Use:     "search QUERY",
		Short:   "Search for skills to install (goes online)",
		Example: "  cairn skills search pdf forms",
		Args:    cobra.MinimumNArgs(1),
	})
}

// hubQuery makes cmd search the sources for its arguments.
func hubQuery(a *app.App, out *output.Printer, cmd *cobra.Command) *cobra.Command {
	q := source.Query{Source: "all"}
	names := append(source.Names(), "all")
	flags := cmd.Flags()
	choiceFlag(cmd, flags, &q.Source, "source", "ask only `SOURCE`: "+strings.Join(names, ", "), names...)
	flags.IntVar(&q.Limit, "limit", 50, "show at most `N` skills")
	flags.BoolVar(&q.Refresh, "refresh", false, "ask the sources even if they answered within the hour")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.Text = strings.Join(args, " ")
		progress, finish := out.Progress("Searching")
		found, err := source.New(a.Home()).Search(cmd.Context(), q, progress)
		finish()
		if err != nil {
			return err
		}
		table := output.Table{
			Columns: []output.Column{{Name: "IDENTIFIER", Whole: true}, {Name: "SOURCE"}, {Name: "TRUST", Whole: true}, {Name: "DESCRIPTION"}},
			Empty:   "No skill was found. Try fewer words, or add a repository with `cairn skills tap add`.",
		}
		for _, r := range found.Results {
			table.Rows = append(table.Rows, []string{r.Identifier, r.Source, r.Trust, r.Description})
		}
		return out.Table(found, table)
	}
	return cmd
}

func skillsTap(a *app.App, out *output.Printer) *cobra.Command {
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the repositories that you have added",
		Example: "  cairn skills tap list",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			taps, err := source.New(a.Home()).Taps()
			if err != nil {
				return err
			}
			table := output.Table{
				Columns: []output.Column{{Name: "REPOSITORY", Whole: true}, {Name: "PATH"}},
				Empty:   "No taps. `cairn skills tap add OWNER/REPO` adds one.",
			}
			for _, tap := range taps.Taps {
				table.Rows = append(table.Rows, []string{tap.Repo, cmp.Or(tap.Path, ".")})
			}
			return out.Table(taps, table)
		},
	}
	var dir string
	add := &cobra.Command{
		Use:     "add OWNER/REPO|URL",
		Short:   "Search a repository for skills from now on",
		Example: "  cairn skills tap add my-team/skills --path .",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			taps, err := source.New(a.Home()).AddTap(cmd.Context(), args[0], dir)
			if err != nil {
				return err
			}
			return out.Result(taps, "Added the tap %s; its skills are looked for in %s", args[0], cmp.Or(dir, "."))
		},
	}
	add.Flags().StringVar(&dir, "path", "skills/", "look in `FOLDER`; . is the whole repository")
	remove := &cobra.Command{
		Use:     "remove OWNER/REPO|URL",
		Short:   "Stop searching a repository; its installed skills stay",
		Example: "  cairn skills tap remove my-team/skills",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			taps, err := source.New(a.Home()).RemoveTap(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return out.Result(taps, "Removed the tap %s.", args[0])
		},
	}
	tap := group("tap", "Manage the repositories that are searched for skills", list, add, remove)
	tap.RunE = list.RunE
	return tap
}
