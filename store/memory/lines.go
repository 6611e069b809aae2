package memory

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"cairn/store"
)

// Line is a line of a memory file.
type Line struct {
	File string `json:"file"` // slash-separated, from the home or from Sero's global workspace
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
// limit is 0. It reads the core files, then the daily logs, then Sero's transcripts, or else those of
// the targets in only. An empty query is [store.BadArguments].
func (s *Store) Search(query string, limit int, only ...Target) (Lines, error) {
	found, sought := Lines{Matches: []Line{}}, foldNote(query)
	if sought == "" {
		return found, store.Errorf(store.BadArguments, "the query is empty").Hintf("give the words to look for")
	}
	root, names := s.searched(only)
	for _, name := range names {
		text, err := store.ReadText(s.home.Path(root, name))
		if err != nil {
			found.Warnings = append(found.Warnings, err.Error())
			continue
		}
		for i, line := range strings.Split(text.Text, "\n") {
			if !strings.Contains(foldNote(line), sought) {
				continue
			}
			if found.Total++; limit <= 0 || found.Total <= limit {
				found.Matches = append(found.Matches, Line{File: name, Line: i + 1, Text: trim(line)})
			}
		}
	}
	return found, nil
}

// searched lists the files that a search reads, from a folder of the home.
func (s *Store) searched(only []Target) (root string, names []string) {
	type files struct {
		target  Target
		pattern string
	}
	all := []files{{Notes, "memories/MEMORY.md"}, {Profile, "memories/USER.md"}}
	if s.home.Sero() {
		root = store.SeroWorkspace
		all = []files{{Notes, "MEMORY.md"}, {Notes, "memory/entries/*/*.md"}, {Profile, "USER.md"}}
	}
	for _, target := range []Target{Identity, Scratchpad, Daily} {
		all = append(all, files{target, strings.TrimPrefix(s.note(target, "*").path, root+"/")})
	}
	if s.home.Sero() {
		all = append(all, files{pattern: "memory/sessions/*.md"})
	}
	for _, f := range all {
		if len(only) == 0 || slices.Contains(only, f.target) {
			matches, _ := fs.Glob(os.DirFS(s.home.Path(root)), f.pattern) // fails only for a malformed pattern
			names = append(names, matches...)
		}
	}
	return root, names
}
