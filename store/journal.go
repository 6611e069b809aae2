package store

import (
	"fmt"
	"slices"

	"cairn/store/internal/journal"
)

// Who made the change that a [Record] holds.
const (
	ByCairn   = "cairn"   // the only changes that undo takes back
	ByOutside = "outside" // the agent, an editor or any other program
)

// Record is one journalled change: who made it, when, and each file's bytes before and after.
type Record = journal.Record

// History is what one scope of the journal remembers.
type History struct {
	Undo     []Record // the person's changes that can be taken back, the next one last
	Clients  []Record // likewise those that agents made through cairn; see [Home.Client]
	Redo     []Record // undos that can be taken back, the next one last
	Warnings []string // one for each record that could not be read and was passed over
}

func readHistory(dir journal.Dir) (History, error) {
	records, skipped, err := dir.Records()
	if err != nil {
		return History{}, err
	}
	h := History{Warnings: skippedRecordWarnings(skipped)}
	for _, record := range records {
		h.replay(record)
	}
	return h, nil
}

func skippedRecordWarnings(skipped []error) (warnings []string) {
	for _, err := range skipped {
		warnings = append(warnings, fmt.Sprintf("a journal record was passed over: %v", err))
	}
	return warnings
}

// replay applies record to the undo and redo stacks. They are derived, so that no second file can disagree with the journal.
func (h *History) replay(record Record) {
	without := func(stack []Record, id int) []Record {
		return slices.DeleteFunc(stack, func(r Record) bool { return r.ID == id })
	}
	h.Clients = without(h.Clients, record.Undoes)
	switch {
	case record.By != ByCairn:
	case record.Erased:
		h.Undo, h.Redo = without(h.Undo, record.Undoes), without(h.Redo, record.Redoes)
	case record.Undoes != 0:
		h.Undo, h.Redo = without(h.Undo, record.Undoes), append(h.Redo, record)
	case record.Redoes != 0:
		h.Undo, h.Redo = append(h.Undo, record), without(h.Redo, record.Redoes)
	case record.Client != "":
		h.Clients = append(h.Clients, record)
	default:
		h.Undo, h.Redo = append(h.Undo, record), nil
	}
}
