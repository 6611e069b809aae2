package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"cairn/store/files"
	"cairn/store/internal/journal"
)

// Tx is a change in the making, inside [Home.Update]. Its paths are slash-separated and start from the home.
type Tx struct {
	Summary string // what the journal calls the change
	Undoes  int    // the id of the record on [History.Undo] that the change takes back
	Redoes  int    // the id of the record on [History.Redo] that the change takes back

	// Keep is how long the journal's records stay, however many and large they are. It is for a
	// journal that holds the only copy of deleted files.
	Keep time.Duration
	// HoldsKeys says that the files may hold credentials, so the journal keeps only the bytes that differ.
	HoldsKeys bool
	// Outside lists absolute folders and files outside the home that the update may touch, besides those that it guards.
	Outside []string

	home    Home
	journal journal.Dir
	locks   locks
	opened  bool                       // the journal is locked and settled
	found   map[string]journal.Content // each file as it was first read
	staged  []journal.Change

	guarded    []string
	unrecorded bool // see [Tx.Erase]
}

// Update is the one way to change an agent's text files. It takes the agent's lock, <path>.lock, on
// each of guarded, and calls edit, which rereads the files and stages what should become of them.
// It records the change in the journal named scope, after any that others made to those files, then
// writes each file atomically, in the order staged. If edit fails or changes nothing, no file is written and no record is made.
//
// edit must only read and stage. Where the locks would create the first folders of a home it is tried
// once without them, so that a refused change to a mistyped home leaves nothing behind. It must not
// wait for a person, since the agent waits for it.
//
// The errors are [ReadOnly], [Busy], those of edit and those of the file system; after one of the
// last, files already written are put back.
func (h Home) Update(ctx context.Context, scope string, guarded []string, edit func(*Tx) error) (err error) {
	if err := h.Writable(); err != nil {
		return err
	}
	if h.isNewHome(guarded) {
		trial := h.newTx(scope)
		trial.guarded, trial.opened = guarded, true // there is no journal to lock
		if err := edit(trial); err != nil {
			return err
		}
	}
	tx := h.newTx(scope)
	tx.guarded = guarded
	defer func() {
		tx.locks.release()
		tx.log(ctx, scope, err)
	}()
	// Every writer takes its locks in the same order, the journal's last, so none can deadlock.
	for _, path := range slices.Compact(slices.Sorted(slices.Values(guarded))) {
		if err := tx.locks.take(ctx, h.lockOf(path)); err != nil {
			return err
		}
	}
	if err := h.Reachable(); err != nil { // it may have gone during the wait
		return err
	}
	if err := edit(tx); err != nil {
		return err
	}
	return tx.commit(ctx)
}

// lockOf returns the lock file of a path. The agent takes no locks in its workspace, so those that keep
// one cairn from another stay out of it.
func (h Home) lockOf(path string) string {
	if h.Layout().Guest {
		return h.Own("locks", fmt.Sprintf("%.8x.lock", sha256.Sum256([]byte(path))))
	}
	if name, ok := strings.CutPrefix(path, h.Layout().Workspace+"/"); ok {
		return h.Own("locks", strings.ReplaceAll(name, "/", "-")+".lock")
	}
	return h.Path(path) + ".lock"
}

func (h Home) newTx(scope string) *Tx {
	return &Tx{home: h, journal: journal.Dir(h.Own("journal", scope)), found: map[string]journal.Content{}}
}

// isNewHome reports whether neither cairn's folder nor that of any of paths exists yet.
func (h Home) isNewHome(paths []string) bool {
	exists := func(dir string) bool {
		_, err := os.Stat(dir)
		return !missing(err)
	}
	return !exists(h.Own()) && !slices.ContainsFunc(paths, func(path string) bool { return exists(filepath.Dir(h.Path(path))) })
}

// Home returns the home that is being changed.
func (tx *Tx) Home() Home { return tx.home }

