package sessions

import (
	"context"
	"encoding/json"
	"time"

	"cairn/store"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// recordedMarker is the value of [db.RecordedKey].
type recordedMarker struct {
	// ID is the session's own, since a continuation that Hermes opens may inherit model_config.
	ID string `json:"id"`
	chatMarker
}

// chatMarker ties a session to a chat. Hermes's columns for this stay empty, or its gateway would adopt the session.
type chatMarker struct {
	Key string `json:"route,omitempty"`
	Due string `json:"reset_due,omitempty"` // the reason for a reset that has been announced
}

func storeMarker(ctx context.Context, tx *db.Tx, m recordedMarker) error {
	value, err := json.Marshal(m)
	if err != nil {
		return err
	}
	const query = "UPDATE sessions SET model_config = json_set(coalesce(model_config, '{}'), '$." + db.RecordedKey + "', json(?)) WHERE id = ?"
	return tx.Exec(ctx, query, string(value), m.ID)
}

// recorded is a session that cairn has recorded.
type recorded struct {
	Session
	chat chatMarker
}

// loadRecorded returns session id, or Blocked if it is not cairn's.
func loadRecorded(ctx context.Context, tx *db.Tx, id string) (recorded, error) {
	value, err := tx.First(ctx, "SELECT "+db.ConfigValue(db.RecordedKey)+" FROM sessions s WHERE s.id = ?", id)
	if err != nil {
		return recorded{}, err
	}
	var m recordedMarker
	if json.Unmarshal([]byte(value), &m) != nil || m.ID != id {
		return recorded{}, store.Errorf(store.Blocked, "session %s was not recorded by cairn, and only its own agent may write to it", id).
			Hintf("start a session with `cairn sessions new`, or carry this one on with `cairn --resume %s`", id)
	}
	s, err := loadSession(ctx, tx, id)
	return recorded{s, m.chatMarker}, err
}

// changeRecorded calls change, in one transaction, on the latest segment of the conversation that ref
// names. It returns the session whose id change gives, as that then stands.
func (sdb *DB) changeRecorded(ctx context.Context, ref string, change func(*db.Tx, recorded) (string, error)) (Session, error) {
	return sdb.change(ctx, func(tx *db.Tx) (string, error) {
		id, err := FindID(ctx, tx, ref)
		if err != nil {
			return "", err
		}
		if id, err = chain.Tip(ctx, tx, id); err != nil {
			return "", err
		}
		s, err := loadRecorded(ctx, tx, id)
		if err != nil {
			return "", err
		}
		return change(tx, s)
	})
}

// RecordResult is the outcome of [DB.Record].
type RecordResult struct {
	Session   Session `json:"session"`    // the segment that took the messages
	Appended  int     `json:"appended"`   // how many they were
	ToolCalls int     `json:"tool_calls"` // the segment's total, with these
	Reopened  bool    `json:"reopened"`   // it had ended
}

// Record is [DB.Append] for a conversation that was started as Recorded; for any other it fails with Blocked. The
// messages go to its latest segment. One that has ended is reopened, as Hermes does on resuming, unless it belongs to a
// chat, which has moved on.
func (sdb *DB) Record(ctx context.Context, ref string, messages ...Message) (added RecordResult, err error) {
	added.Session, err = sdb.changeRecorded(ctx, ref, func(tx *db.Tx, s recorded) (string, error) {
		if err := appendMessages(ctx, tx, s.ID, messages); err != nil {
			return "", err
		}
		added.Appended, added.Reopened = len(messages), !s.EndedAt.IsZero() && s.chat.Key == ""
		if added.Reopened {
			if err := reopenSession(ctx, tx, s.ID); err != nil {
				return "", err
			}
		}
		return s.ID, tx.Row(ctx, "SELECT {s.tool_call_count} FROM sessions s WHERE s.id = ?", []any{s.ID}, (*db.Integer)(&added.ToolCalls))
	})
	if err != nil {
		return RecordResult{}, err
	}
	return added, nil
}

func reopenSession(ctx context.Context, tx *db.Tx, id string) error {
	return tx.Exec(ctx, "UPDATE sessions SET ended_at = NULL, end_reason = NULL WHERE id = ?", id)
}

// Finish is [DB.End] for the latest segment of a conversation that was started as Recorded; for any other it fails with
// Blocked. It also reports whether the segment was open until now.
func (sdb *DB) Finish(ctx context.Context, ref, reason string, at time.Time) (ended Session, wasOpen bool, err error) {
	ended, err = sdb.changeRecorded(ctx, ref, func(tx *db.Tx, s recorded) (string, error) {
		wasOpen = s.EndedAt.IsZero()
		return s.ID, endSession(ctx, tx, s.ID, reason, at)
	})
	return ended, wasOpen, err
}

// Rollover ends the latest segment of a conversation as [Compressed] and returns the one that continues it, with the
// next title in its sequence. Both happen or neither does. It fails with Blocked unless the conversation was started as
// Recorded, and Conflict for an ended session of a chat.
func (sdb *DB) Rollover(ctx context.Context, ref string, at time.Time) (Session, error) {
	at = conv.OrNow(at)
	return sdb.changeRecorded(ctx, ref, func(tx *db.Tx, s recorded) (string, error) {
		if s.chat.Key != "" && !s.EndedAt.IsZero() {
			return "", store.Errorf(store.Conflict, "session %s has ended, and its chat has moved on", s.ID).
				Hintf("get the chat's present session from `cairn sessions route`")
		}
		next, err := nextSegmentOptions(ctx, tx, s, at)
		if err != nil {
			return "", err
		}
		if err := reopenSession(ctx, tx, s.ID); err != nil { // or it would keep its old end reason, and not link to next
			return "", err
		}
		if err := endSession(ctx, tx, s.ID, Compressed, at); err != nil {
			return "", err
		}
		return startSession(ctx, tx, next)
	})
}

// nextSegmentOptions describes the segment that follows s.
func nextSegmentOptions(ctx context.Context, tx *db.Tx, s recorded, at time.Time) (StartOptions, error) {
	o := StartOptions{Source: s.Source, Model: s.Model, Cwd: s.Cwd, Time: at, Parent: s.ID, Recorded: true, chat: s.chat}
	err := tx.Row(ctx, "SELECT {s.system_prompt}, {s.user_id} FROM sessions s WHERE s.id = ?", []any{s.ID},
		(*db.Text)(&o.SystemPrompt), (*db.Text)(&o.UserID))
	if err == nil && s.Title != "" {
		o.Title, err = nextTitle(ctx, tx, s.Title)
	}
	return o, err
}

// endReasonReset is Hermes's end reason for a session that its chat has left behind.
const endReasonReset = "session_reset"

// RouteResult is the outcome of [DB.Route].
type RouteResult struct {
	Key     string  `json:"key"`
	Session Session `json:"session"`
	Created bool    `json:"created"` // the session was started just now

	// Reset says that Session is still the old one, and that the next routing will replace it.
	Reset       bool   `json:"reset"`
	ResetReason string `json:"reset_reason,omitempty"` // why it will, or why Previous was replaced
	Previous    string `json:"previous_id,omitempty"`  // the session that was ended just now
}

// Route returns the open session that cairn has recorded for the chat with that key, and starts one
// from o if there is none. The agent's own sessions and routing tables are neither used nor changed.
//
// due is given the time of the session's last activity, and returns a reason to reset it, or "". A reset
// takes two calls, so that the agent can have a turn between them: the first announces it, and the next
// carries it out whatever has been appended since. Among callers that race, one is told of each step.
func (sdb *DB) Route(ctx context.Context, key string, o StartOptions, due func(lastActive time.Time) string) (RouteResult, error) {
	if err := sdb.Create(ctx); err != nil {
		return RouteResult{}, err
	}
	o.Recorded, o.chat = true, chatMarker{Key: conv.Storable(key)}
	r, err := db.Get(ctx, sdb.Write, func(tx *db.Tx) (RouteResult, error) { return routeChat(ctx, tx, o, due) })
	r.Key = o.chat.Key
	sdb.Annotate(ctx, &r.Session)
	return r, err
}

func routeChat(ctx context.Context, tx *db.Tx, o StartOptions, due func(time.Time) string) (RouteResult, error) {
	id, err := tx.First(ctx, `SELECT s.id FROM sessions s WHERE s.source = ? AND {s.ended_at} IS NULL
		AND `+db.ConfigValue(db.RecordedKey+".route")+` = ? AND `+db.ConfigValue(db.RecordedKey+".id")+` = s.id
		ORDER BY s.started_at DESC, s.id DESC LIMIT 1`, o.source(), o.chat.Key)
	if err != nil {
		return RouteResult{}, err
	}
	r := RouteResult{Created: true}
	if id != "" {
		s, err := loadRecorded(ctx, tx, id)
		if err != nil {
			return RouteResult{}, err
		}
		if s.chat.Due == "" {
			if s.chat.Due = due(s.LastActive.Time); s.chat.Due != "" {
				err = storeMarker(ctx, tx, recordedMarker{ID: id, chatMarker: s.chat})
			}
			return RouteResult{Session: s.Session, Reset: s.chat.Due != "", ResetReason: s.chat.Due}, err
		}
		if err := endSession(ctx, tx, id, endReasonReset, o.Time); err != nil {
			return RouteResult{}, err
		}
		r.Previous, r.ResetReason = id, s.chat.Due
	}
	if id, err = startSession(ctx, tx, o); err != nil {
		return RouteResult{}, err
	}
	r.Session, err = loadSession(ctx, tx, id)
	return r, err
}
