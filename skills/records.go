package skills

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sys/plainjson"
)

// The files, below the skills folder, that record archived skills.
const (
	suppressedPath = ".curator_suppressed"
	placesPath     = archiveFolder + "/.places.json"
)

// usageState is those files, loaded for an update. A file is written only if its part is changed.
type usageState struct {
	usage      map[string]any    // .usage.json, with whatever keys it has
	suppressed map[string]bool   // bundled skills that Hermes must not copy in again
	places     map[string]string // where each folder in the archive came from
	now        string
	recorded   bool
}

// record returns a skill's entry in .usage.json, for changing, and makes it if there is none.
func (m *usageState) record(s Skill) map[string]any {
	m.recorded = true
	record, ok := m.usage[s.seen.name].(map[string]any)
	if !ok {
		record = map[string]any{
			"archived_at": nil, "created_at": m.now, "created_by": nil, "last_patched_at": nil, "last_used_at": nil,
			"last_viewed_at": nil, "patch_count": 0, "pinned": false, "state": "active", "use_count": 0, "view_count": 0,
		}
		m.usage[s.seen.name] = record
	}
	return record
}

// updateUsageState runs edit under Hermes's lock on .usage.json.
func updateUsageState(ctx context.Context, home store.Home, edit func(*usageState) error) error {
	return home.Update(ctx, "skill-marks", []string{home.SkillFile(usageFile)}, func(tx *store.Tx) error {
		tx.Summary = "Mark skills"
		m := &usageState{suppressed: map[string]bool{}, now: time.Now().UTC().Format("2006-01-02T15:04:05.000000-07:00")}
		var err error
		if m.usage, err = readStateFile[any](tx, home, home.SkillFile(usageFile)); err != nil {
			return err
		}
		if m.places, err = readStateFile[string](tx, home, home.SkillFile(placesPath)); err != nil {
			return err
		}
		lines, err := tx.Read(home.SkillFile(suppressedPath))
		if err != nil {
			return err
		}
		for line := range strings.Lines(store.Decode(lines).Text) {
			if name := strings.TrimSpace(line); name != "" {
				m.suppressed[name] = true
			}
		}
		places, suppressed := maps.Clone(m.places), maps.Clone(m.suppressed)
		if err = edit(m); err != nil {
			return err
		}
		if !maps.Equal(places, m.places) {
			err = writeStateFile(tx, home.SkillFile(placesPath), m.places)
		}
		if !maps.Equal(suppressed, m.suppressed) {
			names := append(slices.Sorted(maps.Keys(m.suppressed)), "")
			err = errors.Join(err, tx.Write(home.SkillFile(suppressedPath), []byte(strings.Join(names, "\n"))))
		}
		if m.recorded {
			err = errors.Join(err, writeStateFile(tx, home.SkillFile(usageFile), m.usage))
		}
		return err
	})
}

func readStateFile[V any](tx *store.Tx, home store.Home, file string) (map[string]V, error) {
	data, err := tx.Read(file)
	text, object := store.Decode(data).Text, map[string]V{}
	if err != nil || strings.TrimSpace(text) == "" {
		return object, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&object) != nil || object == nil {
		return nil, store.Errorf(store.Damaged, "%s is not a JSON object of records, so nothing was changed", home.Path(file)).
			Hintf("correct the file, or move it aside to start it afresh")
	}
	return object, nil
}

func writeStateFile(tx *store.Tx, file string, object any) error {
	data, err := plainjson.MarshalIndent(object)
	if err != nil {
		return err
	}
	return tx.Write(file, data)
}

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
	Created  string `json:"created_at"`
	Creator  string `json:"created_by"`
	Patched  string `json:"last_patched_at"`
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

// annotate sets a skill's origin, uses and last change. Hermes files them under the name that it sees.
func (r *records) annotate(s *Skill) {
	switch {
	case s.tier != homeTier:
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
	if t := parseTime(used.LastUsed); !t.IsZero() {
		s.LastUsed = new(t.Truncate(time.Second))
	}
	s.Changed = parseTime(used.Patched)
	// A record is also made when an existing skill is first viewed, pinned or archived.
	if created := parseTime(used.Created); s.Origin != Bundled && (used.Creator != "" || created.Before(s.arrived)) {
		s.Changed = later(s.Changed, created)
	}
}

// parseTime reads one of Hermes's timestamps, or gives the zero time.
func parseTime(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}
