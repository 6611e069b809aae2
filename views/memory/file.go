package memory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"cairn/store/memory"
)

// file is a memory file as it was last read, and the user's place in it.
type file struct {
	memory.File
	loaded bool
	err    error // why it could not be read

	rows     []int // the indexes of the entries that pass the filter, in the order shown
	cursor   int   // an index into rows
	window   window
	external map[string]bool // entries that came from outside while cairn was open
}

// order is how the entries are sorted on the screen. The file itself is never sorted.
type order int

const (
	fileOrder order = iota
	largestFirst
	oldestFirst
)

func (o order) next() order { return (o + 1) % (oldestFirst + 1) }

func (o order) String() string {
	return [...]string{"in the file's order", "largest first", "oldest first"}[o]
}

// arrange lists the entries that hold every word of the filter, in the chosen order, and puts the cursor on one of them.
func (t *tab) arrange(f *file, selected string) {
	words := strings.Fields(strings.ToLower(t.filter.Value()))
	f.rows = f.rows[:0]
	for i, entry := range f.Entries {
		text := strings.ToLower(entry.Text + " " + entry.Type + " " + entry.ID)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			f.rows = append(f.rows, i)
		}
	}
	switch t.order {
	case fileOrder:
	case largestFirst:
		slices.SortStableFunc(f.rows, func(a, b int) int { return cmp.Compare(f.Entries[b].Chars, f.Entries[a].Chars) })
	case oldestFirst:
		times, unknown := make([]time.Time, len(f.Entries)), t.env.Now().AddDate(1, 0, 0) // those of no known age come last
		for _, i := range f.rows {
			written, _ := t.origins.written(f.Target, f.Entries[i].Text)
			times[i] = cmp.Or(written, unknown)
		}
		slices.SortStableFunc(f.rows, func(a, b int) int { return times[a].Compare(times[b]) })
	}
	if row := f.rowOf(selected); row >= 0 {
		f.cursor = row
	}
	f.cursor = max(min(f.cursor, len(f.rows)-1), 0)
}

// rearrange follows a change of the filter, the order or the ages. Each cursor stays with its entry.
func (t *tab) rearrange() {
	for _, f := range t.files {
		t.arrange(f, f.selected().Text)
	}
}

func (t *tab) setFilter(text string) {
	t.filter.Set(text)
	t.rearrange()
}

// matcher returns a function that finds the filter in a text: the whole phrase if it is there, and otherwise its words.
func (t *tab) matcher() func(text string) [][2]int {
	words := strings.Fields(t.filter.Value())
	if len(words) == 0 || len(t.file().rows) == 0 {
		return func(string) [][2]int { return nil }
	}
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	phrase, word := regexp.MustCompile(`(?i)`+strings.Join(words, `\s+`)), regexp.MustCompile(`(?i)`+strings.Join(words, "|"))
	return func(text string) (spans [][2]int) {
		found := phrase.FindAllStringIndex(text, -1)
		if found == nil {
			found = word.FindAllStringIndex(text, -1)
		}
		for _, span := range found {
			spans = append(spans, [2]int(span))
		}
		return spans
	}
}

// selected returns the entry under the cursor. Its text is empty if there is none.
func (f *file) selected() memory.Entry {
	if len(f.rows) == 0 {
		return memory.Entry{}
	}
	return f.Entries[f.rows[f.cursor]]
}

// holds reports whether the file has an entry with this text.
func (f *file) holds(text string) bool {
	return slices.ContainsFunc(f.Entries, func(e memory.Entry) bool { return e.Text == text })
}

// rowOf returns the row of the entry with this text, or -1 if it is not listed. Of several, it is the nearest to the cursor.
func (f *file) rowOf(text string) int {
	nearest := -1
	for row, i := range f.rows {
		if f.Entries[i].Text == text && (nearest < 0 || row-f.cursor <= f.cursor-nearest) {
			nearest = row
		}
	}
	return nearest
}

// missingFrom returns the entries of f that other lacks.
func missingFrom(other, f memory.File) []string {
	known := make(map[string]bool, len(other.Entries))
	for _, entry := range other.Entries {
		known[entry.Text] = true
	}
	return slices.DeleteFunc(f.Texts(), func(text string) bool { return known[text] })
}
