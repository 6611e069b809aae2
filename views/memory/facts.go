package memory

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
	factspage "cairn/views/pages/facts"
)

func (t *tab) factsAction() views.Action {
	visit := func(_ views.View, sessionID string, message int64) tea.Cmd {
		return views.Send(views.Goto{Tab: views.Sessions, Ref: sessionID, Message: message, From: views.Memory})
	}
	return views.Action{
		Key: views.Key("facts", "F"), Title: "Propose entries from recent conversations", Quiet: true,
		Run: func() tea.Cmd { return factspage.Open(t.env, "", visit) },
	}
}
