package ui

import "cairn/views"

// Actions returns what the help lists: the actions of the view on the screen, and the global ones.
func (m *Model) Actions() (here, everywhere []views.Action) {
	return m.current().Actions(), m.globalActions()
}
