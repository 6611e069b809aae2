// Package uitest drives the interface as a person would, with no terminal and no waiting: each key
// is followed by all the work that it starts, and then the screen can be read.
package uitest

import (
	"cmp"
	"context"
	"os/exec"
	"regexp"
	"strings"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"cairn/themes"
	"cairn/ui"
)

// T is the part of a test, or of a property test, that a [Screen] needs.
type T interface {
	Helper()
	Cleanup(func())
	Context() context.Context
	Fatalf(format string, args ...any)
}

// Sizes are the terminal sizes at which every screen must look right.
var Sizes = [][2]int{{120, 35}, {80, 24}, {60, 20}}

// Screen is a running interface. Every frame that it draws is checked to fit the terminal exactly
// and to hold no escape code but colours.
type Screen struct {
	Clipboard string
	Quit      bool

	t             T
	model         *ui.Model
	width, height int
	timers        []tea.Msg
	inputTimers   []tea.Msg
	held          []tea.Cmd
	holding       bool
}

type timer struct{ msg tea.Msg }

// Start opens the interface at 120x35, by default in the mono theme. Programs that it starts, such
// as $EDITOR, really run, with no terminal.
func Start(t T, opts ui.Options) *Screen {
	t.Helper()
	s := &Screen{t: t}
	opts.Theme = cmp.Or(opts.Theme, themes.New(themes.Mono, termenv.ANSI))
	if opts.Now == nil {
		opts.Now = time.Now
	}
	opts.After = func(_ time.Duration, msg tea.Msg) tea.Cmd {
		if _, ok := msg.(ui.InputTimer); ok {
			s.inputTimers = append(s.inputTimers, msg)
			return nil
		}
		return func() tea.Msg { return timer{msg} }
	}
	opts.Exec = func(cmd *exec.Cmd, done tea.ExecCallback) tea.Cmd { return func() tea.Msg { return done(cmd.Run()) } }
	opts.Copy = func(text string) error {
		s.Clipboard = text
		return nil
	}
	s.model = ui.New(t.Context(), opts)
	t.Cleanup(func() {
		if err := s.model.Close(); err != nil {
			t.Fatalf("closing the interface: %v", err)
		}
	})
	s.run(s.model.Init()) // as in bubbletea, answers may come before the size does
	return s.Resize(Sizes[0][0], Sizes[0][1])
}

// Send delivers messages together, as keys come in one write, and then does all the work that
// follows from them. What comes next comes after a pause.
func (s *Screen) Send(msgs ...tea.Msg) *Screen {
	s.t.Helper()
	s.deliver(msgs...)
	s.endBurst()
	return s
}

func (s *Screen) deliver(msgs ...tea.Msg) {
	s.t.Helper()
	var cmds []tea.Cmd
	for _, msg := range msgs {
		_, cmd := s.model.Update(msg)
		s.check()
		cmds = append(cmds, cmd)
	}
	s.run(tea.Batch(cmds...))
}

func (s *Screen) endBurst() {
	s.t.Helper()
	for len(s.inputTimers) > 0 {
		due := s.inputTimers
		s.inputTimers = nil
		s.deliver(due...)
	}
}

func (s *Screen) run(cmd tea.Cmd) {
	s.t.Helper()
	if cmd == nil {
		return
	}
	if s.holding {
		s.held = append(s.held, cmd)
		return
	}
	switch msg := cmd().(type) {
	case nil:
	case tea.BatchMsg:
		for _, cmd := range msg {
			s.run(cmd)
		}
	case timer:
		s.timers = append(s.timers, msg.msg)
	case tea.QuitMsg:
		s.Quit = true
	default:
		s.deliver(msg)
	}
}

// Hold keeps back the work that act starts, and returns a function that does it late.
func (s *Screen) Hold(act func()) (release func()) {
	s.holding = true
	act()
	held := s.held
	s.holding, s.held = false, nil
	return func() {
		s.run(tea.Batch(held...))
		s.endBurst()
	}
}

