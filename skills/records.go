package skills

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	"cairn/store"
)

// Hermes's files in the skills folder.
const (
	manifestFile = ".bundled_manifest"
	lockFile     = ".hub/lock.json"
	usageFile    = ".usage.json"
)

// records is what Hermes has noted about the skills, in files beside them.
type records struct {
	bundled   map[string]bool // by name
	installed map[string]bool // by folder, below the root
	usage     map[string]usage
	warnings  store.Problems
}

type usage struct {
	Count    int    `json:"use_count"`
	LastUsed string `json:"last_used_at"`
	Pinned   bool   `json:"pinned"`
}

// readRecords never fails: a damaged file costs a warning and the figures that it held.
func readRecords(root string) *records {
	r := &records{bundled: map[string]bool{}, installed: map[string]bool{}}
	for line := range strings.Lines(r.text(filepath.Join(root, manifestFile))) {
		name, _, _ := strings.Cut(line, ":")
		r.bundled[strings.TrimSpace(name)] = true
	}
	var lock struct {
		Installed map[string]struct {
			Path string `json:"install_path"`
		} `json:"installed"`
	}
	r.decode(filepath.Join(root, lockFile), &lock)
	for _, entry := range lock.Installed {
		if entry.Path != "" {
			r.installed[path.Clean(strings.ReplaceAll(entry.Path, `\`, "/"))] = true
		}
	}
	r.decode(filepath.Join(root, usageFile), &r.usage)
	return r
}

func (r *records) text(file string) string {
	text, err := store.ReadText(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.damaged(file, err)
	}
	return text.Text
}

// decode keeps the well-formed records of a file in which others have the wrong shape.
func (r *records) decode(file string, v any) {
	if text := r.text(file); strings.TrimSpace(text) != "" {
		if err := json.Unmarshal([]byte(text), v); err != nil {
			r.damaged(file, err)
		}
	}
}

func (r *records) damaged(file string, err error) {
	r.warnings.Addf(Unreadable, "%s cannot be read in full (%v), so origins or uses may be missing; correct the file", file, err)
}

// annotate sets a skill's origin and uses. Hermes files both under the name that it sees.
func (r *records) annotate(s *Skill) {
	switch {
	case s.Origin == External:
	case r.installed[path.Dir(s.Path)]:
		s.Origin = Hub
	case r.bundled[s.Name] || r.bundled[s.seen.name]:
		s.Origin = Bundled
	}
	used, ok := r.usage[s.seen.name]
	if !ok {
		used = r.usage[s.Name]
	}
	s.Uses, s.Pinned = used.Count, used.Pinned
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, used.LastUsed); err == nil {
			s.LastUsed = new(t.UTC().Truncate(time.Second))
			break
		}
	}
}
