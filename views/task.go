package views

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/model"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// Task is slow work that the user waits for. Sending one opens a dialog that shows its progress,
// and in which esc cancels it. The message that Run returns is then delivered, or its error shown.
type Task struct {
	Title string
	Run   func(ctx context.Context, report store.Progress) (tea.Msg, error)
}

// Running is the dialog of a [Task]. It does not close by itself: the root closes it when the work
// has returned, cancelled or not, so that no other action can start before it ends.
type Running struct {
	theme    *themes.Theme
	title    string
	cancel   context.CancelFunc
	stopping bool
	progress Progress
	frame    int
	width    int
}

// Progress passes the progress of background work to the view that draws it. It is safe for concurrent use.
type Progress struct {
	mu          sync.Mutex
	done, total int
	note        string
}

// Report is a [store.Progress].
func (p *Progress) Report(done, total int, note string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total, p.note = done, total, note
}

// Load returns the last report.
func (p *Progress) Load() (done, total int, note string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.done, p.total, p.note
}

// Start returns the task's dialog, and the function that does its work on any goroutine.
func (t Task) Start(env Env) (dialog *Running, work func() tea.Msg) {
	ctx, cancel := context.WithCancel(env.Ctx)
	r := &Running{theme: env.Theme, title: themes.Line(t.Title), cancel: cancel}
	return r, func() tea.Msg {
		defer cancel()
		msg, err := t.Run(ctx, r.progress.Report)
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

// Tick advances the spinner.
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
	done, total, note := r.progress.Load()
	if r.stopping {
		note = "stopping…"
	}
	lines := []string{widget.Spinner(r.theme, r.frame) + " " + themes.Line(cmp.Or(note, "working…"))}
	if total > 0 {
		bar := widget.Meter(done, total, r.width-9, r.theme.Accent, r.theme.Border)
		lines = append(lines, fmt.Sprintf("%s %3d%%", bar, min(done*100/total, 100)))
	}
	return widget.Box(r.theme, widget.Pane{Title: r.title, Lines: widget.Indent(" ", lines)}, r.width)
}

// Takes implements [Dialog].
func (r *Running) Takes() Input { return Browse }

// Hints implements [Dialog].
func (r *Running) Hints() []Action { return []Action{{Key: Key("cancel", "esc")}} }

// AskModel runs work with the home's model as a [Task]. It is the only way from a view to a model, and asks for consent
// the first time that a host would be used; what completes "cairn will send …", as in "the 14 entries of MEMORY.md".
func (env Env) AskModel(what string, work func(context.Context, *model.Client, store.Progress) (tea.Msg, error)) tea.Cmd {
	return func() tea.Msg {
		llm, err := model.New(env.Home)
		if err != nil {
			return Failure{Err: err}
		}
		host := llm.Host()
		task := Task{
			Title: themes.Line("Asking " + host),
			Run:   func(ctx context.Context, report store.Progress) (tea.Msg, error) { return work(ctx, llm, report) },
		}
		if _, agreed := env.Hosts.Load(host); agreed {
			return task
		}
		text := fmt.Sprintf("cairn will send %s to the model %s at %s. Keys and passwords that it recognises are removed first.\n\n"+
			"It will not ask about this host again until you quit.", what, llm.Name(), host)
		return Confirm(env.Theme, "Send to "+host+"?", text, "send", func() tea.Cmd {
			env.Hosts.Store(host, true)
			return Send(task)
		})
	}
}
