// Package db manages the connections, schema and transactions of a session database that the agent may be
// using at the same time.
//
// The file is only ever opened through SQLite, since closing any other descriptor on it would drop the locks
// of the whole process. Its layout is detected from its tables and columns, and is never migrated.
package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"cairn/store"
	"cairn/store/files"
)

// DB holds the connections to a session database, and reopens them when the file is replaced. It is safe for concurrent
// use.
type DB struct {
	Home      store.Home
	Path      string
	readWait  time.Duration // how long a read waits for another process's lock
	writeWait time.Duration // and a write

	Index Index // set if the file is cairn's index of an agent's transcripts

	diskOf func(dir string) (files.Disk, bool) // measures a disk

	SearchCache sync.Map // shared by searches, and cleared when the file changes

	walPending atomic.Bool // a write of cairn's is still in the log; see [DB.tryCheckpoint]

	mu     sync.Mutex
	file   *file // nil until first used, and while there is no state.db
	opened int64 // how many files have been opened
	closed bool
}

// Index maintains a file that is made from an agent's transcripts.
type Index interface {
	// Prepare runs before each read.
	Prepare(ctx context.Context) error
	// Repair reports whether a read's error shows damage, and if so sees to it that the file is made anew.
	Repair(err error) bool
	// Warnings describes what the file lacks.
	Warnings() []string
}

// New returns the store in the database at path, with the settings of home. It opens nothing until it is
// used. A missing file reads as empty, and is picked up when it appears or is replaced.
func New(home store.Home, path string) *DB {
	return &DB{Home: home, Path: path, readWait: 5 * time.Second, writeWait: time.Minute, diskOf: files.DiskOf}
}

// Indexed reports whether the store is cairn's index of the agent's transcripts, and not the agent's own database.
func (db *DB) Indexed() bool { return db.Index != nil }

// Changeable fails with Unsupported if cairn never changes the conversations of this agent.
func (db *DB) Changeable() error {
	if !db.Indexed() {
		return nil
	}
	name := db.Home.Agent.Name()
	return store.Errorf(store.Unsupported, "cairn only reads the conversations of %s, and never changes them", name).
		Hintf("make the change in %s; cairn then shows it", name)
}

// Writable is [DB.Changeable], and then [store.Home.Writable]. Every write begins with it.
func (db *DB) Writable() error { return cmp.Or(db.Changeable(), db.Home.Writable()) }

// Close releases the store, which must not be used afterwards.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.closed = true
	return db.closeFile()
}

// Disconnect closes the file until its next use. Call it before removing the file: Windows refuses to remove one that is open.
func (db *DB) Disconnect() {
	db.mu.Lock()
	defer db.mu.Unlock()
	_ = db.closeFile() // every write has been committed
}

// Warnings describes conditions that make results incomplete, such as an unreadable write-ahead log.
func (db *DB) Warnings() []string {
	db.mu.Lock()
	defer db.mu.Unlock()
	switch {
	case db.Indexed():
		return db.Index.Warnings()
	case db.file == nil:
		return db.transcriptWarnings()
	case db.file.info.Size() == 0:
		return []string{db.Path + " is an empty file; if it held conversations, restore it from a backup"}
	case !db.file.immutable:
		return nil
	}
	where := db.Path + " is in a read-only folder"
	if db.file.diskFull {
		where = db.Path + " is on a full disk"
	}
	if FileSize(db.Path+"-wal") > 0 {
		return []string{where + ", so the newest conversations, " +
			"still in state.db-wal, cannot be read; copy both files to a writable folder to see them"}
	}
	return []string{where + ", so it is read without locks"}
}

// Version identifies the state of the store at one moment. Compare two with ==.
type Version struct{ opened, data int64 }

// Version returns a value that changes whenever this or another process commits to the store, or
// creates, replaces or removes it. It is cheap enough to call several times a second.
func (db *DB) Version(ctx context.Context) (Version, error) {
	f, err := db.current(ctx)
	if f == nil {
		return Version{}, db.explain(ctx, err)
	}
	if db.walPending.Load() && f.writer.Stats().InUse == 0 {
		db.tryCheckpoint(ctx, f)
	}
	v := Version{opened: f.serial}
	err = f.watcher.QueryRowContext(ctx, "PRAGMA data_version").Scan(&v.data)
	return v, db.explain(ctx, err)
}

// Read runs fn on one snapshot of the store. It does not call fn if there is no store yet, and
// calls it again if it finds an index damaged.
func (db *DB) Read(ctx context.Context, fn func(*Tx) error) error {
	err := db.read(ctx, fn)
	if err != nil && db.Indexed() && db.Index.Repair(err) {
		db.Disconnect()
		err = db.read(ctx, fn)
	}
	return db.explain(ctx, err)
}

func (db *DB) read(ctx context.Context, fn func(*Tx) error) error {
	if db.Indexed() {
		if err := db.Index.Prepare(ctx); err != nil {
			return err
		}
	}
	f, err := db.current(ctx)
	if f == nil {
		return err
	}
	return f.transact(ctx, f.readers, func(tx *Tx) error {
		if tx.Schema.empty {
			return nil
		}
		tx.WalkCache, tx.Indexed = map[[2]string]string{}, db.Indexed()
		return fn(tx)
	})
}

