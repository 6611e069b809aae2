package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const maxLinks = 40

// Write puts data in the file at path and flushes it to disk. An existing file keeps its mode and
// its owner. A new one has mode 0600, and the folders above it are made by [MkdirAll].
func Write(path string, data []byte) error { return WriteIf(path, data, nil) }

// WriteIf is [Write], unless check fails. It calls check after the slow flush, just before the rename. A nil check passes.
func WriteIf(path string, data []byte, check func() error) error {
	path, err := resolveSymlinks(path)
	if err != nil {
		return err
	}
	return replace(path, path, data, check)
}

// replace puts data at path, which is no link, with the mode and the owner of the file at like.
func replace(path, like string, data []byte, check func() error) error {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	temp, discard, err := CreateTemp(dir)
	if err != nil {
		return err
	}
	defer discard()
	err = errors.Join(writeTemp(temp, like, data), temp.Close())
	if err == nil && check != nil {
		err = check()
	}
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return err
	}
	syncDir(dir)
	return nil
}

// writeTemp makes temp ready to take the place of path.
func writeTemp(temp *os.File, path string, data []byte) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		inheritOwner(temp.Name())
	case err != nil:
		return err
	default:
		if err := copyOwner(temp.Name(), old); err != nil {
			return fmt.Errorf("cannot keep the owner of %s: %w", path, err)
		}
		// Only a file system that has no modes refuses this to the file's creator.
		_ = temp.Chmod(old.Mode())
	}
	if _, err := temp.Write(data); err != nil {
		return err
	}
	return temp.Sync()
}

// Remove deletes the file at path, if there is one. A link to it stays, dangling.
func Remove(path string) error {
	path, err := resolveSymlinks(path)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	syncDir(filepath.Dir(path))
	return nil
}

// Touch makes an empty file at path, as [Write] would, unless something is there already.
func Touch(path string) error {
	if err := MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	inheritOwner(path)
	return file.Close()
}

// MkdirAll makes dir and the folders above it, with mode 0700.
func MkdirAll(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir, err := resolveSymlinks(dir)
	if err != nil {
		return err
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	inheritOwner(dir)
	syncDir(filepath.Dir(dir))
	return nil
}

// inheritOwner gives something that root has just made to the owner of its folder, so that one run under
// sudo does not lock the agent out of its own files.
func inheritOwner(path string) {
	if folder, err := os.Stat(filepath.Dir(path)); err == nil && os.Geteuid() == 0 {
		_ = copyOwner(path, folder) // root is refused only where owners mean nothing
	}
}

// resolveSymlinks follows links to the path at which they end, whether or not anything is there.
func resolveSymlinks(path string) (string, error) {
	for range maxLinks {
		// Split, unlike Dir and Join, leaves a ".." for the system to resolve after the links before it.
		dir, name := filepath.Split(path)
		if actual, err := filepath.EvalSymlinks(dir); err == nil {
			dir = actual
		}
		path = filepath.Join(dir, name)
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil //nolint:nilerr // nothing there is the end of the chain; other faults surface on use
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(target) {
			target = dir + string(filepath.Separator) + target
		}
		path = target
	}
	return "", fmt.Errorf("%s: too many levels of symbolic links", path)
}

// SweepBeside deletes the temporary files that writers of path left when they died.
func SweepBeside(path string) {
	if path, err := resolveSymlinks(path); err == nil {
		SweepTemp(filepath.Dir(path))
	}
}

// syncDir flushes a folder's names where the system can. The change is visible by then, so a
// failure here must not be reported as a failure to make it.
func syncDir(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}
