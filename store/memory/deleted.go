package memory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// WithDeleted returns a Store that also has the Markdown files which the journal knows and which have since been deleted, so that
// their history can be read and their text brought back. Since anyone may have edited the journal, such a file must have stood in
// the project's folder or beside one of the agent's. It reads the journal, so take it once for a job.
func (s *Store) WithDeleted() *Store {
	if !s.home.Layout().Guest || s.deleted != nil {
		return s
	}
	folders := map[string]bool{s.home.Project: true}
	for _, spec := range s.specs() {
		folders[filepath.Dir(s.home.Path(spec.Path))] = true
	}
	with, tried := *s, map[string]bool{}
	with.deleted = []Spec{}
	records, _, _ := s.home.Journal(scope) // the job reports a journal that cannot be read
	for _, record := range records {
		for _, change := range record.Files {
			path := s.home.Path(change.Path)
			if tried[path] || filepath.Ext(path) != ".md" || !folders[filepath.Dir(path)] {
				continue
			}
			tried[path] = true
			if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
				with.deleted = append(with.deleted, Spec{Path: path, Format: Markdown(nil), Loading: OnDemand})
			}
		}
	}
	return &with
}

// listed returns the files that the agent lists, then those of [Store.WithDeleted].
func (s *Store) listed() []Spec { return slices.Concat(s.agent.Memory(s.home), s.deleted) }
