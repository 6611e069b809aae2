package ui

import (
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
)

// openHelp lists the keys. The common ones of this screen, and those to get about with, fit 80x24; the rest are below.
func (m *Model) openHelp() tea.Cmd {
	title := m.tabs[m.active].title
	if len(m.pages[m.active]) > 0 {
		title = "This page"
	}
	common, rest := views.Common(m.current().Actions())
	global, rare := views.Common(m.globalActions()[len(m.tabs):])
	basics := []views.Action{
		{Key: views.Key("", "↑ ↓"), Title: "Move; a click selects, and the wheel scrolls"},
		{Key: views.Key("", fmt.Sprintf("1-%d", len(m.tabs))), Title: "Go to a tab"},
	}
	if !m.mouse {
		basics[0].Title = "Move"
	}
	return m.update(views.Help(m.env.Theme,
		views.Section{Title: title, Actions: common},
		views.Section{Title: "Everywhere", Actions: append(basics, global...)},
		views.Section{Title: "More keys here", Actions: rest},
		views.Section{Title: "More keys everywhere", Actions: slices.Concat(rare, views.Movement())},
	))
}

// openPalette offers the common actions of the active tab, of every screen and of the other tabs, then the rest in the same
// order, and then the slash commands.
func (m *Model) openPalette() tea.Cmd {
	var first, later []views.Choice
	offer := func(index int, prefix string, actions []views.Action) {
		common, rest := views.Common(actions)
		first = append(first, m.choices(index, prefix, common)...)
		later = append(later, m.choices(index, prefix, rest)...)
	}
	offer(m.active, "", m.current().Actions())
	offer(m.active, "", slices.DeleteFunc(m.globalActions(), func(a views.Action) bool { return a.Key.Help().Key == ":" }))
	slashes := []views.Choice{{Label: "/doctor", Detail: "Check this home", Run: func(string) tea.Cmd { return m.openDoctor() }}}
	var listing tea.Cmd
	for i, t := range m.tabs {
		if i != m.active && t.name == views.Sessions { // its actions need a list, which it does not keep up while hidden
			listing = t.view.Update(views.Changed{Tab: t.name})
		}
		if i != m.active && len(m.pages[i]) == 0 && !t.view.Typing() {
			offer(i, t.title+": ", t.view.Actions())
		}
		if commander, ok := t.view.(views.Commander); ok {
			for _, command := range commander.Commands() {
				slashes = append(slashes, views.Choice{Label: command.Name, Detail: command.Help, Run: command.Run})
			}
		}
	}
	return tea.Batch(listing, m.update(views.Pick(m.env.Theme, "Actions", slices.Concat(first, later, slashes))))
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
