package learn

import (
	"fmt"
	"strings"

	"cairn/skills"
	"cairn/skills/learn"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// rowHeight is the lines of one suggestion in the list.
const rowHeight = 2

func (p *page) layout() { p.Fill(len(p.drafts), rowHeight, p.details) }

func (p *page) View() string {
	const next = "Press `esc` to go back."
	theme, width, read := p.Theme, p.ListWidth(), textfmt.Count(p.read, "conversation", "conversations")
	switch {
	case len(p.drafts) == 0 && p.decided:
		return p.Empty("No suggestions are left", "The agent is offered a new skill in its next session.", next)
	case len(p.drafts) == 0:
		return p.Empty("Nothing new to learn from "+read,
			"cairn looks for five or more tool calls, an error that was overcome, a correction, or a workflow that recurs.", next)
	}
	list := widget.Pane{
		Title: textfmt.Count(len(p.drafts), "suggestion", "suggestions"),
		Lines: p.List.Lines(func(i int, selected bool) []string {
			d, kind := p.drafts[i], "new"
			if d.Patch {
				kind = "patch"
			}
			return []string{
				widget.Row(theme, selected, themes.Line(d.Name), theme.Muted.Render(kind), width),
				widget.Row(theme, false, "  "+theme.Muted.Render(widget.Dotted(reasons(d)...)), "", width),
			}
		}),
	}
	title := "New SKILL.md"
	if d := p.selected(); d.Patch {
		title = "Patch to " + themes.Line(d.Name)
	}
	return p.Draw(p.Header("Skills worth learning", theme.Muted.Render("from "+read)), list, title)
}

func reasons(d learn.Draft) (words []string) {
	for _, trigger := range d.Triggers {
		switch trigger {
		case learn.ComplexTask:
			words = append(words, fmt.Sprintf("%d tool calls", d.ToolCalls))
		case learn.ErrorRecovered:
			words = append(words, "error overcome")
		case learn.UserCorrection:
			words = append(words, "corrected")
		case learn.RepeatedWorkflow:
			words = append(words, fmt.Sprintf("done %d times", len(d.AlsoIn)+1))
		}
	}
	return words
}

// details draws where the selected draft comes from, and what saving it would write.
func (p *page) details() []string {
	d, r := p.selected(), p.Renderer()
	if d.SessionID == "" || p.Width == 0 {
		return nil
	}
	lines := r.Note("✓", widget.Dotted(reasons(d)...), r.Theme.Success)
	lines = append(lines, r.Note("›", widget.Dotted(d.Title, widget.Ago(d.Time.Time, p.env.Now())), r.Theme.Muted)...)
	if d.Polished {
		lines = append(lines, r.Note("!", "A model worded this. Read it before you save it.", r.Theme.Warning)...)
	}
	if _, _, err := skills.Check(d.Draft); err != nil {
		lines = append(lines, r.Note("!", err.Error(), r.Theme.Danger)...)
	}
	lines = append(lines, "")
	if d.Patch {
		return append(lines, r.Diff(d.Changes())...)
	}
	header, body, found := strings.Cut(strings.TrimPrefix(d.Draft, "---\n"), "\n---\n")
	if !found {
		return append(lines, r.Text(d.Draft)...)
	}
	lines = append(append(lines, r.Styled(header, r.Theme.Muted)...), "")
	return append(lines, r.Markdown(body)...)
}
