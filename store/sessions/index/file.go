package index

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions/internal/db"
)

// format is the version of the file's format.
const format = 1

//go:embed schema.sql
var schemaSQL string

// build names all that decides what an index holds. It includes cairn's version, since any release may parse or mask differently.
var build = sync.OnceValue(func() string {
	var version string
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	return fmt.Sprintf("%d %08x %s", format, crc32.ChecksumIEEE([]byte(schemaSQL)), version)
})

// file is an open index.
type file struct {
	*sql.DB
	path string
	info fs.FileInfo
}

// connect opens the database at path, which must exist.
func connect(path string) (*file, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	const options = "mode=rw&_pragma=busy_timeout(5000)&_pragma=secure_delete(1)&_pragma=synchronous(normal)" +
		"&_pragma=cache_size(-8000)&_pragma=wal_autocheckpoint(8000)"
	connector, err := sqlite.NewConnector(files.URL(path, options))
	if err != nil {
		return nil, err
	}
	return &file{sql.OpenDB(connector), path, info}, nil
}

// moved reports whether the file is no longer at its path. SQLite would go on writing to it.
func (f *file) moved() bool {
	now, err := os.Stat(f.path)
	return err != nil || !os.SameFile(f.info, now)
}

// open opens the index, after replacing any file that is not one of this build. The caller holds the lock.
func (x *Index) open(ctx context.Context) (*file, error) {
	if f, err := connect(x.path); err == nil {
		var made string
		err := f.QueryRowContext(ctx, "SELECT build FROM state").Scan(&made)
		if made == build() {
			return f, nil
		}
		_ = f.Close() // nothing was written
		if code := db.Code(err); ctx.Err() != nil || code == sqlite3.SQLITE_BUSY || diskFull(code, err) {
			return nil, cmp.Or(err, ctx.Err())
		}
	}
	if err := x.create(ctx); err != nil {
		return nil, err
	}
	return connect(x.path)
}

// create puts an empty index in place. It is made under another name, so that a reader never finds half a schema.
func (x *Index) create(ctx context.Context) error {
	temp := x.path + ".new"
	defer func() { _ = removeDatabase(temp) }() // after a failure; what stays is removed the next time
	if err := cmp.Or(x.remove(), removeDatabase(temp), os.WriteFile(temp, nil, 0o600)); err != nil {
		return err
	}
	if err := os.WriteFile(x.path+homeSuffix, []byte(homeHeader+store.ResolveSymlinks(x.home.Dir)), 0o600); err != nil {
		return err
	}
	f, err := connect(temp)
	if err != nil {
		return err
	}
	_, err = f.ExecContext(ctx, "PRAGMA page_size = 8192; PRAGMA synchronous = OFF; BEGIN;"+schemaSQL+
		"INSERT INTO state (build) VALUES (?); COMMIT; PRAGMA journal_mode = WAL", build())
	if err = cmp.Or(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(temp, x.path)
}

// homeSuffix names a file beside each index, which holds homeHeader and the path of its home.
const (
	homeSuffix = ".home"
	homeHeader = "cairn index home 1\n" // the number is the version of the format
)

// sweep removes the indexes of other homes that no longer exist. What it cannot remove is left for the next time.
func (x *Index) sweep() {
	dir := filepath.Dir(x.path)
	for _, name := range files.Glob(dir, "*.db"+homeSuffix) {
		path := filepath.Join(dir, strings.TrimSuffix(name, homeSuffix))
		data, err := files.Read(path + homeSuffix)
		home, known := strings.CutPrefix(string(data), homeHeader)
		if err != nil || !known || home == "" || path == x.path {
			continue
		}
		if _, err := os.Stat(home); errors.Is(err, fs.ErrNotExist) && removeDatabase(path) == nil {
			_, _ = os.Remove(path+".lock"), os.Remove(path+homeSuffix)
		}
	}
}

func (x *Index) remove() error { return removeDatabase(x.path) }

func removeDatabase(path string) error {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Damaged reports whether an error from a query of an index means that its file is damaged.
func Damaged(err error) bool {
	code := db.Code(err)
	if code == sqlite3.SQLITE_ERROR { // SQLite has no code for these
		text := err.Error()
		return strings.Contains(text, errUnpack.Error()) || strings.Contains(text, "no such table") ||
			strings.Contains(text, "fts5 file format") ||
			strings.Contains(text, "vtable constructor")
	}
	return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || errors.Is(err, errUnpack) || db.MappingLost(err)
}

func diskFull(code int, err error) bool {
	return code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR && !db.MappingLost(err) || errors.Is(err, syscall.ENOSPC)
}
