package sessions

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cairn/store"
	"cairn/store/internal/atomicfile"
)

// Format is the form of an export.
type Format string

// The formats.
const (
	JSONL    Format = "jsonl" // every row, in Hermes's shape
	Markdown Format = "md"    // each turn once, for people
)

// FormatOf returns the format that a file's name suggests.
func FormatOf(path string) Format {
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".md" || ext == ".markdown" {
		return Markdown
	}
	return JSONL
}

// ExportOptions chooses what to export, and how. The zero value is the whole store as JSONL.
type ExportOptions struct {
	Format   Format
	Session  string   // only this conversation, named as for [DB.Resolve], with all its segments
	IDs      []string // if not nil, exactly these sessions
	Redact   bool     // mask secrets
	Replace  bool     // let [DB.ExportFile] overwrite a file
	Progress store.Progress
}

// Exported says what an export holds.
type Exported struct {
	Sessions int    `json:"sessions"` // in Markdown, conversations
	Messages int    `json:"messages"`
	Path     string `json:"path,omitempty"`
}

// exporter is one export under way. It writes only between transactions, so that a slow reader
// never makes the agent's log grow.
type exporter struct {
	db     *DB
	out    *bufio.Writer // keeps its first error for Flush
	redact func(string) string
	done   Exported
}

// Export writes sessions to w, the last used first, holding only their ids and a few messages at a
// time. An unknown format is BadArguments, and Session fails as in [DB.Resolve].
func (db *DB) Export(ctx context.Context, w io.Writer, o ExportOptions) (Exported, error) {
	e := exporter{db: db, out: bufio.NewWriterSize(w, 64<<10), redact: func(s string) string { return s }}
	write := e.line
	switch o.Format {
	case JSONL, "":
	case Markdown:
		write = e.document
	default:
		return Exported{}, store.Errorf(store.BadArguments, "cannot export as %q", o.Format).Hintf("use jsonl or md")
	}
	if o.Redact {
		e.redact = newRedactor(db.home.Secrets().Values()).text
	}
	ids, err := db.toExport(ctx, o)
	if err != nil {
		return Exported{}, err
	}
	for i, id := range ids {
		o.Progress.Report(i, len(ids), "writing sessions")
		if err := write(ctx, id); err != nil {
			return Exported{}, err
		}
		if err := e.out.Flush(); err != nil {
			return Exported{}, err
		}
	}
	return e.done, nil
}

func (db *DB) toExport(ctx context.Context, o ExportOptions) (ids []string, err error) {
	if o.Session != "" {
		o.IDs, err = readOne(ctx, db, func(tx *txn) ([]string, error) {
			id, err := tx.find(ctx, o.Session)
			if err != nil {
				return nil, err
			}
			return tx.chain(ctx, id)
		})
		if err != nil {
			return nil, err
		}
	}
	err = db.read(ctx, func(tx *txn) (err error) {
		ids, err = tx.texts(ctx, "SELECT s.id FROM sessions s WHERE ? OR s.id IN (SELECT value FROM json_each(?)) ORDER BY "+
			lastActiveSQL+" DESC, s.started_at DESC, s.id DESC", o.IDs == nil, jsonList(o.IDs))
		return err
	})
	return ids, err
}

// ExportFile is [DB.Export] into a file that only its owner can read, and that appears whole or not at
// all. It is Conflict if the file exists and Replace is not set, and BadArguments if path is a
// session store or anything but a file. A read-only home can be exported to a place outside it.
func (db *DB) ExportFile(ctx context.Context, path string, o ExportOptions) (done Exported, err error) {
	if err := db.checkFile(path); err != nil {
		return Exported{}, err
	}
	if db.inHome(path) {
		if err := db.home.Writable(); err != nil {
			return Exported{}, err
		}
	}
	taken := store.Errorf(store.Conflict, "%s already exists", path).Hintf("choose another name")
	if _, err := os.Lstat(path); err == nil && !o.Replace {
		return Exported{}, taken
	}
	err = atomicfile.Stream(path, o.Replace, func(w io.Writer) (err error) {
		done, err = db.Export(ctx, w, o)
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return Exported{}, taken
	}
	done.Path = path
	return done, err
}

// checkFile refuses a path that must be neither opened nor replaced as an export.
func (db *DB) checkFile(path string) error {
	const hint = "name a file such as sessions.jsonl"
	info, err := os.Stat(path)
	if path == "" || err == nil && !info.Mode().IsRegular() {
		return store.Errorf(store.BadArguments, "%q is not a file", path).Hintf(hint)
	}
	target, _ := filepath.EvalSymlinks(path) // empty if there is no such file yet
	for _, name := range []string{"state.db", "state.db-wal", "state.db-shm", "state.db-journal"} {
		own, _ := os.Stat(db.home.Path(name)) // nil is the same as no file
		if strings.EqualFold(filepath.Base(path), name) || filepath.Base(target) == name || os.SameFile(info, own) {
			return store.Errorf(store.BadArguments, "%s belongs to a session store, and cannot be an export", path).Hintf(hint)
		}
	}
	return nil
}

func (db *DB) inHome(path string) bool {
	home, _ := os.Stat(db.home.Dir) // nil is the same as no file
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, home) {
			return true
		}
	}
	return false
}

// verifyExport reads back a file that [DB.ExportFile] wrote for ids, as JSONL and unredacted. It is
// Conflict unless the file holds, byte for byte, what the store now has for those sessions.
func (db *DB) verifyExport(ctx context.Context, path string, ids []string) error {
	if err := db.checkFile(path); err != nil {
		return err
	}
	f, err := os.Open(path) //nolint:gosec // The person chose the file.
	if err != nil {
		return err
	}
	defer f.Close()
	got, want := sha256.New(), sha256.New()
	if _, err := io.Copy(got, f); err != nil {
		return err
	}
	if _, err := db.Export(ctx, want, ExportOptions{IDs: append([]string{}, ids...)}); err != nil {
		return err
	}
	if !bytes.Equal(got.Sum(nil), want.Sum(nil)) {
		return store.Errorf(store.Conflict, "%s does not match the sessions in the store", path).
			Hintf("a session may have changed meanwhile; export again")
	}
	return nil
}
