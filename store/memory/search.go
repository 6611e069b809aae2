package memory

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
)

// Line is a line of a memory file.
type Line struct {
	File string `json:"file"` // slash-separated, from the home or from the agent's workspace; or else absolute
	Line int    `json:"line"` // from 1
	Text string `json:"text"`
}

// Lines is the result of [Store.Search].
type Lines struct {
	Matches  []Line   `json:"matches"`
	Total    int      `json:"total"`              // how many there are, the limit aside
	Warnings []string `json:"warnings,omitempty"` // one for each file that could not be read
}

// Search returns the first limit lines that hold query, whatever their case and spacing, or all if
// limit is 0. It reads the core files, then the daily logs, then any transcripts, or else those of
// the targets in only. An empty query is [store.BadArguments].
func (s *Store) Search(query string, limit int, only ...Target) (Lines, error) {
	found, folded := Lines{Matches: []Line{}}, foldText(query)
	if folded == "" {
		return found, store.Errorf(store.BadArguments, "the query is empty").Hintf("give the words to look for")
	}
	root, names := s.searchedFiles(only)
	for _, name := range names {
		path := name
		if !filepath.IsAbs(name) {
			path = s.home.Path(root, name)
		}
		text, err := store.ReadText(path)
		if err != nil {
			found.Warnings = append(found.Warnings, err.Error())
			continue
		}
		for i, line := range strings.Split(text.Text, "\n") {
			if !strings.Contains(foldText(line), folded) {
				continue
			}
			if found.Total++; limit <= 0 || found.Total <= limit {
				found.Matches = append(found.Matches, Line{File: name, Line: i + 1, Text: Trim(line)})
			}
		}
	}
	return found, nil
}

// searchedFiles lists the files that a search reads, from a folder of the home. One outside that folder has its absolute path.
func (s *Store) searchedFiles(only []Target) (root string, names []string) {
	type files struct {
		target  Target
		pattern string
		literal bool
	}
	var all []files
	for _, spec := range s.specs() {
		all = append(all, files{spec.Target, spec.Path, true})
		if spec.Folder != nil {
			all = append(all, files{spec.Target, spec.Folder.Path + "/*/*.md", false})
		}
	}
	for _, target := range []Target{Identity, Scratchpad, Daily} {
		if s.Has(target) {
			all = append(all, files{target, s.note(target, "*").path, target != Daily})
		}
	}
	layout := s.home.Layout()
	if root = layout.Workspace; layout.Transcripts != "" {
		all = append(all, files{pattern: layout.Transcripts + "/*.md"})
	}
	for _, f := range all {
		switch {
		case len(only) > 0 && !slices.Contains(only, f.target):
		case f.literal:
			name := s.home.Path(f.pattern)
			if _, err := os.Stat(name); err != nil {
				continue
			}
			if rel, err := filepath.Rel(s.home.Path(root), name); err == nil && filepath.IsLocal(rel) && !layout.Guest {
				name = filepath.ToSlash(rel)
			}
			names = append(names, name)
		default:
			matches, _ := fs.Glob(os.DirFS(s.home.Path(root)), strings.TrimPrefix(f.pattern, root+"/")) // fails only for a malformed pattern
			names = append(names, matches...)
		}
	}
	return root, names
}
