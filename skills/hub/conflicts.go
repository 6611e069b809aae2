package hub

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/skills"
	"cairn/store"
)

// namesOf returns the names by which Hermes looks a skill up.
func namesOf(s skills.Skill) []string {
	return []string{strings.ToLower(s.Name), strings.ToLower(filepath.Base(s.Dir()))}
}

// checkConflicts returns a Conflict if a new skill's path or name is taken.
func (h *Hub) checkConflicts(in *Inspection, catalog []skills.Skill) error {
	entries, err := h.entries()
	if err != nil {
		return err
	}
	if entries[in.Name] != nil && h.load(in.Name, entries).Status != Missing {
		return store.Errorf(store.Conflict, "%s is already installed, from %s", in.Name, entries.child(in.Name).text("identifier")).
			Hintf("'cairn skills update %s' brings it up to date; to replace it, uninstall it first", in.Name)
	}
	dir, err := h.folder(in.Name, in.Path)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(dir); err == nil {
		return store.Errorf(store.Conflict, "%s already exists", dir).Hintf("move it away, or choose another --name or --category")
	}
	for _, s := range catalog {
		if s.Origin != skills.External && strings.HasPrefix(in.Path, path.Dir(s.Path)+"/") {
			return store.Errorf(store.Conflict, "%s is a skill, not a category", path.Dir(s.Path)).Hintf("choose another --category")
		}
	}
	return in.checkNames(catalog)
}

// checkNames returns a Conflict if one of others has a lookup name that the skill would take.
func (in *Inspection) checkNames(others []skills.Skill) error {
	for _, s := range others {
		for _, name := range namesOf(s) {
			if slices.Contains(in.names, name) {
				return store.Errorf(store.Conflict, "the name %s is taken by %s, and Hermes would load neither skill", name, s.Dir()).
					Hintf("rename, archive or delete that skill first")
			}
		}
	}
	return nil
}

// warnOfNameClashes warns about files that Hermes would read as a second skill with an existing name.
func (in *Inspection) warnOfNameClashes(catalog []skills.Skill) {
	taken := slices.Clone(in.names)
	for _, s := range catalog {
		taken = append(taken, namesOf(s)...)
	}
	for _, file := range in.Files {
		top, _, _ := strings.Cut(file, "/")
		name, markdown := strings.CutSuffix(path.Base(file), ".md")
		if markdown && slices.Contains(taken, name) && !slices.Contains([]string{"references", "templates", "assets", "scripts"}, top) {
			warning := fmt.Sprintf("its file %s will keep Hermes from loading the skill %s by name; move it into references/", file, name)
			in.Warnings = append(in.Warnings, warning)
		}
	}
}
