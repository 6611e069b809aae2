package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cairn/views"
)

const (
	minWidth, minHeight = 40, 10
	chromeRows          = 2 // the tab bar and the footer
)

// View draws the whole screen.
func (m *Model) View() string { return views.Unmark(m.draw()) }

// draw returns the screen with the marks that tell what is under the mouse pointer.
func (m *Model) draw() string {
	switch {
	case m.width == 0:
		return ""
	case m.tooSmall():
		return ansi.Truncate(fmt.Sprintf("Needs %dx%d", minWidth, minHeight), m.width, "")
	}
	body := strings.Split(m.current().View(), "\n")
	if m.dialog != nil && !m.questionDeferred() {
		body = views.Overlay(m.env.Theme, body, m.dialog.Box(), m.width)
	}
	footer := m.footer()
	return m.tabBar() + "\n" + strings.Join(append(shorten(body, len(footer)-1), footer...), "\n")
}

func (m *Model) tooSmall() bool { return m.width < minWidth || m.height < minHeight }

// shorten takes n lines off a tab, to make room for a long status. A frame keeps its lower border.
func shorten(body []string, n int) []string {
	last := len(body) - 1
	if n > 0 && strings.HasPrefix(ansi.Strip(body[last]), "╰") {
		return slices.Delete(body, last-n, last)
	}
	return body[:len(body)-n]
}

// footer shows the keys that work now, with the status beside them or, if it is long, above them.
func (m *Model) footer() []string {
	const minHints = 24
	theme, room := m.env.Theme, m.width-2
	status := m.status()
	if len(status) == 1 {
		if rest := room - ansi.StringWidth(status[0]) - 1; rest >= minHints {
			return []string{views.Bar(" "+views.Hints(theme, m.hints(), rest), status[0]+" ", m.width)}
		}
	}
	lines := slices.Concat(status[:min(len(status), m.height/2)], []string{" " + views.Hints(theme, m.hints(), room)})
	for i, line := range lines {
		lines[i] = views.Bar(line, "", m.width)
	}
	return lines
}

// status draws the most important notice or error, if there is one.
func (m *Model) status() []string {
	notice, failure := m.notice.Text, cmp.Or(m.homeErr, m.failure)
	if len(m.waits) > 0 {
		notice = m.waits[0].Notice
	} else if w := m.input.work; w != nil && w.overdue && len(m.input.held) > 0 && m.dialog == nil {
		notice = "Working; your keys are waiting, and esc drops them"
	}
	if notice == "" && failure == nil {
		return nil
	}
	return views.Status(m.env.Theme, notice, failure, m.width)
}

func (m *Model) hints() []views.Action {
	switch stop, waiting := m.stopWaiting(); {
	case waiting:
		return []views.Action{stop}
	case m.dialog != nil:
		return m.dialog.Hints()
	case m.current().Typing():
		return m.current().Actions()
	default:
		common, _ := views.Common(m.current().Actions())
		return append(common, views.Action{Key: keyHelp})
	}
}
