// Package transfer exports, imports and backs up a session store.
package transfer

import (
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
	"cairn/store/sessions"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/jsonl"
)

// Format is the form of an export.
type Format string

// The formats.
const (
	JSONL    Format = "jsonl" // every row, in Hermes's shape
	Markdown Format = "md"    // each turn once, for people
)

// otherFormats are file extensions that name a format which an export cannot have.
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

// Exported is the result of an export.
type Exported = jsonl.Exported

// ExportOptions chooses what to export, and how. The zero value is the whole store as JSONL, with secrets masked.
type ExportOptions struct {
	Format      Format   // if empty, what the file's name suggests, or JSONL
	Session     string   // only this conversation, named as for [sessions.DB.Resolve], with all its segments
	Sessions    []string // and these
	IDs         []string // if not nil, exactly these sessions; their file is JSONL whatever its name
	KeepSecrets bool     // make an exact copy
	Replace     bool     // let [ExportFile] overwrite a file
	Progress    store.Progress
}

// Export writes sessions to w, the last used first, holding only their ids and a few messages at a time. An unknown
// format fails with BadArguments, and Session fails as in [sessions.DB.Resolve].
func Export(ctx context.Context, sdb *sessions.DB, w io.Writer, o ExportOptions) (Exported, error) {
	e := jsonl.NewExporter(w, sdb.Read)
	e.WithTrigramModes = o.IDs != nil
	write := e.WriteSession
	switch o.Format {
	case JSONL, "":
	case Markdown:
		write = func(ctx context.Context, id string) error { return markdownWriter{e}.document(ctx, sdb, id) }
	default:
		return Exported{}, store.Errorf(store.BadArguments, "cannot export as %q", o.Format).Hintf("use jsonl or md")
	}
	if o.KeepSecrets && sdb.Indexed() {
		return Exported{}, store.Errorf(store.Unsupported, "cairn has only masked copies of %s's conversations", sdb.Home.Agent.Name()).
			Hintf("export with secrets masked; for an exact copy, copy the agent's own files in %s", sdb.Home.Dir)
	}
	if !o.KeepSecrets {
		e.MaskCount = sdb.Home.Secrets().MaskCount
	}
	if err := sdb.CheckWALReadable(ctx); err != nil {
		return Exported{}, err
	}
	ids, err := selectIDs(ctx, sdb, o)
	if err != nil {
		return Exported{}, err
	}
	for i, id := range ids {
		o.Progress.Report(i, len(ids), "writing sessions")
		if err := write(ctx, id); err != nil {
			return Exported{}, err
		}
		if err := e.Out.Flush(); err != nil {
			return Exported{}, err
		}
	}
	masked, err := maskedInIndex(ctx, sdb, ids)
	e.Result.Masked += masked
	return e.Result, err
}

// maskedInIndex returns how many secrets were masked in some sessions when they were indexed.
func maskedInIndex(ctx context.Context, sdb *sessions.DB, ids []string) (int, error) {
	return db.Get(ctx, sdb.Read, func(tx *db.Tx) (n int, err error) {
		if tx.Indexed {
			err = tx.Row(ctx, "SELECT coalesce(sum(secrets), 0) FROM sessions WHERE id"+db.InList, []any{db.JSONList(ids)}, &n)
		}
		return n, err
	})
}

