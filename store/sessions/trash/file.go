package trash

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/guard"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/jsonl"
)

// The trash has one file for each transaction that deleted something, so that a long prune flushes
// few files and taking one conversation out rewrites little. A file is gzipped: a [fileHeader] on
// the first line, and then an exact export of the sessions in the header's order.
const (
	folder        = "trash"
	fileSuffix    = ".jsonl.gz"
	timeLayout    = "20060102T150405.000000000Z" // begins a file's name, so that names sort by age
	formatVersion = 1
)

type fileHeader struct {
	Format   int            `json:"cairn_trash"`
	Sessions []savedSession `json:"sessions"`

	// Links has the parent of each session that the deletion separated from it. They may come back
	// in any order, so a file stays, even with no sessions, while a link waits for another file.
	Links map[string]string `json:"links,omitempty"`
}

type savedSession struct {
	ID           string `json:"id"`
	Title        string `json:"title"`
	Name         string `json:"name"`         // see [sessions.Session.Name]
	Conversation string `json:"conversation"` // the id of the first session of those that were deleted as one
	Messages     int    `json:"messages"`
	Masked       int    `json:"masked,omitempty"` // how many of them hold a mask
	Kept         bool   `json:"kept,omitempty"`   // it was restored into a store that could not hold all of it
}

// trashFile is a file in the trash.
type trashFile struct {
	fileHeader
	path      string
	size      int64
	deletedAt time.Time
	err       error // why its header cannot be read
}

// Save writes each unit of sessions to the trash, and returns once they are on disk. It must
// run in the transaction that deletes them, before anything changes. Should that be rolled back, the
// copies are not listed, since their sessions are in the store.
func Save(ctx context.Context, sdb *sessions.DB, tx *db.Tx, units [][]string, now time.Time) error {
	header := fileHeader{Format: formatVersion, Links: map[string]string{}}
	for _, unit := range units {
		if err := header.describe(ctx, tx, unit); err != nil {
			return err
		}
	}
	if len(header.Sessions) == 0 {
		return nil
	}
	path := sdb.Home.Own(folder, now.UTC().Format(timeLayout)+"-"+rand.Text()[:8]+fileSuffix)
	err := writeFile(path, header, func(w io.Writer) (err error) {
		e := jsonl.NewExporter(w, func(_ context.Context, fn func(*db.Tx) error) error { return fn(tx) })
		e.WithTrigramModes = true
		if e.Files, err = transcriptReader(sdb); err != nil {
			return err
		}
		for _, s := range header.Sessions {
			if err := e.WriteSession(ctx, s.ID); err != nil {
				return err
			}
		}
		return e.Out.Flush()
	})
	if err != nil && ctx.Err() == nil {
		e := store.Explain(err)
		return store.Errorf(e.Code, "cannot save to the trash: %w", e).Hintf("%s, or delete with --permanent", e.Hint)
	}
	if err == nil {
		_ = os.Chmod(sdb.Home.Own(folder), 0o700) //nolint:gosec // A folder; its files are private whatever its mode.
	}
	return err
}

// describe adds those sessions of a unit that exist.
func (h *fileHeader) describe(ctx context.Context, tx *db.Tx, unit []string) error {
	list, err := sessions.Load(ctx, tx, unit...)
	if err != nil {
		return err
	}
	inUnit := conv.Set(unit)
	for _, session := range list {
		id := session.ID
		s := savedSession{ID: id, Title: session.Title, Name: session.Name(), Conversation: unit[0]}
		err := tx.Row(ctx, `SELECT count(*), count(nullif(instr(concat(m.content, {m.tool_calls}), ?), 0))
			FROM messages m WHERE m.session_id = ?`, []any{guard.Mask, id}, &s.Messages, &s.Masked)
		if err != nil {
			return err
		}
		if h.Sessions = append(h.Sessions, s); session.ParentID != "" && !inUnit[session.ParentID] {
			h.Links[id] = session.ParentID
		}
		children, err := tx.Strings(ctx, "SELECT s.id FROM sessions s WHERE {s.parent_session_id} = ?", id)
		if err != nil {
			return err
		}
		for _, child := range children {
			if !inUnit[child] {
				h.Links[child] = id
			}
		}
	}
	return nil
}

func writeFile(path string, header fileHeader, writeLines func(io.Writer) error) error {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the agent is waiting for the lock
	if err := json.NewEncoder(w).Encode(header); err != nil {
		return err
	}
	if err := errors.Join(writeLines(w), w.Close()); err != nil {
		return err
	}
	return files.Write(path, packed.Bytes())
}

// readFiles returns the files of the trash with their headers, newest first.
func readFiles(sdb *sessions.DB) ([]trashFile, error) {
	files, err := listFiles(sdb)
	for i := range files {
		f := &files[i]
		f.err = f.open(func(_ *bufio.Reader, header fileHeader) error { f.fileHeader = header; return nil })
	}
	return files, err
}

