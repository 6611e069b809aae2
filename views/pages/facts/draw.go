package facts

import (
	"fmt"
	"slices"

	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/store/tidy"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// rowHeight is the lines of one fact in the list.
const rowHeight = 2

var reasons = map[tidy.Reason]string{
	tidy.Requested:  "asked to remember",
	tidy.Correction: "correction",
	tidy.Preference: "preference",
	tidy.Inferred:   "found by a model",
}

func (p *page) layout() { p.Fill(len(p.pending), rowHeight, p.details) }

func (p *page) View() string {
	const next = "Press `m` to ask a model for more, or `esc` to go back."
	theme, width, read := p.Theme, p.ListWidth(), textfmt.Count(p.found.Conversations, "conversation", "conversations")
	switch {
	case len(p.found.Suggestions) == 0:
		return p.Empty("No new facts in "+read,
			"cairn looks for corrections, preferences and “remember that …” which memory does not hold yet.", next)
	case len(p.pending) == 0:
		return p.Empty("Added "+textfmt.Count(p.added, "fact", "facts"), "The agent sees new entries in its next session.", next)
	}
	list := widget.Pane{Title: textfmt.Count(len(p.pending), "fact", "facts"), Lines: p.List.Lines(func(i int, selected bool) []string {
		f := p.pending[i]
		about := widget.Dotted(p.name(f.Target), reasons[f.Reason], widget.Age(f.Time.Time, p.env.Now()))
		return []string{
			widget.Row(theme, selected, themes.Line(f.Text), "", width),
			widget.Row(theme, false, theme.Muted.Render("  "+about), "", width),
		}
	})}
	return p.Draw(p.Header("Facts worth keeping", theme.Muted.Render("from "+read)), list, "For "+p.name(p.selected().Target))
}

// details draws the selected fact, what it would cost, and where it comes from.
func (p *page) details() []string {
	f, r := p.selected(), p.Renderer()
	if f.ID == "" || p.Width == 0 {
		return nil
	}
	lines := append(r.Diff(nil, []string{f.Text}), "")
	if err := memory.Admits(f.Text); err != nil {
		lines = append(lines, r.Note("!", err.Error(), r.Theme.Danger)...)
	} else if file, ok := p.files[f.Target]; ok {
		lines = append(lines, budget(r, file, file.UsedWith("", f.Text))...)
	}
	lines = append(lines, "", r.Theme.Muted.Render("You said"))
	lines = append(lines, r.Note("›", f.Said, r.Theme.Text)...)
	return slices.Concat(lines, []string{""}, r.Facts(widget.Ago(f.Time.Time, p.env.Now()), "in “"+f.Title+"”"))
}

func budget(r widget.Renderer, file memory.File, after int) []string {
	if file.Unlimited {
		return nil
	}
	figures := fmt.Sprintf("%s → %s / %s", widget.Number(file.Used), widget.Number(after), widget.Number(file.Limit))
	if !file.Fits(after) {
		advice := fmt.Sprintf("%s, %s over. Shorten it, or tidy the file in the Memory tab.", figures, widget.Number(after-file.Limit))
		return r.Note("!", advice, r.Theme.Danger)
	}
	style, _ := widget.Balance(r.Theme, after, file.Limit)
	return r.Wrap(widget.Meter(after, file.Limit, min(20, r.Width/3), style, r.Theme.Border) + " " + r.Theme.Muted.Render(figures))
}
