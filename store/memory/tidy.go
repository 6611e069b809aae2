package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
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
		entries := d.entries
		for _, cut := range cuts {
			if gone := except(Distinct(append([]string{cut.Keep}, cut.Drop...)), d.entries); len(gone) > 0 {
				return changedOutside(d.name, gone[0])
			}
			if cut.Skill != nil {
				if err := s.createSkill(tx, cut.Skill.Path(), []byte(cut.Skill.Content)); err != nil {
					return err
				}
			}
			entries = cut.from(entries)
		}
		tx.Summary = tidySummary(d.name, d.used(d.entries)-d.used(entries), cuts)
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

func tidySummary(name string, freed int, cuts []Cut) string {
	clauses := []string{fmt.Sprintf("Freed %d characters in %s", freed, name)}
	for _, cut := range cuts {
		if cut.Skill != nil {
			clauses = append(clauses, "made the skill "+cut.Skill.Name)
		}
	}
	return strings.Join(clauses, " and ")
}
