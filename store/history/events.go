package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// maxTimestampLag is how much later than a write its message may be dated: the agent stores messages when the turn
// ends.
const maxTimestampLag = time.Hour

// event is a change to a file, or a snapshot of the whole file.
type event struct {
	Version           // entries is the snapshot; Added and Removed are filled in later
	at      time.Time // its place in the order of events
	steps   []step    // of a tool call
	prompt  string    // the session in whose system prompt the file was seen
}

// versionName derives a name from what identifies an event, so that it does not depend on any other.
func versionName(identity ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, identity...))
	return fmt.Sprintf("%x", sum[:4])
}

func snapshotEvent(name string, target memory.Target, when sessions.Time, summary string, entries []string) event {
	return event{
		at:      when.Time,
		Version: Version{Name: name, Target: target, Time: when, By: store.ByOutside, Summary: summary, entries: entries},
	}
}

// conversationEvents returns what stored prompts, tool calls and their replies say of memory.
func conversationEvents(ctx context.Context, db *sessions.DB) ([]event, error) {
	var events []event
	snapshots, promptErr := readSnapshots(ctx, db, math.MaxInt)
	for _, s := range snapshots {
		for _, b := range s.blocks {
			e := snapshotEvent(versionName("prompt", s.sessionID, b.Target), b.Target, s.time, "Seen at the start of a conversation", b.Entries)
			e.prompt = s.sessionID
			events = append(events, e)
		}
	}
	calls, err := db.Calls(ctx, "memory")
	for _, call := range calls {
		events = append(events, callEvents(call)...)
	}
	return events, cmp.Or(promptErr, err)
}

// callEvents returns the write that a call made, if any, and the entries that its reply lists.
func callEvents(call sessions.Call) (events []event) {
	name := versionName("call", call.SessionID, call.MessageID, call.ID, call.Arguments)
	w, wrote := decodeWrite(call)
	if wrote {
		events = append(events, event{at: call.Time.Time, steps: w.steps, Version: Version{
			Name: name, Target: w.target, Time: call.Time, By: call.SessionID, Summary: "Written by the agent",
			MessageID: call.MessageID, Unconfirmed: w.unconfirmed,
		}})
	}
	var reply struct {
		Entries []string `json:"entries"`
		Current []string `json:"current_entries"`
	}
	if w.target != "" && json.NewDecoder(strings.NewReader(call.Result)).Decode(&reply) == nil &&
		(reply.Entries != nil || reply.Current != nil) {
		entries := splitEntries(strings.Join(append(reply.Entries, reply.Current...), delimiter))
		events = append(events, snapshotEvent(versionName("reply", name), w.target, call.Time, "Seen in a reply to the agent", entries))
	}
	return events
}

// revisionEvents converts a journal record to events. A change made by cairn is preceded by a snapshot of the file
// before it.
func revisionEvents(r memory.Revision) []event {
	when := sessions.Time{Time: r.Time}
	name := versionName("journal", r.ID, r.Target, r.Time.UnixNano())
	if r.ID == 0 {
		name = versionName("unrecorded", r.Target, r.After)
	}
	after := snapshotEvent(name, r.Target, when, r.Summary, r.After)
	if r.By == store.ByOutside {
		return []event{after}
	}
	after.By, after.Client, after.alwaysListed = r.By, r.Client, !r.Erased
	return []event{snapshotEvent(versionName("before", name), r.Target, when, "Seen before a change in cairn", r.Before), after}
}

// alignCalls dates each tool call no later than the journal's record of the same change, so that the change is
// credited to the call and listed once.
func alignCalls(events []event, revisions []memory.Revision) {
	type claim struct {
		revision int
		step     step
	}
	claimed := map[claim]bool{}
	for i, e := range events {
		if len(e.steps) == 0 {
			continue
		}
		last, nearest := e.steps[len(e.steps)-1], -1
		for j, r := range revisions {
			if r.Target != e.Target || r.By != store.ByOutside || e.at.Sub(r.Time) > maxTimestampLag || claimed[claim{j, last}] {
				continue
			}
			if (nearest < 0 || e.at.Sub(r.Time).Abs() < e.at.Sub(revisions[nearest].Time).Abs()) && showsStep(r, last) {
				nearest = j
			}
		}
		if nearest < 0 {
			continue
		}
		claimed[claim{nearest, last}] = true
		// Move the session's earlier events too, to keep their order.
		for k, seen := i, revisions[nearest].Time; k >= 0 && events[k].at.After(seen); k-- {
			if k == i || events[k].By == e.By || events[k].prompt == e.By {
				events[k].at, events[k].Time.Time = seen, seen
			}
		}
	}
}

func showsStep(r memory.Revision, s step) bool {
	if s.text != "" {
		return slices.Contains(r.After, s.text) && !slices.Contains(r.Before, s.text)
	}
	return slices.ContainsFunc(r.Before, func(entry string) bool { return strings.Contains(entry, s.old) && !slices.Contains(r.After, entry) })
}
