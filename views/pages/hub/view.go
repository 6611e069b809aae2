package hub

import (
	"cmp"
	"fmt"
	"strings"

	"cairn/skills/hub"
	"cairn/store"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// row is a line of any section's list.
type row struct {
	name    string
	detail  string // safe and styled
	preview func(widget.Renderer) []string
}

var sectionNames = [sectionCount]string{"Find", "Installed", "Quarantine", "My sources"}

func (p *page) listRows() (rows []row) {
	theme := p.Theme
	switch {
	case p.section == inFind && p.found != nil:
		for _, s := range p.found.Results {
			preview := func(r widget.Renderer) []string { return resultLines(r, s) }
			rows = append(rows, row{s.Name, theme.Muted.Render(themes.Line(s.Source)), preview})
		}
	case p.section == inInstalled:
		for _, s := range p.installed {
			if known, ok := p.checked[s.Path]; ok && s.Status == hub.Installed && known.Revision == s.Revision {
				s.Status, s.Reason, s.Changes, s.Conflicts = known.Status, known.Reason, known.Changes, known.Conflicts
			}
			rows = append(rows, row{s.Name, statusLabel(theme, s), func(r widget.Renderer) []string { return p.installedLines(r, s) }})
		}
	case p.section == inQuarantine:
		for _, s := range p.held {
			rows = append(rows, row{s.Name, badge(theme, s.Verdict), func(r widget.Renderer) []string { return p.heldLines(r, s) }})
		}
	case p.section == inTaps:
		for _, tap := range p.taps {
			rows = append(rows, row{name: tap.Repo, preview: func(r widget.Renderer) []string {
				return labelled(r, "Address", tap.Repo, "Folder", cmp.Or(tap.Path, "the whole repository"),
					"Listed", "under github, when you search or browse")
			}})
		}
	}
	return rows
}

func (p *page) View() string {
	if p.inspection != nil {
		return p.Draw(p.header(), widget.Pane{}, "Before you install "+themes.Line(p.inspection.Name))
	}
	if len(p.rows) == 0 {
		below := p.Frame
		below.Height = max(below.Height-1, 1)
		heading, text := p.emptyText()
		if p.Height < 2 {
			return widget.Fit(p.header(), p.Width)
		}
		return widget.Fit(p.header(), p.Width) + "\n" + below.Empty(heading, text...)
	}
	list := widget.Pane{Title: p.listTitle(), Note: fmt.Sprintf("%d of %d", p.List.Index()+1, len(p.rows))}
	list.Lines = p.List.Lines(func(i int, selected bool) []string {
		return []string{widget.Row(p.Theme, selected, themes.Line(p.rows[i].name), p.rows[i].detail, p.ListWidth())}
	})
	return p.Draw(p.header(), list, themes.Line(widget.Selected(p.List, p.rows).name))
}

// header names the sections, with how much each holds.
func (p *page) header() string {
	theme := p.Theme
	var bar strings.Builder
	for s, count := range [sectionCount]int{0, len(p.installed), len(p.held), len(p.taps)} {
		name := sectionNames[s]
		if count > 0 {
			name += " " + widget.Number(count)
		}
		bar.WriteString(widget.Option(theme, name, section(s) == p.section))
	}
	warning := ""
	if p.section == inFind && p.found != nil && len(p.found.Warnings) > 0 {
		warning = theme.Warning.Render("! " + textfmt.Count(len(p.found.Warnings), "warning", "warnings") + " ")
	}
	return views.Bar(theme.Strong.Render(" Hub ")+bar.String(), warning, p.Width)
}

func (p *page) listTitle() string {
	if p.section == inFind {
		return themes.Line(cmp.Or(p.query.Text, p.query.Source))
	}
	return sectionNames[p.section]
}

// emptyText says why the list is empty, and what fills it.
func (p *page) emptyText() (heading string, text []string) {
	if err := p.failures[p.section]; err != nil {
		failure := store.Explain(err)
		return failure.Message, []string{failure.Hint}
	}
	ways := "- `/` searches every source\n- `b` browses one\n- `a` adds one from a git URL or a folder"
	switch {
	case p.section == inInstalled:
		return "No skill is installed from a source", []string{
			"Those that you or the agent install are listed here, to check, update or uninstall.",
		}
	case p.section == inQuarantine:
		return "The quarantine is empty", []string{"A skill that the scan refuses waits here with its reason, out of the agent's sight."}
	case p.section == inTaps:
		return "No source of your own", []string{"`a` adds a git repository of skills, which is then searched with the other sources."}
	case p.found != nil:
		return "No skill was found", []string{ways}
	default:
		return "Find a skill", []string{ways, "Nothing is contacted until you ask, and every file is scanned before you choose to install it."}
	}
}