// listFiles is [readFiles] without the headers.
func listFiles(sdb *sessions.DB) (files []trashFile, err error) {
	entries, err := os.ReadDir(sdb.Home.Own(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range slices.Backward(entries) {
		stamp, _, _ := strings.Cut(entry.Name(), "-")
		deletedAt, nameErr := time.Parse(timeLayout, stamp)
		if info, err := entry.Info(); err == nil && nameErr == nil && strings.HasSuffix(entry.Name(), fileSuffix) {
			files = append(files, trashFile{path: sdb.Home.Own(folder, entry.Name()), size: info.Size(), deletedAt: deletedAt})
		}
	}
	return files, err
}

// open calls fn with the file's header, and a reader of what follows it.
func (f trashFile) open(fn func(*bufio.Reader, fileHeader) error) error {
	file, err := files.Open(f.path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return f.damaged(err)
	}
	r := bufio.NewReader(unpacked)
	line, err := r.ReadBytes('\n')
	if err != nil {
		return f.damaged(err)
	}
	var header fileHeader
	if err := json.Unmarshal(line, &header); header.Format > formatVersion {
		return store.Errorf(store.Unsupported, "%s was written by a newer cairn", f.path).Hintf("upgrade cairn to read it")
	} else if err != nil {
		return f.damaged(err)
	}
	return fn(r, header)
}

func (f trashFile) damaged(err error) error {
	return store.Errorf(store.Damaged, "%s is damaged: %w", f.path, err).Hintf("put back a copy of that file, or delete it")
}

// eachLine calls fn with each session of the file and its line of the export.
func (f trashFile) eachLine(ctx context.Context, fn func(s savedSession, line []byte) error) error {
	return f.open(func(r *bufio.Reader, header fileHeader) error {
		for _, s := range header.Sessions {
			line, err := r.ReadBytes('\n')
			if err != nil {
				return f.damaged(err)
			}
			if err := errors.Join(ctx.Err(), fn(s, line)); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, r); err != nil { // the checksum comes last
			return f.damaged(err)
		}
		return nil
	})
}

// copyLines writes the lines of the sessions that wanted accepts.
func (f trashFile) copyLines(ctx context.Context, w io.Writer, wanted selector) error {
	return f.eachLine(ctx, func(s savedSession, line []byte) (err error) {
		if wanted(f, s) {
			_, err = w.Write(line)
		}
		return err
	})
}

// selector chooses sessions in the files of the trash.
type selector func(trashFile, savedSession) bool

// drop removes from the trash the sessions for which remove is true. The caller holds the trash's lock.
func drop(ctx context.Context, trash []trashFile, remove selector) error {
	stays := map[string]bool{}
	for _, f := range trash {
		for _, s := range f.Sessions {
			stays[s.ID] = stays[s.ID] || !remove(f, s)
		}
	}
	for _, f := range trash {
		header := f.fileHeader
		header.Sessions = slices.DeleteFunc(slices.Clone(f.Sessions), func(s savedSession) bool { return remove(f, s) })
		needed := len(header.Sessions) > 0
		for child, parent := range f.Links {
			needed = needed || stays[child] || stays[parent]
		}
		var err error
		switch {
		case f.err != nil:
		case !needed:
			err = files.Remove(f.path)
		case len(header.Sessions) < len(f.Sessions):
			err = writeFile(f.path, header, func(w io.Writer) error {
				return f.copyLines(ctx, w, func(f trashFile, s savedSession) bool { return !remove(f, s) })
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withLock calls fn with the files of the trash, while no other cairn rewrites them. Adding a file needs no lock.
func withLock(ctx context.Context, sdb *sessions.DB, fn func([]trashFile) error) error {
	if err := sdb.Writable(); err != nil {
		return err
	}
	if _, err := os.Stat(sdb.Home.Own(folder)); errors.Is(err, fs.ErrNotExist) {
		return fn(nil)
	}
	path := sdb.Home.Own(folder + ".lock")
	if err := files.Touch(path); err != nil {
		return err
	}
	lock := flock.New(path)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	files.SweepBeside(sdb.Home.Own(folder, "any")) // temporary files left by a crash contain conversations too
	trash, err := readFiles(sdb)
	if err != nil {
		return err
	}
	return fn(trash)
}

// transcriptReader returns a function that reads the files that the agent keeps in sessions/ for a
// session, by name. A delete removes them, so the trash holds them too.
func transcriptReader(sdb *sessions.DB) (func(id string) (map[string][]byte, error), error) {
	entries, err := os.ReadDir(sdb.Home.Path("sessions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := map[string][]string{}
	for _, entry := range entries {
		for _, id := range db.TranscriptOwners(entry.Name()) {
			if entry.Type().IsRegular() {
				names[id] = append(names[id], entry.Name())
			}
		}
	}
	return func(id string) (map[string][]byte, error) {
		files := map[string][]byte{}
		for _, name := range names[id] {
			if data, err := os.ReadFile(sdb.Home.Path("sessions", name)); err == nil {
				files[name] = data
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
		return files, nil
	}, nil
}
