package sessions

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"cairn/store"
	"cairn/store/files"
)

// What a cairn that dies leaves in its own folder, so that the next can tidy up after it.
const (
	writingMark    = "state.db.writing" // an empty file: a write without a log is under way
	deletingFolder = "deleting"         // holds a [deletion] for each one that is under way
	deletionFormat = 1
)

// markWriting notes that cairn is writing to a store that has no write-ahead log. A crash then
// leaves a journal, and nothing can be read until a writer has rolled that back.
func (db *DB) markWriting() (unmark func()) {
	mark := db.home.Own(writingMark)
	_ = files.Touch(mark) // without it, the journal is left to the agent
	return func() { _ = os.Remove(mark) }
}

// rollBackOwn undoes a write that a crash cut off, if it was cairn's, and reports whether it did.
// The agent's unfinished writes are left for the agent.
func (db *DB) rollBackOwn(ctx context.Context) bool {
	mark := db.home.Own(writingMark)
	if _, err := os.Stat(mark); err != nil || db.home.Writable() != nil {
		return false
	}
	connect, err := connector(db.path, "mode=rw", db.writeWait)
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

// A deletion lists sessions that are about to go. Their transcript files can go only afterwards.
type deletion struct {
	Format  int      `json:"format"`
	IDs     []string `json:"ids"`
	Archive string   `json:"archive"` // a file to spare
}

// noteDeletion records a deletion until done is called, and holds a lock on the record to show that
// its process lives. It only guards against a crash, so a failure does not stop the deletion.
func (db *DB) noteDeletion(ids []string, archive string) (done func()) {
	if files, _ := os.ReadDir(db.home.Path("sessions")); len(files) == 0 || len(ids) == 0 {
		return func() {}
	}
	if archive != "" {
		archive, _ = filepath.Abs(archive)
	}
	path := db.home.Own(deletingFolder, rand.Text()+".json")
	lock := flock.New(path)
	if data, err := json.Marshal(deletion{deletionFormat, ids, archive}); err == nil && files.Write(path, data) == nil {
		_, _ = lock.TryLock()
	}
	return func() { _ = errors.Join(lock.Close(), os.Remove(path)) }
}

// finishDeletions removes the transcript files that interrupted deletions left without a session.
func (db *DB) finishDeletions(ctx context.Context) {
	records, _ := os.ReadDir(db.home.Own(deletingFolder)) // seldom there
	for _, record := range records {
		path := db.home.Own(deletingFolder, record.Name())
		files.SweepBeside(path)
		var d deletion
		if data, err := store.ReadFile(path); err != nil || json.Unmarshal(data, &d) != nil || d.Format != deletionFormat {
			continue
		}
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		if abandoned, _ := lock.TryLock(); abandoned {
			db.removeTranscripts(context.WithoutCancel(ctx), d.IDs, d.Archive)
			_ = errors.Join(lock.Close(), os.Remove(path))
		}
	}
}
