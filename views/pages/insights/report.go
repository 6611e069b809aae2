package insights

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cairn/store/sessions/insights"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

const (
	gutter        = 4  // cells between two lists
	minBar        = 3  // cells; a long name may shrink the bar to this
	minTwoColumns = 76 // cells; under this the lists are stacked
)

// report lays out the figures of one period.
type report struct {
	theme     *themes.Theme
	in        insights.Report
	zone      *time.Location
	width     int
	chartRows int
	metric    metric
	maxRows   int // the most rows that a list shows
}

// Report draws insights for the command line, in lines of at most width cells. Dates are local.
func Report(theme *themes.Theme, in insights.Report, width int) string {
	r := report{theme: theme, in: in, zone: time.Local, width: width, chartRows: 5, maxRows: 10}
	lines := append([]string{theme.Selected.Render(heading(in, r.zone)), ""}, r.lines()...)
	for i, line := range lines {
		lines[i] = widget.Cut(strings.TrimRight(line, " "), width)
	}
	return strings.Join(lines, "\n")
}

// Nothing says that a period holds no session.
func Nothing(in insights.Report) string {
	if in.OlderSessions > 0 {
		return "No session" + sourceSuffix(in) + " started in the last " + periodLength(in) + "."
	}
	return "No sessions" + sourceSuffix(in) + " in the last " + periodLength(in) + "."
}

func heading(in insights.Report, zone *time.Location) string {
	const date = "2 Jan 2006"
	return widget.Dotted("Last "+periodLength(in)+sourceSuffix(in), in.Since.In(zone).Format(date)+" – "+in.Until.In(zone).Format(date))
}

func periodLength(in insights.Report) string {
	if in.Days == 1 {
		return "24 hours"
	}
	return widget.Number(in.Days) + " days"
}

func sourceSuffix(in insights.Report) string {
	if in.Source == "" {
		return ""
	}
	return " from " + themes.Line(in.Source)
}

func (r report) lines() []string {
	gap := []string{""}
	return slices.Concat(r.headline(), gap, r.chart(), gap, r.pair(r.models(), r.sources()), gap, r.pair(r.tools(), r.skills()))
}

