package sessions

import (
	"context"
	"database/sql"

	"cairn/store/sessions/internal/db"
)

// IndexHealth is the state of cairn's index of an agent's transcripts.
type IndexHealth struct {
	Corrupt       bool
	Conversations int
	Secrets       []MaskedSecrets // newest first
}

// MaskedSecrets is a transcript in which the index masked secrets.
type MaskedSecrets struct {
	ID, Path string
	Places   int
}

// IndexHealth checks a store that is [DB.Indexed]. It reads every page.
func (sdb *DB) IndexHealth(ctx context.Context) (IndexHealth, error) {
	return db.Get(ctx, sdb.Read, func(tx *db.Tx) (h IndexHealth, err error) {
		verdict, err := tx.First(ctx, "PRAGMA quick_check(1)")
		if h.Corrupt = verdict != "ok"; err != nil {
			return h, err
		}
		if err := tx.Row(ctx, "SELECT count(*) FROM sessions WHERE NOT hidden AND subagent_of IS NULL", nil, &h.Conversations); err != nil {
			return h, err
		}
		h.Secrets, err = db.Collect(ctx, tx, "SELECT id, path, secrets FROM sessions WHERE secrets > 0 ORDER BY started_at DESC", nil,
			func(rows *sql.Rows) (m MaskedSecrets, _ error) {
				err := rows.Scan(&m.ID, &m.Path, &m.Places)
				return m, err
			})
		return h, err
	})
}
