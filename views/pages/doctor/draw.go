package doctor

import (
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"cairn/store"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// statuses is the order of the groups.
var statuses = []store.Status{store.StatusFail, store.StatusWarn, store.StatusOK}

// statusStyle is how a status is drawn.
type statusStyle struct {
	mark, heading, one string // one is the noun for a count of 1
	style              lipgloss.Style
}

func (p *page) statusStyle(status store.Status) statusStyle {
	switch theme := p.Theme; status {
	case store.StatusFail:
		return statusStyle{"✗", "Failed", "failed", theme.Danger}
	case store.StatusWarn:
		return statusStyle{"!", "Warnings", "warning", theme.Warning}
	default:
		return statusStyle{"✓", "Passed", "passed", theme.Success}
	}
}

func (p *page) View() string {
	if len(p.checks) == 0 {
		return p.Draw(p.header(), widget.Pane{Title: "Checks", Lines: []string{p.Theme.Muted.Render("  Checking this home…")}}, "")
	}
	list := widget.Pane{Title: textfmt.Count(len(p.checks), "check", "checks"), Lines: p.rows(len(p.checks))}
	if len(list.Lines) > p.Rows() {
		list.Note = "more ↓"
	}
	return p.Draw(p.header(), list, "Details")
}

func (p *page) header() string {
	theme, counts := p.Theme, map[store.Status]int{}
	for _, c := range p.checks {
		counts[c.Status]++
	}
	left := " " + theme.Selected.Render("Doctor")
	if p.request.Pending() {
		done, total, note := p.progress.Load()
		return left + "  " + widget.Meter(done, max(total, 1), 12, theme.Accent, theme.Border) + "  " + theme.Muted.Render("checking "+note+"…")
	}
	for _, status := range statuses {
		if l := p.statusStyle(status); counts[status] > 0 {
			left += "  " + l.style.Render(l.mark+" "+textfmt.Count(counts[status], l.one, strings.ToLower(l.heading)))
		}
	}
	var right string
	if n := len(p.repairs()); n > 0 {
		right = textfmt.Count(n, "safe repair", "safe repairs") + " "
	} else if counts[store.StatusOK] == len(p.checks) {
		right = "all is well "
	}
	return views.Bar(left, theme.Muted.Render(right), p.Width)
}

// rows draws the checks from the top one to the one before end, with a heading over each group. It
// stops once they overflow the pane.
func (p *page) rows(end int) (lines []string) {
	for i := p.top; i < end && len(lines) <= p.Rows(); i++ {
		if status := p.checks[i].Status; i == p.top || status != p.checks[i-1].Status {
			l := p.statusStyle(status)
			lines = append(lines, " "+l.style.Bold(true).Render(l.heading))
		}
		lines = append(lines, widget.Clickable(i-p.List.Index(), p.row(p.checks[i], i == p.List.Index()))...)
	}
	return lines
}

// row draws one check. A problem gets several lines, because its message starts with a file name that may be long.
func (p *page) row(c store.Check, selected bool) []string {
	const findingRows, fix = 3, "f fixes"
	theme, width, l := p.Theme, p.ListWidth(), p.statusStyle(c.Status)
	r, detail := widget.Renderer{Theme: theme, Width: width - 4}, ""
	if c.Repair != "" {
		r.Width, detail = r.Width-len(fix)-1, theme.Accent.Render(fix)
	}
	text := []string{themes.Line(c.Message)}
	if c.Status != store.StatusOK {
		text = widget.Clip(r.Text(text[0]), r.Width, findingRows)
	}
	lines := []string{widget.Row(theme, selected, l.style.Render(l.mark)+" "+text[0], detail, width)}
	for _, line := range text[1:] {
		if selected {
			line = theme.Selected.Render(line)
		}
		lines = append(lines, "    "+line)
	}
	return lines
}

func (p *page) details() []string {
	if len(p.checks) == 0 {
		return nil
	}
	c, theme, r := p.checks[p.List.Index()], p.Theme, p.Renderer()
	l := p.statusStyle(c.Status)
	hanging := r
	hanging.Width -= 2
	lines := widget.Hang(l.style.Render(l.mark)+" ", hanging.Text(c.Message))
	if c.Hint != "" {
		lines = slices.Concat(lines, []string{"", theme.Strong.Render("Next step")}, r.Wrap(widget.Hint(theme, c.Hint)))
	}
	if c.Repair != "" {
		lines = slices.Concat(lines, []string{"", theme.Strong.Render("Safe repair") + theme.Muted.Render(" · press f")}, r.Text(c.Repair))
	}
	return lines
}
