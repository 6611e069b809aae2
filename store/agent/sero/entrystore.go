package sero

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/memory"
	"cairn/store/sys/jstext"
)

// entryStoreName is what messages call the entry store.
const entryStoreName = "memory/entries"

// entryStore is Sero's newer layout: a file for each entry, and a trash. It has no limit and no order.
type entryStore struct {
	files   map[string][]byte // by their paths from the home
	live    []entryFile
	trash   []entryFile
	ignored store.Problems // one for each file that is no entry

	pinnedCap int
}

type entryFile struct {
	serofile.Record
	path string
}

func (f entryFile) delivery() string { return path.Base(path.Dir(f.path)) }

func entryFolders() []string {
	var folders []string
	for _, delivery := range serofile.Deliveries {
		folders = append(folders, path.Join(serofile.EntriesDir, delivery))
	}
	return folders
}

func newEntryStore(home store.Home, files map[string][]byte) entryStore {
	e := entryStore{files: files, pinnedCap: readSettings(home).globalCap}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if files[file] == nil || file == serofile.MemoryPath {
			continue
		}
		record, err := serofile.ParseRecord(store.Decode(files[file]).Text)
		switch trashed := path.Dir(file) == serofile.TrashDir; {
		case err == nil && trashed:
			e.trash = append(e.trash, entryFile{record, file})
		case err == nil:
			e.live = append(e.live, entryFile{record, file})
		case !trashed:
			e.ignored.Addf(ProblemIgnored, "Sero ignores %s, because %v", file, err)
		}
	}
	slices.SortStableFunc(e.live, func(a, b entryFile) int {
		return cmp.Or(slices.Index(serofile.Deliveries, a.delivery())-slices.Index(serofile.Deliveries, b.delivery()),
			strings.Compare(a.Get("created"), b.Get("created")))
	})
	return e
}

func (e entryStore) Entries() []memory.Stored {
	entries := make([]memory.Stored, len(e.live))
	for i, file := range e.live {
		entries[i] = file.Entry()
	}
	return entries
}

func (entryStore) Normalize(text string) string { return text }

func (entryStore) Size(entries []memory.Stored) int {
	return jstext.Len(strings.Join(memory.Texts(entries), ""))
}

func (e entryStore) Encode(entries []memory.Stored) []memory.Write {
	after := memory.Texts(entries)
	var changes []memory.Write
	put := func(file string, record serofile.Record) {
		changes = append(changes, memory.Write{Path: file, Data: []byte(record.Format())})
	}
	now, gone := time.Now(), slices.DeleteFunc(slices.Clone(e.live), func(f entryFile) bool { return slices.Contains(after, f.Body) })
	rewrite := func(file entryFile, entry memory.Stored) {
		record := file.With("terms", termsFor(entry, file.Record)).With("confirmed", now.Format(time.DateOnly))
		record.Body = entry.Text
		moved := path.Join(serofile.EntriesDir, cmp.Or(entry.Details.Delivery, file.delivery()), path.Base(file.path))
		if put(moved, record); moved != file.path {
			changes = append(changes, memory.Write{Path: file.path})
		}
	}
	for _, entry := range entries {
		same := func(f entryFile) bool { return f.Get("id") == entry.ID }
		detailed := entry.Details != memory.Details{}
		if i := slices.IndexFunc(e.live, func(f entryFile) bool { return same(f) && f.Body == entry.Text }); i >= 0 {
			if detailed {
				rewrite(e.live[i], entry)
			}
		} else if i := slices.IndexFunc(gone, same); i >= 0 {
			rewrite(gone[i], entry)
			gone = slices.Delete(gone, i, i+1)
		} else if trashed, ok := e.trashed(entry.Text); ok && !detailed {
			record, delivery := trashed.Restored()
			put(path.Join(serofile.EntriesDir, delivery, path.Base(trashed.path)), record)
			changes = append(changes, memory.Write{Path: trashed.path})
		} else {
			// An unsorted entry reaches every session until Sero sorts it, and may then depend on its terms.
			entry.ID = e.freeID()
			put(path.Join(serofile.EntriesDir, cmp.Or(entry.Details.Delivery, serofile.Unsorted), entry.ID+".md"),
				serofile.NewRecord(entry, []string{termsFor(entry, serofile.Record{})}, now))
		}
	}
	for _, file := range gone {
		put(path.Join(serofile.TrashDir, path.Base(file.path)), file.Trashed(file.delivery(), "removed with cairn", now))
		changes = append(changes, memory.Write{Path: file.path})
	}
	return changes
}

func (e entryStore) Trash() (entries []memory.Stored) {
	for _, file := range e.trash {
		entries = append(entries, file.Entry())
	}
	return entries
}

func (e entryStore) Describe(file *memory.File) {
	file.Problems = append(file.Problems, e.ignored...)
	deliveries := map[string]string{}
	for _, live := range slices.Backward(e.live) {
		deliveries[live.Body] = live.delivery()
	}
	for i, entry := range file.Entries {
		file.Entries[i].Delivery = deliveries[entry.Text]
	}
}

// trashed finds an entry in the trash whose id no live entry uses.
func (e entryStore) trashed(text string) (entryFile, bool) {
	for _, file := range e.trash {
		if file.Body == text && !e.uses(file.Get("id"), entryFolders()) {
			return file, true
		}
	}
	return entryFile{}, false
}

func (e entryStore) uses(id string, folders []string) bool {
	return slices.ContainsFunc(e.live, func(f entryFile) bool { return f.Get("id") == id }) ||
		slices.ContainsFunc(folders, func(folder string) bool { return e.files[path.Join(folder, id+".md")] != nil })
}

func (e entryStore) freeID() string {
	for {
		if id := serofile.NewID(serofile.EntryStore); !e.uses(id, append(entryFolders(), serofile.TrashDir)) {
			return id
		}
	}
}

// halfConverted is the entries of both layouts, in a home that Sero has not finished converting.
type halfConverted struct {
	entryStore
	classic []memory.Stored
}

func (h halfConverted) Entries() []memory.Stored {
	return slices.Concat(h.entryStore.Entries(), h.classic)
}

func (halfConverted) Describe(file *memory.File) {
	file.Problems.Addf(ProblemHalfConverted, "%v", errHalfConverted())
}

func errHalfConverted() error {
	return store.Errorf(store.ReadOnly, "Sero stopped half way through converting MEMORY.md to %s, so both are shown and neither is written", entryStoreName).
		Hintf(finishConversion)
}

// finishConversion is the advice for a half-converted home. A conversion that fails Sero's check fails at every start.
const finishConversion = "start a chat in Sero; if MEMORY.md stays, reword the lines that conversion_check_failed names in its log, in debug/memory"
