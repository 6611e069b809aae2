package history

import (
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/memory"
)

// entryState is what the replay knows about one text that an entry has had.
type entryState struct {
	text     string
	origin   *Origin     // nil if no write of it is on record
	previous *entryState // what it replaced
	seen     Observation // the first snapshot that held it, if it has no origin
	undone   bool        // an undo took it out, so the same text may yet be made from another entry
}

// entryKey identifies a text in one file.
type entryKey struct {
	target memory.Target
	text   string
}

// replayer applies the events in order. It tracks what each file held, which gives the versions, and which write made
// each text, which gives the origins. A replace call records only a few words of the old entry, so only a replay can
// tell which entry that was.
type replayer struct {
	versions []Version // oldest first, after those that may be of any age; many change nothing
	entries  map[memory.Target][]string
	states   map[entryKey]*entryState
	observed map[memory.Target]bool // a snapshot of the file has been applied
	prompts  promptIndex
}

// replay applies events, which are in order. It completes their steps with the whole entries that they changed.
func replay(events []event, prompts []snapshot) *replayer {
	r := &replayer{
		entries: map[memory.Target][]string{}, states: map[entryKey]*entryState{}, observed: map[memory.Target]bool{},
		prompts: indexPrompts(prompts, events),
	}
	lastCall, called := map[memory.Target]time.Time{}, map[memory.Target]bool{} // called: since the last snapshot
	for _, e := range events {
		v, before := e.Version, r.entries[e.Target]
		if e.write != nil {
			before, lastCall[e.Target] = r.applyWrite(e.write, &v), e.at
			if v.texts != nil {
				v.text = v.texts.New
			}
		} else {
			r.applySnapshot(e)
			// The journal dates an outside change by the file's last write. If that was a call's, the rest may be older.
			v.TimeUnknown = v.TimeUnknown || v.By == store.ByOutside && !v.Probable && e.at.Sub(lastCall[e.Target]) < time.Minute
		}
		v.Added, v.Removed = difference(v.entries, before), difference(before, v.entries)
		// A snapshot after calls repeats what they did.
		if len(v.Added)+len(v.Removed) == 0 && v.texts != nil && e.record == nil && (e.write != nil || !called[e.Target]) {
			v.Added, v.Removed = v.texts.Moves()
			v.moved = true
		}
		called[e.Target] = e.write != nil
		if v.before = r.entries[e.Target]; e.write != nil && e.write.before != nil {
			v.before = e.write.before
		}
		at := len(r.versions)
		if e.write == nil && !r.observed[v.Target] {
			r.observed[v.Target], v.Summary, v.TimeUnknown, v.First = true, "First seen", true, true
			r.backfill(v)
			if len(v.Removed) == 0 && !v.Probable {
				at = 0 // its entries may be of any age, so they must not pass for news
			}
		}
		r.entries[v.Target], r.versions = v.entries, slices.Insert(r.versions, at, v)
	}
	r.versions = append(r.promptOnly(), r.versions...)
	return r
}

// state returns the state of a text, which it creates if need be.
func (r *replayer) state(target memory.Target, text string) *entryState {
	key := entryKey{target, text}
	if r.states[key] == nil {
		r.states[key] = &entryState{text: text, seen: r.prompts.seen[key]}
	}
	return r.states[key]
}

// put records a text as newly written.
func (r *replayer) put(target memory.Target, text string, o Origin, previous *entryState) {
	o.Text, o.Target = text, target
	r.states[entryKey{target, text}] = &entryState{text: text, origin: &o, previous: previous}
}

func (r *replayer) applySnapshot(e event) {
	if e.record != nil {
		r.applyEdit(e.record, e.Target)
		return
	}
	if e.Probable {
		r.applyProbable(e)
		return
	}
	for _, text := range difference(e.entries, r.entries[e.Target]) {
		if s := r.state(e.Target, text); s.seen.Time.IsZero() || s.seen.Time.After(e.Time.Time) {
			s.seen = Observation{Time: e.Time}
		}
	}
}

// backfill adds the entries of a file's first snapshot to the earlier versions, so that restoring one does not drop
// them.
func (r *replayer) backfill(first Version) {
	for i, v := range r.versions {
		if v.Target == first.Target {
			r.versions[i].entries = append(difference(first.Added, v.entries), v.entries...)
		}
	}
}

