// Package section defines the sections of the Memory tab that follow its memory files, and holds the code that they share.
package section

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/guard"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// MaxMarkdown is the longest text, in bytes, that can be styled without a visible wait.
const MaxMarkdown = 16 << 10

// Section is a view inside the Memory tab. Init loads its data, and is called whenever the section is opened or may be stale.
// View leaves the first line empty for the tab's header. A section may also be a [views.Drafter] or a [views.Commander].
type Section interface {
	views.View
	Label() string
	// Status returns the text for the right of the header. It must leave room for the labels.
	Status() string
	// Seek reports whether the Ref of a [views.Goto], such as "daily/DATE", is in this section. If so it selects that item,
	// and scrolls to the passage if there is one.
	Seek(ref, passage string) bool
	// Detect checks whether the agent reads the section or the person uses it, and sends the answer to Update. It is called at
	// the start and after every change on disk, so it must be cheap.
	Detect() tea.Cmd
	// Available returns the last answer, or false before the first. Only available sections are named in the header.
	Available() bool
}

// Base is a browser over data of type T, which it loads in the background.
type Base[T any] struct {
	widget.Browser
	Env views.Env

	Data   T
	Loaded bool
	Err    error // of the last load

	loads views.Latest[T]
}

// NewBase returns a Base that calls layout as [widget.NewBrowser] describes.
func NewBase[T any](env views.Env, layout func()) Base[T] {
	return Base[T]{Browser: widget.NewBrowser(env.Theme, layout), Env: env}
}

// Load starts a load, whose reply is for [Base.Accept].
func (b *Base[T]) Load(read func() (T, error)) tea.Cmd {
	return b.loads.Start(b.Env.Ctx, func(context.Context) (T, error) { return read() })
}

// Accept stores the reply if it answers the latest load, and reports whether it did.
func (b *Base[T]) Accept(reply views.Reply[T]) bool {
	if !b.loads.Accept(reply) {
		return false
	}
	b.Data, b.Err, b.Loaded = reply.Value, reply.Err, true
	return true
}

// LoadState reports whether a load is pending, and the error of the last one.
func (b *Base[T]) LoadState() (pending bool, err error) { return b.loads.Pending(), b.Err }

// Writing marks an action as a write, and disables it unless the data has been loaded.
func (b *Base[T]) Writing(action views.Action) views.Action {
	return action.Writes(b.Env.Home).Unless(!b.Loaded || b.Err != nil, "The file has not been read, so it is not written either")
}

// Placeholder draws the load error or, if there is none, the hint for an empty section.
func (b *Base[T]) Placeholder(r widget.Renderer, hint string) []string {
	switch {
	case b.Err != nil:
		return ErrorLines(r, b.Err)
	case b.Loaded:
		return r.Styled(hint, r.Theme.Muted)
	default:
		return nil
	}
}

// EmptyList is [Base.Placeholder] for the list pane.
func (b *Base[T]) EmptyList(hint string) []string {
	return widget.Indent(" ", b.Placeholder(widget.Renderer{Theme: b.Theme, Width: b.ListWidth() - 1}, hint))
}

// CopyAction copies text to the clipboard. What names the text in the help and in the notice.
func CopyAction(what, text string) views.Action {
	return views.Action{Key: views.Key("copy", "y"), Title: "Copy " + what, Run: views.Sender(views.Clip{What: what, Text: text})}.
		Unless(text == "", "There is nothing to copy")
}

// ErrorLines draws an error with its hint.
func ErrorLines(r widget.Renderer, err error) []string {
	e := store.Explain(err)
	hint := widget.Renderer{Theme: r.Theme, Width: r.Width - 2}.Wrap(widget.Hint(r.Theme, e.Hint))
	return append(r.Note("✗", e.Message, r.Theme.Danger), widget.Indent("  ", hint)...)
}

// Findings draws the guard's findings, each after the prefix.
func Findings(r widget.Renderer, found []guard.Finding, prefix string) []string {
	var lines []string
	for _, finding := range found {
		lines = append(lines, r.Note("!", fmt.Sprintf("%s: it %s.", prefix, finding.Reason), r.Theme.Danger)...)
	}
	return lines
}

// Markdown draws text as Markdown, or plainly if it is longer than [MaxMarkdown].
func Markdown(r widget.Renderer, text string) []string {
	if len(text) > MaxMarkdown {
		return r.Text(text)
	}
	return r.Markdown(text)
}

// EditorKeys holds the handlers of the keys that all editors of the tab share.
type EditorKeys struct {
	Save, NewLine, External, Undo, Redo, Cancel func() tea.Cmd
}

// Actions lists the keys, with the editor's own after the one that saves.
func (k EditorKeys) Actions(own ...views.Action) []views.Action {
	return slices.Concat(
		[]views.Action{{Key: views.Key("save", "enter", "ctrl+s"), Title: "Save the draft", Run: k.Save}},
		own,
		[]views.Action{
			{Key: views.Key("new line", "ctrl+j", "alt+enter"), Title: "Start a new line", Run: k.NewLine},
			{Key: views.Key("$EDITOR", "ctrl+o"), Title: "Go on with the draft in $EDITOR", Run: k.External},
			{Key: views.Key("undo", "ctrl+z", "ctrl+_"), Title: "Undo the last typing", Run: k.Undo},
			{Key: views.Key("redo", "ctrl+y", "ctrl+r"), Title: "Redo the typing", Run: k.Redo, Quiet: true},
			{Key: views.Key("cancel", "esc"), Title: "Close the editor, asking first if the draft has changed", Run: k.Cancel},
		},
	)
}

// ConfirmDiscard calls discard, after asking for confirmation if there is an unsaved draft.
func ConfirmDiscard(theme *themes.Theme, unsaved bool, discard func() tea.Cmd) tea.Cmd {
	if !unsaved {
		return discard()
	}
	return views.Send(views.Confirm(theme, "Discard the draft?", "What you typed has not been saved.", "discard it", discard))
}
