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
	"cairn/store"
)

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
