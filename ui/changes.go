package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
)

// changed passes a change on to the active tab, and defers it for hidden tabs until they are shown, since a running agent
// writes every second.
func (m *Model) changed(msg views.Changed) tea.Cmd {
	var cmds []tea.Cmd
	for i := range m.tabs {
		switch t := &m.tabs[i]; {
		case i == m.active || t.eager && t.name == msg.Tab:
			cmds = append(cmds, m.sendToTab(i, msg))
		case !slices.Contains(t.deferred, msg):
			t.deferred = append(t.deferred, msg)
		}
	}
	return tea.Batch(cmds...)
}

// syncActiveTab announces a switch of tabs, if there was one, and delivers the changes deferred for the new tab.
func (m *Model) syncActiveTab() tea.Cmd {
	t := &m.tabs[m.active]
	if m.shown == t.name {
		return nil
	}
	m.shown = t.name
	cmds := []tea.Cmd{m.broadcast(views.Shown{Tab: t.name})}
	for _, msg := range t.deferred {
		cmds = append(cmds, m.sendToTab(m.active, msg))
	}
	t.deferred = nil
	return tea.Batch(cmds...)
}

// sendToTab gives a message to one tab and its pages.
func (m *Model) sendToTab(index int, msg tea.Msg) tea.Cmd {
	cmds := []tea.Cmd{m.tabs[index].view.Update(msg)}
	for _, page := range m.pages[index] {
		cmds = append(cmds, page.Update(msg))
	}
	return tea.Batch(cmds...)
}
