package memory

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sys/linediff"
)

// Change is an earlier change to the entries of a file.
type Change struct {
	Added, Removed []string
	Before         []string // the entries before it, as far as they are known
	Texts          *Rewrite // nil if the texts around it are not known
}

// Rewrite is the whole text of a Markdown file before and after a change. A file that was not there has none.
type Rewrite struct{ Old, New string }

// Revert takes back a change, and keeps the rest of the file. What returns goes
// where it stood before that change. It is [store.Conflict] if an added entry has changed or gone since, or
// if nothing is left to do; the other errors are those of [Store.Add].
func (s *Store) Revert(ctx context.Context, target Target, c Change) (File, error) {
	added, removed, before := c.Added, c.Removed, c.Before
	return s.edit(ctx, target, func(tx *store.Tx, d *document) error {
		missing, returns := except(added, d.entries), except(removed, d.entries)
		if c.Texts != nil {
			d.goBackTo([]byte(c.Texts.Old))
		}
		tx.Summary = "Reverted a change to " + d.name
		if len(added)+len(removed) == 0 { // it only moved entries
			if data, ok := d.withoutChange(c.Texts, d.entries); ok && !bytes.Equal(data, d.files[d.spec.Path]) {
				return d.putInPlace(tx, Write{d.spec.Path, data})
			}
		}
		switch {
		case len(missing) == len(added) && len(returns) == 0:
			return store.Errorf(store.Conflict, "%s no longer holds this change: it was taken back, or rewritten since", d.name).
				Hintf("`cairn changes --all` shows what came after it")
		case len(missing) > 0:
			return store.Errorf(store.Conflict, "%s has changed or gone since, so nothing was written", excerpt(s.Secrets().Mask(missing[0]))).
				Hintf("revert the later change first; `cairn changes --all` lists it")
		}
		if err := s.validateNew(returns, d.entries); err != nil {
			return err
		}
		entries := slices.Clone(d.entries)
		for _, text := range returns {
			entries = slices.Insert(entries, formerPlace(text, before, entries, added), text)
		}
		entries = except(entries, added)
		if data, ok := d.withoutChange(c.Texts, entries); ok {
			if meter, fits := d.meter(entries); !fits {
				return d.overBudget(meter)
			}
			return d.putInPlace(tx, Write{d.spec.Path, data})
		}
		if err := d.refuseCopies(added...); err != nil {
			return err
		}
		return d.save(tx, entries)
	})
}

// withoutChange returns the file without the lines of a change, so that its headings and list markers go back too. It reports false
// unless the file would then hold exactly the given entries, front matter aside.
func (d *document) withoutChange(change *Rewrite, entries []string) ([]byte, bool) {
	m, isMarkdown := d.content.(*markdown)
	entries = slices.DeleteFunc(slices.Clone(entries), IsFrontMatter)
	switch {
	case change == nil || !isMarkdown || !bytes.Equal(m.retype(m.text()), m.data):
		return nil, false
	case change.Old == "" && len(entries) == 0 && d.spec.Loading == OnDemand:
		return nil, true // the change made the file, and only its front matter would be left
	}
	text, ok := linediff.Revert(change.Old, change.New, m.text())
	got := slices.DeleteFunc(d.spec.texts(d.spec.Path, []byte(text)), IsFrontMatter)
	return m.retype(text), ok && len(got) == len(entries) && len(except(got, entries)) == 0
}

// IsFrontMatter reports whether an entry of a Markdown file is its front matter.
func IsFrontMatter(entry string) bool { return strings.HasPrefix(entry, "---\n") }

func (s Spec) isMarkdown() bool {
	_, ok := s.Format(nil).(*markdown)
	return ok
}

// formerPlace returns where in entries to put a text that stood in before: after the nearest entry that it followed there.
// If its place is not known, that is the place of what replaced it, or the end.
func formerPlace(text string, before, entries, added []string) int {
	if at := slices.Index(before, text); at >= 0 {
		for _, earlier := range slices.Backward(before[:at]) {
			if i := slices.Index(entries, earlier); i >= 0 {
				return i + 1
			}
		}
		return 0
	}
	if len(added) > 0 {
		return slices.Index(entries, added[0])
	}
	return len(entries)
}

// RevertNote takes back one change to a note, line by line, and keeps what is newer. It is [store.Conflict] if those lines have
// changed since; the other errors are [store.Blocked] and [store.OverBudget].
func (s *Store) RevertNote(ctx context.Context, r NoteRevision) (File, error) {
	if returning := except(r.Before, r.After); len(returning) > 0 {
		if _, err := s.validateNote(strings.Join(returning, "\n")); err != nil {
			return File{}, err
		}
	}
	n := s.note(r.Target, r.Date)
	n.path = r.path
	note, err := n.edit(ctx, scope, func(old string) (string, string, error) {
		now := n.content(old)
		text, ok := linediff.Revert(r.before, r.text, now)
		if !ok || text == now {
			return "", "", store.Errorf(store.Conflict, "those lines of %s have changed since, so nothing was written", n.name()).
				Hintf("revert the later change first; `cairn changes --all` lists it")
		}
		if n.target == Identity {
			text = n.stamped(text)
		}
		return text, "Reverted a change to " + n.name(), nil
	})
	return note.File, err
}
