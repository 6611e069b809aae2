package context

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"cairn/store/agent"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// explanationRows is the room that the list leaves for the selected block's explanation.
const explanationRows = 5

func (t *tab) listRows() int { return t.Rows() - min(explanationRows, t.Rows()/3) }

// meter draws a share of the budget.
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
	} else if !b.Included {
		title = "Left out"
	}
	title = widget.Dotted(title, themes.Line(b.Title))
	if b.Name == agent.Instructions && t.diff == nil {
		title = widget.Dotted("Stored prompt", themes.Line(t.next.Instructions.Prompt.Name))
	}
	lines := slices.Concat(t.List.Lines(t.row), t.explanation(b))
	list := widget.Pane{Title: "What the next session gets", Columns: "tokens", Lines: widget.Clip(lines, t.ListWidth(), t.Rows())}
	if t.diff != nil {
		list.Columns = "added, removed"
	}
	if n := len(t.blocks); n > t.listRows() {
		list.Note = fmt.Sprintf("%d of %d", t.List.Index()+1, n)
	}
	return t.Draw(t.header(), list, title)
}

// header is the line above the panes.
func (t *tab) header() string {
	theme := t.Theme
	if len(t.blocks) == 0 {
		return ""
	}
	if t.diff != nil {
		since := " Since " + theme.Strong.Render(themes.Line(t.diff.Name))
		return widget.Spread(since, theme.Muted.Render(widget.Ago(t.diff.StartedAt.Time, t.env.Now()))+" ", t.Width)
	}
	if t.next.Query != "" || t.next.Budget > 0 {
		return t.requestLine()
	}
	total, missing := t.next.Tokens, "tools and the agent's own instructions"
	if t.next.Instructions != nil {
		total, missing = total+t.next.Instructions.Tokens, "tool definitions"
	}
	line := " " + theme.Strong.Render(tokens(total)) + theme.Muted.Render(" tokens, without "+missing)
	if folder := themes.Line(filepath.Base(t.next.Project)); t.next.Project != "" && widget.Width(line+folder)+14 <= t.Width {
		return widget.Spread(line, theme.Muted.Render("started in ")+folder+" ", t.Width)
	}
	return line
}

func (t *tab) row(index int, selected bool) []string {
	b := t.blocks[index]
	mark, style := t.mark(b)
	title := themes.Line(b.Title)
	if b.Name == agent.Instructions && widget.Width(title+t.detail(b))+6 > t.ListWidth() {
		title = "Own instructions"
	}
	if t.Cramped() {
		title = strings.TrimPrefix(title, "Session: ") // or nothing of its name would show
	}
	if over := widget.Width(title+t.detail(b)) + 6 - t.ListWidth(); over > 0 && b.Name != agent.Match && strings.Contains(title, "/") {
		title = ansi.TruncateLeft(title, over+1, "…") // the end of a path says most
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
	case t.diff != nil && !b.Frozen():
		return muted.Render("not stored")
	case t.diff != nil:
		return muted.Render("same")
	case b.Name == agent.Instructions: // its title needs the room
		return tokens(b.Tokens)
	case b.Included || b.Dropped():
		return fmt.Sprintf("%s %6s", muted.Render(b.Reason.Cause), tokens(b.Tokens))
	default:
		return muted.Render(b.Reason.Cause)
	}
}

// explanation goes under the list, so that the preview holds nothing but the block's own text.
func (t *tab) explanation(b agent.Block) []string {
	if b.Name == "" {
		return nil
	}
	theme := t.Theme
	r := widget.Renderer{Theme: theme, Width: t.ListWidth() - 3}
	verdict, style := "Sent", theme.Muted
	if !b.Included {
		verdict = "Not sent"
	}
	if b.Faulty {
		style = theme.Warning
	}
	lines := slices.Concat([]string{""}, r.Styled(widget.Dotted(verdict, b.Reason.Cause), theme.Strong), r.Styled(b.Reason.Explanation, style))
	for _, warning := range t.next.Warnings {
		lines = slices.Concat(lines, []string{""}, r.Note("!", warning, theme.Warning))
	}
	return widget.Indent("  ", slices.Concat(lines, []string{""}, r.Styled(t.next.Unseen, theme.Muted)))
}

func (t *tab) preview() []string {
	r, b := t.Renderer(), t.selected()
	change, changed := t.change(b)
	switch {
	case b.Name == "":
		return nil
	case changed:
		return r.Diff(change.Removed, change.Added)
	case t.diff != nil && !b.Frozen():
		return r.Styled("A session does not store this block with its prompt, so there is nothing to compare.", r.Theme.Muted)
	case t.diff != nil:
		return r.Styled("Nothing has been added or removed since that session began.", r.Theme.Muted)
	case b.Text == "" && (!b.Included || b.Name != agent.Identity):
		return r.Styled("The next session gets nothing from here.", r.Theme.Muted)
	case b.Text == "":
		return r.Styled("This text is in Hermes itself. Write SOUL.md in the home to give the agent an identity of your own.", r.Theme.Muted)
	default:
		return r.Text(b.Text)
	}
}

func tokens(n int) string { return "≈" + widget.Number(n) }
