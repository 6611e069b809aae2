package memory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/internal/journal"
	"cairn/store/sys/lazy"
)

// skillName is what Hermes accepts as the name of a new skill.
var skillName = lazy.Regexp(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// Shelf describes the skills that an entry could move to.
type Shelf struct {
	Skills []ShelvedSkill  // those that the agent can load
	Taken  map[string]bool // the names that a new skill must not have, in lower case
}

// ShelvedSkill is an existing skill.
type ShelvedSkill struct {
	Name, Description, Content string
	Path                       string // of SKILL.md, from the home; empty unless the skill is the person's own
}

// SkillText is what a [Cut] writes to a skill.
type SkillText struct {
	Name     string `json:"name"`
	Content  string `json:"content"`             // the whole of a new SKILL.md, or what is appended
	AppendTo string `json:"append_to,omitempty"` // the SKILL.md of an existing skill, from the home
}

// Path returns the skill's SKILL.md, from the home and with forward slashes.
func (t SkillText) Path() string { return cmp.Or(t.AppendTo, "skills/"+t.Name+"/SKILL.md") }

func (t SkillText) check() error {
	if t.AppendTo == "" && !skillName().MatchString(t.Name) {
		return store.Errorf(store.BadArguments, "%q cannot be the name of a skill", t.Name).
			Hintf("use up to 64 lower-case letters, digits and hyphens")
	}
	return store.GuardError(guard.Scan(t.Content))
}

// isSkill reports whether a change was made to the file of a [SkillText].
func isSkill(change journal.Change) bool {
	return strings.HasPrefix(change.Path, "skills/") && path.Base(change.Path) == "SKILL.md"
}

// writeSkill stages text, and returns what it did, in words.
func (s *Store) writeSkill(tx *store.Tx, text SkillText) (string, error) {
	if text.AppendTo == "" {
		return "made the skill " + text.Name, s.createSkill(tx, text.Path(), []byte(text.Content))
	}
	old, err := tx.Read(text.AppendTo)
	if err != nil {
		return "", err
	}
	if old == nil {
		return "", store.Errorf(store.Conflict, "the skill %s is no longer there", text.Name).Hintf("make room again, and choose another")
	}
	addition := "\n\n" + text.Content
	if bytes.Contains(old, []byte("\r\n")) {
		addition = strings.ReplaceAll(addition, "\n", "\r\n")
	}
	return "added to the skill " + text.Name, tx.Write(text.AppendTo, []byte(strings.TrimRight(string(old), "\r\n")+addition))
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

// revertSkill stages the opposite of a change to a skill. One that has been worked on since stays, and the warning says so.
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
	if change.Before == nil && len(files) > 1 || !change.After.Equal(now) {
		return fmt.Sprintf("the skill %s has been changed since, so it is kept", path.Base(folder)), nil
	}
	return "", tx.Write(change.Path, change.Before)
}
