package skills

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/lazy"
)

const archiveFolder = ".archive"

// InArchive is the [Skill.Hidden] of an archived skill.
const InArchive Optional = "archived"

// archiveStamp ends the name of an archived folder whose own was taken.
var archiveStamp = lazy.Regexp(`-\d{14}$`)

// Archived returns the skills in the archive, whether cairn or Hermes put them there. Their Path is
// below the archive, and their Category is the one that [Restore] will give them.
func Archived(ctx context.Context, home store.Home) ([]Skill, error) {
	if err := Lacks(home, "archive of skills"); err != nil {
		return nil, err
	}
	dialect := home.Dialect()
	found, err := discover(ctx, root{dir: home.SkillPath(archiveFolder), tier: homeTier, origin: Local}, dialect)
	if err != nil {
		return nil, err
	}
	if err := readAll(ctx, found.skills, dialect); err != nil {
		return nil, err
	}
	var places map[string]string
	if text, err := store.ReadText(home.SkillPath(placesPath)); err == nil {
		_ = json.Unmarshal([]byte(text.Text), &places) // restoring reports the damage
	}
	records := readRecords(home.SkillPath())
	records.installed = nil
	archived := filter(found.skills, func(s Skill) bool { return path.Dir(s.Path) != "." })
	for i := range archived {
		s := &archived[i]
		_, place := restorePath(home, *s, places)
		if s.Name == s.folder() {
			s.Name = path.Base(place)
		}
		if s.seen.name == s.folder() {
			s.seen.name = path.Base(place)
		}
		if category, _, ok := strings.Cut(place, "/"); ok {
			s.Category = Optional(category)
		}
		s.Hidden, s.HiddenCause = InArchive, string(InArchive)
		records.annotate(s)
	}
	return archived, nil
}

// restorePath returns the root to which an archived skill goes back, and its folder below that.
// A place is recorded from the skills folder, and may leave it only for skills.create_dir.
func restorePath(home store.Home, s Skill, places map[string]string) (root, place string) {
	dir := path.Dir(s.Path)
	if place = path.Clean(places[dir]); place != "." && filepath.IsLocal(place) {
		return home.SkillPath(), place
	}
	if root, inHome := createDir(home, home.Config(), home.Dialect()); inHome && place != "." {
		if below, ok := files.Rel(root, home.SkillPath(place)); ok && below != "." {
			return root, filepath.ToSlash(below)
		}
	}
	return home.SkillPath(), archiveStamp().ReplaceAllString(dir, "")
}

// Archivable returns an Unsupported error if s must stay where it is. It can still be disabled.
func (c *Catalog) Archivable(s Skill) error {
	if err := Lacks(c.home, "archive of skills"); err != nil {
		return err
	}
	dir, why := path.Dir(s.Path), ""
	root, _ := filepath.EvalSymlinks(s.Root)
	target, _ := filepath.EvalSymlinks(s.Dir())
	switch {
	case s.Pinned:
		return store.Errorf(store.Unsupported, "%s cannot be archived: it is pinned", s.Name).Hintf("unpin it first, or disable it")
	case s.Origin == External:
		why = "its folder is external, and read-only"
	case s.Origin == Hub:
		why = "the hub keeps track of its folder"
	case s.seen.name == "plan":
		why = "Hermes's /plan needs it"
	case target != filepath.Join(root, dir):
		why = "its folder is reached through a link"
	case dir == "." || slices.ContainsFunc(c.skills, func(other Skill) bool {
		return other.Root == s.Root && other.Path != s.Path && strings.HasPrefix(other.Path, dir+"/")
	}):
		why = "its folder holds other skills"
	default:
		return nil
	}
	return store.Errorf(store.Unsupported, "%s cannot be archived: %s", s.Name, why).
		Hintf("'cairn skills disable' saves the same tokens and moves nothing")
}

// archiveMove is a skill's folder and the matching folder in the archive.
type archiveMove struct {
	skill                 Skill
	root, place, archived string
}

func (m archiveMove) dir() string { return filepath.Join(m.root, m.place) }

