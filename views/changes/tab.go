// Package changes is the Changes tab: what was added to, rewritten in or removed from memory and skills, and the writes that
// wait for approval.
package changes

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

type tab struct {
	widget.Browser
	env     views.Env
	pending []memory.Pending
	request views.Latest[memory.Queue]
}

// New returns the Changes tab.
func New(env views.Env) views.View {
	t := &tab{env: env}
	t.Browser = widget.NewBrowser(env.Theme, t.layout)
	return t
}

func (t *tab) Init() tea.Cmd {
	return t.request.Start(t.env.Ctx, func(context.Context) (memory.Queue, error) { return t.env.Memory.Pending() })
}

func (t *tab) Count() int { return len(t.pending) }

func (t *tab) Actions() []views.Action { return nil }

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		t.Move(msg)
	case views.Changed:
		if msg.Tab == views.Changes {
			return t.Init()
		}
	case views.Reply[memory.Queue]:
		if t.request.Accept(msg) {
			t.pending = msg.Value.Pending
			t.layout()
		}
	}
	return nil
}

func (t *tab) layout() {
	t.Fill(len(t.pending), 1, func() []string {
		write := widget.Selected(t.List, t.pending)
		return t.Renderer().Diff(write.Removed, write.Added)
	})
}

func (t *tab) View() string {
	lines := t.List.Lines(func(i int, selected bool) []string {
		return []string{widget.Row(t.Theme, selected, themes.Line(t.pending[i].File)+": a write waits for you", "", t.ListWidth())}
	})
	return t.Draw("", widget.Pane{Lines: lines}, "")
}
