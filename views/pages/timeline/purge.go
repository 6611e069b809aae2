package timeline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/views"
	"cairn/views/internal/widget"
)

// purgePlanned is the outcome of the search that comes before a purge.
type purgePlanned history.Purge

func (p *page) promptPurge() tea.Cmd {
	v, timeline := p.selected(), p.timeline
	line, _, _ := strings.Cut(cmp.Or(slices.Concat(v.Added, v.Removed, v.Fragments)...), "\n")
	return views.Send(views.SecretPrompt(p.Theme, "Purge every entry that holds", "the secret", line, func(text string) tea.Cmd {
		return views.Send(views.Task{Title: "Looking for the text", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
			plan, err := p.history.PlanPurge(ctx, timeline.Unmask(v, text))
			return purgePlanned(plan), err
		}})
	}))
}

func (p *page) askPurge(plan history.Purge) tea.Cmd {
	theme := p.Theme
	body := func(width int) []string {
		r := widget.Renderer{Theme: theme, Width: width}
		if !plan.Removes() {
			return remainingCopies(r, plan)
		}
		lines := r.Text("The text is erased from these. This cannot be undone.")
		for _, place := range plan.Places() {
			lines = slices.Concat(lines, []string{"", theme.Muted.Render(place.Kind)}, r.Diff(place.Names, nil))
		}
		return slices.Concat(lines, []string{""}, remainingCopies(r, plan))
	}
	if !plan.Removes() {
		return views.Send(views.Ask(theme, "Nothing is left to purge", body))
	}
	purge := func(ctx context.Context) (memory.File, error) {
		summary := "Purged " + textfmt.Count(len(plan.Entries)+len(plan.Past), "entry", "entries") + " from memory and its history"
		if len(plan.Entries)+len(plan.Past) == 0 {
			summary = "Purged the text"
		}
		return memory.File{Summary: summary, Changed: len(plan.Entries) > 0}, p.history.Purge(ctx, plan)
	}
	yes := views.Action{Key: views.Key("purge", "y"), Run: func() tea.Cmd { return p.write(purge) }}
	return views.Send(views.Ask(theme, "Purge for good?", body, yes))
}

// remainingCopies lists what a purge does not reach.
func remainingCopies(r widget.Renderer, plan history.Purge) []string {
	places := slices.Concat(plan.Warnings, plan.Kept)
	for _, c := range plan.Conversations {
		places = append(places, widget.Dotted(c.Title, c.SessionID, c.Places()))
	}
	if len(places) == 0 {
		return r.Text("No conversation or backup holds the text.")
	}
	return append(r.Text("These go on holding the text. If it is a key or a password, change it."), r.Notes("•", r.Theme.Muted, places...)...)
}
