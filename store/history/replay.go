package history

import (
	"cmp"
	"strings"
	"time"

	"cairn/store/memory"
)

// A replacement records only a few words of the entry that it replaced, so the entry can be known only
// by replaying what came before. The record has holes: conversations are deleted, and files are edited
// by hand. Stored prompts fill them, but are weaker evidence than a write, because a prompt may have
// been rebuilt since its session started, or inherited from an older one.

// standing is how likely a text is to be in its file, at one point of the replay.
type standing int

const (
	removed  standing = iota // a write took it out
	returned                 // a write took it out, and a later sighting has it
	missed                   // the last sighting lacks it
	present
)

// wording is one text that an entry has had.
type wording struct {
	text     string
	origin   *Origin  // nil if it was only ever sighted
	previous *wording // what it replaced
	seen     Sighting // the first, if it has no origin
	standing standing
	undone   bool // an undo took it out, so the same text may yet be made from another entry
	turn     int  // when it was last written or sighted, counted in steps of the replay
}

// ledger holds the latest wording with each text, for each file.
type ledger struct {
	files map[memory.Target]map[string]*wording
	turn  int
}

// replay plays the three records in the order of time, keeping each in its own order, since clocks
// step back.
func replay(writes []write, snapshots []snapshot, records []record) *ledger {
	l := &ledger{files: map[memory.Target]map[string]*wording{}}
	for _, target := range memory.Targets() {
		l.files[target] = map[string]*wording{}
	}
	sightUntil := func(t time.Time) {
		for ; len(snapshots) > 0 && !snapshots[0].time.After(t); snapshots = snapshots[1:] {
			for _, b := range snapshots[0].blocks {
				l.sight(b.Target, b.Entries, Sighting{snapshots[0].sessionID, snapshots[0].time})
			}
		}
	}
	catchUp := func(t time.Time) {
		for ; len(records) > 0 && !records[0][0].Time.After(t); records = records[1:] {
			sightUntil(records[0][0].Time)
			l.revise(records[0])
		}
		sightUntil(t)
	}
	for _, w := range writes {
		catchUp(w.Time.Time)
		for _, s := range w.steps {
			l.play(w, s)
		}
	}
	catchUp(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
	return l
}

// sight notes that a file held just these entries.
func (l *ledger) sight(target memory.Target, entries []string, at Sighting) {
	l.turn++
	file := l.files[target]
	for _, text := range entries {
		w := file[text]
		switch {
		case w == nil:
			w = &wording{text: text, seen: at, standing: present}
			file[text] = w
		case w.standing <= returned:
			w.standing = returned
		default:
			w.standing = present
		}
		w.turn = l.turn
	}
	for _, w := range file {
		if w.standing == present && w.turn != l.turn {
			w.standing = missed
		}
	}
}

// put records a text as newly written.
func (l *ledger) put(target memory.Target, text string, o Origin, previous *wording) {
	l.turn++
	o.Text, o.Target = text, target
	l.files[target][text] = &wording{text: text, origin: &o, previous: previous, standing: present, turn: l.turn}
}

// play applies one step of the agent's.
func (l *ledger) play(w write, s step) {
	var old *wording
	if s.action != actionAdd {
		if old = l.match(w.target, s); old != nil {
			old.standing = removed
		}
	}
	o := Origin{
		SessionID: w.SessionID, MessageID: w.MessageID, Time: w.Time, Action: s.action,
		Unconfirmed: w.unconfirmed, Undone: w.Undone,
	}
	if old == nil {
		o.Replaced = s.old
	} else {
		o.Replaced = old.text
	}
	for _, text := range entriesIn(s.text) { // the agent accepts a text with separators, and reads it back as several
		switch known := l.files[w.target][text]; {
		case known != nil && known == old && known.origin != nil:
			known.standing = present
		case known != nil && known == old:
			l.put(w.target, text, o, nil)
		case known != nil && s.action == actionAdd && w.repeats(known):
		default:
			l.put(w.target, text, o, old)
		}
	}
}

// repeats reports whether adding a known text wrote nothing. In a batch the tool does not say so.
func (w write) repeats(known *wording) bool {
	switch {
	case known.standing != present || strings.Contains(w.Result, `"Entry added`):
		return false
	case known.origin == nil: // sighted, but perhaps in a prompt that was rebuilt after this very write
		return known.seen.SessionID != "" && known.seen.SessionID != w.SessionID
	default:
		return !known.origin.Unconfirmed || w.unconfirmed
	}
}

// match returns the entry that a step most likely changed, or nil. The tool refuses words that two
// entries hold, so of several candidates all but one had gone by then.
func (l *ledger) match(target memory.Target, s step) *wording {
	var best *wording
	for _, w := range l.files[target] {
		if w.standing == removed || !strings.Contains(w.text, s.old) {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(w.claim(s), best.claim(s)), w.turn-best.turn, strings.Compare(w.text, best.text)) > 0 {
			best = w
		}
	}
	return best
}

// claim ranks w as the entry that s changed. The new text itself comes last, unless a write put it there.
func (w *wording) claim(s step) standing {
	if w.text == s.text && w.origin == nil {
		return removed
	}
	return w.standing
}
