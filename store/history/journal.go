package history

import (
	"slices"

	"cairn/store/memory"
	"cairn/store/sessions"
)

// journalTexts returns every entry that the journal or the files hold.
func journalTexts(revisions []memory.Revision) map[string]bool {
	texts := map[string]bool{}
	for _, r := range revisions {
		for _, entry := range slices.Concat(r.Before, r.After) {
			texts[entry] = true
		}
	}
	return texts
}

// applyEdit records what a change made through cairn did to one file. The record has a revision of each file that it changed.
func (r *replayer) applyEdit(record []memory.Revision, target memory.Target) {
	for _, rev := range record {
		if rev.Target != target {
			continue
		}
		gone := difference(rev.Before, rev.After)
		for _, text := range difference(rev.After, rev.Before) {
			r.recordAdded(record, rev, text, predecessorAmong(gone, rev, text))
		}
		for _, text := range gone {
			r.state(target, text).undone = rev.Reverts
		}
	}
}

// recordAdded records a text that cairn added to a file, in the place of old if that is not "".
func (r *replayer) recordAdded(record []memory.Revision, rev memory.Revision, text, old string) {
	source := slices.IndexFunc(record, func(from memory.Revision) bool {
		return slices.Contains(from.Before, text) && !slices.Contains(from.After, text)
	})
	o, key := Origin{Time: sessions.Time{Time: rev.Time.UTC()}, Client: rev.Client}, entryKey{rev.Target, text}
	if r.prompts.predatesRecord(key) {
		r.state(rev.Target, text)
	}
	var previous *entryState
	switch known := r.states[key]; {
	case known != nil && rev.Reverts:
		return
	case source >= 0:
		o.Action, previous = actionMove, r.state(record[source].Target, text)
	case known != nil && (old == "" || !known.undone || !known.writtenInCairn()):
		o.Action, previous = actionRestore, known
	case old != "":
		o.Action, o.Replaced, previous = actionReplace, old, r.state(rev.Target, old)
	default:
		o.Action = actionAdd
	}
	r.put(rev.Target, text, o, previous)
}

// writtenInCairn reports whether w was typed in cairn, rather than moved or brought back.
func (w *entryState) writtenInCairn() bool {
	return w.origin != nil && w.origin.SessionID == "" && (w.origin.Action == actionAdd || w.origin.Action == actionReplace)
}

// predecessor returns the entry that text was edited from, or "": the only removed entry if text took its position, or
// else the removed entry that shares the most words.
func predecessor(r memory.Revision, text string) string {
	return predecessorAmong(difference(r.Before, r.After), r, text)
}

// predecessorAmong is [predecessor] for a caller that has the removed entries already.
func predecessorAmong(gone []string, r memory.Revision, text string) string {
	words := terms(text)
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
