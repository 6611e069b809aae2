package source

import (
	"context"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/lazy"
)

var (
	gitURLPattern = lazy.Regexp(`^(?:(?:git\+)?(?:https?|ssh|git|file)://[^-]|\w[\w.-]*@\w[\w.-]*:[^-])`)
	webPattern    = lazy.Regexp(`^(https?://[^/]+/[^/]+/.+?)(?:/-)?/(?:tree|blob)/([^/]+)(?:/(.*))?$`)
	subPattern    = lazy.Regexp(`^(.+?[^:/])//(.*)$|^(.+?[^/]\.git)/(.+)$`)
	refPattern    = lazy.Regexp(`^(\w[\w./+@-]*)?$`)
)

func isGitURL(id string) bool { return gitURLPattern().MatchString(id) }

// location is a folder of a repository, at a ref.
type location struct{ url, ref, dir string }

// identifier formats the location of dir in the same repository as URL#REF:PATH.
func (p location) identifier(dir string) string {
	if p.ref == "" && dir == "" {
		return p.url
	}
	return strings.TrimSuffix(p.url+"#"+p.ref+":"+dir, ":")
}

func parseLocation(id string) (location, error) {
	var p location
	address, part, _ := strings.Cut(strings.TrimPrefix(id, "git+"), "#")
	p.url = strings.TrimRight(address, "/")
	if m := webPattern().FindStringSubmatch(p.url); m != nil {
		p = location{m[1], m[2], m[3]}
		if dir, err := url.PathUnescape(p.dir); err == nil {
			p.dir = dir
		}
	} else if m := subPattern().FindStringSubmatch(p.url); m != nil {
		p.url, p.dir = m[1]+m[3], m[2]+m[4]
	}
	if part != "" {
		ref, dir, hasDir := strings.Cut(part, ":")
		if p.ref = ref; hasDir {
			p.dir = dir
		}
	}
	if u, err := url.Parse(p.url); err == nil && u.User != nil && strings.HasPrefix(u.Scheme, "http") {
		return p, store.Errorf(store.BadArguments, "the address of %s holds credentials, which would be written down with the skill", u.Host).
			Hintf("leave them out, and let git's credential helper supply them")
	}
	var ok bool
	if p.dir, ok = cleanDir(p.dir); !ok || !refPattern().MatchString(p.ref) {
		return p, badIdentifier(id)
	}
	return p, nil
}

func (c *Client) fetchGit(ctx context.Context, id string, progress store.Progress) (Bundle, error) {
	p, err := parseLocation(id)
	if err != nil {
		return Bundle{}, err
	}
	b, _, err := fetchLocation(ctx, p, "", p.identifier, progress)
	b.Source = anyGit
	return b, err
}

// fetchLocation returns the skill at p and its folder. If p is not a skill and a name is given, it looks for a skill
// with that name anywhere in the repository.
func fetchLocation(ctx context.Context, p location, name string, identify idFunc, progress store.Progress) (Bundle, string, error) {
	repo, err := openClone(ctx, p.url, p.ref)
	if err != nil {
		return Bundle{}, "", err
	}
	defer repo.close()
	dirs, _ := repo.manifests()
	if name != "" && !slices.Contains(dirs, p.dir) {
		named, err := repo.findByName(ctx, name)
		if err != nil {
			return Bundle{}, "", err
		}
		if len(named) > 0 {
			dirs, p.dir = named, ""
		}
	}
	dir, err := chooseSkillDir(dirs, p.dir, identify)
	if err != nil {
		return Bundle{}, "", err
	}
	files, err := repo.files(ctx, dir, progress)
	if err != nil {
		return Bundle{}, "", err
	}
	b := newBundle(files, path.Base(dir), strings.TrimSuffix(path.Base(p.url), ".git"))
	b.Identifier, b.Revision, b.URL = identify(dir), repo.commit, p.url
	return b, dir, nil
}

