package memory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cairn/store/sys/lazy"
)

var listNumber = lazy.Regexp(`\d+`)

// placed is a block in the file that is being written.
type placed struct {
	block
	slot int // the index of the old block in whose place it stands, or -1 if it is new
}

// splice returns the lines of the file once it holds entries. Blocks that stay keep their bytes, and those that only change order
// trade places, so that blank lines and numbering stay where they are.
func (m *markdown) splice(entries []Stored) []string {
	out := m.arrange(entries)
	var lines []string
	for i := range out {
		p := &out[i]
		if p.slot < 0 {
			p.block = m.compose(out[:i], p.block)
		}
		switch {
		case i == 0 && len(m.blocks) > 0:
			p.space = m.blocks[0].space
		case i == 0:
		case p.slot >= 0 && out[i-1].slot == p.slot-1 && p.slot > 0 && m.asItWas(out[i-1]) && m.asItWas(*p):
		default:
			p.space = m.spaceBetween(out[i-1], *p)
		}
		lines = append(append(lines, p.space...), p.lines...)
	}
	return append(lines, m.tail...)
}

func (m *markdown) asItWas(p placed) bool { return p.slot >= 0 && p.kind == m.blocks[p.slot].kind }

// arrange puts entries in order. Their order is that of the first copy of each text, so later copies keep their own places.
// A new entry has its text and no lines yet.
func (m *markdown) arrange(entries []Stored) []placed {
	slots := make([]*block, len(m.blocks))
	added := map[int][]placed{} // by the place in ordered of the entry that they come before
	var ordered []block
	var freed []int
	for _, entry := range entries {
		at, own := m.index[entry.block]
		switch {
		case !own:
			fresh := block{text: entry.Text}
			if entry.block != nil && entry.block.text == entry.Text { // from another version of the file
				fresh = m.render(entry.Text, entry.block.prefix, entry.block.kind, nil)
			}
			added[len(ordered)] = append(added[len(ordered)], placed{fresh, -1})
		case m.copies[entry.block.text][0] != at:
			slots[at] = entry.block
		default:
			ordered, freed = append(ordered, m.reword(entry.block, entry.Text)), append(freed, at)
			for _, other := range m.copies[entry.block.text][1:] {
				if entry.Text != entry.block.text {
					slots[other] = new(m.reword(m.blocks[other], entry.Text))
				}
			}
		}
	}
	slices.Sort(freed)
	var out []placed
	next := 0
	for at, b := range slots {
		if m.blocks[at].aside {
			b = m.blocks[at]
		}
		if next < len(freed) && freed[next] == at {
			out, b = append(out, added[next]...), &ordered[next]
			next++
		}
		if b == nil {
			continue
		}
		p, old := placed{*b, at}, m.blocks[at]
		if p.space = old.space; p.prefix != old.prefix && numbered(p.prefix) && numbered(old.prefix) && indent(p.prefix) == indent(old.prefix) {
			p.lines = slices.Concat([]string{old.prefix + p.lines[0][len(p.prefix):]}, p.lines[1:])
			p.prefix = old.prefix
		}
		out = append(out, p)
	}
	return append(out, added[len(ordered)]...)
}

func numbered(prefix string) bool { return listNumber().MatchString(prefix) }

// reword returns old with another text. It keeps its list marker, unless the text is not one that can follow a marker.
func (m *markdown) reword(old *block, text string) block {
	if text == old.text {
		return *old
	}
	kind := blocksOf(text)[0].kind
	if old.kind == itemBlock && (kind == paragraphBlock || kind == blocksOf(old.text)[0].kind) {
		return m.render(text, old.prefix, itemBlock, old)
	}
	return m.render(text, old.prefix[:indent(old.prefix)], kind, old)
}

