package memory

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
	"cairn/views/pages/timeline"
)

func (t *tab) historyAction() views.Action {
	return views.Action{Key: views.Key("history", "H"), Title: "Show the history, to restore or purge entries", Run: func() tea.Cmd {
		return views.Send(views.Open{Page: timeline.New(t.env)})
	}}
}
