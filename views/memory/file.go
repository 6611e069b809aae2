package memory

import (
	"slices"
	"strings"

	"cairn/store/memory"
	"cairn/store/tidy"
	"cairn/views/internal/widget"
)

// file is a memory file as it was last read, and the user's place in it.
type file struct {
	memory.File
	loaded bool
	err    error // why it could not be read

	rows     []int // the indexes of the entries that pass the filter
	list     widget.List
	repeats  map[string]tidy.Proposal // keyed by the redundant entry
	external map[string]bool          // entries that came from outside while cairn was open
}

// applyFilter keeps the entries that hold every word of the filter, in any case.
func (f *file) applyFilter(filter string, height int) {
	words := strings.Fields(strings.ToLower(filter))
	f.rows = f.rows[:0]
	for i, entry := range f.Entries {
		text := strings.ToLower(entry.Text + " " + entry.Type + " " + entry.ID)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			f.rows = append(f.rows, i)
		}
	}
	f.list.Resize(len(f.rows), height)
}

// selected returns the entry under the cursor. Its text is empty if there is none.
func (f *file) selected() memory.Entry {
	if len(f.rows) == 0 {
		return memory.Entry{}
	}
	return f.Entries[f.rows[f.list.Index()]]
}

// number returns the place in the file, from 1, of the entry with this text, or 0.
func (f *file) number(text string) int { return slices.Index(f.Texts(), text) + 1 }

// choose puts the cursor on the entry with this text, if it is listed.
func (f *file) choose(text string) { f.list.SelectFound(slices.Index(f.rows, f.number(text)-1)) }

// missingFrom returns the entries of f that other lacks.
func missingFrom(other, f memory.File) []string {
	known := other.Texts()
	return slices.DeleteFunc(f.Texts(), func(text string) bool { return slices.Contains(known, text) })
}
