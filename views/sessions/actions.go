package sessions

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
	"cairn/views"
	"cairn/views/pages/insights"
	"cairn/views/pages/storage"
)

const noConversation = "There is no conversation here"

func (t *tab) Actions() []views.Action {
	row, found := t.selected()
	filters := views.Action{Key: views.Key("filters", "ctrl+f"), Title: "Filter by source, role or time", Run: t.pickFilter}
	if t.Typing() {
		return []views.Action{
			views.Action{Key: views.Key("move", "↑↓")}.Unless(!found, noConversation),
			views.Action{Key: views.Key("read", "enter"), Run: t.read}.Unless(!found && !t.search.request.Pending(), noConversation),
			filters,
			{Key: views.Key("leave the field", "esc"), Run: t.focus(false)},
		}
	}

	search := views.Action{Key: views.Key("search", "/"), Title: "Search every conversation", Run: t.focus(true)}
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
		return slices.Concat(hits, t.readerActions(resume), t.assistActions(), t.titleActions(), t.removalActions(), t.exportActions(),
			[]views.Action{search, filters})
	}
	actions := append([]views.Action{
		views.Action{Key: views.ReadKey(), Title: "Read the conversation", Run: t.read}.Unless(!found, noConversation),
		search,
	}, slices.Concat(hits, t.assistActions())...)
	if t.field.Value() != "" {
		actions = append(actions, views.Action{Key: views.Key("clear", "esc"), Title: "Clear the search", Run: t.clear})
	}
	actions = append(append(actions, resume, filters), t.titleActions()...)
	actions = slices.Concat(actions, t.removalActions(), t.exportActions())
	copyID := views.Sender(views.Clip{What: "the session's id", Text: row.Session.ID})
	return append(actions,
		views.Action{Key: views.Key("insights", "I"), Title: "Show tokens, cost, tools and skills over time", Run: t.env.Opener(insights.New)},
		views.Action{Key: views.Key("copy id", "y"), Title: "Copy the session's id", Run: copyID}.Unless(!found, noConversation),
		views.Action{Key: views.Key(either(t.solo, "show preview", "hide preview"), "p"), Title: "Hide or show the preview", Run: t.toggleSolo}.
			Unless(!found, noConversation).Unless(t.frame().Narrow(), "There is room for one pane only; press enter to read"),
		views.Action{Key: views.Key("storage", "S"), Title: "See what takes the space, and shrink the store", Run: t.env.Opener(storage.New)},
	)
}

func (t *tab) readerActions(resume views.Action) []views.Action {
	r := t.reader
	message := func(step int) func() tea.Cmd { return func() tea.Cmd { return r.stepMessage(step) } }
	target, foldable := r.foldTarget()
	current, found := r.current()
	copyMessage := func() tea.Cmd { return views.Send(views.Clip{What: "the message", Text: rawText(current.message)}) }
	const isRaw = "The raw view has no folds; press v to leave it"
	foldKey := views.Key(either(target.opened, "fold", "unfold"), "enter", " ", "l", "right")
	foldAllKey := views.Key(either(r.opts.folding == unfolded, "fold all", "unfold all"), "z")
	return []views.Action{
		t.backAction(),
		views.Action{Key: foldKey, Title: "Unfold or fold the marked message", Run: r.toggleFold}.
			Unless(r.opts.raw, isRaw).Unless(!foldable, "Nothing on the screen is folded"),
		resume,
		views.Action{Key: views.Key("copy", "y"), Title: "Copy the marked message", Run: copyMessage}.Unless(!found, "There is no message here"),
		{Key: views.Key(either(r.opts.raw, "rendered", "raw"), "v"), Title: "Switch between raw and rendered text", Run: r.toggleRaw},
		{Key: views.Key("next message", "]", "J"), Title: "Mark the next message", Run: message(1)},
		{Key: views.Key("previous message", "[", "K"), Title: "Mark the previous message", Run: message(-1), Quiet: true},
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
	t.reading, t.awaitingRow, t.openedBy = false, false, views.Goto{}
	return t.layout()
}

func (t *tab) clear() tea.Cmd {
	t.field.Set("")
	return t.find()
}

func (t *tab) toggleSolo() tea.Cmd {
	t.solo = !t.solo
	return t.layout()
}

// resume continues the selected session in the agent. It asks first if the session is open in another agent,
// or holds memory that has since been corrected or removed, since the agent would keep using it.
// Store errors are ignored here, because resuming reports them.
func (t *tab) resume() tea.Cmd {
	row, _ := t.selected()
	env, db, resume := t.env, t.db, views.Resume{SessionID: row.Session.ID}
	run := views.Sender(resume)
	return func() tea.Msg {
		latest, _ := db.Current(env.Ctx, resume.SessionID)
		var stale string
		if drift, err := prompt.MemoryDrift(env.Ctx, env.Memory, db, latest.ID); err == nil && drift.Stale > 0 {
			stale = drift.Warning() + ". A new session gets memory as it is now."
		}
		if open, _ := db.OpenState(env.Ctx, latest.ID); open.Warning() != "" {
			return views.Confirm(env.Theme, "Resume it here too?", strings.TrimSpace(open.Warning()+".\n\n"+stale), "resume anyway", run)
		}
		if stale == "" {
			return resume
		}
		return views.AskText(env.Theme, "Resume with its old memory?", stale, views.Action{Key: views.Key("resume", "enter", "o", "y"), Run: run})
	}
}
