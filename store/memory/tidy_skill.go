package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/internal/journal"
	"cairn/store/sys/lazy"
)

// skillName is what Hermes accepts as the name of a new skill.
var skillName = lazy.Regexp(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// NewSkill is a skill that a [Cut] creates.
type NewSkill struct {
	Name    string `json:"name"`
	Content string `json:"content"` // the whole of SKILL.md
}

// Path returns where the skill's SKILL.md goes, from the home and with forward slashes.
func (n NewSkill) Path() string { return "skills/" + n.Name + "/SKILL.md" }

func (n NewSkill) check() error {
	if !skillName().MatchString(n.Name) {
		return store.Errorf(store.BadArguments, "%q cannot be the name of a skill", n.Name).
			Hintf("use up to 64 lower-case letters, digits and hyphens")
	}
	return store.GuardError(guard.Scan(n.Content))
}

// isSkill reports whether a change was made to the file of a [NewSkill].
func isSkill(change journal.Change) bool {
	return change.Path == NewSkill{Name: path.Base(path.Dir(change.Path))}.Path()
}

// createSkill stages a SKILL.md, provided that nothing stands in the place of its folder.
func (s *Store) createSkill(tx *store.Tx, file string, content []byte) error {
	folder := s.home.Path(path.Dir(file))
	_, err := os.Lstat(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if staged, _ := tx.Read(file); err == nil || staged != nil { // Write reports a failure to read
		return store.Errorf(store.Conflict, "%s is taken, and a new skill is never written over another", folder).
			Hintf("tidy again, which chooses a free name")
	}
	return tx.Write(file, content)
}

// revertSkill stages the opposite of making or removing a skill. One that has been worked on since
// it was made stays, and the warning says so.
func (s *Store) revertSkill(tx *store.Tx, change journal.Change) (warning string, err error) {
	if change.After == nil {
		return "", s.createSkill(tx, change.Path, change.Before)
	}
	now, err := tx.Read(change.Path)
	if err != nil || now == nil {
		return "", err
	}
	folder := path.Dir(change.Path)
	files, err := os.ReadDir(s.home.Path(folder))
	if err != nil {
		return "", err
	}
	if len(files) > 1 || !change.After.Equal(now) {
		return fmt.Sprintf("the skill %s has been changed since it was made, so it is kept", path.Base(folder)), nil
	}
	return "", tx.Write(change.Path, change.Before)
}
