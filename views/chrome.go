package views

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cairn/store"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// Hints draws the enabled keys in at most width cells. Items that do not fit are dropped from the right,
// but esc and the last item, which opens the help, are kept longest.
func Hints(theme *themes.Theme, actions []Action, width int) string {
	var items []string
	var escItem string
	for _, action := range actions {
		if help := action.Key.Help(); help.Key != "" && !action.Quiet && action.Why == "" {
			item := theme.Strong.Render(help.Key) + " " + theme.Muted.Render(help.Desc)
			if items = append(items, item); help.Key == "esc" {
				escItem = item
			}
		}
	}
	dot := theme.Muted.Render(" · ")
	for len(items) > 1 && widget.Width(strings.Join(items, dot)) > width {
		drop := len(items) - 2
		if drop > 0 && items[drop] == escItem {
			drop--
		}
		items = slices.Delete(items, drop, drop+1)
	}
	return widget.Cut(strings.Join(items, dot), width)
}

// Bar draws a line of exactly width cells, with left and right at its ends. Right is dropped if both do not fit.
func Bar(left, right string, width int) string {
	if widget.Width(left)+widget.Width(right) >= width {
		right = ""
	}
	return widget.Spread(left, right, width)
}

// Status draws a notice, or a failure with its next step, on as many lines as it needs.
func Status(theme *themes.Theme, notice string, failure error, width int) []string {
	r := widget.Renderer{Theme: theme, Width: width - 2}
	if failure == nil {
		return widget.Indent(" ", r.Wrap(theme.Accent.Render(themes.Line(notice))))
	}
	e := store.Explain(failure)
	cause, next := theme.Danger.Render(themes.Line(e.Message)), widget.Hint(theme, e.Hint)
	r.Width -= 2
	lines := r.Wrap(widget.Dotted(cause, next))
	if len(lines) > 1 && next != "" {
		lines = append(r.Wrap(cause), r.Wrap(next)...)
	}
	return widget.Hang(" "+theme.Danger.Render("✗")+" ", lines)
}

// Overlay draws a dialog's box over the middle of a screen, and mutes the rest.
func Overlay(theme *themes.Theme, screen, box []string, width int) []string {
	const minBackdrop = 4 // cells beside the box; with fewer, the background would show only as stray marks
	top, dim := max(len(screen)-len(box), 0)/3, theme.Border.Faint(true)
	lines := make([]string, len(screen))
	for i, line := range screen {
		line = ansi.Strip(line)
		if i < top || i >= top+len(box) {
			lines[i] = dim.Render(line)
			continue
		}
		row := box[i-top]
		left := (width - widget.Width(row)) / 2
		right := width - left - widget.Width(row)
		if left < minBackdrop {
			line = ""
		}
		// A cell of margin on each side absorbs a wide character that the box cuts in two.
		before := widget.Fit(ansi.Truncate(line, left-1, ""), left)
		after := ansi.TruncateLeft(line, width-right+1, "")
		lines[i] = dim.Render(before) + row + dim.Render(widget.Spread("", after, right))
	}
	return lines
}

// Section is a group of actions in the help.
type Section struct {
	Title   string
	Actions []Action
}

// Help returns a dialog that lists every key. A section with no keys is left out, and a key that does not work now is muted.
func Help(theme *themes.Theme, sections ...Section) Dialog {
	const keyWidth = 11
	return Ask(theme, "Keys", func(r widget.Renderer) []string {
		r.Width -= keyWidth
		var lines []string
		for _, section := range sections {
			heading := []string{"", theme.Selected.Render(section.Title)}
			for _, action := range section.Actions {
				shown, style := action.Key.Help().Key, theme.Text
				if shown == "" || action.Title == "" {
					continue
				}
				lines, heading = append(lines, heading...), nil
				if action.Why != "" {
					style = theme.Muted
				}
				for _, line := range r.Styled(action.Title, style) {
					lines = append(lines, widget.Fit(theme.Strong.Render(shown), keyWidth)+line)
					shown = ""
				}
			}
		}
		return lines[1:]
	})
}
