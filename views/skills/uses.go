package skills

import (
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

// countedMsg is a catalog again, with the uses that the conversations show.
type countedMsg struct{ loadedMsg }

// countUses reads the conversations after the catalog is on screen, for they can be large.
func (t *tab) countUses() tea.Cmd {
	if t.hidden || !t.uncounted {
		return nil
	}
	t.uncounted = false
	ctx, db, msg := t.env.Ctx, t.db, loadedMsg{seq: t.loads, catalog: t.catalog}
	return func() tea.Msg {
		msg.catalog = msg.catalog.WithHistory(ctx, db)
		msg.listing, msg.err = msg.catalog.List(true, skills.ByName)
		return countedMsg{msg}
	}
}

func (t *tab) counted(msg countedMsg) {
	if msg.seq == t.loads && msg.err == nil {
		keep := t.selected()
		t.catalog, t.listing = msg.catalog, msg.listing
		t.refilter(keep)
	}
}
