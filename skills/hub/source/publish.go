package source

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"cairn/skills/scan"
	"cairn/store"
)

// Publication describes a skill to be published to a GitHub repository.
type Publication struct {
	Skill       string         `json:"skill"`
	Verdict     string         `json:"verdict"`
	Findings    []scan.Finding `json:"findings"`
	Repo        string         `json:"repo"`
	Host        string         `json:"host"` // the address that the files go to
	Branch      string         `json:"branch"`
	Files       []string       `json:"files"`        // as they will be named in Repo
	PullRequest string         `json:"pull_request"` // its address, once it is open

	bundle Bundle
}

// Publish offers the skill in dir to repo as a pull request, from a fork if the
// user may not push there. An empty repo is the setting hub.publish_repo.
// Nothing is contacted until confirm has seen the plan and returned nil.
//
// A dangerous skill, or one that holds a secret, is Blocked. A missing
// description, repository or token is BadArguments, and a branch that is there
// already is a Conflict.
func (c *Client) Publish(
	ctx context.Context,
	dir, repo string,
	confirm func(Publication) error,
	progress store.Progress,
) (Publication, error) {
	if err := c.home.Writable(); err != nil {
		return Publication{}, err
	}
	// If these settings were misread, the skill and the token would go to the public host instead of the one that they
	// name.
	if err := c.home.Settings().Doubt("hub.github_url", "hub.github_api"); err != nil {
		return Publication{}, err
	}
	p, err := c.plan(ctx, dir, repo)
	if err != nil {
		return p, err
	}
	token, err := c.token(ctx)
	if err != nil {
		return p, err
	}
	if err := confirm(p); err != nil {
		return p, err
	}
	progress.Report(0, 3, "Looking at "+p.Repo)
	api := c.githubAPI + "/repos/" + p.Repo
	base, head, err := pushTarget(ctx, api, token, p.Repo)
	if err != nil {
		return p, err
	}
	progress.Report(1, 3, "Pushing to "+head)
	if err := c.push(ctx, p, base, head, token, progress); err != nil {
		return p, err
	}
	progress.Report(2, 3, "Opening the pull request")
	owner, _, _ := strings.Cut(head, "/")
	var pull struct {
		URL string `json:"html_url"`
	}
	err = request{api + "/pulls", token, map[string]string{
		"title": "Add skill: " + p.Skill, "body": p.bundle.header().Description, "head": owner + ":" + p.Branch, "base": base,
	}}.decode(ctx, &pull)
	if err != nil {
		return p, store.Errorf(store.Unavailable, "%s was pushed to %s, but no pull request was opened: %w", p.Branch, head, err).
			Hintf("open one from that branch at %s", c.repoURL(p.Repo))
	}
	p.PullRequest = pull.URL
	return p, nil
}

// plan reads and scans the exact bytes that will be sent.
func (c *Client) plan(ctx context.Context, dir, repo string) (Publication, error) {
	repo, sub, ok := splitRepo(c.tapName(cmp.Or(repo, c.home.Settings().String("hub.publish_repo", ""))))
	if !ok || sub != "" {
		return Publication{}, store.Errorf(store.BadArguments, "no GitHub repository is named to publish to").
			Hintf("pass --repo OWNER/REPO, or set hub.publish_repo in %s", c.home.Own("config.yaml"))
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Publication{}, err
	}
	b, err := readFolder(ctx, dir)
	if err != nil {
		return Publication{}, err
	}
	if b.header().Description == "" {
		return Publication{}, store.Errorf(store.BadArguments, "%s has no %s with a description", dir, manifest).
			Hintf("add one to its frontmatter")
	}
	p := Publication{Skill: b.Name, Repo: repo, Host: c.githubURL, Branch: "add-skill-" + b.Name, bundle: b}
	p.Verdict, p.Findings = scan.Safe, []scan.Finding{}
	secrets := c.home.Secrets()
	for _, f := range b.Files {
		p.Files = append(p.Files, "skills/"+b.Name+"/"+f.Path)
		if secrets.Holds(store.Decode(f.Data).Text) {
			return p, store.Errorf(store.Blocked, "%s holds a secret", f.Path).Hintf("take it out; nothing was sent")
		}
		report := scan.Text(f.Path, f.Data)
		p.Findings = append(p.Findings, report.Findings...)
		switch report.Verdict {
		case scan.Dangerous:
			worst := report.Findings[0]
			return p, store.Errorf(store.Blocked, "%s is dangerous: %s:%d: %s", b.Name, worst.File, worst.Line, worst.Reason).
				Hintf("mend that line; nothing was sent")
		case scan.Caution:
			p.Verdict = scan.Caution
		}
	}
	return p, nil
}

func (c *Client) token(ctx context.Context) (string, error) {
	env := c.home.Env()
	token := cmp.Or(env.Get("GITHUB_TOKEN"), env.Get("GH_TOKEN"))
	if token == "" && c.githubAPI == publicGitHubAPI {
		out, _ := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", "github.com").Output() // gh is optional
		token = strings.TrimSpace(string(out))
	}
	if token == "" {
		return "", store.Errorf(store.BadArguments, "publishing needs a GitHub token").Hintf("set GITHUB_TOKEN, or run `gh auth login`")
	}
	return token, nil
}

