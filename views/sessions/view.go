package sessions

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

func (t *tab) View() string {
	f := t.frame()
	if len(t.shown.rows) > 0 || t.field.Value() != "" || t.Typing() || t.awaitingRow || t.shown.searched() {
		return f.View(t.header(), t.listPane(), t.reader.pane(f))
	}
	switch {
	case t.search.err != nil:
		e := store.Explain(t.search.err)
		heading := either(e.Code == store.Damaged, "The conversation store is damaged", "The conversations cannot be read")
		return f.Empty(heading, e.Message, e.Hint, "Press `r` to try again. The other tabs still work.")
	case t.shown.partial:
		percent, _ := indexing(t.env.All)
		return f.Empty(fmt.Sprintf("Indexing the conversations, %d%%", percent), "The newest appear here first. The other tabs work meanwhile.")
	case len(t.shown.Warnings) > 0:
		return f.Empty("No conversations can be listed", t.shown.Warnings...)
	case t.shown.loaded:
		program := t.env.Home.Commands().Program
		return f.Empty(
			"No conversations yet",
			"Sessions are the agent's record of every conversation. Here you can search them as you type, read them and resume one.",
			"Talk to the agent"+either(program == "", "", " (run `"+program+"`)")+" and they appear by themselves.",
			"To look around first, run `cairn --demo`.",
		)
	default:
		return f.View(t.header(), widget.Pane{Title: "Reading conversations…"}, widget.Pane{})
	}
}

// header draws the search field, and the longest description of the list that fits beside it.
func (t *tab) header() string {
	const minField = 28
	theme := t.env.Theme
	if t.openedBy.Caption != "" {
		return " " + theme.Accent.Render(widget.Cut(themes.Line(t.openedBy.Caption), t.width-2))
	}
	room := t.width - 4 - min(max(widget.Width(t.field.Value())+4, minField), t.width/2)
	var spinner string
	if t.search.spins > 0 {
		spinner, room = widget.Spinner(theme, t.search.spins)+" ", room-2
	}
	if percent, ok := indexing(t.env.All); ok {
		progress := fmt.Sprintf("indexing %d%%", percent)
		spinner, room = spinner+theme.Warning.Render(progress)+"  ", room-len(progress)-2
	}
	facts := t.descriptions()
	state := theme.Muted.Render(facts[max(slices.IndexFunc(facts, func(s string) bool { return widget.Width(s) <= max(room, 0) }), 0)])
	if t.search.err != nil {
		state = theme.Danger.Render("✗ search failed")
	}
	state = spinner + state + " "
	return widget.Spread(" "+t.field.View(t.width-widget.Width(state)-3), state, t.width)
}

// descriptions returns descriptions of the list, from the longest to the shortest.
func (t *tab) descriptions() []string {
	l := t.shown
	listed := count(len(l.rows), l.More, "session", "sessions")
	scope := widget.Dotted(filterLabels(l.query)...)
	if l.query.All {
		scope = widget.Dotted(scope, "with subagents")
	}
	switch {
	case !l.loaded:
		return []string{""}
	case !l.searched():
		return []string{widget.Dotted(scope, "recent first", listed), listed, ""}
	}
	hits, more := 0, l.More
	for _, row := range l.rows {
		hits, more = hits+hitCount(row), more || row.More
	}
	total := count(hits, more, "hit", "hits")
	both, ordering := total+" in "+listed, either(l.query.Sort == sessions.Best, "best match", "newest first")
	if hits == 0 {
		total, both, ordering = "no hits", "no hits", ""
	}
	took := fmt.Sprintf("%d ms", max(l.took.Round(time.Millisecond).Milliseconds(), 1))
	return []string{
		widget.Dotted(either(scope == "", "all sources", scope), ordering, both, took),
		widget.Dotted(ordering, both, took), widget.Dotted(ordering, both), both, total, "",
	}
}

// count writes n and its noun, with a plus if there are more than were counted.
func count(n int, more bool, one, many string) string {
	if more {
		return widget.Number(n) + "+ " + many
	}
	return textfmt.Count(n, one, many)
}

// banner draws the error or the warnings that go above the rows.
func (t *tab) banner() []string {
	theme, f := t.env.Theme, t.frame()
	r := widget.Renderer{Theme: theme, Width: f.ListWidth() - 2}
	var lines []string
	if t.search.err != nil {
		e := store.Explain(t.search.err)
		lines = append(r.Styled("✗ "+e.Message, theme.Danger), r.Text(e.Hint)...)
		if len(t.shown.rows) > 0 {
			lines = append(lines, r.Styled("These rows are from before:", theme.Muted)...)
		}
	} else {
		for _, warning := range t.shown.Warnings {
			lines = append(lines, r.Styled("! "+warning, theme.Warning)...)
		}
		if t.shown.full() {
			cut := "The list stops at " + widget.Number(maxRows) + ". To reach the rest, search for words or until:DATE."
			lines = append(lines, r.Note("!", cut, theme.Warning)...)
		}
	}
	return widget.Indent("  ", lines[:min(len(lines), f.Rows()-2)])
}

func (t *tab) listPane() widget.Pane {
	pane := widget.Pane{Title: either(t.picker, "Resume which conversation?", "Sessions"), Lines: t.banner()}
	if len(t.marked) > 0 {
		pane.Title += " · ✓ " + widget.Number(len(t.marked)) + " marked"
	}
	switch {
	case len(t.shown.rows) > 0:
		pane.Lines = append(pane.Lines, t.list.Lines(t.drawRow)...)
		pane.Note = fmt.Sprintf("%s of %s%s", widget.Number(t.list.Index()+1), widget.Number(len(t.shown.rows)), either(t.shown.More, "+", ""))
	case t.search.err == nil && t.shown.loaded:
		pane.Lines = append(pane.Lines, t.noHits()...)
	}
	return pane
}

func (t *tab) noHits() []string {
	theme := t.env.Theme
	r := widget.Renderer{Theme: theme, Width: t.frame().ListWidth() - 2}
	labels := filterLabels(t.shown.query)
	if !t.shown.searched() && len(labels) == 0 {
		return widget.Indent("  ", r.Styled("No conversations yet.", theme.Muted))
	}
	lines := r.Styled(either(t.shown.partial, "No hits yet", "No hits"), theme.Strong)
	if len(labels) > 0 {
		lines = append(lines, r.Styled("Filter on: "+strings.Join(labels, ", ")+". ctrl+f clears it.", theme.Warning)...)
	}
	if hasWords(t.shown.query) {
		advice := "\nTry other words, or type word* for any ending."
		lines = append(lines, r.Styled(advice, theme.Muted)...)
	}
	return widget.Indent("  ", lines)
}
