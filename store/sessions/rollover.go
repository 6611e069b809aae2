package sessions

import (
	"context"
	"time"

	"cairn/store"
)

// Rollover ends the latest segment of a conversation as [Compressed] and returns the one that carries
// on from it, with the next title of its lineage. Both happen or neither does. It is Blocked unless the
// conversation was started as Recorded, and Conflict for an ended session of a chat.
func (db *DB) Rollover(ctx context.Context, ref string, at time.Time) (Session, error) {
	at = orNow(at)
	return db.changeRecorded(ctx, ref, func(tx *txn, s recorded) (string, error) {
		if s.chat.Key != "" && !s.EndedAt.IsZero() {
			return "", store.Errorf(store.Conflict, "session %s has ended, and its chat has moved on", s.ID).
				Hintf("get the chat's present session from `cairn sessions route`")
		}
		next, err := tx.sequel(ctx, s, at)
		if err != nil {
			return "", err
		}
		if err := tx.reopen(ctx, s.ID); err != nil { // an earlier ending would hide the lineage
			return "", err
		}
		if err := tx.end(ctx, s.ID, Compressed, at); err != nil {
			return "", err
		}
		return tx.start(ctx, next)
	})
}

// sequel describes the segment that follows s.
func (tx *txn) sequel(ctx context.Context, s recorded, at time.Time) (StartOptions, error) {
	o := StartOptions{Source: s.Source, Model: s.Model, Cwd: s.Cwd, Time: at, Parent: s.ID, Recorded: true, chat: s.chat}
	err := tx.row(ctx, "SELECT {s.system_prompt}, {s.user_id} FROM sessions s WHERE s.id = ?", []any{s.ID},
		(*text)(&o.SystemPrompt), (*text)(&o.UserID))
	if err == nil && s.Title != "" {
		o.Title, err = tx.nextTitle(ctx, s.Title)
	}
	return o, err
}
