package history

import (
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

// lateStamp is how long after a write the agent may date its message, which it stores when the turn ends.
const lateStamp = time.Hour

// event is a change to a file, or a sight of the whole of it.
type event struct {
	Version           // what is known before the event is played; entries is what was seen
	at      time.Time // its place in the order of events
	steps   []step    // of a tool call
	prompt  string    // the session in whose system prompt the file was seen
}

// versionName derives a name from what identifies an event, so that it does not depend on any other.
func versionName(identity ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, identity...))
	return fmt.Sprintf("%x", sum[:4])
}

func sight(name string, target memory.Target, when sessions.Time, summary string, entries []string) event {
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
			e := sight(versionName("prompt", s.sessionID, b.Target), b.Target, s.time, "Seen at the start of a conversation", b.Entries)
			e.prompt = s.sessionID
			events = append(events, e)
		}
	}
	calls, err := db.Calls(ctx, "memory")
	if promptErr != nil {
		err = promptErr
	}
	for _, call := range calls {
		events = append(events, callEvents(call)...)
	}
	return events, err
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
		entries := entriesIn(strings.Join(append(reply.Entries, reply.Current...), delimiter))
		events = append(events, sight(versionName("reply", name), w.target, call.Time, "Seen in a reply to the agent", entries))
	}
	return events
}

// revisionEvents returns a journal record as events. Before a change of cairn's comes the file as it was found.
func revisionEvents(r memory.Revision) []event {
	when := sessions.Time{Time: r.Time}
	name := versionName("journal", r.ID, r.Target, r.Time.UnixNano())
	if r.ID == 0 {
		name = versionName("unrecorded", r.Target, r.After)
	}
	after := sight(name, r.Target, when, r.Summary, r.After)
	if r.By == store.ByOutside {
		return []event{after}
	}
	after.By, after.Client, after.own = r.By, r.Client, !r.Erased
	return []event{sight(versionName("before", name), r.Target, when, "Seen before a change in cairn", r.Before), after}
}

// align moves each tool call ahead of the journal's record of the same change, which then has nothing new to say.
func align(events []event, revisions []memory.Revision) {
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
			if r.Target != e.Target || r.By != store.ByOutside || e.at.Sub(r.Time) > lateStamp || claimed[claim{j, last}] {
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
		// What the session did earlier cannot have come later.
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
