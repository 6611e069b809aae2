// Package background asks a terminal whether its background is light, without losing what the
// person types meanwhile and without mistaking a late answer for keys.
package background

import (
	"io"
	"os"
	"runtime"
	"strconv"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/muesli/cancelreader"

	"cairn/store/sys/lazy"
)

// query asks for the colour and then for the terminal's attributes. Nearly every terminal answers
// the second, so one that ignores the first need not be waited for.
const query = ansi.RequestBackgroundColor + ansi.RequestPrimaryDeviceAttributes

var (
	colorReply      = lazy.Regexp(`\x1b\]11;rgba?:([[:xdigit:]]{1,4})/([[:xdigit:]]{1,4})/([[:xdigit:]]{1,4})`)
	attributesReply = lazy.Regexp(`\x1b\[\?[\d;]*c`)
	unfinishedReply = lazy.Regexp(`\x1b\][^\a\x1b]*$`)
	replyText       = lazy.Regexp(`^[[:xdigit:]rg;:/]+$`)
)

// Answer is what came back from the terminal.
type Answer struct {
	Known bool // the terminal named its colour in time
	Light bool

	typed   []tea.KeyMsg // read along with the reply, and still to be delivered
	late    bool         // a reply may yet come
	inReply bool         // the keys now arriving are the text of that reply
}

// Ask queries the terminal on in and out, and waits no longer than deadline. Anything that goes
// wrong leaves the colour unknown. The program that reads in next must use [Answer.Filter].
func Ask(in io.Reader, out io.Writer, deadline time.Duration) *Answer {
	file, ok := in.(*os.File)
	if !ok || runtime.GOOS == "windows" { // a Windows console does not deliver replies as input
		return &Answer{}
	}
	state, err := term.MakeRaw(file.Fd())
	if err != nil {
		return &Answer{}
	}
	defer term.Restore(file.Fd(), state) //nolint:errcheck // the terminal is gone if this fails
	reader, err := cancelreader.NewReader(file)
	if err != nil {
		return &Answer{}
	}
	defer reader.Close()
	defer time.AfterFunc(deadline, func() { reader.Cancel() }).Stop()

	var received []byte
	_, err = io.WriteString(out, query)
	for buffer := make([]byte, 256); err == nil && !attributesReply().Match(received); {
		var n int
		n, err = reader.Read(buffer)
		received = append(received, buffer[:n]...)
	}
	return parse(string(received))
}

func parse(received string) *Answer {
	a := &Answer{typed: keys(received), inReply: unfinishedReply().MatchString(received)}
	m := colorReply().FindStringSubmatch(received)
	if a.Known = m != nil && !a.inReply; a.Known {
		a.Light = 0.299*level(m[1])+0.587*level(m[2])+0.114*level(m[3]) > 0.5
	}
	a.late = !a.Known
	return a
}

// level scales one to four hexadecimal digits to between 0 and 1.
func level(digits string) float64 {
	n, _ := strconv.ParseUint(digits, 16, 16) // the pattern admits nothing else
	return float64(n) / float64(int(1)<<(4*len(digits))-1)
}

var namedKeys = map[string]tea.KeyType{
	"\x1b[A": tea.KeyUp, "\x1b[B": tea.KeyDown, "\x1b[C": tea.KeyRight, "\x1b[D": tea.KeyLeft, "\x1b[Z": tea.KeyShiftTab,
	"\n": tea.KeyEnter, // as the terminal delivers it before it is made raw
}

// keys returns the keys in received, leaving out the terminal's replies.
func keys(received string) []tea.KeyMsg {
	var keys []tea.KeyMsg
	for received != "" {
		piece, _, size, _ := ansi.DecodeSequence(received, ansi.NormalState, nil)
		received = received[max(size, 1):]
		switch named, ok := namedKeys[piece]; {
		case ok:
			keys = append(keys, tea.KeyMsg{Type: named})
		case piece == " ":
			keys = append(keys, tea.KeyMsg{Type: tea.KeySpace, Runes: []rune(piece)})
		case len(piece) == 1 && (piece[0] < ' ' || piece[0] == ansi.DEL):
			keys = append(keys, tea.KeyMsg{Type: tea.KeyType(piece[0])})
		case piece != "" && piece[0] != ansi.ESC:
			keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(piece)})
		}
	}
	return keys
}

// Filter is for [tea.WithFilter]. It delivers the keys that [Ask] read, once the program knows its
// size, and drops a reply that comes late, which bubbletea would take for keys.
func (a *Answer) Filter(_ tea.Model, msg tea.Msg) tea.Msg {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if len(a.typed) > 0 {
			return a.replayAfter(msg)
		}
	case tea.KeyMsg:
		if a.late && a.isReply(msg) {
			return nil
		}
	}
	return msg
}

func (a *Answer) replayAfter(first tea.Msg) tea.Msg {
	cmds := []tea.Cmd{func() tea.Msg { return first }}
	for _, key := range a.typed {
		cmds = append(cmds, func() tea.Msg { return key })
	}
	a.typed = nil
	return tea.Sequence(cmds...)()
}

// isReply follows a reply through the keys that bubbletea makes of it: alt+], text, and an end.
func (a *Answer) isReply(msg tea.KeyMsg) bool {
	switch key := msg.String(); {
	case key == "alt+]":
		a.inReply = true
		return true
	case a.inReply && (key == `alt+\` || key == "ctrl+g"):
		a.late, a.inReply = false, false
		return true
	default:
		a.inReply = a.inReply && replyText().MatchString(key)
		return a.inReply
	}
}
