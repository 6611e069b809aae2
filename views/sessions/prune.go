package sessions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/human"
	"cairn/store/sessions"
	"cairn/store/sessions/prune"
	"cairn/store/sessions/trash"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// defaultDays stands for the days of [prune.DefaultDays], until the user enters a number.
const defaultDays = -1

// pruneScope is what the user has asked to prune.
type pruneScope struct {
	days    float64
	source  string // several are separated by commas
	unended bool
}

func (t *tab) removalActions() []views.Action {
	preview := func() tea.Cmd { return t.previewPrune(pruneScope{days: defaultDays}) }
	return append([]views.Action{
		views.Action{Key: views.Key("delete", "d"), Asks: true, Title: "Delete the conversation, or those marked", Run: t.previewDelete}.
			Writes(t.env.Home).Unless(!t.hasTargets(), noConversation),
		views.Action{Key: views.Key("prune", "P"), Asks: true, Title: "Prune old conversations, after a preview", Run: preview, Quiet: true}.
			Writes(t.env.Home),
	}, t.restoreActions()...)
}

func (t *tab) history() *history.History { return history.New(t.env.Memory, t.db) }

func (t *tab) previewDelete() tea.Cmd {
	ids, name := t.targets()
	return views.Send(views.Task{Title: "Looking at the conversation", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		plan, err := prune.PlanDeleteAll(ctx, t.db, ids, t.env.Now())
		if err == nil {
			err = prune.CanRemove(t.db, plan)
		}
		return t.askRemoval("Delete "+name+"?", "", "delete", t.history().Preview(ctx, plan)), err
	}})
}

func (t *tab) previewPrune(scope pruneScope) tea.Cmd {
	return views.Send(views.Task{Title: "Looking for old conversations", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		if scope.days == defaultDays {
			days, err := prune.DefaultDays(t.db)
			if err != nil {
				return nil, err
			}
			scope.days = days
		}
		before, err := prune.DaysAgo(scope.days, t.env.Now())
		if err != nil {
			return nil, err
		}
		sources := strings.FieldsFunc(scope.source, func(r rune) bool { return r == ',' })
		plan, err := prune.Plan(ctx, t.db, prune.Options{Before: before, Sources: sources, Unended: scope.unended, Now: t.env.Now()})
		about := fmt.Sprintf("Not used for %v days, since %s", scope.days, plan.Cutoff())
		if scope.source != "" {
			about += ", from " + scope.source
		}
		choices := []views.Action{
			{Key: views.Key("other days", "o"), Run: func() tea.Cmd { return t.askDays(scope) }},
			{Key: views.Key("source", "s"), Run: func() tea.Cmd { return t.askSource(scope) }},
		}
		if scope.unended || plan.Unended() > 0 {
			choices = append(choices, views.Action{Key: views.Key(either(scope.unended, "ended only", "include unended"), "i"), Run: func() tea.Cmd {
				return t.previewPrune(pruneScope{scope.days, scope.source, !scope.unended})
			}})
		}
		return t.askRemoval("Prune old conversations?", about, "prune", t.history().Preview(ctx, plan), choices...), err
	}})
}

func (t *tab) askDays(scope pruneScope) tea.Cmd {
	const title = "Prune what has not been used for how many days?"
	return views.Send(views.Prompt(t.env.Theme, title, fmt.Sprint(scope.days), "", func(text string) tea.Cmd {
		if text != "" {
			var err error
			if scope.days, err = human.Days(text); err != nil {
				return views.Fail(err)
			}
		}
		return t.previewPrune(scope)
	}))
}

func (t *tab) askSource(scope pruneScope) tea.Cmd {
	const placeholder = "every source; or cli, cron, telegram…"
	return views.Send(views.Prompt(t.env.Theme, "Prune which source?", placeholder, scope.source, func(text string) tea.Cmd {
		scope.source = text
		return t.previewPrune(scope)
	}))
}

// askRemoval returns the dialog that previews a plan. It may run on any goroutine.
func (t *tab) askRemoval(title, about, verb string, plan prune.Removal, more ...views.Action) views.Dialog {
	if len(plan.Deleted) > 0 {
		more = slices.Insert(more, 0,
			views.Action{Key: views.Key(verb, "y"), Run: func() tea.Cmd { return t.remove(plan, "") }},
			views.Action{Key: views.Key("archive first", "a"), Run: func() tea.Cmd { return t.askArchive(verb, plan) }})
	}
	return views.Ask(t.env.Theme, title, func(r widget.Renderer) []string { return t.drawRemoval(r, about, plan) }, more...)
}

func (t *tab) drawRemoval(r widget.Renderer, about string, plan prune.Removal) []string {
	theme, width := r.Theme, r.Width
	var lines []string
	if about != "" {
		lines = r.Styled(widget.Dotted(about, spared(plan)), theme.Muted)
	}
	if len(plan.Deleted) == 0 {
		lines = append(lines, r.Styled("Nothing can go. Press o for another number of days.", theme.Strong)...)
	} else {
		lines = append(lines, r.Styled(plan.Totals()+" will go to the trash.", theme.Strong)...)
		for _, remark := range slices.Concat(plan.Remarks(), plan.Warnings) {
			lines = append(lines, r.Note("!", remark, theme.Warning)...)
		}
		lines = append(lines, "")
	}
	for _, s := range plan.Sessions {
		facts := widget.Dotted(textfmt.Count(s.Messages, "message", "messages"), widget.Age(s.LastActive.Time, t.env.Now()))
		lines = append(lines, widget.Spread(theme.Danger.Render("− ")+themes.Line(s.Name), theme.Muted.Render(facts), width))
	}
	if len(plan.Spared) > 0 {
		lines = append(lines, "", theme.Strong.Render("Spared"))
	}
	for _, s := range plan.Spared {
		lines = append(lines, widget.Spread(theme.Success.Render("✓ ")+themes.Line(s.Name), theme.Muted.Render(s.Reason.Words()), width))
	}
	return lines
}

