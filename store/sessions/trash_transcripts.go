package sessions

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cairn/store/files"
)

// transcriptReader returns a function that reads the files that the agent keeps in sessions/ for a
// session, by name. A delete removes them, so the trash holds them too.
func (db *DB) transcriptReader() (func(id string) (map[string][]byte, error), error) {
	entries, err := os.ReadDir(db.home.Path("sessions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := map[string][]string{}
	for _, entry := range entries {
		for _, id := range transcriptOwners(entry.Name()) {
			if entry.Type().IsRegular() {
				names[id] = append(names[id], entry.Name())
			}
		}
	}
	return func(id string) (map[string][]byte, error) {
		files := map[string][]byte{}
		for _, name := range names[id] {
			if data, err := os.ReadFile(db.home.Path("sessions", name)); err == nil {
				files[name] = data
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
		return files, nil
	}, nil
}

// restoreTranscripts puts back those transcript files of s that are missing.
func (db *DB) restoreTranscripts(s *incoming) error {
	for name, data := range s.notes.Files {
		if name != filepath.Base(name) || !slices.Contains(transcriptOwners(name), s.id) {
			continue
		}
		path := db.home.Path("sessions", name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			if err := files.Write(path, data); err != nil {
				return err
			}
		}
	}
	return nil
}
