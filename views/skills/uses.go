package skills

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/views/internal/widget"
)

// usage is a skill's uses and the age of the last, in a column of the catalog.
func (t *tab) usage(s *skills.Skill) string {
	uses, age := "–", ""
	if s.Uses > 0 {
		uses = widget.Number(s.Uses) + "×"
	}
	if s.LastUsed != nil {
		age = widget.Age(*s.LastUsed, t.env.Now())
	}
	return widget.Spread("", uses, max(widget.Width(uses)+1, 4)) + " " + widget.Fit(age, 4)
}

// countUses reads the conversations after the catalog is on screen, because they can be large.
func (t *tab) countUses() tea.Cmd {
	if t.hidden || !t.uncounted {
		return nil
	}
	t.uncounted = false
	catalog := t.catalog
	return t.useCounter.Start(t.env.Ctx, func(ctx context.Context) (loadResult, error) {
		return listAll(catalog.WithHistory(ctx, t.env.Sessions))
	})
}
