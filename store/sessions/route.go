package sessions

import (
	"context"
	"time"
)

// resetEnding is Hermes's end reason for a session that its chat has left behind.
const resetEnding = "session_reset"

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
func (db *DB) Route(ctx context.Context, key string, o StartOptions, due func(lastActive time.Time) string) (RouteResult, error) {
	if err := db.create(ctx); err != nil {
		return RouteResult{}, err
	}
	o.Recorded, o.chat = true, chatMark{Key: storable(key)}
	var r RouteResult
	err := db.write(ctx, func(tx *txn) (err error) {
		r, err = tx.route(ctx, o, due)
		return err
	})
	r.Key = o.chat.Key
	return r, err
}

func (tx *txn) route(ctx context.Context, o StartOptions, due func(time.Time) string) (RouteResult, error) {
	id, err := tx.first(ctx, `SELECT s.id FROM sessions s WHERE s.source = ? AND {s.ended_at} IS NULL
		AND `+marker(markKey+".route")+` = ? AND `+marker(markKey+".id")+` = s.id
		ORDER BY s.started_at DESC, s.id DESC LIMIT 1`, o.source(), o.chat.Key)
	if err != nil {
		return RouteResult{}, err
	}
	if id == "" {
		return tx.startChat(ctx, o)
	}
	s, err := tx.recorded(ctx, id)
	if err != nil {
		return RouteResult{}, err
	}
	if s.chat.Due != "" {
		if err := tx.end(ctx, id, resetEnding, o.Time); err != nil {
			return RouteResult{}, err
		}
		r, err := tx.startChat(ctx, o)
		r.Previous, r.ResetReason = id, s.chat.Due
		return r, err
	}
	if s.chat.Due = due(s.LastActive.Time); s.chat.Due == "" {
		return RouteResult{Session: s.Session}, nil
	}
	return RouteResult{Session: s.Session, Reset: true, ResetReason: s.chat.Due}, tx.storeMark(ctx, mark{ID: id, chatMark: s.chat})
}

func (tx *txn) startChat(ctx context.Context, o StartOptions) (RouteResult, error) {
	id, err := tx.start(ctx, o)
	if err != nil {
		return RouteResult{}, err
	}
	s, err := tx.session(ctx, id)
	return RouteResult{Session: s, Created: true}, err
}
