package memory

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"cairn/store"
	"cairn/store/internal/sero"
)

// reader returns the bytes of a file by its path from the home, or nil if there is none.
type reader func(path string) ([]byte, error)

func (s *Store) readFile(path string) ([]byte, error) {
	data, err := store.ReadFile(s.home.Path(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// file returns the path from the home of a target's file. An entry store is locked by that name too.
func (s *Store) file(target Target) string {
	if s.home.Sero() {
		return layouts[target].seroPath
	}
	return layouts[target].path
}

func (s *Store) files() []string { return []string{s.file(Notes), s.file(Profile)} }

// seroLayout returns how a Sero home keeps a target. Anything that is one file counts as classic.
func (s *Store) seroLayout(target Target) sero.Layout {
	if target != Notes || !s.home.Sero() {
		return sero.Classic
	}
	return sero.Detect(os.DirFS(s.home.Dir))
}

// Path returns where a target's file is, or would be. For Sero's entry store it is a folder.
func (s *Store) Path(target Target) string {
	if s.seroLayout(target) != sero.Classic {
		return s.home.Path(sero.EntriesDir)
	}
	return s.home.Path(s.file(target))
}

// Name returns what to call a target in this home, as [File.Name] does, without reading it.
func (s *Store) Name(target Target) string {
	if s.seroLayout(target) != sero.Classic {
		return entryStoreName
	}
	return target.Name()
}

// Watched returns the paths at which a change to any target shows.
func (s *Store) Watched() []string {
	paths := s.files()
	if s.home.Sero() {
		entries, _ := s.entryFolder().Read() // the folders alone still show files that come and go
		paths = slices.Concat(paths, entryFolders(), slices.Collect(maps.Keys(entries)))
	}
	for i, path := range paths {
		paths[i] = s.home.Path(path)
	}
	return paths
}

func (s *Store) open(tx *store.Tx, target Target) (*document, error) { return s.load(tx.Read, target) }

// load reads the layout and the settings afresh, since either may change while cairn runs.
func (s *Store) load(read reader, target Target) (*document, error) {
	layout := layouts[target]
	d := &document{
		target: target, name: target.Name(), file: s.file(target), path: s.Path(target),
		sero: s.home.Sero(), limit: layout.seroLimit, enabled: true, lineage: lineage{kind: s.kind},
		secrets: sync.OnceValue(s.home.Secrets),
	}
	if !d.sero {
		config := s.home.Config()
		d.limit, d.enabled = config.Int(layout.limitKey, layout.defaultLimit), config.Bool(layout.enabledKey, true)
		d.remarks = config.Warnings()
	}
	kept := s.seroLayout(target)
	if kept == sero.Classic {
		data, err := read(d.file)
		d.load(data)
		return d, err
	}
	files, err := s.readFolders(read, append(entryFolders(), sero.TrashDir)...)
	d.name, d.file, d.limit, d.unlimited = entryStoreName, sero.EntriesDir, 0, true
	if kept == sero.EntryStore {
		d.adopt(newEntryStore(files))
		return d, err
	}
	data, unread := read(sero.MemoryPath)
	d.adopt(halfConverted{newEntryStore(files), formAt(sero.MemoryPath, data).held()})
	d.remarkf("%v", errHalfConverted())
	return d, cmp.Or(err, unread)
}
