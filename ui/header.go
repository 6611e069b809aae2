package ui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sys/textfmt"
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
	room := m.width - ansi.StringWidth(homeText(m.labelParts()[1:])) - 2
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

// homeLabel names the home in at most width cells. After the folder has gone, the name of a profile or project is shortened,
// then parts are dropped from the left, and the last one is cut.
func (m *Model) homeLabel(width int) string {
	const shortestName = 8
	parts := slices.Clone(m.labelParts())
	excess := func() int { return ansi.StringWidth(homeText(parts)) - width }
	if excess() > 0 {
		parts = parts[1:]
	}
	for i := 1; i < len(parts) && excess() > 0; i++ {
		if size := ansi.StringWidth(parts[i]); size > 2*shortestName {
			parts[i] = ansi.Truncate(themes.Line(parts[i]), max(size-excess(), shortestName), "…")
		}
	}
	for len(parts) > 1 && excess() > 0 {
		parts = parts[1:]
	}
	return m.env.Theme.Muted.Render(ansi.Truncate(homeText(parts), max(width, 0), "…")) + " "
}

// labelParts returns the parts of the label of what is on the screen.
func (m *Model) labelParts() []string {
	if _, spans := m.current().(views.Spanning); !spans || !m.opts.All {
		return m.homeLabelParts
	}
	return labelled(m.opts, textfmt.Count(len(m.env.All), "home", "homes"), allAgents)
}

func homeText(parts []string) string { return themes.Line(strings.Join(parts, " · ")) }

// homeLabelParts returns what the tab bar says of the home. The first part is shown only if there is room to spare.
func homeLabelParts(opts Options) []string {
	home := opts.Home
	dir, names := agent.Of(home).Describe(home)
	if project := filepath.Base(home.Project); opts.NameProject && !slices.Contains(names[1:], project) {
		names = append(names, project)
	}
	if opts.Demo {
		names = slices.DeleteFunc(names, func(name string) bool { return name == store.DefaultProfile })
	}
	return labelled(opts, files.AbbreviateHome(dir), names...)
}

// labelled joins the optional first part of a label, its names, and what opts add to them.
func labelled(opts Options, optional string, names ...string) []string {
	parts := append([]string{optional}, names...)
	if opts.Demo {
		parts[0] = "edits are not kept"
		parts = append(parts, map[bool]string{true: "sample home", false: "sample"}[len(names) == 1])
	}
	if opts.Home.ReadOnly {
		parts = append(parts, "read-only")
	}
	return parts
}
