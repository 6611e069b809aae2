package skills

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sys/git"
)

// tier ranks the roots. Of two skills with one name, that of the lower tier is loaded.
type tier int

const (
	projectTier tier = iota - 1
	homeTier
	createTier // skills.create_dir
	externalTier
)

// root is a folder that is searched for skills.
type root struct {
	dir    string
	tier   tier
	origin Origin           // Local if cairn may write in it, and otherwise External
	rules  *agent.SkillRoot // how an agent with [OwnRules] searches it
}

// findRoots returns the folders of skills in order of precedence, without repeats. Only the home's own may be missing.
func findRoots(home store.Home, config *store.Config, dialect store.Dialect) (roots []root, warnings store.Problems) {
	seen := []string{store.ResolveSymlinks(home.SkillPath())}
	add := func(dir string, t tier, origin Origin) {
		target := store.ResolveSymlinks(dir)
		if !files.IsDir(target) || slices.Contains(seen, target) {
			return
		}
		if seen = append(seen, target); origin == External {
			dir = target
		}
		roots = append(roots, root{dir: dir, tier: t, origin: origin})
	}
	if project := trustedProject(home, config); project != "" {
		for _, folder := range dialect.ProjectSkills {
			add(filepath.Join(project, filepath.FromSlash(folder)), projectTier, External)
		}
	}
	roots = append(roots, root{dir: home.SkillPath(), tier: homeTier, origin: Local})
	if dir, inHome := createDir(home, config, dialect); inHome {
		add(dir, createTier, Local)
	} else {
		add(dir, createTier, External)
	}
	for _, folder := range home.Layout().Skills[1:] {
		add(home.Path(folder), externalTier, External)
	}
	for _, entry := range config.Strings("skills.external_dirs") {
		dir := expandPath(entry, home)
		if !files.IsDir(dir) {
			warnings.Addf(MissingFolder, "skills.external_dirs names %s, which is not a folder; correct it in config.yaml", dir)
		}
		add(dir, externalTier, External)
	}
	return roots, warnings
}

// createDir returns the folder in which the agent creates skills, and whether it is in the home, where cairn can write.
func createDir(home store.Home, config *store.Config, dialect store.Dialect) (dir string, inHome bool) {
	entry := strings.TrimSpace(config.String("skills.create_dir", ""))
	if entry == "" || !dialect.TieredSkills {
		return home.SkillPath(), true
	}
	dir = filepath.Clean(expandPath(entry, home))
	if store.SamePath(dir, home.SkillPath()) {
		return home.SkillPath(), true
	}
	if below, ok := files.Rel(store.ResolveSymlinks(home.Dir), store.ResolveSymlinks(dir)); ok {
		return home.Path(below), true
	}
	return dir, files.Within(home.Dir, dir)
}

// trustedProject returns the root of the repository in which the next session starts, if its skills are trusted, or "".
func trustedProject(home store.Home, config *store.Config) string {
	trusted := config.Strings("skills.trusted_project_dirs")
	if home.Project == "" || len(trusted) == 0 || !config.Bool("skills.project_discovery", true) {
		return ""
	}
	dir := git.Root(store.ResolveSymlinks(home.Project))
	isDir := func(entry string) bool { return store.SamePath(expandPath(entry, home), dir) }
	if dir == "" || isDir("~") || !slices.ContainsFunc(trusted, isDir) { // a repository of dotfiles is no project
		return ""
	}
	return dir
}

// expandPath resolves $VARIABLE, ~ and a path that is relative to the home.
func expandPath(dir string, home store.Home) string {
	dir = os.Expand(dir, func(name string) string {
		if value, ok := home.Env().Lookup(name); ok {
			return value
		}
		return "${" + name + "}"
	})
	if expanded, _ := files.ExpandHome(dir); expanded != dir {
		return filepath.Clean(expanded)
	}
	if !filepath.IsAbs(dir) {
		return home.Path(dir)
	}
	return dir
}
