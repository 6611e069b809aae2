package memory

import (
	"cmp"
	"fmt"
	"slices"

	"cairn/store"
	"cairn/store/memory"
	"cairn/themes"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// pendingBadge follows the names of the files while writes are waiting.
func (t *tab) pendingBadge() string {
	if len(t.pending.writes) == 0 {
		return ""
	}
	return t.Theme.Warning.Render(fmt.Sprintf(" ● %d pending", len(t.pending.writes)))
}

func (p *pendingPage) View() string {
	if len(p.shown.writes) == 0 && p.shown.err == nil {
		return p.Empty(
			"No writes are waiting",
			"With `memory.write_approval` on in its config.yaml, the agent stages each change to its memory, and it waits here until you approve or reject it.",
		)
	}
	return p.Draw(p.header(), p.listPane(), themes.Line(p.title()))
}

// header draws the budget as it would stand after the selected write.
func (p *pendingPage) header() string {
	theme, write, meter := p.Theme, p.selected(), ""
	if write.Limit > 0 {
		meter = p.Forecast(write.Used, write.UsedAfter, write.Limit)
	}
	return " " + widget.Spread(theme.Selected.Render("Pending writes"), meter, p.Width-2)
}

func (p *pendingPage) listPane() widget.Pane {
	theme, width := p.Theme, p.ListWidth()
	pane := widget.Pane{Title: widget.Number(len(p.shown.writes)) + " waiting"}
	pane.Lines = p.List.Lines(func(i int, selected bool) []string {
		write, age := p.shown.writes[i], ""
		if write.Time != nil {
			age = widget.Age(*write.Time, p.tab.env.Now())
		}
		return []string{widget.Row(theme, selected, p.mark(write)+" "+pendingSummary(write), theme.Muted.Render(age), width)}
	})
	if p.shown.err != nil {
		pane.Lines = widget.Indent(" ", section.ErrorLines(widget.Renderer{Theme: theme, Width: width - 1}, p.shown.err))
	}
	return pane
}

func (p *pendingPage) mark(write memory.Pending) string {
	switch theme := p.Theme; {
	case len(write.Findings) > 0:
		return theme.Danger.Render("!")
	case write.Problem != nil:
		return theme.Danger.Render("✗")
	case len(write.Removed) == 0:
		return theme.Success.Render("+")
	case len(write.Added) == 0:
		return theme.Warning.Render("−")
	default:
		return theme.Accent.Render("~")
	}
}

// pendingSummary names a write in one safe line, by its own text where it has any.
func pendingSummary(write memory.Pending) string {
	const longest = 160
	texts := slices.Concat(write.Added, write.Removed, []string{write.Summary, "Record " + write.ID})
	return widget.Cut(themes.Line(cmp.Or(texts...)), longest)
}

func (p *pendingPage) title() string {
	write := p.selected()
	if write.Target == "" {
		return write.ID
	}
	verbs := map[string]string{"add": "Add to ", "replace": "Replace in ", "remove": "Remove from ", "batch": "Several changes to "}
	return verbs[write.Action] + write.File
}

// details draws what the selected write would do, and what stands in its way.
func (p *pendingPage) details() []string {
	write, r := p.selected(), p.Renderer()
	if write.ID == "" {
		return nil
	}
	lines := r.Diff(write.Removed, write.Added)
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	if write.Verdict != "" && len(write.Findings) == 0 {
		lines = append(lines, r.Note("✓", "The guard found nothing.", r.Theme.Success)...)
	}
	lines = append(lines, section.Findings(r, write.Findings, "The guard refuses this")...)
	if write.HiddenReason != "" {
		lines = append(lines, hiddenNote(r, write.HiddenReason)...)
	}
	switch {
	case write.Problem != nil && write.Problem.Code != store.Blocked:
		lines = append(lines, r.Note("✗", "Cannot be approved: "+write.Problem.Message+".", r.Theme.Danger)...)
	case write.Problem == nil && len(write.Added)+len(write.Removed) == 0:
		lines = append(lines, r.Note("·", "It adds and removes nothing.", r.Theme.Muted)...)
	case write.Problem == nil:
		lines = append(lines, r.Note("✓", fmt.Sprintf("It fits the budget (%+d characters).", write.UsedAfter-write.Used), r.Theme.Success)...)
	}
	when := ""
	if write.Time != nil {
		when = widget.Ago(*write.Time, p.tab.env.Now())
	}
	origins := map[string]string{"foreground": "From a conversation", "background_review": "From a background review"}
	return slices.Concat(lines, []string{""}, r.Facts(origins[write.Origin], when, "record "+write.ID))
}
