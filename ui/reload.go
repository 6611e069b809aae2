package ui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/files"
	"cairn/ui/internal/rescue"
	"cairn/views"
)

type (
	waitBegan struct{ wait *files.LockWait }
	waitEnded struct{ wait *files.LockWait }

	// homeChanged says that the home's folder may have gone, or come back.
	homeChanged struct{}
	homeChecked struct{}
)

// reloader is a tab that reports the state of its latest load.
type reloader interface {
	LoadState() (loading bool, failure error)
}

// stopWaiting is offered for as long as a write waits for a lock. A task's dialog has its own esc.
func (m *Model) stopWaiting() (action views.Action, offered bool) {
	return views.Action{Key: views.Key("stop waiting", "esc"), Run: func() tea.Cmd {
		for _, wait := range m.waits {
			wait.Stop()
		}
		return nil
	}}, len(m.waits) > 0 && m.dialog == nil
}

func (m *Model) checkRescuedDrafts() tea.Cmd {
	home := m.env.Home
	return func() tea.Msg {
		rescue.Expire(home, time.Now()) // not env.Now, since file times follow the system clock
		if text := rescue.Reminder(home); text != "" {
			return reminderMsg(text)
		}
		return nil
	}
}

// reminderMsg is a notice that stays until the first key.
type reminderMsg string

func (m *Model) checkHome() tea.Cmd {
	home := m.env.Home
	return m.homeCheck.Start(m.env.Ctx, func(context.Context) (homeChecked, error) { return homeChecked{}, home.Reachable() })
}

func (m *Model) onHomeChecked(check views.Reply[homeChecked]) tea.Cmd {
	if !m.homeCheck.Accept(check) {
		return nil
	}
	back := m.homeErr != nil && check.Err == nil
	if m.homeErr = check.Err; !back {
		return nil
	}
	m.failure = nil
	return m.reload("The home is back")
}

// reload has every tab read the disk again, and says so once all of them have succeeded.
func (m *Model) reload(success string) tea.Cmd {
	m.reloadNotice = success
	cmds := []tea.Cmd{m.checkHome()}
	for _, t := range m.tabs {
		cmds = append(cmds, m.broadcast(views.Changed{Tab: t.name}))
	}
	return tea.Batch(cmds...)
}

// endReload reports on a reload, if the last of its answers has come.
func (m *Model) endReload() tea.Cmd {
	if m.reloadNotice == "" || m.homeCheck.Pending() {
		return nil
	}
	failure := m.homeErr
	for i, t := range m.tabs {
		if view, ok := t.view.(reloader); ok {
			loading, err := view.LoadState()
			if loading {
				return nil
			}
			if err != nil && (failure == nil || i == m.active) {
				failure = err
			}
		}
	}
	success := m.reloadNotice
	if m.reloadNotice = ""; failure != nil {
		return views.Fail(failure)
	}
	return views.Notify("%s", success)
}
