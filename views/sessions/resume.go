package sessions

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
	"cairn/views"
)

// resume continues the selected session in the agent. It asks first if the session is open in another agent,
// or holds memory that has since been corrected or removed, since the agent would keep using it.
// Store errors are ignored here, because resuming reports them.
func (t *tab) resume() tea.Cmd {
	row, _ := t.selected()
	env, db, resume := t.env, t.db, views.Resume{SessionID: row.Session.ID}
	run := views.Sender(resume)
	return func() tea.Msg {
		var stale string
		if drift, err := prompt.MemoryDrift(env.Ctx, env.Memory, db, resume.SessionID); err == nil && drift.Stale > 0 {
			stale = drift.Warning() + ". A new session gets memory as it is now."
		}
		latest, _ := db.Resolve(env.Ctx, resume.SessionID)
		if open, _ := db.OpenState(env.Ctx, latest.ID); open.Warning() != "" {
			return views.Confirm(env.Theme, "Resume it here too?", strings.TrimSpace(open.Warning()+".\n\n"+stale), "resume anyway", run)
		}
		if stale == "" {
			return resume
		}
		return views.AskText(env.Theme, "Resume with its old memory?", stale, views.Action{Key: views.Key("resume", "enter", "o", "y"), Run: run})
	}
}
