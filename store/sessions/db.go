// Package sessions reads and writes state.db, the SQLite file in which Hermes keeps its
// conversations, while the agent goes on using it.
//
// The file is only ever opened through SQLite, since closing any other descriptor on it would drop
// the locks of the whole process. Its layout is learnt from its columns and tables, and is never
// migrated.
package sessions

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"cairn/store"
)

// DB is the conversation store of one home. It is safe for concurrent use. Any method may fail with
// Damaged, for a file that is truncated or is not a session store, and with Busy.
type DB struct {
	home      store.Home
	path      string
	readWait  time.Duration // how long a read waits for another process's lock
	writeWait time.Duration // and a write

	volumeOf func(dir string) (volume, bool) // measures a disk

	copies sync.Map // kept between searches; see [search.segment]

	onWait atomic.Pointer[func(notice string)]

	mu     sync.Mutex
	file   *file // nil until first used, and while there is no state.db
	opened int64 // how many files have been opened
	closed bool
}

// New returns the store of home. It opens nothing until it is used. A missing state.db reads as
// empty, and is picked up when it appears or is replaced.
func New(home store.Home) *DB {
	return &DB{home: home, path: home.Path("state.db"), readWait: 5 * time.Second, writeWait: time.Minute, volumeOf: volumeOf}
}

// Close releases the store, which must not be used afterwards.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.closed = true
	return db.forget()
}

// Warnings lists what limits the answers given so far.
func (db *DB) Warnings() []string {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.file == nil || !db.file.frozen {
		return nil
	}
	if wal, err := os.Stat(db.path + "-wal"); err == nil && wal.Size() > 0 {
		return []string{db.path + " is in a read-only folder, so the newest conversations, " +
			"still in state.db-wal, cannot be read; copy both files to a writable folder to see them"}
	}
	return []string{db.path + " is in a read-only folder, so it is read without locks"}
}

// Version stands for the state of the store at one moment. Compare two with ==.
type Version struct{ opened, data int64 }

// Version returns a value that changes whenever this or another process commits to the store, or
// creates, replaces or removes it. It is cheap enough to call several times a second.
func (db *DB) Version(ctx context.Context) (Version, error) {
	f, err := db.current(ctx)
	if f == nil {
		return Version{}, db.explain(ctx, err)
	}
	v := Version{opened: f.serial}
	err = f.watcher.QueryRowContext(ctx, "PRAGMA data_version").Scan(&v.data)
	return v, db.explain(ctx, err)
}

// read runs fn on one snapshot of the store. It does not call fn if there is no store yet.
func (db *DB) read(ctx context.Context, fn func(*txn) error) error {
	f, err := db.current(ctx)
	if f == nil {
		return db.explain(ctx, err)
	}
	return db.explain(ctx, f.transact(ctx, f.readers, func(tx *txn) error {
		if tx.schema.blank {
			return nil
		}
		return fn(tx)
	}))
}

// readOne is [DB.read] for something that must exist. It is NotFound if there is no store yet.
func readOne[T any](ctx context.Context, db *DB, fn func(*txn) (T, error)) (T, error) {
	var result T
	exists := false
	err := db.read(ctx, func(tx *txn) (err error) {
		exists = true
		result, err = fn(tx)
		return err
	})
	if err == nil && !exists {
		err = db.nothingYet()
	}
	return result, err
}

// write runs fn in one transaction that holds the write lock, and commits only if fn succeeds. It is
// NotFound if there is no store yet. The agent gives up after 16 s behind a lock, so fn must be short.
func (db *DB) write(ctx context.Context, fn func(*txn) error) error {
	if err := db.home.Writable(); err != nil {
		return err
	}
	f, err := db.current(ctx)
	if err != nil {
		return db.explain(ctx, err)
	}
	if f == nil {
		return db.nothingYet()
	}
	endWait := db.beginWait()
	defer endWait()
	if err := f.prepareWriter(ctx); err != nil {
		return db.explain(ctx, err)
	}
	return db.explain(ctx, f.transact(ctx, f.writer, func(tx *txn) error {
		endWait()
		if tx.schema.blank {
			return db.nothingYet()
		}
		return fn(tx)
	}))
}

// current returns the connections to the file that is at the store's path now, or nil if none is.
func (db *DB) current(ctx context.Context) (*file, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return nil, sql.ErrConnDone
	}
	info, err := os.Stat(db.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, db.forget()
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errForeign
	case db.file != nil && db.file.is(info):
		return db.file, nil
	}
	if err := db.forget(); err != nil {
		return nil, err
	}
	f, err := db.open(ctx, info)
	if err != nil {
		return nil, err
	}
	db.opened++
	db.file, f.serial = f, db.opened
	return f, nil
}

// forget closes the open file, if there is one. The caller holds db.mu.
func (db *DB) forget() error {
	f := db.file
	if f == nil {
		return nil
	}
	db.file = nil
	return f.close()
}
