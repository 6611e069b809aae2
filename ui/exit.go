package ui

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"reflect"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/sys/panics"
	"cairn/ui/internal/rescue"
	"cairn/views"
)

// guarded is a model whose commands cannot end the process. Their panics are raised again in Update,
// on the goroutine that runs the program.
type guarded struct{ *Model }

func (g guarded) Init() tea.Cmd { return guard(g.Model.Init()) }

func (g guarded) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if caught, ok := msg.(*panics.Error); ok {
		panic(caught)
	}
	_, cmd := g.Model.Update(msg)
	return g, guard(cmd)
}

// guard returns a command that delivers the panic of cmd, or of a command that cmd returns.
func guard(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	return func() (msg tea.Msg) {
		if caught := panics.Catch(func() { msg = cmd() }); caught != nil {
			return caught
		}
		return guardWithin(msg)
	}
}

// guardWithin guards the commands of a batch or a sequence, whose type bubbletea does not export.
func guardWithin(msg tea.Msg) tea.Msg {
	if value := reflect.ValueOf(msg); value.Kind() == reflect.Slice && value.Type().Elem() == reflect.TypeFor[tea.Cmd]() {
		cmds := value.Convert(reflect.TypeFor[[]tea.Cmd]()).Interface().([]tea.Cmd)
		for i := range cmds {
			cmds[i] = guard(cmds[i])
		}
	}
	return msg
}

// givenBack says that a program which had the terminal has ended.
type givenBack struct{}

// lend is [views.Env.Exec]. The outcome waits in the model and not in a message, since a signal that
// came meanwhile ends the program before any message is delivered, and an editor's text would go with it.
func (m *Model) lend(cmd *exec.Cmd, done tea.ExecCallback) tea.Cmd {
	m.lent.Store(true)
	return m.opts.Exec(cmd, func(err error) tea.Msg {
		defer m.lent.Store(false)
		m.returned = append(m.returned, done(err)) // bubbletea calls this where it calls Update
		return givenBack{}
	})
}

// quitOnInterrupt ends the program on a SIGINT, unless that was meant for whatever has the terminal.
func (m *Model) quitOnInterrupt(ctx context.Context, program *tea.Program) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	for {
		select {
		case <-ctx.Done():
			return
		case <-interrupts:
			if !m.lent.Load() {
				program.Quit()
			}
		}
	}
}

func (m *Model) takeBack() tea.Cmd {
	var cmds []tea.Cmd
	returned := m.returned
	m.returned = nil
	for _, msg := range returned {
		cmds = append(cmds, m.update(msg))
	}
	return tea.Batch(cmds...)
}

// drafter is a view or a dialog that can give up its unsaved work as text.
type drafter interface {
	views.Drafter
	Draft() string
}

// ending returns what to say after the program has ended with err, and keeps the drafts that the
// person did not choose to discard.
func (m *Model) ending(err error) error {
	if caught, ok := errors.AsType[*panics.Error](err); ok {
		err = rescue.Explain(caught)
	}
	if m.discarding {
		return err
	}
	// The model may be what panicked, and one broken view must not cost another its draft.
	m.failure = nil
	_ = panics.Catch(func() { m.takeBack() })
	var kept []string
	holders := []any{m.dialog}
	for _, view := range m.all() {
		holders = append(holders, view)
	}
	for _, holder := range holders {
		_ = panics.Catch(func() {
			if d, ok := holder.(drafter); ok && d.Unsaved() {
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
