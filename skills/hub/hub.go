// Package hub installs skills from elsewhere and keeps them up to date, in records that Hermes
// shares. Every file is scanned first, and a refused skill waits in quarantine. Nothing is
// installed over existing files, no local edit is lost, and nothing in a skill is ever executed.
package hub

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"cairn/skills"
	"cairn/skills/hub/source"
	"cairn/store"
	"cairn/store/files"
)

// Hub is the installed and the quarantined skills of one home.
type Hub struct {
	home    store.Home
	sources *source.Client
}

// New returns the hub of a home. It touches nothing.
func New(home store.Home) *Hub {
	return &Hub{home: home, sources: source.New(home)}
}

// Status is the state of a skill, or the outcome of an action on it.
type Status string

// The values of Status, which are part of the JSON contract.
const (
	Installed       Status = "installed"
	Uninstalled     Status = "uninstalled"
	Quarantined     Status = "quarantined" // refused by the scan
	Removed         Status = "removed"     // from quarantine
	UpToDate        Status = "up_to_date"
	UpdateAvailable Status = "update_available"
	Updated         Status = "updated"
	Skipped         Status = "skipped"     // an update would lose a local edit
	Unavailable     Status = "unavailable" // the source cannot be reached, or its skill cannot be used
	Missing         Status = "missing"     // on record, but its folder is gone
	Damaged         Status = "damaged"     // its record or its folder cannot be used
)

// Origin identifies a skill: its name, its source and its install path.
type Origin struct {
	Name       string `json:"skill"` // of its folder
	Path       string `json:"path"`  // of that folder, below the skills folder
	Source     string `json:"source"`
	Identifier string `json:"identifier"`
	Trust      string `json:"trust_level"`
	Revision   string `json:"revision"`
	URL        string `json:"url"`
}

// Result is what an action did with one skill.
type Result struct {
	Origin
	Status   Status    `json:"status"`
	Reason   string    `json:"reason"` // why it was not done
	Verdict  string    `json:"verdict"`
	Findings []Finding `json:"findings"`
	Kept     []string  `json:"kept_edits"` // the locally edited files that an update carried over
	Backup   string    `json:"backup"`     // the folder that holds the edited skill as it was
	Warnings []string  `json:"warnings,omitempty"`
}

func newResult(origin Origin, status Status) Result {
	return Result{Origin: origin, Status: status, Findings: []Finding{}, Kept: []string{}}
}

const lockTimeout = 10 * time.Second

// lock keeps other cairn processes out of the hub until unlock is called. [store.Home.Update] is not enough, since a
// change moves folders as well as writing the lock file. It first recovers any change that a crash interrupted.
func (h *Hub) lock(ctx context.Context) (unlock func(), err error) {
	if err := h.home.Writable(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(h.home.Own(), 0o700); err != nil {
		return nil, err
	}
	lock, err := files.Lock(ctx, h.home.Own("hub.lock"), "the installed skills", lockTimeout)
	if errors.Is(err, files.ErrLockTimeout) {
		return nil, store.Errorf(store.Busy, "another cairn is changing the installed skills").
			Hintf("try again in a moment; if it lasts, look for a cairn that is stuck or suspended")
	}
	if err != nil {
		return nil, err
	}
	if err := h.recoverChange(ctx); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}

// Skill is a skill that was installed from a source, by cairn or by Hermes.
type Skill struct {
	Origin
	Status    Status     `json:"status"`
	Reason    string     `json:"reason"` // for a Status that needs one
	Verdict   string     `json:"verdict"`
	UpdatedAt *time.Time `json:"updated_at"`
	Edited    bool       `json:"edited"`
	Edits     []string   `json:"edited_files"`  // empty if Hermes installed it, since it keeps no per-file hashes
	Changes   []string   `json:"changed_files"` // at the source; set by [Hub.Check], as is the next
	Conflicts []string   `json:"conflicts"`     // the files that keep an update from being merged

	dir    string // empty if the record's path is unsafe
	hash   string
	base   sums // nil if unknown
	tree   tree
	damage error
}

// Listing is installed skills, by name.
type Listing struct {
	Skills []Skill `json:"skills"`
}

// List returns the installed skills and their local edits, without asking any source. Each is
// Installed, Missing or Damaged. A lock file that cannot be parsed is a Damaged error.
func (h *Hub) List() (Listing, error) {
	entries, err := h.entries()
	list := Listing{Skills: []Skill{}}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		list.Skills = append(list.Skills, h.load(name, entries))
	}
	return list, err
}

// Find returns one installed skill, by any name that the catalog knows it by, or else NotFound.
func (h *Hub) Find(ctx context.Context, name string) (Skill, error) {
	entries, err := h.entries()
	if err != nil {
		return Skill{}, err
	}
	if _, ok := entries[name]; ok {
		return h.load(name, entries), nil
	}
	catalog, err := skills.Load(ctx, h.home, skills.Options{})
	if err != nil {
		return Skill{}, err
	}
	if s, err := catalog.Find(name); err == nil && s.Origin == skills.Hub {
		if key := path.Base(path.Dir(s.Path)); entries[key] != nil {
			return h.load(key, entries), nil
		}
	}
	return Skill{}, store.Errorf(store.NotFound, "no skill called %q was installed from a source", name).
		Hintf("'cairn skills list --all' shows those that were, with the origin hub")
}

// load compares a skill's record with its folder.
func (h *Hub) load(name string, entries object) Skill {
	e := entries.child(name)
	meta := e.child("metadata")
	s := Skill{
		Origin: Origin{
			Name: name, Path: path.Clean(strings.ReplaceAll(e.text("install_path"), `\`, "/")),
			Source: e.text("source"), Identifier: strings.TrimSuffix(e.text("identifier"), cairnSuffix), Trust: e.text("trust_level"),
			Revision: meta.text("source_revision"), URL: meta.text("source_url"),
		},
		Status: Installed, Verdict: e.text("scan_verdict"), hash: e.text("content_hash"),
		Edits: []string{}, Changes: []string{}, Conflicts: []string{},
	}
	if t, err := time.Parse(time.RFC3339, e.text("updated_at")); err == nil {
		s.UpdatedAt = new(t.UTC().Truncate(time.Second))
	}
	if s.dir, s.damage = h.folder(name, s.Path); s.damage == nil {
		if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
			s.Status, s.Reason = Missing, "its folder is gone: it was archived, moved or deleted"
			if exists(h.home.SkillPath(outgoingPath)) {
				s.Reason = "its folder is gone, and a change was interrupted; 'cairn skills update' settles it"
			}
			return s
		}
		s.tree, s.damage = readTree(s.dir)
	}
	if s.damage != nil {
		s.Status, s.Reason = Damaged, s.damage.Error()
		return s
	}
	s.Edited = !s.tree.hasHash(s.hash)
	if recorded := meta.child(sumsKey); !s.Edited {
		s.base = s.tree.sums()
	} else if recorded != nil {
		s.base = sums{}
		for file := range recorded {
			s.base[file] = recorded.text(file)
		}
		s.Edits = s.base.changes(s.tree.sums())
	}
	return s
}
