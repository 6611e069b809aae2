package widget

import (
	"cmp"

	"github.com/charmbracelet/lipgloss"
)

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
