package sero

import (
	"slices"
	"strings"

	"cairn/internal/lazy"
)

// Entry is one thing remembered in a file. Only those of MEMORY.md have a type, and may have an id.
type Entry struct {
	ID, Type, Text string
}

// document is a file cut into its entries and the text around them.
type document struct {
	slots []slot
	tail  string // what follows the last entry
}

type slot struct {
	Entry
	before string // the lines between the previous entry and this one
	raw    string // the entry's own lines
}

// Entries returns the file's entries in order.
func (d *document) Entries() []Entry {
	entries := make([]Entry, len(d.slots))
	for i, s := range d.slots {
		entries[i] = s.Entry
	}
	return entries
}

func (d *document) add(e Entry, raw string) {
	d.slots = append(d.slots, slot{Entry: e, before: d.tail, raw: raw})
	d.tail = ""
}

// arrange lays a changed list of entries out among the file's other lines. It calls keep with
// those lines, and put with each entry and the slot that it came from or takes over, or nil.
func (d *document) arrange(entries []Entry, keep func(string), put func(Entry, *slot)) {
	origins, taken := d.origins(entries)
	next := 0 // the first slot whose leading lines are still to be written
	reach := func(end int) {
		for ; next < end; next++ {
			keep(d.slots[next].before)
		}
	}
	tail := d.tail
	for i, e := range entries {
		from := origins[i]
		if from < 0 && next < len(d.slots) && !taken[next] {
			from = next // an edit stays under its heading
		}
		switch {
		case from >= 0:
			reach(from + 1)
			put(e, &d.slots[from])
			continue
		case next == len(d.slots):
			keep(tail)
			tail = ""
		case next == 0:
			reach(1)
		}
		put(e, nil)
	}
	reach(len(d.slots))
	keep(tail)
}

// origins finds the slot of each entry, or -1, and says which slots were found.
func (d *document) origins(entries []Entry) (origins []int, taken []bool) {
	origins, taken = slices.Repeat([]int{-1}, len(entries)), make([]bool, len(d.slots))
	for _, same := range []func(a, b Entry) bool{
		func(a, b Entry) bool { return a.Text == b.Text && (a.ID == "" || a.ID == b.ID) },
		func(a, b Entry) bool { return a.ID != "" && a.ID == b.ID },
	} {
		for i, e := range entries {
			for j := 0; origins[i] < 0 && j < len(d.slots); j++ {
				if !taken[j] && same(e, d.slots[j].Entry) {
					origins[i], taken[j] = j, true
				}
			}
		}
	}
	return origins, taken
}

var (
	headingLine = lazy.Regexp(`^#{1,6}(\s|$)`)
	listMarker  = lazy.Regexp(`^\s*(?:[-*+]|\d+[.)])\s+`)
	furniture   = lazy.Regexp(`^(?:|<!--(?:[^-]|-[^-])*-->|-{3,}|\*{3,}|[-*+§])$`)
)

// blocks cuts Markdown into list items and paragraphs. Headings, rules, comments and blank lines
// lie between them. A fenced piece of code is never cut.
func blocks(text string) document {
	var d document
	open, fenced := false, false
	for line := range strings.Lines(terminated(text)) {
		bare := strings.TrimSpace(line)
		switch {
		case !fenced && (furniture().MatchString(bare) || headingLine().MatchString(bare)):
			d.tail += line
			open = false
		case fenced || open && !listMarker().MatchString(line) && !boldLabel().MatchString(line):
			d.slots[len(d.slots)-1].raw += line
		default:
			d.add(Entry{}, line)
			open = true
		}
		if strings.HasPrefix(bare, "```") && strings.Count(bare, "```") == 1 {
			fenced = !fenced
		}
	}
	return d
}

func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
