package sessions

import (
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

//go:embed schema.sql
var schemaSQL string

// create makes the store if there is none, or if its file has no tables.
func (db *DB) create(ctx context.Context) error {
	if err := db.home.Writable(); err != nil {
		return err
	}
	exists := false
	if err := db.read(ctx, func(*txn) error { exists = true; return nil }); err != nil || exists {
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
	return db.explain(ctx, db.locked(ctx, f, func(tx *txn) error {
		if !tx.schema.blank {
			return nil // another process was quicker
		}
		return tx.exec(ctx, schemaSQL)
	}))
}

// createFile makes an empty file that only its owner can read; SQLite's own would be open to all.
func (db *DB) createFile() error {
	db.mu.Lock() // no connection may open until the descriptor below is closed
	defer db.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(db.path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(db.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

// useWAL gives a new file a write-ahead log. SQLite does not wait for the lock that this takes.
func (f *file) useWAL(ctx context.Context, wait time.Duration) error {
	deadline := time.Now().Add(wait)
	for {
		_, err := f.writer.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if sqliteCode(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}
