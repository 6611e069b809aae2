package journal

import (
	"errors"
	"path/filepath"
	"slices"

	"cairn/store/files"
)

// Last returns the newest finished record that covers path, with what it did to that file.
func (d Dir) Last(path string) (record Record, change Change, found bool, err error) {
	recordFiles, err := d.recordFiles()
	for _, s := range slices.Backward(recordFiles) {
		if s.state != done {
			continue
		}
		record, unreadable := d.read(s)
		if i := slices.IndexFunc(record.Files, func(c Change) bool { return c.Path == path }); unreadable == nil && i >= 0 {
			return record, record.Files[i], true, nil
		}
	}
	return Record{}, Change{}, false, err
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
