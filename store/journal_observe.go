package store

import (
	"context"
	"os"
	"slices"
	"time"

	"cairn/store/internal/journal"
)

// Observe journals the changes to files since the journal named scope last saw them, or their content if it never has. It takes
// none of the agent's locks, and writes nothing if nothing changed or the home is read-only. Unreadable files are skipped.
func (h Home) Observe(ctx context.Context, scope string, paths ...string) error {
	if h.ReadOnly || h.Reachable() != nil {
		return nil
	}
	tx := h.newTx(scope)
	defer tx.locks.release()
	if !slices.ContainsFunc(paths, func(path string) bool { return tx.unrecordedChange(path) != nil }) {
		return nil
	}
	if err := tx.openJournal(ctx); err != nil {
		return err
	}
	// The files are read again: the difference may have been an unfinished write by another cairn.
	for _, path := range paths {
		if err := tx.note(tx.unrecordedChange(path)); err != nil {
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
		if record := tx.unrecordedChange(path); record != nil {
			records = append(records, *record)
		}
	}
	return records, skippedRecordWarnings(skipped), err
}

// unrecordedChange returns the record of a change to a file that the journal has not seen, or nil.
func (tx *Tx) unrecordedChange(path string) *Record {
	data, err := tx.home.content(path)
	if err != nil {
		return nil
	}
	return tx.outside(path, data)
}

// outside returns the record of another program's writing data to a file, or nil if the journal already has it.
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

// note stores a record whose change has already happened. A nil record is ignored.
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

// recordOutsideChanges journals the changes that other programs made to the guarded files before this update read them. A file
// that the journal has never seen needs no such record, since the update's own holds the same bytes.
func (tx *Tx) recordOutsideChanges(changes []journal.Change) error {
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
