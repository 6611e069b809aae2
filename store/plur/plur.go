// Package plur reads and writes the store of PLUR, a memory that several agents share: engrams,
// which are short lessons that fade unless they are used, and episodes, which say what happened.
//
// It is a second writer beside PLUR itself. It takes PLUR's lock, rewrites only the records that it
// changes, and never replaces a file that it cannot read.
package plur

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"cairn/store"
	"cairn/store/files"
)

const (
	engramsFile  = "engrams.yaml"
	episodesFile = "episodes.yaml"
	configFile   = "config.yaml"
)

// Store is one PLUR folder, with the packs and additional stores that it leads to. It is safe for
// concurrent use, and worth keeping: it parses again only the records that have changed.
type Store struct {
	home    store.Home
	dir     string
	workDir string // where the project is looked for; "" for nowhere

	now        func() time.Time
	lockWait   time.Duration
	writeNoted func(path string, data []byte, note func() error) error

	mu    sync.Mutex
	cache map[string]cached // by path
}

// Locate returns the store in dir or, if that is "", in $PLUR_PATH or else ~/.plur. A sealed home
// has its own, in plur/. The store need not exist, and nothing is read or created. The project is
// the one around the working directory. A path that is not a folder is BadArguments.
func Locate(home store.Home, dir string) (*Store, error) {
	s := &Store{home: home, now: time.Now, lockWait: 15 * time.Second, writeNoted: files.WriteStaged, cache: map[string]cached{}}
	if home.Sealed {
		dir = cmp.Or(dir, home.Path("plur"))
	} else {
		dir = cmp.Or(dir, os.Getenv("PLUR_PATH"), "~/.plur")
		s.workDir = home.Project
	}
	dir, err := files.ExpandHome(dir)
	if err != nil {
		return nil, err
	}
	if s.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if info, err := os.Stat(s.dir); err == nil && !info.IsDir() {
		return nil, store.Errorf(store.BadArguments, "the engram store %s is not a folder", s.dir).
			Hintf("give --path or PLUR_PATH the folder that holds %s", engramsFile)
	}
	return s, nil
}

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

func (s *Store) path(elem ...string) string {
	return filepath.Join(s.dir, filepath.Join(elem...))
}

// Exists reports whether there is any file of engrams or episodes to read.
func (s *Store) Exists() bool {
	sources, _ := s.sources()
	for _, src := range append(sources, source{path: s.path(episodesFile)}) {
		if _, err := os.Lstat(src.path); err == nil {
			return true
		}
	}
	return false
}

// Paths returns the files to watch for changes. They need not exist.
func (s *Store) Paths() []string {
	paths := []string{s.path(episodesFile), s.path(configFile), s.path("packs")}
	sources, _ := s.sources()
	for _, src := range sources {
		if paths = append(paths, src.path); src.pack {
			paths = append(paths, filepath.Join(filepath.Dir(src.path), "SKILL.md"))
		}
	}
	return paths
}

// day and instant are the two ways in which PLUR writes a time.
func day(t time.Time) string     { return t.UTC().Format(time.DateOnly) }
func instant(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// parseTime reads a day or an instant that starts with its year, in UTC unless it names a zone. It
// gives nil for anything else.
func parseTime(s string) *time.Time {
	if s == "" {
		return nil
	}
	s = strings.ReplaceAll(strings.Replace(strings.TrimSpace(s), " ", "T", 1), "/", "-")
	for _, layout := range []string{time.RFC3339, "2006-1-2", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, s); err == nil {
			return new(t.UTC())
		}
	}
	return nil
}
