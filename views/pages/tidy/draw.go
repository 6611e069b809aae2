package tidy

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"cairn/store/tidy"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// rowHeight is the lines of one proposal in the list.
const rowHeight = 2

func (p *page) View() string {
	if p.loaded && len(p.plan.Proposals) == 0 {
		return p.Empty("Nothing to tidy in "+p.name, append([]string{
			"No entry plainly repeats or replaces another, and none is a procedure that could be a skill.",
			"Press `m` to ask a model for merges and shorter wordings, or `esc` to go back and shorten an entry yourself.",
		}, p.plan.Warnings...)...)
	}
	title := ""
	if q := p.selected(); q.ID != "" {
		title = widget.Dotted(checkbox(q)+" "+q.Kind.Label(), "saves "+widget.Number(q.Saves))
	}
	return p.Draw(p.header(), p.listPane(), title)
}

// header draws the page's name, and the meter as it would be after applying the ticked proposals.
func (p *page) header() string {
	plan, forecast := p.plan, ""
	switch after := plan.Used - plan.PickedSaves; {
	case plan.Unlimited:
		forecast = widget.Number(plan.Used) + " → " + widget.Number(after)
	case p.loaded:
		forecast = p.Forecast(plan.Used, after, plan.Limit)
	}
	return p.Header("Tidy "+p.name, forecast)
}

func (p *page) listPane() widget.Pane {
	theme, width, plan := p.Theme, p.ListWidth(), p.plan
	if !p.loaded {
		return widget.Pane{}
	}
	pane := widget.Pane{Title: widget.Dotted(
		fmt.Sprintf("%d of %d ticked", len(plan.Picks().Proposals), len(plan.Proposals)),
		"frees "+widget.Number(plan.PickedSaves),
	)}
	if short := p.goal - plan.PickedSaves; short > 0 {
		pane.Note = fmt.Sprintf("%s short of %s", widget.Number(short), widget.Number(p.goal))
	}
	pane.Lines = p.List.Lines(func(i int, selected bool) []string {
		q := plan.Proposals[i]
		label, caution := checkbox(q), ""
		if q.Picked {
			label = theme.Success.Render(label)
		}
		if len(q.Lost)+len(q.Invented) > 0 {
			caution = theme.Warning.Render(" !")
		}
		excerpt := themes.Line(q.Drop[:min(len(q.Drop), 8*width)])
		return []string{
			widget.Row(theme, selected, label+" "+q.Kind.Label()+caution, theme.Muted.Render("−"+widget.Number(q.Saves)), width),
			widget.Row(theme, false, "    "+theme.Muted.Render(excerpt), "", width),
		}
	})
	return pane
}

func checkbox(q tidy.Proposal) string {
	if q.Picked {
		return "[x]"
	}
	return "[ ]"
}

// details draws the selected proposal: its reason, what it costs, and its diff.
func (p *page) details() []string {
	q, r := p.selected(), p.Renderer()
	if q.ID == "" {
		return nil
	}
	lines := append(r.Text(sentence(q.Why)), p.warnings(r, q)...)
	lines = append(lines, "")
	if q.Writes() {
		lines = append(lines, r.Diff(q.Drops, []string{q.Keep})...)
	} else {
		lines = append(lines, r.Diff(q.Drops, nil)...)
		lines = append(lines, "", r.Theme.Muted.Render("This entry stays"))
		lines = append(lines, r.Note("=", q.Keep, r.Theme.Text)...)
	}
	if q.Skill != nil {
		lines = append(append(lines, ""), r.Styled("New file "+q.Skill.Path(), r.Theme.Muted)...)
		lines = append(lines, r.Diff(nil, []string{strings.TrimSpace(q.Skill.Content)})...)
	}
	return lines
}

func (p *page) warnings(r widget.Renderer, q tidy.Proposal) []string {
	var lines []string
	if len(q.Lost) > 0 {
		lines = r.Note("!", "Loses "+strings.Join(q.Lost, ", "), r.Theme.Warning)
	} else {
		lines = r.Note("✓", "Loses no path, number or name", r.Theme.Muted)
	}
	if len(q.Invented) > 0 {
		lines = append(lines, r.Note("!", "Brings in "+strings.Join(q.Invented, ", "), r.Theme.Warning)...)
	}
	if p.plan.ConflictsWithPicks(p.List.Index()) {
		lines = append(lines, r.Note("!", "Ticking this unticks another proposal about the same entry", r.Theme.Muted)...)
	}
	for _, warning := range p.plan.Warnings {
		lines = append(lines, r.Note("!", sentence(warning), r.Theme.Warning)...)
	}
	return lines
}

// sentence capitalises a reason and ends it with a full stop.
func sentence(reason string) string {
	_, size := utf8.DecodeRuneInString(reason)
	return strings.TrimSpace(strings.ToUpper(reason[:size])+reason[size:]) + "."
}
