package ui

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/sys/panics"
	"cairn/ui/internal/rescue"
	"cairn/views"
)

// panicSafeModel recovers panics in commands and raises them again in Update, on the goroutine that runs the program, so that
// the terminal can be restored.
type panicSafeModel struct{ *Model }

func (g panicSafeModel) Init() tea.Cmd { return catchPanics(g.Model.Init()) }

func (g panicSafeModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if caught, ok := msg.(*panics.Error); ok {
		panic(caught)
	}
	_, cmd := g.Model.Update(msg)
	return g, catchPanics(cmd)
}

// catchPanics wraps cmd, and any batch that it returns, to deliver a panic as a message. It cannot look inside a tea.Sequence,
// so views must not use one.
func catchPanics(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	return func() (msg tea.Msg) {
		if caught := panics.Catch(func() { msg = cmd() }); caught != nil {
			return caught
		}
		if batch, ok := msg.(tea.BatchMsg); ok {
			for i := range batch {
				batch[i] = catchPanics(batch[i])
			}
		}
		return msg
	}
}

// execMsg asks the root model to hand the terminal to another program.
type execMsg struct {
	cmd  *exec.Cmd
	done tea.ExecCallback
}

// execDoneMsg reports that the program has ended.
type execDoneMsg struct{}

// execProcess implements [views.Env.Exec]. The result is stored in the model instead of being sent as a message: a signal
// received meanwhile ends the program before any message is delivered, and the text from an editor would be lost.
func (m *Model) execProcess(msg execMsg) tea.Cmd {
	m.inExec.Store(true)
	return m.opts.Exec(msg.cmd, func(err error) tea.Msg {
		defer m.inExec.Store(false)
		m.execResults = append(m.execResults, msg.done(err)) // bubbletea calls this on the goroutine that calls Update
		return execDoneMsg{}
	})
}

// quitOnInterrupt ends the program on a SIGINT, unless that was meant for a child process that has the terminal.
func (m *Model) quitOnInterrupt(ctx context.Context, program *tea.Program) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	for {
		select {
		case <-ctx.Done():
			return
		case <-interrupts:
			if !m.inExec.Load() {
				program.Quit()
			}
		}
	}
}

// onExecDone delivers the results that execProcess stored.
func (m *Model) onExecDone() tea.Cmd {
	var cmds []tea.Cmd
	execResults := m.execResults
	m.execResults = nil
	for _, msg := range execResults {
		cmds = append(cmds, m.update(msg))
	}
	return tea.Batch(cmds...)
}

// exitError returns the error to report after the program has ended with err. It first rescues the drafts that the user did not
// choose to discard.
func (m *Model) exitError(err error) error {
	if caught, ok := errors.AsType[*panics.Error](err); ok {
		err = rescue.Explain(caught)
	}
	if m.discarding {
		return err
	}
	// The model may be what panicked, and one broken view must not cost another its draft.
	m.failure = nil
	_ = panics.Catch(func() { m.onExecDone() })
	var kept []string
	holders := []any{m.dialog}
	for _, view := range m.all() {
		holders = append(holders, view)
	}
	for _, holder := range holders {
		_ = panics.Catch(func() {
			if d, ok := holder.(views.Drafter); ok && d.Unsaved() {
				kept = append(kept, rescue.Draft(m.opts.Home, !m.opts.Demo, d.Draft()))
			}
		})
	}
	if err == nil {
		err = m.failure
	}
	switch {
	case len(kept) == 0:
		return err
	case err == nil:
		return store.Errorf(store.Unavailable, "stopped before a draft was saved").Hintf("%s", strings.Join(kept, "; "))
	default:
		failure := store.Explain(err)
		return failure.Hintf("%s; %s", failure.Hint, strings.Join(kept, "; "))
	}
}