// Get runs fn through run, which is [DB.Read] or [DB.Write], and returns its result. That is the zero value
// if fn was not called.
func Get[T any](ctx context.Context, run func(context.Context, func(*Tx) error) error, fn func(*Tx) (T, error)) (result T, err error) {
	err = run(ctx, func(tx *Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	return result, err
}

// ReadExisting is [DB.Read] for something that must exist. It fails with NotFound if there is no store yet.
func (db *DB) ReadExisting(ctx context.Context, fn func(*Tx) error) error {
	exists := false
	err := db.Read(ctx, func(tx *Tx) error {
		exists = true
		return fn(tx)
	})
	if err == nil && !exists {
		return db.errNoStore()
	}
	return err
}

// Write runs fn in one transaction that holds the write lock, and commits only if fn succeeds. It fails with NotFound
// if there is no store yet. The agent gives up after 16 s behind a lock, so fn must be short.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	if err := db.Writable(); err != nil {
		return err
	}
	f, err := db.current(ctx)
	if f == nil {
		return cmp.Or(db.explain(ctx, err), db.errNoStore())
	}
	db.finishDeletions(ctx)
	if _, err := os.Stat(db.Path + "-wal"); err != nil { // no -wal file, so the store uses a rollback journal
		defer db.markWriting()()
	} else {
		defer db.tryCheckpoint(context.WithoutCancel(ctx), f)
	}
	return db.explain(ctx, db.withWriteLock(ctx, f, func(tx *Tx) error {
		if tx.Schema.empty {
			return db.errNoStore()
		}
		if err := fn(tx); err != nil {
			return err
		}
		return db.checkSameFile(f.info)
	}))
}

// tryCheckpoint checkpoints and truncates the write-ahead log without waiting; on failure, [DB.Version] retries. If a
// log stayed and a backup were moved into the file's place, SQLite would apply the log to the backup.
func (db *DB) tryCheckpoint(ctx context.Context, f *file) {
	err := db.withWriter(ctx, f, 0, func(conn *sql.Conn) error { return checkpoint(ctx, conn) })
	db.walPending.Store(err != nil)
}

// checkSameFile fails with Conflict unless the file that was opened is still at the store's path. SQLite would commit
// to one that has been deleted.
func (db *DB) checkSameFile(opened fs.FileInfo) error {
	if now, err := os.Stat(db.Path); err != nil || !os.SameFile(opened, now) {
		return store.Errorf(store.Conflict, "%s was removed or replaced during the change, so nothing was changed", db.Path).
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
	info, err := os.Stat(db.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, db.closeFile()
	case err != nil:
		return nil, err
	}
	if err := db.checkOpenable(info); err != nil {
		return nil, err
	}
	if db.file != nil && db.file.matches(info) && (!db.file.immutable || db.file.sideFilesTime.Equal(db.sideFilesTime())) {
		if !sameContent(db.file.info, info) {
			db.dropCaches(ctx, info)
		}
		return db.file, nil
	}
	if err := db.closeFile(); err != nil {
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

// checkOpenable rejects special files, and an empty file that has a write-ahead log. SQLite would delete that log,
// which may be all that remains of the conversations.
func (db *DB) checkOpenable(info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return store.Errorf(store.Damaged, "%s is not a Hermes session store: it is a folder, pipe or device", db.Path).Hintf(foreignHint)
	}
	// An empty file with no log is a new store. The size is read again, as another process may have filled it after the first stat.
	if info.Size() > 0 || FileSize(db.Path+"-wal") == 0 || FileSize(db.Path) > 0 {
		return nil
	}
	return store.Errorf(store.Damaged, "%s has been cut to nothing, though state.db-wal still holds data", db.Path).
		Hintf("stop the agent, move both files aside, and restore a backup")
}

// dropCaches discards cached pages after the file has changed. The change is usually a checkpoint, but SQLite would not
// notice if the file had been overwritten by a copy. The caller holds db.mu.
func (db *DB) dropCaches(ctx context.Context, info fs.FileInfo) {
	f := db.file
	// The watcher stays connected. Otherwise SQLite would recover the log on every reconnection and never reset it.
	_, _ = f.watcher.ExecContext(ctx, "PRAGMA schema_version") // the read that follows reports any damage
	for _, pool := range []*sql.DB{f.writer, f.readers} {
		pool.SetMaxIdleConns(0)
		pool.SetMaxIdleConns(pool.Stats().MaxOpenConnections)
	}
	db.SearchCache.Clear()
	db.opened++
	db.file = &file{info: info, serial: db.opened, readers: f.readers, watcher: f.watcher, writer: f.writer}
}

// closeFile closes the open file, if there is one. The caller holds db.mu.
func (db *DB) closeFile() error {
	f := db.file
	if f == nil {
		return nil
	}
	db.file = nil
	return f.close()
}

// transcriptWarnings warns of a home that has the transcript files of an older Hermes, and no store.
func (db *DB) transcriptWarnings() []string {
	if _, err := os.Lstat(db.Path); err == nil {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(db.Home.Dir), "sessions/session_*.json") // the pattern is valid
	if len(names) == 0 {
		return nil
	}
	return []string{db.Home.Path("sessions") + " holds transcripts, but there is no state.db; " +
		"`cat session_*.json | cairn sessions import -` in that folder adds them"}
}

// CheckWALReadable fails with Unavailable if the store was opened without its write-ahead log. A copy made then would
// silently lack the newest conversations.
func (db *DB) CheckWALReadable(ctx context.Context) error {
	f, err := db.current(ctx)
	if f == nil || !f.immutable {
		return db.explain(ctx, err)
	}
	if FileSize(db.Path+"-wal") > 0 {
		return store.Errorf(store.Unavailable, "the newest conversations are in %s-wal, unreadable on a read-only or full disk", db.Path).
			Hintf("copy the home, with state.db and state.db-wal, to a writable folder, and use --home with that")
	}
	return nil
}

// Sync flushes committed changes to disk, which a commit in WAL mode does not. Without it, a power cut could leave a
// restored conversation in neither the trash nor the store.
func (db *DB) Sync(ctx context.Context) error {
	f, err := db.current(ctx)
	if f != nil {
		_, err = f.writer.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	}
	return db.explain(ctx, err)
}
