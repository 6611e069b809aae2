package journal

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"cairn/store/files"
)

// Sighting is the last that a journal knows of a file.
type Sighting struct {
	Time    time.Time
	Content Content
}

// Last returns the newest sighting of each of paths that a finished record has.
func (d Dir) Last(paths ...string) (map[string]Sighting, error) {
	recordFiles, err := d.recordFiles()
	last, wanted := map[string]Sighting{}, map[string]bool{}
	for _, path := range paths {
		wanted[path] = true
	}
	for _, s := range slices.Backward(recordFiles) {
		if len(wanted) == 0 {
			break
		}
		if s.state != done {
			continue
		}
		record, unreadable := d.read(s)
		for _, change := range record.Files {
			if unreadable == nil && wanted[change.Path] {
				last[change.Path] = Sighting{record.Time, change.After}
				delete(wanted, change.Path)
			}
		}
	}
	return last, err
}

// All returns every record that can be read, pending ones too, by the path of its file.
func (d Dir) All() (map[string]Record, error) {
	recordFiles, err := d.recordFiles()
	records := make(map[string]Record, len(recordFiles))
	for _, s := range recordFiles {
		if record, unreadable := d.read(s); unreadable == nil {
			records[filepath.Join(string(d), s.Name())] = record
		}
	}
	return records, err
}

// Rewrite hands each record of [Dir.All] to edit, and saves those for which it returns true.
func (d Dir) Rewrite(edit func(*Record) bool) error {
	records, err := d.All()
	for path, record := range records {
		if !edit(&record) {
			continue
		}
		data, failed := record.marshal()
		if failed == nil {
			failed = files.Write(path, data)
		}
		err = errors.Join(err, failed)
	}
	return err
}
