package hub

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
)

func (p *page) Actions() []views.Action {
	show := func(s section) func() tea.Cmd { return p.Do(func() { p.show(s) }) }
	back := views.Back(p)
	if p.Inside {
		back.Title, back.Run = "Go back to the list", show(p.section)
	}
	if p.inspection != nil {
		return append(p.inspectionActions(), back)
	}
	var own []views.Action
	switch p.section {
	case inInstalled:
		own = append(p.installedActions(), p.readAction())
	case inQuarantine:
		own = append([]views.Action{p.readAction()}, p.quarantineActions()...)
	case inTaps:
		own = p.tapActions()
	default:
		own = p.findActions()
	}
	return slices.Concat(own, []views.Action{
		{Key: views.Key("section", "]"), Title: "Go to the hub's next section", Run: show(p.section + 1)},
		{Key: views.Key("previous", "["), Title: "Go to the hub's previous section", Run: show(p.section - 1), Quiet: true},
		{Key: views.Key("search", "/"), Title: "Search the sources", Run: p.askQuery, Quiet: true},
		back,
	})
}

func (p *page) readAction() views.Action {
	return views.Action{Key: views.Key("read", "enter", "l", "right"), Title: "Read the details", Run: p.Focus(true)}.
		Unless(len(p.rows) == 0, "the list is empty").Unless(p.Inside, "the details are open; esc goes back")
}

// rowAction makes an action that changes the home and needs a row under the cursor.
func (p *page) rowAction(key, label, title string, run func() tea.Cmd) views.Action {
	return views.Action{Key: views.Key(label, key), Title: title, Run: run}.Unless(len(p.rows) == 0, "the list is empty").Writes(p.env.Home)
}

func (p *page) confirm(title, text, verb string, run tea.Cmd) tea.Cmd {
	return views.Send(views.Confirm(p.Theme, title, text, verb, func() tea.Cmd { return run }))
}
