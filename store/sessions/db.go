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

	copies sync.Map // kept between searches; see [search.meet]

	logLeft atomic.Bool // a write of cairn's is still in the log; see [DB.emptyLog]

	mu     sync.Mutex
	file   *file // nil until first used, and while there is no state.db
	opened int64 // how many files have been opened
	closed bool
}

// DefaultPath returns the path of home's own session database.
func DefaultPath(home store.Home) string { return home.Path("state.db") }

// New returns the store in the database at path, with the settings of home. It opens nothing until it is
// used. A missing file reads as empty, and is picked up when it appears or is replaced.
func New(home store.Home, path string) *DB {
	return &DB{home: home, path: path, readWait: 5 * time.Second, writeWait: time.Minute, volumeOf: volumeOf}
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
	switch {
	case db.file == nil:
		return db.strayTranscripts()
	case db.file.info.Size() == 0:
		return []string{db.path + " is an empty file; if it held conversations, restore it from a backup"}
	case !db.file.frozen:
		return nil
	}
	where := db.path + " is in a read-only folder"
	if db.file.full {
		where = db.path + " is on a full disk"
	}
	if wal, err := os.Stat(db.path + "-wal"); err == nil && wal.Size() > 0 {
		return []string{where + ", so the newest conversations, " +
			"still in state.db-wal, cannot be read; copy both files to a writable folder to see them"}
	}
	return []string{where + ", so it is read without locks"}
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
	if db.logLeft.Load() && f.writer.Stats().InUse == 0 {
		db.emptyLog(ctx, f)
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
		tx.walkEnds = map[walkKey]string{}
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
	db.finishDeletions(ctx)
	if _, err := os.Stat(db.path + "-wal"); err != nil { // an open store that has a log has its file
		defer db.markWriting()()
	} else {
		defer db.emptyLog(context.WithoutCancel(ctx), f)
	}
	return db.explain(ctx, db.locked(ctx, f, func(tx *txn) error {
		if tx.schema.blank {
			return db.nothingYet()
		}
		if err := fn(tx); err != nil {
			return err
		}
		return db.stillAt(f.info)
	}))
}

// emptyLog folds the write-ahead log into the file, unless that would mean waiting; [DB.Version] then
// tries again. SQLite would apply a log that is left to a backup which is moved into the file's place.
func (db *DB) emptyLog(ctx context.Context, f *file) {
	conn, err := f.writer.Conn(ctx)
	if err != nil {
		return
	}
	defer conn.Close()
	if _, err = conn.ExecContext(ctx, busyTimeout(0)); err == nil {
		err = checkpoint(ctx, conn)
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), busyTimeout(db.writeWait)) // only a broken connection refuses
	}
	db.logLeft.Store(err != nil)
}

// stillAt is Conflict unless the file that was opened is still at the store's path. SQLite would
// commit to one that has been deleted.
func (db *DB) stillAt(opened fs.FileInfo) error {
	if now, err := os.Stat(db.path); err != nil || !os.SameFile(opened, now) {
		return store.Errorf(store.Conflict, "%s was removed or replaced during the change, so nothing was changed", db.path).
			Hintf("check that the right file is there, and try again")
	}
	return nil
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
	}
	if err := db.checkOpenable(info); err != nil {
		return nil, err
	}
	if db.file != nil && db.file.is(info) && (!db.file.frozen || db.file.sideTime.Equal(db.sideTime())) {
		if !sameContent(db.file.info, info) {
			db.dropCaches(ctx, info)
		}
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

// checkOpenable refuses what SQLite must not be given. It would delete the log of an empty file, though
// that may hold all that is left of the conversations.
func (db *DB) checkOpenable(info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return store.Errorf(store.Damaged, "%s is not a Hermes session store: it is a folder, pipe or device", db.path).Hintf(foreignHint)
	}
	if info.Size() > 0 {
		return nil
	}
	log, err := os.Stat(db.path + "-wal")
	if err != nil || log.Size() == 0 {
		return nil //nolint:nilerr // with no log, it is a store that has yet to be filled
	}
	if now, err := os.Stat(db.path); err == nil && now.Size() > 0 { // it has just been
		return nil
	}
	return store.Errorf(store.Damaged, "%s has been cut to nothing, though state.db-wal still holds data", db.path).
		Hintf("stop the agent, move both files aside, and restore a backup")
}

// dropCaches forgets the pages that were read before the file changed. The change is usually a
// checkpoint, but a file that was copied over looks the same, and SQLite does not notice that.
// The caller holds db.mu.
func (db *DB) dropCaches(ctx context.Context, info fs.FileInfo) {
	f := db.file
	// The watcher stays connected, or the log would be recovered anew each time and never start over.
	_, _ = f.watcher.ExecContext(ctx, "PRAGMA schema_version") // the read that follows reports any damage
	for _, pool := range []*sql.DB{f.writer, f.readers} {
		pool.SetMaxIdleConns(0)
		pool.SetMaxIdleConns(pool.Stats().MaxOpenConnections)
	}
	db.copies.Clear()
	db.opened++
	db.file = &file{info: info, serial: db.opened, readers: f.readers, watcher: f.watcher, writer: f.writer}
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
