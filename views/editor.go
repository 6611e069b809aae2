package views

import (
	"errors"
	"io/fs"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/views/external"
)

// Messages that ask a tab to open its editor.
type (
	// EditEntry has the Memory tab show an entry, and edit it.
	EditEntry struct {
		Text   string
		Target memory.Target // its file, if that is known
	}

	// EditSkill has the Skills tab edit a file of the skill in Dir, without coming to the front.
	EditSkill struct{ Dir, File string }
)

// Edit opens a copy of text, in a file called name, in the user's editor. It delivers the message
// that done returns for the edited text, or a [Failure].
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
		return env.Exec(editor, func(runErr error) tea.Msg {
			edited, err := file.Result(runErr)
			if err != nil {
				return Failure{cleanUp(file, text, err)}
			}
			if warning := file.StillOpen(edited); warning != nil {
				return Failure{warning}
			}
			defer file.Remove()
			return done(edited)
		})()
	}
}

// cleanUp removes the copy after a failed edit. If the user has changed it, it is kept and the error names it.
func cleanUp(file external.Copy, text string, err error) error {
	if saved, readErr := store.ReadText(file.Path); errors.Is(readErr, fs.ErrNotExist) || readErr == nil && saved.Text == text {
		file.Remove()
		return err
	}
	failure := store.Explain(err)
	return failure.Hintf("your draft is kept in %s; %s", file.Path, failure.Hint)
}
