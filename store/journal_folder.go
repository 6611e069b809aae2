package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"cairn/store/internal/journal"
)

// Folder is a set of files that come and go, and are journalled as one.
type Folder struct {
	Path string                            // slash-separated, from the home
	Read func() (map[string][]byte, error) // the files as they are now, by their paths from the home
}

// ObserveFolder is [Home.Observe] for a folder: all that has happened in it makes one record.
func (h Home) ObserveFolder(ctx context.Context, scope string, folder Folder) error {
	if h.ReadOnly || h.Reachable() != nil {
		return nil
	}
	tx := h.newTx(scope)
	defer tx.locks.release()
	news := func() *Record {
		records, _, err := tx.journal.Records()
		if err != nil {
			return nil
		}
		return folder.News(records)
	}
	if news() == nil {
		return nil
	}
	if err := tx.openJournal(ctx); err != nil {
		return err
	}
	return tx.note(news()) // read again: the difference may have been an unfinished write by another cairn
}

// News returns the record that would bring records up to date with the folder. It is nil if they
// are, or if the folder cannot be read.
func (f Folder) News(records []Record) *Record {
	now, err := f.Read()
	if err != nil {
		return nil
	}
	last := map[string]journal.Content{}
	for _, record := range records {
		for _, change := range record.Files {
			if strings.HasPrefix(change.Path, f.Path+"/") {
				last[change.Path] = change.After
			}
		}
	}
	record := &Record{Time: time.Now().UTC(), By: ByOutside, First: len(last) == 0, Summary: "Changed outside cairn"}
	if record.First {
		record.Summary = "First seen"
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(last)), maps.Keys(now))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if !last[path].Equal(now[path]) {
			record.Files = append(record.Files, journal.Change{Path: path, Before: last[path], After: now[path]})
		}
	}
	if len(record.Files) == 0 {
		return nil
	}
	return record
}
