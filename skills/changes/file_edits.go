package changes

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/history"
	"cairn/store/profile"
	"cairn/store/sessions"
)

// skillRoots returns the folders of the person's and the project's skills, or none if the agent has all of its skills in its home.
func (l *Log) skillRoots() (roots []agent.SkillRoot) {
	if loader, ok := l.home.Agent.(agent.SkillLoader); ok {
		roots = loader.SkillRoots(l.home)
	}
	return slices.DeleteFunc(roots, func(r agent.SkillRoot) bool { return r.Scope != agent.PersonalScope && r.Scope != agent.ProjectScope })
}

// rootOf returns the first of roots that holds an absolute path.
func rootOf(roots []agent.SkillRoot, path string) (agent.SkillRoot, bool) {
	for _, root := range roots {
		if files.Within(root.Dir, path) {
			return root, true
		}
	}
	return agent.SkillRoot{}, false
}

// addFileEdits adds the calls that wrote a skill's files directly, as one change for each skill in a call.
func (l *Log) addFileEdits(ctx context.Context, t *trails) error {
	if !l.db.Indexed() {
		return nil
	}
	folders := map[string]string{} // by where its links lead
	for _, root := range slices.Backward(t.roots) {
		folders[store.ResolveSymlinks(root.Dir)] = root.Dir
	}
	for _, s := range t.byDir {
		if s.skill != nil {
			folders[store.ResolveSymlinks(s.skill.Place())] = s.skill.Place()
		}
	}
	listed, resolved := map[string]string{}, map[string]string{}
	calls, err := l.db.FileEdits(ctx, func(path string) bool {
		dir := filepath.Dir(path)
		if resolved[dir] == "" {
			resolved[dir] = store.ResolveSymlinks(dir)
		}
		for above := resolved[dir]; above != filepath.Dir(above) && listed[path] == ""; above = filepath.Dir(above) {
			if folder := folders[above]; folder != "" {
				listed[path] = filepath.Join(folder, strings.TrimPrefix(resolved[dir], above), filepath.Base(path))
			}
		}
		return listed[path] != "" && !profile.IsCredentialStore(strings.ToLower(filepath.Base(path)), false)
	})
	byFile := map[string][]sessions.FileEdit{}
	for _, call := range calls {
		byFile[listed[call.Path]] = append(byFile[listed[call.Path]], call)
		t.noteSkillAt(listed[call.Path])
	}
	changes := map[string]*Change{}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		s, file := t.holding(path)
		if s == nil {
			continue
		}
		for _, e := range history.Reconstruct(byFile[path], s.sightingsOf(file, path), l.home.Secrets) {
			id := newID("edit", e.ID, s.dir)
			if changes[id] == nil {
				changes[id] = s.newChange(Change{ID: id, Time: e.Time, By: ByAgent, SessionID: skills.Optional(e.SessionID), MessageID: e.MessageID})
			}
			step := edit{file: file, at: e.At, before: knownContent(e.Before), after: knownContent(e.After), change: changes[id], direct: true}
			if e.After == nil {
				step.patch, step.matches = &skills.Replacement{Old: e.Old, New: e.New}, 1
			}
			s.calls = append(s.calls, step)
		}
	}
	return err
}

// knownContent converts a text from [history.Reconstruct], in which a missing file is empty.
func knownContent(text *string) content {
	switch {
	case text == nil:
		return content{}
	case *text == "":
		return content{State: absent}
	default:
		return textContent(*text)
	}
}

// sightingsOf returns what cairn has seen in one file of s, oldest first, ending with what is at path now.
func (s *trail) sightingsOf(file, path string) (sightings []history.Sighting) {
	add := func(at time.Time, c content) {
		if c.State == present || c.State == absent {
			sightings = append(sightings, history.Sighting{At: at, Text: c.Text})
		}
	}
	for _, e := range s.steps {
		if e.file == file {
			add(e.at, e.after)
		}
	}
	for _, seen := range s.copies[file] {
		add(seen.Seen, seen.Content)
	}
	slices.SortStableFunc(sightings, func(a, b history.Sighting) int { return a.At.Compare(b.At) })
	add(time.Now(), readContent(path))
	return sightings
}
