package sessions

import (
	"context"
	"database/sql"
	"math"
)

// EachText calls visit with the content, the tool calls and the reasoning of every message, undone
// and compressed ones too, newest first, until it returns false. It reads in short transactions, and
// holds one message at a time.
func (db *DB) EachText(ctx context.Context, visit func(sessionID string, texts ...string) bool) error {
	const batch = 500
	for through, read := int64(math.MaxInt64), batch; read == batch; {
		read = 0
		err := db.read(ctx, func(tx *txn) error {
			return tx.each(ctx, `SELECT m.id, m.session_id, m.content, {m.tool_calls}, coalesce({m.reasoning}, {m.reasoning_content})
				FROM messages m WHERE m.id <= ? ORDER BY m.id DESC LIMIT ?`, []any{through, batch}, func(rows *sql.Rows) error {
				var session, content, calls, reasoning sql.NullString
				if err := rows.Scan(&through, &session, &content, &calls, &reasoning); err != nil {
					return err
				}
				if !visit(session.String, content.String, calls.String, reasoning.String) {
					return errStop
				}
				through, read = through-1, read+1
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
