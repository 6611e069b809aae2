package memory

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/internal/journal"
	"cairn/store/internal/sero"
)

// entryStoreName stands in messages where the name of a file would.
const entryStoreName = "memory/entries"

// entryStore is Sero's newer layout: a file for each entry, and a trash. It has no limit and no order.
type entryStore struct {
	files   map[string][]byte // by their paths from the home
	live    []entryFile
	trash   []entryFile
	ignored []string // a warning for each file that is no entry
}

type entryFile struct {
	sero.Record
	path string
}

func (f entryFile) delivery() string { return path.Base(path.Dir(f.path)) }

func inEntryStore(file string) bool {
	return strings.HasPrefix(file, sero.EntriesDir+"/") || strings.HasPrefix(file, sero.TrashDir+"/")
}

func entryFolders() []string {
	var folders []string
	for _, delivery := range sero.Deliveries {
		folders = append(folders, path.Join(sero.EntriesDir, delivery))
	}
	return folders
}

// readFolders returns the Markdown files in some folders of the home.
func (s *Store) readFolders(read reader, folders ...string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, folder := range folders {
		listed, err := os.ReadDir(s.home.Path(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, item := range listed {
			if file := path.Join(folder, item.Name()); path.Ext(file) == ".md" && !item.IsDir() {
				if files[file], err = read(file); err != nil {
					return nil, err
				}
			}
		}
	}
	return files, nil
}

// entryFolder is the entry store as the journal follows it.
func (s *Store) entryFolder() store.Folder {
	return store.Folder{Path: sero.EntriesDir, Read: func() (map[string][]byte, error) {
		return s.readFolders(s.readFile, entryFolders()...)
	}}
}

func newEntryStore(files map[string][]byte) entryStore {
	e := entryStore{files: files}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if files[file] == nil {
			continue
		}
		record, err := sero.ParseRecord(file, store.Decode(files[file]).Text)
		switch trashed := path.Dir(file) == sero.TrashDir; {
		case err == nil && trashed:
			e.trash = append(e.trash, entryFile{record, file})
		case err == nil:
			e.live = append(e.live, entryFile{record, file})
		case !trashed:
			e.ignored = append(e.ignored, fmt.Sprintf("Sero ignores %s, because %v", file, err))
		}
	}
	slices.SortStableFunc(e.live, func(a, b entryFile) int {
		return cmp.Or(slices.Index(sero.Deliveries, a.delivery())-slices.Index(sero.Deliveries, b.delivery()),
			strings.Compare(a.Get("created"), b.Get("created")))
	})
	return e
}

func (e entryStore) held() []sero.Entry {
	entries := make([]sero.Entry, len(e.live))
	for i, file := range e.live {
		entries[i] = file.Entry()
	}
	return entries
}

func (entryStore) shape(text string) string { return text }

func (entryStore) count(entries []string) int { return sero.Len(strings.Join(entries, "")) }

func (e entryStore) stage(tx *store.Tx, d *document, entries []string) error {
	var changes []journal.Change
	put := func(file string, record sero.Record) {
		changes = append(changes, journal.Change{Path: file, After: []byte(record.Format())})
	}
	now, gone := time.Now(), slices.DeleteFunc(slices.Clone(e.live), func(f entryFile) bool { return slices.Contains(entries, f.Body) })
	for _, entry := range d.lineage.label(e.held(), entries) {
		if slices.Contains(d.entries, entry.Text) {
			continue
		}
		if i := slices.IndexFunc(gone, func(f entryFile) bool { return f.Get("id") == entry.ID }); i >= 0 {
			gone[i].Body = entry.Text
			put(gone[i].path, gone[i].With("confirmed", now.Format(time.DateOnly)))
			gone = slices.Delete(gone, i, i+1)
		} else if trashed, ok := e.trashed(entry.Text); ok {
			record, delivery := trashed.Restored()
			put(path.Join(sero.EntriesDir, delivery, path.Base(trashed.path)), record)
			changes = append(changes, journal.Change{Path: trashed.path})
		} else {
			// Without terms it would never be recalled on a match; an unsorted entry reaches every session.
			entry.ID = e.freeID()
			put(path.Join(sero.EntriesDir, sero.Unsorted, entry.ID+".md"), sero.NewRecord(entry, nil, now))
		}
	}
	for _, file := range gone {
		put(path.Join(sero.TrashDir, path.Base(file.path)), file.Trashed(file.delivery(), "removed with cairn", now))
		changes = append(changes, journal.Change{Path: file.path})
	}
	return e.put(tx, d, changes)
}

// put stages the After of each change, and has d show the result.
func (e entryStore) put(tx *store.Tx, d *document, changes []journal.Change) error {
	files := maps.Clone(e.files)
	for _, change := range changes {
		if err := tx.Write(change.Path, change.After); err != nil {
			return err
		}
		files[change.Path], d.modified = change.After, true
	}
	d.adopt(newEntryStore(files))
	return nil
}

// trashed finds an entry in the trash whose id is free to come back.
func (e entryStore) trashed(text string) (entryFile, bool) {
	for _, file := range e.trash {
		if file.Body == text && !e.uses(file.Get("id"), entryFolders()) {
			return file, true
		}
	}
	return entryFile{}, false
}

func (e entryStore) uses(id string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return e.files[path.Join(folder, id+".md")] != nil })
}

