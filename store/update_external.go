package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"cairn/store/internal/journal"
)

// UpdateExternal journals a change to something outside the home, which the caller has locked.
// The paths in change are labels of the caller's choosing, and must not name files of the home.
// With the journal named scope locked, it stores change and calls write. If write fails, the
// record is dropped. An undo or a redo of a record that is no longer on its stack is a [Conflict].
func (h Home) UpdateExternal(ctx context.Context, scope string, change Record, write func() error) error {
	if err := errors.Join(h.Writable(), h.Reachable()); err != nil {
		return err
	}
	tx := h.newTx(scope)
	defer tx.locks.release()
	if err := tx.openJournal(ctx); err != nil {
		return err
	}
	if change.Undoes != 0 || change.Redoes != 0 {
		history, err := readHistory(tx.journal)
		if err != nil {
			return err
		}
		open := slices.Concat(history.Undo, history.Clients, history.Redo)
		if !slices.ContainsFunc(open, func(r Record) bool { return r.ID == change.Undoes || r.ID == change.Redoes }) {
			return Errorf(Conflict, "another cairn has just taken back that change").Hintf("look at the result, then try again")
		}
	}
	change.Time, change.By, change.Client = time.Now().UTC(), ByCairn, h.Client
	id, err := tx.journal.Begin(change)
	if err != nil {
		return err
	}
	if err := write(); err != nil {
		return errors.Join(err, tx.journal.Settle(func(journal.Change) bool { return false }))
	}
	_ = tx.journal.Finish(id) // if the record stays pending, the next writer settles it
	return nil
}

// History returns what can be undone and redone in the journal named scope. It takes no lock.
func (h Home) History(scope string) (History, error) { return readHistory(h.newTx(scope).journal) }
