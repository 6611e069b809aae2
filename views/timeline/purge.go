package timeline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/origin"
	"cairn/store"
	"cairn/views"
	"cairn/views/internal/widget"
)

// The two steps of a purge, each the outcome of a task.
type (
	purgePlanned origin.Purge
	purged       origin.Purge
)

func (p *page) promptPurge() tea.Cmd {
	v := p.selected()
	line, _, _ := strings.Cut(cmp.Or(slices.Concat(v.Added, v.Removed, v.Fragments)...), "\n")
	return views.Send(views.Prompt(p.env.Theme, "Purge every entry that holds", "the secret", line, func(text string) tea.Cmd {
		return views.Send(views.Task{Title: "Looking for the text", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
			plan, err := p.history.PlanPurge(ctx, text)
			return purgePlanned(plan), err
		}})
	}))
}

func (p *page) askPurge(plan origin.Purge) tea.Cmd {
	theme := p.env.Theme
	if !plan.Removes() {
		return p.showHolders("Nothing is left to purge", plan)
	}
	body := func(width int) []string {
		r := widget.Renderer{Theme: theme, Width: width}
		return slices.Concat(r.Text("These go from memory, its history and cairn's files. This cannot be undone."), []string{""},
			r.Diff(slices.Concat(plan.Entries, plan.Past, plan.Own), nil))
	}
	purge := views.Task{Title: "Purging", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		return purged(plan), p.mem.Purge(ctx, plan.Traces)
	}}
	return views.Send(views.Ask(theme, "Purge for good?", body, views.Action{Key: views.Key("purge", "y"), Run: func() tea.Cmd { return views.Send(purge) }}))
}

func (p *page) afterPurge(plan origin.Purge) tea.Cmd {
	return tea.Batch(views.Send(views.Changed{Tab: views.Memory}), p.showHolders("Purged", plan))
}

// showHolders lists what a purge does not reach.
func (p *page) showHolders(title string, plan origin.Purge) tea.Cmd {
	theme := p.env.Theme
	holders := slices.Concat(plan.Warnings, plan.Kept)
	for _, c := range plan.Conversations {
		holders = append(holders, widget.Dotted(c.Title, c.SessionID, c.Places()))
	}
	return views.Send(views.Ask(theme, title, func(width int) []string {
		r := widget.Renderer{Theme: theme, Width: width}
		if len(holders) == 0 {
			return r.Text("No conversation or backup holds the text.")
		}
		lines := append(r.Text("These still hold the text. If it is a key or a password, change it."), "")
		for _, holder := range holders {
			lines = append(lines, r.Note("•", holder, theme.Text)...)
		}
		return lines
	}))
}
