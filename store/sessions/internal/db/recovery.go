package db

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions/internal/conv"
)

// Marker files in cairn's folder, from which the next process recovers after a crash.
const (
	writingMarker  = "state.db.writing" // an empty file: a write without a log is in progress
	deletingFolder = "deleting"         // holds a [deletionRecord] for each one that is in progress
	deletionFormat = 1
)

// markWriting records that cairn is writing with a rollback journal. After a crash, nothing can be read until a writer
// has rolled that journal back.
func (db *DB) markWriting() (unmark func()) {
	mark := db.Home.Own(writingMarker)
	_ = files.Touch(mark) // without it, the journal is left to the agent
	return func() { _ = os.Remove(mark) }
}

// rollBackOwnWrite rolls back a write that a crash interrupted, if it was cairn's, and reports whether it did. The
// agent's own unfinished writes are left to the agent.
func (db *DB) rollBackOwnWrite(ctx context.Context) bool {
	mark := db.Home.Own(writingMarker)
	if _, err := os.Stat(mark); err != nil || db.Writable() != nil {
		return false
	}
	connect, err := connector(db.Path, "mode=rw", db.writeWait)
	if err != nil {
		return false
	}
	pool := connect(1)
	_, err = pool.ExecContext(ctx, "PRAGMA schema_version")
	if errors.Join(err, pool.Close()) != nil {
		return false
	}
	_ = os.Remove(mark)
	return true
}

// deletionRecord lists sessions that are about to be deleted. Their transcript files can be removed only afterwards.
type deletionRecord struct {
	Format  int      `json:"format"`
	IDs     []string `json:"ids"`
	Archive string   `json:"archive"` // a file to keep
}

// RecordDeletion records a deletion until done is called, and locks the record to show that its process is alive. It
// only helps recovery from a crash, so errors are ignored.
func (db *DB) RecordDeletion(ids []string, archive string) (done func()) {
	if files, _ := os.ReadDir(db.Home.Path("sessions")); len(files) == 0 || len(ids) == 0 {
		return func() {}
	}
	if archive != "" {
		archive, _ = filepath.Abs(archive)
	}
	path := db.Home.Own(deletingFolder, rand.Text()+".json")
	lock := flock.New(path)
	if data, err := json.Marshal(deletionRecord{deletionFormat, ids, archive}); err == nil && files.Write(path, data) == nil {
		_, _ = lock.TryLock()
	}
	return func() { _ = errors.Join(lock.Close(), os.Remove(path)) }
}

// finishDeletions removes the transcript files that interrupted deletions left without a session.
func (db *DB) finishDeletions(ctx context.Context) {
	records, _ := os.ReadDir(db.Home.Own(deletingFolder)) // seldom there
	for _, record := range records {
		path := db.Home.Own(deletingFolder, record.Name())
		files.SweepBeside(path)
		var d deletionRecord
		if data, err := store.ReadFile(path); err != nil || json.Unmarshal(data, &d) != nil || d.Format != deletionFormat {
			continue
		}
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		if abandoned, _ := lock.TryLock(); abandoned {
			db.RemoveTranscripts(context.WithoutCancel(ctx), d.IDs, d.Archive)
			_ = errors.Join(lock.Close(), os.Remove(path))
		}
	}
}

// RemoveTranscripts removes the files that the agent keeps in sessions/ for deleted sessions, except
// the file at keep, and returns a warning for each that stays. It matches the names in the folder
// against the ids, so no id is ever made into a path.
func (db *DB) RemoveTranscripts(ctx context.Context, ids []string, keep string) (warnings []string) {
	if len(ids) == 0 {
		return nil
	}
	entries, err := os.ReadDir(db.Home.Path("sessions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []string{fmt.Sprintf("the agent's transcript files were not removed: %v", err)}
	}
	gone := conv.Set(ids)
	kept, _ := os.Stat(keep) // nil if there is none, which matches no file
	for _, entry := range entries {
		owners := TranscriptOwners(entry.Name())
		if entry.IsDir() || !slices.ContainsFunc(owners, func(id string) bool { return gone[id] }) {
			continue
		}
		if info, err := entry.Info(); err != nil || os.SameFile(info, kept) {
			continue
		}
		if err := db.removeUnowned(ctx, entry.Name(), owners); err != nil {
			warnings = append(warnings, fmt.Sprintf("a transcript file was not removed: %v", err))
		}
	}
	return warnings
}

// removeUnowned removes a file from sessions/, unless one of its possible owners is in the store.
func (db *DB) removeUnowned(ctx context.Context, name string, owners []string) error {
	return db.Read(ctx, func(tx *Tx) error {
		owner, err := tx.First(ctx, "SELECT id FROM sessions WHERE id IN (SELECT value FROM json_each(?))", JSONList(owners))
		if owner != "" || err != nil {
			return err
		}
		return os.Remove(db.Home.Path("sessions", name))
	})
}

// TranscriptOwners returns the ids of the sessions to which a file in sessions/ may belong. The name
// of a request dump does not show where its id ends.
func TranscriptOwners(name string) []string {
	if id, ok := strings.CutSuffix(name, ".jsonl"); ok {
		return []string{id}
	}
	stem, ok := strings.CutSuffix(name, ".json")
	if !ok || name == "sessions.json" { // the gateway's table of chats
		return nil
	}
	owners := []string{stem}
	if id, ok := strings.CutPrefix(stem, "session_"); ok {
		owners = append(owners, id)
	}
	if rest, ok := strings.CutPrefix(stem, "request_dump_"); ok {
		for i, r := range rest {
			if r == '_' {
				owners = append(owners, rest[:i])
			}
		}
	}
	return owners
}
