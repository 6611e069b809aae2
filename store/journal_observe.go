package store

import (
	"context"
	"os"
	"slices"
	"time"

	"cairn/store/internal/journal"
)

// Observe journals what has happened to files since the journal named scope last saw them, or how
// they stand if it never has. It takes none of the agent's locks, and writes nothing if there is no
// news or the home is read-only. A file that cannot be read is passed over.
func (h Home) Observe(ctx context.Context, scope string, paths ...string) error {
	if h.ReadOnly || h.Reachable() != nil {
		return nil
	}
	tx := h.newTx(scope)
	defer tx.locks.release()
	if !slices.ContainsFunc(paths, func(path string) bool { return tx.sighting(path) != nil }) {
		return nil
	}
	if err := tx.openJournal(ctx); err != nil {
		return err
	}
	// The files are read again: what looked like news may have been another cairn's write, half done.
	for _, path := range paths {
		if err := tx.note(tx.sighting(path)); err != nil {
			return err
		}
	}
	return nil
}

// Journal returns the records of a scope, oldest first, and a warning for each that cannot be read.
// After them, with the id 0, comes what [Home.Observe] would add for paths. It writes nothing.
func (h Home) Journal(scope string, paths ...string) (records []Record, warnings []string, err error) {
	tx := h.newTx(scope)
	records, skipped, err := tx.journal.Records()
	for _, path := range paths {
		if record := tx.sighting(path); record != nil {
			records = append(records, *record)
		}
	}
	return records, passedOver(skipped), err
}

// sighting returns the record that would bring the journal up to date with a file, or nil.
func (tx *Tx) sighting(path string) *Record {
	data, err := tx.home.content(path)
	if err != nil {
		return nil
	}
	return tx.outside(path, data)
}

// outside returns the record of a file's having come to hold data, or nil if that is no news.
func (tx *Tx) outside(path string, data journal.Content) *Record {
	previous, last, known, err := tx.journal.Last(path)
	if err != nil || last.After.Equal(data) {
		return nil
	}
	record := &Record{
		Time: time.Now().UTC(), By: ByOutside, First: !known, Summary: "Changed outside cairn",
		Files: []journal.Change{{Path: path, Before: last.After, After: data}},
	}
	if !known {
		record.Summary = "First seen"
	} else if info, err := os.Stat(tx.home.Path(path)); err == nil && info.ModTime().After(previous.Time) && info.ModTime().Before(record.Time) {
		record.Time = info.ModTime().UTC()
	}
	return record
}

// note stores a record whose change has already happened. Nil is nothing to store.
func (tx *Tx) note(record *Record) error {
	if record == nil {
		return nil
	}
	id, err := tx.journal.Begin(*record)
	if err != nil {
		return err
	}
	return tx.finish(id)
}

// catchUp journals what others did to the guarded files among changes before this update read them.
// A first sighting needs no record of its own, since that of the update holds the same bytes.
func (tx *Tx) catchUp(changes []journal.Change) error {
	for _, change := range changes {
		if !slices.Contains(tx.guarded, change.Path) || holdsCredentials(change.Path) {
			continue
		}
		if record := tx.outside(change.Path, change.Before); record != nil && !record.First {
			if err := tx.note(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// Erase rewrites the records of the journal, pending ones too, for which edit returns true, and
// keeps this update out of it, so that the update cannot be undone. Unlike a staged write it takes
// effect at once. A record that edit marks as Erased goes off the undo and redo stacks.
func (tx *Tx) Erase(ctx context.Context, edit func(*Record) bool) error {
	if err := tx.openJournal(ctx); err != nil {
		return err
	}
	tx.unrecorded = true
	return tx.journal.Rewrite(func(record *Record) bool {
		dropped := dropCredentials(record)
		return edit(record) || dropped
	})
}
