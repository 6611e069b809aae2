package doctorpage

import (
	"slices"
	"strings"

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
		return p.frame.View(p.state(), widget.Pane{Title: "Checks", Lines: []string{p.env.Theme.Muted.Render("  Checking this home…")}}, widget.Pane{})
	}
	return p.frame.View(p.state(), widget.Pane{Title: "Checks", Lines: p.rows()}, p.pager.Pane(p.checks[p.list.Index()].Name))
}

func (p *page) state() string {
	theme, counts := p.env.Theme, p.groups()
	left := " " + theme.Strong.Render("Doctor")
	if p.run != nil {
		now := p.run.step.Load()
		return left + "  " + widget.Meter(now.done, max(now.total, 1), 12, theme.Accent, theme.Border) + "  " + theme.Muted.Render("checking "+now.note+"…")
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

// rows draws the visible checks, with a heading over each group.
func (p *page) rows() []string {
	theme := p.env.Theme
	var group store.Status
	return p.list.Lines(func(i int, selected bool) (lines []string) {
		c := p.checks[i]
		l := p.look(c.Status)
		if c.Status != group {
			group, lines = c.Status, []string{" " + l.style.Bold(true).Render(l.heading)}
		}
		label, detail := themes.Line(c.Message), ""
		if c.Repair != "" {
			detail = theme.Accent.Render("fix")
		}
		return append(lines, widget.Row(theme, selected, l.style.Render(l.mark)+" "+label, detail, p.frame.ListWidth()))
	})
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
		lines = slices.Concat(lines, []string{"", theme.Strong.Render("Next step")}, r.Wrap(p.commands(c.Hint)))
	}
	if c.Repair != "" {
		lines = slices.Concat(lines, []string{"", theme.Strong.Render("Safe repair") + theme.Muted.Render(" · press f")}, r.Text(c.Repair))
	}
	return lines
}

// commands draws a hint with the parts between its backquotes in the accent colour.
func (p *page) commands(hint string) string {
	parts := strings.Split(themes.Line(hint), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = p.env.Theme.Accent.Render("`" + parts[i] + "`")
	}
	return strings.Join(parts, "")
}
