package files

import (
	"errors"
	"io/fs"
	"os"
)

// ErrNotRegular is in the [fs.PathError] for a folder, pipe, socket or device in the place of a file.
var ErrNotRegular = errors.New("not a regular file")

// CheckRegular fails with [ErrNotRegular] if something other than a regular file is at path. It leaves any other
// fault, a missing file included, to whatever is done with the path next.
func CheckRegular(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	return nil
}

// Open is [os.OpenFile] after [CheckRegular].
func Open(path string, flag int, perm fs.FileMode) (*os.File, error) {
	if err := CheckRegular(path); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag, perm)
}

// Read is [os.ReadFile] after [CheckRegular].
func Read(path string) ([]byte, error) {
	if err := CheckRegular(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
