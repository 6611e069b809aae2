package views

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/views/external"
)

// Edit opens a copy of text, in a file called name, in the person's editor. It delivers what done
// makes of the text that comes back, or a [Failure].
func (env Env) Edit(name, text string, done func(edited string) tea.Msg) tea.Cmd {
	return func() tea.Msg {
		file, err := external.NewCopy(name, text)
		if err != nil {
			return Failure{err}
		}
		editor, err := file.Editor()
		if err != nil {
			file.Remove()
			return Failure{err}
		}
		return env.Exec(editor, func(ran error) tea.Msg {
			defer file.Remove()
			edited, err := file.Result(ran)
			if err != nil {
				return Failure{err}
			}
			return done(edited)
		})()
	}
}
