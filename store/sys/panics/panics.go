// Package panics carries a panic from the goroutine where it happened to the front end, which can
// restore the terminal, keep a draft and say what went wrong.
package panics

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Error is a panic that was caught.
type Error struct {
	Value any
	Stack []byte // of the goroutine that first panicked
}

func (e *Error) Error() string { return fmt.Sprint("panic: ", e.Value) }

// Catch calls f, and returns its panic or nil. An [Error] that f panics with is returned as it is.
func Catch(f func()) (caught *Error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Error:
			caught = value
		default:
			caught = &Error{Value: value, Stack: debug.Stack()}
		}
	}()
	f()
	return nil
}

// Group is a [sync.WaitGroup] whose goroutines cannot end the process.
type Group struct {
	running sync.WaitGroup
	first   atomic.Pointer[Error]
}

// Go calls f on a new goroutine.
func (g *Group) Go(f func()) {
	g.running.Go(func() { g.first.CompareAndSwap(nil, Catch(f)) })
}

// Wait returns when every goroutine has ended. If one of them panicked, so does Wait.
func (g *Group) Wait() {
	g.running.Wait()
	if caught := g.first.Load(); caught != nil {
		panic(caught)
	}
}
