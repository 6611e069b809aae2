package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cairn/skills"
	"cairn/skills/hub/source"
	"cairn/store"
	"cairn/ui/internal/output"
)

func (c env) skillsBrowse() *cobra.Command {
	return c.hubQuery(&cobra.Command{
		Use:     "browse",
		Short:   "List skills that can be installed (goes online)",
		Example: "  cairn skills browse --source official",
		Args:    cobra.NoArgs,
	})
}

func (c env) skillsSearch() *cobra.Command {
	return c.hubQuery(&cobra.Command{
		Use:     "search QUERY",
		Short:   "Search for skills to install (goes online)",
		Example: "  cairn skills search pdf forms",
		Args:    cobra.MinimumNArgs(1),
	})
}

// hubQuery makes cmd search the sources for its arguments.
func (c env) hubQuery(cmd *cobra.Command) *cobra.Command {
	q := source.Query{Source: "all"}
	names := append(source.Names(), "all")
	flags := cmd.Flags()
	choiceFlag(cmd, &q.Source, "source", "ask only `SOURCE`: "+strings.Join(names, ", "), names...)
	flags.IntVar(&q.Limit, "limit", 50, "show at most `N` skills")
	flags.BoolVar(&q.Refresh, "refresh", false, "ask the sources even if they answered within the hour")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.Text = strings.Join(args, " ")
		found, err := source.New(c.app.Home()).Search(cmd.Context(), q, c.out.Progress("Searching"))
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
		return c.out.Table(found, table)
	}
	return cmd
}

func (c env) skillsTap() *cobra.Command {
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the repositories that you have added",
		Example: "  cairn skills tap list",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			taps, err := source.New(c.app.Home()).Taps()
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
			return c.out.Table(taps, table)
		},
	}
	var dir string
	add := &cobra.Command{
		Use:     "add OWNER/REPO|URL",
		Short:   "Search a repository for skills from now on",
		Example: "  cairn skills tap add my-team/skills --path .",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			taps, err := source.New(c.app.Home()).AddTap(cmd.Context(), args[0], dir)
			if err != nil {
				return err
			}
			return c.out.Result(taps, "Added the tap %s; its skills are looked for in %s", args[0], cmp.Or(dir, "."))
		},
	}
	add.Flags().StringVar(&dir, "path", "skills/", "look in `FOLDER`; . is the whole repository")
	remove := &cobra.Command{
		Use:     "remove OWNER/REPO|URL",
		Short:   "Stop searching a repository; its installed skills stay",
		Example: "  cairn skills tap remove my-team/skills",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			taps, err := source.New(c.app.Home()).RemoveTap(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return c.out.Result(taps, "Removed the tap %s.", args[0])
		},
	}
	tap := group("tap", "Manage the repositories that are searched for skills", list, add, remove)
	tap.RunE = list.RunE
	return tap
}

func (c env) skillsPublish() *cobra.Command {
	var repo string
	to := "github"
	cmd := &cobra.Command{
		Use:   "publish [NAME]",
		Short: "Offer a skill to a GitHub repository, as a pull request",
		Example: `  cairn skills publish deploy --to github --repo my-team/skills
  cairn skills publish --repo my-team/skills   # the skill in this folder, or pick one`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if err := skills.Lacks(c.app.Home(), "hub to publish to"); err != nil {
				return err
			}
			dir, err := c.folderToPublish(ctx, strings.Join(args, ""))
			if err != nil {
				return err
			}
			published, err := source.New(c.app.Home()).Publish(ctx, dir, repo, func(p source.Publication) error {
				c.out.Announcef("These files go to %s/%s (or your fork of it), on the branch %s:", p.Host, p.Repo, p.Branch)
				for _, file := range p.Files {
					c.out.Announcef("  %s", file)
				}
				c.out.Notef("The scan says: %s.", p.Verdict)
				for _, f := range p.Findings {
					c.out.Notef("  %s %s:%d: %s", f.Severity, f.File, f.Line, f.Reason)
				}
				return c.out.Confirm(ctx, "Push them and open a pull request?")
			}, c.out.Progress("Publishing"))
			if err != nil {
				return err
			}
			return c.out.Result(published, "Opened %s", published.PullRequest)
		},
	}
	choiceFlag(cmd, &to, "to", "publish to `SERVICE`: github", "github")
	cmd.Flags().StringVar(&repo, "repo", "", "open the pull request in `OWNER/REPO` (default: the setting hub.publish_repo)")
	return cmd
}

// folderToPublish returns the folder that name is or names. With no name it is
// the current one if that is a skill, and otherwise the user's choice.
func (c env) folderToPublish(ctx context.Context, name string) (string, error) {
	if _, err := os.Stat(filepath.Join(name, "SKILL.md")); err == nil && (name == "" || name[0] == '.' || filepath.IsAbs(name)) {
		return filepath.Clean(name), nil
	}
	catalog, err := c.catalog(ctx)
	if err != nil {
		return "", err
	}
	if name != "" {
		skill, err := catalog.Find(name)
		return skill.Dir(), err
	}
	list, err := catalog.List(false, skills.ByName)
	if err != nil {
		return "", err
	}
	if !c.out.Interactive() || len(list.Skills) == 0 {
		return "", store.Errorf(store.BadArguments, "this folder has no SKILL.md").Hintf("name the skill: cairn skills publish NAME")
	}
	for i, s := range list.Skills {
		c.out.Announcef("%3d  %-28s %.44s", i+1, s.Name, s.Description)
	}
	fmt.Fprint(c.out.Err, "Publish which skill? Its number or name: ")
	answer, err := c.out.Line(ctx)
	if err != nil {
		return "", err
	}
	if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(list.Skills) {
		return list.Skills[n-1].Dir(), nil
	}
	skill, err := catalog.Find(answer)
	return skill.Dir(), err
}
