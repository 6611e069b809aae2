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
	if len(tx.unrecordedChanges(paths)) == 0 {
		return nil
	}
	if err := tx.openJournal(ctx); err != nil {
		return err
	}
	// The files are read again: the difference may have been an unfinished write by another cairn.
	for _, record := range tx.unrecordedChanges(paths) {
		if err := tx.note(&record); err != nil {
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
	return append(records, tx.unrecordedChanges(paths)...), skippedRecordWarnings(skipped), err
}

// unrecordedChanges returns a record for each change to the files that the journal has not seen. A [Layout.Guest] meets
// dozens of files in each project, so those that are new share one record and do not crowd out what can be undone.
func (tx *Tx) unrecordedChanges(paths []string) (records []Record) {
	last, err := tx.journal.Last(paths...)
	if err != nil {
		return nil
	}
	first := -1
	for _, path := range paths {
		data, err := tx.home.content(path)
		switch record := tx.outside(last, path, data); {
		case err != nil || record == nil:
		case record.First && first >= 0 && tx.home.Layout().Guest:
			records[first].Files = append(records[first].Files, record.Files...)
		case record.First:
			first, records = len(records), append(records, *record)
		default:
			records = append(records, *record)
		}
	}
	return records
}

// outside returns the record of another program's writing data to a file, or nil if the journal already has it.
func (tx *Tx) outside(last map[string]journal.Sighting, path string, data journal.Content) *Record {
	previous, known := last[path]
	if previous.Content.Equal(data) {
		return nil
	}
	record := &Record{
		Time: time.Now().UTC(), By: ByOutside, First: !known, Summary: "Changed outside cairn",
		Files: []journal.Change{{Path: path, Before: previous.Content, After: data}},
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
		last, _ := tx.journal.Last(change.Path) // a journal that cannot be listed fails the update's own record
		if record := tx.outside(last, change.Path, change.Before); record != nil && !record.First {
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
