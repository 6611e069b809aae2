package files

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	// noticeAfter is how long a wait lasts before it is reported. The agent's ordinary writes are far shorter.
	noticeAfter = 500 * time.Millisecond

	// LockRetry is the pause between tries. It is short because Hermes queues in the kernel, and a slow
	// poll would lose every turn to it.
	LockRetry = 2 * time.Millisecond
)

// ErrLockTimeout ends a wait that has reached its limit, or was stopped.
var ErrLockTimeout = errors.New("the lock was not released")

// LockWait is a wait that has lasted long enough for a person to notice.
type LockWait struct {
	Notice string
	Stop   func() // gives up now
}

type waitObserverKey struct{}

// ObserveWaits returns a context under which long waits are reported to observer, in place of any earlier one. observer is
// called on any goroutine, and returns a function to call when the wait is over. It is kept in the context, like a trace,
// because it follows a request through every store.
func ObserveWaits(ctx context.Context, observer func(*LockWait) (over func())) context.Context {
	return context.WithValue(ctx, waitObserverKey{}, observer)
}

// BeginWait starts a wait for the lock on name. The returned context ends after limit, or when the wait is stopped. The
// observer hears nothing after end returns; end may be called more than once.
func BeginWait(ctx context.Context, name string, limit time.Duration) (waiting context.Context, end func()) {
	waiting, stop := context.WithTimeout(ctx, limit)
	observer, ok := ctx.Value(waitObserverKey{}).(func(*LockWait) func())
	if !ok {
		return waiting, stop
	}
	notified := make(chan func(), 1)
	timer := time.AfterFunc(noticeAfter, func() {
		notified <- observer(&LockWait{fmt.Sprintf("Waiting up to %.0f s for another program to unlock %s…", limit.Seconds(), name), stop})
	})
	return waiting, sync.OnceFunc(func() {
		if stop(); !timer.Stop() {
			(<-notified)()
		}
	})
}

// Lock takes the flock(2) lock at path, which guards name. The errors are [ErrLockTimeout], that of ctx
// if it is cancelled, and those of opening the file.
func Lock(ctx context.Context, path, name string, limit time.Duration) (*flock.Flock, error) {
	if err := CheckRegular(path); err != nil {
		return nil, err
	}
	waiting, end := BeginWait(ctx, name, limit)
	defer end()
	lock := flock.New(path)
	switch _, err := lock.TryLockContext(waiting, LockRetry); {
	case err == nil:
		return lock, nil
	case waiting.Err() == nil:
		return nil, err
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, ctx.Err()
	default:
		return nil, ErrLockTimeout
	}
}