func (e entryStore) freeID() string {
	for {
		if id := sero.NewID(sero.EntryStore); !e.uses(id, append(entryFolders(), sero.TrashDir)) {
			return id
		}
	}
}

// bodies returns the text of every entry, those in the trash too.
func (e entryStore) bodies() []string {
	var bodies []string
	for _, file := range slices.Concat(e.live, e.trash) {
		bodies = append(bodies, file.Body)
	}
	return bodies
}

// erase deletes the entries that hold needle, from the trash too.
func (e entryStore) erase(tx *store.Tx, d *document, needle store.Needle) error {
	var changes []journal.Change
	for _, file := range slices.Concat(e.live, e.trash) {
		if needle.In(file.Body) {
			changes = append(changes, journal.Change{Path: file.path})
		}
	}
	return e.put(tx, d, changes)
}

// revert stages the opposite of changes: byte for byte if no file has changed since, and otherwise
// entry by entry.
func (e entryStore) revert(tx *store.Tx, d *document, changes []journal.Change) error {
	var opposite []journal.Change
	before, after, exact := map[string][]byte{}, map[string][]byte{}, true
	for _, change := range slices.Backward(changes) {
		opposite = append(opposite, journal.Change{Path: change.Path, After: change.Before})
		before[change.Path], after[change.Path] = change.Before, change.After
		exact = exact && change.After.Equal(e.files[change.Path])
	}
	if exact {
		return e.put(tx, d, opposite)
	}
	was, became := newEntryStore(before).held(), newEntryStore(after).held()
	for _, old := range was {
		successor := ""
		if i := slices.IndexFunc(became, func(entry sero.Entry) bool { return entry.ID == old.ID }); i >= 0 {
			successor = became[i].Text
		}
		d.lineage.record(successor, old.Text, old.Type)
	}
	return d.takeBack(tx, texts(was), texts(became))
}

// entryHistory is the files of an entry store, as far as the records replayed so far have shown them.
type entryHistory map[string][]byte

// replay takes in the next record, and returns the entries before and after it if it changed the store.
func (h entryHistory) replay(record store.Record) (before, after []string, changed bool) {
	changes := slices.DeleteFunc(slices.Clone(record.Files), func(c journal.Change) bool { return !inEntryStore(c.Path) })
	if len(changes) == 0 {
		return nil, nil, false
	}
	for _, change := range changes {
		h[change.Path] = change.Before
	}
	before = texts(newEntryStore(h).held())
	for _, change := range changes {
		h[change.Path] = change.After
	}
	return before, texts(newEntryStore(h).held()), true
}

// halfConverted is the entries of both layouts, in a home that Sero has not finished converting.
type halfConverted struct {
	entryStore
	classic []sero.Entry
}

func (h halfConverted) held() []sero.Entry { return slices.Concat(h.entryStore.held(), h.classic) }

func (halfConverted) stage(*store.Tx, *document, []string) error { return errHalfConverted() }

func errHalfConverted() error {
	return store.Errorf(store.ReadOnly, "Sero stopped half way through converting MEMORY.md to %s, so both are shown and neither is written", entryStoreName).
		Hintf("start Sero, which finishes the conversion")
}
