package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

const rowHeight = 2

func (p *page) View() string {
	if p.loaded && len(p.timeline.Versions)+len(p.timeline.Warnings) == 0 && !p.Typing() {
		return p.Empty("No history yet",
			"Every change to memory will be here, whether you or the agent made it, and any of them can be taken back.")
	}
	title := ""
	if v := p.selected(); v.Name != "" {
		title = "Version " + v.Name
	}
	return p.Draw(p.header(), p.listPane(), title)
}

func (p *page) header() string {
	theme, width := p.Theme, p.Width-2
	if p.Typing() || p.filter.Value() != "" {
		return " " + p.filter.View(width)
	}
	about := "every change to memory, newest first"
	if p.onlyGone {
		about = "changes that removed an entry which is still gone"
	}
	return " " + widget.Cut(theme.Selected.Render("History")+"  "+theme.Muted.Render(about), width)
}

func (p *page) listPane() widget.Pane {
	theme, width := p.Theme, p.ListWidth()
	pane := widget.Pane{Title: textfmt.Count(len(p.timeline.Versions), "change", "changes")}
	if len(p.rows) < len(p.timeline.Versions) {
		pane.Title = fmt.Sprintf("%d of %s", len(p.rows), pane.Title)
	}
	if n := len(p.timeline.Warnings); n > 0 {
		pane.Note = "! " + textfmt.Count(n, "warning", "warnings")
	}
	pane.Lines = p.List.Lines(func(row int, selected bool) []string {
		v, gone := p.rows[row], ""
		if p.timeline.Lost(v) {
			gone = theme.Warning.Render("gone")
		}
		age := "?"
		if !v.TimeUnknown {
			age = widget.Age(v.Time.Time, p.env.Now())
		}
		return []string{
			widget.Row(theme, selected, p.headline(v), theme.Muted.Render(fmt.Sprintf("%4s", age)), width),
			widget.Row(theme, false, "  "+theme.Muted.Render(widget.Dotted(author(v), v.File, entryCounts(v))), gone, width),
		}
	})
	switch {
	case !p.loaded:
		pane.Title, pane.Lines = "", []string{theme.Muted.Render(" Reading the history…")}
	case len(p.rows) == 0 && p.onlyGone && p.filter.Value() == "":
		pane.Lines = []string{theme.Muted.Render(" Nothing is gone. Press . for all changes.")}
	case len(p.rows) == 0:
		pane.Lines = []string{theme.Muted.Render(" No change matches.")}
	}
	return pane
}

// headline returns the first entry that v changed, marked as added, removed or replaced.
func (p *page) headline(v history.Version) string {
	theme, removed := p.Theme, slices.Concat(v.Removed, v.Fragments)
	switch {
	case len(v.Added) > 0 && len(removed) > 0:
		return theme.Warning.Render("~ ") + themes.Line(v.Added[0])
	case len(v.Added) > 0:
		return theme.Success.Render("+ ") + themes.Line(v.Added[0])
	case len(removed) > 0:
		return theme.Danger.Render("− ") + themes.Line(removed[0])
	default:
		return theme.Muted.Render("· ") + themes.Line(v.Summary)
	}
}

func author(v history.Version) string {
	switch v.By {
	case store.ByCairn:
		return cmp.Or(themes.Line(v.Client), "cairn")
	case store.ByOutside:
		return "outside cairn"
	default:
		return "the agent"
	}
}

// entryCounts returns the numbers of entries added and removed, if there are more than the headline shows.
func entryCounts(v history.Version) string {
	removed := len(v.Removed) + len(v.Fragments)
	if len(v.Added) <= 1 && removed <= 1 {
		return ""
	}
	return fmt.Sprintf("+%d −%d", len(v.Added), removed)
}

// details draws the selected change, and what can be done about it.
func (p *page) details() []string {
	v, r, theme := p.selected(), p.Renderer(), p.Theme
	var lines []string
	paragraph := func(more []string) {
		if len(more) > 0 {
			lines = append(append(lines, more...), "")
		}
	}
	for _, warning := range p.timeline.Warnings {
		paragraph(r.Note("!", warning, theme.Warning))
	}
	if v.Name == "" {
		return lines
	}
	when, session := v.When("2 Jan 2006, 15:04"), ""
	if v.MessageID != 0 {
		session = "session " + v.By
	}
	if v.SessionDeleted {
		session += " (deleted)"
	}
	paragraph(append(r.Styled(v.Summary, theme.Strong), r.Styled(widget.Dotted(v.File, when, session), theme.Muted)...))
	for _, fragment := range v.Fragments {
		paragraph(r.Note("−", "An entry that held “"+fragment+"”. Its whole text is not recorded.", theme.Muted))
	}
	paragraph(r.Diff(v.Removed, v.Added))
	if v.Unconfirmed {
		paragraph(r.Note("!", "The result of this call is not stored, so it may have failed.", theme.Warning))
	}
	if gone := p.timeline.Gone(v); len(gone) > 0 {
		count := textfmt.Count(len(gone), "entry here is", "entries here are")
		paragraph(r.Styled(count+" no longer in "+v.File+". Press b to bring one back.", theme.Muted))
	}
	return lines[:len(lines)-1]
}
