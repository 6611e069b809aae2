package section

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/themes"
	"cairn/views"
)

// EditorKeys holds the handlers of the keys that all editors of the tab share.
type EditorKeys struct {
	Save, External, Undo, Redo, Cancel func() tea.Cmd
}

// Actions lists the keys, with the editor's own after the one that saves.
func (k EditorKeys) Actions(own ...views.Action) []views.Action {
	return slices.Concat([]views.Action{{Key: views.Key("save", "ctrl+s"), Title: "Save the draft", Run: k.Save}}, own, []views.Action{
		{Key: views.Key("$EDITOR", "ctrl+o"), Title: "Go on with the draft in $EDITOR", Run: k.External},
		{Key: views.Key("undo", "ctrl+z", "ctrl+_"), Title: "Undo the last typing", Run: k.Undo},
		{Key: views.Key("redo", "ctrl+y", "ctrl+r"), Title: "Redo the typing", Run: k.Redo},
		{Key: views.Key("cancel", "esc"), Title: "Close the editor, asking first if the draft has changed", Run: k.Cancel},
	})
}

// ConfirmDiscard calls discard, after asking for confirmation if there is an unsaved draft.
func ConfirmDiscard(theme *themes.Theme, unsaved bool, discard func() tea.Cmd) tea.Cmd {
	if !unsaved {
		return discard()
	}
	return views.Send(views.Confirm(theme, "Discard the draft?", "What you typed has not been saved.", "discard it", discard))
}
