package insights

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"cairn/store/sessions/insights"
	"cairn/views/internal/widget"
)

// metric is what the chart counts.
type metric int

const metrics = 3

func (m metric) String() string { return [metrics]string{"messages", "tokens", "sessions"}[m] }

func (m metric) of(d insights.DayUse) int {
	return [metrics]int{d.Messages, d.TotalTokens, d.Sessions}[m]
}

const (
	secondsPerDay = 24 * 60 * 60
	axisWidth     = 7 // a short figure, a space and the axis
	maxColumn     = 12
)

// dayNumber counts calendar days, so that a change of the clocks cannot shift a column.
func dayNumber(date string) int {
	t, _ := time.Parse(time.DateOnly, date) // every date here was written in that format
	return int(t.Unix() / secondsPerDay)
}

// series is the chart's columns, each the sum of span days.
type series struct {
	first, span int // first is a dayNumber
	values      []int
}

// series spreads the period over at most the given number of columns.
func (r report) series(columns int) series {
	first := dayNumber(r.in.Since.In(r.zone).Format(time.DateOnly))
	last := dayNumber(r.in.Until.In(r.zone).Format(time.DateOnly))
	if r.in.Days > 365 && len(r.in.ByDay) > 0 { // empty years would squeeze the rest into a corner
		first = min(dayNumber(r.in.ByDay[0].Date), last)
	}
	span := (last-first)/columns + 1
	s := series{first: first, span: span, values: make([]int, (last-first)/span+1)}
	for _, d := range r.in.ByDay {
		day := min(max(dayNumber(d.Date), first), last) // a clock that ran ahead counts as today
		s.values[(day-first)/span] += r.metric.of(d)
	}
	return s
}

// chart draws activity over time, in eighths of a cell.
func (r report) chart() []string {
	room := max(r.width-axisWidth, 1)
	s := r.series(room)
	unit := r.metric.String() + " a day"
	if s.span > 1 {
		unit = fmt.Sprintf("%s per %d days", r.metric, s.span)
	}
	peak, step := slices.Max(s.values), min(room/len(s.values), maxColumn)
	thick := max(step-1, 1)
	eighths := []rune(" ▁▂▃▄▅▆▇█")

	lines := []string{r.rule("Activity", unit, r.width)}
	label, axis := compact(peak), "┤"
	for row := r.chartRows - 1; row >= 0; row-- {
		var cells strings.Builder
		for _, value := range s.values {
			level := min(max(scale(value, peak, r.chartRows*8)-row*8, 0), 8)
			cells.WriteString(strings.Repeat(string(eighths[level]), thick) + strings.Repeat(" ", step-thick))
		}
		lines = append(lines, r.axis(label, axis)+r.theme.Accent.Render(cells.String()))
		label, axis = "", "│"
	}
	return append(lines, r.axis("0", "└")+r.dates(s, step, room))
}

func (r report) axis(label, mark string) string {
	return r.theme.Muted.Render(fmt.Sprintf("%*s ", axisWidth-2, label)) + r.theme.Border.Render(mark)
}

// dates draws the time axis, with each date starting under its column.
func (r report) dates(s series, step, room int) string {
	layout := "2 Jan"
	if len(s.values)*s.span > 180 {
		layout = "Jan 2006"
	}
	var line strings.Builder
	used, previous := 0, ""
	every := (len(layout) + 5 + step) / step
	for i := 0; i < len(s.values); i += every {
		date := time.Unix(int64(s.first+i*s.span)*secondsPerDay, 0).UTC().Format(layout)
		if date == previous || i*step+len(date) > room {
			continue
		}
		line.WriteString(r.theme.Border.Render(strings.Repeat("─", i*step-used)) + r.theme.Muted.Render(date))
		used, previous = i*step+widget.Width(date), date
	}
	return line.String() + r.theme.Border.Render(strings.Repeat("─", max(len(s.values)*step-used, 0)))
}

// compact writes a large number in three significant digits: 9,999, then 12.3k, 456k, 7.89M.
func compact(n int) string {
	if n < 10000 {
		return widget.Number(n)
	}
	value := float64(n)
	for _, unit := range "kMBT" {
		if value /= 1000; value < 999.5 {
			return fmt.Sprintf("%.3g%c", value, unit)
		}
	}
	return fmt.Sprintf("%.0fT", value)
}

// dollars formats a cost, and never shows an unknown or tiny one as $0.00.
func dollars(usd *float64) string {
	if usd == nil {
		return "unknown"
	}
	cents := int(math.Round(*usd * 100))
	if cents == 0 && *usd > 0 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%s.%02d", widget.Number(cents/100), cents%100)
}

// cost formats a sum, with a plus if some sessions have no recorded cost.
func cost(c insights.Consumption) string {
	if c.CostUSD != nil && c.CostSessions < c.Sessions {
		return dollars(c.CostUSD) + "+"
	}
	return dollars(c.CostUSD)
}

// scale returns part's share of steps, and at least one step for anything at all.
func scale(part, whole, steps int) int {
	if part <= 0 {
		return 0
	}
	return max(int(math.Round(float64(part)/float64(whole)*float64(steps))), 1)
}
