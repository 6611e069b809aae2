package history

import (
	"slices"
	"strings"
	"time"

	"cairn/store/guard"
	"cairn/store/memory"
)

// versionBuilder applies events in order and tracks what each file is believed to hold. A snapshot that differs from
// the tracked state becomes a version of its own.
type versionBuilder struct {
	versions []Version
	entries  map[memory.Target][]string
	observed map[memory.Target]bool
	states   map[string]bool     // every state that a file has been in
	written  map[string][]string // the entries that each session writes
}

// buildVersions returns a version for each event and revision, oldest first. Many change nothing.
func buildVersions(events []event, revisions []memory.Revision) []Version {
	byTime := func(a, b event) int { return a.at.Compare(b.at) }
	slices.SortStableFunc(events, byTime)
	alignCalls(events, revisions)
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

	c := versionBuilder{entries: map[memory.Target][]string{}, observed: map[memory.Target]bool{}}
	c.states, c.written = map[string]bool{}, map[string][]string{}
	for _, e := range events {
		for _, s := range e.steps {
			c.written[e.By] = append(c.written[e.By], splitEntries(s.text)...)
		}
	}
	for _, e := range events {
		c.apply(e)
	}
	return c.versions
}

func (c *versionBuilder) apply(e event) {
	v, before := e.Version, c.entries[e.Target]
	switch {
	case len(e.steps) > 0:
		v.entries, v.Fragments = applySteps(before, e.steps)
		v.reworded = !slices.ContainsFunc(e.steps, func(s step) bool { return s.action == actionRemove })
	case e.prompt != "":
		v.entries = c.promptEntries(e)
		if !c.isCurrent(e, v.entries) {
			return
		}
	}
	v.Added, v.Removed = difference(v.entries, before), difference(before, v.entries)
	if len(e.steps) == 0 && !c.observed[v.Target] {
		c.observed[v.Target], v.Summary = true, "First seen"
		c.backfill(v)
	}
	c.entries[v.Target], c.states[stateKey(v.Target, v.entries)] = v.entries, true
	c.versions = append(c.versions, v)
}

// backfill adds the entries of a file's first snapshot to the earlier versions, so that restoring one does not drop
// them.
func (c *versionBuilder) backfill(first Version) {
	for i, v := range c.versions {
		if v.Target == first.Target {
			c.versions[i].entries = append(difference(first.Added, v.entries), v.entries...)
		}
	}
}

// promptEntries returns the entries of a prompt, with each "[BLOCKED: " notice replaced by the entry that it hides.
func (c *versionBuilder) promptEntries(e event) []string {
	isNotice := func(entry string) bool { return strings.HasPrefix(entry, blockedMark) }
	if !slices.ContainsFunc(e.entries, isNotice) {
		return e.entries
	}
	hidden := slices.DeleteFunc(difference(c.entries[e.Target], e.entries), func(entry string) bool {
		return guard.OldScanner.HiddenReason(entry) == "" && guard.CurrentScanner.HiddenReason(entry) == "" // either may have made the prompt
	})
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

// isCurrent reports whether a prompt shows the file as it was when its session started. An inherited prompt shows an
// earlier state, and one rebuilt after the session's own writes a later one.
func (c *versionBuilder) isCurrent(e event, entries []string) bool {
	return !c.states[stateKey(e.Target, entries)] && !slices.ContainsFunc(difference(entries, c.entries[e.Target]), func(entry string) bool {
		return slices.Contains(c.written[e.prompt], entry)
	})
}

func stateKey(target memory.Target, entries []string) string {
	return string(target) + delimiter + strings.Join(entries, delimiter)
}

// applySteps returns entries after a call's steps, and the old text of each step that matches no known entry.
func applySteps(entries []string, steps []step) (after, fragments []string) {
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
		after = slices.Insert(after, at, difference(splitEntries(s.text), after)...)
	}
	return after, fragments
}
