package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Stream puts what write writes in a file of mode 0600, which appears only when it is whole and on
// disk. Unless replace is set, anything already at path stays, and the error is [fs.ErrExist].
func Stream(path string, replace bool, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	temp, discard, err := CreateTemp(dir)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = path // the name that the caller knows
	}
	if err != nil {
		return err
	}
	defer discard()
	if err := write(temp); err != nil {
		return err
	}
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := Publish(temp.Name(), path, replace); err != nil {
		return err
	}
	syncDir(dir)
	return nil
}

// Publish moves the finished file temp to path. Unless replace is set, anything already at path stays, and
// the error is [fs.ErrExist]. It tries a hard link first, which unlike a rename never overwrites.
func Publish(temp, path string, replace bool) error {
	if !replace {
		if os.Link(temp, path) == nil {
			return nil
		}
		if _, err := os.Lstat(path); err == nil {
			return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
		}
	}
	return os.Rename(temp, path)
}
