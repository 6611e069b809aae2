package views

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"
)

// Latest runs background requests of which only the newest counts, so that a slow reply never replaces a newer one.
// The zero value is ready to use. It must not be copied after Start.
type Latest[T any] struct {
	id     int
	cancel context.CancelFunc // nil unless a request is pending
}

// Reply is the message that a request of a [Latest] delivers. Every view receives it, so check it with [Latest.Accept].
type Reply[T any] struct {
	Value T
	Err   error

	from *Latest[T]
	id   int
}

// Start cancels the pending request and returns a command that runs work. Work runs on another goroutine,
// so it must not read fields that the view changes.
func (l *Latest[T]) Start(ctx context.Context, work func(context.Context) (T, error)) tea.Cmd {
	l.Cancel()
	ctx, cancel := context.WithCancel(ctx)
	l.cancel = cancel
	id := l.id
	return func() tea.Msg {
		defer cancel()
		value, err := work(ctx)
		return Reply[T]{value, err, l, id}
	}
}

// Accept reports whether reply answers the pending request, which is then no longer pending.
func (l *Latest[T]) Accept(reply Reply[T]) bool {
	if reply.from != l || reply.id != l.id {
		return false
	}
	l.Cancel()
	return true
}

// Cancel stops the pending request, if there is one. Its reply will not be accepted.
func (l *Latest[T]) Cancel() {
	if l.cancel != nil {
		l.cancel()
	}
	l.id, l.cancel = l.id+1, nil
}

// Pending reports whether a request is waiting for its reply.
func (l *Latest[T]) Pending() bool { return l.cancel != nil }

// ID changes whenever a request starts or ends, and is 0 before the first. A timer can carry it to tell whether its request is still pending.
func (l *Latest[T]) ID() int { return l.id }
