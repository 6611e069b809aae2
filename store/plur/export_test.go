package plur

import (
	"errors"
	"path/filepath"
	"time"

	"cairn/store/files"
)

func (s *Store) SetClock(now time.Time) { s.now = func() time.Time { return now } }

func (s *Store) SetLockWait(wait time.Duration) { s.lockWait = wait }

// Crash makes a sync stop dead just before or just after it replaces the file called name.
func (s *Store) Crash(name string, after bool) (restart func()) {
	crash := errors.New("crashed")
	s.writeNoted = func(path string, data []byte, note func() error) error {
		switch {
		case filepath.Base(path) != name:
			return files.WriteStaged(path, data, note)
		case after:
			return errors.Join(files.WriteStaged(path, data, note), crash)
		}
		return files.WriteStaged(path, data, func() error { return errors.Join(note(), crash) })
	}
	return func() { s.writeNoted = files.WriteStaged }
}
