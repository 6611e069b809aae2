package sessions

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

// liveFor is how long after its last message an open session may have an agent in it. Older
// ones are mostly left open by a crash or a closed terminal.
const liveFor = 15 * time.Minute

// Deletion chooses what [DB.PlanDelete] takes.
type Deletion struct {
	ID      string    // a session's id, or a unique start of one
	Segment bool      // only that session, and not the other segments of its conversation
	Force   bool      // even if an agent seems to be in the conversation
	Now     time.Time // the present, if zero
}

// PlanDelete previews deleting a conversation: its segments, and the sessions of its subagents. Its
// branches stay. It writes nothing; give the result to [DB.Remove].
//
// It is NotFound or Ambiguous for an id that names no single session, InUse while an agent is working
// in the conversation, and Unsupported where only Hermes can delete it.
func (db *DB) PlanDelete(ctx context.Context, d Deletion) (Removal, error) {
	return readOne(ctx, db, func(tx *txn) (Removal, error) {
		plan := newRemoval(d.Now)
		unit, err := tx.deletionUnit(ctx, d)
		if err != nil {
			return plan, err
		}
		if err := tx.schema.messagesWritable(); err != nil {
			return plan, err
		}
		claimed, err := tx.claimed(ctx, doomedIDs(unit), orNow(d.Now))
		if err != nil {
			return plan, err
		}
		for _, s := range unit {
			if reason, ok := claimed[s.ID]; ok {
				return plan, refusal(s.ID, reason)
			}
		}
		for _, s := range unit {
			if s.Open && !d.Force && orNow(d.Now).Sub(s.LastActive.Time) < liveFor && db.mayHaveAgent() {
				return plan, refusal(s.ID, sparedOpen)
			}
		}
		plan.whole = true
		plan.take([][]Doomed{unit})
		return plan, nil
	})
}

// mayHaveAgent reports whether another process has the store open, or the system does not tell.
func (db *DB) mayHaveAgent() bool { return runtime.GOOS != "linux" || len(holders(db.path)) > 0 }

// deletionUnit returns the segments that d names, and after them the sessions of their subagents.
func (tx *txn) deletionUnit(ctx context.Context, d Deletion) ([]Doomed, error) {
	id, err := tx.idToDelete(ctx, d.ID)
	if err != nil {
		return nil, err
	}
	segments := []string{id}
	if !d.Segment {
		if segments, err = tx.allSegments(ctx, id); err != nil {
			return nil, err
		}
	}
	ids, err := tx.withSubagents(ctx, segments)
	if err != nil {
		return nil, err
	}
	list, err := tx.sessions(ctx, ids...)
	if err != nil {
		return nil, err
	}
	unit, err := tx.doom(ctx, list)
	for i := range unit {
		unit[i].Subagent = i >= len(segments)
	}
	return unit, err
}

// idToDelete returns the session whose id is ref, or alone begins with it. A title will not do, since
// a script that deletes by one would some day meet another conversation under it.
func (tx *txn) idToDelete(ctx context.Context, ref string) (string, error) {
	if strings.TrimSpace(ref) == "" {
		return "", store.Errorf(store.BadArguments, "the id is empty").Hintf("choose one from `cairn sessions list`")
	}
	ids, err := tx.texts(ctx, "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || char(0x10ffff) ORDER BY id LIMIT ?2",
		ref, maxCandidates)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 1 || len(ids) > 1 && ids[0] == ref:
		return ids[0], nil
	case len(ids) > 1:
		return "", tx.noSingleMatch(ctx, ref, ids)
	}
	missing := store.Errorf(store.NotFound, "no session has the id %q", ref).Hintf("find it with `cairn sessions list`")
	if id, err := tx.find(ctx, ref); err == nil {
		return "", missing.Hintf("deleting takes an id; the conversation of that title is %s", id)
	}
	return "", missing
}

// allSegments returns the segments of the conversation that id belongs to, dead ends included.
func (tx *txn) allSegments(ctx context.Context, id string) ([]string, error) {
	if !tx.schema.messages["compacted"] { // in an older file, a dead end cannot be told from a branch
		return tx.chain(ctx, id)
	}
	root, err := tx.root(ctx, id)
	if err != nil {
		return nil, err
	}
	return tx.withContinuations(ctx, []string{root})
}

// withSubagents returns the sessions, followed by all that they delegated to, at any depth.
func (tx *txn) withSubagents(ctx context.Context, ids []string) ([]string, error) {
	for {
		more, err := tx.texts(ctx, `WITH target AS (SELECT value FROM json_each(?))
			SELECT s.id FROM sessions s WHERE s.id NOT IN target AND `+marker(string(Delegate))+` IS NOT NULL
				AND (`+marker(string(Delegate))+` IN target OR {s.parent_session_id} IN target)
			ORDER BY s.started_at, s.id`, jsonList(ids))
		if len(more) == 0 || err != nil {
			return ids, err
		}
		ids = slices.Concat(ids, more)
	}
}

// refusal is the error for a session that was named for deletion and cannot go.
func refusal(id string, reason Reason) error {
	code, hint := store.InUse, "let the agent finish, and try again"
	if reason == sparedLedger {
		code, hint = store.Unsupported, "only Hermes can retire that record: use `hermes sessions delete "+id+"`"
	}
	if reason == sparedOpen {
		hint = "end it in the agent first, or add --force; an agent that is still in it will fail to save its next message"
	}
	if reason == sparedChanged {
		return store.Errorf(store.Conflict, "session %s has changed since the preview, so nothing was deleted", id).
			Hintf("look at it again, and repeat the delete")
	}
	return store.Errorf(code, "session %s is %s, so nothing was deleted", id, reason.Words()).Hintf("%s", hint)
}
