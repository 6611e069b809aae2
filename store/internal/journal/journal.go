// Package journal keeps a bounded folder of records, each holding the bytes of some files before
// and after a change. Reading needs no lock; everything else is for one writer at a time.
package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"cairn/store/files"
)

// The oldest records go when a folder passes either bound. The newest minRecords stay whatever their size.
const (
	maxRecords = 1000
	maxBytes   = 16 << 20
	minRecords = 20
)

// A record's extension says whether its files are known to have been written.
const (
	pending = ".pending"
	done    = ".json"
)

// Dir is the folder of one journal. It need not exist.
type Dir string

// recordFile is a record's file, unread.
type recordFile struct {
	fs.DirEntry
	id    int
	state string
}

// Records returns the finished records, oldest first, and an error for each that cannot be read.
func (d Dir) Records() (records []Record, skipped []error, err error) {
	recordFiles, err := d.recordFiles()
	for _, s := range recordFiles {
		if s.state != done {
			continue
		}
		switch record, err := d.read(s); {
		case err == nil:
			records = append(records, record)
		case !errors.Is(err, fs.ErrNotExist): // else a writer has just pruned it
			skipped = append(skipped, err)
		}
	}
	return records, skipped, err
}

// Begin stores a record as pending, before its files are written, and returns its id.
func (d Dir) Begin(record Record) (int, error) {
	recordFiles, err := d.recordFiles()
	if err != nil {
		return 0, err
	}
	record.ID = 1
	if len(recordFiles) > 0 {
		record.ID = recordFiles[len(recordFiles)-1].id + 1
	}
	return record.ID, d.writePending(record)
}

// Finish marks a pending record as done.
func (d Dir) Finish(id int) error { return os.Rename(d.path(id, pending), d.path(id, done)) }

// Prune drops the oldest records if the folder is over its bounds, but none that is younger than keep.
func (d Dir) Prune(keep time.Duration) error { return d.prune(minRecords, maxRecords, maxBytes, keep) }

// Settle resolves the records that writers left pending. Each keeps the changes for which happened
// is true, and is dropped if there is none. One that cannot be read is left for pruning.
func (d Dir) Settle(happened func(Change) bool) error {
	recordFiles, err := d.recordFiles()
	if err != nil {
		return err
	}
	for _, s := range recordFiles {
		if s.state != pending {
			continue
		}
		if record, unreadable := d.read(s); unreadable == nil {
			if err := d.settle(record, happened); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d Dir) settle(record Record, happened func(Change) bool) error {
	planned := len(record.Files)
	record.Files = slices.DeleteFunc(record.Files, func(c Change) bool { return !happened(c) })
	if len(record.Files) == 0 {
		return os.Remove(d.path(record.ID, pending))
	}
	if len(record.Files) < planned {
		// Half of an undo has not undone anything, so it stands as a change of its own.
		record.Undoes, record.Redoes = 0, 0
		record.Summary += " (interrupted)"
		if err := d.writePending(record); err != nil {
			return err
		}
	}
	return d.Finish(record.ID)
}

func (d Dir) prune(least, most int, size int64, keep time.Duration) error {
	recordFiles, err := d.recordFiles()
	if err != nil {
		return err
	}
	for i, s := range slices.Backward(recordFiles) {
		info, gone := s.Info()
		if gone != nil {
			continue
		}
		size -= info.Size()
		young := keep > 0 && time.Since(info.ModTime()) < keep
		if newer := len(recordFiles) - 1 - i; newer >= least && (newer >= most || size < 0) && !young {
			err = errors.Join(err, os.Remove(filepath.Join(string(d), s.Name())))
		}
	}
	return err
}

// recordFiles lists the records' files by rising id.
func (d Dir) recordFiles() ([]recordFile, error) {
	entries, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var recordFiles []recordFile
	for _, entry := range entries {
		state := filepath.Ext(entry.Name())
		id, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), state))
		if err == nil && id > 0 && (state == pending || state == done) {
			recordFiles = append(recordFiles, recordFile{entry, id, state})
		}
	}
	slices.SortFunc(recordFiles, func(a, b recordFile) int { return cmp.Compare(a.id, b.id) })
	return recordFiles, nil
}

func (d Dir) read(s recordFile) (Record, error) {
	path := filepath.Join(string(d), s.Name())
	data, err := files.Read(path)
	if err != nil {
		return Record{}, err
	}
	var record Record
	err = json.Unmarshal(data, &record)
	switch {
	case record.Format > formatPatch:
		return Record{}, fmt.Errorf("%s is in format %d, from a newer cairn", path, record.Format)
	case err != nil:
		return Record{}, fmt.Errorf("%s is damaged: %w", path, err)
	case record.Format < formatWhole || path != d.path(record.ID, s.state) || slices.ContainsFunc(record.Files, outsideHome):
		return Record{}, fmt.Errorf("%s is damaged: its format, its id or a path is wrong", path)
	}
	return record, nil
}

func outsideHome(c Change) bool { return !filepath.IsLocal(c.Path) }

func (d Dir) writePending(record Record) error {
	data, err := record.marshal()
	if err != nil {
		return err
	}
	return files.Write(d.path(record.ID, pending), data)
}

func (d Dir) path(id int, state string) string {
	return filepath.Join(string(d), fmt.Sprintf("%08d%s", id, state))
}
