package recap

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/sessions"
	"cairn/store/sys/panics"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// Step is what the user wants to do after reading a recap.
type Step int

// The steps.
const (
	Quit Step = iota
	Continue
	Refresh // continue, with today's memory
	Transcript
)

// Terminal asks questions in place, below whatever has been printed, and clears them afterwards.
type Terminal struct {
	In    io.Reader
	Out   io.Writer
	Theme *themes.Theme
}

// Next asks for the next step. If obstacle is not nil, it is shown and Continue is not offered.
// If stale is true, enter means Refresh, and Continue has another key.
func (t Terminal) Next(ctx context.Context, agent string, stale bool, obstacle error) (Step, error) {
	step := Quit
	choose := func(s Step) func() tea.Cmd { return func() tea.Cmd { step = s; return nil } }
	actions := []views.Action{
		// An enter that was typed ahead arrives as ctrl+j.
		{Key: views.Key("continue in "+themes.Line(agent), "enter", "ctrl+j"), Run: choose(Continue)},
		{Key: views.Key("transcript", "t"), Run: choose(Transcript)},
		{Key: views.Key("quit", "q", "esc", "ctrl+d"), Run: choose(Quit)},
	}
	switch {
	case obstacle != nil:
		actions = actions[1:]
	case stale:
		actions = append([]views.Action{
			{Key: views.Key("continue with today's memory", "enter", "ctrl+j"), Run: choose(Refresh)},
			{Key: views.Key("old memory", "o"), Run: choose(Continue)},
		}, actions[1:]...)
	}
	err := t.show(ctx, &nextStepDialog{theme: t.Theme, obstacle: obstacle, actions: actions})
	return step, err
}

// Confirm asks a question, and reports whether the answer was y. Keys that were typed ahead do not answer it.
func (t Terminal) Confirm(ctx context.Context, title, text, verb string) (yes bool, err error) {
	err = t.show(ctx, views.Confirm(t.Theme, title, text, verb, func() tea.Cmd { yes = true; return nil }))
	return yes, err
}

// Nearest returns the sessions whose names match query loosely, best first.
func Nearest(query string, among []sessions.Session) []sessions.Session {
	names := make([]string, len(among))
	for i, s := range among {
		names[i] = themes.Line(s.Name())
	}
	var nearest []sessions.Session
	for _, match := range widget.Fuzzy(query, names) {
		nearest = append(nearest, among[match.Index])
	}
	return nearest
}

func (t Terminal) show(ctx context.Context, dialog views.Dialog) error {
	model := &inline{theme: t.Theme, dialog: dialog}
	model.resize(80, 24) // used if the terminal does not know its size
	program := tea.NewProgram(model, tea.WithContext(ctx), tea.WithInput(t.In), tea.WithOutput(t.Out), tea.WithoutCatchPanics())
	var err error
	if caught := panics.Catch(func() { _, err = program.Run() }); caught != nil {
		return errors.Join(caught, program.ReleaseTerminal())
	}
	if errors.Is(err, tea.ErrInterrupted) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// inline runs one dialog without taking over the screen.
type inline struct {
	theme         *themes.Theme
	dialog        views.Dialog
	width         int
	sized, closed bool
	waiting       bool // a question is neither drawn nor answered until the keys typed ahead have been read
}

// typeAheadTime is long enough to read the keys that are waiting in the terminal.
const typeAheadTime = 50 * time.Millisecond

type typeAheadRead struct{}

func (m *inline) Init() tea.Cmd {
	if m.waiting = m.dialog.Takes() == views.Answer; !m.waiting {
		return nil
	}
	return tea.Tick(typeAheadTime, func(time.Time) tea.Msg { return typeAheadRead{} })
}

func (m *inline) resize(width, height int) {
	m.width = width
	m.dialog.Resize(width, height-1)
}

func (m *inline) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if m.sized = true; msg.Width > 0 {
			m.resize(msg.Width, msg.Height)
		}
	case typeAheadRead:
		m.waiting = false
	case tea.KeyMsg:
		if m.closed || m.waiting && msg.Type != tea.KeyCtrlC {
			break
		}
		if _, done := m.dialog.Key(msg); done || msg.Type == tea.KeyCtrlC {
			m.closed = true
			return m, tea.Quit
		}
	}
	return m, nil
}

func (m *inline) View() string {
	if m.closed || m.waiting || !m.sized {
		return ""
	}
	return strings.Join(append(m.dialog.Box(), " "+views.Hints(m.theme, m.dialog.Hints(), m.width-1)), "\n")
}

// nextStepDialog is the dialog under a recap: its keys, and the error that prevents continuing, if any.
type nextStepDialog struct {
	theme    *themes.Theme
	obstacle error
	actions  []views.Action
	width    int
}

func (o *nextStepDialog) Resize(width, _ int) { o.width = width }

// Takes lets enter be typed ahead, since continuing destroys nothing.
func (o *nextStepDialog) Takes() views.Input { return views.Browse }

func (o *nextStepDialog) Hints() []views.Action { return o.actions }

func (o *nextStepDialog) Key(msg tea.KeyMsg) (tea.Cmd, bool) {
	if action, ok := views.Find(o.actions, msg); ok {
		return action.Run(), true
	}
	return nil, false
}

func (o *nextStepDialog) Box() []string {
	if o.obstacle == nil {
		return nil
	}
	return views.Status(o.theme, "", o.obstacle, o.width)
}
