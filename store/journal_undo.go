package store

import (
	"context"
	"slices"
	"strings"
)

// Step says which record [Tx.TakeBack] picks.
type Step int

// The steps through the journal.
const (
	UndoOwn    Step = iota // the person's last change
	UndoClient             // the last change that an agent made through cairn
	// UndoDefault is UndoOwn, or UndoClient if the person has made no change at all. A run of undos
	// therefore never goes on from the person's changes to an agent's.
	UndoDefault
	RedoLast // the last undo
)

// The summary of an undo or a redo is one of these, then that of the first change.
const (
	undid = "Undid: "
	redid = "Redid: "
)

// TakeBack starts an undo or a redo. It picks the record that step selects, among those that match (all, if match is nil), and
// marks the update as its reversal. The caller stages the files. The warnings are those of [History]. It is [NotFound] if there
// is no such record.
func (tx *Tx) TakeBack(ctx context.Context, step Step, match func(Record) bool) (record Record, warnings []string, err error) {
	history, err := tx.History(ctx)
	if err != nil {
		return Record{}, nil, err
	}
	if match != nil {
		for _, stack := range []*[]Record{&history.Undo, &history.Clients, &history.Redo} {
			*stack = slices.DeleteFunc(*stack, func(r Record) bool { return !match(r) })
		}
	}
	stack, verb, prefix, id := history.Undo, "undo", undid, &tx.Undoes
	switch {
	case step == RedoLast:
		stack, verb, prefix, id = history.Redo, "redo", redid, &tx.Redoes
	case step == UndoClient, step == UndoDefault && len(history.Undo)+len(history.Redo) == 0:
		stack = history.Clients
	}
	if len(stack) == 0 {
		nothing := Errorf(NotFound, "%s", strings.Join(append([]string{"there is nothing to " + verb}, history.Warnings...), "; "))
		if n := len(history.Clients); n > 0 && step != RedoLast {
			client := history.Clients[n-1].Client
			return Record{}, nil, nothing.Hintf("the last change is %s's, not yours; `undo --client` takes it back", client)
		}
		return Record{}, nil, nothing.Hintf("only changes made through cairn can be taken back")
	}
	record = stack[len(stack)-1]
	*id, tx.Summary = record.ID, prefix+strings.TrimPrefix(strings.TrimPrefix(record.Summary, undid), redid)
	if record.Client != "" {
		tx.Summary += " (by " + record.Client + ")"
	}
	return record, history.Warnings, nil
}
