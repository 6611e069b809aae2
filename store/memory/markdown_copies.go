package memory

import (
	"slices"
	"strconv"
	"strings"

	"cairn/store"
)

// A Markdown file can hold one text in several places, such as under two headings. Edits name entries by their text, so the
// copies that an edit is not about are set aside first: they are then no entries, and keep their bytes and their places.

// OnLine returns a Store whose edits of one entry choose the entry that starts on that line of a Markdown file. Zero is any line.
func (s *Store) OnLine(line int) *Store {
	chosen := *s
	chosen.line = line
	return &chosen
}

// CopyLine returns the line by which to tell the entry from its copies, or 0 if it has none.
func (e Entry) CopyLine() int {
	if e.Copies > 1 {
		return e.Line
	}
	return 0
}

// setAside takes every block with that text out of the entries, except those that start on the given lines.
func (d *document) setAside(m *markdown, text string, lines ...int) {
	m.copies[text] = nil
	for i, b := range m.blocks {
		if b.text != text {
			continue
		}
		if b.aside = !slices.Contains(lines, b.line); !b.aside {
			m.copies[text] = append(m.copies[text], i)
		}
	}
	d.entries = Texts(m.Entries())
}

// choose makes the entry that starts on line the only one that a match can find. It comes before any change to the entries.
func (d *document) choose(line int) error {
	m, ok := d.content.(*markdown)
	if line == 0 {
		return nil
	} else if !ok {
		return store.Errorf(store.BadArguments, "the entries of %s have no line numbers", d.name).Hintf("name the entry by its words alone")
	}
	at := slices.IndexFunc(m.blocks, func(b *block) bool { return b.line == line })
	if at < 0 {
		return store.Errorf(store.Conflict, "no entry of %s starts on line %d", d.name, line).
			Hintf("look at the file as it is now, then make the edit again")
	}
	d.chosen = m.blocks[at].text
	d.setAside(m, d.chosen, line)
	return nil
}

// findOne is [document.find] for an edit, which must be about one place in the file.
func (d *document) findOne(m Match, entries []string) (string, error) {
	if d.chosen != "" {
		entry, err := d.find(m, []string{d.chosen})
		if store.Is(err, store.NoMatch) {
			err = store.Errorf(store.Conflict, "that line of %s holds %s, and not %s", d.name, excerpt(d.chosen), excerpt(m.text)).
				Hintf("look at the file as it is now, then make the edit again")
		}
		return entry, err
	}
	entry, err := d.find(m, entries)
	if err != nil {
		return "", err
	}
	return entry, d.refuseCopies(entry)
}

// refuseCopies fails if one of texts stands in several places, since changing it would change them all.
func (d *document) refuseCopies(texts ...string) error {
	m, ok := d.content.(*markdown)
	for _, text := range texts {
		if !ok || len(m.copies[text]) < 2 {
			continue
		}
		var lines []string
		for _, at := range m.copies[text] {
			lines = append(lines, strconv.Itoa(m.blocks[at].line))
		}
		return store.Errorf(store.Ambiguous, "%s holds %s more than once, on lines %s", d.name, excerpt(text), strings.Join(lines, ", ")).
			Hintf(`choose one in the Memory tab, or with --line in a command, or with "line" in a call of the memory tool`)
	}
	return nil
}

// changesOneCopy reports whether a text is in both versions of a file, but not equally often. Their entries do not show that.
func changesOneCopy(before, after *markdown) bool {
	return slices.ContainsFunc(before.blocks, func(b *block) bool {
		return len(after.copies[b.text]) > 0 && len(after.copies[b.text]) != len(before.copies[b.text])
	})
}
