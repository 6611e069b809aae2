package ui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cairn/store/agent"
	"cairn/store/files"
	"cairn/themes"
	"cairn/views"
)

// tabBar draws the first line of the screen: the tabs, and the home that is open.
func (m *Model) tabBar() string {
	labels := m.tabLabels()
	for i, label := range labels {
		style := m.env.Theme.Muted
		if i == m.active {
			style = m.env.Theme.Selected
		} else if m.tabs[i].count() > 0 {
			style = m.env.Theme.Warning
		}
		labels[i] = style.Render(label)
	}
	tabs := strings.Join(labels, "")
	return views.Bar(tabs, m.homeLabel(m.width-ansi.StringWidth(tabs)-2), m.width)
}

// tabLabels returns the plain label of each tab, as they stand side by side from the first column. To leave room for the agent
// and the profile, tabs that are not active lose their names, from the right; one that can have a count loses its name last.
func (m *Model) tabLabels() []string {
	labels := make([]string, len(m.tabs))
	var plain, counted []int
	for i, t := range slices.Backward(m.tabs) {
		labels[i] = t.label(i+1, true, i == m.active)
		switch _, counts := t.view.(views.Counter); {
		case i == m.active:
		case counts:
			counted = append(counted, i)
		default:
			plain = append(plain, i)
		}
	}
	room := m.width - ansi.StringWidth(homeText(m.homeLabelParts[1:])) - 2
	fits := func(labels []string) bool { return ansi.StringWidth(strings.Join(labels, "")) <= room }
	for _, i := range slices.Concat(plain, counted) {
		if !fits(tightened(labels)) {
			labels[i] = m.tabs[i].label(i+1, false, false)
		}
	}
	if fits(labels) {
		return labels
	}
	return tightened(labels)
}

// tightened returns labels with one space between them in place of two.
func tightened(labels []string) []string {
	labels = slices.Clone(labels)
	for i := range labels {
		if i == len(labels)-1 || strings.HasPrefix(labels[i+1], " ") {
			labels[i] = strings.TrimSuffix(labels[i], " ")
		}
	}
	return labels
}

func (t tab) count() int {
	if counter, ok := t.view.(views.Counter); ok {
		return counter.Count()
	}
	return 0
}

func (t tab) label(number int, named, active bool) string {
	const mostCounted = 99
	text := strconv.Itoa(number)
	if named {
		text += " " + t.title
	}
	if n := t.count(); n > mostCounted {
		text += fmt.Sprintf(" (%d+)", mostCounted)
	} else if n > 0 {
		text += fmt.Sprintf(" (%d)", n)
	}
	if active {
		return "[" + text + "]"
	}
	return " " + text + " "
}

// homeLabel names the home in at most width cells. Its parts are dropped from the left, and the last one is cut.
func (m *Model) homeLabel(width int) string {
	parts := m.homeLabelParts
	for len(parts) > 1 && ansi.StringWidth(homeText(parts)) > width {
		parts = parts[1:]
	}
	return m.env.Theme.Muted.Render(ansi.Truncate(homeText(parts), max(width, 0), "…")) + " "
}

func homeText(parts []string) string { return themes.Line(strings.Join(parts, " · ")) }

// homeLabelParts returns what the tab bar says of the home. The first part is shown only if there is room to spare.
func homeLabelParts(opts Options) []string {
	home := opts.Home
	dir, names := agent.Of(home).Describe(home)
	parts := append([]string{files.AbbreviateHome(dir)}, names...)
	if opts.Demo {
		parts = []string{"edits are not kept", agent.Of(home).Name(), "sample home"}
	}
	if home.ReadOnly {
		parts = append(parts, "read-only")
	}
	return parts
}