func selectIDs(ctx context.Context, sdb *sessions.DB, o ExportOptions) ([]string, error) {
	for _, ref := range append([]string{o.Session}, o.Sessions...) {
		if ref == "" {
			continue
		}
		segments, err := db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) ([]string, error) {
			id, err := sessions.FindID(ctx, tx, ref)
			if err != nil {
				return nil, err
			}
			return chain.Segments(ctx, tx, id)
		})
		if err != nil {
			return nil, err
		}
		o.IDs = append(o.IDs, segments...)
	}
	return db.Get(ctx, sdb.Read, func(tx *db.Tx) ([]string, error) {
		every := "?"
		if tx.Indexed { // what is listed, and in JSONL the subagents too
			every += " AND NOT s.hidden"
			if o.Format == Markdown {
				every += " AND s.subagent_of IS NULL"
			}
		}
		ids, err := tx.Strings(ctx, "SELECT s.id FROM sessions s WHERE "+every+" OR s.id IN (SELECT value FROM json_each(?)) ORDER BY "+
			jsonl.LastActiveSQL+" DESC, s.started_at DESC, s.id DESC", o.IDs == nil, db.JSONList(o.IDs))
		if err != nil || o.Format != Markdown {
			return ids, err
		}
		var latest []string // a document holds a whole conversation, so only its latest segment is listed
		for _, id := range ids {
			if tip, err := chain.Tip(ctx, tx, id); err != nil {
				return nil, err
			} else if tip == id {
				latest = append(latest, id)
			}
		}
		return latest, nil
	})
}

// ExportFile is [Export] into a file that only its owner can read, and that appears whole or not at all, gzipped if its
// name ends in .gz. It fails with Conflict if the file exists and Replace is not set, and BadArguments if path is a
// session store, anything but a file, or named as another format. A read-only home can be exported to a place outside
// it.
func ExportFile(ctx context.Context, sdb *sessions.DB, path string, o ExportOptions) (done Exported, err error) {
	if err := checkFile(sdb, path); err != nil {
		return Exported{}, err
	}
	format, compress, err := formatOf(path)
	if o.Format = cmp.Or(o.Format, format); o.Format == "" {
		return Exported{}, err
	}
	if o.IDs != nil {
		o.Format = JSONL // an archive is made to be imported
	}
	if inHome(sdb, path) {
		if _, err := os.Lstat(path); sdb.Indexed() && (err == nil || format != Markdown) { // it may be, or be taken for, a transcript
			return Exported{}, store.Errorf(store.BadArguments, "%s is among %s's own files", path, sdb.Home.Agent.Name()).
				Hintf("name a file outside %s", sdb.Home.Dir)
		}
		if err := sdb.Home.Writable(); err != nil {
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
		done, err = Export(ctx, sdb, w, o)
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return Exported{}, taken
	}
	done.Path = path
	return done, err
}

// checkFile refuses a path that must be neither opened nor replaced as an export.
func checkFile(sdb *sessions.DB, path string) error {
	const hint = "name a file such as sessions.jsonl"
	info, err := os.Stat(path)
	if path == "" || err == nil && !info.Mode().IsRegular() {
		return store.Errorf(store.BadArguments, "%q is not a file", path).Hintf(hint)
	}
	target, _ := filepath.EvalSymlinks(path) // empty if there is no such file yet
	for _, name := range []string{"state.db", "state.db-wal", "state.db-shm", "state.db-journal"} {
		own, _ := os.Stat(sdb.Home.Path(name)) // nil on error, which matches no file
		if strings.EqualFold(filepath.Base(path), name) || filepath.Base(target) == name || os.SameFile(info, own) {
			return store.Errorf(store.BadArguments, "%s belongs to a session store, and cannot be an export", path).Hintf(hint)
		}
	}
	return nil
}

func inHome(sdb *sessions.DB, path string) bool {
	home, _ := os.Stat(sdb.Home.Dir) // nil on error, which matches no file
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

// Verify reads back a file that [ExportFile] wrote for ids, with KeepSecrets. It fails with Conflict unless the file
// holds, byte for byte, what the store now has for those sessions.
func Verify(ctx context.Context, sdb *sessions.DB, path string, ids []string) error {
	if err := checkFile(sdb, path); err != nil {
		return err
	}
	f, err := os.Open(path) //nolint:gosec // The user chose the file.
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
	if _, err := Export(ctx, sdb, want, ExportOptions{IDs: append([]string{}, ids...), KeepSecrets: true}); err != nil {
		return err
	}
	if !bytes.Equal(got.Sum(nil), want.Sum(nil)) {
		return store.Errorf(store.Conflict, "%s does not match the sessions in the store", path).
			Hintf("a session may have changed meanwhile; export again")
	}
	return nil
}
