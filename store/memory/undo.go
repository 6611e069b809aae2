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

// chooser picks the record that an update takes back, as [store.Tx.TakeBack] does.
type chooser func(*store.Tx) (record store.Record, warnings []string, err error)

// TakeBack reverts the change that step picks, among those to the targets in only if any are given,
// and returns the file concerned. A file that is as the change left it gets back its exact bytes. In one
// that has changed since, the entries are put back one by one and nothing newer is dropped. The errors are
// [store.NotFound] if there is no such change, and [store.OverBudget] if newer entries have taken the room.
func (s *Store) TakeBack(ctx context.Context, step store.Step, only ...Target) (File, error) {
	named := func(c journal.Change) bool { return slices.Contains(only, cmp.Or(noteTarget(c), targetOf(c))) }
	choose := func(tx *store.Tx) (store.Record, []string, error) {
		return tx.TakeBack(ctx, step, func(r store.Record) bool { return len(only) == 0 || slices.ContainsFunc(r.Files, named) })
	}
	if file, err := s.travelNote(ctx, choose); !errors.Is(err, errNotNote) {
		return file, err
	}
	return s.update(ctx, Targets(), func(tx *store.Tx) (*document, error) {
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
			shown.remarks, shown.modified = append(shown.remarks, other.remarks...), shown.modified || other.modified
		}
		shown.remarks = distinct(append(shown.remarks, warnings...))
		return shown, nil
	})
}

// revert stages the opposite of record, and returns at least one document. It goes backwards, so
// that a moved entry is again written to its destination first.
func (s *Store) revert(tx *store.Tx, record store.Record) ([]*document, error) {
	var reverted []*document
	var remarks []string
	for _, change := range slices.Backward(record.Files) {
		if inEntryStore(change.Path) && slices.ContainsFunc(reverted, func(d *document) bool { return d.target == Notes }) {
			continue // all of an entry store's files were reverted with the first
		}
		if isStaged(change.Path) {
			if err := tx.Restore(change.Path, change.Before, change.Mode); err != nil {
				return nil, err
			}
			continue
		}
		if isSkill(change) {
			remark, err := s.revertSkill(tx, change)
			if err != nil {
				return nil, err
			}
			remarks = append(remarks, remark)
			continue
		}
		target := targetOf(change)
		if target == "" {
			return nil, store.Errorf(store.Unsupported, "the last change was to %s, which this cairn does not edit", change.Path).
				Hintf("upgrade cairn, or name a target")
		}
		d, err := s.open(tx, target)
		if err != nil {
			return nil, err
		}
		if err := d.revert(tx, change, record); err != nil {
			return nil, err
		}
		reverted = append(reverted, d)
	}
	if len(reverted) == 0 {
		d, err := s.open(tx, Notes)
		if err != nil {
			return nil, err
		}
		reverted = append(reverted, d)
	}
	reverted[0].remarks = distinct(append(reverted[0].remarks, remarks...))
	return reverted, nil
}

// revert stages the opposite of a change of record. Sero may have converted the home since.
func (d *document) revert(tx *store.Tx, change journal.Change, record store.Record) error {
	folder, isFolder := d.form.(entryStore)
	switch _, half := d.form.(halfConverted); {
	case half:
		return errHalfConverted()
	case isFolder && inEntryStore(change.Path):
		return folder.revert(tx, d, slices.DeleteFunc(slices.Clone(record.Files), func(c journal.Change) bool { return !inEntryStore(c.Path) }))
	case change.Path == d.file && change.After.Equal(d.data):
		return d.put(tx, change.Before)
	}
	before := formAt(change.Path, change.Before).held()
	d.lineage.former = before
	return d.takeBack(tx, texts(before), entriesAt(change.Path, change.After))
}

// takeBack undoes, entry by entry, a change from before to after.
func (d *document) takeBack(tx *store.Tx, before, after []string) error {
	merged, contested := merge(after, before, d.entries)
	if used := d.used(merged); !d.fits(used, max(d.used(d.entries), d.used(before))) {
		return d.overBudget(used)
	}
	for _, entry := range contested {
		d.remarkf("%s has since been changed outside cairn, and that change is kept", excerpt(entry))
	}
	if len(contested) == 0 && slices.Equal(merged, d.entries) {
		d.remarkf("%s has since been changed outside cairn, and nothing was left to take back", d.name)
	}
	return d.write(tx, merged)
}

// targetOf returns the target that a change was made to, or "".
func targetOf(change journal.Change) Target {
	if inEntryStore(change.Path) {
		return Notes
	}
	for target, layout := range layouts {
		if change.Path == layout.path || change.Path == layout.seroPath {
			return target
		}
	}
	return ""
}
