package views

import (
	"context"
	"fmt"
	"sync/atomic"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// Task is slow work that the person waits for. Sending one opens a dialog that shows its progress,
// and in which esc cancels it. The message that Run returns is then delivered, or its error shown.
type Task struct {
	Title string
	Run   func(ctx context.Context, report store.Progress) (tea.Msg, error)
}

// Running is the dialog of a [Task]. It does not close by itself: the root closes it when the work
// has returned, cancelled or not, so that no other action can overtake it.
type Running struct {
	theme    *themes.Theme
	title    string
	cancel   context.CancelFunc
	stopping bool
	latest   atomic.Pointer[progress]
	frame    int
	width    int
}

type progress struct {
	done, total int
	note        string
}

// Start returns the task's dialog, and the function that does its work on any goroutine.
func (t Task) Start(env Env) (dialog *Running, work func() tea.Msg) {
	ctx, cancel := context.WithCancel(env.Ctx)
	r := &Running{theme: env.Theme, title: themes.Line(t.Title), cancel: cancel}
	r.latest.Store(&progress{})
	return r, func() tea.Msg {
		defer cancel()
		msg, err := t.Run(ctx, func(done, total int, note string) { r.latest.Store(&progress{done, total, note}) })
		switch {
		case err == nil:
			return msg
		case ctx.Err() != nil:
			return Notice{Text: "Cancelled"}
		default:
			return Failure{err}
		}
	}
}

// Tick turns the spinner.
func (r *Running) Tick() { r.frame++ }

// Resize implements [Dialog].
func (r *Running) Resize(width, _ int) { r.width = min(width, maxDialogWidth) }

// Key implements [Dialog].
func (r *Running) Key(msg tea.KeyMsg) (tea.Cmd, bool) {
	if msg.Type == tea.KeyEsc {
		r.stopping = true
		r.cancel()
	}
	return nil, false
}

// Box implements [Dialog].
func (r *Running) Box() []string {
	spinner, now := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), *r.latest.Load()
	if r.stopping {
		now.note = "stopping…"
	} else if now.note == "" {
		now.note = "working…"
	}
	lines := []string{r.theme.Accent.Render(string(spinner[r.frame%len(spinner)])) + " " + themes.Line(now.note)}
	if now.total > 0 {
		bar := widget.Meter(now.done, now.total, r.width-9, r.theme.Accent, r.theme.Border)
		lines = append(lines, fmt.Sprintf("%s %3d%%", bar, min(now.done*100/now.total, 100)))
	}
	return widget.Box(r.theme, widget.Pane{Title: r.title, Lines: widget.Indent(" ", lines)}, r.width)
}

// Takes implements [Dialog].
func (r *Running) Takes() Input { return Browse }

// Hints implements [Dialog].
func (r *Running) Hints() []Action { return []Action{{Key: Key("cancel", "esc")}} }
