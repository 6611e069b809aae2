package widget

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"cairn/themes"
)

// Facts draws short remarks, muted and [Dotted]. A line breaks between two of them if it can.
func (r Renderer) Facts(facts ...string) []string {
	var lines []string
	var line string
	for _, fact := range facts {
		if line != "" && Width(Dotted(line, fact)) > r.Width {
			lines, line = append(lines, r.Styled(line, r.Theme.Muted)...), ""
		}
		line = Dotted(line, fact)
	}
	if line == "" {
		return lines
	}
	return append(lines, r.Styled(line, r.Theme.Muted)...)
}

// LabelWidth is the width of the first column of [Renderer.Labelled].
const LabelWidth = 10

// Labelled draws a value beside its name, in columns, or nothing if the value is empty.
func (r Renderer) Labelled(name, value string) []string {
	if value == "" {
		return nil
	}
	r.Width -= LabelWidth
	return Hang(r.Theme.Muted.Render(Fit(name, LabelWidth)), r.Text(value))
}

// Hint draws an error's hint on one line, with the commands between backquotes in colour. Where
// there is no colour, the backquotes stay.
func Hint(theme *themes.Theme, hint string) string {
	hint = themes.Line(hint)
	parts := strings.Split(hint, "`")
	if len(parts)%2 == 0 || styleCodes(theme.Accent) == "" {
		return hint
	}
	for i := 1; i < len(parts); i += 2 {
		parts[i] = theme.Accent.Render(parts[i])
	}
	return strings.Join(parts, "")
}

// Clip keeps at most rows lines of at most width cells, and ends with an ellipsis if any were dropped.
func Clip(lines []string, width, rows int) []string {
	if len(lines) <= rows {
		return lines
	}
	if rows <= 0 {
		return nil
	}
	return append(lines[:rows-1:rows-1], Cut(lines[rows-1]+"…", width))
}

// Paragraphs joins blocks of lines, with a blank line between those that hold anything.
func Paragraphs(blocks ...[]string) []string {
	var lines []string
	for _, block := range blocks {
		if cmp.Or(block...) == "" {
			continue
		}
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, block...)
	}
	return lines
}

// Notes draws each text that is not empty as a [Renderer.Note].
func (r Renderer) Notes(mark string, style lipgloss.Style, texts ...string) []string {
	var lines []string
	for _, text := range texts {
		if text != "" {
			lines = append(lines, r.Note(mark, text, style)...)
		}
	}
	return lines
}
