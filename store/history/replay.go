package history

import (
	"cmp"
	"strings"
	"time"

	"cairn/store/memory"
)

// A replace call records only a few words of the old entry, so that entry can be identified only by replaying the
// earlier writes. The writes have gaps, because conversations get deleted and files get edited by hand. Stored prompts
// fill the gaps, but count for less than a write: a prompt may have been rebuilt after its session started, or
// inherited from an older session.

// presence is how likely a text is to be in its file at one point of the replay, least likely first.
type presence int

const (
	removed    presence = iota // a write removed it
	reappeared                 // a write removed it, but a later snapshot has it
	missing                    // the last snapshot lacks it
	present
)

// entryState is what the replay knows about one text that an entry has had.
type entryState struct {
	text     string
	origin   *Origin     // nil if it is known only from snapshots
	previous *entryState // what it replaced
	seen     Observation // the first observation, if it has no origin
	presence presence
	undone   bool // an undo took it out, so the same text may yet be made from another entry
	seq      int  // the replay step that last wrote or observed it
}

// replayer holds the latest state of each text in each file.
type replayer struct {
	files map[memory.Target]map[string]*entryState
	seq   int
}

// replay merges the three sources by time. Each keeps its own order, because clocks can step back.
func replay(targets []memory.Target, writes []write, snapshots []snapshot, records []record) *replayer {
	l := &replayer{files: map[memory.Target]map[string]*entryState{}}
	for _, target := range append(targets, memory.Notes, memory.Profile) { // the two that stored prompts and tool calls name
		l.files[target] = map[string]*entryState{}
	}
	observeUntil := func(t time.Time) {
		for ; len(snapshots) > 0 && !snapshots[0].time.After(t); snapshots = snapshots[1:] {
			for _, b := range snapshots[0].blocks {
				l.observe(b.Target, b.Entries, Observation{snapshots[0].sessionID, snapshots[0].time})
			}
		}
	}
	catchUp := func(t time.Time) {
		for ; len(records) > 0 && !records[0][0].Time.After(t); records = records[1:] {
			observeUntil(records[0][0].Time)
			l.applyRecord(records[0])
		}
		observeUntil(t)
	}
	for _, w := range writes {
		catchUp(w.Time.Time)
		for _, s := range w.steps {
			l.apply(w, s)
		}
	}
	catchUp(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
	return l
}

// observe records that a file held exactly these entries.
func (l *replayer) observe(target memory.Target, entries []string, at Observation) {
	l.seq++
	file := l.files[target]
	for _, text := range entries {
		w := file[text]
		switch {
		case w == nil:
			w = &entryState{text: text, seen: at, presence: present}
			file[text] = w
		case w.presence <= reappeared:
			w.presence = reappeared
		default:
			w.presence = present
		}
		w.seq = l.seq
	}
	for _, w := range file {
		if w.presence == present && w.seq != l.seq {
			w.presence = missing
		}
	}
}

// put records a text as newly written.
func (l *replayer) put(target memory.Target, text string, o Origin, previous *entryState) {
	l.seq++
	o.Text, o.Target = text, target
	l.files[target][text] = &entryState{text: text, origin: &o, previous: previous, presence: present, seq: l.seq}
}

// apply applies one step of an agent's write.
func (l *replayer) apply(w write, s step) {
	var old *entryState
	if s.action != actionAdd {
		if old = l.match(w.target, s); old != nil {
			old.presence = removed
		}
	}
	o := Origin{
		SessionID: w.SessionID, MessageID: w.MessageID, Time: w.Time, Action: s.action,
		Replaced: s.old, Unconfirmed: w.unconfirmed, Undone: w.Undone,
	}
	if old != nil {
		o.Replaced = old.text
	}
	for _, text := range splitEntries(s.text) { // the agent accepts a text with separators, and reads it back as several
		switch known := l.files[w.target][text]; {
		case known != nil && known == old && known.origin != nil:
			known.presence = present
		case known != nil && known == old:
			l.put(w.target, text, o, nil)
		case known != nil && s.action == actionAdd && w.wasNoOp(known):
		default:
			l.put(w.target, text, o, old)
		}
	}
}

// wasNoOp reports whether adding a known text wrote nothing, which the tool does not report in a batch.
func (w write) wasNoOp(known *entryState) bool {
	switch {
	case known.presence != present || strings.Contains(w.Result, `"Entry added`):
		return false
	case known.origin == nil: // observed, but perhaps in a prompt rebuilt after this write
		return known.seen.SessionID != "" && known.seen.SessionID != w.SessionID
	default:
		return !known.origin.Unconfirmed || w.unconfirmed
	}
}

// match returns the entry that a step most likely changed, or nil. The tool refuses text that matches two entries, so
// all candidates but one must have been gone by then.
func (l *replayer) match(target memory.Target, s step) *entryState {
	var best *entryState
	for _, w := range l.files[target] {
		if w.presence == removed || !strings.Contains(w.text, s.old) {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(w.rank(s), best.rank(s)), w.seq-best.seq, strings.Compare(w.text, best.text)) > 0 {
			best = w
		}
	}
	return best
}

// rank scores w as the entry that s changed. The step's new text ranks last, unless a write put it there.
func (w *entryState) rank(s step) presence {
	if w.text == s.text && w.origin == nil {
		return removed
	}
	return w.presence
}
