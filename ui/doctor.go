package ui

import (
	"reflect"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views/pages/doctor"
)

// openDoctor checks the home that is shown now, unless a check-up is on the screen already.
func (m *Model) openDoctor() tea.Cmd {
	page := doctor.New(m.env, m.app.Doctor(), m.opts.Version)
	if reflect.TypeOf(m.current()) == reflect.TypeOf(page) {
		return nil
	}
	return m.openPage(page)
}
