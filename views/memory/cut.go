package memory

import (
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"cairn/store/memory"
	"cairn/views/internal/widget"
)

// cutLines draws an entry that the agent does not get whole, with a line across the text where it stops reading and
// where it goes on. head is the index of the entry's own first line.
func (t *tab) cutLines(r widget.Renderer, index int, style lipgloss.Style) (lines []string, head int) {
	f, agent := t.file(), t.env.Home.Agent.Name()
	entry, isCut := f.Entries[index], func(e memory.Entry) bool { return e.Cut }
	if t.order != fileOrder || t.filter.Value() != "" { // a line would divide entries that are not neighbours
		return append(r.Styled(entry.Text, style), r.Note("✗", "In the part that "+agent+" cuts", r.Theme.Warning)...), 0
	}
	text := strings.Split(entry.Text, "\n")
	from, to := max(f.Gap.First-entry.Line, 0), min(f.Gap.Last+1-entry.Line, len(text))
	from = min(from, to)
	part := func(text []string, style lipgloss.Style) {
		if len(text) > 0 {
			lines = append(lines, r.Styled(strings.Join(text, "\n"), style)...)
		}
	}
	part(text[:from], style)
	if !slices.ContainsFunc(f.Entries[:index], isCut) {
		lines = append(lines, t.rule(agent+" stops reading here", f.Loss())...)
		if from == 0 {
			head = len(lines)
		}
	}
	part(text[from:to], r.Theme.Muted)
	if later := f.Entries[index+1:]; to < len(text) || len(later) > 0 && !later[0].Cut {
		lines = append(lines, t.rule(agent+" reads on from here", "")...)
	}
	part(text[to:], style)
	return lines, head
}

// rule draws words in a line across the pane, or in two if they do not fit in one.
func (t *tab) rule(words, more string) []string {
	width := t.ListWidth() - bulletWidth
	text := "── " + widget.Dotted(words, more) + " "
	if more != "" && widget.Width(text) > width {
		return append(t.rule(words, ""), t.rule(more, "")...)
	}
	return []string{t.Theme.Danger.Render(text + strings.Repeat("─", max(width-widget.Width(text), 0)))}
}
