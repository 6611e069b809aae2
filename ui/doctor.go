package ui

import (
	"reflect"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/doctor"
	doctorpage "cairn/views/pages/doctor"
)

// openDoctor checks the home that is shown now, unless a check-up is on the screen already.
func (m *Model) openDoctor() tea.Cmd {
	page := doctorpage.New(
		m.env,
		doctor.Doctor{Home: m.env.Home, Sessions: m.env.Sessions, Version: m.opts.Version, Commands: m.env.Home.Commands()},
	)
	if reflect.TypeOf(m.current()) == reflect.TypeOf(page) {
		return nil
	}
	return m.openPage(page)
}
