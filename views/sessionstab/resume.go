package sessionstab

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
	"cairn/views"
	"cairn/views/internal/widget"
)

// resume continues the selected session in the agent. It asks first if the session holds memory that
// has since been corrected or removed, for the agent will go on believing it.
func (t *tab) resume() tea.Cmd {
	row, _ := t.selected()
	env, db, resume := t.env, t.db, views.Resume{SessionID: row.Session.ID}
	return func() tea.Msg {
		drift, err := prompt.MemoryDrift(env.Ctx, env.Home, db, resume.SessionID)
		if err != nil || drift.Stale == 0 { // if the store is at fault, resuming reports it
			return resume
		}
		body := func(width int) []string {
			return widget.Renderer{Theme: env.Theme, Width: width}.Text(drift.Warning() + ". A new session gets memory as it is now.")
		}
		return views.Ask(env.Theme, "Resume with its old memory?", body,
			views.Action{Key: views.Key("resume", "enter", "o", "y"), Run: func() tea.Cmd { return views.Send(resume) }})
	}
}
