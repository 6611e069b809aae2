package db

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"cairn/store"
	"cairn/store/files"
)

// lockSlice is the longest that SQLite waits for the write lock in one attempt. That wait cannot be interrupted, even
// by closing the store.
const lockSlice = 50 * time.Millisecond

// withWriteLock runs fn in a transaction that holds the write lock. If the wait for that is given up, the
// error is Busy.
func (db *DB) withWriteLock(ctx context.Context, f *file, fn func(*Tx) error) error {
	waiting, endWait := files.BeginWait(ctx, "state.db", db.writeWait)
	defer endWait()
	for {
		began := false
		err := db.tryWriteLock(ctx, f, func(tx *Tx) error {
			began = true
			endWait()
			return fn(tx)
		})
		if began || Code(err) != sqlite3.SQLITE_BUSY {
			return err
		}
		if waiting.Err() != nil {
			return store.Errorf(store.Busy, "another program is keeping %s locked, so nothing was changed", db.Path).Hintf(busyHint)
		}
		time.Sleep(files.LockRetry) // SQLite refuses some locks without waiting
	}
}

// tryWriteLock is one attempt of [DB.withWriteLock].
func (db *DB) tryWriteLock(ctx context.Context, f *file, fn func(*Tx) error) error {
	return db.withWriter(ctx, f, lockSlice, func(conn *sql.Conn) error {
		if err := prepareWriter(ctx, conn); err != nil {
			return err
		}
		return f.transact(ctx, conn, func(tx *Tx) error {
			// Without a write-ahead log, the commit has readers to wait for.
			if err := tx.Exec(ctx, busyTimeout(db.writeWait)); err != nil {
				return err
			}
			return fn(tx)
		})
	})
}

// withWriter runs fn on the writing connection, whose busy timeout is wait until fn returns.
func (db *DB) withWriter(ctx context.Context, f *file, wait time.Duration, fn func(*sql.Conn) error) error {
	conn, err := f.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer conn.ExecContext(context.WithoutCancel(ctx), busyTimeout(db.writeWait)) //nolint:errcheck // only a broken connection refuses
	if _, err := conn.ExecContext(ctx, busyTimeout(wait)); err != nil {
		return err
	}
	return fn(conn)
}

func busyTimeout(d time.Duration) string {
	return fmt.Sprintf("PRAGMA busy_timeout = %d", d.Milliseconds())
}

// The agent gives up after 16 s behind a lock. So a series of transactions leaves the lock free at
// intervals, for as long as the agent sleeps between its tries.
const (
	holdLockFor    = time.Second
	releaseLockFor = 160 * time.Millisecond
)

// Pacer shares the write lock with the agent during a series of transactions.
type Pacer struct{ since time.Time }

// NewPacer starts timing a series of transactions.
func NewPacer() *Pacer { return &Pacer{time.Now()} }

// Yield sleeps, if the lock has been held for long, so that the agent can write. Call it between transactions.
func (t *Pacer) Yield() {
	if time.Since(t.since) > holdLockFor {
		time.Sleep(releaseLockFor)
		t.since = time.Now()
	}
}
