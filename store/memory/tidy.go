package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cairn/store"
)

// NearlyFull is the percentage of its budget from which a file wants tidying.
const NearlyFull = 80

// Cut is one way to make room in a file. It names entries by their whole text.
type Cut struct {
	Drop  []string   // the entries that go
	Keep  string     // if set, an entry that stays, and without which the others may not go
	Add   string     // if set, a new entry in the place of the first that goes
	Skill *SkillText // if set, what a skill takes over from them

	In, KeepIn Target // the files of Drop and of Keep, if not the one that is being tidied
}

// DropsCopies reports whether the cut keeps the text that it drops: in a Markdown file, each [Entry.Repeat] of it goes.
func (c Cut) DropsCopies() bool { return c.In == c.KeepIn && slices.Equal(c.Drop, []string{c.Keep}) }

// After returns entries after the cut.
func (c Cut) After(entries []string) []string {
	if c.DropsCopies() {
		return entries
	}
	text := cleanDraft(c.Add)
	if slices.Contains(entries, text) {
		return except(entries, except(c.Drop, []string{text}))
	}
	for _, entry := range c.Drop {
		entries, text = with(entries, entry, text), ""
	}
	return entries
}

// UsedAfter returns what Used would be after [Store.Tidy] with the same cuts.
func (f File) UsedAfter(cuts ...Cut) int {
	d, entries := &document{content: f.content}, f.Texts()
	for _, cut := range cuts {
		if cmp.Or(cut.In, f.Target) == f.Target {
			entries = d.cut(cut, entries)
		}
	}
	if f.content == nil {
		return f.UsedBy(entries)
	}
	return d.used(entries)
}

// cut returns entries, which are those of d so far, after c.
func (d *document) cut(c Cut, entries []string) []string {
	if c.DropsCopies() {
		d.ids.repeated = append(d.ids.repeated, c.Keep)
	}
	return c.After(entries)
}

// Admits returns nil if draft may be stored as an entry, and otherwise the error of [Store.Add].
// It does not weigh the budget.
func Admits(draft string) error {
	_, err := new(Store).validate(draft)
	return err
}

// Tidy makes every cut, in order, or none, as one change, which [Store.Undo] takes back with its skills. The
// errors are those of [Store.Add] for new text, and [store.Conflict] if an entry that a cut names has changed
// or a skill's folder is taken.
func (s *Store) Tidy(ctx context.Context, target Target, cuts ...Cut) (File, error) {
	var targets []Target
	for _, cut := range cuts {
		if err := s.checkCut(cut); err != nil {
			return File{}, err
		}
		for _, other := range []Target{cut.In, cut.KeepIn} {
			if other != "" && other != target && !slices.Contains(targets, other) {
				targets = append(targets, other)
			}
		}
	}
	targets = append(targets, target) // written last, since text may move out of it
	return s.update(ctx, targets, func(tx *store.Tx) (_ *document, err error) {
		docs, entries, skills := map[Target]*document{}, map[Target][]string{}, ""
		for _, t := range targets {
			if docs[t], err = s.open(tx, t); err != nil {
				return nil, err
			}
			entries[t] = docs[t].entries
		}
		for _, cut := range cuts {
			in, keepIn := cmp.Or(cut.In, target), cmp.Or(cut.KeepIn, target)
			if gone := except(cut.Drop, entries[in]); len(gone) > 0 {
				return nil, changedOutside(docs[in].name, gone[0])
			}
			if err := docs[in].refuseCopies(cut.Drop...); err != nil && !cut.DropsCopies() {
				return nil, err
			}
			entries[in] = docs[in].cut(cut, entries[in])
			if cut.Keep != "" && !slices.Contains(entries[keepIn], cut.Keep) {
				return nil, changedOutside(docs[keepIn].name, cut.Keep)
			}
			if cut.Skill != nil {
				did, err := s.writeSkill(tx, *cut.Skill)
				if err != nil {
					return nil, err
				}
				skills += " and " + did
			}
		}
		d := docs[target]
		meter, _ := d.meter(d.entries)
		freed := d.content.Size(d.content.Entries()) - d.used(entries[target])
		tx.Summary = fmt.Sprintf("Freed %s in %s%s", Amount(freed, meter.Unit), d.name, skills)
		for _, t := range targets {
			if t != target && !slices.Equal(entries[t], docs[t].entries) {
				tx.Summary += ", and changed " + docs[t].name
			}
			if err := docs[t].save(tx, entries[t]); err != nil {
				return nil, err
			}
			d.modified = d.modified || docs[t].modified
		}
		return d, nil
	})
}

// checkCut makes the checks on a cut that need no file.
func (s *Store) checkCut(cut Cut) error {
	if len(cut.Drop) == 0 {
		return store.Errorf(store.BadArguments, "a cut must drop an entry").Hintf("pick another")
	}
	if cut.Skill != nil {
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