// spared counts the sessions that a removal leaves, and is empty if there are none.
func spared(r prune.Removal) string {
	return either(len(r.Spared) == 0, "", widget.Number(len(r.Spared))+" spared")
}

func (t *tab) askArchive(verb string, plan prune.Removal) tea.Cmd {
	name := "sessions-" + t.env.Now().Format("20060102-150405") + ".jsonl"
	return views.Send(views.Prompt(t.env.Theme, "Archive to a new file, then "+verb, "a file", name, func(path string) tea.Cmd {
		if path == "" {
			return views.Fail(store.Errorf(store.BadArguments, "the archive has no name, so nothing was deleted").
				Hintf("name a file such as %s", name))
		}
		return t.remove(plan, absPath(path))
	}))
}

func (t *tab) remove(plan prune.Removal, archive string) tea.Cmd {
	return views.Send(views.Task{Title: "Deleting", Run: func(ctx context.Context, report store.Progress) (tea.Msg, error) {
		done, err := t.history().Remove(ctx, plan, archive, report)
		return views.Callback{Page: t, Run: func() tea.Cmd { return t.onRemoved(done, err) }}, nil // part of a prune may be done when it fails
	}})
}

// onRemoved takes the deleted rows off the list at once, since a refresh would keep the selected row.
func (t *tab) onRemoved(done prune.Removal, err error) tea.Cmd {
	at := t.list.Index()
	gone := func(row sessions.Found) bool { return slices.Contains(done.Deleted, row.Session.ID) }
	if row, ok := t.selected(); ok && gone(row) {
		t.reading, t.openedBy = false, views.Goto{}
	}
	maps.DeleteFunc(t.marked, func(_ string, s sessions.Session) bool { return slices.Contains(done.Deleted, s.ID) })
	t.shown.rows = slices.DeleteFunc(slices.Clone(t.shown.rows), gone)
	t.list.Resize(len(t.shown.rows), t.frame().Rows()/rowHeight)
	t.list.Select(at)
	t.userPicked = true

	parts := []string{"Deleted " + done.Totals(), spared(done)}
	if len(done.Deleted) > 0 {
		t.lastDeleted, parts = done.Deleted, append(parts, "u restores")
	}
	if done.Archive != "" {
		parts = append(parts, "archived in "+done.Archive)
	}
	report := views.Notify("%s", widget.Dotted(append(parts, done.Warnings...)...))
	if err != nil {
		report = views.Fail(err)
	}
	return tea.Batch(report, t.runQuery(t.search.query), t.layout())
}

func (t *tab) restoreActions() []views.Action {
	pick := views.Action{Title: "Restore a conversation from the trash", Run: t.pickFromTrash, Quiet: true}
	if len(t.lastDeleted) == 0 {
		pick.Key = views.Key("trash", "u")
		return []views.Action{pick.Writes(t.env.Home)}
	}
	undo := views.Action{Key: views.Key("undo", "u"), Title: "Restore the last deletion", Run: func() tea.Cmd {
		ids := t.lastDeleted
		t.lastDeleted = nil // should this fail, the trash can still be listed
		return t.restore(ids...)
	}}
	return []views.Action{undo.Writes(t.env.Home), pick.Writes(t.env.Home)}
}

func (t *tab) pickFromTrash() tea.Cmd {
	return views.Send(views.Task{Title: "Looking in the trash", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		contents, err := trash.List(ctx, t.db, t.env.Now())
		var choices []views.Choice
		for _, c := range contents.Conversations() {
			choices = append(choices, views.Choice{
				Label:  themes.Line(c.Name),
				Detail: widget.Dotted(textfmt.Count(c.Messages, "message", "messages"), "deleted "+widget.Age(c.DeletedAt.Time, t.env.Now())),
				Run:    func(string) tea.Cmd { return t.restore(c.ID) },
			})
		}
		if len(choices) == 0 {
			return views.Notice{Text: widget.Dotted(append([]string{"The trash is empty"}, contents.Warnings...)...)}, err
		}
		return views.Pick(t.env.Theme, "Restore from the trash", choices), err
	}})
}

func (t *tab) restore(ids ...string) tea.Cmd {
	return views.Send(views.Task{Title: "Restoring", Run: func(ctx context.Context, report store.Progress) (tea.Msg, error) {
		done, err := trash.Restore(ctx, t.db, ids, report)
		return views.Callback{Page: t, Run: func() tea.Cmd { return t.onRestored(done) }}, err
	}})
}

func (t *tab) onRestored(done trash.Restored) tea.Cmd {
	t.lastDeleted = nil
	summary := "Restored " + textfmt.Count(len(done.Restored), "session", "sessions")
	notice := views.Notify("%s", widget.Dotted(append([]string{summary}, done.Warnings...)...))
	return tea.Batch(notice, t.runQuery(t.search.query), t.layout())
}
