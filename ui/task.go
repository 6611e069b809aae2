package ui

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
)

// taskFrame is how often the dialog of a running task is redrawn.
const taskFrame = 100 * time.Millisecond

type (
	taskTick struct{ dialog *views.Running }
	taskDone struct {
		dialog *views.Running
		result tea.Msg
	}
)

func (m *Model) startTask(task views.Task) tea.Cmd {
	dialog, run := task.Start(m.env)
	m.open(dialog)
	return tea.Batch(m.env.After(taskFrame, taskTick{dialog}), func() tea.Msg { return taskDone{dialog, run()} })
}

func (m *Model) tickTask(dialog *views.Running) tea.Cmd {
	if m.dialog != views.Dialog(dialog) {
		return nil
	}
	dialog.Tick()
	return m.env.After(taskFrame, taskTick{dialog})
}

func (m *Model) endTask(done taskDone) tea.Cmd {
	if m.dialog == views.Dialog(done.dialog) {
		m.dialog = nil
	}
	if w := m.input.work; w != nil && w.overdue { // keys pressed at a progress bar were not meant for its result
		m.input.restrict(onlyText)
	}
	return views.Send(done.result)
}
