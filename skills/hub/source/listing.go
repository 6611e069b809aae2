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

// list describes the skills in the given folders of repo, which is cloned in c.
func (c *clone) list(ctx context.Context, repo, source string, folders ...string) ([]Result, error) {
	dirs, _ := c.manifests()
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		return !slices.ContainsFunc(folders, func(folder string) bool {
			rest, ok := relativeTo(folder, dir)
			return ok && !strings.HasPrefix(rest, "_")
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

// listMarketplace lists the skills of a marketplace's plugins. A plugin that is
// kept in another repository is one result, which stands for that place.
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
		} else if id := p.identifier(); id != "" {
			elsewhere = append(elsewhere, Result{p.Name, p.Description, marketplace, id, "community"})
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

func (p plugin) identifier() string {
	source, _ := p.Source.(map[string]any)
	field := func(key string) string { s, _ := source[key].(string); return s }
	dir, ok := cleanDir(field("path"))
	if ok && strings.HasPrefix(field("url"), "https://") {
		return location{url: field("url"), ref: field("ref")}.identifier(dir)
	}
	if repo, _, valid := splitRepo(cmp.Or(field("repo"), field("url"))); ok && valid {
		return gitHubID(repo, dir)
	}
	return ""
}