// Read returns the bytes of a file, with what has been staged for it, or nil if there is no such
// file. A path that leaves the home is [BadArguments]; the other errors are those of [ReadFile].
func (tx *Tx) Read(path string) ([]byte, error) {
	if i := tx.index(path); i >= 0 {
		return tx.staged[i].After, nil
	}
	if data, ok := tx.found[path]; ok {
		return data, nil
	}
	if !tx.reaches(path) {
		return nil, Errorf(BadArguments, "%s is not inside %s", path, tx.home.Dir).Hintf("name a file in the home")
	}
	data, err := tx.home.content(path)
	if err == nil {
		tx.found[path] = data
	}
	return data, err
}

// reaches reports whether the update may touch a file. Paths can come from the journal, which anyone may have edited.
func (tx *Tx) reaches(path string) bool {
	if _, file, outside := splitProjectFile(filepath.Clean(path)); outside {
		holds := func(place string) bool { return files.Within(place, tx.home.Path(path)) }
		return slices.Contains(tx.guarded, path) || slices.ContainsFunc(tx.Outside, holds) ||
			slices.Contains(tx.home.Layout().ProjectFiles, file)
	}
	return filepath.IsLocal(path)
}

// Write stages data as the new content of a file; nil, unlike an empty slice, removes the file.
// When text moves between files, stage its destination first: a crash then doubles it and does not
// lose it. The errors are those of [Tx.Read], since what cannot be read is never overwritten.
func (tx *Tx) Write(path string, data []byte) error {
	if i := tx.index(path); i >= 0 {
		tx.staged[i].After = data
		return nil
	}
	before, err := tx.Read(path)
	if err != nil {
		return err
	}
	change := journal.Change{Path: path, Before: before, After: data}
	if info, err := os.Stat(tx.home.Path(path)); err == nil {
		change.Mode = info.Mode().Perm()
	}
	tx.staged = append(tx.staged, change)
	return nil
}

// Restore is [Tx.Write] for a file that may have been removed: if so, it comes back with mode.
func (tx *Tx) Restore(path string, data []byte, mode fs.FileMode) error {
	if err := tx.Write(path, data); err != nil {
		return err
	}
	if change := &tx.staged[tx.index(path)]; change.Before == nil {
		change.Mode = mode.Perm()
	}
	return nil
}

// History returns what can be undone and redone. No other writer adds to it until the update ends.
func (tx *Tx) History(ctx context.Context) (History, error) {
	if err := tx.openJournal(ctx); err != nil {
		return History{}, err
	}
	return readHistory(tx.journal)
}

func (tx *Tx) index(path string) int {
	return slices.IndexFunc(tx.staged, func(c journal.Change) bool { return c.Path == path })
}

// openJournal locks the journal. A record that is pending then belongs to a writer that has died.
func (tx *Tx) openJournal(ctx context.Context) error {
	if tx.opened {
		return nil
	}
	if err := tx.locks.take(ctx, filepath.Join(string(tx.journal), ".lock")); err != nil {
		return err
	}
	tx.opened = true
	files.SweepTemp(string(tx.journal))
	return tx.journal.Settle(func(c journal.Change) bool {
		files.SweepBeside(tx.home.Path(c.Path))
		tx.home.dropEmptyFolders(c.Path)
		return tx.home.wasApplied(c)
	})
}

