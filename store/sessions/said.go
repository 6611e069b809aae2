package sessions

import (
	"context"
	"database/sql"
	"slices"
)

// saidSQL is whether message m is a turn of the person or the agent that has not been taken back.
const saidSQL = `m.role IN ('user', 'assistant') AND ({m.active} OR {m.compacted})`

// Fingerprint stands for what has been said in one session, for a caller that keeps something derived from it.
type Fingerprint struct {
	SessionID string
	State     string // changes when a turn is added, removed or taken back, or changes its length
}

// Fingerprints returns a stamp for each session that a search covers by default and in which something
// was said. It reads no text.
func (db *DB) Fingerprints(ctx context.Context) ([]Fingerprint, error) {
	var stamps []Fingerprint
	err := db.read(ctx, func(tx *txn) error {
		return tx.each(ctx, `SELECT s.id, (
				SELECT count(*) || ' ' || sum(m.id) || ' ' || total(octet_length(m.content))
				FROM messages m WHERE m.session_id = s.id AND `+saidSQL+`)
			FROM sessions s WHERE s.source IS NOT ? AND s.source IS NOT ? AND NOT {s.hidden}`,
			[]any{toolSource, subagentSource}, func(rows *sql.Rows) error {
				var s Fingerprint
				err := rows.Scan((*text)(&s.SessionID), (*text)(&s.State))
				if s.State != "" {
					stamps = append(stamps, s)
				}
				return err
			})
	})
	return stamps, err
}

// Turns returns the turns of the person and the agent in one session, without those taken back.
func (db *DB) Turns(ctx context.Context, sessionID string) ([]Message, error) {
	var said []Message
	err := db.read(ctx, func(tx *txn) error {
		ids, err := tx.idList(ctx, "SELECT m.id FROM messages m WHERE m.session_id = ? AND "+saidSQL, sessionID)
		if err != nil {
			return err
		}
		slices.Sort(ids)
		said, err = tx.messages(ctx, ids)
		return err
	})
	return said, err
}
