package ui

import (
	"context"
	"os/exec"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/ui/internal/app"
	"cairn/views"
)

// resume runs the agent in the foreground. The interface comes back, as it was, when the agent ends.
func (m *Model) resume(msg views.Resume) tea.Cmd {
	env, command, sessionID := m.env.For(sessions.Origin{Home: msg.Home.Dir}), m.opts.Resume, msg.SessionID
	if command == nil {
		command = func(ctx context.Context, id string) (*exec.Cmd, error) { return m.agentCommand(ctx, env, id) }
	}
	return func() tea.Msg {
		agent, err := command(env.Ctx, sessionID)
		if err == nil && msg.Refresh { // only once it is known that the agent can be run
			err = refresh(env, sessionID)
		}
		if err != nil {
			return views.Failure{Err: err}
		}
		return env.Exec(agent, func(err error) tea.Msg {
			if err != nil {
				return views.Failure{Err: store.Errorf(store.Unavailable, "the agent failed: %w", err).
					Hintf("run `%s --resume %s` to see what it printed", env.Home.Commands().Cairn, sessionID)}
			}
			return views.Notice{Text: "Back from the agent"}
		})()
	}
}

func refresh(env views.Env, sessionID string) error {
	latest, err := env.Sessions.Current(env.Ctx, sessionID)
	if err != nil {
		return err
	}
	return env.Sessions.Refresh(env.Ctx, latest.ID)
}

// Picker has the interface open on the Sessions tab, to choose a conversation, and end when one is chosen.
type Picker struct {
	Search string // what the search box begins with

	// The choice, once [Run] has returned. SessionID is empty if there was none.
	Home      store.Home
	SessionID string
}

// startPicker opens the picker, if one was asked for.
func (m *Model) startPicker() tea.Cmd {
	if m.opts.Picker == nil {
		return nil
	}
	return m.broadcast(views.PickSession{Search: m.opts.Picker.Search})
}

// agentCommand returns the command with which the home's own agent continues a session.
func (m *Model) agentCommand(ctx context.Context, env views.Env, sessionID string) (*exec.Cmd, error) {
	latest, err := env.Sessions.Current(ctx, sessionID)
	if err != nil {
		return nil, err
	}
	// A new App rereads the settings, which the user may have corrected since the last try.
	return app.At(env.Home, m.opts.Demo).Resumer().Command(ctx, latest)
}
