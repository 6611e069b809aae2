package memory

import (
	"context"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/internal/journal"
)

// Revision is what one journal record says of one file.
type Revision struct {
	ID            int // of the record; 0 for a change that the journal does not hold yet
	Target        Target
	Time          time.Time
	By            string // [store.ByCairn] or [store.ByOutside]
	Client        string // the agent that made it through cairn, if the person did not
	Summary       string
	First         bool // the file was first seen then, so Before is unknown
	Erased        bool // all that it changed has been purged
	Reverts       bool // it is an undo or a redo
	Before, After []string

	Path             string // the target's, as in its [Spec]
	OldText, NewText string // the whole file, if it is [Markdown]
}

func revisionOf(r store.Record) Revision {
	return Revision{
		ID: r.ID, Time: r.Time, By: r.By, Client: r.Client, Summary: r.Summary,
		First: r.First, Erased: r.Erased, Reverts: r.Undoes != 0 || r.Redoes != 0,
	}
}

// Observe journals what others have done to the files, as [store.Home.Observe] does.
func (s *Store) Observe(ctx context.Context) error {
	if err := s.home.Observe(ctx, scope, s.specs().paths()...); err != nil {
		return err
	}
	return s.observeFolders(ctx)
}

// Revisions returns the journal, oldest first, ending with the files as they are now, and a warning
// for each record that cannot be read. It writes nothing.
func (s *Store) Revisions() (revisions []Revision, warnings []string, err error) {
	records, warnings, err := s.home.Journal(scope, s.specs().paths()...)
	for _, folder := range s.folders() {
		if news := folder.News(records); news != nil {
			records = append(records, *news)
		}
	}
	specs, seen := s.specs(), folderHistory{}
	parsed := map[[2]string][]string{} // a record mostly begins with the text that an earlier one left
	texts := func(spec Spec, data []byte) []string {
		key := [2]string{spec.Path, string(data)}
		if parsed[key] == nil {
			parsed[key] = spec.texts(spec.Path, data)
		}
		return slices.Clone(parsed[key])
	}
	for _, record := range records {
		add := func(spec Spec, before, after []string) *Revision {
			r := revisionOf(record)
			r.Target, r.Path, r.Before, r.After = spec.Target, spec.Path, before, after
			revisions = append(revisions, r)
			return &revisions[len(revisions)-1]
		}
		for _, spec := range specs {
			if changes := spec.entryChanges(record); len(changes) > 0 {
				before, after := seen.replay(spec, changes)
				add(spec, Texts(before), Texts(after))
			}
		}
		for _, change := range record.Files {
			if spec, ok := specs.owner(change.Path); ok && change.Path == spec.Path {
				r := add(spec, texts(spec, change.Before), texts(spec, change.After))
				if spec.isMarkdown() {
					r.OldText, r.NewText = store.Decode(change.Before).Text, store.Decode(change.After).Text
				}
			}
		}
	}
	return revisions, warnings, err
}

// entryChanges returns the changes of a record that are to the target's entry files.
func (s Spec) entryChanges(record store.Record) []journal.Change {
	return slices.DeleteFunc(slices.Clone(record.Files), func(c journal.Change) bool { return !s.ownsEntryFile(c.Path) })
}

// folderHistory is each target's entry files, as far as the changes replayed so far have shown them.
type folderHistory map[Target]map[string][]byte

// replay applies changes, and returns the entries before and after them.
func (h folderHistory) replay(spec Spec, changes []journal.Change) (before, after []Stored) {
	if h[spec.Target] == nil {
		h[spec.Target] = map[string][]byte{}
	}
	files := h[spec.Target]
	for _, change := range changes {
		files[change.Path] = change.Before
	}
	before = spec.Folder.Format(files).Entries()
	for _, change := range changes {
		files[change.Path] = change.After
	}
	return before, spec.Folder.Format(files).Entries()
}

// Restore makes a file hold entries, those of the version called name, provided that it still holds
// what base does. The errors are [store.Conflict] if it does not, and those of [Store.Add]. text is the whole
// of that version, or "" if that is not known.
func (s *Store) Restore(ctx context.Context, base File, entries []string, text, name string) (File, error) {
	entries = slices.Clone(entries)
	if err := s.validateNew(entries, base.Texts()); err != nil {
		return File{}, err
	}
	return s.edit(ctx, base.Target, func(tx *store.Tx, d *document) error {
		if !slices.Equal(d.entries, base.Texts()) {
			return changedSinceShown(d.name)
		}
		d.goBackTo([]byte(text))
		tx.Summary = "Restored " + d.name + " to version " + name
		if slices.Equal(d.entries, entries) {
			tx.Summary = d.name + " is already as in version " + name
		}
		return d.save(tx, Distinct(entries))
	})
}

func changedSinceShown(name string) error {
	return store.Errorf(store.Conflict, "%s has changed since this restore was shown, so nothing was written", name).
		Hintf("look at what would go now, then restore again")
}

// RestoreEntry puts an entry back at the end of a file and drops nothing. The errors are those of [Store.Add].
func (s *Store) RestoreEntry(ctx context.Context, target Target, entry string) (File, error) {
	text, err := s.validate(entry)
	if err != nil {
		return File{}, err
	}
	return s.edit(ctx, target, func(tx *store.Tx, d *document) error {
		tx.Summary = "Restored " + excerpt(text) + " to " + d.name
		if slices.Contains(d.entries, text) {
			tx.Summary = d.name + " already holds " + excerpt(text)
		}
		return d.save(tx, with(d.entries, "", text))
	})
}
