package ui

import (
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/ui/internal/app"
	"cairn/views"
)

const (
	allAgents = "All agents"

	recentSessions = 200 // how many conversations are searched for recent projects
)

type (
	// destinations is what the switcher offers.
	destinations struct {
		profiles []store.Profile
		projects []string // of the open home, the last used first
		warnings []string
	}
	switchConfirmed views.Switch
)

// listDestinations lists profiles from the home that the interface began in, so that there is always a way back to it.
func (m *Model) listDestinations() tea.Cmd {
	first, env := m.first, m.env
	return func() tea.Msg {
		var d destinations
		d.profiles, d.warnings = app.Profiles(first)
		page, _ := env.Sessions.List(env.Ctx, sessions.Filter{Order: sessions.ByActivity, Limit: recentSessions}) // its tab reports errors
		for _, s := range page.Sessions {
			if filepath.IsAbs(s.Cwd) && !slices.Contains(d.projects, s.Cwd) && files.IsDir(s.Cwd) {
				d.projects = append(d.projects, s.Cwd)
			}
		}
		return d
	}
}

func (m *Model) offerSwitch(d destinations) tea.Cmd {
	m.warn(d.warnings)
	here, tab := m.env.Home, views.Goto{Tab: m.tabs[m.active].name}
	var choices []views.Choice
	offer := func(label, detail string, open bool, to views.Switch) {
		choice := views.Choice{Label: label, Detail: detail, Run: func(string) tea.Cmd { return views.Send(to) }}
		if open {
			choice.Detail, choice.Run = "open now", func(string) tea.Cmd { return nil }
		}
		choices = append(choices, choice)
	}
	for _, p := range d.profiles {
		open := !m.opts.All && store.SamePath(p.Path, here.Dir)
		offer(app.Label(p, d.profiles), files.AbbreviateHome(p.Path), open, views.Switch{Home: app.Reopen(here, p), Start: tab})
	}
	if len(d.profiles) > 1 {
		offer(allAgents, "search them all at once", m.opts.All, views.Switch{Home: here, All: true, Start: views.Goto{Tab: views.Sessions}})
	}
	inProject := func(dir string) views.Switch {
		to := here
		to.Project = dir
		return views.Switch{Home: to, Start: tab}
	}
	for _, dir := range d.projects {
		offer("Project "+filepath.Base(dir), files.AbbreviateHome(dir), !m.opts.All && store.SamePath(dir, here.Project), inProject(dir))
	}
	typed := func(text string) (views.Choice, bool) {
		text = strings.Trim(text, ` "'`)
		run := func(string) tea.Cmd { return openFolder(text, inProject) }
		return views.Choice{Label: "Project " + text, Detail: "open this folder", Run: run}, looksLikePath(text) && !m.opts.Demo
	}
	placeholder := "type a name"
	if !m.opts.Demo {
		placeholder += ", or a folder such as ~/code/shop"
	}
	m.open(views.PickOrType(m.env.Theme, "Switch agent, profile or project", placeholder, choices, typed))
	return nil
}

func looksLikePath(text string) bool {
	return strings.ContainsAny(text, `/\`) || strings.HasPrefix(text, "~") || strings.HasPrefix(text, ".")
}

// openFolder switches to the project in a typed folder, if there is one.
func openFolder(typed string, to func(dir string) views.Switch) tea.Cmd {
	return func() tea.Msg {
		dir, err := files.ExpandHome(typed)
		if err == nil {
			dir, err = filepath.Abs(dir)
		}
		if err != nil || !files.IsDir(dir) {
			return views.Failure{Err: store.Errorf(store.NotFound, "there is no folder %s", typed).Hintf("press ctrl+g, and type its whole path")}
		}
		return to(dir)
	}
}

// switchTo quits this program and sets the options for the next. Each home and project gets a new program, so that data
// read from one is never shown or saved in another.
func (m *Model) switchTo(to views.Switch) tea.Cmd {
	next := m.opts
	next.NameProject = next.NameProject || to.Home.Project != next.Home.Project && to.Home.Dir == next.Home.Dir
	next.Home, next.Start, next.All = to.Home, to.Start, to.All
	if next.Picker != nil {
		next.Start = views.Goto{Tab: views.Sessions}
	}
	m.next = &next
	return tea.Quit
}
