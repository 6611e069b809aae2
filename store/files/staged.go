package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteStaged is [Write] for a change that another file must keep step with. It calls note when
// the data is on disk beside path, and is about to take its place. From then on, even after a
// crash or an error, [IsStaged] tells whether it has. Only one process may do this to a path at a time.
func WriteStaged(path string, data []byte, note func() error) error {
	path, err := resolve(path)
	if err != nil {
		return err
	}
	if err := replace(stage(path), path, data); err != nil {
		return err
	}
	if err := note(); err != nil {
		return err
	}
	if err := os.Rename(stage(path), path); err != nil {
		return err
	}
	syncDir(filepath.Dir(path))
	return nil
}

// IsStaged reports whether the last [WriteStaged] of path stopped short of replacing it.
func IsStaged(path string) (bool, error) {
	path, err := resolve(path)
	if err != nil {
		return false, err
	}
	if _, err = os.Lstat(stage(path)); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Unstage deletes what an unfinished [WriteStaged] left beside path. Withdraw its note first.
func Unstage(path string) error {
	path, err := resolve(path)
	if err != nil {
		return err
	}
	return Remove(stage(path))
}

// stage is not named as a temporary file is, so that it is never swept away.
func stage(path string) string {
	return filepath.Join(filepath.Dir(path), ".cairn-"+filepath.Base(path)+".staged")
}
