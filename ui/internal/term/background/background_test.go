//go:build unix

package background

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/creack/pty"
)

const attributes = "\x1b[?62;4c"

// ask runs Ask on a terminal that sends reply once it has been queried.
func ask(t *testing.T, reply string, deadline time.Duration) *Answer {
	t.Helper()
	screen, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	defer tty.Close()
	go func() {
		if _, err := io.ReadFull(screen, make([]byte, len(query))); err == nil {
			io.WriteString(screen, reply) //nolint:errcheck // a lost reply fails the test
		}
	}()
	return Ask(tty, tty, deadline)
}

// recorder is a program that notes its keys until the first q.
type recorder struct{ keys []string }

func (r *recorder) Init() tea.Cmd { return func() tea.Msg { return tea.WindowSizeMsg{} } }
func (r *recorder) View() string  { return "" }
func (r *recorder) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if key, ok := msg.(tea.KeyMsg); ok {
		if r.keys = append(r.keys, key.String()); key.String() == "q" {
			return r, tea.Quit
		}
	}
	return r, nil
}

func keysAfter(t *testing.T, answer *Answer, input string) []string {
	t.Helper()
	r := new(recorder)
	program := tea.NewProgram(r, tea.WithInput(strings.NewReader(input)), tea.WithoutRenderer(), tea.WithFilter(answer.Filter))
	if _, err := program.Run(); err != nil {
		t.Fatal(err)
	}
	return r.keys
}

func TestTheTerminalsColourIsRead(t *testing.T) {
	for reply, want := range map[string][2]bool{
		"\x1b]11;rgb:ffff/ffff/ffff\x1b\\": {true, true},
		"\x1b]11;rgb:fd/f6/e3\a":           {true, true},
		"\x1b]11;rgb:2828/2c2c/3434\a":     {true, false},
		"":                                 {false, false},
	} {
		if got := ask(t, reply+attributes, time.Hour); [2]bool{got.Known, got.Light} != want {
			t.Errorf("%q: got %+v", reply, got)
		}
	}
}

func TestASilentTerminalIsGivenUpOn(t *testing.T) {
	if got := ask(t, "", time.Millisecond); got.Known {
		t.Errorf("got %+v", got)
	}
}

func TestKeysTypedAroundTheReplyArrive(t *testing.T) {
	answer := ask(t, "3/é \x1b]11;rgb:0/0/0\a\x1b[B\rq"+attributes, time.Hour)
	if got, want := keysAfter(t, answer, ""), []string{"3", "/", "é", " ", "down", "enter", "q"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALateReplyIsNotTakenForKeys(t *testing.T) {
	for inTime, late := range map[string]string{
		"":                  "\x1b]11;rgb:dddd/eeee/aaaa\x1b\\",
		"\x1b]11;rgb:d/d/d": "ddd\a",
	} {
		if got := keysAfter(t, parse(inTime), late+attributes+"q"); !slices.Equal(got, []string{"q"}) {
			t.Errorf("%q then %q: got %q", inTime, late, got)
		}
	}
}
