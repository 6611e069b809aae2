package sessions

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"cairn/store"
)

// checkHolders is InUse if the system knows of another process that has the store open. Without a
// write-ahead log an idle connection holds no lock, so that SQLite cannot tell.
func (db *DB) checkHolders() error {
	if others := holders(db.path); len(others) > 0 {
		return db.inUse(others)
	}
	return nil
}

// checkQuiet is InUse if an agent has lately written to a store without a write-ahead log. It may be
// idle in a container or on a system that does not name the processes which hold a file.
func checkQuiet(ctx context.Context, conn *sql.Conn) error {
	return new(file).transact(ctx, conn, func(tx *txn) error {
		id, err := tx.first(ctx, `SELECT s.id FROM pragma_journal_mode j CROSS JOIN sessions s
			WHERE j.journal_mode != 'wal' AND {s.ended_at} IS NULL AND `+marker(markKey)+` IS NULL AND `+activitySQL+` > ?`,
			seconds(time.Now().Add(-liveFor)))
		if id == "" || err != nil {
			return err
		}
		return store.Errorf(store.InUse, "session %s was used in the last %.0f minutes, and the agent's writes would fail while the file "+
			"is rewritten", id, liveFor.Minutes()).Hintf("end it in the agent, then run `cairn sessions shrink`")
	})
}

// inUse is the refusal to rewrite a store that others have open. They are named if they are known.
func (db *DB) inUse(others []string) error {
	const why = "the agent's writes would fail while the file is rewritten"
	if len(others) == 0 {
		return store.Errorf(store.InUse, "another program has %s open, and %s", db.path, why).
			Hintf("stop Hermes, its gateway (`hermes gateway stop`) and any other cairn, then run `cairn sessions shrink`")
	}
	names := strings.Join(others, ", ")
	return store.Errorf(store.InUse, "%s is open in %s, and %s", db.path, names, why).
		Hintf("stop %s (for Hermes's gateway, `hermes gateway stop`), then run `cairn sessions shrink`", names)
}

// holders names the other processes that have path open, as far as the system shows them.
func holders(path string) []string {
	found, _ := processesHolding(path)
	var names []string
	for _, p := range found {
		names = append(names, fmt.Sprintf("%s (pid %d)", p.name, p.pid))
	}
	return names
}
