package history

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// maxTimestampLag is how much later than a write its message may be dated: the agent stores messages when the turn
// ends.
const maxTimestampLag = time.Hour

// event is a change to a file, or a snapshot of the whole file, whose time is known.
type event struct {
	Version                   // entries is the snapshot; Added and Removed are filled in later
	at      time.Time         // its place in the order of events
	write   *write            // set for a tool call
	replyTo sessions.Call     // set for the entries that a tool's reply lists
	record  []memory.Revision // set for a change made through cairn
	outside *memory.Revision  // set for any other change in the journal
	namedAt time.Time         // the time that the file gives with its source, if any
}

// shown returns the entries that e shows or writes.
func (e event) shown() []string {
	if e.write == nil {
		return e.entries
	}
	var texts []string
	for _, s := range e.write.Steps {
		texts = append(texts, splitEntries(s.Text)...)
	}
	return texts
}

// versionName derives a name from what identifies an event, so that it does not depend on any other.
func versionName(identity ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, identity...))
	return fmt.Sprintf("%x", sum[:4])
}

// snapshotEvent is a sight of a file. What differs from the last one changed at some time between the two.
func snapshotEvent(name string, target memory.Target, when sessions.Time, summary string, entries []string) event {
	return event{
		at:      when.Time,
		Version: Version{Name: name, Target: target, Time: when, TimeUnknown: true, By: store.ByOutside, Summary: summary, entries: entries},
	}
}

// orderEvents returns the events of the agent's writes, the replies to its calls and the journal, oldest first.
func orderEvents(writes []*write, replies []event, revisions []memory.Revision) []event {
	var events []event
	for _, w := range writes {
		events = append(events, event{at: cmp.Or(w.at, w.Time), write: w, Version: Version{
			Name: w.Version, Target: w.Target, Time: sessions.Time{Time: w.Time}, By: w.SessionID, SessionID: w.SessionID,
			Summary: "Written by the agent", MessageID: w.MessageID, Unconfirmed: w.Unconfirmed, SessionDeleted: w.deleted,
			WholeFile: w.overwrote, texts: w.texts,
		}})
	}
	events = append(events, replies...)
	// The calls of one turn may share a time, and then the messages give their order.
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.message(), b.message())) })
	alignCalls(events, revisions)
	records, latest := map[int][]memory.Revision{}, map[memory.Target]time.Time{}
	for _, r := range revisions {
		records[r.ID] = append(records[r.ID], r)
	}
	for _, r := range revisions {
		// The journal's own order holds for each file, even if the clock has been set back.
		if r.Time.After(latest[r.Target]) {
			latest[r.Target] = r.Time
		}
		for _, e := range revisionEvents(r, records[r.ID]) {
			e.at = latest[r.Target]
			events = append(events, e)
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	return events
}

// message returns the id of the message whose call e comes from.
func (e event) message() int64 { return cmp.Or(e.MessageID, e.replyTo.MessageID) }

// revisionEvents converts a revision of a journal record to events. A change made by cairn is preceded by a snapshot of
// the file before it.
func revisionEvents(r memory.Revision, record []memory.Revision) []event {
	when := sessions.Time{Time: r.Time}
	file, texts := string(r.Target), (*memory.Rewrite)(nil)
	if r.OldText+r.NewText != "" { // such a file's target depends on the project
		file, texts = r.Path, &memory.Rewrite{Old: r.OldText, New: r.NewText}
	}
	name := versionName("journal", r.ID, file, r.Time.UnixNano())
	if r.ID == 0 {
		name = versionName("unrecorded", file, r.After)
	}
	after := snapshotEvent(name, r.Target, when, r.Summary, r.After)
	if !r.First {
		after.texts = texts
	}
	after.text = r.NewText
	after.TimeUnknown = r.First // otherwise the journal has the time at which the file was written
	if r.By == store.ByOutside {
		after.outside = &r
		return []event{after}
	}
	after.By, after.Client, after.alwaysListed, after.record = r.By, r.Client, !r.Erased, record
	return []event{snapshotEvent(versionName("before", name), r.Target, when, "Seen before a change in cairn", r.Before), after}
}

// alignCalls dates each tool call no later than the journal's record of the same change, so that the change is
// credited to the call and listed once.
func alignCalls(events []event, revisions []memory.Revision) {
	type claim struct {
		revision    int
		quote, text string
	}
	claimed := map[claim]bool{}
	for i, e := range events {
		if e.write == nil || !e.write.at.IsZero() || len(e.write.Steps) == 0 {
			continue
		}
		last, nearest := e.write.Steps[len(e.write.Steps)-1], -1
		for j, r := range revisions {
			if r.Target != e.Target || r.By != store.ByOutside || e.at.Sub(r.Time) > maxTimestampLag || claimed[claim{j, last.Quote, last.Text}] {
				continue
			}
			if (nearest < 0 || e.at.Sub(r.Time).Abs() < e.at.Sub(revisions[nearest].Time).Abs()) && showsStep(r, last) {
				nearest = j
			}
		}
		if nearest < 0 {
			continue
		}
		claimed[claim{nearest, last.Quote, last.Text}] = true
		// Move the session's earlier events too, to keep their order.
		for k, seen := i, revisions[nearest].Time; k >= 0 && events[k].at.After(seen); k-- {
			if cmp.Or(events[k].SessionID, events[k].replyTo.SessionID) == e.SessionID {
				events[k].at, events[k].Time.Time = seen, seen
			}
		}
	}
}

func showsStep(r memory.Revision, s step) bool {
	if s.Text != "" {
		return slices.Contains(r.After, s.Text) && !slices.Contains(r.Before, s.Text)
	}
	return slices.ContainsFunc(r.Before, func(entry string) bool {
		return (entry == s.Entry || s.Entry == "" && s.quotes(entry)) && !slices.Contains(r.After, entry)
	})
}
