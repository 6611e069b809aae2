package files

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A name is a prefix, randomDigits hexadecimal digits and suffix, which no person's file is by chance.
const (
	randomDigits = 12
	suffix       = ".tmp"
)

// Where there are no locks, what has not changed for this long is taken for the remains of a crash.
const (
	fileAbandonedAfter   = 10 * time.Minute
	folderAbandonedAfter = 7 * 24 * time.Hour
)

var errHeld = errors.New("another process holds it")

// CreateTemp makes a hidden file of mode 0600 in dir. The caller may close and rename it, and then calls
// discard, which deletes it unless it has been renamed.
func CreateTemp(dir string) (file *os.File, discard func(), err error) {
	SweepTemp(dir)
	for {
		path := filepath.Join(dir, tempName(".cairn-"))
		if file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return nil, nil, err
		}
		if release, ok := lockNew(file); ok {
			return file, func() {
				_ = errors.Join(file.Close(), os.Remove(path)) // either may have been done
				release()
			}, nil
		}
		file.Close()
	}
}

// WriteCache replaces the file at path whole, making its folder if need be. Nothing is flushed and no
// mode or owner is kept, so it is only for what can be made again, such as a cache.
func WriteCache(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, discard, err := CreateTemp(dir)
	if err != nil {
		return err
	}
	defer discard()
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// MkdirTemp makes a hidden folder of mode 0700 in parent, or in the system's temporary folder if that is
// "". Its name holds purpose, one lower-case word. The caller may rename it, and then calls
// discard, which deletes it unless it has been renamed.
func MkdirTemp(parent, purpose string) (path string, discard func(), err error) {
	if parent == "" {
		parent = os.TempDir()
	}
	SweepTemp(parent)
	for {
		path = filepath.Join(parent, tempName(".cairn-"+purpose+"-"))
		if err := os.Mkdir(path, 0o700); err != nil {
			return "", nil, err
		}
		folder, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // swept before it could be locked
		} else if err != nil {
			return "", nil, errors.Join(err, os.Remove(path))
		}
		release, ok := lockNew(folder)
		folder.Close()
		if ok {
			return path, func() {
				_ = os.RemoveAll(path) // what stays is swept later
				release()
			}, nil
		}
	}
}

func tempName(prefix string) string {
	var random [randomDigits / 2]byte
	_, _ = rand.Read(random[:]) // never fails
	return prefix + hex.EncodeToString(random[:]) + suffix
}

// lockNew locks what has just been made. It fails only if a sweep was quicker.
func lockNew(made *os.File) (release func(), ok bool) {
	release, err := lock(made)
	if err != nil {
		return func() {}, !errors.Is(err, errHeld)
	}
	if _, err := os.Lstat(made.Name()); errors.Is(err, fs.ErrNotExist) {
		release()
		return nil, false
	}
	return release, true
}

// IsTemp reports whether name, without its folder, is that of a temporary file or folder of cairn's.
func IsTemp(name string) bool {
	stem, ok := strings.CutSuffix(name, suffix)
	random := stem[strings.LastIndexByte(stem, '-')+1:]
	return ok && strings.HasPrefix(stem, ".cairn-") && len(random) == randomDigits && strings.Trim(random, "0123456789abcdef") == ""
}

// SweepTemp deletes from dir the temporary files and folders whose processes have died.
func SweepTemp(dir string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read is reported by whoever uses it
	for _, entry := range entries {
		if IsTemp(entry.Name()) && (entry.Type().IsRegular() || entry.IsDir()) {
			removeAbandoned(filepath.Join(dir, entry.Name()))
		}
	}
}

// removeAbandoned deletes path unless its process holds its lock or, where there are no locks, it is recent.
func removeAbandoned(path string) {
	release, err := lockPath(path)
	if err == nil {
		defer release()
		_ = os.RemoveAll(path)
		return
	}
	if info, statErr := os.Lstat(path); statErr == nil && !errors.Is(err, errHeld) {
		if age := time.Since(info.ModTime()); age > folderAbandonedAfter || age > fileAbandonedAfter && !info.IsDir() {
			_ = os.RemoveAll(path)
		}
	}
}
