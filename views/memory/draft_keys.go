package memory

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/themes"
	"cairn/views"
)

// draftKeys is what the keys that every editor of the tab has do in one of them.
type draftKeys struct {
	save, lend, undo, redo, cancel func() tea.Cmd
}

// actions lists the keys, with the editor's own after the one that saves.
func (k draftKeys) actions(own ...views.Action) []views.Action {
	return slices.Concat([]views.Action{{Key: views.Key("save", "ctrl+s"), Title: "Save the draft", Run: k.save}}, own, []views.Action{
		{Key: views.Key("$EDITOR", "ctrl+o"), Title: "Go on with the draft in $EDITOR", Run: k.lend},
		{Key: views.Key("undo", "ctrl+z", "ctrl+_"), Title: "Undo the last typing", Run: k.undo},
		{Key: views.Key("redo", "ctrl+y", "ctrl+r"), Title: "Redo the typing", Run: k.redo},
		{Key: views.Key("cancel", "esc"), Title: "Close the editor, asking first if the draft has changed", Run: k.cancel},
	})
}

// suspend disables the actions, in place, while a draft is being saved.
func suspend(actions []views.Action, saving bool, why string) {
	for i := range actions {
		actions[i] = actions[i].Unless(saving, why)
	}
}

// abandon closes an editor, after asking if that would lose a draft.
func abandon(theme *themes.Theme, unsaved bool, discard func() tea.Cmd) tea.Cmd {
	if !unsaved {
		return discard()
	}
	return views.Send(views.Confirm(theme, "Discard the draft?", "What you typed has not been saved.", "discard it", discard))
}
