package skills

import (
	"context"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/memory"
)

// Shelf returns a function that reads the skills to which a memory entry could move.
func Shelf(home store.Home) func(context.Context) (memory.Shelf, error) {
	return func(ctx context.Context) (shelf memory.Shelf, err error) {
		if shelf.Taken, err = TakenNames(home)(ctx); err != nil {
			return shelf, err
		}
		all, err := All(ctx, home)
		for _, skill := range all {
			data, unreadable := store.ReadFile(skill.file())
			if unreadable != nil || skill.Loadable() != nil || !utf8.Valid(data) {
				continue
			}
			shelved := memory.ShelvedSkill{Name: skill.Name, Description: skill.Description, Content: string(data)}
			if path, _ := filepath.Rel(home.Dir, skill.file()); skill.Origin == Local && strings.HasPrefix(filepath.ToSlash(path), "skills/") {
				shelved.Path = filepath.ToSlash(path)
			}
			shelf.Skills = append(shelf.Skills, shelved)
		}
		return shelf, err
	}
}
