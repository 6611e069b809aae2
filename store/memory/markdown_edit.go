package memory

import (
	"context"

	"cairn/store"
	"cairn/store/sys/linediff"
)

// Markdown reports whether the file is Markdown, which an editor gets as it stands and not as a list of entries.
func (f File) Markdown() bool { return f.markdown() != nil }

func (f File) markdown() *markdown {
	m, _ := f.content.(*markdown)
	return m
}

// retype is [Store.Rewrite] for a Markdown file.
func (s *Store) retype(ctx context.Context, base File, text string) (File, error) {
	old := base.markdown()
	typed := parseMarkdown(old.path, []byte(text), old.measure)
	for _, entry := range except(Texts(typed.Entries()), base.Texts()) {
		if _, err := s.validate(entry); err != nil {
			return File{}, wrapAt("entry "+excerpt(s.Secrets().Mask(entry)), err)
		}
	}
	text = typed.cleaned(old)
	return s.edit(ctx, base.Target, func(tx *store.Tx, d *document) error {
		now, ok := d.content.(*markdown)
		if !ok || now.path != old.path {
			return changedOutside(d.name, text)
		}
		data, conflict := now.merged(old, text)
		if conflict != "" {
			return changedOutside(d.name, conflict)
		}
		if store.Decode(data).Text == now.text() {
			tx.Summary = d.name + " is unchanged"
			return nil
		}
		if _, err := now.Verify(nil); err != nil {
			return err
		}
		if meter, ok := now.checkLimits(data); !ok {
			return d.overBudget(meter)
		}
		before := d.entries
		err := d.put(tx, Write{now.path, data})
		if tx.Summary = summarize(d.name, before, d.entries); len(except(before, d.entries))+len(except(d.entries, before)) == 0 {
			tx.Summary = "Edited " + d.name
		}
		return err
	})
}

// cleaned returns the text of m, with invisible characters taken out of the entries that old lacks.
func (m *markdown) cleaned(old *markdown) string {
	entries := m.Entries()
	for i, entry := range entries {
		if old.copies[entry.Text] == nil {
			entries[i].Text = cleanDraft(entry.Text)
		}
	}
	return store.Decode(m.bytesWith(entries)).Text
}

// merged returns the bytes of m with the changes that made text out of base, an earlier version of it. Where the two sides
// touch the same lines they are merged entry by entry, and conflict is an entry that both changed.
func (m *markdown) merged(base *markdown, text string) (data []byte, conflict string) {
	if both, ok := linediff.Revert(text, base.text(), m.text()); ok {
		return m.retype(both), ""
	}
	mine := parseMarkdown(m.path, m.retype(text), m.measure)
	entries, conflicts := merge(Texts(base.Entries()), Texts(mine.Entries()), Texts(m.Entries()))
	if len(conflicts) > 0 {
		conflict = conflicts[0]
	}
	return mine.bytesWith(idAssigner{former: m.Entries()}.assign(mine.Entries(), entries)), conflict
}
