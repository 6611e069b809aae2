package memorytab

import (
	"fmt"
	"strings"

	"cairn/store/memory"
	"cairn/views/internal/widget"
)

// state draws the line above the panes: the files or the filter, and the meter.
func (t *tab) state() string {
	meter := t.meter()
	room := t.frame.Width - widget.Width(meter) - 3
	badge := t.pendingBadge()
	left := t.book.names(room-widget.Width(badge)) + badge
	if t.draft == nil && (t.filter.Focused() || t.filter.Value() != "") {
		left = t.filter.View(room)
	}
	return " " + widget.Spread(left, meter, t.frame.Width-2)
}

// label names the file, with how full it is where there is room.
func (f *file) label() label {
	name := f.Name()
	if f.Unlimited {
		return label{name, name, "entries", "entries"}
	}
	short := strings.TrimSuffix(name, ".md")
	if f.loaded && f.err == nil && !f.Enabled {
		name += " (off)"
	}
	return label{fmt.Sprintf("%s %d%%", name, f.Percent(f.Used)), name, short, short}
}

// meter shows the budget as it would stand if the draft were saved.
func (t *tab) meter() string {
	f, theme := t.file(), t.env.Theme
	if !f.loaded || f.err != nil {
		return ""
	}
	used := f.Used
	if t.draft != nil {
		used = t.draft.used
	}
	if f.Unlimited {
		return theme.Muted.Render(widget.Dotted(widget.Count(used, "character", "characters"), "no limit"))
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
	switch {
	case t.frame.Narrow():
		return widget.Dotted(spent+"/"+limit, style.Render(balance))
	case !t.frame.Roomy():
		return widget.Meter(used, f.Limit, 12, style, theme.Border) + " " + widget.Dotted(spent+"/"+limit, style.Render(balance))
	case used != f.Used:
		spent = widget.Number(f.Used) + " → " + spent
	}
	// The figures get a fixed width, so that the bar stays still while they change.
	figures := widget.Dotted(spent+" / "+limit, style.Render(balance), fmt.Sprintf("%d%%", percent))
	return widget.Meter(used, f.Limit, min(t.frame.Width/2-40, 28), style, theme.Border) + widget.Spread("", figures, max(widget.Width(figures)+1, 42))
}