// findByName returns the folders of the skills called name: the first in a conventional place, or else all whose
// folder or frontmatter has that name.
func (c *clone) findByName(ctx context.Context, name string) ([]string, error) {
	dirs, byDir := c.manifests()
	for _, parent := range []string{"skills", ".agents/skills", ".claude/skills"} {
		if _, ok := byDir[parent+"/"+name]; ok {
			return []string{parent + "/" + name}, nil
		}
	}
	headers, err := c.headers(ctx, dirs)
	return slices.DeleteFunc(dirs, func(dir string) bool { return path.Base(dir) != name && headers[dir].Name != name }), err
}

// repoURL returns where git finds repo, which is OWNER/REPO or a URL already.
func (c *Client) repoURL(repo string) string {
	if isGitURL(repo) {
		return repo
	}
	return c.githubURL + "/" + repo
}

func trustOf(repo string) string {
	if slices.Contains([]string{"openai/skills", "anthropics/skills", "huggingface/skills", "nvidia/skills"}, strings.ToLower(repo)) {
		return "trusted"
	}
	return "community"
}

func (c *Client) fetchGitHub(ctx context.Context, id string, progress store.Progress) (Bundle, error) {
	repo, dir, ok := splitRepo(id)
	if !ok {
		return Bundle{}, badIdentifier(id)
	}
	name := dir // a path of one word may be the skill's name
	if strings.Contains(dir, "/") {
		name = ""
	}
	identify := func(dir string) string { return gitHubID(repo, dir) }
	b, _, err := fetchLocation(ctx, location{url: c.repoURL(repo), dir: dir}, name, identify, progress)
	b.Source, b.Trust = gitHub, trustOf(repo)
	return b, err
}

// gitHubID returns OWNER/REPO/PATH, prefixed with "github:" if the owner has the name of a source.
func gitHubID(repo, dir string) string {
	if slices.Contains([]string{official, clawHub, "skills-sh", "well-known", "lobehub", "browse-sh"}, path.Dir(repo)) {
		repo = "github:" + repo
	}
	return path.Join(repo, dir)
}

func (c *Client) fetchSkillsSh(ctx context.Context, id string, progress store.Progress) (Bundle, error) {
	repo, dir, ok := splitRepo(id)
	if !ok || dir == "" {
		return Bundle{}, badIdentifier("skills-sh/" + id)
	}
	identify := func(dir string) string { return path.Join("skills-sh", repo, dir) }
	b, _, err := fetchLocation(ctx, location{url: c.repoURL(repo), dir: dir}, path.Base(dir), identify, progress)
	b.Source, b.Trust, b.Identifier = skillsSh, trustOf(repo), identify(dir)
	return b, err
}

const officialFolder = "optional-skills"

// localOfficialDir returns the optional-skills folder of a local Hermes installation, or "".
func (c *Client) localOfficialDir() string {
	for _, dir := range []string{c.officialDir, filepath.Join(c.home.Root(), "hermes-agent", officialFolder)} {
		if files.IsDir(dir) {
			return dir
		}
	}
	return ""
}

func officialID(dir string) string {
	rest, _ := relativeTo(officialFolder, dir)
	return path.Join(official, rest)
}

func (c *Client) fetchOfficial(ctx context.Context, id string, progress store.Progress) (Bundle, error) {
	dir, ok := cleanDir(id)
	if !ok {
		return Bundle{}, badIdentifier("official/" + id)
	}
	var (
		b   Bundle
		err error
	)
	if top := c.localOfficialDir(); top != "" {
		b, dir, err = readOfficial(ctx, top, dir)
	} else {
		p := location{url: c.repoURL(c.officialRepo), dir: path.Join(officialFolder, dir)}
		b, dir, err = fetchLocation(ctx, p, "", officialID, progress)
		dir, _ = relativeTo(officialFolder, dir)
	}
	b.Source, b.Trust, b.Identifier = official, "builtin", path.Join(official, dir)
	b.Category, _ = cleanDir(path.Dir(dir))
	return b, err
}

func readOfficial(ctx context.Context, top, want string) (Bundle, string, error) {
	dirs, err := localSkills(ctx, top)
	if err != nil {
		return Bundle{}, "", err
	}
	dir, err := chooseSkillDir(dirs, want, func(dir string) string { return path.Join(official, dir) })
	if err != nil {
		return Bundle{}, "", err
	}
	b, err := readFolder(ctx, filepath.Join(top, dir))
	return b, dir, err
}
