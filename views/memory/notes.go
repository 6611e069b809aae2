package memory

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// noteSection is the base of the sections for the memory store's notes: the identity, the scratchpad and the daily logs.
type noteSection[T any] struct {
	section.Base[T]
	inUse   bool   // the agent reads the note, or it is not empty
	refused string // typed text that could not be stored, which the next prompt starts from
}

// noteDetected says whether the section whose data is a T is in use.
type noteDetected[T any] bool

func (s *noteSection[T]) Available() bool { return s.inUse }

// noteWritten is the result of a write by the section whose data is a T.
type noteWritten[T any] struct {
	result memory.File
	typed  string
	err    error
}

// write makes a change, for which the user may have typed some text.
func (s *noteSection[T]) write(typed string, do change) tea.Cmd {
	return func() tea.Msg {
		result, err := do(s.Env.Ctx)
		return noteWritten[T]{result, typed, err}
	}
}

// report shows the outcome of a change.
func (s *noteSection[T]) report(w noteWritten[T]) tea.Cmd {
	reread := views.Send(views.Changed{Tab: views.Memory})
	if w.err == nil {
		s.refused = ""
		return tea.Batch(reread, views.Notify("%s", summary(w.result, s.Width-2)))
	}
	s.refused = w.typed
	return tea.Batch(reread, views.Fail(store.WithForce(w.err, "--force on the command line")))
}

// prompt asks for a line of text to store.
func (s *noteSection[T]) prompt(title, placeholder string, submit func(string) tea.Cmd) func() tea.Cmd {
	return func() tea.Cmd { return views.Send(views.Prompt(s.Theme, title, placeholder, s.refused, submit)) }
}

// undoActions returns undo and redo. They write through the entries' view, since one history covers every memory file.
func undoActions(env views.Env) []views.Action {
	undo := func(ctx context.Context) (memory.File, error) { return env.Memory.Undo(ctx) }
	redo := func(ctx context.Context) (memory.File, error) { return env.Memory.Redo(ctx) }
	return []views.Action{
		views.Action{Key: views.Key("undo", "u", "z"), Title: "Undo the last saved change", Run: views.Sender(views.MemoryWrite(undo))}.
			Writes(env.Home),
		views.Action{Key: views.Key("redo", "ctrl+r"), Title: "Redo the change", Run: views.Sender(views.MemoryWrite(redo)), Quiet: true}.
			Writes(env.Home),
	}
}

// usage draws how much of a limit is used, or the size alone if there is no limit.
func (s *noteSection[T]) usage(used, limit int) string {
	theme := s.Theme
	switch {
	case !s.Loaded || s.Err != nil:
		return ""
	case limit == 0:
		return theme.Muted.Render(textfmt.Count(used, "character", "characters"))
	}
	style, balance := widget.Balance(theme, used, limit)
	if !s.Roomy() {
		return balance
	}
	figures := widget.Dotted(widget.Number(used)+" of "+widget.Number(limit), balance)
	return widget.Meter(used, limit, s.Width/10, style, theme.Border) + " " + figures
}
