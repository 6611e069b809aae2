package store

import (
	"context"
	"errors"
	"time"

	"github.com/gofrs/flock"

	"cairn/store/internal/atomicfile"
)

const (
	lockWait = 10 * time.Second

	// lockRetry is short because Hermes queues in the kernel, and a slow poll would lose every turn to it.
	lockRetry = 2 * time.Millisecond
)

// locks is a set of held flock(2) locks. Their files are never deleted: a writer that waited on a
// deleted one would run beside a writer that holds its successor.
type locks []*flock.Flock

// take adds the lock at path, waiting for it a bounded time. After that the error is [Busy].
func (l *locks) take(ctx context.Context, path string) error {
	if err := atomicfile.Touch(path); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(path)
	_, err := lock.TryLockContext(ctx, lockRetry)
	if errors.Is(err, context.DeadlineExceeded) {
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
