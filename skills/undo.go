package skills

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
)

var errOtherSkill = errors.New("the change is to a skill that is not yet locked")

// Undo takes back the person's last change to a skill's files, as [Writer.TakeBack] does.
func (w Writer) Undo(ctx context.Context) (Written, error) { return w.TakeBack(ctx, store.UndoOwn) }

// Redo takes back the last undo, in the same way. Any other change of the person's ends the chance to.
func (w Writer) Redo(ctx context.Context) (Written, error) { return w.TakeBack(ctx, store.RedoLast) }

// TakeBack reverts the change that step picks, to the exact bytes. It is NotFound if there is none,
// and a Conflict if those files have changed since. If forced it replaces them, and [Writer.Redo]
// brings back what it replaced.
func (w Writer) TakeBack(ctx context.Context, step store.Step) (Written, error) {
	catalog, err := Load(ctx, w.Home, Options{})
	if err != nil {
		return Written{}, err
	}
	done := Written{Changed: true, Undone: step != store.RedoLast}
	// The skill to lock is known only once the journal is open, so the first attempt just finds it.
	for err = errOtherSkill; errors.Is(err, errOtherSkill); {
		locked := done.Skill
		err = w.update(ctx, locked, func(tx *store.Tx) error {
			record, warnings, err := tx.TakeBack(ctx, step, nil)
			if err != nil {
				return err
			}
			done.Skill, done.Message, done.Warnings = w.subject(catalog, record), tx.Summary, warnings
			if err := w.checkReach(tx, record); err != nil {
				return err
			}
			if isSwitch(record) {
				err := revertSwitch(tx, record, w.Force)
				done.Message = tx.Summary
				return err
			}
			if done.Skill.Path != locked.Path {
				return errOtherSkill
			}
			return w.revert(tx, catalog, record, done.Skill)
		})
	}
	return w.report(ctx, done, err)
}

// checkReach refuses a record of a change in another project, since only the open one's folders may be written.
func (w Writer) checkReach(tx *store.Tx, record store.Record) error {
	for _, change := range record.Files {
		if _, err := tx.Read(change.Path); OwnRules(w.Home) && store.Is(err, store.BadArguments) {
			return store.Errorf(store.BadArguments, "%q changed %s, which is not in this project", record.Summary, w.Home.Path(change.Path)).
				Hintf("name that project with --project DIR")
		}
	}
	return nil
}

// subject returns the skill that record changed, as far as it is known if that is now gone.
func (w Writer) subject(catalog *Catalog, record store.Record) Skill {
	found := Skill{Root: w.Home.SkillPath(), Origin: Local, Tags: []string{}, Warnings: store.Problems{}}
	if len(record.Files) == 0 {
		return found
	}
	changed := w.Home.Path(record.Files[0].Path)
	if !files.Within(found.Root, changed) {
		found.Root, _ = w.newSkillRoot()
	}
	if loader, ok := w.Home.Agent.(agent.SkillLoader); ok {
		for _, root := range loaderRoots(w.Home, loader) {
			if file, within := files.Rel(root.dir, changed); within && root.rules.Files {
				found.Root, found.Path, found.loaded = root.dir, filepath.ToSlash(file), &agent.Skill{Root: *root.rules}
				return found
			} else if within {
				found.Root = root.dir
			}
		}
	}
	for _, s := range catalog.skills {
		if s.Origin != External && files.Within(s.Dir(), changed) && len(s.Path) > len(found.Path) {
			found = s
		}
	}
	for _, change := range record.Files {
		file, _ := filepath.Rel(found.Root, w.Home.Path(change.Path)) // both are absolute
		file = filepath.ToSlash(file)
		if path.Base(file) == skillFile && (found.Path == "" || len(file) < len(found.Path)) {
			found.Name, found.Path = path.Base(path.Dir(file)), file
		}
	}
	return found
}

// revert stages the opposite of record, which changed s.
func (w Writer) revert(tx *store.Tx, catalog *Catalog, record store.Record, s Skill) error {
	conflict := func(cause string) error {
		return store.Errorf(store.Conflict, "%q cannot be taken back: %s", record.Summary, cause).
			Hintf("--force takes it back all the same, and keeps what it replaces in the journal")
	}
	if s.Path == "" && orphansFiles(record) {
		return store.Errorf(store.Conflict, "%q cannot be taken back: the skill is no longer there", record.Summary).
			Hintf("restore or install the skill first")
	}
	for _, change := range slices.Backward(record.Files) {
		now, err := tx.Read(change.Path)
		if err != nil {
			return err
		}
		if _, err := os.Readlink(w.Home.Path(change.Path)); err == nil && change.Before == nil {
			return store.Errorf(store.Conflict, "%s has since become a link", change.Path).Hintf("remove the link first")
		}
		if !w.Force && !sameContent(now, change.After) && !sameContent(now, change.Before) {
			return conflict(change.Path + " has changed since")
		}
		if err := tx.Restore(change.Path, change.Before, change.Mode); err != nil {
			return err
		}
		if !w.Force && !OwnRules(w.Home) && change.Path == s.txPath(tx, skillFile) && now == nil && change.Before != nil {
			if err := catalog.checkNameFree(s.Name, s); err != nil {
				return conflict(err.Error())
			}
		}
	}
	return w.removeOrphans(tx, catalog, s, conflict)
}

// orphansFiles reports whether taking record back brings back files, but no SKILL.md to own them.
func orphansFiles(record store.Record) bool {
	restores := false
	for _, change := range record.Files {
		if strings.EqualFold(path.Base(change.Path), skillFile) {
			return false
		}
		restores = restores || change.Before != nil && !strings.HasPrefix(change.Path, "pending/") // a rejected write is no skill's file
	}
	return restores
}

// removeOrphans deals with files that would outlive their SKILL.md, having been added since.
func (w Writer) removeOrphans(tx *store.Tx, catalog *Catalog, s Skill, conflict func(string) error) error {
	if s.Path == "" || s.IsFile() || !files.IsDir(s.Dir()) {
		return nil
	}
	for _, name := range []string{skillFile, strings.ToLower(skillFile)} {
		if data, err := tx.Read(s.txPath(tx, name)); err != nil || data != nil {
			return err
		}
	}
	files, _ := s.files() // removing them reports what cannot be listed
	for _, file := range files {
		if data, err := tx.Read(s.txPath(tx, file.Path)); err == nil && data == nil || strings.EqualFold(file.Path, skillFile) {
			continue
		}
		if !w.Force {
			return conflict(file.Path + " has been added since")
		}
		if err := catalog.deletable(s); err != nil {
			return err
		}
		_, err := stageRemoval(tx, s)
		return err
	}
	return nil
}
