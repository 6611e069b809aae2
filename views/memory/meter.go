package memory

import (
	"fmt"
	"strings"

	"cairn/store/sys/textfmt"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// header draws the line above the panes: the file names or the filter, and the meter.
func (t *tab) header() string {
	badge := t.pendingBadge()
	filtering := t.draft == nil && (t.filter.Focused() || t.filter.Value() != "")
	var meter, names string
	var room int
	for _, meter = range t.meters() {
		var all bool
		room = t.Width - widget.Width(meter) - 4
		// Prefer a shorter meter to omitting names, unless a filter or a draft prevents switching.
		if names, all = t.sections.names(room - widget.Width(badge)); all || filtering || t.draft != nil {
			break
		}
	}
	left := names + badge
	if filtering {
		left = t.filter.View(room)
	}
	return " " + widget.Spread(left, meter, t.Width-2)
}

// Label names the file, with how full it is where there is room.
func (f *file) Label() section.Label {
	name := f.Name()
	if f.Unlimited {
		return section.Label{name, name, "entries"}
	}
	short := strings.TrimSuffix(name, ".md")
	if f.loaded && f.err == nil && !f.Enabled {
		name += " (off)"
	}
	return section.Label{fmt.Sprintf("%s %d%%", name, f.Percent(f.Used)), name, short}
}

// meters are the ways to show the budget as it would stand if the draft were saved, longest first.
func (t *tab) meters() []string {
	f, theme := t.file(), t.Theme
	if !f.loaded || f.err != nil {
		return []string{""}
	}
	used := f.Used
	if t.draft != nil {
		used = t.draft.used
	}
	if f.Unlimited {
		return []string{
			theme.Muted.Render(widget.Dotted(textfmt.Count(used, "character", "characters"), "no limit")),
			theme.Muted.Render("no limit"),
		}
	}
	style, balance := widget.Balance(theme, used, f.Limit)
	spent, limit := widget.Number(used), widget.Number(f.Limit)
	brief := []string{widget.Dotted(spent+"/"+limit, balance), balance}
	switch {
	case t.Narrow():
		return brief
	case !t.Roomy():
		return append([]string{widget.Meter(used, f.Limit, 12, style, theme.Border) + " " + brief[0]}, brief...)
	case used != f.Used:
		spent = widget.Number(f.Used) + " → " + spent
	}
	figures := widget.Dotted(spent+" / "+limit, balance)
	if used <= f.Limit {
		figures = widget.Dotted(figures, fmt.Sprintf("%d%%", f.Percent(used)))
	}
	if t.draft != nil { // a fixed width keeps the bar still while the figures change
		figures = widget.Spread("", figures, max(widget.Width(figures)+1, 40))
	} else {
		figures = " " + figures
	}
	bar := widget.Meter(used, f.Limit, min(max(t.Width/2-44, 10), 28), style, theme.Border)
	return append([]string{bar + figures}, brief...)
}
