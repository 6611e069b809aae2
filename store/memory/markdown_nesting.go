package memory

import (
	"slices"
	"strings"

	"cairn/store"
)

// A nested item takes its meaning from the item above it, as "make deploy" does from "Never run:". So an item is
// removed, moved and reordered together with those under it, and none of them is ever left under another.

// depth returns the columns by which a block is indented.
func (b *block) depth() int {
	space := b.prefix[:indent(b.prefix)]
	return len(space) + 3*strings.Count(space, "\t")
}

// holds reports whether a later block, with nothing shallower between them, is nested in b.
func (b *block) holds(later *block) bool { return b.kind == itemBlock && later.depth() >= b.depth()+2 }

// under returns the blocks that are nested, at any depth, in the one at i.
func (m *markdown) under(i int) []*block {
	end := i + 1
	for end < len(m.blocks) && m.blocks[i].holds(m.blocks[end]) {
		end++
	}
	return m.blocks[i+1 : end]
}

// places returns the text of each block after that of its parent item or, if it has none and headings is set, its section.
// They are sorted.
func (m *markdown) places(headings bool) (places []string) {
	var open []*block
	section := ""
	for _, b := range m.blocks {
		for len(open) > 0 && !open[len(open)-1].holds(b) {
			open = open[:len(open)-1]
		}
		switch {
		case len(open) > 0:
			places = append(places, open[len(open)-1].text+" › "+b.text)
		case headings && b.introduces():
			section = b.text + " › "
		default:
			places = append(places, section+b.text)
		}
		open = append(open, b)
	}
	slices.Sort(places)
	return places
}

// Moves returns the places that entries came to and left, each as "parent › entry". They tell a change that
// added and removed no text: an entry went under another heading or item, or one copy of it came or went.
func (r Rewrite) Moves() (added, removed []string) {
	before, after := parseMarkdown("", []byte(r.Old), nil).places(true), parseMarkdown("", []byte(r.New), nil).places(true)
	for len(before)+len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0] < after[0]:
			removed, before = append(removed, before[0]), before[1:]
		case len(before) == 0 || after[0] < before[0]:
			added, after = append(added, after[0]), after[1:]
		default:
			before, after = before[1:], after[1:]
		}
	}
	return added, removed
}

// children returns the blocks that are nested in an entry. Only Markdown has any.
func (d *document) children(entry string) []*block {
	if m, ok := d.content.(*markdown); ok && len(m.copies[entry]) > 0 {
		return m.under(m.copies[entry][0])
	}
	return nil
}

// without returns entries without the given blocks. Copies of their texts in other places stay.
func (d *document) without(entries []string, blocks []*block) []string {
	var lines []int
	for _, b := range blocks {
		lines = append(lines, b.line)
	}
	for _, b := range blocks {
		d.setAside(d.content.(*markdown), b.text, lines...) //nolint:forcetypeassert // only Markdown has blocks
		entries = with(entries, b.text, "")
	}
	return entries
}

// withChildren returns an entry and the blocks nested in it as one text, which can be added to a file.
func withChildren(entry string, children []*block) string {
	for _, b := range children {
		for _, line := range slices.Concat(b.space, b.lines) {
			entry += "\n" + strings.TrimPrefix(readable(line), children[0].prefix[:indent(children[0].prefix)])
		}
	}
	return entry
}

// andChildren returns the words that a summary adds for the blocks that went with an entry.
func andChildren(children []*block) string {
	if len(children) == 0 {
		return ""
	}
	return " and the " + Amount(len(children), "items") + " under it"
}

// shifted returns the entries once one has passed a number of its siblings, towards the end if that is positive.
func (d *document) shifted(entry string, by int) []string {
	m, isMarkdown := d.content.(*markdown)
	nests := func(i, j int) bool { // entry j would be nested in entry i
		return isMarkdown && m.blocks[m.copies[d.entries[i]][0]].holds(m.blocks[m.copies[d.entries[j]][0]])
	}
	end := func(i int) int {
		j := i + 1
		for j < len(d.entries) && nests(i, j) {
			j++
		}
		return j
	}
	from := slices.Index(d.entries, entry)
	var siblings []int // where each begins, and then where the last one ends
	for i, limit := 0, len(d.entries); i <= limit; {
		if i < from && from < end(i) { // an ancestor
			siblings, i, limit = nil, i+1, end(i)
		} else {
			siblings, i = append(siblings, i), end(i)
		}
	}
	at := slices.Index(siblings, from)
	to := at + min(max(by, -at), len(siblings)-2-at)
	if to > at {
		return slices.Concat(d.entries[:from], d.entries[end(from):siblings[to+1]], d.entries[from:end(from)], d.entries[siblings[to+1]:])
	}
	return slices.Concat(d.entries[:siblings[to]], d.entries[from:end(from)], d.entries[siblings[to]:from], d.entries[end(from):])
}

// keepsNesting fails if an item has another parent now than in before, as can happen to a text that the file repeats.
func (d *document) keepsNesting(before Content) error {
	old, _ := before.(*markdown)
	if now, ok := d.content.(*markdown); ok && !slices.Equal(old.places(false), now.places(false)) {
		return store.Errorf(store.Ambiguous, "that would put an item of %s under another parent", d.name).
			Hintf("edit the whole file with `%s`", d.spec.command("edit"))
	}
	return nil
}
