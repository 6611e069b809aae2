package memorytab

import (
	"fmt"
	"strings"

	"cairn/store/memory"
	"cairn/views/internal/widget"
)

// state draws the line above the panes: the files or the filter, and the meter.
func (t *tab) state() string {
	badge := t.pendingBadge()
	filtering := t.draft == nil && (t.filter.Focused() || t.filter.Value() != "")
	var meter, names string
	var room int
	for _, meter = range t.meters() {
		var all bool
		room = t.frame.Width - widget.Width(meter) - 3
		// The names come before a longer meter, except while there is no turning to them.
		if names, all = t.book.names(room - widget.Width(badge)); all || filtering || t.draft != nil {
			break
		}
	}
	left := names + badge
	if filtering {
		left = t.filter.View(room)
	}
	return " " + widget.Spread(left, meter, t.frame.Width-2)
}

// label names the file, with how full it is where there is room.
func (f *file) label() label {
	name := f.Name()
	if f.Unlimited {
		return label{name, name, "entries"}
	}
	short := strings.TrimSuffix(name, ".md")
	if f.loaded && f.err == nil && !f.Enabled {
		name += " (off)"
	}
	return label{fmt.Sprintf("%s %d%%", name, f.Percent(f.Used)), name, short}
}

// meters are the ways to show the budget as it would stand if the draft were saved, longest first.
func (t *tab) meters() []string {
	f, theme := t.file(), t.env.Theme
	if !f.loaded || f.err != nil {
		return []string{""}
	}
	used := f.Used
	if t.draft != nil {
		used = t.draft.used
	}
	if f.Unlimited {
		return []string{theme.Muted.Render(widget.Dotted(widget.Count(used, "character", "characters"), "no limit")), theme.Muted.Render("no limit")}
	}
	percent := f.Percent(used)
	style, balance := theme.Success, widget.Number(f.Limit-used)+" left"
	switch {
	case used > f.Limit:
		style, balance = theme.Danger, widget.Number(used-f.Limit)+" over"
	case percent >= memory.NearlyFull:
		style = theme.Warning
	}
	spent, limit := widget.Number(used), widget.Number(f.Limit)
	brief := []string{widget.Dotted(spent+"/"+limit, style.Render(balance)), style.Render(balance)}
	switch {
	case t.frame.Narrow():
		return brief
	case !t.frame.Roomy():
		return append([]string{widget.Meter(used, f.Limit, 12, style, theme.Border) + " " + brief[0]}, brief...)
	case used != f.Used:
		spent = widget.Number(f.Used) + " → " + spent
	}
	// The figures get a fixed width, so that the bar stays still while they change.
	figures := widget.Dotted(spent+" / "+limit, style.Render(balance), fmt.Sprintf("%d%%", percent))
	bar := widget.Meter(used, f.Limit, min(t.frame.Width/2-40, 28), style, theme.Border)
	return append([]string{bar + widget.Spread("", figures, max(widget.Width(figures)+1, 42))}, brief...)
}
