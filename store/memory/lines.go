package memory

import (
	"io/fs"
	"os"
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
// limit is 0. It reads the core files, then the daily logs, then Sero's transcripts. An empty query
// is [store.BadArguments].
func (s *Store) Search(query string, limit int) (Lines, error) {
	found, sought := Lines{Matches: []Line{}}, foldNote(query)
	if sought == "" {
		return found, store.Errorf(store.BadArguments, "the query is empty").Hintf("give the words to look for")
	}
	root, names := s.searched()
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
func (s *Store) searched() (root string, names []string) {
	patterns := []string{"memories/MEMORY.md", "SOUL.md", "memories/USER.md", "memories/SCRATCHPAD.md", "memories/daily/*.md"}
	if s.home.Sero() {
		root = store.SeroWorkspace
		patterns = []string{"MEMORY.md", "memory/entries/*/*.md", "IDENTITY.md", "USER.md", "SCRATCHPAD.md", "memory/daily/*.md", "memory/sessions/*.md"}
	}
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(s.home.Path(root)), pattern) // fails only for a malformed pattern
		names = append(names, matches...)
	}
	return root, names
}
