package sessions

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/sessions"
	"cairn/store/sessions/multi"
	"cairn/views"
)

// The conversations of several homes can be searched, read and resumed. All that changes or exports one is left to the
// tab of its own home, so that no action can reach the wrong store.

// SpansHomes marks the tab as a [views.Spanning].
func (*tab) SpansHomes() {}

// switchAction opens the home of the selected conversation, at that conversation.
func (t *tab) switchAction() views.Action {
	row, found := t.selected()
	open := func() tea.Cmd {
		return views.Send(views.Switch{Home: t.env.For(row.Session.Origin).Home, Start: views.Goto{Tab: views.Sessions, Ref: row.Session.ID}})
	}
	return views.Action{Key: views.Key("its agent", "O"), Title: "Switch to its agent, to rename, export or learn from it", Run: open}.
		Unless(!found || t.awaitingRow, noConversation).Unless(t.picker, "Choose a conversation, or press esc")
}

// ownOrigin returns the origin that the list gives to the conversations of the open home, or else fallback.
func (t *tab) ownOrigin(fallback sessions.Origin) sessions.Origin {
	if i := slices.IndexFunc(t.env.All, func(m multi.Member) bool { return m.DB == t.db && m.Home != "" }); i >= 0 {
		return t.env.All[i].Origin
	}
	return fallback
}
