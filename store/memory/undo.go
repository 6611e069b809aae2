package memory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/internal/journal"
)

// The summary of an undo or a redo is one of these, then that of the first change.
const (
	undid = "Undid: "
	redid = "Redid: "
)

// Undo takes back cairn's last change, or its last to one of the targets in only, and returns the
// file concerned. A file that is as the change left it gets back its exact bytes. In one that has
// changed since, the entries are put back one by one and nothing newer is dropped. The errors are
// [store.NotFound] if there is nothing to undo, and [store.OverBudget] if newer entries have taken the room.
func (s *Store) Undo(ctx context.Context, only ...Target) (File, error) {
	return s.travel(ctx, func(tx *store.Tx, history store.History) (store.Record, error) {
		record, err := latest(history.Undo, only, "undo", history.Warnings)
		tx.Undoes, tx.Summary = record.ID, undid+strings.TrimPrefix(record.Summary, redid)
		return record, err
	})
}

// Redo takes back the last [Store.Undo], in the same way. Any other edit ends the chance to.
func (s *Store) Redo(ctx context.Context, only ...Target) (File, error) {
	return s.travel(ctx, func(tx *store.Tx, history store.History) (store.Record, error) {
		record, err := latest(history.Redo, only, "redo", history.Warnings)
		tx.Redoes, tx.Summary = record.ID, redid+strings.TrimPrefix(record.Summary, undid)
		return record, err
	})
}

// latest returns the topmost record of stack that changed one of only, or any if only is empty.
func latest(stack []store.Record, only []Target, verb string, warnings []string) (store.Record, error) {
	for _, record := range slices.Backward(stack) {
		if len(only) == 0 || slices.ContainsFunc(record.Files, func(c journal.Change) bool { return slices.Contains(only, cmp.Or(noteTarget(c), targetOf(c))) }) {
			return record, nil
		}
	}
	message := strings.Join(append([]string{"there is nothing to " + verb}, warnings...), "; ")
	return store.Record{}, store.Errorf(store.NotFound, "%s", message).Hintf("only changes made through cairn can be taken back")
}

// travel reverts the record that choose picks.
func (s *Store) travel(ctx context.Context, choose func(*store.Tx, store.History) (store.Record, error)) (File, error) {
	if file, err := s.travelNote(ctx, choose); !errors.Is(err, errNotNote) {
		return file, err
	}
	return s.update(ctx, Targets(), func(tx *store.Tx) (*document, error) {
		history, err := tx.History(ctx)
		if err != nil {
			return nil, err
		}
		record, err := choose(tx, history)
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
		shown.remarks = distinct(append(shown.remarks, history.Warnings...))
		return shown, nil
	})
}

// revert stages the opposite of record, and returns at least one document. It goes backwards, so
// that a moved entry is again written to its destination first.
func (s *Store) revert(tx *store.Tx, record store.Record) ([]*document, error) {
	var reverted []*document
	var remarks []string
	for _, change := range slices.Backward(record.Files) {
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
		if err := d.revert(tx, change); err != nil {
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

func (d *document) revert(tx *store.Tx, change journal.Change) error {
	if change.After.Equal(d.data) {
		return d.put(tx, change.Before)
	}
	before, after := entriesOf(change.Before), entriesOf(change.After)
	merged, contested := merge(after, before, d.entries)
	if used := size(merged); !fits(used, max(size(d.entries), size(before)), d.limit) {
		return d.overBudget(used)
	}
	for _, entry := range contested {
		d.remarkf("%s has since been changed outside cairn, and that change is kept", excerpt(entry))
	}
	if len(contested) == 0 && slices.Equal(merged, d.entries) {
		d.remarkf("%s has since been changed outside cairn, and nothing was left to take back", d.target.Name())
	}
	return d.write(tx, merged)
}

// targetOf returns the target that a change was made to, or "".
func targetOf(change journal.Change) Target {
	for _, target := range Targets() {
		if target.path() == change.Path {
			return target
		}
	}
	return ""
}
