package jsonl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/trigram"
)

// Imported says what an import did.
type Imported struct {
	Sessions int               `json:"sessions"`
	Messages int               `json:"messages"`
	Skipped  int               `json:"skipped"` // sessions that the store already had
	BadLines []BadLine         `json:"bad_lines"`
	Renamed  map[string]string `json:"renamed,omitempty"`  // the new id of each session whose old id Hermes has retired
	Warnings []string          `json:"warnings,omitempty"` // what could not be kept as it was
}

// BadLine is a line of an export that is not a session, and was skipped.
type BadLine struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Err returns nil if every line could be read, and otherwise a Damaged error that names the first few.
func (r Imported) Err() error {
	if len(r.BadLines) == 0 {
		return nil
	}
	const shown = 5
	first := r.BadLines[:min(len(r.BadLines), shown)]
	reasons := conv.Map(first, func(bad BadLine) string { return fmt.Sprint("line ", bad.Line, " ", bad.Reason) })
	if more := len(r.BadLines) - shown; more > 0 {
		reasons = append(reasons, fmt.Sprintf("and %d more", more))
	}
	return store.Errorf(store.Damaged, "could not import everything: %s", strings.Join(reasons, "; ")).
		Hintf("each line must be one session of a JSONL export; mend the file and import it again, which adds only what is missing")
}

// Importer carries out one import.
type Importer struct {
	sdb       *sessions.DB
	Restoring bool // the sessions come from this store's trash
	Partial   bool // the store could not hold some row or value
	Result    Imported
	lost      map[string]int    // how often each kind of loss has happened
	orphans   map[string]string // the parent of each session that was added without it

	tables     tableSet
	latestMode trigram.Mode    // how the store's own pictures are indexed
	renumbered map[string]bool // the sessions whose messages got new ids
	queue      messageQueue
}

// NewImporter returns an importer into sdb.
func NewImporter(sdb *sessions.DB) *Importer {
	return &Importer{
		sdb: sdb, Result: Imported{Renamed: map[string]string{}},
		lost: map[string]int{}, orphans: map[string]string{}, renumbered: map[string]bool{},
	}
}

// Finish returns what was done, with a warning for each kind of loss.
func (im *Importer) Finish() Imported {
	for _, id := range slices.Sorted(maps.Keys(im.orphans)) {
		im.Warnf("session %s comes from %s, which is not here; it now stands alone", id, im.orphans[id])
	}
	for _, what := range slices.Sorted(maps.Keys(im.lost)) {
		im.Warnf("%s (%d)", what, im.lost[what])
	}
	if len(im.Result.Renamed) == 0 {
		im.Result.Renamed = nil
	}
	return im.Result
}

// countDropped counts n rows or values that the store cannot hold.
func (im *Importer) countDropped(n int, format string, args ...any) {
	im.lost[fmt.Sprintf(format, args...)] += n
	im.Partial = true
}

// Warnf adds a warning to the result.
func (im *Importer) Warnf(format string, args ...any) {
	im.Result.Warnings = append(im.Result.Warnings, fmt.Sprintf(format, args...))
}

// Run stores the entries in batches. Decoding between them leaves the agent gaps in which to write.
func (im *Importer) Run(ctx context.Context, lines io.ReaderAt, index Index, progress store.Progress) error {
	defer index.limitHeap()()
	if err := im.prepare(ctx, index.requirements); err != nil {
		return err
	}
	var batch []*Session
	entries, size := index.Entries, 0
	for i, entry := range entries {
		progress.Report(i, len(entries), "adding sessions")
		line, err := index.readLine(lines, entry.offset, entry.size)
		if err != nil {
			return err
		}
		s, err := Decode(trimLine(line))
		if err != nil {
			return store.Errorf(store.Conflict, "the file changed while it was being imported").Hintf("import it again")
		}
		batch, size = append(batch, s), size+entry.size
		if size < batchBytes && i < len(entries)-1 {
			continue
		}
		if err := im.store(ctx, batch); err != nil {
			return err
		}
		batch, size = nil, 0
	}
	return nil
}

// prepare creates the store if there is none, and adds the tables and columns that the export needs.
func (im *Importer) prepare(ctx context.Context, n requirements) error {
	if err := im.sdb.Create(ctx); err != nil {
		return err
	}
	err := im.sdb.Read(ctx, func(tx *db.Tx) (err error) {
		if err = tx.Schema.CheckWritable(); err == nil && n.nul {
			im.latestMode, err = trigram.LatestMode(ctx, tx)
		}
		return err
	})
	if err != nil {
		return err
	}
	return im.sdb.Write(ctx, func(tx *db.Tx) error { return extendSchema(ctx, tx, n) })
}

// store writes a batch, in several transactions if it has a very long session.
func (im *Importer) store(ctx context.Context, batch []*Session) error {
	for len(batch) > 0 {
		added := im.Result.Sessions
		rest, err := db.Get(ctx, im.sdb.Write, func(tx *db.Tx) ([]*Session, error) { return im.storeSome(ctx, tx, batch) })
		if err != nil && added > 0 {
			return store.Errorf(store.Explain(err).Code, "stopped after adding %d sessions: %w", added, err).
				Hintf("run the same command again, which adds only what is missing")
		}
		if err != nil {
			return err
		}
		if batch = rest; len(batch) > 0 {
			time.Sleep(100 * time.Millisecond) // as long as a waiting SQLite writer sleeps, so the agent gets the lock
		}
	}
	return nil
}

// storeSome writes as much of a batch as fits in one transaction, and returns the rest.
func (im *Importer) storeSome(ctx context.Context, tx *db.Tx, batch []*Session) ([]*Session, error) {
	if err := tx.Schema.CheckWritable(); err != nil {
		return nil, err
	}
	if err := im.tables.refresh(ctx, tx); err != nil {
		return nil, err
	}
	// Merging the full-text indexes reads back what was just written, which is more than the usual 2 MB.
	if err := tx.Exec(ctx, "PRAGMA cache_size = -16384"); err != nil {
		return nil, err
	}
	for ; len(batch) > 0; batch = batch[1:] {
		if whole, err := im.add(ctx, tx, batch[0]); err != nil {
			return nil, err
		} else if !whole {
			break
		}
	}
	return batch, im.flush(ctx, tx)
}

// restoreTranscripts puts back those transcript files of s that are missing.
func restoreTranscripts(sdb *sessions.DB, s *Session) error {
	for name, data := range s.meta.Files {
		if name != filepath.Base(name) || !slices.Contains(db.TranscriptOwners(name), s.id) {
			continue
		}
		path := sdb.Home.Path("sessions", name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			if err := files.Write(path, data); err != nil {
				return err
			}
		}
	}
	return nil
}
