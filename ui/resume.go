package ui

import (
	"context"
	"os/exec"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/ui/internal/app"
	"cairn/views"
)

// resume runs the agent in the foreground. The interface comes back, as it was, when the agent ends.
func (m *Model) resume(sessionID string) tea.Cmd {
	env, command := m.env, m.opts.Resume
	if command == nil {
		command = m.agentCommand
	}
	return func() tea.Msg {
		agent, err := command(env.Ctx, sessionID)
		if err != nil {
			return views.Failure{Err: err}
		}
		return env.Exec(agent, func(err error) tea.Msg {
			if err != nil {
				return views.Failure{Err: store.Errorf(store.Unavailable, "the agent failed: %w", err).
					Hintf("run `cairn --resume %s` to see what it printed", sessionID)}
			}
			return views.Notice{Text: "Back from the agent"}
		})()
	}
}

// agentCommand returns the command with which the home's own agent continues a session.
func (m *Model) agentCommand(ctx context.Context, sessionID string) (*exec.Cmd, error) {
	latest, err := m.env.Sessions.Current(ctx, sessionID)
	if err != nil {
		return nil, err
	}
	// A new App rereads the settings, which the user may have corrected since the last try.
	return app.At(m.opts.Home, m.opts.Demo).Resumer().Command(ctx, latest)
}
