package source

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
)

// headers reads the frontmatter of the skills in dirs.
func (c *clone) headers(ctx context.Context, dirs []string) (map[string]header, error) {
	_, byDir := c.manifests()
	var entries []entry
	for _, dir := range dirs {
		entries = append(entries, entry{oid: byDir[dir].oid, path: dir})
	}
	headers := map[string]header{}
	err := c.read(ctx, entries, func(e entry, _ int64, r io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(r, 16<<10))
		headers[e.path] = readHeader(data)
		return err
	})
	return headers, err
}

// isFixture reports whether the skill in dir is only test data of its repository.
func isFixture(dir string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(dir), "/"), func(name string) bool { return name == "fixtures" || name == "testdata" })
}

// list describes the skills in the given folders of repo, which is cloned in c.
func (c *clone) list(ctx context.Context, repo, source string, folders ...string) ([]Result, error) {
	dirs, _ := c.manifests()
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		return !slices.ContainsFunc(folders, func(folder string) bool {
			rest, ok := relativeTo(folder, dir)
			return ok && !strings.HasPrefix(rest, "_") && !isFixture(rest)
		})
	})
	headers, err := c.headers(ctx, dirs)
	var results []Result
	for _, dir := range dirs {
		h := headers[dir]
		r := Result{cmp.Or(h.Name, path.Base(path.Join(repo, dir))), h.Description, source, gitHubID(repo, dir), trustOf(repo)}
		switch {
		case source == official:
			r.Identifier, r.Trust = officialID(dir), "builtin"
		case isGitURL(repo):
			r.Identifier = location{url: repo}.identifier(dir)
		}
		results = append(results, r)
	}
	return results, err
}

func (c *Client) cloneRepo(ctx context.Context, repo string) (*clone, error) {
	if err := validRepo(repo); err != nil {
		return nil, err
	}
	return openClone(ctx, c.repoURL(repo), "")
}

func (c *Client) listTap(ctx context.Context, tap Tap, source string) ([]Result, error) {
	repo, err := c.cloneRepo(ctx, tap.Repo)
	if err != nil {
		return nil, err
	}
	defer repo.close()
	dir, _ := cleanDir(tap.Path)
	return repo.list(ctx, tap.Repo, source, dir)
}

func listLocalOfficial(ctx context.Context, top string) ([]Result, error) {
	dirs, err := localSkills(ctx, top)
	var results []Result
	for _, dir := range dirs {
		if data, err := store.ReadFile(filepath.Join(top, dir, manifest)); err == nil {
			h := readHeader(data)
			results = append(results, Result{cmp.Or(h.Name, path.Base(dir)), h.Description, official, path.Join(official, dir), "builtin"})
		}
	}
	return results, err
}

// listMarketplace lists the skills of a marketplace's plugins. Other repositories that it names are not contacted.
func (c *Client) listMarketplace(ctx context.Context, name string) ([]Result, error) {
	repo, err := c.cloneRepo(ctx, name)
	if err != nil {
		return nil, err
	}
	defer repo.close()
	plugins, err := repo.plugins(ctx)
	if err != nil {
		return nil, err
	}
	var folders []string
	var elsewhere []Result
	for _, p := range plugins {
		if folder, ok := p.Source.(string); ok {
			folders = append(folders, p.folders(folder)...)
		} else {
			elsewhere = append(elsewhere, c.listRemotePlugin(p)...)
		}
	}
	results, err := repo.list(ctx, name, marketplace, folders...)
	return append(results, elsewhere...), err
}

type plugin struct {
	Name, Description string
	Source            any // a folder, or an object that names a repository
	Skills            any // a folder, or a list of them
}

func (c *clone) plugins(ctx context.Context) ([]plugin, error) {
	const file = ".claude-plugin/marketplace.json"
	at := slices.IndexFunc(c.entries, func(e entry) bool { return e.path == file })
	if at < 0 {
		return nil, store.Errorf(store.NotFound, "%s has no %s", c.url, file).Hintf("add it as a tap instead")
	}
	var market struct{ Plugins []plugin }
	err := c.read(ctx, c.entries[at:at+1], func(_ entry, _ int64, r io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(r, maxFileBytes))
		return cmp.Or(err, json.Unmarshal([]byte(store.Decode(data).Text), &market))
	})
	return market.Plugins, err
}

func (p plugin) folders(top string) []string {
	listed, ok := p.Skills.([]any)
	if !ok {
		listed = []any{p.Skills}
	}
	var folders []string
	for _, item := range listed {
		sub, _ := item.(string)
		if dir, ok := cleanDir(path.Join(top, sub)); ok {
			folders = append(folders, dir)
		}
	}
	return folders
}

// listRemotePlugin returns a result for each folder of skills that a plugin in another repository lists, or else one
// for the whole plugin. Each is pinned to the commit or the ref that the marketplace gives.
func (c *Client) listRemotePlugin(p plugin) (results []Result) {
	source, _ := p.Source.(map[string]any)
	field := func(key string) string { s, _ := source[key].(string); return s }
	top, ok := cleanDir(field("path"))
	at := location{url: field("url"), ref: cmp.Or(field("sha"), field("ref"))}
	identify := at.identifier
	if !strings.HasPrefix(at.url, "https://") {
		repo, _, valid := splitRepo(cmp.Or(field("repo"), at.url))
		ok, identify = ok && valid, location{url: c.repoURL(repo), ref: at.ref}.identifier
		if at.ref == "" {
			identify = func(dir string) string { return gitHubID(repo, dir) }
		}
	}
	if !ok {
		return nil
	}
	folders := p.folders(top)
	for _, dir := range folders {
		name := p.Name
		if len(folders) > 1 {
			name += ":" + path.Base(dir)
		}
		results = append(results, Result{name, p.Description, marketplace, identify(dir), "community"})
	}
	return results
}
