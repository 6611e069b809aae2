package doctor

import (
	"slices"

	"github.com/charmbracelet/lipgloss"

	"cairn/store"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// gravity is the order of the groups.
var gravity = []store.Status{store.StatusFail, store.StatusWarn, store.StatusOK}

// look is how a status is drawn.
type look struct {
	mark, heading string
	style         lipgloss.Style
}

func (p *page) look(status store.Status) look {
	switch theme := p.env.Theme; status {
	case store.StatusFail:
		return look{"✗", "Failed", theme.Danger}
	case store.StatusWarn:
		return look{"!", "Warnings", theme.Warning}
	default:
		return look{"✓", "Passed", theme.Success}
	}
}

// groups counts the checks of each status that there is.
func (p *page) groups() map[store.Status]int {
	counts := map[store.Status]int{}
	for _, c := range p.checks {
		counts[c.Status]++
	}
	return counts
}

func (p *page) View() string {
	if len(p.checks) == 0 {
		return p.frame.View(
			p.state(),
			widget.Pane{Title: "Checks", Lines: []string{p.env.Theme.Muted.Render("  Checking this home…")}},
			widget.Pane{},
		)
	}
	list := widget.Pane{Title: widget.Count(len(p.checks), "check", "checks"), Lines: p.rows(len(p.checks))}
	if len(list.Lines) > p.frame.Rows() {
		list.Note = "more ↓"
	}
	return p.frame.View(p.state(), list, p.pager.Pane(p.checks[p.list.Index()].Name))
}

func (p *page) state() string {
	theme, counts := p.env.Theme, p.groups()
	left := " " + theme.Selected.Render("Doctor")
	if p.run != nil {
		now := p.run.step.Load()
		return left + "  " + widget.Meter(
			now.done,
			max(now.total, 1),
			12,
			theme.Accent,
			theme.Border,
		) + "  " + theme.Muted.Render(
			"checking "+now.note+"…",
		)
	}
	words := map[store.Status][2]string{
		store.StatusFail: {"failed", "failed"}, store.StatusWarn: {"warning", "warnings"}, store.StatusOK: {"passed", "passed"},
	}
	for _, status := range gravity {
		if l := p.look(status); counts[status] > 0 {
			left += "  " + l.style.Render(l.mark+" "+widget.Count(counts[status], words[status][0], words[status][1]))
		}
	}
	var right string
	if n := len(p.repairs()); n > 0 {
		right = widget.Count(n, "safe repair", "safe repairs") + " "
	} else if counts[store.StatusOK] == len(p.checks) {
		right = "all is well "
	}
	return views.Bar(left, theme.Muted.Render(right), p.frame.Width)
}

// rows draws the checks from the top one to the one before end, with a heading over each group. It
// stops once they overflow the pane.
func (p *page) rows(end int) (lines []string) {
	for i := p.top; i < end && len(lines) <= p.frame.Rows(); i++ {
		if status := p.checks[i].Status; i == p.top || status != p.checks[i-1].Status {
			l := p.look(status)
			lines = append(lines, " "+l.style.Bold(true).Render(l.heading))
		}
		lines = append(lines, p.row(p.checks[i], i == p.list.Index())...)
	}
	return lines
}

// row gives a finding several lines, since its point comes after the name of its file.
func (p *page) row(c store.Check, selected bool) []string {
	const findingRows, fix = 3, "[fix]"
	theme, width, l := p.env.Theme, p.frame.ListWidth(), p.look(c.Status)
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
	c, theme, r := p.checks[p.list.Index()], p.env.Theme, p.frame.Renderer()
	l := p.look(c.Status)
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
