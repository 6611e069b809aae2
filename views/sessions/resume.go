package sessions

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
	"cairn/store"
	"cairn/store/sessions"
	"cairn/views"
	"cairn/views/internal/widget"
)

// resume continues the selected conversation in the agent or, in the picker, chooses it.
func (t *tab) resume() tea.Cmd {
	row, found := t.selected()
	switch t.resumeWaiting = t.search.request.Pending() && !t.userPicked; {
	case t.resumeWaiting || !found:
		return nil
	case t.picker:
		return views.Send(views.Picked{Home: t.env.For(row.Session.Origin).Home, SessionID: row.Session.ID})
	}
	env := t.env.For(row.Session.Origin)
	return func() tea.Msg { return offerResume(env.Ctx, env, row.Session.ID) }
}

func (t *tab) resumeIfWaiting() tea.Cmd {
	if !t.resumeWaiting {
		return nil
	}
	if t.search.err != nil { // the selected row is from an earlier search
		t.resumeWaiting = false
		return nil
	}
	return t.resume()
}

// offerResume returns the message that resumes a session. It is a question if the session is open in another agent, or
// holds memory that has since been corrected or removed. Store errors are ignored here, because resuming reports them.
func offerResume(ctx context.Context, env views.Env, id string) tea.Msg {
	theme, db, resume := env.Theme, env.Sessions, views.Resume{Home: env.Home, SessionID: id}
	latest, _ := db.Current(ctx, id)
	drift, _ := prompt.MemoryDrift(ctx, env.Memory, db, latest.ID)
	open, _ := db.OpenState(ctx, latest.ID)
	var obstacle error
	if drift.Stale > 0 {
		obstacle = db.CanRefresh(ctx, latest.ID)
	}
	body := func(r widget.Renderer) (lines []string) {
		if open.Warning() != "" {
			lines = r.Text(open.Warning() + ".")
		}
		if drift.Stale == 0 {
			return lines
		}
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, r.Text("It still believes what has since been corrected or removed:")...)
		lines = append(append(lines, r.Notes("•", theme.Warning, drift.StaleEntries...)...), "")
		if obstacle != nil {
			return append(lines, r.Text("But "+store.Explain(obstacle).Message+"; "+sessions.RefreshInAgent+".")...)
		}
		return append(lines, r.Text("Either way, every message stays.")...)
	}
	asItWas := views.Sender(resume)
	switch {
	case open.Warning() != "":
		return views.Ask(theme, "Resume it here too?", body, views.Action{Key: views.Key("resume anyway", "y", "Y"), Run: asItWas})
	case drift.Stale == 0:
		return resume
	case obstacle != nil:
		return views.Ask(theme, "Resume with its old memory?", body, views.Action{Key: views.Key("resume", "enter", "o", "y"), Run: asItWas})
	default:
		resume.Refresh = true
		return views.Ask(theme, "Resume with today's memory?", body,
			views.Action{Key: views.Key("with today's memory", "enter", "y"), Run: views.Sender(resume)},
			views.Action{Key: views.Key("with its old memory", "o"), Run: asItWas})
	}
}
