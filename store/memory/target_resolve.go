package memory

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/files"
)

// Default returns the target that a command uses when none is named.
func (s *Store) Default() Target {
	all := s.specs()
	chosen, _ := all.find(func(s Spec) bool { return s.Default })
	own, _ := all.find(func(s Spec) bool { return s.Target == Notes })
	first, _ := all.find(func(Spec) bool { return true })
	return cmp.Or(chosen.Target, own.Target, first.Target, Notes)
}

// Resolve returns the target that a person or a model means by text: its name, in any case and with or without ".md", or the
// path of its file. Empty text is the default. The notes that the caller takes count as targets, and one that the agent lacks is
// [store.Unsupported]. Any other text is [store.BadArguments].
func (s *Store) Resolve(text string, notes ...Target) (Target, error) {
	if text == "" {
		return s.Default(), nil
	}
	all, word := s.specs(), ParseTarget(text)
	if spec, ok := all.find(func(s Spec) bool { return string(s.Target) == text }); ok {
		return spec.Target, nil
	}
	if slices.Contains(notes, word) && s.Has(word) {
		return word, nil
	}
	file, _ := files.ExpandHome(text)
	inWorkingFolder, _ := filepath.Abs(file)
	for _, path := range []string{filepath.Join(s.home.Project, file), inWorkingFolder, filepath.Join(s.home.Dir, file)} {
		if filepath.IsAbs(file) {
			path = file
		}
		if target := s.targetAt(all, path, notes); target != "" {
			return target, nil
		}
	}
	alike := slices.DeleteFunc(slices.Clone(all), func(s Spec) bool { return ParseTarget(string(s.Target)) != word })
	switch {
	case len(alike) == 1:
		return alike[0].Target, nil
	case word == Notes && len(all) > 0: // every client of a memory tool knows this name
		return s.Default(), nil
	case slices.Contains(notes, word):
		return "", lacksNote(s.home, word)
	}
	return "", s.unknown(text, all, notes...)
}

// TargetAt returns the target whose file is at an absolute path, or "".
func (s *Store) TargetAt(path string) Target { return s.targetAt(s.specs(), path, nil) }

func (s *Store) targetAt(all specs, path string, notes []Target) Target {
	if !filepath.IsAbs(path) {
		return ""
	}
	// Of two names for one file, such as a link and its target, the one that was typed wins.
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == filepath.Clean(b) }, store.SamePath} {
		if spec, ok := all.find(func(spec Spec) bool { return same(s.home.Path(spec.location()), path) }); ok {
			return spec.Target
		}
	}
	if note := s.Rules().noteAt(s.home.File(path)); slices.Contains(notes, note) {
		return note
	}
	return ""
}

// unknown is the error for text that names no target.
func (s *Store) unknown(text string, all specs, notes ...Target) error {
	const shown = 8
	var names []string
	for _, spec := range all {
		names = append(names, string(spec.Target))
	}
	for _, note := range notes {
		if s.Has(note) {
			names = append(names, string(note))
		}
	}
	e := store.Errorf(store.BadArguments, "%q is not a memory target", text)
	switch {
	case len(names) == 0:
		return e.Hintf("%s has no memory file for this folder", s.home.Agent.Name())
	case len(names) > shown:
		return e.Hintf("use %s, or another target or path from `cairn memory list`", strings.Join(nearestFirst(names, text)[:shown], ", "))
	case len(names) > len(all):
		return e.Hintf("use one of %s", strings.Join(names, ", "))
	}
	return e.Hintf("use %s", english.WordSeries(names, "or"))
}

// Has reports whether the agent's homes have a kind of note: [Identity], [Scratchpad] or [Daily].
func (s *Store) Has(note Target) bool { return s.Rules().notePath(note, "") != "" }

func lacksNote(home store.Home, note Target) error {
	name := map[Target]string{Identity: "identity file", Scratchpad: "scratchpad", Daily: "daily logs"}[note]
	return store.Errorf(store.Unsupported, "%s has no %s", home.Agent.Name(), name).Hintf("`cairn memory list` shows the files that it reads")
}
