package memory

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/pages/timeline"
)

// maxMarkdown is the longest text, in bytes, that can be styled without a visible wait.
const maxMarkdown = 16 << 10

// sheet is what the sections for the store's notes share: data of type T, read and written off the
// interface's goroutine.
type sheet[T any] struct {
	env   views.Env
	store *memory.Store
	frame widget.Frame

	data     T
	loaded   bool
	err      error  // why it could not be read
	readings int    // numbers each reading, so that a late one loses
	adopted  int    // the number of the one on the screen
	refused  string // typed text that could not be stored, which the next prompt starts from
}

type sheetRead[T any] struct {
	number int
	data   T
	err    error
}

type sheetWritten[T any] struct {
	result memory.File
	typed  string
	err    error
}

func newSheet[T any](env views.Env, s *memory.Store) sheet[T] {
	return sheet[T]{env: env, store: s, frame: widget.Frame{Theme: env.Theme}}
}

func (s *sheet[T]) Typing() bool { return false }

func (s *sheet[T]) read(load func() (T, error)) tea.Cmd {
	s.readings++
	number := s.readings
	return func() tea.Msg {
		data, err := load()
		return sheetRead[T]{number, data, err}
	}
}

// adopt takes in a reading, and reports whether it was the latest.
func (s *sheet[T]) adopt(r sheetRead[T]) bool {
	if r.number != s.readings {
		return false
	}
	s.data, s.err, s.loaded, s.adopted = r.data, r.err, true, r.number
	return true
}

// Reading reports on the latest reading.
func (s *sheet[T]) Reading() (underWay bool, failure error) { return s.adopted != s.readings, s.err }

// write makes a change, for which the person may have typed some text.
func (s *sheet[T]) write(typed string, do change) tea.Cmd {
	ctx := s.env.Ctx
	return func() tea.Msg {
		result, err := do(ctx)
		return sheetWritten[T]{result, typed, err}
	}
}

// report shows the outcome of a change.
func (s *sheet[T]) report(w sheetWritten[T]) tea.Cmd {
	reread := views.Send(views.Changed{Tab: views.Memory})
	if w.err == nil {
		s.refused = ""
		return tea.Batch(reread, views.Notify("%s", outcome(w.result, s.frame.Width-2)))
	}
	s.refused = w.typed
	refusal := *store.Explain(w.err)
	refusal.Hint = strings.Replace(refusal.Hint, "with --force", "with --force on the command line", 1)
	return tea.Batch(reread, views.Fail(&refusal))
}

// prompt asks for a line of text to store.
func (s *sheet[T]) prompt(title, placeholder string, submit func(string) tea.Cmd) func() tea.Cmd {
	return func() tea.Cmd { return views.Send(views.Prompt(s.env.Theme, title, placeholder, s.refused, submit)) }
}

// writing disables an action when the file must not be written.
func (s *sheet[T]) writing(action views.Action) views.Action {
	return action.Writes(s.env.Home).Unless(!s.loaded || s.err != nil, "The file has not been read, so it is not written either")
}

// undoActions go through the entries, since one history covers every file of memory.
func (s *sheet[T]) undoActions() []views.Action {
	through := func(do func(context.Context) (memory.File, error)) func() tea.Cmd {
		return func() tea.Cmd { return views.Send(timeline.Write(do)) }
	}
	mem := s.store
	undo := func(ctx context.Context) (memory.File, error) { return mem.Undo(ctx) }
	redo := func(ctx context.Context) (memory.File, error) { return mem.Redo(ctx) }
	return []views.Action{
		views.Action{Key: views.Key("undo", "u", "z"), Title: "Undo the last saved change", Run: through(undo)}.Writes(s.env.Home),
		views.Action{Key: views.Key("redo", "ctrl+r"), Title: "Redo the change", Run: through(redo), Quiet: true}.Writes(s.env.Home),
	}
}

func copyAction(what, text string) views.Action {
	return views.Action{Key: views.Key("copy", "y"), Title: "Copy " + what, Run: func() tea.Cmd {
		return views.Send(views.Clip{What: what, Text: text})
	}}.Unless(text == "", "There is nothing to copy")
}

// nothing says why there is nothing to show.
func (s *sheet[T]) nothing(r widget.Renderer, invitation string) []string {
	switch {
	case s.err != nil:
		return unreadable(r, s.err)
	case s.loaded:
		return r.Styled(invitation, r.Theme.Muted)
	default:
		return nil
	}
}

// capacity draws how much of a limit is used, or the size alone if there is no limit.
func (s *sheet[T]) capacity(used, limit int) string {
	theme := s.env.Theme
	switch {
	case !s.loaded || s.err != nil:
		return ""
	case limit == 0:
		return theme.Muted.Render(widget.Count(used, "character", "characters"))
	}
	style, balance := widget.Balance(theme, used, limit)
	if !s.frame.Roomy() {
		return balance
	}
	figures := widget.Dotted(widget.Number(used)+" / "+widget.Number(limit), balance)
	return widget.Meter(used, limit, s.frame.Width/10, style, theme.Border) + " " + figures
}

func prose(r widget.Renderer, text string) []string {
	if len(text) > maxMarkdown {
		return r.Text(text)
	}
	return r.Markdown(text)
}
