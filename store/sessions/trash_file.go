package sessions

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
)

// The trash has one file for each transaction that deleted something, so that a long prune flushes
// few files and taking one conversation out rewrites little. A file is gzipped: a [trashHeader] on
// the first line, and then an exact export of the sessions in the header's order.
const (
	trashFolder = "trash"
	trashSuffix = ".jsonl.gz"
	trashStamp  = "20060102T150405.000000000Z" // begins a file's name, so that names sort by age
	trashFormat = 1
)

type trashHeader struct {
	Format   int              `json:"cairn_trash"`
	Sessions []trashedSession `json:"sessions"`

	// Links has the parent of each session that the deletion separated from it. They may come back
	// in any order, so a file stays, even with no sessions, while a link waits for another file.
	Links map[string]string `json:"links,omitempty"`
}

type trashedSession struct {
	ID           string `json:"id"`
	Title        string `json:"title"`
	Name         string `json:"name"`         // see [Session.Name]
	Conversation string `json:"conversation"` // the id of the first session of those that were deleted as one
	Messages     int    `json:"messages"`
	Masked       int    `json:"masked,omitempty"` // how many of them hold a mask
	Kept         bool   `json:"kept,omitempty"`   // it was restored into a store that could not hold all of it
}

// trashFile is a file in the trash.
type trashFile struct {
	trashHeader
	path      string
	size      int64
	deletedAt time.Time
	err       error // why its header cannot be read
}

// saveToTrash writes each unit of sessions to the trash, and returns once they are on disk. It must
// run in the transaction that deletes them, before anything changes. Should that be rolled back, the
// copies are not listed, since their sessions are in the store.
func (db *DB) saveToTrash(ctx context.Context, tx *txn, units [][]string, now time.Time) error {
	header := trashHeader{Format: trashFormat, Links: map[string]string{}}
	for _, unit := range units {
		if err := header.describe(ctx, tx, unit); err != nil {
			return err
		}
	}
	if len(header.Sessions) == 0 {
		return nil
	}
	path := db.home.Own(trashFolder, now.UTC().Format(trashStamp)+"-"+rand.Text()[:8]+trashSuffix)
	err := writeTrashFile(path, header, func(w io.Writer) (err error) {
		e := newExporter(w, func(_ context.Context, fn func(*txn) error) error { return fn(tx) })
		e.forThisStore = true
		if e.files, err = db.transcriptReader(); err != nil {
			return err
		}
		for _, s := range header.Sessions {
			if err := e.line(ctx, s.ID); err != nil {
				return err
			}
		}
		return e.out.Flush()
	})
	if err != nil && ctx.Err() == nil {
		return store.Errorf(store.Explain(err).Code, "cannot save to the trash: %w", err).
			Hintf("check that %s can be written and has room, or delete with --permanent", db.home.Own(trashFolder))
	}
	if err == nil {
		_ = os.Chmod(db.home.Own(trashFolder), 0o700) //nolint:gosec // A folder; its files are private whatever its mode.
	}
	return err
}

// describe adds those sessions of a unit that exist.
func (h *trashHeader) describe(ctx context.Context, tx *txn, unit []string) error {
	list, err := tx.sessions(ctx, unit...)
	if err != nil {
		return err
	}
	inUnit := idSet(unit)
	for _, session := range list {
		id := session.ID
		s := trashedSession{ID: id, Title: session.Title, Name: session.Name(), Conversation: unit[0]}
		err := tx.row(ctx, `SELECT count(*), count(nullif(instr(concat(m.content, {m.tool_calls}), ?), 0))
			FROM messages m WHERE m.session_id = ?`, []any{guard.Mask, id}, &s.Messages, &s.Masked)
		if err != nil {
			return err
		}
		if h.Sessions = append(h.Sessions, s); session.ParentID != "" && !inUnit[session.ParentID] {
			h.Links[id] = session.ParentID
		}
		children, err := tx.texts(ctx, "SELECT s.id FROM sessions s WHERE {s.parent_session_id} = ?", id)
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

func writeTrashFile(path string, header trashHeader, writeLines func(io.Writer) error) error {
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

// trashFiles returns the files of the trash with their headers, newest first.
func (db *DB) trashFiles() ([]trashFile, error) {
	files, err := db.trashNames()
	for i := range files {
		f := &files[i]
		f.err = f.open(func(_ *bufio.Reader, header trashHeader) error { f.trashHeader = header; return nil })
	}
	return files, err
}

// trashNames is [DB.trashFiles] without the headers.
func (db *DB) trashNames() (files []trashFile, err error) {
	entries, err := os.ReadDir(db.home.Own(trashFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range slices.Backward(entries) {
		stamp, _, _ := strings.Cut(entry.Name(), "-")
		deletedAt, nameErr := time.Parse(trashStamp, stamp)
		if info, err := entry.Info(); err == nil && nameErr == nil && strings.HasSuffix(entry.Name(), trashSuffix) {
			files = append(files, trashFile{path: db.home.Own(trashFolder, entry.Name()), size: info.Size(), deletedAt: deletedAt})
		}
	}
	return files, err
}

// open calls fn with the file's header, and a reader of what follows it.
func (f trashFile) open(fn func(*bufio.Reader, trashHeader) error) error {
	if err := files.CheckRegular(f.path); err != nil {
		return err
	}
	file, err := os.Open(f.path)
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
	var header trashHeader
	if err := json.Unmarshal(line, &header); header.Format > trashFormat {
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
func (f trashFile) eachLine(ctx context.Context, fn func(s trashedSession, line []byte) error) error {
	return f.open(func(r *bufio.Reader, header trashHeader) error {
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
func (f trashFile) copyLines(ctx context.Context, w io.Writer, wanted func(trashedSession) bool) error {
	return f.eachLine(ctx, func(s trashedSession, line []byte) (err error) {
		if wanted(s) {
			_, err = w.Write(line)
		}
		return err
	})
}

// dropFromTrash takes out of files the sessions that goes accepts. The caller holds the trash's lock.
func dropFromTrash(ctx context.Context, trash []trashFile, goes func(trashFile, trashedSession) bool) error {
	stays := map[string]bool{}
	for _, f := range trash {
		for _, s := range f.Sessions {
			stays[s.ID] = stays[s.ID] || !goes(f, s)
		}
	}
	for _, f := range trash {
		header := f.trashHeader
		header.Sessions = slices.DeleteFunc(slices.Clone(f.Sessions), func(s trashedSession) bool { return goes(f, s) })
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
			err = writeTrashFile(f.path, header, func(w io.Writer) error {
				return f.copyLines(ctx, w, func(s trashedSession) bool { return !goes(f, s) })
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// changeTrash calls fn with the files of the trash, while no other cairn rewrites them. Adding a file
// needs no lock.
func (db *DB) changeTrash(ctx context.Context, fn func([]trashFile) error) error {
	if err := db.home.Writable(); err != nil {
		return err
	}
	if _, err := os.Stat(db.home.Own(trashFolder)); errors.Is(err, fs.ErrNotExist) {
		return fn(nil)
	}
	path := db.home.Own(trashFolder + ".lock")
	if err := files.Touch(path); err != nil {
		return err
	}
	lock := flock.New(path)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	files.SweepBeside(db.home.Own(trashFolder, "any")) // what a crash left half written holds conversations too
	trash, err := db.trashFiles()
	if err != nil {
		return err
	}
	return fn(trash)
}
