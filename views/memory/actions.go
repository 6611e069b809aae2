package memory

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/pages/facts"
)

func (t *tab) Actions() []views.Action {
	switch {
	case t.draft != nil:
		return t.draftActions()
	case t.filter.Focused():
		done := views.Action{Key: views.Key("done", "enter"), Title: "Keep the filter", Run: t.Do(func() { t.filter.Focus(false) })}
		return []views.Action{done, t.clearFilterAction()}
	}
	common, rare := t.editActions()
	if t.filter.Value() != "" {
		common = append(common, t.clearFilterAction())
	}
	return slices.Concat(t.repairActions(), common, []views.Action{t.whyAction(), t.tidyAction()}, t.browseActions(),
		rare, []views.Action{t.factsAction()})
}

func (t *tab) clearFilterAction() views.Action {
	return views.Action{Key: views.Key("clear filter", "esc"), Title: "Clear the filter", Run: t.Do(func() {
		t.filter.Focus(false)
		t.setFilter("")
	})}
}

// onEntry disables an action when no entry is selected.
func (t *tab) onEntry(action views.Action) views.Action {
	return action.Unless(t.file().selected().Text == "", "No entry is selected; a adds one")
}

// writing disables an action when the file must not be written.
func (t *tab) writing(action views.Action) views.Action {
	return action.Writes(t.env.Home).Unless(t.file().err != nil, t.file().Name()+" cannot be read, so it is not written either")
}

// writeAction makes an action of one of the store's edits.
func (t *tab) writeAction(do change) func() tea.Cmd { return func() tea.Cmd { return t.write(do) } }

func (t *tab) editActions() (common, rare []views.Action) {
	s, target, entry := t.env.Memory.OnLine(t.file().selected().CopyLine()), t.file().Target, t.file().selected().Text
	match := memory.Exactly(entry)
	shift := func(by int) func() tea.Cmd {
		return t.writeAction(func(ctx context.Context) (memory.File, error) { return s.Reorder(ctx, target, match, by) })
	}
	remove := func(ctx context.Context) (memory.File, error) { return s.Remove(ctx, target, match) }
	undo := func(ctx context.Context) (memory.File, error) { return s.Undo(ctx) }
	redo := func(ctx context.Context) (memory.File, error) { return s.Redo(ctx) }

	edit := func(text string) func() tea.Cmd { return t.Do(func() { t.openDraft(t.entryDraft(text)) }) }
	common = []views.Action{
		t.onEntry(views.Action{Key: views.Key("edit", "e", "enter"), Asks: true, Title: "Edit the entry", Run: edit(entry)}),
		{Key: views.Key("add", "a"), Asks: true, Title: "Add an entry", Run: edit("")},
		t.onEntry(views.Action{Key: views.Key("delete", "d"), Title: "Delete the entry", Run: t.writeAction(remove)}),
		{Key: views.Key("undo", "u", "z"), Title: "Undo the last saved change", Run: t.writeAction(undo)},
	}
	const sorted = "The list is sorted; s goes back to the file's order"
	rare = []views.Action{
		{Key: views.Key("redo", "ctrl+r"), Title: "Redo the change", Run: t.writeAction(redo), Quiet: true},
		t.onEntry(t.moveAction(match)),
		t.onEntry(views.Action{Key: views.Key("raise", "K", "shift+up"), Title: "Move the entry up", Run: shift(-1), Quiet: true}).
			Unless(t.order != fileOrder, sorted),
		t.onEntry(views.Action{Key: views.Key("lower", "J", "shift+down"), Title: "Move the entry down", Run: shift(1), Quiet: true}).
			Unless(t.order != fileOrder, sorted),
		t.onEntry(views.Action{
			Key: views.Key("$EDITOR", "ctrl+o"), Asks: true, Title: "Edit the entry in $EDITOR", Quiet: true,
			Run: func() tea.Cmd { return t.openInEditor(t.entryDraft(entry)) },
		}),
		{
			Key: views.Key("$EDITOR", "E"), Asks: true, Title: "Edit the whole file in $EDITOR", Quiet: true,
			Run: func() tea.Cmd { return t.openInEditor(t.fileDraft()) },
		},
	}
	for _, actions := range [][]views.Action{common[:len(common)-1], rare[1:]} { // undo and redo may concern another file
		if err := t.file().ReadOnly(); err != nil && t.file().Markdown() {
			views.AllUnless(actions, true, store.Explain(err).Message)
		}
	}
	return t.allWriting(common), t.allWriting(rare)
}

