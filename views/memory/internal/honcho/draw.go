package honcho

import (
	"cmp"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

func (row item) text() string {
	if row.card != nil {
		return strings.Join(row.card.Facts, "\n")
	}
	return cmp.Or(row.conclusion.Content, row.answer.Answer)
}

func (v *view) Status() string {
	switch theme := v.Theme; {
	case v.loads.Pending():
		return theme.Muted.Render("reading…")
	case v.err != nil:
		return theme.Danger.Render("✗ failed")
	default:
		return theme.Success.Render("●") + theme.Muted.Render(" online")
	}
}

func (v *view) View() string {
	all := v.all()
	switch {
	case len(all) > 0:
	case v.err != nil && !v.loads.Pending():
		failure := store.Explain(v.err)
		return v.Empty("Honcho could not be read", failure.Message, "Next: "+failure.Hint+".", "Press r to retry.")
	default:
		return v.Empty("Waiting for Honcho…", "The rest of cairn works meanwhile.")
	}
	conclusions := len(slices.DeleteFunc(slices.Clone(v.rows), func(row item) bool { return row.card != nil }))
	list := widget.Pane{Title: textfmt.Count(conclusions, "conclusion", "conclusions")}
	if v.more {
		list.Title = "The newest " + list.Title
	}
	list.Lines = v.List.Lines(func(i int, selected bool) []string {
		name, detail := v.describe(all[i])
		return []string{widget.Row(v.Theme, selected, name, v.Theme.Muted.Render(detail), v.ListWidth())}
	})
	if conclusions == 0 && v.err == nil {
		r := widget.Renderer{Theme: v.Theme, Width: v.ListWidth() - 3}
		hint := r.Styled("Honcho draws conclusions some time after it gets messages. Press a to add one yourself.", r.Theme.Muted)
		list.Lines = slices.Concat(list.Lines, []string{""}, widget.Indent("  ", hint))
	}
	title := "Answer"
	if row := v.selected(); row.card != nil {
		title = "Card"
	} else if row.conclusion.ID != "" {
		title = "Conclusion"
	}
	return v.Draw("", list, title)
}

func (v *view) describe(row item) (name, detail string) {
	theme := v.Theme
	switch {
	case row.card != nil:
		return theme.Accent.Render("◆ ") + themes.Line(row.card.View()), textfmt.Count(len(row.card.Facts), "fact", "facts")
	case row.answer.Question != "":
		return theme.Accent.Render("? ") + themes.Line(row.answer.Question), ""
	default:
		return theme.Muted.Render("· ") + themes.Line(row.conclusion.Content), widget.Age(row.conclusion.Created.Time, v.env.Now())
	}
}

func (v *view) details() []string {
	r, row, gap := v.Renderer(), v.selected(), []string{""}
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
		return slices.Concat(r.Styled(row.answer.Question, r.Theme.Strong),
			gap, section.Markdown(r, cmp.Or(row.answer.Answer, "Honcho has no answer to that.")))
	case row.conclusion.ID != "":
		c := row.conclusion
		return slices.Concat(r.Text(c.Content), gap,
			r.Facts(c.View(), c.Level, widget.Ago(c.Created.Time, v.env.Now())),
			r.Facts(c.ID, c.SessionID))
	default:
		return nil
	}
}
