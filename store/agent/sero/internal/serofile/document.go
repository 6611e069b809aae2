package serofile

import (
	"slices"
	"strings"

	"cairn/store/memory"
	"cairn/store/sys/lazy"
)

// Entry is one thing remembered in a file. Only those of MEMORY.md have a type, and may have an id.
type Entry = memory.Stored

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

// splitter builds a document by consuming text from start to end, without copying it.
type splitter struct {
	text     string
	slots    []slot
	from, to int // where the last entry lies
	next     int // the first byte that is not yet taken
}

// skip takes text that is no entry.
func (c *splitter) skip(text string) { c.next += len(text) }

// add takes the text of a new entry.
func (c *splitter) add(e Entry, raw string) {
	c.slots = append(c.slots, slot{Entry: e, before: c.text[c.to:c.next]})
	c.from = c.next
	c.extend(raw)
}

// extend takes more text of the last entry.
func (c *splitter) extend(raw string) {
	c.next += len(raw)
	c.to = c.next
	c.slots[len(c.slots)-1].raw = c.text[c.from:c.to]
}

func (c *splitter) document() document { return document{c.slots, c.text[c.to:]} }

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
	type key struct{ id, text string } // one that is left empty matches any
	candidates := map[key][]int{}
	for j, s := range d.slots {
		for _, k := range []key{{s.ID, s.Text}, {"", s.Text}, {s.ID, ""}} {
			candidates[k] = append(candidates[k], j)
		}
	}
	claim := func(i int, k key) {
		for ; k != (key{}) && origins[i] < 0 && len(candidates[k]) > 0; candidates[k] = candidates[k][1:] {
			if j := candidates[k][0]; !taken[j] {
				origins[i], taken[j] = j, true
			}
		}
	}
	for i, e := range entries {
		claim(i, key{e.ID, e.Text})
	}
	for i, e := range entries {
		claim(i, key{id: e.ID})
	}
	return origins, taken
}

var (
	headingLine = lazy.Regexp(`^#{1,6}(\s|$)`)
	listMarker  = lazy.Regexp(`^\s*(?:[-*+]|\d+[.)])\s+`)
	nonEntry    = lazy.Regexp(`^(?:|<!--(?:[^-]|-[^-])*-->|-{3,}|\*{3,}|[-*+§])$`)
)

// blocks cuts Markdown into list items and paragraphs. Headings, rules, comments and blank lines
// lie between them. A fenced piece of code is never cut.
func blocks(text string) document {
	c := splitter{text: terminated(text)}
	open, fenced := false, false
	for line := range strings.Lines(c.text) {
		bare := strings.TrimSpace(line)
		switch {
		case !fenced && (nonEntry().MatchString(bare) || headingLine().MatchString(bare)):
			c.skip(line)
			open = false
		case fenced || open && !listMarker().MatchString(line) && !boldLabel().MatchString(line):
			c.extend(line)
		default:
			c.add(Entry{}, line)
			open = true
		}
		if strings.HasPrefix(bare, "```") && strings.Count(bare, "```") == 1 {
			fenced = !fenced
		}
	}
	return c.document()
}

func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
