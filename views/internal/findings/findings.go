// Package findings shows what the scan of a skill found: as lines for any page, and as a page of its own.
package findings

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"cairn/skills/scan"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// Verdict returns a report in a few styled words, such as "✓ safe, 2 notes".
func Verdict(theme *themes.Theme, report scan.Report) string {
	n := len(report.Findings)
	switch {
	case report.Verdict == scan.Dangerous:
		return theme.Danger.Render("✗ dangerous, " + widget.Count(n, "finding", "findings"))
	case report.Verdict == scan.Caution:
		return theme.Warning.Render("! caution, " + widget.Count(n, "finding", "findings"))
	case n > 0:
		return theme.Success.Render("✓ safe, " + widget.Count(n, "note", "notes"))
	}
	return theme.Success.Render("✓ nothing found")
}

// Lines draws each finding: how grave it is, where, why, and its line between its neighbours.
func Lines(r widget.Renderer, found []scan.Finding) []string {
	var lines []string
	r.Width -= 2
	for i, f := range found {
		if i > 0 {
			lines = append(lines, "")
		}
		sign, style := mark(r.Theme, f.Severity)
		where := themes.Line(f.File)
		if f.Line > 0 {
			where += fmt.Sprint(":", f.Line)
		}
		block := r.Wrap(
			style.Render(themes.Line(f.Severity)) + "  " + r.Theme.Strong.Render(where) + r.Theme.Muted.Render(" · "+themes.Line(f.Rule)),
		)
		block = append(block, r.Text(f.Reason)...)
		lines = append(lines, widget.Hang(style.Render(sign+" "), append(block, quote(r, f, style)...))...)
	}
	return lines
}

func mark(theme *themes.Theme, severity string) (string, lipgloss.Style) {
	switch severity {
	case scan.Critical:
		return "✗", theme.Danger
	case scan.High:
		return "!", theme.Warning
	}
	return "·", theme.Muted
}

func quote(r widget.Renderer, f scan.Finding, style lipgloss.Style) []string {
	if f.Excerpt == "" {
		return nil
	}
	r.Width -= 2
	neighbour := func(text string) []string {
		if strings.TrimSpace(text) == "" {
			return nil
		}
		return []string{r.Theme.Border.Render("│ ") + r.Theme.Muted.Render(widget.Cut(themes.Line(text), r.Width))}
	}
	lines := append(neighbour(f.Before), widget.Indent(style.Render("┃ "), r.Text(f.Excerpt))...)
	return append(lines, neighbour(f.After)...)
}
