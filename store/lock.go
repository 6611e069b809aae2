package store

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"cairn/store/files"
)

const lockWait = 10 * time.Second

// locks is a set of held flock(2) locks. Their files are never deleted: a writer that waited on a
// deleted one would run beside a writer that holds its successor.
type locks []*flock.Flock

// Lock takes the locks that [Home.Update] takes for paths, for a change that is no write to a file, such as a move.
// An Update made before release may guard only paths that sort after these. The errors are [ReadOnly] and [Busy].
func (h Home) Lock(ctx context.Context, paths ...string) (release func(), err error) {
	if err := h.Writable(); err != nil {
		return nil, err
	}
	var held locks
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if err := held.take(ctx, h.lockOf(path)); err != nil {
			held.release()
			return nil, err
		}
	}
	return held.release, nil
}

// take adds the lock at path, waiting for it a bounded time. After that the error is [Busy].
func (l *locks) take(ctx context.Context, path string) error {
	if err := files.Touch(path); err != nil {
		return err
	}
	name := cmp.Or(strings.TrimSuffix(filepath.Base(path), ".lock"), "cairn's journal")
	lock, err := files.Lock(ctx, path, name, lockWait)
	if errors.Is(err, files.ErrLockTimeout) {
		return Errorf(Busy, "another program is holding %s, so nothing was changed", path).
			Hintf("try again in a moment; if it lasts, look for an agent that is stuck or suspended")
	}
	if err != nil {
		return err
	}
	*l = append(*l, lock)
	return nil
}

func (l *locks) release() {
	for _, lock := range *l {
		lock.Close()
	}
}
