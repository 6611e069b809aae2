package memory

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/internal/journal"
)

// NoteRevision is one change to the identity, the scratchpad or a daily log.
type NoteRevision struct {
	Revision
	File string // the note's name
	Date string // of a daily log

	path         string
	before, text string // the whole note before and afterwards
}

// Note returns the identity, the scratchpad, or the log of date as [Store.Daily] does. Any other
// target is [store.BadArguments].
func (s *Store) Note(target Target, date string) (Note, error) {
	switch target {
	case Daily:
		return s.Daily(date)
	case Identity, Scratchpad:
		n := s.note(target, "")
		err := n.read()
		return n.describe(""), err
	default:
		return Note{}, store.Errorf(store.BadArguments, "%q is not a free-text file", string(target)).
			Hintf("use %s, %s or %s", Identity, Scratchpad, Daily)
	}
}

// NoteRevisions journals the identity and the scratchpad as they stand, unless the home is read-only,
// and returns the known changes to every note, oldest first. A daily log is known from cairn's first
// write to it. After an error the list holds what could be read.
func (s *Store) NoteRevisions(ctx context.Context) ([]NoteRevision, error) {
	observeErr := s.home.Observe(ctx, scope, Distinct([]string{s.note(Identity, "").path, s.note(Scratchpad, "").path})...)
	records, _, err := s.home.Journal(scope) // [Store.Revisions] warns of those passed over
	logged, _, logErr := s.home.Journal(logScope)
	records = append(records, logged...)
	slices.SortStableFunc(records, func(a, b store.Record) int { return a.Time.Compare(b.Time) })

	rules, histories := s.Rules(), map[string]*noteHistory{}
	var inOrder []*noteHistory
	for _, record := range records {
		for _, change := range record.Files {
			target, date := rules.noteAt(change.Path), ""
			if target == "" {
				continue
			}
			if target == Daily {
				date = strings.TrimSuffix(path.Base(change.Path), ".md")
			}
			if histories[change.Path] == nil {
				histories[change.Path] = &noteHistory{note: s.note(target, date)}
				histories[change.Path].note.path = change.Path // it may be another project's
				inOrder = append(inOrder, histories[change.Path])
			}
			histories[change.Path].observe(change.Before, record.ID, record.Time)
			histories[change.Path].add(revisionOf(record), change.After)
		}
	}
	var revisions []NoteRevision
	for _, past := range inOrder {
		past.catchUp()
		if len(past.revisions) > 1 || len(past.revisions) == 1 && past.revisions[0].By == store.ByCairn { // one sighting is no change
			revisions = append(revisions, past.revisions...)
		}
	}
	slices.SortStableFunc(revisions, func(a, b NoteRevision) int { return a.Time.Compare(b.Time) })
	return revisions, errors.Join(observeErr, err, logErr)
}

// noteHistory follows one note through the journal.
type noteHistory struct {
	note      *noteFile // as the last revision left it
	revisions []NoteRevision
}

// catchUp adds the note as it stands, if the journal has not seen it so.
func (p *noteHistory) catchUp() {
	now := *p.note
	if now.read() != nil {
		return
	}
	at := time.Now().UTC()
	if info, err := os.Stat(now.home.Path(now.path)); err == nil && info.ModTime().After(p.revisions[len(p.revisions)-1].Time) {
		at = info.ModTime().UTC()
	}
	p.observe(now.data, 0, at)
}

// observe adds the outside change by which the note came to hold data, if that is news.
func (p *noteHistory) observe(data journal.Content, id int, at time.Time) {
	if data.Equal(p.note.data) {
		return
	}
	r := Revision{ID: id, Time: at, By: store.ByOutside, Summary: "Changed outside cairn"}
	if len(p.revisions) == 0 {
		r.First, r.Summary = true, "First seen"
	}
	p.add(r, data)
}

func (p *noteHistory) add(r Revision, data []byte) {
	n := p.note
	var before string
	if len(p.revisions) > 0 {
		r.Before, before = p.revisions[len(p.revisions)-1].After, p.revisions[len(p.revisions)-1].text
	}
	n.load(data)
	r.Target, r.After = n.target, n.entries()
	p.revisions = append(p.revisions, NoteRevision{
		Revision: r, File: n.name(), Date: n.date, path: n.path, before: before, text: n.content(n.text.Text),
	})
}

// RestoreNote makes a note what r, the version called name, left it, provided that it still holds what
// base does. The errors are [store.Conflict] if it does not, [store.Blocked] and [store.OverBudget].
func (s *Store) RestoreNote(ctx context.Context, base Note, r NoteRevision, name string) (File, error) {
	if returning := except(r.After, base.Texts()); len(returning) > 0 {
		if _, err := s.validateNote(strings.Join(returning, "\n")); err != nil {
			return File{}, wrapAt("version "+name, err)
		}
	}
	n := s.note(r.Target, r.Date)
	note, err := n.edit(ctx, scope, func(old string) (string, string, error) {
		text := r.text
		switch now := n.content(old); {
		case now != base.Content:
			return "", "", changedSinceShown(n.name())
		case now == text:
			return old, n.name() + " is already as in version " + name, nil
		case n.target == Identity:
			text = n.stamped(text)
		}
		return text, "Restored " + n.name() + " to version " + name, nil
	})
	return note.File, err
}
