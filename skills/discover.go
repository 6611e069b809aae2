package skills

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
)

const (
	skillFile    = "SKILL.md"
	categoryFile = "DESCRIPTION.md"

	maxFolderDepth = 64
)

var (
	// prunedFolders hold no skills, wherever they are.
	prunedFolders = strings.Fields(`.git .github .hub .archive .venv venv node_modules site-packages
		__pycache__ .tox .nox .pytest_cache .mypy_cache .ruff_cache`)
	// supportFolders hold no skills when they are directly inside one.
	supportFolders = []string{"references", "templates", "assets", "scripts"}
)

// errDangling is the fault of a link that leads nowhere.
var errDangling = errors.New("leads nowhere")

func danglingLink(at string) error {
	return store.Errorf(store.Damaged, "the link %s %w", at, errDangling).Hintf("point it at a skill, or remove it")
}

// finder walks one root.
type finder struct {
	root       root
	pruned     []string        // the names of folders that hold no skills
	followed   map[string]bool // links, by where they really are
	trail      []string        // the folders that the walk is in
	skills     []Skill         // not yet read
	categories []string        // folders that hold a DESCRIPTION.md
}

// discover finds the skills under root, sorted by path. A missing root has none.
func discover(ctx context.Context, root root, dialect store.Dialect) (*finder, error) {
	f := &finder{root: root, pruned: slices.Concat(prunedFolders, dialect.SkippedFolders), followed: map[string]bool{}}
	target, err := filepath.EvalSymlinks(root.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err == nil {
		err = f.walk(ctx, ".", target, false)
	}
	if err != nil {
		return nil, store.Errorf(store.Unavailable, "the skills folder cannot be read: %w", err).
			Hintf("make %s a folder that you may read", root.dir)
	}
	slices.SortFunc(f.skills, func(a, b Skill) int { return strings.Compare(a.Path, b.Path) })
	return f, nil
}

// walk visits the folder rel, which is at dir once links are resolved. It fails only if that
// folder itself cannot be listed; one further down becomes a broken skill.
func (f *finder) walk(ctx context.Context, rel, dir string, inSkill bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(f.trail) > maxFolderDepth {
		return store.Errorf(store.TooLong, "folders are nested more than %d deep", maxFolderDepth).Hintf("move the skills in it further up")
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	f.trail = append(f.trail, dir)
	defer func() { f.trail = f.trail[:len(f.trail)-1] }()
	manifest := manifestName(entries, inSkill)
	if f.root.rules != nil && f.root.rules.Files {
		manifest = ""
	}
	if manifest != "" {
		f.add(path.Join(rel, manifest), nil)
		inSkill = rel != "." || f.root.rules == nil // a stray SKILL.md in an agent's root must not hide the faults of the others
	}
	for _, entry := range entries {
		name := entry.Name()
		if name == categoryFile {
			f.categories = append(f.categories, rel)
		}
		if name == manifest || f.skips(name, manifest != "", inSkill) {
			continue
		}
		if f.root.rules != nil && f.root.rules.Files && path.Ext(name) == ".md" && !entry.IsDir() {
			f.add(path.Join(rel, name), nil)
			continue
		}
		next, err := f.subfolder(dir, entry)
		if next != "" {
			err = f.walk(ctx, path.Join(rel, name), next, inSkill)
		}
		if err != nil && !inSkill {
			f.add(path.Join(rel, name, skillFile), store.Explain(err))
		}
	}
	return nil
}

// skips reports whether an entry of the current folder holds no skills. The walk goes past an agent's depth,
// so that a skill there can be reported, but not into the files of another.
func (f *finder) skips(name string, isSkill, inSkill bool) bool {
	rules, pruned := f.root.rules, slices.Contains(f.pruned, name)
	if rules == nil {
		return pruned || isSkill && slices.Contains(supportFolders, name)
	}
	pastDepth := rules.Depth > 0 && len(f.trail) > rules.Depth
	return name[0] == '.' && (rules.SkipDots || pruned) || pastDepth && (inSkill || pruned)
}

func (f *finder) add(rel string, broken error) {
	s := Skill{Root: f.root.dir, Path: rel, Origin: f.root.origin, tier: f.root.tier, broken: broken}
	if rules := f.root.rules; rules != nil {
		s.Scope, s.loaded = rules.Scope, &agent.Skill{Root: *rules, Path: rel}
	}
	f.skills = append(f.skills, s)
}

// manifestName returns the entry that makes a folder a skill. One in the wrong case counts too,
// so that it can be reported, unless it is just a file of another skill.
func manifestName(entries []fs.DirEntry, inSkill bool) string {
	found := ""
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
		case name == skillFile:
			return name
		case !inSkill && strings.EqualFold(name, skillFile):
			found = name
		}
	}
	return found
}

// subfolder returns where entry leads, or "" if that is a file or would start a cycle.
func (f *finder) subfolder(dir string, entry fs.DirEntry) (string, error) {
	at := filepath.Join(dir, entry.Name())
	if entry.IsDir() {
		return at, nil
	}
	if entry.Type()&fs.ModeSymlink == 0 || f.followed[at] {
		return "", nil
	}
	f.followed[at] = true
	target, err := filepath.EvalSymlinks(at)
	if err != nil {
		return "", danglingLink(at)
	}
	leadsBack := slices.ContainsFunc(f.trail, func(visited string) bool { return files.Within(target, visited) })
	if leadsBack || !files.IsDir(target) {
		return "", nil
	}
	return target, nil
}
