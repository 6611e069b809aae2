package widget

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"cairn/themes"
)

// Field is a one-line text input, such as a query. bubbles does the editing; Field does the
// drawing, because bubbles counts characters where it should count cells.
type Field struct {
	Prompt      string
	Placeholder string

	theme *themes.Theme
	input textinput.Model
}

// NewField returns an empty field that does not have the focus.
func NewField(theme *themes.Theme, prompt, placeholder string) *Field {
	input := textinput.New()
	input.Cursor.SetMode(cursor.CursorStatic)
	input.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	return &Field{Prompt: prompt, Placeholder: placeholder, theme: theme, input: input}
}

// Focus gives the field the focus, or takes it away.
func (f *Field) Focus(on bool) {
	if on {
		f.input.Focus()
	} else {
		f.input.Blur()
	}
}

// Focused reports whether keys are text.
func (f *Field) Focused() bool { return f.input.Focused() }

// Value returns the text.
func (f *Field) Value() string { return f.input.Value() }

// Set replaces the text and puts the cursor at its end.
func (f *Field) Set(text string) {
	f.input.SetValue(themes.Plain(text))
	f.input.CursorEnd()
}

// Edit handles a key, and reports whether the text changed.
func (f *Field) Edit(msg tea.KeyMsg) bool {
	before := f.Value()
	f.input, _ = f.input.Update(asText(msg))
	return f.Value() != before
}

// asText marks typed characters as pasted. A fast typist's "end" or "up" arrives as one message,
// which would otherwise pass for the key of that name.
func asText(msg tea.KeyMsg) tea.KeyMsg {
	if msg.Type == tea.KeyRunes && !msg.Alt {
		msg.Runes, msg.Paste = []rune(themes.Plain(string(msg.Runes))), true
	}
	return msg
}

// MovesList reports whether a key moves the list that belongs to a field, while letters are text.
func MovesList(msg tea.KeyMsg) bool {
	return msg.Type != tea.KeyRunes && msg.Type != tea.KeyHome && msg.Type != tea.KeyEnd && Step(msg, 1) != 0
}

// View draws the field in at most width cells, scrolled so that the cursor is visible.
func (f *Field) View(width int) string {
	prompt := f.theme.Muted.Render(f.Prompt)
	room := width - Width(f.Prompt)
	switch {
	case !f.Focused() && f.Value() == "":
		return prompt + f.theme.Muted.Render(Cut(f.Placeholder, room))
	case !f.Focused():
		return prompt + Cut(f.Value(), room)
	}
	runes, at := []rune(f.Value()+" "), f.input.Position()
	before := string(runes[:at])
	under, cells := ansi.FirstGraphemeCluster(string(runes[at:]), ansi.GraphemeWidth)
	after := string(runes[at:])[len(under):]
	if f.Value() == "" {
		after = f.theme.Muted.Render(f.Placeholder)
	}
	if over := Width(before) + cells - room; over > 0 {
		before = ansi.TruncateLeft(before, over+2, "…")
	}
	line := before + f.theme.Text.Reverse(true).Render(under) + after
	return f.theme.Selected.Render(f.Prompt) + ansi.Truncate(line, max(room, 0), "")
}
