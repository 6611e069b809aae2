// Package source searches for skills and downloads them into memory, from git repositories, registries and local
// folders. It installs nothing and runs nothing that it fetches. It also publishes a skill as a GitHub pull request.
package source

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/lazy"
)

// The sources, by the names that Hermes's lock file gives them.
const (
	official    = "official"
	gitHub      = "github"
	skillsSh    = "skills.sh"
	clawHub     = "clawhub"
	marketplace = "claude-marketplace"
	anyGit      = "git"
	local       = "local"
)

// Client reaches the sources on behalf of one home. It is safe for concurrent use.
type Client struct {
	home store.Home

	githubURL, githubAPI, skillsShURL, clawHubURL string
	officialRepo, officialDir                     string
	defaultTaps                                   []Tap
	marketplaces                                  []string
}

// New returns a client with the addresses that the environment or cairn's
// settings give, and otherwise the public ones. It contacts nothing.
func New(home store.Home) *Client {
	env, settings := home.Env(), home.Settings()
	setting := func(key, fallback string) string {
		value := cmp.Or(env.Get("CAIRN_HUB_"+strings.ToUpper(key)), settings.String("hub."+key, ""), fallback)
		return strings.TrimRight(value, "/")
	}
	list := func(key, fallback string) []string {
		value := cmp.Or(env.Get("CAIRN_HUB_"+strings.ToUpper(key)), strings.Join(settings.Strings("hub."+key), ","), fallback)
		if value == "none" {
			return nil
		}
		return strings.Fields(strings.ReplaceAll(value, ",", " "))
	}
	c := &Client{
		home:         home,
		githubURL:    setting("github_url", "https://github.com"),
		githubAPI:    setting("github_api", publicGitHubAPI),
		skillsShURL:  setting("skills_sh_url", "https://skills.sh"),
		clawHubURL:   setting("clawhub_url", "https://clawhub.ai/api/v1"),
		officialRepo: setting("official_repo", "NousResearch/hermes-agent"),
		officialDir:  env.Get("HERMES_OPTIONAL_SKILLS"),
		marketplaces: list("marketplaces", "anthropics/skills,anthropics/claude-plugins-official"),
	}
	for _, tap := range list("default_taps", defaultTaps) {
		if repo, dir, ok := splitRepo(tap); ok {
			c.defaultTaps = append(c.defaultTaps, Tap{Repo: repo, Path: dir})
		}
	}
	return c
}

const publicGitHubAPI = "https://api.github.com"

// Fetch returns the skill that id names. The form of id alone decides which
// source is asked, and no other is tried when that one fails.
//
// The errors are BadArguments, NotFound, Ambiguous for a place with several
// skills, Blocked for a link or a path that leaves the skill, TooLong,
// Unavailable, Unsupported and that of ctx.
func (c *Client) Fetch(ctx context.Context, id string, progress store.Progress) (Bundle, error) {
	id = strings.TrimSpace(id)
	progress.Report(0, 0, "Fetching "+guard.Redact(id))
	prefix, rest := id, ""
	if i := strings.IndexAny(id, "/:"); i >= 0 {
		prefix, rest = id[:i], id[i+1:]
	}
	switch {
	case id == "" || id[0] == '-' || strings.ContainsFunc(id, isControl):
		return Bundle{}, badIdentifier(id)
	case isGitURL(id):
		return c.fetchGit(ctx, id, progress)
	case isLocalPath(id):
		return c.fetchLocal(ctx, id, progress)
	case strings.HasPrefix(id, "github:"):
		return c.fetchGitHub(ctx, rest, progress)
	case rest == "":
	case prefix == official:
		return c.fetchOfficial(ctx, rest, progress)
	case prefix == "skills-sh" || prefix == skillsSh:
		return c.fetchSkillsSh(ctx, rest, progress)
	case prefix == clawHub:
		return c.fetchClawHub(ctx, rest, progress)
	case prefix == "well-known" || prefix == "lobehub" || prefix == "browse-sh":
		return Bundle{}, store.Errorf(store.Unsupported, "cairn does not fetch from %s", prefix).
			Hintf("download the skill, and install its folder")
	}
	if _, err := os.Stat(filepath.Join(id, manifest)); err == nil {
		return Bundle{}, store.Errorf(store.Ambiguous, "%s is both a folder here and the name of a remote skill", id).
			Hintf("write ./%s for the folder; github: or clawhub: in front means the remote one", id)
	}
	if rest == "" {
		return c.fetchClawHub(ctx, id, progress)
	}
	return c.fetchGitHub(ctx, id, progress)
}

func badIdentifier(id string) error {
	return store.Errorf(store.BadArguments, "%q does not name a skill", guard.Redact(id)).
		Hintf("give an identifier from `cairn skills search`, OWNER/REPO/PATH, a git URL, or a folder such as ./my-skill")
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

var repoPattern = lazy.Regexp(`^([A-Za-z0-9][\w-]*/\.?\w[\w.-]*)(?:/(.*))?$`)

// splitRepo parses OWNER/REPO[/PATH].
func splitRepo(id string) (repo, dir string, ok bool) {
	m := repoPattern().FindStringSubmatch(id)
	if m == nil {
		return "", "", false
	}
	dir, ok = cleanDir(m[2])
	return strings.TrimSuffix(m[1], ".git"), dir, ok
}
