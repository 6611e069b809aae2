package widget

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
)

// Diff draws the removed texts, each marked with a minus, and then the added ones, with a plus.
func (r Renderer) Diff(removed, added []string) []string {
	r.Width -= 2
	var lines []string
	draw := func(texts []string, sign string, style lipgloss.Style) {
		for _, text := range texts {
			lines = append(lines, Hang(style.Render(sign+" "), r.Styled(text, style))...)
		}
	}
	draw(removed, "−", r.Theme.Danger.UnsetBold())
	draw(added, "+", r.Theme.Success)
	return lines
}

// Hang puts a mark before the first line, and indents the others to match.
func Hang(mark string, lines []string) []string {
	hung := Indent(strings.Repeat(" ", Width(mark)), lines)
	if len(lines) > 0 {
		hung[0] = mark + lines[0]
	}
	return hung
}

// Note draws a remark in one style, hanging under a mark such as "!".
func (r Renderer) Note(mark, text string, style lipgloss.Style) []string {
	r.Width -= Width(mark) + 1
	return Hang(style.Render(mark)+" ", r.Styled(text, style))
}
