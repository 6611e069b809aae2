package views

import (
	"errors"
	"io/fs"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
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
			edited, err := file.Result(ran)
			if err != nil {
				return Failure{abandon(file, text, err)}
			}
			if warning := file.StillOpen(edited); warning != nil {
				return Failure{warning}
			}
			defer file.Remove()
			return done(edited)
		})()
	}
}

// abandon removes a copy that still holds text. One that the person has changed stays, and the error names it.
func abandon(file external.Copy, text string, err error) error {
	if left, unread := store.ReadText(file.Path); errors.Is(unread, fs.ErrNotExist) || unread == nil && left.Text == text {
		file.Remove()
		return err
	}
	failure := store.Explain(err)
	return failure.Hintf("your draft is kept in %s; %s", file.Path, failure.Hint)
}
