package memory

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"sync"

	"cairn/store"
)

// reader returns the bytes of a file by its path from the home, or nil if there is none.
type reader func(path string) ([]byte, error)

func (s *Store) readFile(path string) ([]byte, error) {
	data, err := store.ReadFile(s.home.Path(path))
	return data, unlessGone(err)
}

// Rules returns the rules of the home's agent, with the defaults filled in.
func (s *Store) Rules() Rules { return s.agent.Rules(s.home).withDefaults() }

// Spec returns the description of a target, which is zero if the agent has no such target.
func (s *Store) Spec(target Target) Spec {
	spec, _ := s.specs().find(func(s Spec) bool { return s.Target == target })
	return spec
}

// Path returns where a target's file or folder is, or would be.
func (s *Store) Path(target Target) string { return s.home.Path(s.Spec(target).location()) }

// Name returns what to call a target in this home, as [File.Name] does, without reading it.
func (s *Store) Name(target Target) string { return s.Spec(target).name() }

// Watched returns the paths at which a change to any target shows. They can change whenever one of them does.
func (s *Store) Watched() []string {
	specs := s.specs()
	paths := specs.paths()
	for _, spec := range specs {
		if spec.Folder != nil {
			entries, _ := s.readFolders(s.readFile, spec.Folder.Dirs...) // the folders alone still show files that come and go
			paths = slices.Concat(paths, spec.Folder.Dirs, slices.Collect(maps.Keys(entries)))
		}
	}
	for i, path := range paths {
		paths[i] = s.home.Path(path)
	}
	if watcher, ok := s.agent.(Watcher); ok {
		paths = append(paths, watcher.MemoryInputs(s.home)...)
	}
	return paths
}

func (s *Store) open(tx *store.Tx, target Target) (*document, error) { return s.load(tx.Read, target) }

// load reads a target with its layout and settings as they are now.
func (s *Store) load(read reader, target Target) (*document, error) {
	spec, err := s.spec(s.specs(), target)
	if err != nil {
		return nil, err
	}
	return s.loadSpec(read, spec, s.Rules())
}

func (s *Store) loadSpec(read reader, spec Spec, rules Rules) (*document, error) {
	d := &document{
		spec: spec, rules: rules, agent: s.home.Agent.Name(), sealed: s.home.Sealed,
		Settings: spec.Settings(), name: spec.name(), path: s.home.Path(spec.location()),
		ids: idAssigner{kind: s.kind, details: s.details}, secrets: sync.OnceValue(s.home.Secrets),
	}
	d.warnings, d.files = d.Warnings, map[string][]byte{}
	var err error
	if spec.inFolder() {
		if d.files, err = s.readFolders(read, append(slices.Clone(spec.Folder.Dirs), spec.Folder.Trash)...); err != nil {
			return nil, err
		}
	}
	d.files[spec.Path], err = read(spec.Path)
	d.parse()
	return d, err
}

// readFolders returns the Markdown files in some folders of the home.
func (s *Store) readFolders(read reader, folders ...string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, folder := range Distinct(folders) {
		listed, err := os.ReadDir(s.home.Path(folder))
		if unlessGone(err) != nil {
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

// folders returns the entry folders in use, as the journal follows them.
func (s *Store) folders() (folders []store.Folder) {
	for _, spec := range s.specs() {
		if spec.inFolder() && spec.ReadOnly == nil {
			folders = append(folders, store.Folder{Path: spec.Folder.Path, Read: func() (map[string][]byte, error) {
				return s.readFolders(s.readFile, spec.Folder.Dirs...)
			}})
		}
	}
	return folders
}

// observeFolders journals what others have done in the entry folders. No lock guards those, so an update would not notice.
func (s *Store) observeFolders(ctx context.Context) error {
	for _, folder := range s.folders() {
		if err := s.home.ObserveFolder(ctx, scope, folder); err != nil {
			return err
		}
	}
	return nil
}
