package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
)

// changed tells the views in the active tab of a change, and keeps it for the others until they are
// shown: an agent at work writes every second.
func (m *Model) changed(msg views.Changed) tea.Cmd {
	var cmds []tea.Cmd
	for i := range m.tabs {
		switch t := &m.tabs[i]; {
		case i == m.active || t.eager && t.name == msg.Tab:
			cmds = append(cmds, m.tell(i, msg))
		case !slices.Contains(t.missed, msg):
			t.missed = append(t.missed, msg)
		}
	}
	return tea.Batch(cmds...)
}

// reveal, if another tab has become active, announces it and tells it what it has missed.
func (m *Model) reveal() tea.Cmd {
	t := &m.tabs[m.active]
	if m.shown == t.name {
		return nil
	}
	m.shown = t.name
	cmds := []tea.Cmd{m.broadcast(views.Shown{Tab: t.name})}
	for _, msg := range t.missed {
		cmds = append(cmds, m.tell(m.active, msg))
	}
	t.missed = nil
	return tea.Batch(cmds...)
}

// tell gives a message to one tab and its pages.
func (m *Model) tell(index int, msg tea.Msg) tea.Cmd {
	cmds := []tea.Cmd{m.tabs[index].view.Update(msg)}
	for _, page := range m.pages[index] {
		cmds = append(cmds, page.Update(msg))
	}
	return tea.Batch(cmds...)
}