// applyWrite fills in v from an agent's write. It returns the entries before it: those that were tracked, and those that
// the write shows to have been there.
func (r *replayer) applyWrite(w *write, v *Version) (before []string) {
	before, v.entries, v.reworded = slices.Clone(r.entries[w.Target]), slices.Clone(r.entries[w.Target]), true
	had := setOf(before)
	for i := range w.Steps {
		s := &w.Steps[i]
		at := w.place(s.Text, v.entries, had)
		var old *entryState
		r.complete(w, s, v.entries)
		switch {
		case s.Entry != "":
			old = r.state(w.Target, s.Entry)
			if j := slices.Index(v.entries, s.Entry); j >= 0 {
				v.entries, at = slices.Delete(v.entries, j, j+1), j
			} else if !slices.Contains(before, s.Entry) {
				before = append(before, s.Entry)
			}
		case s.Quote != "":
			v.Fragments = append(v.Fragments, s.Quote)
		}
		o := w.origin(*s)
		texts := splitEntries(s.Text) // the agent accepts a text with separators, and reads it back as several
		for _, text := range texts {
			switch {
			case s.Action == actionAdd && r.wasThere(w, text, v.entries):
			case text != s.Entry:
				r.put(w.Target, text, o, old)
			case old.origin == nil:
				r.put(w.Target, text, o, nil)
			}
		}
		v.entries = slices.Insert(v.entries, at, difference(texts, v.entries)...)
		v.reworded = v.reworded && s.Action != actionRemove
	}
	return before
}

// place returns where among entries w put a new one: before the first that followed it and that the file had, or at the end.
func (w *write) place(text string, entries []string, had map[string]bool) int {
	for _, next := range w.after[slices.Index(w.after, text)+1:] {
		if !had[next] {
			continue
		}
		if at := slices.Index(entries, next); at >= 0 {
			return at
		}
	}
	return len(entries)
}

// wasThere reports whether adding text to entries wrote nothing, which the tool does not report in a batch.
func (r *replayer) wasThere(w *write, text string, entries []string) bool {
	if w.Added || !slices.Contains(entries, text) {
		return false
	}
	o := r.state(w.Target, text).origin
	return o == nil || !o.Unconfirmed || w.Unconfirmed
}

// complete finds the entry that a step changed, unless the tool's result named it, and what a patch made of it.
func (r *replayer) complete(w *write, s *step, entries []string) {
	if s.Entry == "" && s.Quote != "" {
		s.Entry = r.match(w, *s, entries)
	}
	if s.Text == "" && s.patch != nil {
		if text, err := s.patch.Apply(s.Entry); err == nil {
			s.Text = trim(text)
		}
	}
}

// match returns the entry that a step changed, or "" if that is not known. The tool refuses a quote that matches two
// entries, so all that match but one must have been gone by then.
func (r *replayer) match(w *write, s step, entries []string) string {
	if slices.Contains(entries, s.Quote) {
		return s.Quote
	}
	held := r.prompts.heldAt(w)
	var tracked, untracked []string
	for _, entry := range entries {
		if s.quotes(entry) {
			tracked = append(tracked, entry)
		}
	}
	for _, entry := range held {
		if key := (entryKey{w.Target, entry}); s.quotes(entry) && r.states[key] == nil && r.prompts.predatesRecord(key) {
			untracked = append(untracked, entry)
		}
	}
	// The session knows an entry from its prompt, or because it wrote it.
	known := slices.DeleteFunc(slices.Clone(tracked), func(entry string) bool {
		o := r.state(w.Target, entry).origin
		return !slices.Contains(held, entry) && (o == nil || o.SessionID != w.SessionID)
	})
	if r.observed[w.Target] && len(tracked) > 0 {
		untracked = nil // a snapshot has a time, and a prompt has none
	}
	switch {
	case len(known) > 0:
		return known[len(known)-1]
	case len(untracked) == 1:
		return untracked[0]
	case len(tracked) > 0:
		return tracked[len(tracked)-1]
	default:
		return ""
	}
}

// quotes reports whether entry holds the words by which s names its entry.
func (s step) quotes(entry string) bool {
	if s.patch != nil {
		_, err := s.patch.Apply(entry)
		return err == nil
	}
	return strings.Contains(entry, s.Quote)
}
