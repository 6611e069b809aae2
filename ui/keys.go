package ui

import (
	"slices"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/views"
	"cairn/views/pages/doctor"
	"cairn/views/pages/find"
)

// maxPaste is the most characters of one paste. An editor lays its text out again at every key.
const maxPaste = 200_000

var keyHelp = views.Key("help", "?")

// press routes a key: ctrl+c, then an open dialog, then the active view if it is typing, then the
// global keys, then the active view.
func (m *Model) press(msg tea.KeyMsg) tea.Cmd {
	switch {
	case msg.Type == tea.KeyCtrlC && m.dialog != nil && m.dialog == m.quitDialog:
		m.discarding = m.input.restriction == unrestricted // or else the question was not seen, and the draft is rescued
		return tea.Quit
	case msg.Type == tea.KeyCtrlC:
		return m.quit()
	case len(msg.Runes) > maxPaste:
		return views.Fail(store.Errorf(store.TooLong, "the pasted text has %d characters; the limit is %d", len(msg.Runes), maxPaste).
			Hintf("paste a part of it"))
	case msg.Paste && !m.takesText():
		return views.Send(views.Notice{Text: "Nothing here takes text, so the paste was ignored", OfKey: true})
	case m.dialog != nil:
		open := m.dialog
		cmd, closed := open.Key(msg)
		if closed && m.dialog == open {
			m.dialog = nil
		}
		return cmd
	}
	if stop, offered := m.stopWaiting(); offered && msg.Type == tea.KeyEsc {
		return stop.Do()
	}
	if action, ok := views.Find(m.actions(), msg); ok {
		return action.Do()
	}
	return m.current().Update(msg)
}

// actions returns what a key can do while no dialog is open.
func (m *Model) actions() []views.Action {
	if m.current().Typing() {
		return m.current().Actions()
	}
	return append(m.globalActions(), m.current().Actions()...)
}

// globalActions returns the keys that work on every screen, beginning with one for each tab. The rare ones are quiet.
func (m *Model) globalActions() []views.Action {
	var actions []views.Action
	for i, t := range m.tabs {
		key := views.Key(t.title, strconv.Itoa(i+1))
		actions = append(actions, views.Action{Key: key, Title: "Go to " + t.title, Run: m.selectTab(i), Quiet: true})
	}
	return append(actions,
		views.Action{Key: views.Key("search", "ctrl+k"), Title: "Search everything", Run: m.openSearch},
		views.Action{Key: views.Key("palette", ":"), Title: "Find any action by its name", Run: m.openPalette},
		views.Action{Key: views.Key("switch", "ctrl+g"), Title: "Switch agent, profile or project", Run: m.listDestinations},
		views.Action{Key: views.Key("doctor", "D"), Title: "Doctor: check this home", Run: m.openDoctor},
		views.Action{Key: views.Key("quit", "q"), Title: "Quit", Run: m.quit},
		views.Action{Key: views.Key("next tab", "tab"), Title: "Go to the next tab", Run: m.selectTab(m.active + 1), Quiet: true},
		views.Action{Key: views.Key("previous tab", "shift+tab"), Title: "Go to the previous tab", Run: m.selectTab(m.active - 1), Quiet: true},
		views.Action{Key: keyHelp, Title: "Show the keys", Run: m.openHelp, Quiet: true},
		views.Action{Key: views.Key("reload", "r"), Title: "Reload from disk", Run: func() tea.Cmd { return m.reload("Reloaded") }, Quiet: true},
		views.Action{Key: views.Key("suspend", "ctrl+z"), Title: "Suspend to the shell", Run: views.Sender(tea.Suspend()), Quiet: true},
	)
}

func (m *Model) selectTab(index int) func() tea.Cmd {
	return func() tea.Cmd {
		m.active = (index + len(m.tabs)) % len(m.tabs)
		return m.current().Update(views.Goto{Tab: m.tabs[m.active].name})
	}
}

func unsaved(among []views.View) bool {
	return slices.ContainsFunc(among, func(v views.View) bool {
		drafter, ok := v.(views.Drafter)
		return ok && drafter.Unsaved()
	})
}

func (m *Model) quit() tea.Cmd {
	if !unsaved(m.all()) {
		m.discarding = true // text typed in a prompt is discarded without asking
		return tea.Quit
	}
	cmd := m.confirmDiscard("Quit?", "discard it and quit", tea.Quit)
	m.quitDialog = m.dialog
	return cmd
}

// confirmDiscard returns leave, after asking for confirmation if that would lose a draft.
func (m *Model) confirmDiscard(question, verb string, leave tea.Cmd) tea.Cmd {
	if !unsaved(m.all()) {
		return leave
	}
	return m.update(views.Confirm(m.env.Theme, question, "A draft has not been saved.", verb, func() tea.Cmd {
		m.discarding = true
		return leave
	}))
}

func (m *Model) openSearch() tea.Cmd { return m.openPage(find.New(m.env)) }

// openDoctor checks the current home, unless the doctor's page is on the screen already.
func (m *Model) openDoctor() tea.Cmd {
	if doctor.IsPage(m.current()) {
		return nil
	}
	return m.openPage(doctor.New(m.env, m.app.Doctor(), m.opts.Version))
}
