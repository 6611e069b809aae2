package widget

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"cairn/skills/scan"
	"cairn/store/sys/textfmt"
	"cairn/themes"
)

// Verdict sums up a skill scan in a few styled words, such as "✓ safe, 2 notes".
func Verdict(theme *themes.Theme, report scan.Report) string {
	n := len(report.Findings)
	switch {
	case report.Verdict == scan.Dangerous:
		return theme.Danger.Render("✗ dangerous, " + textfmt.Count(n, "finding", "findings"))
	case report.Verdict == scan.Caution:
		return theme.Warning.Render("! caution, " + textfmt.Count(n, "finding", "findings"))
	case n > 0:
		return theme.Success.Render("✓ safe, " + textfmt.Count(n, "note", "notes"))
	}
	return theme.Success.Render("✓ nothing found")
}

// Findings draws each finding of a skill scan: its severity, place and reason, and its line in context.
func (r Renderer) Findings(found []scan.Finding) []string {
	var lines []string
	r.Width -= 2
	for i, f := range found {
		if i > 0 {
			lines = append(lines, "")
		}
		sign, style := severityMark(r.Theme, f.Severity)
		where := themes.Line(f.File)
		if f.Line > 0 {
			where += fmt.Sprint(":", f.Line)
		}
		where = r.Theme.Strong.Render(where) + r.Theme.Muted.Render(" · "+themes.Line(f.Rule))
		block := append(r.Wrap(style.Render(themes.Line(f.Severity))+"  "+where), r.Text(f.Reason)...)
		lines = append(lines, Hang(style.Render(sign+" "), append(block, r.excerpt(f, style)...))...)
	}
	return lines
}

func severityMark(theme *themes.Theme, severity string) (string, lipgloss.Style) {
	switch severity {
	case scan.Critical:
		return "✗", theme.Danger
	case scan.High:
		return "!", theme.Warning
	}
	return "·", theme.Muted
}

func (r Renderer) excerpt(f scan.Finding, style lipgloss.Style) []string {
	if f.Excerpt == "" {
		return nil
	}
	r.Width -= 2
	neighbour := func(text string) []string {
		if strings.TrimSpace(text) == "" {
			return nil
		}
		return []string{r.Theme.Border.Render("│ ") + r.Theme.Muted.Render(Cut(themes.Line(text), r.Width))}
	}
	lines := append(neighbour(f.Before), Indent(style.Render("┃ "), r.Text(f.Excerpt))...)
	return append(lines, neighbour(f.After)...)
}
