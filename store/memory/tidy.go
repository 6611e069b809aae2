package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/internal/journal"
	"cairn/store/sys/lazy"
)

// NearlyFull is the percentage of its budget from which a file wants tidying.
const NearlyFull = 80

// Cut is one way to make room in a file. It names entries by their whole text.
type Cut struct {
	Drop  []string  // the entries that go
	Keep  string    // if set, an entry that stays, and without which the others may not go
	Add   string    // if set, a new entry in the place of the first that goes
	Skill *NewSkill // if set, a skill that takes over what they said
}

// Clashes reports whether one of two cuts drops an entry that the other drops or relies on.
func (c Cut) Clashes(other Cut) bool {
	return slices.Contains(c.Drop, other.Keep) || slices.Contains(other.Drop, c.Keep) ||
		len(except(c.Drop, other.Drop)) < len(c.Drop)
}

// from returns entries after the cut.
func (c Cut) from(entries []string) []string {
	text := cleanDraft(c.Add)
	for _, entry := range c.Drop {
		entries, text = with(entries, entry, text), ""
	}
	return entries
}

// UsedAfter returns what Used would be after [Store.Tidy] with the same cuts.
func (f File) UsedAfter(cuts ...Cut) int {
	entries := f.Texts()
	for _, cut := range cuts {
		entries = cut.from(entries)
	}
	return f.UsedBy(entries)
}

// Admits returns nil if draft may be stored as an entry, and otherwise the error of [Store.Add].
// It does not weigh the budget.
func Admits(draft string) error {
	_, err := new(Store).validate(draft)
	return err
}

// Tidy makes every cut or none, as one change, which [Store.Undo] takes back with its skills. The
// errors are those of [Store.Add] for new text, [store.BadArguments] if two cuts clash, and
// [store.Conflict] if an entry that a cut names has changed or a skill's folder is taken.
func (s *Store) Tidy(ctx context.Context, target Target, cuts ...Cut) (File, error) {
	for i, cut := range cuts {
		if err := s.checkCut(cut, cuts[:i]); err != nil {
			return File{}, err
		}
	}
	return s.edit(ctx, target, func(tx *store.Tx, d *document) error {
		entries, skills := d.entries, ""
		for _, cut := range cuts {
			if gone := except(Distinct(append([]string{cut.Keep}, cut.Drop...)), d.entries); len(gone) > 0 {
				return changedOutside(d.name, gone[0])
			}
			if cut.Skill != nil {
				if err := s.createSkill(tx, cut.Skill.Path(), []byte(cut.Skill.Content)); err != nil {
					return err
				}
				skills += " and made the skill " + cut.Skill.Name
			}
			entries = cut.from(entries)
		}
		tx.Summary = fmt.Sprintf("Freed %d characters in %s%s", d.used(d.entries)-d.used(entries), d.name, skills)
		return d.save(tx, entries)
	})
}

// checkCut makes the checks on a cut that need no file.
func (s *Store) checkCut(cut Cut, earlier []Cut) error {
	switch {
	case len(cut.Drop) == 0 || slices.Contains(cut.Drop, cut.Keep):
		return store.Errorf(store.BadArguments, "a cut must drop an entry, and not the one that it keeps").Hintf("pick another")
	case slices.ContainsFunc(earlier, cut.Clashes):
		return store.Errorf(store.BadArguments, "two of the picks change the same entry; one would drop %s", excerpt(cut.Drop[0])).
			Hintf("pick one of them")
	case cut.Skill != nil:
		if err := cut.Skill.check(); err != nil {
			return err
		}
	}
	if cut.Add == "" {
		return nil
	}
	_, err := s.validate(cut.Add)
	return err
}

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
