package sessions

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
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
	info   fs.FileInfo
	serial int64 // tells this file from those that were at the path before it
	frozen bool  // opened as immutable: SQLite takes no locks and notices no changes

	full     bool      // it is frozen for lack of space
	sideTime time.Time // see [DB.sideTime]

	readers *sql.DB
	watcher *sql.DB // one connection, since data_version can be compared only on the same one
	writer  *sql.DB // one connection, whose transactions take the write lock as they begin

	schema atomic.Pointer[schema]
}

// Ask for locks that survive the closing of another descriptor on the same file, which can be done only
// before the process opens any database. They are a second line of defence and exist on Linux only, so
// a refusal is not an error.
func init() { _, _ = sqlite.OFDLocking(true) }

// open connects to the store. A file in WAL mode needs side files even to be read; where they cannot
// be made, it is opened frozen.
func (db *DB) open(ctx context.Context, info fs.FileInfo) (*file, error) {
	for _, side := range []string{"-wal", "-shm", "-journal"} {
		if err := files.CheckRegular(db.path + side); err != nil {
			return nil, err
		}
	}
	f, err := db.connect(ctx, info, false)
	if halfWritten(err) && db.rollBackOwn(ctx) {
		f, err = db.connect(ctx, info, false)
	}
	if code := sqliteCode(err); (code == sqlite3.SQLITE_READONLY || code == sqlite3.SQLITE_CANTOPEN) && !halfWritten(err) {
		return db.connect(ctx, info, true)
	}
	if noRoomForIndex(err) {
		if f, err = db.connect(ctx, info, true); err == nil {
			f.full = true
		}
	}
	return f, err
}

func (db *DB) connect(ctx context.Context, info fs.FileInfo, frozen bool) (*file, error) {
	readMode := "mode=ro&_pragma=cache_size(-1000)" // KiB for each connection; the system's cache does the rest
	if frozen {
		readMode += "&immutable=1"
	}
	reading, err := connector(db.path, readMode, db.readWait)
	if err != nil {
		return nil, err
	}
	writing, err := connector(db.path, "mode=rw&_txlock=immediate&_pragma=foreign_keys(1)&_pragma=secure_delete(1)", db.writeWait)
	if err != nil {
		return nil, err
	}
	f := &file{info: info, frozen: frozen, readers: reading(maxReaders), watcher: reading(1), writer: writing(1)}
	if frozen {
		f.sideTime = db.sideTime()
	}
	var cookie int64
	if err := f.readers.QueryRowContext(ctx, "PRAGMA schema_version").Scan(&cookie); err != nil {
		_ = f.close() // the first failure is the one to report
		return nil, err
	}
	return f, nil
}

// sideTime returns when the folder or the index of the log last changed. For a frozen file, a change
// means that side files may be possible again.
func (db *DB) sideTime() (latest time.Time) {
	for _, path := range []string{filepath.Dir(db.path), db.path + "-shm"} {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

// connector returns a function that makes pools of connections to path.
func connector(path, options string, wait time.Duration) (func(size int) *sql.DB, error) {
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), // a drive letter needs the slash too
		RawQuery: fmt.Sprintf("%s&_pragma=busy_timeout(%d)", options, wait.Milliseconds()),
	}
	c, err := sqlite.NewConnector(uri.String())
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

// is reports whether f's connections still serve the file that info describes.
func (f *file) is(info fs.FileInfo) bool {
	// A connection stays read-only if that is how it found the file, so a new mode needs new ones.
	return os.SameFile(f.info, info) && f.info.Mode() == info.Mode() && (!f.frozen || sameContent(f.info, info))
}

func sameContent(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// close closes the writer last, since only it can fold the log into the file and remove it.
func (f *file) close() error {
	return errors.Join(f.readers.Close(), f.watcher.Close(), f.writer.Close())
}

// prepareWriter spares each commit a flush to disk when the file has a write-ahead log, which keeps
// it whole through a power cut without one. The journal mode itself is the agent's to choose.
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
func (f *file) transact(ctx context.Context, pool beginner, fn func(*txn) error) error {
	sqlTx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = sqlTx.Rollback() }() // does nothing after a commit

	tx := &txn{sql: sqlTx, schema: f.schema.Load()}
	var cookie int64
	if err := sqlTx.QueryRowContext(ctx, "PRAGMA schema_version").Scan(&cookie); err != nil {
		return err
	}
	if tx.schema == nil || tx.schema.cookie != cookie {
		if tx.schema, err = detect(ctx, tx, cookie); err != nil {
			return err
		}
		f.schema.Store(tx.schema)
	}
	if err := fn(tx); err != nil {
		return err
	}
	return sqlTx.Commit()
}
