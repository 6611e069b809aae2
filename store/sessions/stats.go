package sessions

import (
	"context"
	"database/sql"
	"os"
)

// Stats is how much the store holds, counted as `hermes sessions stats` counts it.
type Stats struct {
	Sessions int            `json:"sessions"`  // subagents and earlier segments too, but not archived sessions
	Archived int            `json:"archived"`  // the sessions left out of that
	Messages int            `json:"messages"`  // of every session, compacted and rewound ones too
	BySource map[string]int `json:"by_source"` // Sessions, by where they were held
	Bytes    int64          `json:"bytes"`     // the length of state.db
	LogBytes int64          `json:"log_bytes"` // and of its write-ahead log
}

// Stats counts the sessions and messages. It is all zeros if there is no store yet.
func (db *DB) Stats(ctx context.Context) (Stats, error) {
	stats := Stats{BySource: map[string]int{}}
	err := db.read(ctx, func(tx *txn) error {
		stats.Bytes, stats.LogBytes = fileLength(db.path), fileLength(db.path+"-wal")
		if err := tx.row(ctx, "SELECT count(*) FROM messages", nil, &stats.Messages); err != nil {
			return err
		}
		const query = "SELECT coalesce(s.source, ''), {s.archived} != 0, count(*) FROM sessions s GROUP BY 1, 2"
		return tx.each(ctx, query, nil, func(rows *sql.Rows) error {
			var source string
			var archived bool
			var n int
			err := rows.Scan(&source, &archived, &n)
			if archived {
				stats.Archived += n
			} else {
				stats.Sessions += n
				stats.BySource[source] += n
			}
			return err
		})
	})
	return stats, err
}

// fileLength returns 0 for a file that is not there.
func fileLength(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
