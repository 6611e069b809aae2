package history

import (
	"slices"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// record is one record of cairn's journal: a revision of one file, or of both.
type record []memory.Revision

func readRecords(mem *memory.Store) ([]record, error) {
	revisions, _, err := mem.Revisions() // an unreadable record is just another gap
	var records []record
	for i, r := range revisions {
		if r.ID == 0 {
			break // the files as they are now, which says nothing of their past
		}
		if i == 0 || r.ID != revisions[i-1].ID {
			records = append(records, nil)
		}
		records[len(records)-1] = append(records[len(records)-1], r)
	}
	return records, err
}

// applyRecord applies one record of the journal.
func (l *replayer) applyRecord(rec record) {
	at := sessions.Time{Time: rec[0].Time.UTC()}
	if rec[0].By != store.ByCairn { // an outside change, perhaps journalled before its tool call was stored
		for _, r := range rec {
			l.observe(r.Target, r.After, Observation{Time: at})
		}
		return
	}
	for _, r := range rec {
		l.observe(r.Target, r.Before, Observation{Time: at})
	}
	for _, r := range rec {
		for _, text := range difference(r.After, r.Before) {
			l.recordAdded(rec, r, text, Origin{Time: at, Client: r.Client})
		}
		for _, text := range difference(r.Before, r.After) {
			w := l.files[r.Target][text]
			w.presence, w.undone = removed, r.Reverts
		}
	}
}

// recordAdded records a text that cairn added to a file.
func (l *replayer) recordAdded(rec record, r memory.Revision, text string, o Origin) {
	source := slices.IndexFunc(rec, func(from memory.Revision) bool {
		return slices.Contains(difference(from.Before, from.After), text)
	})
	var previous *entryState
	switch known, old := l.files[r.Target][text], predecessor(r, text); {
	case known != nil && r.Reverts:
		known.presence = present
		return
	case source >= 0:
		o.Action, previous = actionMove, l.files[rec[source].Target][text]
	case known != nil && (old == "" || !known.undone || !known.writtenInCairn()):
		o.Action, previous = actionRestore, known
	case old != "":
		o.Action, o.Replaced, previous = actionReplace, old, l.files[r.Target][old]
	default:
		o.Action = actionAdd
	}
	l.put(r.Target, text, o, previous)
}

// writtenInCairn reports whether w was typed in cairn, rather than moved or brought back.
func (w *entryState) writtenInCairn() bool {
	return w.origin != nil && w.origin.SessionID == "" && (w.origin.Action == actionAdd || w.origin.Action == actionReplace)
}

// predecessor returns the entry that text was edited from, or "": the only removed entry if text took its position, or
// else the removed entry that shares the most words.
func predecessor(r memory.Revision, text string) string {
	gone, words := difference(r.Before, r.After), terms(text)
	if len(gone) == 1 && len(r.Before) == len(r.After) && slices.Index(r.Before, gone[0]) == slices.Index(r.After, text) {
		return gone[0]
	}
	best, most := "", 0
	for _, old := range gone {
		had := terms(old)
		if shared := len(words) - len(difference(words, had)); shared > most && 2*shared >= min(len(words), len(had)) {
			best, most = old, shared
		}
	}
	return best
}
