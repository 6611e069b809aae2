package ui

import (
	"cairn/views"
)

// tab is a view, and what the root knows about it.
type tab struct {
	name  views.Tab
	title string
	view  views.View
	watch []string // the files whose change is a [views.Changed] for it
}

// openTabs wires the tabs to their stores, which open nothing until they are used.
func openTabs(env views.Env) (tabs []tab, closeStores func() error) {
	return []tab{}, func() error { return nil }
}