// compose gives a new entry its lines. Plain text becomes a list item, in the manner of the list that it follows.
func (m *markdown) compose(before []placed, b block) block {
	if b.lines != nil {
		return b
	}
	if kind := blocksOf(b.text)[0].kind; kind != paragraphBlock || strings.ContainsAny(b.text[:1], "|>") {
		return m.render(b.text, "", kind, nil)
	}
	prefix, siblings := "- ", lastList(before)
	if n := len(siblings); n > 0 {
		prefix = siblings[n-1].prefix
		if n == 1 || siblings[n-2].prefix != prefix { // some lists number every item 1
			prefix = listNumber().ReplaceAllStringFunc(prefix, func(digits string) string {
				number, _ := strconv.Atoi(digits)
				return strconv.Itoa(number + 1)
			})
		}
	}
	return m.render(b.text, prefix, itemBlock, nil)
}

// lastList returns the outermost items of the list with which blocks end.
func lastList(blocks []placed) (items []placed) {
	for _, p := range slices.Backward(blocks) {
		switch {
		case p.kind != itemBlock && p.prefix == "":
			return items
		case p.kind != itemBlock:
		case len(items) == 0 || indent(p.prefix) < indent(items[0].prefix):
			items = []placed{p}
		case indent(p.prefix) == indent(items[0].prefix) && len(items) < 2:
			items = []placed{p, items[0]}
		}
		if len(items) == 2 && indent(items[0].prefix) == 0 {
			break
		}
	}
	return items
}

// render returns the block that holds text after prefix. The lines that it shares with old, if any, keep their bytes.
func (m *markdown) render(text, prefix string, kind blockKind, old *block) block {
	b := block{kind: kind, prefix: prefix, text: text}
	first, rest := "", map[string][]string{}
	eol := m.eol
	if old != nil {
		eol = old.lines[0][len(chomp(old.lines[0])):]
		for i, line := range old.textLines() {
			if i == len(old.lines)-1 {
				line = strings.TrimRightFunc(line, IsSpace)
			}
			if i == 0 {
				first = line
			} else {
				rest[line] = append(rest[line], old.lines[i])
			}
		}
	}
	under := prefix[:indent(prefix)] + strings.Repeat(" ", len(prefix)-indent(prefix))
	for i, line := range strings.Split(text, "\n") {
		switch {
		case i == 0 && line == first && prefix == old.prefix:
			line = old.lines[0]
		case i == 0:
			line = prefix + line + eol
		case len(rest[line]) > 0 && prefix == old.prefix:
			line, rest[line] = rest[line][0], rest[line][1:]
		case line == "":
			line = eol
		default:
			line = under + line + eol
		}
		b.lines = append(b.lines, line)
	}
	return b
}

// spaceBetween returns the blank lines between two blocks that were not neighbours.
func (m *markdown) spaceBetween(previous, p placed) []string {
	space, items := p.space, previous.kind == itemBlock && p.kind == itemBlock
	switch {
	case p.slot < 0 && items:
		space = m.itemSpace()
	case p.slot < 0:
		space = []string{m.eol}
	case p.slot == 0:
		space = nil
	case previous.slot >= 0 && len(m.blocks[previous.slot+1].space) > len(space) && !items:
		space = m.blocks[previous.slot+1].space // that of a removed block
	}
	if len(space) == 0 && !items && len(blocksOf(strings.Join(slices.Concat(previous.lines, p.lines), ""))) < 2 {
		return []string{m.eol}
	}
	return space
}

// itemSpace returns the blank lines between the last two items of the file that are neighbours.
func (m *markdown) itemSpace() []string {
	for i := len(m.blocks) - 1; i > 0; i-- {
		if m.blocks[i].kind == itemBlock && m.blocks[i-1].kind == itemBlock {
			return m.blocks[i].space
		}
	}
	return nil
}

// retype returns the bytes of the file once it reads as text. The lines that it has now keep their bytes, as do those in former.
func (m *markdown) retype(text string, former ...string) []byte {
	known := map[string][]string{}
	for _, line := range slices.Concat(m.lines, former) {
		known[readable(line)] = append(known[readable(line)], line)
	}
	var lines []string
	for line := range strings.Lines(text) {
		line = chomp(line)
		same := known[line]
		lines, known[line] = append(lines, cmp.Or(cmp.Or(same...), line+m.eol)), same[min(1, len(same)):]
	}
	return m.encode(lines)
}
