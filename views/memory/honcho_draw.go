package memory

import (
	"cmp"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/memory"
	"cairn/themes"
	"cairn/views/internal/widget"
)

func (row belief) text() string {
	if row.card != nil {
		return strings.Join(row.card.Facts, "\n")
	}
	return cmp.Or(row.conclusion.Content, row.answer.Answer)
}

func (b *beliefs) gauge() string {
	switch theme := b.env.Theme; {
	case b.waiting:
		return theme.Muted.Render("reading…")
	case b.err != nil:
		return theme.Danger.Render("✗ failed")
	default:
		return theme.Success.Render("●") + theme.Muted.Render(" online")
	}
}

func (b *beliefs) View() string {
	all := b.all()
	switch {
	case len(all) > 0:
	case b.err != nil && !b.waiting:
		failure := store.Explain(b.err)
		return b.frame.Empty("Honcho could not be read", failure.Message, "Next: "+failure.Hint+".", "Press r to retry.")
	default:
		return b.frame.Empty("Waiting for Honcho…", "The rest of cairn works meanwhile.")
	}
	conclusions := len(slices.DeleteFunc(slices.Clone(b.rows), func(row belief) bool { return row.card != nil }))
	list := widget.Pane{Title: widget.Count(conclusions, "conclusion", "conclusions")}
	if b.more {
		list.Title = "The newest " + list.Title
	}
	list.Lines = b.list.Lines(func(i int, selected bool) []string {
		name, detail := b.describe(all[i])
		return []string{widget.Row(b.env.Theme, selected, name, b.env.Theme.Muted.Render(detail), b.frame.ListWidth())}
	})
	if conclusions == 0 && b.err == nil {
		r := widget.Renderer{Theme: b.env.Theme, Width: b.frame.ListWidth() - 3}
		hint := r.Styled("Honcho draws conclusions some time after it gets messages. Press a to add one yourself.", r.Theme.Muted)
		list.Lines = slices.Concat(list.Lines, []string{""}, widget.Indent("  ", hint))
	}
	title := "Answer"
	if row := b.selected(); row.card != nil {
		title = "Card"
	} else if row.conclusion.ID != "" {
		title = "Conclusion"
	}
	return b.frame.View("", list, b.preview.Pane(title))
}

func (b *beliefs) describe(row belief) (name, detail string) {
	theme := b.env.Theme
	switch {
	case row.card != nil:
		return theme.Accent.Render("◆ ") + themes.Line(row.card.View()), widget.Count(len(row.card.Facts), "fact", "facts")
	case row.answer.Question != "":
		return theme.Accent.Render("? ") + themes.Line(row.answer.Question), ""
	default:
		return theme.Muted.Render("· ") + themes.Line(row.conclusion.Content), widget.Age(row.conclusion.Created.Time, b.env.Now())
	}
}

func (b *beliefs) details() []string {
	r, row, gap := b.frame.Renderer(), b.selected(), []string{""}
	switch {
	case row.card != nil:
		lines := slices.Concat(r.Styled(row.card.View(), r.Theme.Strong), gap)
		for _, fact := range row.card.Facts {
			lines = append(lines, r.Note("•", fact, r.Theme.Text)...)
		}
		if len(row.card.Facts) == 0 {
			lines = append(lines, r.Styled("Honcho has not written this card yet.", r.Theme.Muted)...)
		}
		return lines
	case row.answer.Question != "":
		return slices.Concat(
			r.Styled(row.answer.Question, r.Theme.Strong),
			gap,
			prose(r, cmp.Or(row.answer.Answer, "Honcho has no answer to that.")),
		)
	case row.conclusion.ID != "":
		c := row.conclusion
		return slices.Concat(r.Text(c.Content), gap,
			r.Facts(c.View(), c.Level, widget.Ago(c.Created.Time, b.env.Now())),
			r.Facts(c.ID, c.SessionID))
	default:
		return nil
	}
}

// honchoNote reminds a reader of USER.md that a fact removed there lives on in Honcho.
func (t *tab) honchoNote(r widget.Renderer) []string {
	if t.file().Target != memory.Profile || !t.beliefs.present() {
		return nil
	}
	return append([]string{""}, r.Note("◆", "Honcho keeps its own conclusions about you; ] turns to them.", r.Theme.Muted)...)
}
