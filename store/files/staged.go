package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteStaged is [Write] for a change that must stay consistent with another file. It calls note once the data is on disk
// beside path, just before the rename. From then on, even after a crash or an error, [IsStaged] tells whether the rename is
// still to come. Only one process may do this to a path at a time.
func WriteStaged(path string, data []byte, note func() error) error {
	path, err := resolveSymlinks(path)
	if err != nil {
		return err
	}
	if err := replace(stagedPath(path), path, data, nil); err != nil {
		return err
	}
	if err := note(); err != nil {
		return err
	}
	if err := os.Rename(stagedPath(path), path); err != nil {
		return err
	}
	syncDir(filepath.Dir(path))
	return nil
}

// IsStaged reports whether the last [WriteStaged] of path stopped short of replacing it.
func IsStaged(path string) (bool, error) {
	path, err := resolveSymlinks(path)
	if err != nil {
		return false, err
	}
	if _, err = os.Lstat(stagedPath(path)); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Unstage deletes what an unfinished [WriteStaged] left beside path. Undo what its note function did first.
func Unstage(path string) error {
	path, err := resolveSymlinks(path)
	if err != nil {
		return err
	}
	return Remove(stagedPath(path))
}

// stagedPath is not named as a temporary file is, so that it is never swept away.
func stagedPath(path string) string {
	return filepath.Join(filepath.Dir(path), ".cairn-"+filepath.Base(path)+".staged")
}