func (c *Catalog) archive(ctx context.Context, home store.Home, chosen []Skill) error {
	var moves []archiveMove
	taken := func(archived string) bool {
		_, err := os.Lstat(home.SkillPath(archiveFolder, archived))
		return err == nil || slices.ContainsFunc(moves, func(m archiveMove) bool { return strings.EqualFold(m.archived, archived) })
	}
	for _, s := range chosen {
		if err := c.Archivable(s); err != nil {
			return err
		}
		archived := s.folder()
		for t := time.Now().UTC(); taken(archived); t = t.Add(time.Second) {
			archived = s.folder() + t.Format("-20060102150405")
		}
		moves = append(moves, archiveMove{s, s.Root, path.Dir(s.Path), archived})
	}
	return moveArchived(ctx, home, moves, true)
}

// restore moves the chosen skills back, and gives them their new Root and Path.
func (c *Catalog) restore(ctx context.Context, home store.Home, chosen []Skill) error {
	var moves []archiveMove
	err := updateUsageState(ctx, home, func(m *usageState) error {
		moves = nil
		for _, s := range chosen {
			root, place := restorePath(home, s, m.places)
			moves = append(moves, archiveMove{s, root, place, path.Dir(s.Path)})
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, m := range moves {
		s := m.skill
		_, err := os.Lstat(m.dir())
		if err == nil || slices.ContainsFunc(moves[:i], func(other archiveMove) bool { return other.dir() == m.dir() }) {
			return store.Errorf(store.Conflict, "%s cannot be restored: %s is taken", s.Name, m.dir()).
				Hintf("archive or rename what is there first")
		}
		if at := slices.IndexFunc(c.skills, func(other Skill) bool { return other.Name == s.Name && other.Origin != External }); at >= 0 {
			return store.Errorf(store.Conflict, "%s cannot be restored: %s has its name, and Hermes would load neither", s.Name, c.skills[at].address()).
				Hintf("archive or rename that one first")
		}
		chosen[i].Root, chosen[i].Path = m.root, path.Join(m.place, path.Base(s.Path))
	}
	return moveArchived(ctx, home, moves, false)
}

// moveArchived moves folders into the archive or out of it: all of them or, as far as it can, none.
func moveArchived(ctx context.Context, home store.Home, moves []archiveMove, in bool) error {
	var folders []string
	for _, m := range moves {
		folders = append(folders, path.Base(m.place))
	}
	release, err := home.Lock(ctx, editLocks(home, folders...)...)
	if err != nil {
		return err
	}
	defer release()
	if err := recordArchived(ctx, home, moves, in); err != nil {
		return err
	}
	for i, m := range moves {
		if err := m.rename(home, in); err != nil {
			for _, done := range moves[:i] {
				err = errors.Join(err, done.rename(home, !in))
			}
			return errors.Join(err, recordArchived(context.WithoutCancel(ctx), home, moves, !in))
		}
	}
	if in {
		return nil
	}
	// The record of a skill's original folder is removed last, so that an interruption cannot lose its category.
	return updateUsageState(context.WithoutCancel(ctx), home, func(state *usageState) error {
		for _, m := range moves {
			delete(state.places, m.archived)
		}
		return nil
	})
}

func recordArchived(ctx context.Context, home store.Home, moves []archiveMove, in bool) error {
	return updateUsageState(ctx, home, func(state *usageState) error {
		for _, m := range moves {
			record, name := state.record(m.skill), m.skill.seen.name
			if !in {
				record["state"], record["archived_at"] = "active", nil
				delete(state.suppressed, name)
				continue
			}
			record["state"], record["archived_at"] = "archived", state.now
			place, _ := filepath.Rel(home.SkillPath(), m.dir()) // both are absolute
			state.places[m.archived] = filepath.ToSlash(place)
			if m.skill.Origin == Bundled {
				state.suppressed[name] = true
			}
		}
		return nil
	})
}

// rename never replaces anything: os.Rename refuses to put a folder over a folder or a file.
func (m archiveMove) rename(home store.Home, in bool) error {
	from, to := home.SkillPath(archiveFolder, m.archived), m.dir()
	if in {
		from, to = to, from
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return err
	}
	return os.Rename(from, to)
}
