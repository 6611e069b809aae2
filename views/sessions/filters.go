package sessions

import (
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/store/sys/lazy"
	"cairn/themes"
	"cairn/views"
)

// maxFolders is how many projects the filters offer. Any other can be typed.
const maxFolders = 50

// filterToken matches a phrase too, so that what looks like a filter inside one is left alone.
var filterToken = lazy.Regexp(`"[^"]*"|(?i)(?:^|\s)(?:source|project|role|since|until):(?:"[^"]*"|\S*)`)

// filterLabels describes the filters of a query.
func filterLabels(q sessions.Query) []string {
	const day = "2 Jan 2006"
	var labels []string
	add := func(on bool, label string) {
		if on {
			labels = append(labels, themes.Line(label))
		}
	}
	add(q.Source != "", "source "+q.Source)
	add(q.Project != "", "project "+q.Project)
	add(q.Role != "", "role "+q.Role)
	add(!q.Since.IsZero(), "since "+q.Since.Format(day))
	add(!q.Until.IsZero(), "until "+q.Until.Format(day))
	return labels
}

// withoutFilters removes from the search text the filters that begin with prefix.
func withoutFilters(text, prefix string) string {
	return strings.TrimLeft(filterToken().ReplaceAllStringFunc(text, func(token string) string {
		if token[0] != '"' && strings.HasPrefix(strings.ToLower(strings.TrimSpace(token)), prefix) {
			return ""
		}
		return token
	}), " ")
}

// pickFilter offers the filters. Choosing one writes it into the search field, which teaches its syntax.
func (t *tab) pickFilter() tea.Cmd {
	var choices []views.Choice
	offer := func(label, detail string, change func()) {
		choices = append(choices, views.Choice{Label: label, Detail: detail, Run: func(string) tea.Cmd {
			change()
			t.reading, t.awaitingRow = false, false
			return tea.Batch(t.find(), t.layout())
		}})
	}
	filter := func(label, name, value string) {
		offer(label, name+value, func() { t.field.Set(name + value + " " + withoutFilters(t.field.Value(), name)) })
	}
	if len(filterLabels(t.search.query)) > 0 {
		offer("Clear the filters", "", func() { t.field.Set(withoutFilters(t.field.Value(), "")) })
	}
	project := func(dir string) {
		filter("In "+themes.Line(filepath.Base(dir)), "project:", sessions.FilterValue(files.AbbreviateHome(dir)))
	}
	row, _ := t.selected()
	if row.Session.Cwd != "" {
		project(row.Session.Cwd)
	}
	filter("What you said", "role:", sessions.User)
	filter("What the agent said", "role:", sessions.Assistant)
	filter("Tool results", "role:", sessions.Tool)
	filter("The last day", "since:", "1d")
	filter("The last week", "since:", "1w")
	filter("The last month", "since:", "1mo")
	filter("Over a month ago", "until:", "1mo")
	if t.sort == sessions.Best {
		offer("Newest hits first", "order", func() { t.sort = sessions.Newest })
	} else {
		offer("Best matches first", "order", func() { t.sort = sessions.Best })
	}
	if t.all {
		offer("Leave out subagents and tools", "scope", func() { t.all = false })
	} else {
		offer("Include subagents and tools", "scope", func() { t.all = true })
	}
	for _, dir := range t.folders {
		if dir != row.Session.Cwd {
			project(dir)
		}
	}
	for _, source := range t.sources {
		filter("From "+source, "source:", source)
	}
	return views.Send(views.Pick(t.env.Theme, "Filters", choices))
}

// recordFilters remembers where the listed conversations came from, to offer those as filters.
func (t *tab) recordFilters() {
	for _, row := range t.shown.rows {
		if dir := row.Session.Cwd; dir != "" && len(t.folders) < maxFolders && !slices.Contains(t.folders, dir) {
			t.folders = append(t.folders, dir)
		}
		source := row.Session.Source
		if at, known := slices.BinarySearch(t.sources, source); !known && len(strings.Fields(source)) == 1 {
			t.sources = slices.Insert(t.sources, at, source)
		}
	}
}
