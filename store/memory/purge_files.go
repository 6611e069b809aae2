package memory

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
)

// searchedFolders are the folders of a home in which a copy of a text may be. The others hold programs,
// other profiles and projects.
var searchedFolders = []string{"cairn", "memories", "pending", "sessions", "logs", "cron"}

// storeFiles are searched through the conversation store, which can say where in them a text is.
var storeFiles = []string{
	"state.db", "state.db-wal", "state.db-shm", "state.db-journal", "cairn/trash", "cairn/conversations.db", "cairn/conversations.db-wal",
}

// searchFiles adds to t the files that hold its text, apart from those that are handled.
func (s *Store) searchFiles(t *Traces, handled map[string]bool) {
	visit := func(path string, entry fs.DirEntry, err error) error {
		file, holds := s.home.File(path), false
		if own, ok := files.Rel(s.home.Own(), path); ok {
			file = "cairn/" + filepath.ToSlash(own)
		}
		switch {
		case err != nil || handled[path]:
		case slices.Contains(storeFiles, file) && entry.IsDir():
			return fs.SkipDir
		case entry.Type().IsRegular() && !slices.Contains(storeFiles, file):
			holds, err = t.inFile(path, file)
		}
		switch {
		case unlessGone(err) != nil:
			t.Unread = append(t.Unread, "a file could not be searched, and may hold the text: "+err.Error())
		case holds && disposable(file):
			t.Own = append(t.Own, path)
		case holds:
			t.Kept = append(t.Kept, path)
		}
		return nil
	}
	layout := s.home.Layout()
	if layout.Guest {
		for _, root := range s.guestRoots() {
			_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				defer func() { handled[path] = true }() // the roots may overlap
				return visit(path, entry, err)
			})
		}
		return
	}
	top, _ := os.ReadDir(s.home.Dir) // a home that cannot be listed has failed earlier
	for _, entry := range top {
		_ = visit(s.home.Path(entry.Name()), entry, nil)
	}
	for _, folder := range Distinct(append(slices.Clone(searchedFolders), s.home.SkillFile(), layout.Workspace, layout.Logs)) {
		// The final separator has the walk enter a folder that is a symbolic link.
		_ = filepath.WalkDir(s.home.Path(folder)+string(filepath.Separator), visit) // visit keeps the errors
	}
	if path := s.home.Path(s.Rules().Scratchpad); !strings.HasPrefix(path, s.home.Path(layout.Workspace)+string(filepath.Separator)) {
		_ = filepath.WalkDir(filepath.Dir(path), visit) // a project's memory
	}
}

// guestRoots returns the files and folders to search for a [store.Layout.Guest], whose home also holds credentials.
func (s *Store) guestRoots() []string {
	roots := []string{s.home.Own(), s.home.SkillPath()}
	for _, pattern := range s.home.Layout().Copies {
		for _, name := range files.Glob(s.home.Dir, pattern) {
			roots = append(roots, s.home.Path(name))
		}
	}
	for _, spec := range s.specs() {
		roots = append(roots, s.home.Path(spec.Path))
	}
	for i, root := range roots {
		if files.IsDir(root) {
			roots[i] += string(filepath.Separator) // so that the walk enters a link
		}
	}
	return roots
}

// inFile reports whether the file at path, which is file from the home, would hold the text after a
// purge of the entries.
func (t Traces) inFile(path, file string) (bool, error) {
	data, err := store.ReadFile(path)
	if store.Is(err, store.TooLong) {
		return t.inLargeFile(path)
	}
	if _, ok := t.specs.owner(file); ok {
		data = t.without(file, data) // a file may hold the text outside its entries
	}
	return t.needle.InFile(data), err
}

// inLargeFile searches a file in parts that overlap.
func (t Traces) inLargeFile(path string) (bool, error) {
	const part, overlap = 8 << 20, 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	for in := bufio.NewReaderSize(file, part); ; {
		data, err := in.Peek(part)
		if holds := t.needle.In(string(data)); holds || errors.Is(err, io.EOF) {
			return holds, nil
		} else if err != nil {
			return false, err
		}
		_, _ = in.Discard(part - overlap) // it has just been buffered
	}
}

// disposable reports whether a purge deletes a file, given from the home: a staged write, or one of cairn's
// own. Its settings and its backups are the person's: a backup may be the only copy of their edits to a skill.
func disposable(file string) bool {
	return strings.HasPrefix(file, "pending/") ||
		strings.HasPrefix(file, "cairn/") && !strings.HasPrefix(file, "cairn/backups/") && file != "cairn/config.yaml"
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
