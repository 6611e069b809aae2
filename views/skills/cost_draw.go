package skills

import (
	"cmp"
	"slices"

	"cairn/store"
	"cairn/themes"
	"cairn/views/internal/widget"
)

func (p *costPage) View() string {
	switch {
	case p.err != nil:
		e := store.Explain(p.err)
		return p.Empty("The skills cannot be read", e.Message, e.Hint)
	case !p.loaded:
		return p.Frame.View("", widget.Pane{Title: "Counting uses…"}, widget.Pane{})
	case len(p.rows) == 0:
		return p.Empty("Nothing to save", "Every skill that costs tokens has been used or is pinned, and none is archived or disabled.")
	}
	list := widget.Pane{Title: "Cost against use", Lines: p.List.Lines(func(i int, selected bool) []string {
		return []string{p.drawRow(p.rows[i], selected)}
	})}
	return p.Frame.View(p.header(), list, p.card(p.rows[p.List.Index()]))
}

// header shows what the selected skills, or else all the unused ones, cost in every request.
func (p *costPage) header() string {
	theme, total, cost := p.Theme, p.listing.Tokens, 0
	for _, r := range p.rows {
		if len(p.marked) == 0 || p.isMarked(r) {
			cost += r.skill.Tokens
		}
	}
	prefix := "Unused skills cost "
	if len(p.marked) > 0 {
		prefix = widget.Number(len(p.marked)) + " selected · saves "
	}
	line := " " + prefix + theme.Accent.Render("≈"+widget.Number(min(cost, total))) + " of " + tokens(total) + " a request"
	room := min(p.Width-widget.Width(line)-3, 24)
	if room < 6 || total == 0 {
		return line
	}
	return widget.Spread(line, widget.Meter(cost, total, room, theme.Accent, theme.Border)+" ", p.Width)
}

func (p *costPage) drawRow(r costRow, selected bool) string {
	theme, width := p.Theme, p.ListWidth()
	if r.count > 0 {
		return divider(theme, width, r.group, r.count)
	}
	box, detail := "○ ", ""
	if p.isMarked(r) {
		box = theme.Accent.Render("● ")
	}
	if r.group == neverUsed {
		detail = widget.Spread("", "≈"+widget.Number(r.skill.Tokens), 4)
	}
	if r.archiveErr != nil {
		detail = "disable only " + detail
	}
	return widget.Row(theme, selected, box+themes.Line(r.skill.Name), theme.Muted.Render(detail), width)
}

func (p *costPage) card(row costRow) widget.Pane {
	r, s := p.Renderer(), row.skill
	advice := map[string]string{
		neverUsed: "Press a to move it to the archive, d to turn it off in config.yaml, or P to keep it off this list.",
		disabled:  "Press e to offer it to the agent again.",
		archived:  "Press u to put it back in its category.",
	}[row.group]
	if row.archiveErr != nil {
		advice = row.archiveErr.Error() + ". Press d to turn it off instead."
	}
	return widget.Pane{Title: themes.Line(s.Name), Lines: widget.Paragraphs(
		r.Notes("!", r.Theme.Warning, p.listing.Warnings.Messages()...),
		r.Text(widget.Cut(themes.Line(s.Description), p.Rows()/3*r.Width)),
		slices.Concat(
			fact(r, "Cost", indexCost(s)),
			fact(r, "Category", cmp.Or(string(s.Category), "none")),
			fact(r, "Origin", string(s.Origin)),
		),
		r.Styled(advice, r.Theme.Muted),
	)}
}
