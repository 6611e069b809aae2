package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

// SearchIndexes are the full-text tables that this build of SQLite can open.
var SearchIndexes = []string{"messages_fts", "messages_fts_trigram"}

// Vacuum rewrites the store in place without its unused space, keeping every row and the journal mode. It fails with
// InUse if another program has the store open, Unavailable if the disk has too little room, and NotFound if there is no
// store. It must not be called inside [DB.Read] or [DB.Write], and other calls on db wait until it returns.
func (db *DB) Vacuum(ctx context.Context, progress store.Progress) (Saving, error) {
	saving := Saving{Warnings: []string{}}
	if err := db.Writable(); err != nil {
		return saving, err
	}
	size, err := Get(ctx, db.ReadExisting, func(tx *Tx) (Size, error) { return tx.Size(ctx) })
	if err != nil {
		return saving, err
	}
	if err := db.CheckDiskSpace(size); err != nil {
		return saving, err
	}
	err = db.exclusive(ctx, func(conn *sql.Conn) error {
		if err := checkNoRecentWrites(ctx, conn); err != nil {
			return err
		}
		return saving.rewrite(ctx, conn, size.Indexes, progress)
	})
	return saving, db.explain(ctx, err)
}

// rewrite does the work of [DB.Vacuum] on a connection that has the store to itself.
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

// checkpoint copies the write-ahead log, if there is one, into the file and truncates it.
func checkpoint(ctx context.Context, conn *sql.Conn) error {
	var busy bool
	var frames, copied int
	err := conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &copied)
	if err == nil && busy {
		return errors.New("the log is being read")
	}
	return err
}

// exclusive runs fn on the only connection to the store that any process has, and keeps all others out until fn
// returns. It fails with InUse if there is another.
func (db *DB) exclusive(ctx context.Context, fn func(*sql.Conn) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return sql.ErrConnDone
	}
	defer db.reconnect()
	if err := db.disconnect(ctx); err != nil {
		return err
	}
	if err := db.CheckNotInUse(); err != nil {
		return err
	}
	// No waiting for the lock: a connection that waits for it keeps the agent from reading.
	connect, err := connector(db.Path, "mode=rw", 0)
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
	// In WAL mode, every open connection holds a shared lock on the file. The first statement opens the log in normal
	// locking mode, so that closing removes the -wal and -shm files.
	_, err = conn.ExecContext(ctx, "PRAGMA schema_version; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
	if Code(err) == sqlite3.SQLITE_BUSY {
		if err := db.CheckNotInUse(); err != nil {
			return err
		}
		return store.Errorf(store.InUse, "another program has %s open, and %s", db.Path, rewriteRisk).
			Hintf("stop Hermes, its gateway (`hermes gateway stop`) and any other cairn, then run `cairn sessions shrink`")
	} else if err != nil {
		return err
	}
	defer db.markWriting()()
	return fn(conn)
}

// disconnect closes db's own connections as their queries finish. The pools stay usable, since a concurrent call may
// already hold one. The caller holds db.mu.
func (db *DB) disconnect(ctx context.Context) error {
	if db.file == nil {
		return nil
	}
	deadline := time.Now().Add(db.readWait)
	for _, pool := range []*sql.DB{db.file.readers, db.file.watcher, db.file.writer} {
		pool.SetMaxIdleConns(0)
		for pool.Stats().OpenConnections > 0 {
			if ctx.Err() != nil || time.Now().After(deadline) {
				return store.Errorf(store.Busy, "cairn itself is still using %s", db.Path).
					Hintf("let the search or export finish, and try again")
			}
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}

// reconnect undoes [DB.disconnect]. The file gets a new serial, since data_version starts again on a new connection.
func (db *DB) reconnect() {
	f := db.file
	if f == nil {
		return
	}
	for _, pool := range []*sql.DB{f.readers, f.watcher, f.writer} {
		pool.SetMaxIdleConns(pool.Stats().MaxOpenConnections)
	}
	db.opened++
	db.file = &file{info: f.info, serial: db.opened, immutable: f.immutable, readers: f.readers, watcher: f.watcher, writer: f.writer}
}

// VacuumShared rewrites the store under the ordinary write lock, and empties its log.
func (db *DB) VacuumShared(ctx context.Context) error {
	f, err := db.current(ctx)
	if f == nil {
		return db.explain(ctx, err)
	}
	var checkpointErr error
	// The checkpoint keeps the agent from writing while it waits for readers, so the wait is short.
	err = db.withWriter(ctx, f, db.readWait, func(conn *sql.Conn) (err error) {
		defer db.markWriting()()
		if _, err = conn.ExecContext(ctx, "VACUUM"); err == nil {
			checkpointErr = checkpoint(ctx, conn)
		}
		return err
	})
	if checkpointErr != nil {
		return store.Errorf(store.Busy, "state.db-wal could not be emptied (%w)", checkpointErr).
			Hintf("stop the agent, then run `cairn sessions shrink`")
	}
	return db.explain(ctx, err)
}

// CopyTo writes a snapshot of the store to a new private file at path, runs edit on the copy, and vacuums it. It fails
// with NotFound if there is no store yet. On failure it removes the file.
func (db *DB) CopyTo(ctx context.Context, path string, edit func(*Tx) error) (err error) {
	f, err := db.current(ctx)
	if f == nil {
		return cmp.Or(db.explain(ctx, err), db.errNoStore())
	}
	if err := db.CheckWALReadable(ctx); err != nil {
		return err
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	// The copy is discarded on failure, so it needs no journal.
	connect, err := connector(path, "mode=rw&_pragma=journal_mode(off)&_pragma=synchronous(off)", 0)
	if err != nil {
		return err
	}
	empty, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) // SQLite would make it readable by all
	if err != nil {
		return err
	}
	pool := connect(1)
	if err = empty.Close(); err == nil {
		_, err = f.readers.ExecContext(ctx, "VACUUM INTO ?", path)
	}
	if err == nil {
		err = new(file).transact(ctx, pool, edit)
	}
	if err == nil {
		_, err = pool.ExecContext(ctx, "VACUUM") // the text from before the edit is still in unused space
	}
	if err = errors.Join(err, pool.Close()); err != nil {
		_ = os.Remove(path) // the first failure is the one to report
	}
	return db.explain(ctx, err)
}
