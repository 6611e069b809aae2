package ui

import "cairn/views"

// Actions returns what the help lists: the actions of the view on the screen, and the global ones.
func (m *Model) Actions() (here, everywhere []views.Action) {
	return m.current().Actions(), m.globalActions()
}

// Next returns what the interface will show after it has quit, or nil.
func (m *Model) Next() *Options { return m.next }

// Follow starts indexing in the background, as [Run] does, and returns the signals of its progress.
func (m *Model) Follow() <-chan struct{} { return m.env.All[0].DB.Follow(m.env.Ctx) }
