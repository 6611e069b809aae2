package sessions

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
)

// Format is the form of an export.
type Format string

// The formats.
const (
	JSONL    Format = "jsonl" // every row, in Hermes's shape
	Markdown Format = "md"    // each turn once, for people
)

// otherFormats are the endings of files that an export would not open as.
var otherFormats = strings.Fields(".csv .tsv .html .htm .xml .pdf .docx .xlsx .yaml .yml .db .sqlite .zip .7z .tar .tgz .xz .zst .bz2")

// formatOf returns the format that a file's name suggests, and whether it asks for gzip.
func formatOf(path string) (format Format, compress bool, err error) {
	name, compress := strings.CutSuffix(strings.ToLower(path), ".gz")
	switch ext := filepath.Ext(name); {
	case ext == ".md" || ext == ".markdown":
		return Markdown, compress, nil
	case slices.Contains(otherFormats, ext):
		return "", compress, store.Errorf(store.BadArguments, "cannot export as %s", ext).
			Hintf("name a file that ends in .jsonl or .md, and add .gz to compress it")
	default:
		return JSONL, compress, nil
	}
}

// ExportOptions chooses what to export, and how. The zero value is the whole store as JSONL, with
// secrets masked.
type ExportOptions struct {
	Format      Format   // if empty, what the file's name suggests, or JSONL
	Session     string   // only this conversation, named as for [DB.Resolve], with all its segments
	IDs         []string // if not nil, exactly these sessions; their file is JSONL whatever its name
	KeepSecrets bool     // make an exact copy
	Replace     bool     // let [DB.ExportFile] overwrite a file
	Progress    store.Progress
}

// Exported says what an export holds.
type Exported struct {
	Sessions int    `json:"sessions"` // in Markdown, conversations
	Messages int    `json:"messages"`
	Masked   int    `json:"masked"` // how many secrets
	Path     string `json:"path,omitempty"`
}

// exporter is one export under way. It writes only between transactions, so that a slow reader
// never makes the agent's log grow.
type exporter struct {
	read      func(context.Context, func(*txn) error) error
	out       *bufio.Writer // keeps its first error for Flush
	maskCount func(string) (string, int)
	tables    tableSet
	files     func(id string) (map[string][]byte, error) // if not nil, gives the files to include with a session
	done      Exported

	forThisStore bool // the sessions are about to be deleted, and may come back to the same store
}

// newExporter returns an exporter that masks nothing.
func newExporter(w io.Writer, read func(context.Context, func(*txn) error) error) *exporter {
	return &exporter{read: read, out: bufio.NewWriterSize(w, 64<<10), maskCount: func(s string) (string, int) { return s, 0 }}
}

func (e *exporter) mask(s string) string {
	s, n := e.maskCount(s)
	e.done.Masked += n
	return s
}

func (e *exporter) print(texts ...string) {
	for _, s := range texts {
		_, _ = e.out.WriteString(s) // Flush reports it
	}
}

// Export writes sessions to w, the last used first, holding only their ids and a few messages at a
// time. An unknown format is BadArguments, and Session fails as in [DB.Resolve].
func (db *DB) Export(ctx context.Context, w io.Writer, o ExportOptions) (Exported, error) {
	e := newExporter(w, db.read)
	e.forThisStore = o.IDs != nil
	write := e.line
	switch o.Format {
	case JSONL, "":
	case Markdown:
		write = func(ctx context.Context, id string) error { return e.document(ctx, db, id) }
	default:
		return Exported{}, store.Errorf(store.BadArguments, "cannot export as %q", o.Format).Hintf("use jsonl or md")
	}
	if !o.KeepSecrets {
		e.maskCount = db.home.Secrets().MaskCount
	}
	if err := db.checkNothingUnread(ctx); err != nil {
		return Exported{}, err
	}
	ids, err := db.toExport(ctx, o)
	if err != nil {
		return Exported{}, err
	}
	if o.Format == Markdown {
		if ids, err = db.latestSegments(ctx, ids); err != nil {
			return Exported{}, err
		}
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

// checkNothingUnread is Unavailable if the store was opened without its log. A copy made then would
// lack the newest conversations, and pass for a whole one.
func (db *DB) checkNothingUnread(ctx context.Context) error {
	f, err := db.current(ctx)
	if f == nil || !f.frozen {
		return db.explain(ctx, err)
	}
	if log, err := os.Stat(db.path + "-wal"); err == nil && log.Size() > 0 {
		return store.Errorf(store.Unavailable, "the newest conversations are in %s-wal, unreadable on a read-only or full disk", db.path).
			Hintf("copy the home, with state.db and state.db-wal, to a writable folder, and use --home with that")
	}
	return nil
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
// all, gzipped if its name ends in .gz. It is Conflict if the file exists and Replace is not set, and
// BadArguments if path is a session store, anything but a file, or named as another format.
// A read-only home can be exported to a place outside it.
func (db *DB) ExportFile(ctx context.Context, path string, o ExportOptions) (done Exported, err error) {
	if err := db.checkFile(path); err != nil {
		return Exported{}, err
	}
	format, compress, err := formatOf(path)
	if o.Format = cmp.Or(o.Format, format); o.Format == "" {
		return Exported{}, err
	}
	if o.IDs != nil {
		o.Format = JSONL // an archive is made to be imported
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
	err = files.Stream(path, o.Replace, func(w io.Writer) (err error) {
		if compress {
			packed := gzip.NewWriter(w)
			defer func() { err = cmp.Or(err, packed.Close()) }()
			w = packed
		}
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

// verifyExport reads back a file that [DB.ExportFile] wrote for ids, with KeepSecrets. It is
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
	var text io.Reader = f
	if _, compressed, _ := formatOf(path); compressed {
		if text, err = gzip.NewReader(f); err != nil {
			return err
		}
	}
	got, want := sha256.New(), sha256.New()
	if _, err := io.Copy(got, text); err != nil {
		return err
	}
	if _, err := db.Export(ctx, want, ExportOptions{IDs: append([]string{}, ids...), KeepSecrets: true}); err != nil {
		return err
	}
	if !bytes.Equal(got.Sum(nil), want.Sum(nil)) {
		return store.Errorf(store.Conflict, "%s does not match the sessions in the store", path).
			Hintf("a session may have changed meanwhile; export again")
	}
	return nil
}