// pushTarget returns repo's default branch, and the repository to push to.
func pushTarget(ctx context.Context, api, token, repo string) (base, head string, err error) {
	var about, fork struct {
		FullName      string `json:"full_name"`
		DefaultBranch string `json:"default_branch"`
		Permissions   struct{ Push bool }
	}
	if err := (request{url: api, token: token}).decode(ctx, &about); err != nil {
		return "", "", err
	}
	if base = cmp.Or(about.DefaultBranch, "main"); about.Permissions.Push {
		return base, repo, nil
	}
	if err := (request{api + "/forks", token, struct{}{}}).decode(ctx, &fork); err != nil {
		return "", "", err
	}
	head, _, ok := splitRepo(fork.FullName)
	if !ok {
		return "", "", store.Errorf(store.Unavailable, "GitHub did not name the fork of %s", repo).Hintf("try again in a minute")
	}
	return base, head, nil
}

// gitCredentials returns the environment that gives git the token, only for the host that the API belongs to.
func (c *Client) gitCredentials(token string) []string {
	site, siteErr := url.Parse(c.githubURL)
	api, apiErr := url.Parse(c.githubAPI)
	if siteErr != nil || apiErr != nil || site.Scheme != api.Scheme || site.Host != strings.TrimPrefix(api.Host, "api.") {
		return nil
	}
	return []string{
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=http.followRedirects", "GIT_CONFIG_VALUE_0=false",
		"GIT_CONFIG_KEY_1=http." + c.githubURL + "/.extraHeader",
		"GIT_CONFIG_VALUE_1=Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)),
	}
}

// awaitFork waits until the fork at address has a branch, for about a minute: GitHub makes it in the background.
func awaitFork(ctx context.Context, repo *clone, address string, progress store.Progress) error {
	for pause := 125 * time.Millisecond; ; pause *= 2 {
		branches, err := repo.git(ctx, "", "ls-remote", "--heads", "--", address)
		if branches != "" {
			return nil
		}
		if pause > time.Minute {
			return cmp.Or[error](err, store.Errorf(store.Unavailable, "GitHub has not finished making %s", address).
				Hintf("publish again in a few minutes"))
		}
		progress.Report(1, 3, "Waiting for the fork")
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// push commits the skill on top of base and pushes it as a new branch of head.
// It never forces, so a branch that is there already keeps its commits.
func (c *Client) push(ctx context.Context, p Publication, base, head, token string, progress store.Progress) error {
	repo, err := openClone(ctx, c.repoURL(p.Repo), "refs/heads/"+base, c.gitCredentials(token)...)
	if err != nil {
		return err
	}
	defer repo.close()
	if head != p.Repo {
		if err := awaitFork(ctx, repo, c.repoURL(head), progress); err != nil {
			return err
		}
	}
	git := func(stdin string, args ...string) (out string) {
		if err == nil {
			out, err = repo.git(ctx, stdin, args...)
		}
		return out
	}
	if git("", "ls-remote", "--", c.repoURL(head), "refs/heads/"+p.Branch) != "" {
		return store.Errorf(store.Conflict, "%s has a branch %s already", head, p.Branch).Hintf("merge or delete that branch, then publish again")
	}
	if head != p.Repo {
		// An outdated fork needs the commits in between. The fetch fails if there are none, which is harmless.
		_, _ = repo.git(ctx, "", "fetch", "--quiet", "--no-tags", "--unshallow", "origin", "refs/heads/"+base)
	}
	var index strings.Builder
	for _, e := range repo.entries {
		if _, ok := relativeTo("skills/"+p.Skill, e.path); ok && (e.mode == "120000" || !ignored(e.path)) {
			fmt.Fprintf(&index, "0 %s\t%s\x00", e.oid, e.path)
		}
	}
	for i, f := range p.bundle.Files {
		mode := "100644"
		if f.Executable {
			mode = "100755"
		}
		fmt.Fprintf(&index, "%s %s\t%s\x00", mode, git(string(f.Data), "hash-object", "-w", "--no-filters", "--stdin"), p.Files[i])
	}
	git("", "read-tree", repo.commit)
	git(index.String(), "update-index", "-z", "--index-info")
	tree := git("", "write-tree", "--missing-ok")
	if tree == git("", "rev-parse", repo.commit+"^{tree}") && err == nil {
		return store.Errorf(store.Conflict, "%s has this very skill already", p.Repo).Hintf("there is nothing to publish")
	}
	if _, unknown := repo.git(ctx, "", "var", "GIT_COMMITTER_IDENT"); unknown != nil && ctx.Err() == nil {
		return store.Errorf(store.BadArguments, "git does not know whom to name as the author").
			Hintf("set user.name and user.email with `git config --global`")
	}
	commit := git("", "commit-tree", "-p", repo.commit, "-m", "Add skill: "+p.Skill, tree)
	git("", "push", "--quiet", "--", c.repoURL(head), commit+":refs/heads/"+p.Branch)
	return err
}
