package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

// promptIndex is what stored prompts say of memory. A prompt may be inherited from an older session, or rewritten when
// its session is compressed or changes model, so it has no place in the order of events and dates no change. It shows
// only that a text was in its file at some time before the session was last used.
type promptIndex struct {
	snapshots []snapshot // by the start of their sessions
	bySession map[string]snapshot
	seen      map[entryKey]Observation // the earliest time by which each text was there
	recorded  map[entryKey]time.Time   // when an event first holds each text
}

func indexPrompts(snapshots []snapshot, events []event) promptIndex {
	p := promptIndex{snapshots, map[string]snapshot{}, map[entryKey]Observation{}, map[entryKey]time.Time{}}
	for _, s := range snapshots {
		p.bySession[s.sessionID] = s
		for _, b := range s.blocks {
			for _, text := range b.Entries {
				key := entryKey{b.Target, text}
				if first, ok := p.seen[key]; !strings.HasPrefix(text, blockedMark) && (!ok || s.until.Before(first.Time.Time)) {
					p.seen[key] = Observation{s.sessionID, s.until}
				}
			}
		}
	}
	for _, e := range slices.Backward(events) {
		for _, text := range e.shown() {
			p.recorded[entryKey{e.Target, text}] = e.at
		}
	}
	return p
}

// heldAt returns the entries in the prompt of the session that made w or, if it has none, of the last to start before w.
func (p promptIndex) heldAt(w *write) (entries []string) {
	s, ok := p.bySession[w.SessionID]
	if !ok {
		n, _ := slices.BinarySearchFunc(p.snapshots, w.Time, func(s snapshot, t time.Time) int { return s.started.Compare(t) })
		if n == 0 {
			return nil
		}
		s = p.snapshots[n-1]
	}
	for _, b := range s.blocks {
		if b.Target == w.Target {
			entries = b.Entries
		}
	}
	return entries
}

// predatesRecord reports whether a prompt held a text before any event did. If not, the prompt may have been rewritten
// after the text was.
func (p promptIndex) predatesRecord(key entryKey) bool {
	seen, inPrompt := p.seen[key]
	first, recorded := p.recorded[key]
	return inPrompt && (!recorded || seen.Time.Before(first))
}

// promptOnly returns an undated version for each entry that a prompt holds and no event does. The last event is the file
// as it is now, so such an entry is gone.
func (r *replayer) promptOnly() (versions []Version) {
	for key := range r.prompts.seen {
		if r.states[key] != nil {
			continue
		}
		r.state(key.target, key.text)
		versions = append(versions, Version{
			Name: versionName("gone", key.target, key.text), Target: key.target, By: store.ByOutside, TimeUnknown: true,
			Summary: "Seen only in a conversation's prompt", Removed: []string{key.text},
		})
	}
	seen := func(v Version) time.Time { return r.prompts.seen[entryKey{v.Target, v.Removed[0]}].Time.Time }
	slices.SortFunc(versions, func(a, b Version) int { return cmp.Or(seen(a).Compare(seen(b)), strings.Compare(a.Name, b.Name)) })
	return versions
}
