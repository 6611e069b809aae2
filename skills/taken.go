package skills

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"cairn/store"
)

// All returns every skill of a home, hidden ones too, ordered by name. It fails as [Load] does.
func All(ctx context.Context, home store.Home) ([]Skill, error) {
	catalog, err := Load(ctx, home, Options{})
	if err != nil {
		return nil, err
	}
	listing, err := catalog.List(true, ByName)
	return listing.Skills, err
}

// TakenNames returns a function that lists, in lower case, the names that a new skill must not have: those of the
// skills in every root, and of the folders and Markdown files that Hermes would confuse it with.
func TakenNames(home store.Home) func(context.Context) (map[string]bool, error) {
	return func(ctx context.Context) (map[string]bool, error) {
		all, err := All(ctx, home)
		if err != nil {
			return nil, err
		}
		taken := map[string]bool{}
		for _, skill := range all {
			for _, name := range []string{skill.Name, filepath.Base(skill.Dir()), strings.TrimPrefix(string(skill.Slash), "/")} {
				taken[strings.ToLower(name)] = true
			}
		}
		// The trailing separator makes WalkDir follow a symlinked root. Unreadable folders are skipped.
		_ = filepath.WalkDir(home.SkillPath()+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
			taken[strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".md")] = true
			return nil
		})
		return taken, nil
	}
}
