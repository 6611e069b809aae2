// Package regular opens files that must be regular ones. Opening a named pipe waits for ever, and
// reading a device may never end.
package regular

import (
	"errors"
	"io/fs"
	"os"
)

// ErrNot is in the [fs.PathError] for a folder, pipe, socket or device in the place of a file.
var ErrNot = errors.New("not a regular file")

// Check fails with [ErrNot] if something other than a regular file is at path. It leaves any other
// fault, a missing file included, to whatever is done with the path next.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return &fs.PathError{Op: "open", Path: path, Err: ErrNot}
	}
	return nil
}

// OpenFile is [os.OpenFile] after [Check].
func OpenFile(path string, flag int, perm fs.FileMode) (*os.File, error) {
	if err := Check(path); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag, perm)
}

// ReadFile is [os.ReadFile] after [Check].
func ReadFile(path string) ([]byte, error) {
	if err := Check(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
