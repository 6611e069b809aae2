package memory

import (
	"fmt"
	"slices"
	"strings"

	"cairn/store/memory"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// header draws the line above the pane: the names of the files and sections or the filter, and the meter.
func (s *sections) header() string {
	t := s.entries
	gauges := t.meters()
	if s.open != nil {
		gauges = []string{s.open.Status(), ""}
	}
	room := func(gauge string) int { return t.fullWidth - widget.Width(gauge) - 3 }
	line := func(left, gauge string) string {
		return widget.Fit(" "+widget.Spread(left, gauge, t.fullWidth-2), t.fullWidth)
	}
	if s.open == nil && t.draft == nil && (t.filter.Focused() || t.filter.Value() != "") {
		gauge := gauges[max(slices.IndexFunc(gauges, func(g string) bool { return room(g) >= t.fullWidth/3 }), 0)]
		return line(t.filter.View(room(gauge)), gauge)
	}
	if s.open == nil && t.sidebarWidth() > 0 {
		overview := t.Theme.Muted.Render(t.overview())
		return line(overview, gauges[max(slices.IndexFunc(gauges, func(g string) bool { return room(g) >= widget.Width(overview) }), 0)])
	}
	// The meter is shortened to make room for every name, or else for the memory files and the identity.
	labels := s.labels()
	wanted := []int{len(labels), len(t.files) + 1, len(t.files), 0}
	if s.Typing() || t.markdown() {
		wanted = []int{0}
	}
	for _, count := range wanted {
		for _, gauge := range gauges[:max(len(gauges)-1, 1)] {
			if names, listed := s.names(labels, room(gauge)); listed >= count && widget.Width(names) <= room(gauge) {
				return line(names, gauge)
			}
		}
	}
	gauge := gauges[len(gauges)-1]
	names, _ := s.names(labels, room(gauge))
	return line(names, gauge)
}

// names lists as many labels from the first as fit, and always the open one. It also returns how many that is from the first.
func (s *sections) names(labels []string, room int) (line string, listed int) {
	theme, open := s.entries.Theme, s.position()
	if s.Typing() {
		return widget.Option(theme, labels[open], true), 0
	}
	if s.entries.markdown() && len(labels) > 1 { // there are too many to name
		count := fmt.Sprintf(" file %d of %d · ] next", open+1, len(labels))
		if keys := " · o find"; widget.Width(labels[open]+count+keys)+2 <= room {
			count += keys
		}
		return widget.Option(theme, cutMiddle(labels[open], max(room-widget.Width(count)-2, 24)), true) + theme.Muted.Render(count), 0
	}
	for listed = len(labels); listed >= 0; listed-- {
		var names []string
		for i, label := range labels {
			if i < listed || i == open {
				names = append(names, widget.Option(theme, label, i == open))
			}
		}
		if more := len(labels) - len(names); more > 0 {
			names = append(names, widget.Option(theme, fmt.Sprintf("+%d more", more), false))
		}
		if line = strings.Join(names, ""); open > listed {
			line = widget.Unmark(line) // a click counts the names on the way, and some are missing
		}
		if widget.Width(line) <= room {
			break
		}
	}
	return line, listed
}

func (s *sections) labels() []string {
	var labels []string
	for _, f := range s.entries.files {
		labels = append(labels, f.label())
	}
	for _, sec := range s.listed() {
		labels = append(labels, sec.Label())
	}
	return labels
}

// label names the file, and says how full it is.
func (f *file) label() string {
	switch {
	case !f.loaded || f.err != nil || f.Unlimited || f.Markdown():
		return themes.Line(f.Name())
	case !f.Enabled:
		return f.Name() + " (off)"
	default:
		return fmt.Sprintf("%s %d%%", f.Name(), f.Percent(f.Used))
	}
}

// meters are the ways to show the budget as it would stand if the draft were saved, longest first. The last is a last resort.
func (t *tab) meters() []string {
	f, theme := t.file(), t.Theme
	if !f.loaded || f.err != nil || t.isEmpty() {
		return []string{""}
	}
	meter := f.Meter()
	if t.draft != nil {
		meter = t.draft.meter
	}
	used, limit, unit := meter.Used, meter.Limit, ""
	if f.Markdown() {
		unit = " " + meter.Unit
	}
	if f.Unlimited {
		size := memory.Amount(used, f.Unit)
		return []string{theme.Muted.Render(widget.Dotted(size, "no limit")), theme.Muted.Render("no limit"), ""}
	}
	used += meter.Shared
	style, balance := widget.Balance(theme, used, limit)
	bar := func(cells int) string { return widget.Meter(used, limit, cells, style, theme.Border) + " " }
	figures := widget.Dotted(widget.Number(used)+" of "+widget.Number(limit)+unit, balance)
	long := figures
	if meter.Shared > 0 {
		long = widget.Dotted(widget.Number(used)+" of "+widget.Number(limit)+unit+", with the other files", balance)
	}
	if t.draft != nil {
		if meter.Used != f.Used && meter.Unit == f.Unit {
			long = widget.Number(f.Used+f.Shared) + " → " + long
		}
		long = widget.Fit(long, max(widget.Width(long), 33+len(unit))) // a fixed width keeps the bar still while the figures change
	}
	return []string{bar(24) + long, bar(16) + long, bar(10) + figures, bar(6) + figures, bar(10) + balance, bar(6) + balance, balance}
}
