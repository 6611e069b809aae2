package store

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"cairn/store/files"
)

const lockWait = 10 * time.Second

// locks is a set of held flock(2) locks. Their files are never deleted: a writer that waited on a
// deleted one would run beside a writer that holds its successor.
type locks []*flock.Flock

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
