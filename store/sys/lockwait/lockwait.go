// Package lockwait makes every wait for another program's lock bounded, visible and cancellable.
package lockwait

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"cairn/store/sys/regular"
)

const (
	// quiet is how long a wait lasts before it is told of. The agent's ordinary writes are far shorter.
	quiet = 500 * time.Millisecond

	// Retry is the pause between tries. It is short because Hermes queues in the kernel, and a slow
	// poll would lose every turn to it.
	Retry = 2 * time.Millisecond
)

// ErrGaveUp ends a wait that has reached its limit, or was stopped.
var ErrGaveUp = errors.New("the lock was not released")

// Wait is a wait that has lasted long enough for a person to notice.
type Wait struct {
	Notice string
	Stop   func() // gives up now
}

type observerKey struct{}

// Observe returns a context under which waits are told to observer, and to no earlier one. It is
// called on any goroutine, and returns what to call when the wait is over. It rides on the context,
// as a trace does, because it follows a request through every store.
func Observe(ctx context.Context, observer func(*Wait) (over func())) context.Context {
	return context.WithValue(ctx, observerKey{}, observer)
}

// Begin starts a wait for the lock on name. The context that it returns ends after limit, or when
// the wait is stopped. Nothing more is told once end has returned, and it may be called again.
func Begin(ctx context.Context, name string, limit time.Duration) (waiting context.Context, end func()) {
	waiting, stop := context.WithTimeout(ctx, limit)
	observer, ok := ctx.Value(observerKey{}).(func(*Wait) func())
	if !ok {
		return waiting, stop
	}
	told := make(chan func(), 1)
	timer := time.AfterFunc(quiet, func() {
		told <- observer(&Wait{fmt.Sprintf("Waiting up to %.0f s for another program to unlock %s…", limit.Seconds(), name), stop})
	})
	return waiting, sync.OnceFunc(func() {
		if stop(); !timer.Stop() {
			(<-told)()
		}
	})
}

// Flock takes the flock(2) lock at path, which guards name. The errors are [ErrGaveUp], that of ctx
// if it is cancelled, and those of opening the file.
func Flock(ctx context.Context, path, name string, limit time.Duration) (*flock.Flock, error) {
	if err := regular.Check(path); err != nil {
		return nil, err
	}
	waiting, end := Begin(ctx, name, limit)
	defer end()
	lock := flock.New(path)
	switch _, err := lock.TryLockContext(waiting, Retry); {
	case err == nil:
		return lock, nil
	case waiting.Err() == nil:
		return nil, err
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, ctx.Err()
	default:
		return nil, ErrGaveUp
	}
}
