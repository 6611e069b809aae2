package db

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"cairn/store/files"
	"cairn/store/sessions/internal/prepared"
)

// maxReaders lets a slow query, a fast one and a preview run side by side.
const maxReaders = 4

// file holds the connections to one state.db. Each pool connects when it is first used.
type file struct {
	info      fs.FileInfo
	serial    int64 // distinguishes this file from earlier ones at the same path
	immutable bool  // opened as immutable: SQLite takes no locks and notices no changes

	diskFull      bool      // it is immutable because the disk is full
	sideFilesTime time.Time // see [DB.sideFilesTime]

	readers *sql.DB
	watcher *sql.DB // one connection, since data_version can be compared only on the same one
	writer  *sql.DB // one connection, whose transactions take the write lock as they begin

	schema atomic.Pointer[Schema]
}

// Request open-file-description locks, which survive the closing of another descriptor on the same file. This must
// happen before any database is opened. They are only an extra safeguard, and exist on Linux alone, so failure is
// ignored.
func init() { _, _ = sqlite.OFDLocking(true) }

// open connects to the store. A file in WAL mode needs its -wal and -shm files even to be read; if they cannot be
// created, it is opened as immutable.
func (db *DB) open(ctx context.Context, info fs.FileInfo) (*file, error) {
	for _, side := range []string{"-wal", "-shm", "-journal"} {
		if err := files.CheckRegular(db.Path + side); err != nil {
			return nil, err
		}
	}
	f, err := db.connect(ctx, info, false)
	if needsRollback(err) && db.rollBackOwnWrite(ctx) {
		f, err = db.connect(ctx, info, false)
	}
	if code := Code(err); (code == sqlite3.SQLITE_READONLY || code == sqlite3.SQLITE_CANTOPEN) && !needsRollback(err) {
		return db.connect(ctx, info, true)
	}
	// SQLite could not grow state.db-shm, which even a reader needs.
	if code := extendedCode(err); code == sqlite3.SQLITE_IOERR_SHMSIZE || code == sqlite3.SQLITE_IOERR_SHMOPEN {
		if f, err = db.connect(ctx, info, true); err == nil {
			f.diskFull = true
		}
	}
	return f, err
}

func (db *DB) connect(ctx context.Context, info fs.FileInfo, immutable bool) (*file, error) {
	readMode := "mode=ro&_pragma=cache_size(-1000)" // KiB for each connection; the system's cache does the rest
	if immutable {
		readMode += "&immutable=1"
	}
	reading, err := connector(db.Path, readMode, db.readWait)
	if err != nil {
		return nil, err
	}
	writing, err := connector(db.Path, "mode=rw&_txlock=immediate&_pragma=foreign_keys(1)&_pragma=secure_delete(1)", db.writeWait)
	if err != nil {
		return nil, err
	}
	f := &file{info: info, immutable: immutable, readers: reading(maxReaders), watcher: reading(1), writer: writing(1)}
	if immutable {
		f.sideFilesTime = db.sideFilesTime()
	}
	if err := f.readers.QueryRowContext(ctx, "PRAGMA schema_version").Scan(new(int64)); err != nil {
		_ = f.close() // the first failure is the one to report
		return nil, err
	}
	return f, nil
}

// sideFilesTime returns when the folder or the -shm file last changed. After a change, an immutable file may be
// possible to open normally.
func (db *DB) sideFilesTime() (latest time.Time) {
	for _, path := range []string{filepath.Dir(db.Path), db.Path + "-shm"} {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

// connector returns a function that makes pools of connections to path.
func connector(path, options string, wait time.Duration) (func(size int) *sql.DB, error) {
	c, err := sqlite.NewConnector(files.URL(path, fmt.Sprintf("%s&_pragma=busy_timeout(%d)", options, wait.Milliseconds())))
	if err != nil {
		return nil, err
	}
	return func(size int) *sql.DB {
		pool := sql.OpenDB(prepared.Connector(c))
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
		return pool
	}, nil
}

// matches reports whether f's connections still serve the file that info describes.
func (f *file) matches(info fs.FileInfo) bool {
	// A connection stays read-only if that is how it found the file, so a new mode needs new ones.
	return os.SameFile(f.info, info) && f.info.Mode() == info.Mode() && (!f.immutable || sameContent(f.info, info))
}

func sameContent(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// close closes the writer last, since only it can fold the log into the file and remove it.
func (f *file) close() error {
	return errors.Join(f.readers.Close(), f.watcher.Close(), f.writer.Close())
}

// prepareWriter turns off the fsync on each commit if the file is in WAL mode, where a power cut cannot corrupt it. The
// journal mode is left as the agent set it.
func prepareWriter(ctx context.Context, conn *sql.Conn) error {
	var mode string
	if err := conn.QueryRowContext(ctx, "PRAGMA journal_mode").Scan(&mode); err != nil || mode != "wal" {
		return err
	}
	_, err := conn.ExecContext(ctx, "PRAGMA synchronous = NORMAL")
	return err
}

// beginner is a pool, or one of its connections.
type beginner interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// transact runs fn in a transaction on one of f's pools, with the schema as that transaction sees it.
func (f *file) transact(ctx context.Context, pool beginner, fn func(*Tx) error) error {
	sqlTx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = sqlTx.Rollback() }() // does nothing after a commit

	tx := &Tx{sql: sqlTx, Schema: f.schema.Load()}
	var cookie int64
	if err := sqlTx.QueryRowContext(ctx, "PRAGMA schema_version").Scan(&cookie); err != nil {
		return err
	}
	if tx.Schema == nil || tx.Schema.cookie != cookie {
		if tx.Schema, err = readSchema(ctx, tx, cookie); err != nil {
			return err
		}
		f.schema.Store(tx.Schema)
	}
	if err := fn(tx); err != nil {
		return err
	}
	return sqlTx.Commit()
}

//go:embed schema.sql
var schemaSQL string

// Create makes the store if there is none, or if its file has no tables.
func (db *DB) Create(ctx context.Context) error {
	if err := db.Writable(); err != nil {
		return err
	}
	exists := false
	if err := db.Read(ctx, func(*Tx) error { exists = true; return nil }); err != nil || exists {
		return err
	}
	if err := db.createFile(); err != nil {
		return err
	}
	f, err := db.current(ctx)
	if err != nil || f == nil {
		return db.explain(ctx, err)
	}
	defer db.markWriting()()
	if err := f.useWAL(ctx, db.writeWait); err != nil {
		return db.explain(ctx, err)
	}
	return db.explain(ctx, db.withWriteLock(ctx, f, func(tx *Tx) error {
		if !tx.Schema.empty {
			return nil // another process was quicker
		}
		return tx.Exec(ctx, schemaSQL)
	}))
}

// createFile makes an empty file that only its owner can read; SQLite's own would be open to all.
func (db *DB) createFile() error {
	db.mu.Lock() // no connection may open until the descriptor below is closed
	defer db.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(db.Path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(db.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

// useWAL puts a new file in WAL mode. It retries, since SQLite ignores the busy timeout for this pragma.
func (f *file) useWAL(ctx context.Context, wait time.Duration) error {
	deadline := time.Now().Add(wait)
	for {
		_, err := f.writer.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if Code(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// FileSize returns the size of the file at path, or 0 if there is none.
func FileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