// Wait lets the timers that have been set run out.
func (s *Screen) Wait() *Screen {
	s.t.Helper()
	due := s.timers
	s.timers = nil
	for _, msg := range due {
		s.Send(msg)
	}
	return s
}

// Resize changes the size of the terminal.
func (s *Screen) Resize(width, height int) *Screen {
	s.t.Helper()
	s.width, s.height = width, height
	return s.Send(tea.WindowSizeMsg{Width: width, Height: height})
}

// Press presses keys by their bubbletea names, such as "j", "enter" and "ctrl+s".
func (s *Screen) Press(keys ...string) *Screen {
	s.t.Helper()
	for _, name := range keys {
		s.Send(keyNamed(name))
	}
	return s
}

// Burst is [Screen.Press] for keys that arrive in one write. A name that is no key's is a run of letters.
func (s *Screen) Burst(keys ...string) *Screen {
	s.t.Helper()
	msgs := make([]tea.Msg, len(keys))
	for i, name := range keys {
		msgs[i] = keyNamed(name)
	}
	return s.Send(msgs...)
}

// Type types text a character at a time.
func (s *Screen) Type(text string) *Screen {
	s.t.Helper()
	return s.Press(strings.Split(text, "")...)
}

// Click clicks on the first place where text is on the screen.
func (s *Screen) Click(text string) *Screen {
	s.t.Helper()
	return s.Mouse(tea.MouseButtonLeft, text)
}

// Mouse presses a button, or turns the wheel, over the first place where text is on the screen.
func (s *Screen) Mouse(button tea.MouseButton, text string) *Screen {
	s.t.Helper()
	before, _, _ := strings.Cut(s.Shows(text).Text(), text)
	x, y := ansi.StringWidth(before[strings.LastIndex(before, "\n")+1:]), strings.Count(before, "\n")
	return s.Send(tea.MouseMsg{X: x, Y: y, Button: button}, tea.MouseMsg{X: x, Y: y, Button: button, Action: tea.MouseActionRelease})
}

func keyNamed(name string) tea.KeyMsg {
	switch name {
	case " ", "space":
		return tea.KeyMsg{Type: tea.KeySpace, Runes: []rune{' '}}
	case "\n":
		return tea.KeyMsg{Type: tea.KeyEnter}
	}
	for kind := tea.KeyF20; kind <= tea.KeyBackspace && len(name) > 1; kind++ {
		if kind.String() == name {
			return tea.KeyMsg{Type: kind}
		}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// Model returns the root model.
func (s *Screen) Model() *ui.Model { return s.model }

// Styled returns the screen with its escape codes.
func (s *Screen) Styled() string { return s.model.View() }

// Text returns the screen as plain text.
func (s *Screen) Text() string { return ansi.Strip(s.Styled()) }

// Shows fails the test unless each text is on the screen.
func (s *Screen) Shows(texts ...string) *Screen {
	s.t.Helper()
	return s.expect(true, texts)
}

// Hides fails the test if any of the texts is on the screen.
func (s *Screen) Hides(texts ...string) *Screen {
	s.t.Helper()
	return s.expect(false, texts)
}

func (s *Screen) expect(shown bool, texts []string) *Screen {
	s.t.Helper()
	screen := s.Text()
	for _, text := range texts {
		if strings.Contains(screen, text) != shown {
			s.t.Fatalf("%q on the screen: want %t\n%s", text, shown, screen)
		}
	}
	return s
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func (s *Screen) check() {
	s.t.Helper()
	frame := colourCode.ReplaceAllString(s.Styled(), "")
	lines := strings.Split(frame, "\n")
	if s.width >= 40 && s.height >= 10 && len(lines) != s.height {
		s.t.Fatalf("the frame has %d lines at %dx%d:\n%s", len(lines), s.width, s.height, frame)
	}
	for _, line := range lines {
		if ansi.StringWidth(line) > s.width || strings.ContainsFunc(line, unicode.IsControl) {
			s.t.Fatalf("line %q is too wide for %d cells, or holds a control code", line, s.width)
		}
	}
}
