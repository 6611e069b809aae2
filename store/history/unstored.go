package history

import (
	"cmp"
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// LogLag is how far apart the time of a write and that of the agent's own note of it may be.
const LogLag = 5 * time.Second

// UnstoredCalls are the calls of a tool that the agent's log has and its conversations lack, such as those of a background review.
type UnstoredCalls struct {
	db    *sessions.DB
	calls []agent.LoggedCall
}

// Unstored returns the logged calls of a tool that are not among stored.
func (h *History) Unstored(tool string, stored []sessions.Call) UnstoredCalls {
	logger, ok := h.mem.Home().Agent.(agent.CallLogger)
	if !ok {
		return UnstoredCalls{}
	}
	logged := logger.LoggedCalls(h.mem.Home(), tool)
	bySession, taken := map[string][]int{}, map[int]bool{}
	for i, line := range logged {
		bySession[line.SessionID] = append(bySession[line.SessionID], i)
	}
	for _, call := range stored {
		if r, known := parseResult(call.Result); known && !r.Success {
			continue
		}
		// A message may be dated long after its call, so a line with the size of the result goes before a nearer one.
		best, least := -1, 3*maxTimestampLag
		for _, i := range bySession[call.SessionID] {
			distance := call.Time.Sub(logged[i].Time).Abs()
			if taken[i] || distance > maxTimestampLag {
				continue
			}
			if logged[i].ResultChars != utf8.RuneCountInString(call.Result) {
				distance += maxTimestampLag
			}
			if distance < least {
				best, least = i, distance
			}
		}
		taken[best] = true
	}
	u := UnstoredCalls{db: h.db}
	for i, line := range logged {
		if !taken[i] {
			u.calls = append(u.calls, line)
		}
	}
	return u
}

// At returns the session that probably made a write at the given time, and its last message by then. The id is "" if the log
// names no session, or several.
func (u UnstoredCalls) At(ctx context.Context, at time.Time) (sessionID string, messageID int64) {
	from, _ := slices.BinarySearchFunc(u.calls, at.Add(-LogLag), func(c agent.LoggedCall, t time.Time) int { return c.Time.Compare(t) })
	for _, call := range u.calls[from:] {
		if call.Time.Sub(at) > LogLag {
			break
		}
		if sessionID != "" && call.SessionID != sessionID {
			return "", 0
		}
		sessionID = call.SessionID
	}
	if sessionID != "" {
		messageID, _ = u.db.LastMessageBy(ctx, sessionID, at) // without it, the conversation opens at its start
	}
	return sessionID, messageID
}

// attribute credits each outside change in the journal to the session that the log shows to have written at that moment.
func (u UnstoredCalls) attribute(ctx context.Context, events []event) {
	for i := range events {
		e := &events[i]
		switch {
		case e.outside == nil:
			continue
		case !e.outside.First:
			e.SessionID, e.MessageID = u.At(ctx, e.Time.Time)
		case len(e.entries) == 1: // a file that cairn saw appear, just after the write
			e.SessionID, e.MessageID = u.At(ctx, e.Time.Add(-LogLag))
		}
		e.Probable = e.SessionID != ""
	}
}

// applyProbable gives an origin to the entries that an attributed change added.
func (r *replayer) applyProbable(e event) {
	w := &write{SessionID: e.SessionID, MessageID: e.MessageID, Time: cmp.Or(e.namedAt, e.Time.Time), deleted: e.SessionDeleted}
	change := memory.Revision{By: store.ByOutside, Before: r.entries[e.Target], After: e.entries}
	for _, text := range difference(change.After, change.Before) {
		var previous *entryState
		s := step{Action: actionAdd, Entry: predecessor(change, text)}
		if s.Entry != "" {
			s.Action, previous = actionReplace, r.state(e.Target, s.Entry)
		}
		o := w.origin(s)
		o.Probable, o.Named = true, e.Named
		r.put(e.Target, text, o, previous)
	}
}
