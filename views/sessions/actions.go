package sessions

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
	"cairn/views/pages/insights"
	"cairn/views/pages/storage"
)

const noConversation = "There is no conversation here"

func (t *tab) Actions() []views.Action {
	_, found := t.selected()
	filters := views.Action{Key: views.Key("filters", "ctrl+f"), Title: "Filter by project, source, role or time", Run: t.pickFilter}
	if t.Typing() {
		return t.fieldActions(filters)
	}

	search := views.Action{Key: views.Key("search", "/"), Title: "Search titles and text", Run: t.focus(true)}
	resume := views.Action{Key: views.Key("resume", "o"), Title: "Resume the conversation in the agent", Run: t.resume}.
		Unless(!found || t.awaitingRow, noConversation)
	hit := func(label, key, title string, step int) views.Action {
		run := t.picking(func() tea.Cmd { return t.reader.stepHit(step) })
		return views.Action{Key: views.Key(label, key), Title: title, Quiet: step < 0, Run: run}.
			Unless(!found || !hasWords(t.shown.query), "There are no hits; press / to search").
			Unless(!t.reading && t.frame().Single(), "Press enter to read the hits")
	}
	hits := []views.Action{hit("next hit", "n", "Go to the next hit", 1), hit("previous hit", "N", "Go to the previous hit", -1)}
	if t.reading {
		search.Quiet, filters.Quiet = true, true
		if t.env.All.Merged() {
			return slices.Concat(hits, t.readerActions(resume), []views.Action{t.switchAction(), search, filters})
		}
		return slices.Concat(hits, t.readerActions(resume), t.assistActions(), t.ifChangeable(t.titleActions()...),
			t.ifChangeable(t.removalActions()...), t.exportActions(), []views.Action{search, filters})
	}
	read := views.Action{Key: views.ReadKey(), Title: "Read the conversation", Run: t.read}.Unless(!found, noConversation)
	var clearSearch []views.Action
	if t.field.Value() != "" {
		clearSearch = []views.Action{{Key: views.Key("clear", "esc"), Title: "Clear the search", Run: t.clear}}
	}
	if t.env.All.Merged() {
		return slices.Concat([]views.Action{read, resume, search, filters, t.switchAction()}, clearSearch, hits, t.listActions())
	}
	actions := []views.Action{read, resume, search, t.markAction(), filters}
	batch := slices.Concat(t.exportActions(), t.ifChangeable(t.removalActions()...))
	switch {
	case t.onMarked():
		unmark := views.Action{Key: views.Key("unmark all", "esc"), Title: "Unmark every conversation", Run: t.unmarkAll}
		actions = slices.Concat([]views.Action{t.markAction()}, batch, []views.Action{unmark, actions[0], resume, search, filters})
	default:
		actions = slices.Concat(actions, clearSearch, batch)
	}
	storage := views.Action{
		Key:   views.Key("storage", "S"),
		Title: "See what takes the space, and shrink the store",
		Run:   t.env.Opener(storage.New),
	}
	return slices.Concat(actions, hits, t.ifChangeable(t.titleActions()...), t.assistActions(), t.listActions(), t.ifChangeable(storage))
}

// listActions are the rarer actions of the list that change nothing.
func (t *tab) listActions() []views.Action {
	row, found := t.selected()
	copyID := views.Sender(views.Clip{What: "the session's id", Text: row.Session.ID})
	return []views.Action{
		{Key: views.Key("insights", "I"), Title: "Show tokens, cost, tools and skills over time", Run: t.env.Opener(insights.New)},
		views.Action{Key: views.Key("copy id", "y"), Title: "Copy the session's id", Run: copyID}.Unless(!found, noConversation),
		views.Action{Key: views.Key(either(t.solo, "show preview", "hide preview"), "p"), Title: "Hide or show the preview", Run: t.toggleSolo}.
			Unless(!found, noConversation).Unless(t.frame().Narrow(), "There is room for one pane only; press enter to read"),
	}
}

// ifChangeable returns actions, or none if cairn never changes this agent's conversations.
func (t *tab) ifChangeable(actions ...views.Action) []views.Action {
	if t.db.Changeable() != nil {
		return nil
	}
	return actions
}

