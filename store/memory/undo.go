package memory

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"cairn/store"
	"cairn/store/internal/journal"
)

// Undo takes back the person's last change, as [Store.TakeBack] does.
func (s *Store) Undo(ctx context.Context, only ...Target) (File, error) {
	return s.TakeBack(ctx, store.UndoOwn, only...)
}

// Redo takes back the last undo, in the same way. Any other edit of the person's ends the chance to.
func (s *Store) Redo(ctx context.Context, only ...Target) (File, error) {
	return s.TakeBack(ctx, store.RedoLast, only...)
}

// recordPicker picks the record that an update takes back, as [store.Tx.TakeBack] does.
type recordPicker func(*store.Tx) (record store.Record, warnings []string, err error)

// TakeBack reverts the change that step picks, among those to the targets in only if any are given,
// and returns the file concerned. A file that is as the change left it gets back its exact bytes. In one
// that has changed since, the entries are put back one by one and nothing newer is dropped. The errors are
// [store.NotFound] if there is no such change, and [store.OverBudget] if newer entries have taken the room.
func (s *Store) TakeBack(ctx context.Context, step store.Step, only ...Target) (File, error) {
	specs, rules := s.specs(), s.Rules()
	named := func(c journal.Change) bool {
		spec, _ := specs.owner(c.Path)
		return slices.Contains(only, cmp.Or(rules.noteAt(c.Path), spec.Target))
	}
	choose := func(tx *store.Tx) (store.Record, []string, error) {
		return tx.TakeBack(ctx, step, func(r store.Record) bool { return len(only) == 0 || slices.ContainsFunc(r.Files, named) })
	}
	if file, err := s.revertNote(ctx, choose); !errors.Is(err, errNotNote) {
		return file, err
	}
	return s.update(ctx, s.Targets(), func(tx *store.Tx) (*document, error) {
		record, warnings, err := choose(tx)
		if err != nil {
			return nil, err
		}
		reverted, err := s.revert(tx, record)
		if err != nil {
			return nil, err
		}
		shown := reverted[0]
		for _, other := range reverted[1:] {
			shown.warnings, shown.modified = append(shown.warnings, other.warnings...), shown.modified || other.modified
		}
		shown.warnings = Distinct(append(shown.warnings, warnings...))
		return shown, nil
	})
}

// revert stages the opposite of record, and returns at least one document. It goes backwards, so
// that a moved entry is again written to its destination first.
func (s *Store) revert(tx *store.Tx, record store.Record) ([]*document, error) {
	var reverted []*document
	var warnings []string
	specs := s.specs()
	for _, change := range slices.Backward(record.Files) {
		spec, known := specs.owner(change.Path)
		var err error
		switch {
		case spec.ownsEntryFile(change.Path) && slices.ContainsFunc(reverted, func(d *document) bool { return d.spec.Target == spec.Target }):
			// All of an entry store's files were reverted with the first.
		case isStaged(change.Path):
			err = tx.Restore(change.Path, change.Before, change.Mode)
		case isSkill(change):
			var warning string
			warning, err = s.revertSkill(tx, change)
			warnings = append(warnings, warning)
		case !known:
			err = store.Errorf(store.Unsupported, "the last change was to %s, which this cairn does not edit", change.Path).
				Hintf("upgrade cairn, or name a target")
		default:
			var d *document
			if d, err = s.open(tx, spec.Target); err == nil {
				reverted, err = append(reverted, d), d.revert(tx, change, record)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(reverted) == 0 {
		d, err := s.open(tx, specs[0].Target)
		if err != nil {
			return nil, err
		}
		reverted = append(reverted, d)
	}
	reverted[0].warnings = Distinct(append(reverted[0].warnings, warnings...))
	return reverted, nil
}

// revert stages the opposite of a change of record. The agent may have moved the entries to a folder since.
func (d *document) revert(tx *store.Tx, change journal.Change, record store.Record) error {
	switch {
	case d.spec.ReadOnly != nil:
		return d.spec.ReadOnly
	case d.spec.inFolder() && d.spec.ownsEntryFile(change.Path):
		return d.revertFolder(tx, d.spec.entryChanges(record))
	case change.Path == d.spec.location() && change.After.Equal(d.files[change.Path]):
		return d.put(tx, Write{change.Path, change.Before})
	}
	d.ids.former = d.spec.parse(change.Path, change.Before).Entries()
	return d.takeBack(tx, Texts(d.ids.former), d.spec.texts(change.Path, change.After))
}

// revertFolder stages the opposite of changes to entry files: byte for byte if none has changed since, and otherwise entry by entry.
func (d *document) revertFolder(tx *store.Tx, changes []journal.Change) error {
	var opposite []Write
	exact := true
	for _, change := range slices.Backward(changes) {
		opposite = append(opposite, Write{change.Path, change.Before})
		exact = exact && change.After.Equal(d.files[change.Path])
	}
	if exact {
		return d.put(tx, opposite...)
	}
	before, after := folderHistory{}.replay(d.spec, changes)
	for _, old := range before {
		successor := ""
		if i := slices.IndexFunc(after, func(entry Stored) bool { return entry.ID == old.ID }); i >= 0 {
			successor = after[i].Text
		}
		d.ids.record(successor, old.Text, old.Type)
	}
	return d.takeBack(tx, Texts(before), Texts(after))
}

// takeBack undoes, entry by entry, a change from before to after.
func (d *document) takeBack(tx *store.Tx, before, after []string) error {
	merged, conflicts := merge(after, before, d.entries)
	if used := d.used(merged); !d.fits(used, max(d.used(d.entries), d.used(before))) {
		return d.overBudget(used)
	}
	for _, entry := range conflicts {
		d.warnf("%s has since been changed outside cairn, and that change is kept", excerpt(entry))
	}
	if len(conflicts) == 0 && slices.Equal(merged, d.entries) {
		d.warnf("%s has since been changed outside cairn, and nothing was left to take back", d.name)
	}
	return d.write(tx, merged)
}
