package skills

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
)

// Reversal returns what a file is to hold once a change is taken back, given its text now. Nil stands for no file.
type Reversal func(now *string) (*string, error)

// Revert takes back an earlier change to the skill in dir, which may have been deleted, as one change that [Writer.Undo] takes
// back. The keys of reversals are paths below dir. It is a Conflict if there is nothing left to do.
func (w Writer) Revert(ctx context.Context, dir string, reversals map[string]Reversal) (Written, error) {
	catalog, s, err := w.writable(ctx, dir)
	if store.Is(err, store.NotFound) && w.mayHoldSkill(dir) && reversals[skillFile] != nil {
		s = Skill{Name: filepath.Base(dir), Root: filepath.Dir(dir), Path: filepath.Base(dir) + "/" + skillFile, Origin: Local}
		catalog, err = Load(ctx, w.Home, Options{})
	}
	if err != nil {
		return Written{}, err
	}
	done := Written{Skill: s, Message: "Reverted a change to the skill " + s.Name}
	err = w.update(ctx, s, func(tx *store.Tx) error {
		tx.Summary = done.Message
		for _, file := range slices.Sorted(maps.Keys(reversals)) {
			changed, err := w.stageReversal(tx, catalog, s, file, reversals[file])
			if err != nil {
				return err
			}
			done.Changed = done.Changed || changed
		}
		if !done.Changed {
			return store.Errorf(store.Conflict, "%s no longer holds this change: it has been taken back", s.Name).
				Hintf("`cairn skills history %s` shows what came after it", store.ShellQuote(s.Name))
		}
		return w.removeOrphans(tx, catalog, s, func(cause string) error {
			return store.Errorf(store.Conflict, "the creation of %s cannot be taken back: %s", s.Name, cause).Hintf("delete the skill instead")
		})
	})
	return w.report(ctx, done, err)
}

// mayHoldSkill reports whether a skill that was deleted can come back in dir.
func (w Writer) mayHoldSkill(dir string) bool {
	return slices.ContainsFunc(append(w.outside(), w.Home.Dir), func(root string) bool { return files.Within(root, dir) })
}

func (w Writer) stageReversal(tx *store.Tx, catalog *Catalog, s Skill, file string, reverse Reversal) (changed bool, err error) {
	// A file that comes back may be in any folder, but never behind a link or outside the skill.
	if _, err := s.resolveFile(file); store.Is(err, store.Blocked) {
		return false, err
	}
	old, err := tx.Read(s.txPath(tx, file))
	if err != nil {
		return false, err
	}
	var now *string
	if old != nil {
		now = new(store.Decode(old).Text)
	}
	text, err := reverse(now)
	if err != nil || text == nil && now == nil || text != nil && now != nil && *text == *now {
		return false, err
	}
	if text == nil {
		if s.isManifest(file) {
			err = w.checkRemovable(tx, catalog, s)
		}
		if err != nil {
			return false, err
		}
		return true, tx.Write(s.txPath(tx, file), nil)
	}
	if now == nil && s.isManifest(file) {
		if err := catalog.checkNameFree(s.Name, s); err != nil {
			return false, err
		}
	}
	data, err := s.encodeLike(file, old, *text)
	if err != nil {
		return false, err
	}
	// What the scan objects to in the file as it stands is no reason to keep a change.
	if _, err := w.guard(file, data); err != nil {
		if _, already := w.guard(file, old); already == nil {
			return false, err
		}
	}
	if strings.HasPrefix(*text, "#!") {
		return true, tx.Restore(s.txPath(tx, file), data, 0o700)
	}
	return true, tx.Write(s.txPath(tx, file), data)
}

// checkRemovable refuses to remove a skill that [Writer.Delete] would refuse to.
func (w Writer) checkRemovable(tx *store.Tx, catalog *Catalog, s Skill) error {
	if risk := catalog.JobsAtRisk(s.Dir()); risk != "" && !w.Force {
		return store.Errorf(store.InUse, "%s", risk).Hintf("take it out of the job first")
	}
	if err := catalog.deletable(s); err != nil {
		return err
	}
	return checkNotPinned(tx, s)
}

// AsShipped reports whether s is a bundled skill whose files are those that came with the agent.
func (s Skill) AsShipped(home store.Home) bool {
	if s.Origin != Bundled {
		return false
	}
	manifest, _ := store.ReadText(home.SkillPath(manifestFile)) // without it, nothing is known to be shipped
	return strings.Contains(manifest.Text, ":"+bundledChecksum(s.Dir()))
}
