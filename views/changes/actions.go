package changes

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/changes"
	"cairn/views"
)

func (t *tab) Actions() []views.Action {
	if t.Typing() {
		return []views.Action{
			{Key: views.Key("done", "enter"), Run: t.Do(func() { t.filter.Focus(false) })},
			{Key: views.Key("clear", "esc"), Run: t.clearFilter},
		}
	}
	actions := slices.Concat(t.decisions(), t.backActions(), t.filterActions(), t.pastActions())
	if t.scope.lost { // bringing an entry back is what this list is for
		actions = slices.Concat(t.pastActions(), t.decisions(), t.backActions(), t.filterActions())
	}
	if warnings := t.list.Warnings; len(warnings) > 0 {
		actions = append(actions, views.Action{Key: views.Key("warnings", "!"), Title: "Show what could not be read", Run: func() tea.Cmd {
			return views.ShowWarnings(t.Theme, "Some changes may be missing", warnings)
		}})
	}
	for i := range actions { // any of them may move the cursor
		run := actions[i].Run
		actions[i].Run = func() tea.Cmd { return tea.Batch(run(), t.loadConversation()) }
	}
	return actions
}

// onRow disables an action when no change is selected.
func (t *tab) onRow(action views.Action) views.Action {
	return action.Unless(!t.loaded, "The changes are still being read").Unless(len(t.rows) == 0, "No change is selected")
}

// decisions are the common actions.
func (t *tab) decisions() []views.Action {
	c, home := t.selected(), t.env.Home
	keep := views.Action{Key: views.Key("keep", " "), Title: "Keep the change, and mark it as seen", Run: t.toggleSeen}
	revert := views.Action{Key: views.Key("revert", "x"), Title: "Revert the change, and keep later ones", Run: t.revert}
	switch {
	case c.Pending != nil:
		keep = views.Action{Key: views.Key("approve", " "), Title: "Approve the write", Run: t.approve}
		revert.Key, revert.Title = views.Key("reject", "x"), "Reject the write"
	case c.Seen:
		keep.Key, keep.Title = views.Key("mark as new", " "), "Mark the change as not yet seen"
		keep = keep.Unless(isOwn(c), "You made this change, so there is nothing to review")
	}
	fix := t.onRow(views.Action{Key: views.Key("fix", "e"), Title: "Fix what was written, in the editor", Run: t.fix}).
		Unless(c.Pending != nil, "Approve the write first; then e fixes it").
		Unless(c.Layer == changes.Memory && len(c.Added) == 0, "This change wrote nothing to fix; x brings back what it removed").
		Unless(c.Layer == changes.Skills && c.Dir == "", "The skill is no longer there")
	why := t.onRow(views.Action{Key: views.Key("conversation", "w"), Title: "Open the conversation behind it", Run: t.openConversation}).
		Unless(c.SessionID == "", "No stored conversation made this change").
		Unless(t.selectedConversation().Deleted, "The conversation has been deleted")
	read := t.onRow(views.Read(&t.Browser, views.ReadKey(), "Read the change"))
	return []views.Action{
		t.onRow(keep).Writes(home), t.onRow(revert).Writes(home), read, fix.Writes(home), why,
		views.Action{Key: views.Key("keep all", "A"), Title: "Keep all the new changes in the list", Run: t.keepAll}.
			Writes(
				home,
			).Unless(!slices.ContainsFunc(t.rows[:t.unseen], isApplied), "No change in the list is new; a waiting write is approved with space"),
		views.Action{Key: views.Key("undo", "u", "z"), Title: "Undo your last keep, revert or edit", Run: t.undo}.Writes(home),
	}
}

func (t *tab) backActions() []views.Action {
	back := func(label, title string, run func() tea.Cmd) []views.Action {
		return []views.Action{{Key: views.Key(label, "esc", "h", "left"), Title: title, Run: run}}
	}
	switch {
	case t.Inside:
		return back("back", "Go back to the list", t.Focus(false))
	case t.filter.Value() != "":
		return back("clear filter", "Clear the filter", t.clearFilter)
	case t.from != "":
		return back("back", "Go back to "+string(t.from), views.Sender(views.Goto{Tab: t.from}))
	case t.scope != scope{}:
		return back("show all", "Show all changes", t.rescope(scope{}))
	default:
		return nil
	}
}

func (t *tab) filterActions() []views.Action {
	c := t.selected()
	only := t.onRow(views.Action{
		Key: views.Key("only this", "f"), Title: "Show only this file or skill", Run: t.rescope(scope{layer: c.Layer, name: c.Name}),
	})
	if t.scope.name != "" {
		only = views.Action{Key: views.Key("show all", "f"), Title: "Show all changes", Run: t.rescope(scope{}), Quiet: t.from == ""}
	}
	lost := t.scope
	lost.lost = !lost.lost
	return []views.Action{
		{Key: views.Key("filter", "/"), Title: "Filter the changes", Run: t.Do(func() {
			t.Inside = false
			t.filter.Focus(true)
		})},
		only,
		{Key: views.Key("lost", "."), Title: "Show only entries that are still lost, or all", Quiet: true, Run: t.rescope(lost)},
	}
}

func (t *tab) clearFilter() tea.Cmd {
	t.filter.Focus(false)
	t.filter.Set("")
	t.arrange(t.selected().ID)
	return nil
}

// rescope returns the Run function of an action that changes the scope.
func (t *tab) rescope(to scope) func() tea.Cmd {
	return func() tea.Cmd {
		t.scope = to
		if t.arrange(t.selected().ID); to.lost {
			return t.load()
		}
		return nil
	}
}

func (t *tab) openConversation() tea.Cmd {
	c := t.selected()
	to := views.Goto{Tab: views.Sessions, Ref: string(c.SessionID), Message: c.MessageID, From: views.Changes}
	if c.Probable {
		to.Caption = "Probably from here: the agent's log shows a write during this conversation"
	}
	return views.Send(to)
}
