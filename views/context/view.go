package context

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"cairn/store/agent"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// explanationRows is the room that the list leaves for the selected block's explanation.
const explanationRows = 5

func (t *tab) listRows() int { return t.Rows() - min(explanationRows, t.Rows()/3) }

// meter draws a share of the cost, or of the budget.
func (t *tab) meter(part, whole int) string {
	cells := 12
	if t.Roomy() {
		cells = 24
	}
	return widget.Meter(part, whole, cells, t.Theme.Accent, t.Theme.Border)
}

func (t *tab) View() string {
	b := t.selected()
	title := "Exact text"
	if t.diff != nil {
		title = "Changes"
	} else if b.Dropped() {
		title = "Left out"
	}
	lines := slices.Concat(t.List.Lines(t.row), t.explanation(b))
	list := widget.Pane{Title: "What the next session gets", Lines: widget.Clip(lines, t.ListWidth(), t.Rows())}
	if n := len(t.next.Blocks); n > t.listRows() {
		list.Note = fmt.Sprintf("%d of %d", t.List.Index()+1, n)
	}
	return t.Draw(t.header(b), list, widget.Dotted(title, themes.Line(b.Title)))
}

// header is the line above the panes.
func (t *tab) header(b agent.Block) string {
	theme := t.Theme
	if b.Name == "" {
		return ""
	}
	total := theme.Strong.Render(tokens(t.next.Tokens)) + theme.Muted.Render(" tokens added to every request")
	if t.diff != nil {
		since := " Since " + theme.Strong.Render(themes.Line(t.diff.Name))
		return widget.Spread(since, theme.Muted.Render(widget.Ago(t.diff.StartedAt.Time, t.env.Now()))+" ", t.Width)
	}
	if t.next.Query != "" || t.next.Budget > 0 {
		return t.requestLine()
	}
	if t.Narrow() || !b.Included {
		return " " + total
	}
	share := fmt.Sprintf("%s %s %3d%% ", theme.Muted.Render(b.Title), t.meter(b.Tokens, t.next.Tokens), b.Tokens*100/max(t.next.Tokens, 1))
	return widget.Spread(" "+total, share, t.Width)
}

func (t *tab) row(index int, selected bool) []string {
	b := t.next.Blocks[index]
	mark, style := t.mark(b)
	title := themes.Line(b.Title)
	if t.Cramped() {
		title = strings.TrimPrefix(title, "Session: ") // or nothing of its name would show
	}
	return []string{widget.Row(t.Theme, selected, style.Render(mark)+" "+title, t.detail(b), t.ListWidth())}
}

func (t *tab) mark(b agent.Block) (string, lipgloss.Style) {
	switch theme := t.Theme; {
	case b.Included && b.Faulty:
		return "!", theme.Warning
	case b.Included:
		return "✓", theme.Success
	case b.Faulty || b.Dropped():
		return "✗", theme.Danger
	default:
		return "–", theme.Muted
	}
}

// detail is the end of a row: the block's cause and cost, or how much it has changed.
func (t *tab) detail(b agent.Block) string {
	change, changed := t.change(b)
	switch muted := t.Theme.Muted; {
	case changed:
		return fmt.Sprintf("+%d −%d", len(change.Added), len(change.Removed))
	case t.diff != nil && !isStored(b):
		return muted.Render("not stored")
	case t.diff != nil:
		return muted.Render("same")
	case b.Included || b.Dropped():
		return fmt.Sprintf("%s %6s", muted.Render(b.Cause()), tokens(b.Tokens))
	default:
		return muted.Render(b.Cause())
	}
}

// isStored reports whether a session's stored prompt holds such a block, so that it can be compared.
func isStored(b agent.Block) bool {
	return !slices.Contains([]agent.BlockName{agent.Match, agent.Scratchpad, agent.Engrams, agent.Honcho}, b.Name)
}

// explanation goes under the list, so that the preview holds nothing but the block's own text.
func (t *tab) explanation(b agent.Block) []string {
	if b.Name == "" {
		return nil
	}
	theme := t.Theme
	r := widget.Renderer{Theme: theme, Width: t.ListWidth() - 3}
	verdict, style := "In", theme.Muted
	if !b.Included {
		verdict = "Out"
	}
	if b.Faulty {
		style = theme.Warning
	}
	_, why, _ := strings.Cut(b.Reason, ": ")
	lines := slices.Concat([]string{""}, r.Styled(widget.Dotted(verdict, b.Cause()), theme.Strong), r.Styled(why, style))
	for _, warning := range t.next.Warnings {
		lines = slices.Concat(lines, []string{""}, r.Note("!", warning, theme.Warning))
	}
	return widget.Indent("  ", lines)
}

func (t *tab) preview() []string {
	r, b := t.Renderer(), t.selected()
	change, changed := t.change(b)
	switch {
	case b.Name == "":
		return nil
	case changed:
		return r.Diff(change.Removed, change.Added)
	case t.diff != nil && !isStored(b):
		return r.Styled("A session does not store this block with its prompt, so there is nothing to compare.", r.Theme.Muted)
	case t.diff != nil:
		return r.Styled("Nothing has been added or removed since that session began.", r.Theme.Muted)
	case !b.Included && b.Text == "":
		return r.Styled("The next session gets nothing from here.", r.Theme.Muted)
	case b.Text == "":
		return r.Styled("This text is in Hermes itself. Write SOUL.md in the home to give the agent an identity of your own.", r.Theme.Muted)
	default:
		return r.Text(b.Text)
	}
}

func tokens(n int) string { return "≈" + widget.Number(n) }
