package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/files"
	"cairn/ui/internal/app"
	"cairn/views"
)

type (
	profilesListed struct {
		profiles []store.Profile
		warnings []string
	}
	profileChosen store.Profile
)

// listProfiles asks the home that the interface began in, so that there is always a way back to it.
func (m *Model) listProfiles() tea.Cmd {
	first := m.first
	return func() tea.Msg {
		profiles, warnings := app.Profiles(first)
		return profilesListed{profiles, warnings}
	}
}

func (m *Model) offerProfiles(listed profilesListed) tea.Cmd {
	m.warn(listed.warnings)
	if len(listed.profiles) == 1 {
		return views.Send(views.Notice{Text: "This is the only profile; `cairn profile import` adds one", OfKey: true})
	}
	var choices []views.Choice
	for _, p := range listed.profiles {
		agent := app.AgentByID(p.Agent).Name()
		choice := views.Choice{Label: p.Name + " · " + agent, Detail: files.AbbreviateHome(p.Path), Run: func(string) tea.Cmd {
			return m.confirmDiscard("Switch to "+p.Name+"?", "discard it and switch", views.Send(profileChosen(p)))
		}}
		if p.Path == m.env.Home.Dir || p.Current && m.env.Home.Dir == m.first.Dir {
			choice.Detail, choice.Run = "open now", func(string) tea.Cmd { return nil }
		}
		choices = append(choices, choice)
	}
	m.open(views.Pick(m.env.Theme, "Profiles", choices))
	return nil
}

// switchTo quits this program and sets the options for the next. Each home gets a new program, so that data read from one home
// is never shown or saved in another.
func (m *Model) switchTo(p profileChosen) tea.Cmd {
	next := m.opts
	next.Home.Dir, next.Start = p.Path, views.Goto{Tab: m.tabs[m.active].name}
	next.Home.Agent, next.Home.Expected = app.AgentByID(p.Agent), next.Home.Exists()
	m.next = &next
	return tea.Quit
}