// headline draws the four main figures side by side, each over its name and a detail.
func (r report) headline() []string {
	in := r.in
	coverage := "of every session"
	switch {
	case in.CostUSD == nil:
		coverage = "none recorded"
	case in.CostSessions < in.Sessions:
		coverage = fmt.Sprintf("for %s of %s", widget.Number(in.CostSessions), textfmt.Count(in.Sessions, "session", "sessions"))
	}
	cards := [][3]string{
		{"SESSIONS", widget.Number(in.Sessions), "on " + textfmt.Count(len(in.ByDay), "day", "days")},
		{"MESSAGES", widget.Number(in.Messages), compact(in.ToolCalls) + " tool calls"},
		{"TOKENS", compact(in.TotalTokens), compact(in.OutputTokens) + " out"},
		{"COST", dollars(in.CostUSD), coverage},
	}
	if r.width >= 100 {
		cards[2][2] = widget.Dotted(compact(in.InputTokens)+" in", cards[2][2], compact(in.CacheReadTokens+in.CacheWriteTokens)+" cache")
	}
	natural := func(c [3]string) int { return max(widget.Width(c[0]), widget.Width(c[1]), widget.Width(c[2])) + 2 }
	spare := r.width + 2 // the last card needs no margin
	for _, c := range cards {
		spare -= natural(c)
	}
	lines := make([]string, 3)
	var below []string
	if spare < 0 { // how much of the cost is known must never be cut off
		below = []string{r.theme.Muted.Render("Cost: " + coverage)}
		cards[3][2] = ""
	}
	for _, c := range cards {
		width := natural(c) + max(spare, 0)/len(cards)
		lines[0] += widget.Fit(r.theme.Muted.Render(c[0]), width)
		lines[1] += widget.Fit(r.theme.Selected.Render(c[1]), width)
		lines[2] += widget.Fit(r.theme.Muted.Render(c[2]), width)
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return append(lines, below...)
}

// ranking is a titled list of bars, largest first.
type ranking struct {
	title, unit string
	bars        []bar
}

type bar struct {
	name         string
	size         int
	figure, note string
}

func (r report) models() ranking {
	list := ranking{title: "Models", unit: "tokens · cost"}
	for _, m := range r.in.ByModel {
		name := m.Model
		if _, bare, ok := strings.Cut(name, "/"); ok && bare != "" && r.width < 100 {
			name = bare // drop the provider first
		}
		list.bars = append(list.bars, bar{name, m.TotalTokens, compact(m.TotalTokens), cost(m.Consumption)})
	}
	return list
}

func (r report) sources() ranking {
	list := ranking{title: "Sources", unit: "sessions · cost"}
	if len(r.in.ByAgent) > 0 {
		list.title = "Agents"
		for _, a := range slices.SortedStableFunc(slices.Values(r.in.ByAgent), func(a, b insights.AgentUse) int { return b.Sessions - a.Sessions }) {
			list.bars = append(list.bars, bar{a.Label, a.Sessions, widget.Number(a.Sessions), cost(a.Consumption)})
		}
		return list
	}
	for _, s := range r.in.BySource {
		list.bars = append(list.bars, bar{s.Source, s.Sessions, widget.Number(s.Sessions), cost(s.Consumption)})
	}
	return list
}

func (r report) tools() ranking {
	list := ranking{title: "Tools", unit: "calls"}
	for _, name := range slices.Sorted(maps.Keys(r.in.Tools)) {
		n := r.in.Tools[name]
		list.bars = append(list.bars, bar{name: name, size: n, figure: widget.Number(n)})
	}
	return list.ranked()
}

func (r report) skills() ranking {
	list := ranking{title: "Skills", unit: "views · edits"}
	for _, name := range slices.Sorted(maps.Keys(r.in.Skills)) {
		use := r.in.Skills[name]
		list.bars = append(list.bars, bar{name, use.Views + use.Edits, widget.Number(use.Views), widget.Number(use.Edits)})
	}
	return list.ranked()
}

func (list ranking) ranked() ranking {
	slices.SortStableFunc(list.bars, func(a, b bar) int { return cmp.Compare(b.size, a.size) })
	return list
}

// pair draws two lists side by side if there is room, and otherwise one under the other.
func (r report) pair(a, b ranking) []string {
	if r.width < minTwoColumns {
		return slices.Concat(r.list(a, r.width), []string{""}, r.list(b, r.width))
	}
	width := (r.width - gutter) / 2
	left, right := r.list(a, width), r.list(b, r.width-gutter-width)
	lines := widget.Block(left, width+gutter, max(len(left), len(right)))
	for i, line := range right {
		lines[i] += line
	}
	return lines
}

func (r report) list(list ranking, width int) []string {
	lines := []string{r.rule(list.title, list.unit, width)}
	if len(list.bars) == 0 {
		return append(lines, r.theme.Muted.Render("none used"))
	}
	bars := list.bars[:min(len(list.bars), r.maxRows)]
	var names, figures, notes int
	for _, b := range bars {
		names, figures = max(names, widget.Width(themes.Line(b.name))), max(figures, len(b.figure))
		if b.note != "" {
			notes = max(notes, widget.Width(b.note)+2)
		}
	}
	room := max(width-figures-notes-2, 2)
	names = min(names, max(room*3/4, room-minBar))
	for _, b := range bars {
		stroke := strings.Repeat("■", scale(b.size, bars[0].size, room-names))
		lines = append(lines, widget.Fit(themes.Line(b.name), names)+" "+widget.Fit(r.theme.Accent.Render(stroke), room-names)+
			fmt.Sprintf(" %*s", figures, b.figure)+r.theme.Muted.Render(fmt.Sprintf("%*s", notes, b.note)))
	}
	if more := len(list.bars) - len(bars); more > 0 {
		lines = append(lines, r.theme.Muted.Render("and "+widget.Number(more)+" more"))
	}
	return lines
}

// rule draws a section's title and its unit, with a line between them.
func (r report) rule(title, unit string, width int) string {
	line := strings.Repeat("─", max(width-widget.Width(title)-widget.Width(unit)-2, 0))
	return widget.Cut(r.theme.Strong.Render(title)+" "+r.theme.Border.Render(line)+" "+r.theme.Muted.Render(unit), width)
}
