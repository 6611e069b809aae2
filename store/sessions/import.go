package sessions

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

// Imported says what an import did.
type Imported struct {
	Sessions int               `json:"sessions"`
	Messages int               `json:"messages"`
	Skipped  int               `json:"skipped"` // sessions that the store already had
	BadLines []BadLine         `json:"bad_lines"`
	Renamed  map[string]string `json:"renamed,omitempty"`  // the new id of each session whose own Hermes has retired
	Warnings []string          `json:"warnings,omitempty"` // what could not be kept as it was
}

// BadLine is a line of an export that is not a session, and was passed over.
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
	var reasons []string
	for _, bad := range r.BadLines[:min(len(r.BadLines), shown)] {
		reasons = append(reasons, fmt.Sprintf("line %d %s", bad.Line, bad.Reason))
	}
	if more := len(r.BadLines) - shown; more > 0 {
		reasons = append(reasons, fmt.Sprintf("and %d more", more))
	}
	return store.Errorf(store.Damaged, "could not import everything: %s", strings.Join(reasons, "; ")).
		Hintf("each line must be one session of a JSONL export; mend the file and import it again, which adds only what is missing")
}

// ImportFile is [DB.Import] of a file. A session store or a folder is BadArguments.
func (db *DB) ImportFile(ctx context.Context, path string, progress store.Progress) (Imported, error) {
	if err := db.checkFile(path); err != nil {
		return Imported{}, err
	}
	f, err := os.Open(path) //nolint:gosec // The person chose the file.
	if err != nil {
		return Imported{}, err
	}
	defer f.Close()
	return db.Import(ctx, f, progress)
}

// Import adds the sessions of a JSONL export, cairn's or Hermes's, creating the store if need be. The
// export may be gzipped, a JSON list, or a transcript file of an older Hermes. Import adds the oldest
// first, and leaves alone those that the store has, so it can be run again after any failure.
// Bad lines are listed in the result; if there are no others, the error is [Imported.Err].
// It is Unsupported where the store has an index that only Hermes can update, and TooLong for a line
// of over 512 MiB.
func (db *DB) Import(ctx context.Context, r io.Reader, progress store.Progress) (Imported, error) {
	if err := db.home.Writable(); err != nil {
		return Imported{}, err
	}
	lines, release, err := seekable(r)
	if err != nil {
		return Imported{}, err
	}
	defer release()
	index, err := indexLines(ctx, lines, progress)
	if err != nil {
		return Imported{}, err
	}
	im := db.newImporter()
	if im.done.BadLines = index.bad; len(index.entries) == 0 {
		im.warnf("the export holds no sessions")
		return im.result(), im.done.Err()
	}
	if err := im.run(ctx, lines, index, progress); err != nil {
		return Imported{}, err
	}
	if im.partial {
		im.warnf("keep the export: only it holds what this store could not")
	}
	return im.result(), nil
}

// importer is one import under way.
type importer struct {
	db        *DB
	restoring bool // the sessions come from this store's trash
	partial   bool // the store could not hold some row or value
	done      Imported
	lost      map[string]int    // how often each kind of loss has happened
	orphans   map[string]string // the parent of each session that was added without it

	tables     tableSet
	usualIndex nulIndex        // how the store's own pictures are indexed
	renumbered map[string]bool // the sessions whose messages got new ids
	queue      messageQueue
}

func (db *DB) newImporter() *importer {
	return &importer{
		db: db, done: Imported{Renamed: map[string]string{}},
		lost: map[string]int{}, orphans: map[string]string{}, renumbered: map[string]bool{},
	}
}

// result returns what was done, with a warning for each kind of loss.
func (im *importer) result() Imported {
	for _, id := range slices.Sorted(maps.Keys(im.orphans)) {
		im.warnf("session %s comes from %s, which is not here; it now stands alone", id, im.orphans[id])
	}
	for _, what := range slices.Sorted(maps.Keys(im.lost)) {
		im.warnf("%s (%d)", what, im.lost[what])
	}
	if len(im.done.Renamed) == 0 {
		im.done.Renamed = nil
	}
	return im.done
}

// leaveOut counts n rows or values that the store cannot hold.
func (im *importer) leaveOut(n int, format string, args ...any) {
	im.lost[fmt.Sprintf(format, args...)] += n
	im.partial = true
}

func (im *importer) warnf(format string, args ...any) {
	im.done.Warnings = append(im.done.Warnings, fmt.Sprintf(format, args...))
}

// run stores the entries in batches. Decoding between them leaves the agent gaps in which to write.
func (im *importer) run(ctx context.Context, lines io.ReaderAt, index lineIndex, progress store.Progress) error {
	if err := im.prepare(ctx, index.needs); err != nil {
		return err
	}
	var batch []*incoming
	entries, size := index.entries, 0
	for i, entry := range entries {
		progress.Report(i, len(entries), "adding sessions")
		line := make([]byte, entry.size)
		if _, err := lines.ReadAt(line, entry.offset); err != nil {
			return err
		}
		s, err := decodeSession(tidyLine(line))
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

// prepare makes the store if there is none, and fits it to what is coming.
func (im *importer) prepare(ctx context.Context, n needs) error {
	if err := im.db.create(ctx); err != nil {
		return err
	}
	err := im.db.read(ctx, func(tx *txn) (err error) {
		if err = tx.schema.messagesWritable(); err == nil && n.nul {
			im.usualIndex, err = tx.usualNULIndex(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	return im.db.write(ctx, func(tx *txn) error { return tx.widen(ctx, n) })
}

// store writes a batch, in several transactions if it has a very long session.
func (im *importer) store(ctx context.Context, batch []*incoming) error {
	for len(batch) > 0 {
		added := im.done.Sessions
		err := im.db.write(ctx, func(tx *txn) (err error) {
			batch, err = im.storeSome(ctx, tx, batch)
			return err
		})
		if err != nil && added > 0 {
			return store.Errorf(store.Explain(err).Code, "stopped after adding %d sessions: %w", added, err).
				Hintf("run the same command again, which adds only what is missing")
		}
		if err != nil {
			return err
		}
		if len(batch) > 0 {
			if err := yieldLock(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// storeSome writes as much of a batch as suits one transaction, and returns the rest.
func (im *importer) storeSome(ctx context.Context, tx *txn, batch []*incoming) ([]*incoming, error) {
	if err := tx.schema.messagesWritable(); err != nil {
		return nil, err
	}
	if err := im.tables.refresh(ctx, tx); err != nil {
		return nil, err
	}
	// Merging the full-text indexes reads back what was just written, which is more than the usual 2 MB.
	if err := tx.exec(ctx, "PRAGMA cache_size = -16384"); err != nil {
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

// yieldLock pauses for as long as a waiting SQLite writer sleeps between its tries.
func yieldLock(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(100 * time.Millisecond):
		return nil
	}
}
