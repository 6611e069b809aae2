package cli

import (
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
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func skillsPublish(a *app.App, out *output.Printer) *cobra.Command {
	var repo string
	to := "github"
	cmd := &cobra.Command{
		Use:   "publish [NAME]",
		Short: "Offer a skill to a GitHub repository, as a pull request",
		Example: `  cairn skills publish deploy --to github --repo my-team/skills
  cairn skills publish --repo my-team/skills   the skill in this folder, or pick one`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			dir, err := folderToPublish(ctx, a.Home(), out, strings.Join(args, ""))
			if err != nil {
				return err
			}
			progress, finish := out.Progress("Publishing")
			published, err := source.New(a.Home()).Publish(ctx, dir, repo, func(p source.Publication) error {
				out.Announcef("These files go to %s/%s (or your fork of it), on the branch %s:", p.Host, p.Repo, p.Branch)
				for _, file := range p.Files {
					out.Announcef("  %s", file)
				}
				out.Notef("The scan says: %s.", p.Verdict)
				for _, f := range p.Findings {
					out.Notef("  %s %s:%d: %s", f.Severity, f.File, f.Line, f.Reason)
				}
				return out.Confirm(ctx, "Push them and open a pull request?")
			}, progress)
			finish()
			if err != nil {
				return err
			}
			return out.Result(published, "Opened %s", published.PullRequest)
		},
	}
	choiceFlag(cmd, cmd.Flags(), &to, "to", "publish to `SERVICE`: github", "github")
	cmd.Flags().StringVar(&repo, "repo", "", "open the pull request in `OWNER/REPO` (default: the setting hub.publish_repo)")
	return cmd
}

// folderToPublish returns the folder that name is or names. With no name it is
// the current one if that is a skill, and otherwise the person's choice.
func folderToPublish(ctx context.Context, home store.Home, out *output.Printer, name string) (string, error) {
	if _, err := os.Stat(filepath.Join(name, "SKILL.md")); err == nil && (name == "" || name[0] == '.' || filepath.IsAbs(name)) {
		return filepath.Clean(name), nil
	}
	catalog, err := skills.Load(ctx, home, skills.Options{})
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
	if !out.Interactive() || len(list.Skills) == 0 {
		return "", store.Errorf(store.BadArguments, "this folder has no SKILL.md").Hintf("name the skill: cairn skills publish NAME")
	}
	for i, s := range list.Skills {
		out.Announcef("%3d  %-28s %.44s", i+1, s.Name, s.Description)
	}
	fmt.Fprint(out.Err, "Publish which skill? Its number or name: ")
	answer, err := out.Line(ctx)
	if err != nil {
		return "", err
	}
	if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(list.Skills) {
		return list.Skills[n-1].Dir(), nil
	}
	skill, err := catalog.Find(answer)
	return skill.Dir(), err
}
