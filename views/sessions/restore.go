package sessions

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/sessions/trash"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// restored is the outcome of a restore.
type restored struct{ done trash.Restored }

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
		return restored{done}, err
	}})
}

func (t *tab) onRestored(msg restored) tea.Cmd {
	t.lastDeleted = nil
	summary := "Restored " + textfmt.Count(len(msg.done.Restored), "session", "sessions")
	notice := views.Notify("%s", widget.Dotted(append([]string{summary}, msg.done.Warnings...)...))
	return tea.Batch(notice, t.runQuery(t.search.query), t.layout())
}
