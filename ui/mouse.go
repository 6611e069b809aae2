package ui

import (
	"regexp"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"cairn/views"
)

// enableMouse asks the terminal for mouse events, unless the settings say not to. bubbletea turns them off whenever it gives up
// the terminal, and does not turn them on again.
func (m *Model) enableMouse() tea.Cmd {
	if !m.mouse {
		return nil
	}
	return tea.EnableMouseCellMotion
}

// onMouse selects or scrolls what is under the pointer. Events are never held, since the screen may have changed by their turn.
func (m *Model) onMouse(msg tea.MouseMsg) tea.Cmd {
	if msg.Action != tea.MouseActionPress || m.tooSmall() || len(m.input.held) > 0 || m.input.work != nil && !m.input.work.overdue {
		return nil
	}
	lines := strings.Split(m.draw(), "\n")
	if msg.Y < 0 || msg.Y >= len(lines) {
		return nil
	}
	var cmds []tea.Cmd
	if msg.Y == 0 && msg.Button == tea.MouseButtonLeft && m.dialog == nil {
		cmds = append(cmds, m.clickTab(msg.X))
	}
	for _, key := range views.MouseKeys(msg, lines[msg.Y]) {
		if key.Type != tea.KeyRunes || m.dialog == nil && !m.takesText() {
			cmds = append(cmds, m.press(key))
		}
	}
	if len(cmds) > 0 && msg.Button == tea.MouseButtonLeft {
		m.failure = nil
	}
	return tea.Batch(append(cmds, m.syncActiveTab())...)
}

// clickTab goes to the tab whose label is at column x of the tab bar, if there is one.
func (m *Model) clickTab(x int) tea.Cmd {
	for i, label := range m.tabLabels() {
		if x -= ansi.StringWidth(label); x < 0 {
			return m.selectTab(i)()
		}
	}
	return nil
}

var (
	reportRest  = regexp.MustCompile(`^[<\d;]*([Mm]?)`)
	reportWhole = regexp.MustCompile(`^\[<\d+;\d+;\d+[Mm]`)
)

// dropSplitReport removes from a key the pieces of a mouse report, and reports whether anything is left. bubbletea takes a report
// that is split between two reads, as happens when the wheel spins, for alt+[ and typed text.
func (in *input) dropSplitReport(msg tea.KeyMsg) (tea.KeyMsg, bool) {
	text, inReport := string(msg.Runes), in.inReport
	in.inReport = false
	switch {
	case msg.Type != tea.KeyRunes || msg.Paste:
		return msg, true
	case msg.Alt && text == "[":
		text, in.inReport = "", true
	case inReport:
		piece := reportRest.FindStringSubmatch(text)
		text = text[len(piece[0]):]
		in.inReport = text == "" && piece[1] == ""
	default:
		text = reportWhole.ReplaceAllString(text, "")
	}
	msg.Runes = []rune(text)
	return msg, text != ""
}
