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

func (m *Model) globalActions() []views.Action {
	var actions []views.Action
	for i, t := range m.tabs {
		actions = append(actions, views.Action{Key: views.Key(t.title, strconv.Itoa(i+1)), Title: "Go to " + t.title, Run: m.selectTab(i)})
	}
	return append(actions,
		views.Action{Key: views.Key("next tab", "tab"), Title: "Go to the next tab", Run: m.selectTab(m.active + 1)},
		views.Action{Key: views.Key("previous tab", "shift+tab"), Title: "Go to the previous tab", Run: m.selectTab(m.active - 1)},
		views.Action{Key: views.Key("search", "ctrl+k"), Title: "Search everything", Run: m.openSearch},
		views.Action{Key: views.Key("palette", ":"), Title: "Find any action by its name", Run: m.openPalette},
		views.Action{Key: views.Key("profiles", "ctrl+g"), Title: "Switch profile", Run: m.listProfiles},
		views.Action{Key: views.Key("doctor", "D"), Title: "Doctor: check this home", Run: m.openDoctor},
		views.Action{Key: keyHelp, Title: "Show the keys", Run: m.openHelp},
		views.Action{Key: views.Key("reload", "r"), Title: "Reload from disk", Run: func() tea.Cmd { return m.reload("Reloaded") }},
		views.Action{Key: views.Key("suspend", "ctrl+z"), Title: "Suspend to the shell", Run: func() tea.Cmd { return tea.Suspend }},
		views.Action{Key: views.Key("quit", "q"), Title: "Quit", Run: m.quit},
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

func (m *Model) openHelp() tea.Cmd {
	return m.update(views.Help(m.env.Theme,
		views.Section{Title: m.tabs[m.active].title, Actions: m.current().Actions()},
		views.Section{Title: "Everywhere", Actions: m.globalActions()},
		views.Section{Title: "Lists and previews", Actions: views.Movement()},
	))
}

// openPalette offers the actions of the active tab, the global ones, those of the other tabs, and
// then the slash commands.
func (m *Model) openPalette() tea.Cmd {
	choices := m.choices(m.active, "", m.current().Actions())
	choices = append(choices, m.choices(m.active, "", m.globalActions())...)
	slashes := []views.Choice{{Label: "/doctor", Detail: "Check this home", Run: func(string) tea.Cmd { return m.openDoctor() }}}
	var listing tea.Cmd
	for i, t := range m.tabs {
		if i != m.active && t.name == views.Sessions { // its actions need a list, which it does not keep up while hidden
			listing = t.view.Update(views.Changed{Tab: t.name})
		}
		if i != m.active && len(m.pages[i]) == 0 && !t.view.Typing() {
			choices = append(choices, m.choices(i, t.title+": ", t.view.Actions())...)
		}
		if commander, ok := t.view.(views.Commander); ok {
			for _, command := range commander.Commands() {
				slashes = append(slashes, views.Choice{Label: command.Name, Detail: command.Help, Run: command.Run})
			}
		}
	}
	return tea.Batch(listing, m.update(views.Pick(m.env.Theme, "Actions", append(choices, slashes...))))
}

// choices turns actions into lines of the palette. Choosing one first goes to its tab.
func (m *Model) choices(index int, prefix string, actions []views.Action) []views.Choice {
	var choices []views.Choice
	for _, action := range actions {
		if action.Title != "" && action.Run != nil {
			choices = append(choices, views.Choice{Label: prefix + action.Title, Detail: action.Key.Help().Key, Run: func(string) tea.Cmd {
				m.active = index
				// The tab may have read more since the palette opened.
				now := m.current().Actions()
				if at := slices.IndexFunc(now, func(a views.Action) bool { return a.Title == action.Title }); at >= 0 && action.Why != "" {
					return now[at].Do()
				}
				return action.Do()
			}})
		}
	}
	return choices
}
