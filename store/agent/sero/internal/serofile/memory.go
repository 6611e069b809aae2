package serofile

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// ClassicTypes are the types of a classic entry. The first is the default.
var ClassicTypes = []string{"fact", "decision", "preference", "lesson", "question", "hypothesis"}

var entryLine = lazy.Regexp(`(?i)^§(?: \[([a-z0-9:_-]+)\])? (.*?)(?: <!-- id: (mem-[a-f0-9]+) -->)?$`)

// Memory is a classic MEMORY.md.
type Memory struct {
	document
	// Unstructured says that the entries are the list items and paragraphs of a file with no § line.
	Unstructured bool
}

// ParseMemory reads a classic MEMORY.md. Any text is one.
func ParseMemory(text string) *Memory {
	text = terminated(Body(text))
	c := splitter{text: text}
	for line := range strings.Lines(text) {
		if e, ok := parseLine(line); ok {
			c.add(e, line)
		} else {
			c.skip(line)
		}
	}
	m := Memory{document: c.document()}
	if len(m.slots) == 0 {
		m.document = typedBlocks(text)
		m.Unstructured = len(m.slots) > 0
	}
	return &m
}

func parseLine(line string) (Entry, bool) {
	found := entryLine().FindStringSubmatch(strings.TrimSpace(line))
	if found == nil {
		return Entry{}, false
	}
	text := textfmt.OneLine(idComment().ReplaceAllString(found[2], ""))
	return Entry{ID: found[3], Type: cmp.Or(strings.ToLower(found[1]), ClassicTypes[0]), Text: text}, text != ""
}

// typedBlocks reads free Markdown as entries, each typed by the heading above it. A repeat is no entry.
func typedBlocks(text string) document {
	c := splitter{text: text}
	all, kind, seen := blocks(text), ClassicTypes[0], map[Entry]bool{}
	for _, s := range all.slots {
		for line := range strings.Lines(s.before) {
			if headingLine().MatchString(strings.TrimSpace(line)) {
				kind = headingType(line)
			}
		}
		c.skip(s.before)
		// An id comment would not be read back as text once the entry is a § line.
		text := textfmt.OneLine(idComment().ReplaceAllString(textfmt.OneLine(listMarker().ReplaceAllString(s.raw, "")), ""))
		if key := (Entry{Type: kind, Text: strings.ToLower(text)}); seen[key] || text == "" {
			c.skip(s.raw)
		} else {
			seen[key] = true
			c.add(Entry{Type: kind, Text: text}, s.raw)
		}
	}
	return c.document()
}

func headingType(heading string) string {
	for _, kind := range ClassicTypes[1:] {
		if strings.Contains(strings.ToLower(heading), kind) {
			return kind
		}
	}
	return ClassicTypes[0]
}

// Format returns the file with the given entries in place of its own, stamped with now. All other
// lines stay where they are, and so do the bytes of an unchanged entry.
//
// An entry is recognised by its id or its text, and keeps the id and type that it leaves empty. A
// new one gets a random id, and the default type unless it has one of ClassicTypes. The entries
// of an unstructured file all become § lines, because Sero drops the rest once a file has one.
func (m *Memory) Format(entries []Entry, now time.Time) string {
	var b strings.Builder
	if len(m.slots) == 0 && m.tail == "" {
		b.WriteString("# Memory\n\n")
	}
	ids := map[string]bool{}
	for _, e := range slices.Concat(m.Entries(), entries) {
		ids[e.ID] = true
	}
	m.arrange(entries, func(lines string) { b.WriteString(lines) }, func(e Entry, from *slot) {
		e.Text, e.Type = textfmt.OneLine(e.Text), strings.ToLower(e.Type)
		if from != nil && (e.Text == from.Text || e.ID != "" && e.ID == from.ID) {
			e.ID, e.Type = cmp.Or(e.ID, from.ID), cmp.Or(e.Type, from.Type)
		}
		if from != nil && e == from.Entry && !m.Unstructured {
			b.WriteString(from.raw)
			return
		}
		if !slices.Contains(ClassicTypes, e.Type) && (from == nil || e.Type != from.Type) {
			e.Type = ClassicTypes[0]
		}
		if e.ID == "" {
			for e.ID = NewID(Classic); ids[e.ID]; {
				e.ID = NewID(Classic)
			}
			ids[e.ID] = true
		}
		b.WriteString(Line(e) + " <!-- id: " + e.ID + " -->\n")
	})
	return StampLine(now) + v2Marker + "\n" + b.String()
}

// Line returns a classic entry as the agent sees it: with its type and without its id.
func Line(e Entry) string { return "§ [" + e.Type + "] " + e.Text }

// NewID returns a random id of the length that the layout uses.
func NewID(layout Layout) string {
	random := make([]byte, 4)
	if layout == Classic {
		random = random[:3]
	}
	rand.Read(random)
	return "mem-" + hex.EncodeToString(random)
}