func (tx *Tx) commit(ctx context.Context) (err error) {
	// An undo or a redo restores exact bytes, and an erasure must not be refused.
	if tx.Undoes == 0 && tx.Redoes == 0 && !tx.unrecorded {
		for i, c := range tx.staged {
			if tx.staged[i].After, err = KeepBadBytes(tx.home.Path(c.Path), c.Before, c.After); err != nil {
				return err
			}
		}
	}
	changes := slices.DeleteFunc(tx.staged, func(c journal.Change) bool { return c.Before.Equal(c.After) })
	if tx.unrecorded {
		return tx.home.apply(changes)
	}
	// An undo that finds nothing left to do is still recorded, or the stack would never move past it.
	if len(changes) == 0 && tx.Undoes == 0 && tx.Redoes == 0 {
		return nil
	}
	if err := tx.openJournal(ctx); err != nil {
		return err
	}
	if err := tx.recordOutsideChanges(changes); err != nil {
		return err
	}
	record := Record{
		Time: time.Now().UTC(), By: ByCairn, Client: tx.home.Client, Summary: tx.Summary, Undoes: tx.Undoes, Redoes: tx.Redoes,
		Files: append([]journal.Change{}, changes...),
	}
	for i := 0; tx.HoldsKeys && i < len(record.Files); i++ {
		record.Files[i] = record.Files[i].AsPatch()
	}
	if tx.home.Layout().Guest {
		record.Project = tx.home.Project
	}
	if dropCredentials(&record) {
		// Records in format 1 hold whole copies.
		if err := tx.journal.Rewrite(dropCredentials); err != nil {
			return err
		}
	}
	id, err := tx.journal.Begin(record)
	if err != nil {
		return err
	}
	if err := tx.home.apply(changes); Is(err, Conflict) {
		return errors.Join(err, tx.journal.Settle(func(journal.Change) bool { return false }))
	} else if err != nil {
		return errors.Join(err, tx.journal.Settle(tx.home.wasApplied))
	}
	// The change is made. If its record stays pending, the next writer finishes it.
	_ = tx.finish(id)
	return nil
}

func (tx *Tx) finish(id int) error {
	if err := tx.journal.Finish(id); err != nil {
		return err
	}
	return tx.journal.Prune(tx.Keep)
}

// stillAsRead is a [Conflict] if an agent that takes no locks has written the file since the update read it.
func (h Home) stillAsRead(change journal.Change) error {
	if !h.Layout().Guest {
		return nil
	}
	now, err := h.content(change.Path)
	if err == nil && !now.Equal(change.Before) {
		return Errorf(Conflict, "another program has just written %s, so nothing was changed", h.Path(change.Path)).Hintf("try again")
	}
	return err
}

// apply writes every change or, as far as it can, none.
func (h Home) apply(changes []journal.Change) error {
	for i, change := range changes {
		err := h.put(change.Path, change.After, func() error { return h.stillAsRead(change) })
		if err == nil {
			h.restoreMode(change, change.Before)
			continue
		}
		for _, written := range slices.Backward(changes[:i]) {
			if stuck := h.put(written.Path, written.Before, func() error { return nil }); stuck != nil {
				return errors.Join(err, stuck)
			}
			h.restoreMode(written, written.After)
		}
		return err
	}
	return nil
}

// restoreMode gives a file its recorded mode, if it has just been written in the place of nothing.
func (h Home) restoreMode(change journal.Change, replaced journal.Content) {
	if replaced == nil && change.Mode != 0 {
		_ = os.Chmod(h.Path(change.Path), change.Mode) // refused only where there are no modes
	}
}

// put writes or removes a file, if check passes at the last moment.
func (h Home) put(path string, data journal.Content, check func() error) error {
	if data != nil {
		return files.WriteIf(h.Path(path), data, check)
	}
	if err := check(); err != nil {
		return err
	}
	err := files.Remove(h.Path(path))
	h.dropEmptyFolders(path)
	return err
}

// dropEmptyFolders removes the empty folders above a skill's file. A skill is its folder, whose name
// would stay taken.
func (h Home) dropEmptyFolders(path string) {
	if !strings.HasPrefix(path, h.SkillFile()+"/") {
		return
	}
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if err := syscall.Rmdir(h.Path(dir)); err != nil && !errors.Is(err, fs.ErrNotExist) { // unlike os.Remove, it spares a link
			return
		}
	}
}

func (h Home) content(path string) (journal.Content, error) {
	data, err := ReadFile(h.Path(path))
	if missing(err) {
		return nil, nil
	}
	return data, err
}

// wasApplied reports whether an interrupted change reached its file. In doubt it says yes, which
// keeps the old bytes in the journal.
func (h Home) wasApplied(c journal.Change) bool {
	now, err := h.content(c.Path)
	return err != nil || !c.Began(now)
}
