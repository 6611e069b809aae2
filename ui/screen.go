package ui

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cairn/store/agent"
	"cairn/themes"
	"cairn/views"
)

const (
	minWidth, minHeight = 40, 10
	chromeRows          = 2 // the tab bar and the footer
)

// View draws the whole screen.
func (m *Model) View() string {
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

func (m *Model) tabBar() string {
	theme := m.env.Theme
	bar := func(label func(index int, title string) string) string {
		var line strings.Builder
		for i, t := range m.tabs {
			if i == m.active {
				line.WriteString(theme.Selected.Render(fmt.Sprintf("[%d %s]", i+1, t.title)))
			} else {
				line.WriteString(theme.Muted.Render(label(i+1, t.title)))
			}
		}
		return line.String()
	}
	tabs := bar(func(n int, title string) string { return fmt.Sprintf(" %d %s ", n, title) })
	if ansi.StringWidth(tabs) > m.width {
		tabs = bar(func(n int, _ string) string { return fmt.Sprintf(" %d ", n) })
	}
	return views.Bar(tabs, m.homeLabel(m.width-ansi.StringWidth(tabs)-2), m.width)
}

// homeLabel names the home and the profile in at most width cells. The path is dropped first.
func (m *Model) homeLabel(width int) string {
	for parts := m.homeLabelParts; len(parts) > 0; parts = parts[1:] {
		if text := themes.Line(strings.Join(parts, " · ")); ansi.StringWidth(text) < width {
			return m.env.Theme.Muted.Render(text) + " "
		}
	}
	return ""
}

// homeLabelParts returns what the tab bar says of the home, the least important part first.
func homeLabelParts(opts Options) []string {
	home := opts.Home
	dir, names := agent.Of(home).Describe(home)
	parts := append([]string{abbreviate(dir)}, names...)
	if opts.Demo {
		parts = []string{"changes are not kept", "sample home"}
	}
	if home.ReadOnly {
		parts = append(parts, "read-only")
	}
	return parts
}

func abbreviate(dir string) string {
	if user, err := os.UserHomeDir(); err == nil {
		if rel, err := filepath.Rel(user, dir); err == nil && filepath.IsLocal(rel) {
			return filepath.Join("~", rel)
		}
	}
	return dir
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
		return append(m.current().Actions(), views.Action{Key: keyHelp})
	}
}
