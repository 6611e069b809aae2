package sessions

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"cairn/store"
)

// Saving is what rewriting the store did to its size. The sizes are page counts times the page size,
// so they hold even while some of the pages are in the write-ahead log.
type Saving struct {
	BytesBefore int64    `json:"bytes_before"`
	BytesAfter  int64    `json:"bytes_after"`
	Warnings    []string `json:"warnings"`
}

// Saved returns the bytes given back, which is 0 if the store did not get smaller.
func (s Saving) Saved() int64 { return max(0, s.BytesBefore-s.BytesAfter) }

// searchIndexes are the full-text tables that this build of SQLite can open.
var searchIndexes = []string{"messages_fts", "messages_fts_trigram"}

// vacuum rewrites the store in place without its unused space, keeping every row and the journal mode.
// It is InUse if another program has the store open, Unavailable if the disk has too little room, and
// NotFound if there is no store. It must not be called inside [DB.read] or [DB.write], and other calls
// on db wait until it returns.
func (db *DB) vacuum(ctx context.Context, progress store.Progress) (Saving, error) {
	saving := Saving{Warnings: []string{}}
	if err := db.home.Writable(); err != nil {
		return saving, err
	}
	size, err := readOne(ctx, db, func(tx *txn) (extent, error) { return tx.extent(ctx) })
	if err != nil {
		return saving, err
	}
	if err := db.checkRoom(size); err != nil {
		return saving, err
	}
	err = db.alone(ctx, func(conn *sql.Conn) error {
		if err := checkQuiet(ctx, conn); err != nil {
			return err
		}
		return saving.rewrite(ctx, conn, size.indexes, progress)
	})
	return saving, db.explain(ctx, err)
}

// rewrite does the work of [DB.vacuum] on a connection that has the store to itself.
func (s *Saving) rewrite(ctx context.Context, conn *sql.Conn, indexes []string, progress store.Progress) error {
	const size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
	if err := conn.QueryRowContext(ctx, size).Scan(&s.BytesBefore); err != nil {
		return err
	}
	// A search index keeps the words of deleted messages until it is merged.
	steps := len(indexes) + 1
	for i, index := range indexes {
		progress.Report(i, steps, "merging the search indexes")
		if _, err := conn.ExecContext(ctx, fmt.Sprintf("INSERT INTO %[1]s(%[1]s) VALUES('optimize')", index)); err != nil {
			return err
		}
	}
	progress.Report(steps-1, steps, "rewriting the file")
	if _, err := conn.ExecContext(ctx, "VACUUM"); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the work is committed, so it must be reported
	if err := checkpoint(ctx, conn); err != nil {
		s.Warnings = append(s.Warnings, fmt.Sprintf("the checkpoint could not finish (%v), so the space is still taken; "+
			"it comes back when the next program that writes to state.db closes it", err))
	}
	progress.Report(steps, steps, "done")
	return conn.QueryRowContext(ctx, size).Scan(&s.BytesAfter)
}

// checkpoint folds the write-ahead log, if there is one, into the file and empties it.
func checkpoint(ctx context.Context, conn *sql.Conn) error {
	var busy bool
	var frames, copied int
	err := conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &copied)
	if err == nil && busy {
		return errors.New("the log is being read")
	}
	return err
}

// alone runs fn on the only connection to the store that any process has, and keeps all others out
// until fn returns. It is InUse if there is another.
func (db *DB) alone(ctx context.Context, fn func(*sql.Conn) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return sql.ErrConnDone
	}
	defer db.reconnect()
	if err := db.disconnect(ctx); err != nil {
		return err
	}
	if err := db.checkHolders(); err != nil {
		return err
	}
	// No waiting for the lock: a connection that waits for it keeps the agent from reading.
	connect, err := connector(db.path, "mode=rw", 0)
	if err != nil {
		return err
	}
	pool := connect(1)
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// With a log, every connection holds a shared lock on the file for as long as it is open. The first
	// statement joins the log in the ordinary way, so that closing clears its side files away.
	_, err = conn.ExecContext(ctx, "PRAGMA schema_version; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
	if sqliteCode(err) == sqlite3.SQLITE_BUSY {
		return db.inUse(holders(db.path))
	} else if err != nil {
		return err
	}
	defer db.markWriting()()
	return fn(conn)
}

// disconnect closes db's own connections as their queries finish, and leaves their pools usable for a
// call that is already on its way to one. The caller holds db.mu.
func (db *DB) disconnect(ctx context.Context) error {
	if db.file == nil {
		return nil
	}
	deadline := time.Now().Add(db.readWait)
	for _, pool := range []*sql.DB{db.file.readers, db.file.watcher, db.file.writer} {
		pool.SetMaxIdleConns(0)
		for pool.Stats().OpenConnections > 0 {
			if ctx.Err() != nil || time.Now().After(deadline) {
				return store.Errorf(store.Busy, "cairn itself is still using %s", db.path).
					Hintf("let the search or export finish, and try again")
			}
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}

// reconnect undoes [DB.disconnect]. The file takes a new serial, since a new watcher counts versions afresh.
func (db *DB) reconnect() {
	f := db.file
	if f == nil {
		return
	}
	for _, pool := range []*sql.DB{f.readers, f.watcher, f.writer} {
		pool.SetMaxIdleConns(pool.Stats().MaxOpenConnections)
	}
	db.opened++
	db.file = &file{info: f.info, serial: db.opened, frozen: f.frozen, readers: f.readers, watcher: f.watcher, writer: f.writer}
}
