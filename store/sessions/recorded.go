package sessions

import (
	"context"
	"encoding/json"
	"time"

	"cairn/store"
)

// markKey is the key in model_config that tells cairn's sessions from the agent's. Every schema has
// that column, and an export keeps it.
const markKey = "_cairn"

// mark is the value of [markKey].
type mark struct {
	// ID is the session's own, since a continuation that Hermes opens may inherit model_config.
	ID string `json:"id"`
	chatMark
}

// chatMark ties a session to a chat. Hermes's columns for this stay empty, or its gateway would adopt the session.
type chatMark struct {
	Key string `json:"route,omitempty"`
	Due string `json:"reset_due,omitempty"` // the reason for a reset that has been announced
}

func (tx *txn) storeMark(ctx context.Context, m mark) error {
	value, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return tx.exec(ctx, "UPDATE sessions SET model_config = json_set(coalesce(model_config, '{}'), '$."+markKey+"', json(?)) WHERE id = ?",
		string(value), m.ID)
}

// recorded is a session that cairn has recorded.
type recorded struct {
	Session
	chat chatMark
}

// recorded returns session id, or Blocked if it is not cairn's.
func (tx *txn) recorded(ctx context.Context, id string) (recorded, error) {
	value, err := tx.first(ctx, "SELECT "+marker(markKey)+" FROM sessions s WHERE s.id = ?", id)
	if err != nil {
		return recorded{}, err
	}
	var m mark
	if json.Unmarshal([]byte(value), &m) != nil || m.ID != id {
		return recorded{}, store.Errorf(store.Blocked, "session %s was not recorded by cairn, and only its own agent may write to it", id).
			Hintf("start a session with `cairn sessions new`, or carry this one on with `cairn --resume %s`", id)
	}
	s, err := tx.session(ctx, id)
	return recorded{s, m.chatMark}, err
}

// changeRecorded calls change, in one transaction, on the latest segment of the conversation that ref
// names. It returns the session whose id change gives, as that then stands.
func (db *DB) changeRecorded(ctx context.Context, ref string, change func(*txn, recorded) (string, error)) (Session, error) {
	var changed Session
	err := db.write(ctx, func(tx *txn) error {
		id, err := tx.find(ctx, ref)
		if err != nil {
			return err
		}
		if id, err = tx.tip(ctx, id); err != nil {
			return err
		}
		s, err := tx.recorded(ctx, id)
		if err != nil {
			return err
		}
		if id, err = change(tx, s); err != nil {
			return err
		}
		changed, err = tx.session(ctx, id)
		return err
	})
	return changed, err
}

// RecordResult is the outcome of [DB.Record].
type RecordResult struct {
	Session   Session `json:"session"`    // the segment that took the messages
	Appended  int     `json:"appended"`   // how many they were
	ToolCalls int     `json:"tool_calls"` // the segment's total, with these
	Reopened  bool    `json:"reopened"`   // it had ended
}

// Record is [DB.Append] for a conversation that was started as Recorded; any other is Blocked. The
// messages go to its latest segment. One that has ended is reopened, as Hermes does on resuming, unless
// it belongs to a chat, which has moved on.
func (db *DB) Record(ctx context.Context, ref string, messages ...Message) (added RecordResult, err error) {
	added.Session, err = db.changeRecorded(ctx, ref, func(tx *txn, s recorded) (string, error) {
		if err := tx.appendMessages(ctx, s.ID, messages); err != nil {
			return "", err
		}
		added.Appended, added.Reopened = len(messages), !s.EndedAt.IsZero() && s.chat.Key == ""
		if added.Reopened {
			if err := tx.reopen(ctx, s.ID); err != nil {
				return "", err
			}
		}
		return s.ID, tx.row(ctx, "SELECT {s.tool_call_count} FROM sessions s WHERE s.id = ?", []any{s.ID}, (*integer)(&added.ToolCalls))
	})
	if err != nil {
		return RecordResult{}, err
	}
	return added, nil
}

func (tx *txn) reopen(ctx context.Context, id string) error {
	return tx.exec(ctx, "UPDATE sessions SET ended_at = NULL, end_reason = NULL WHERE id = ?", id)
}

// Finish is [DB.End] for the latest segment of a conversation that was started as Recorded; any other
// is Blocked. It also reports whether the segment was open until now.
func (db *DB) Finish(ctx context.Context, ref, reason string, at time.Time) (ended Session, wasOpen bool, err error) {
	ended, err = db.changeRecorded(ctx, ref, func(tx *txn, s recorded) (string, error) {
		wasOpen = s.EndedAt.IsZero()
		return s.ID, tx.end(ctx, s.ID, reason, at)
	})
	return ended, wasOpen, err
}
