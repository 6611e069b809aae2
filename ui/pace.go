package ui

import (
	"reflect"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

const (
	framesPerSecond = 120 // so that a frame waits for at most half of a 60 Hz one
	// restAfter is how long after the last message the renderer slows down, and its pace from then on.
	restAfter = time.Second
)

// pacer slows the renderer while nothing happens. bubbletea looks for a new frame on every tick of a
// clock that never stops, and those wake-ups are most of what an idle interface costs. Only a message
// can change the frame, so none is delayed.
type pacer struct {
	mu      sync.Mutex
	clock   *time.Ticker
	rest    *time.Timer
	resting bool
}

// wake brings the renderer to its full pace for a while. Call it on the program's goroutine, with
// each message.
func (p *pacer) wake(program *tea.Program) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clock == nil {
		if p.clock = frameClock(program); p.clock == nil {
			return
		}
		p.rest = time.AfterFunc(restAfter, p.slow)
	}
	if p.resting {
		p.clock.Reset(time.Second / framesPerSecond)
	}
	p.resting = false
	p.rest.Reset(restAfter)
}

func (p *pacer) slow() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resting = true
	p.clock.Reset(restAfter)
}

// frameClock returns the ticker of a running program's renderer, which bubbletea does not export.
// With a version that keeps it elsewhere it returns nil, and the renderer keeps its own pace.
func frameClock(program *tea.Program) *time.Ticker {
	v := reflect.ValueOf(program)
	for _, field := range []string{"renderer", "ticker"} {
		for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		if v.Kind() != reflect.Struct {
			return nil
		}
		v = v.FieldByName(field)
	}
	if !v.IsValid() || v.Type() != reflect.TypeFor[*time.Ticker]() {
		return nil
	}
	return (*time.Ticker)(v.UnsafePointer())
}