// moveAction moves an entry to the other file, or asks to which.
func (t *tab) moveAction(match memory.Match) views.Action {
	s, from, next := t.env.Memory.OnLine(t.file().selected().CopyLine()), t.file(), t.files[(t.shown+1)%len(t.files)]
	source := from.Target
	moveTo := func(to memory.Target) tea.Cmd {
		return t.write(func(ctx context.Context) (memory.File, error) { return s.Move(ctx, source, match, to) })
	}
	action := views.Action{Key: views.Key("move", "m"), Title: "Move the entry to " + next.Name(), Quiet: true}
	action.Run = func() tea.Cmd { return moveTo(next.Target) }
	if len(t.files) > 2 {
		action.Title, action.Asks = "Move the entry to another file", true
		action.Run = func() tea.Cmd {
			return t.pickFile("Move the entry to", func(f *file) bool { return f != from && f.ReadOnly() == nil }, moveTo)
		}
	}
	return action.Unless(next == from, "There is no other file")
}

func (t *tab) allWriting(actions []views.Action) []views.Action {
	for i := range actions {
		actions[i] = t.writing(actions[i])
	}
	return actions
}

func (t *tab) browseActions() []views.Action {
	clip := views.Clip{What: "the entry", Text: t.file().selected().Text}
	pending := views.Goto{Tab: views.Changes, Ref: views.PendingRef, From: views.Memory}
	actions := slices.Concat([]views.Action{
		{Key: views.Key("filter", "/"), Title: "Filter the entries", Run: t.Do(func() { t.filter.Focus(true) })},
		{Key: views.Key("sort", "s"), Title: "Sort by size, by age, or as in the file", Run: t.Do(t.sort)},
	}, t.sections.switchActions(), []views.Action{
		{
			Key: views.Key("history", "H"), Title: "Show the changes to memory, to revert or purge them", Quiet: true,
			Run: views.Sender(views.ChangesTo(views.Memory, "")),
		},
		{Key: views.Key("pending", "P"), Title: "Show the writes that wait for your approval", Quiet: true, Run: views.Sender(pending)},
		t.onEntry(views.Action{Key: views.Key("copy", "y"), Title: "Copy the entry", Quiet: true, Run: views.Sender(clip)}),
	})
	if t.markdown() { // such an agent stages no writes
		actions = slices.DeleteFunc(actions, func(a views.Action) bool { return slices.Contains(a.Key.Keys(), "P") })
	}
	return actions
}

// sort changes to the next order, and goes to the top of the list.
func (t *tab) sort() {
	t.order = t.order.next()
	for _, f := range t.files {
		f.cursor = 0
		t.arrange(f, "")
	}
}

// repairActions are offered only when there is something to mend.
func (t *tab) repairActions() []views.Action {
	s, f, entry := t.env.Memory, t.file(), t.file().selected()
	target, match := f.Target, memory.Exactly(entry.Text)
	var actions []views.Action
	switch revealed := memory.Reveal(entry.Text); {
	case f.NeedsRepair:
		actions = append(actions, views.Action{
			Key: views.Key("fix the file", "f"), Title: "Rewrite the file in the form that Hermes reads",
			Run: t.writeAction(func(ctx context.Context) (memory.File, error) { return s.Repair(ctx, target) }),
		})
	case entry.HiddenByHermes && revealed != entry.Text:
		actions = append(actions, views.Action{
			Key: views.Key("remove invisible characters", "f"), Title: "Remove the invisible characters that hide the entry",
			Run: t.writeAction(func(ctx context.Context) (memory.File, error) { return s.Replace(ctx, target, match, revealed) }),
		})
	}
	if f.NeedsSplit {
		actions = append(actions, views.Action{Key: views.Key("split", "S"), Title: "Split the entry into several", Run: t.split})
	}
	return t.allWriting(actions)
}

// split shows the entries that the selected one would become, and asks.
func (t *tab) split() tea.Cmd {
	s, theme, target, entry := t.env.Memory, t.Theme, t.file().Target, t.file().selected().Text
	parts := memory.Split(entry)
	if len(parts) < 2 {
		return views.Notify("This entry has no parts to split into")
	}
	body := func(r widget.Renderer) []string { return r.Diff(nil, parts) }
	return views.Send(views.Ask(theme, "Split into "+textfmt.Count(len(parts), "entry", "entries")+"?", body, views.Action{
		Key: views.Key("split", "y"),
		Run: t.writeAction(func(ctx context.Context) (memory.File, error) { return s.Split(ctx, target, memory.Exactly(entry)) }),
	}))
}

func (t *tab) factsAction() views.Action {
	openConversation := func(_ views.View, sessionID string, message int64) tea.Cmd {
		return views.Send(views.Goto{Tab: views.Sessions, Ref: sessionID, Message: message, From: views.Memory})
	}
	return views.Action{
		Key: views.Key("facts", "F"), Title: "Propose entries from recent conversations", Quiet: true,
		Run: func() tea.Cmd { return facts.Open(t.env, "", openConversation) },
	}
}
