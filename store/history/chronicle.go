package history

import (
	"slices"
	"strings"
	"time"

	"cairn/store/guard"
	"cairn/store/memory"
)

// chronicle plays events in order, keeping what each file is believed to hold. Whatever a sight of a
// file shows that the events before it do not explain is a change of its own.
type chronicle struct {
	versions []Version
	entries  map[memory.Target][]string
	sighted  map[memory.Target]bool
	states   map[string]bool     // every state that a file has been in
	written  map[string][]string // the entries that each session writes
}

// chronicleOf returns a version for each event and revision, oldest first. Many change nothing.
func chronicleOf(events []event, revisions []memory.Revision) []Version {
	byTime := func(a, b event) int { return a.at.Compare(b.at) }
	slices.SortStableFunc(events, byTime)
	align(events, revisions)
	latest := map[memory.Target]time.Time{}
	for _, r := range revisions {
		// The journal's own order holds for each file, even if the clock has been set back.
		if r.Time.After(latest[r.Target]) {
			latest[r.Target] = r.Time
		}
		for _, e := range revisionEvents(r) {
			e.at = latest[r.Target]
			events = append(events, e)
		}
	}
	slices.SortStableFunc(events, byTime)

	c := chronicle{
		entries: map[memory.Target][]string{},
		sighted: map[memory.Target]bool{},
		states:  map[string]bool{},
		written: map[string][]string{},
	}
	for _, e := range events {
		for _, s := range e.steps {
			c.written[e.By] = append(c.written[e.By], entriesIn(s.text)...)
		}
	}
	for _, e := range events {
		c.play(e)
	}
	return c.versions
}

func (c *chronicle) play(e event) {
	v, before := e.Version, c.entries[e.Target]
	switch {
	case len(e.steps) > 0:
		v.entries, v.Fragments = perform(before, e.steps)
		v.reworded = !slices.ContainsFunc(e.steps, func(s step) bool { return s.action == actionRemove })
	case e.prompt != "":
		v.entries = c.unmasked(e)
		if !c.timely(e, v.entries) {
			return
		}
	}
	v.Added, v.Removed = lacking(v.entries, before), lacking(before, v.entries)
	if len(e.steps) == 0 && !c.sighted[v.Target] {
		c.sighted[v.Target], v.Summary = true, "First seen"
		c.backfill(v)
	}
	c.entries[v.Target], c.states[stateKey(v.Target, v.entries)] = v.entries, true
	c.versions = append(c.versions, v)
}

// backfill gives earlier versions the entries that a first sight reveals, lest restoring one drop them.
func (c *chronicle) backfill(first Version) {
	for i, v := range c.versions {
		if v.Target == first.Target {
			c.versions[i].entries = append(lacking(first.Added, v.entries), v.entries...)
		}
	}
}

// unmasked returns the entries of a prompt, with those that the agent hid in the place of its notices.
func (c *chronicle) unmasked(e event) []string {
	isNotice := func(entry string) bool { return strings.HasPrefix(entry, blockedMark) }
	if !slices.ContainsFunc(e.entries, isNotice) {
		return e.entries
	}
	hidden := slices.DeleteFunc(lacking(c.entries[e.Target], e.entries), func(entry string) bool { return guard.HiddenReason(entry) == "" })
	var entries []string
	for _, entry := range e.entries {
		if !isNotice(entry) {
			entries = append(entries, entry)
		} else if len(hidden) > 0 {
			entries, hidden = append(entries, hidden[0]), hidden[1:]
		}
	}
	return entries
}

// timely reports whether a prompt shows the file as it was when its session started. It may instead
// be inherited, and so show an earlier state, or rebuilt after the session's own writes.
func (c *chronicle) timely(e event, entries []string) bool {
	return !c.states[stateKey(e.Target, entries)] && !slices.ContainsFunc(lacking(entries, c.entries[e.Target]), func(entry string) bool {
		return slices.Contains(c.written[e.prompt], entry)
	})
}

func stateKey(target memory.Target, entries []string) string {
	return string(target) + delimiter + strings.Join(entries, delimiter)
}

// perform returns entries after the steps of a call, and the words of those that match no known entry.
func perform(entries []string, steps []step) (after, fragments []string) {
	after = slices.Clone(entries)
	for _, s := range steps {
		at := len(after)
		if s.old != "" {
			if i := slices.IndexFunc(after, func(entry string) bool { return strings.Contains(entry, s.old) }); i >= 0 {
				after, at = slices.Delete(after, i, i+1), i
			} else {
				fragments = append(fragments, s.old)
			}
		}
		after = slices.Insert(after, at, lacking(entriesIn(s.text), after)...)
	}
	return after, fragments
}
