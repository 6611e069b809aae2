package memory

import (
	"bytes"
	"slices"
	"strings"

	"cairn/store"
)

// ProblemEncoding is the code of the problem that a Markdown file is not UTF-8, which is all that agents read.
const ProblemEncoding store.ProblemCode = "encoding"

// Markdown returns the format of a Markdown file. Each list item or paragraph is an entry, and so is each heading, code fence,
// comment and the front matter. An edit keeps every byte outside the entries that it changes. A nil measure is no limit.
func Markdown(measure Measure) Format {
	if measure == nil {
		measure = func([]byte) Reading { return Reading{} }
	}
	return func(files map[string][]byte) Content {
		for path, data := range files {
			return parseMarkdown(path, data, measure)
		}
		return parseMarkdown("", nil, measure)
	}
}

// markdown is the [Content] of a Markdown file.
type markdown struct {
	source
	path    string
	data    []byte
	measure Measure
	unit    Unit // in which a file with no limit is measured

	blocks []*block
	tail   []string         // the blank lines after them
	index  map[*block]int   // into blocks
	copies map[string][]int // the blocks that have a text
}

func parseMarkdown(path string, data []byte, measure Measure) *markdown {
	m := &markdown{
		source: newSource(data), path: path, data: data, measure: measure, unit: Rules{}.withDefaults().Unit,
		index: map[*block]int{}, copies: map[string][]int{},
	}
	m.blocks, m.tail = scanBlocks(m.lines)
	for i, b := range m.blocks {
		m.index[b], m.copies[b.text] = i, append(m.copies[b.text], i)
	}
	return m
}

func (m *markdown) Entries() []Stored {
	entries := make([]Stored, 0, len(m.blocks))
	for _, b := range m.blocks {
		if !b.aside {
			entries = append(entries, Stored{Text: b.text, block: b})
		}
	}
	return entries
}

// Normalize takes off the bullet of a text that is one list item, since the file's own is put in its place.
func (m *markdown) Normalize(text string) string {
	if blocks := blocksOf(text); len(blocks) == 1 && blocks[0].kind == itemBlock && !numbered(blocks[0].prefix) {
		return m.Normalize(blocks[0].text)
	}
	return text
}

func (m *markdown) Size(entries []Stored) int { return m.meterFor(m.bytesWith(entries)).Used }

func (m *markdown) Encode(entries []Stored) []Write { return []Write{{m.path, m.bytesWith(entries)}} }

func (m *markdown) bytesWith(entries []Stored) []byte { return m.encode(m.splice(entries)) }

func (m *markdown) text() string { return store.Decode(m.data).Text }

// Verify refuses to write a file that would not come back byte for byte, which only damaged UTF-16 does not.
func (m *markdown) Verify([]Stored) (warnings []string, err error) {
	if !bytes.Equal(m.encode(m.lines), m.data) {
		err = store.Errorf(store.Damaged, "the file is not valid UTF-16, and saving would change other text").Hintf("%s", store.IconvHint)
	}
	return nil, err
}

// meters returns the size of data against each limit, or else its size alone.
func (m *markdown) meters(data []byte) []Meter {
	if meters := m.measure(data).Meters; len(meters) > 0 {
		return meters
	}
	return []Meter{{Unit: m.unit.Name, Used: m.unit.Len(string(data)), unlimited: true}}
}

// meterFor measures data by the limit that matters most to the file as it is: the first, unless another is nearly full and fuller.
func (m *markdown) meterFor(data []byte) Meter {
	now, chosen := m.meters(m.data), 0
	for i, meter := range now {
		if meter.share()*100 >= NearlyFull && meter.share() > now[chosen].share() {
			chosen = i
		}
	}
	meters := m.meters(data)
	return meters[min(chosen, len(meters)-1)]
}

// checkLimits is [document.meter] for the bytes that the file would have.
func (m *markdown) checkLimits(data []byte) (Meter, bool) {
	now := m.meters(m.data)
	for i, meter := range m.meters(data) {
		if !meter.unlimited && !fits(meter.Used, now[min(i, len(now)-1)].Used, meter.Room()) {
			return meter, false
		}
	}
	return m.meterFor(data), true
}

// Describe lists every block, repeats too, and says what the agent reads of them.
func (m *markdown) Describe(file *File) {
	reading, meter := m.measure(m.data), m.meterFor(m.data)
	file.Unit, file.Used, file.Limit, file.Shared, file.Unlimited = meter.Unit, meter.Used, meter.Limit, meter.Shared, meter.unlimited
	file.Meters = reading.Meters
	switch {
	case reading.Skipped != "" && file.Loading != Never:
		file.Loading, file.Reason, file.Loaded = Never, reading.Skipped, false
	case file.Loading == AtStart && reading.Gap != Gap{}:
		file.Cut, file.Gap = true, reading.Gap
	}
	if text := store.Decode(m.data); text.Encoding == store.UTF16 {
		file.Problems.Addf(ProblemEncoding, "%s is UTF-16, which the agent misreads; save it as UTF-8 in an editor", file.Name())
	} else if text.BadByte != "" {
		file.Problems.Addf(ProblemEncoding, "%s is not UTF-8 (%s); %s", file.Name(), text.BadByte, store.IconvHint)
	}
	described := map[string]Entry{}
	for _, entry := range file.Entries {
		described[entry.Text] = entry
	}
	file.Entries = make([]Entry, len(m.blocks))
	repeats, section := m.repeats(), 0
	for i, b := range m.blocks {
		if b.introduces() {
			section = b.line
		}
		entry := described[b.text]
		entry.Section = section
		entry.Line, entry.Marker, entry.Copies = b.line, strings.TrimRight(b.prefix, " \t"), len(m.copies[b.text])
		entry.Cut = file.Cut && b.line <= file.Gap.Last && b.line+len(b.lines) > file.Gap.First
		entry.Structural, entry.Nested, entry.Repeat = b.kind == headingBlock || b.kind == verbatimBlock, m.nested(i), repeats[b]
		entry.Parent = len(m.under(i)) > 0
		file.Entries[i] = entry
	}
}

// introduces reports whether a block begins a section.
func (b *block) introduces() bool {
	return b.kind == headingBlock || b.kind == paragraphBlock && strings.HasSuffix(b.text, ":")
}

// nested reports whether a block is indented under another, or has one under it.
func (m *markdown) nested(i int) bool {
	return indent(m.blocks[i].prefix) > 0 || i+1 < len(m.blocks) && indent(m.blocks[i+1].prefix) > 0
}

// repeats returns the blocks that say nothing new: an earlier one of their section has their text.
func (m *markdown) repeats() map[*block]bool {
	repeats, seen := map[*block]bool{}, map[string]bool{}
	for i, b := range m.blocks {
		switch {
		case b.introduces():
			clear(seen)
		case b.kind != verbatimBlock && !m.nested(i):
			repeats[b], seen[b.text] = seen[b.text], true
		}
	}
	return repeats
}

// withoutRepeats returns entries without the [markdown.repeats] of the given texts.
func (m *markdown) withoutRepeats(entries []Stored, texts []string) []Stored {
	repeats := m.repeats()
	return slices.DeleteFunc(entries, func(entry Stored) bool { return repeats[entry.block] && slices.Contains(texts, entry.Text) })
}