// fieldActions are the actions while the search field has the focus. In the picker, enter resumes and esc gives up.
func (t *tab) fieldActions(filters views.Action) []views.Action {
	_, found := t.selected()
	none := !found && !t.search.request.Pending()
	read := views.Action{Key: views.Key("read", "enter"), Run: t.read}.Unless(none, noConversation)
	resume := views.Action{Key: views.Key("resume", "ctrl+o"), Run: t.resume}.Unless(none, noConversation)
	move := views.Action{Key: views.Key("move", "↑↓")}.Unless(!found, noConversation)
	if !t.picker {
		return []views.Action{read, resume, move, filters, {Key: views.Key("leave the field", "esc"), Run: t.focus(false)}}
	}
	resume.Key, read.Key = views.Key("resume", "enter", "ctrl+o"), views.Key("read", "tab")
	return []views.Action{resume, move, read, filters, {Key: views.Key("cancel", "esc"), Run: views.Sender(views.Picked{})}}
}

func (t *tab) readerActions(resume views.Action) []views.Action {
	r := t.reader
	message := func(step int) func() tea.Cmd { return func() tea.Cmd { return r.stepMessage(step) } }
	target, foldable := r.foldTarget()
	current, found := r.current()
	copyMessage := func() tea.Cmd { return views.Send(views.Clip{What: "the message", Text: current.rawText()}) }
	const isRaw = "The raw view has no folds; press v to leave it"
	foldKey := views.Key(either(target.opened, "fold", "unfold"), "enter", " ", "l", "right")
	foldAllKey := views.Key(either(r.opts.folding == unfolded, "fold all", "unfold all"), "z")
	return []views.Action{
		t.backAction(),
		views.Action{Key: foldKey, Title: "Unfold or fold the current message", Run: r.toggleFold}.
			Unless(r.opts.raw, isRaw).Unless(!foldable, "Nothing on the screen is folded"),
		resume,
		views.Action{Key: views.Key("copy", "y"), Title: "Copy the current message", Run: copyMessage}.Unless(!found, "There is no message here"),
		{Key: views.Key(either(r.opts.raw, "rendered", "raw"), "v"), Title: "Switch between raw and rendered text", Run: r.toggleRaw},
		{Key: views.Key("next message", "]", "J"), Title: "Go to the next message", Run: message(1)},
		{Key: views.Key("previous message", "[", "K"), Title: "Go to the previous message", Run: message(-1), Quiet: true},
		views.Action{Key: foldAllKey, Title: "Unfold or fold every message", Run: r.toggleAll}.Unless(r.opts.raw, isRaw),
		views.Action{Key: views.Key("list", "p"), Title: "Hide or show the list", Run: t.toggleSolo, Quiet: true}.
			Unless(!t.frame().Roomy(), "The reader needs the whole width; press esc for the list"),
	}
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// picking wraps run so that it marks the selected row as picked by the user.
func (t *tab) picking(run func() tea.Cmd) func() tea.Cmd {
	return func() tea.Cmd {
		t.userPicked = true
		return run()
	}
}

func (t *tab) focus(on bool) func() tea.Cmd {
	return func() tea.Cmd {
		t.field.Focus(on)
		return t.back()
	}
}

// read opens the reader. If the results for the typed text have not arrived yet, the reader will follow them.
func (t *tab) read() tea.Cmd {
	t.field.Focus(false)
	t.reading, t.userPicked = true, t.userPicked || t.shown.text == t.search.text
	return t.layout()
}

// backAction leaves the reader for the list, or for the tab that sent the user here.
func (t *tab) backAction() views.Action {
	from := t.openedBy.From
	if from == views.Sessions {
		return views.Action{Key: views.BackKey(), Title: "Go back to the page", Run: t.returnToPage}
	}
	if from == "" {
		return views.Action{Key: views.BackKey(), Title: "Go back to the list", Run: t.back}
	}
	return views.Action{Key: views.Key("back to "+string(from), "esc", "h", "left"), Title: "Go back to " + string(from), Run: func() tea.Cmd {
		return tea.Batch(t.back(), views.Send(views.Goto{Tab: from}))
	}}
}

func (t *tab) back() tea.Cmd {
	t.leaveReader()
	t.stale = t.stale || t.reader.err != nil // a conversation that was deleted keeps its row only while it is open
	return tea.Batch(t.layout(), t.refresh())
}

func (t *tab) leaveReader() {
	t.reading, t.awaitingRow, t.openedBy = false, false, views.Goto{}
	if t.picker {
		t.field.Focus(true)
	}
}

func (t *tab) clear() tea.Cmd {
	t.field.Set("")
	return t.find()
}

func (t *tab) toggleSolo() tea.Cmd {
	t.solo = !t.solo
	return t.layout()
}
