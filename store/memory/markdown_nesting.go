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

// place is the text of a block, and that of the item in which it is nested or else of its section.
type place struct {
	above, text string
	nested      bool
}

// places returns the place of each block that does not begin a section.
func (m *markdown) places() (places []place) {
	var open []*block
	section := ""
	for _, b := range m.blocks {
		for len(open) > 0 && !open[len(open)-1].holds(b) {
			open = open[:len(open)-1]
		}
		switch {
		case len(open) > 0:
			places = append(places, place{open[len(open)-1].text, b.text, true})
		case b.introduces():
			section = b.text
		default:
			places = append(places, place{section, b.text, false})
		}
		open = append(open, b)
	}
	return places
}

// tally counts the blocks of a file by their text, and the nested ones by their place.
type tally struct {
	texts  map[string]int
	nested map[place]int
	parent map[string]string // of a nested text
}

func tallyOf(places []place) tally {
	t := tally{map[string]int{}, map[place]int{}, map[string]string{}}
	for _, p := range places {
		if t.texts[p.text]++; p.nested {
			t.nested[p]++
			t.parent[p.text] = p.above
		}
	}
	return t
}

// keepsParents fails if d, which held before, now has an item under a parent that it had neither then nor in d.former.
// A parent may be reworded, and a new item may be anywhere.
func (d *document) keepsParents(before Content) error {
	old, ok := before.(*markdown)
	if !ok {
		return nil
	}
	places := d.content.(*markdown).places() //nolint:forcetypeassert // a file keeps its format
	was, now := tallyOf(old.places()), tallyOf(places)
	var former tally
	if d.former != nil {
		former = tallyOf(d.former.places())
	}
	for _, p := range places {
		strayed := now.nested[p] > max(was.nested[p], former.nested[p]) && now.texts[p.text] <= max(was.texts[p.text], former.texts[p.text])
		if strayed && (was.texts[p.above] > 0 || now.texts[was.parent[p.text]] > 0) {
			mask := d.secrets().Mask
			return store.Errorf(store.Conflict, "that would put %s under %s, so nothing was written", excerpt(mask(p.text)), excerpt(mask(p.above))).
				Hintf("edit the whole file with `%s`", d.spec.command("edit"))
		}
	}
	return nil
}

// Moves returns the places that entries came to and left, each as "parent › entry". They tell a change that
// added and removed no text: an entry went under another heading or item, or one copy of it came or went.
func (r Rewrite) Moves() (added, removed []string) {
	before, after := parseMarkdown("", []byte(r.Old), nil).places(), parseMarkdown("", []byte(r.New), nil).places()
	only := func(these, others []place) (names []string) {
		counts := map[place]int{}
		for _, p := range others {
			counts[p]++
		}
		for _, p := range these {
			if counts[p]--; counts[p] < 0 {
				names = append(names, strings.TrimPrefix(p.above+" › "+p.text, " › "))
			}
		}
		return names
	}
	return only(after, before), only(before, after)
}

// children returns the blocks that are nested in an entry. Only Markdown has any.
func (d *document) children(entry string) []*block {
	if m, ok := d.content.(*markdown); ok && len(m.copies[entry]) > 0 {
		return m.under(m.copies[entry][0])
	}
	return nil
}

// withoutChildren returns entries without the blocks that are nested in entry, or what earlier steps made of them.
// Copies of their texts in other places stay.
func (d *document) withoutChildren(entries []string, entry string) []string {
	children := d.children(entry)
	if len(children) == 0 {
		return entries
	}
	m := d.content.(*markdown) //nolint:forcetypeassert // only Markdown has blocks
	lines := []int{m.blocks[m.copies[entry][0]].line}
	for _, b := range children {
		lines = append(lines, b.line)
	}
	for _, b := range children {
		d.setAside(m, b.text, lines...)
		entries = slices.DeleteFunc(with(entries, b.text, ""), func(text string) bool { return d.ids.replaces[text].Text == b.text })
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
