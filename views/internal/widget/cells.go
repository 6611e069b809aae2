// Package widget holds what the views share: text laid out by display width, Markdown and source
// code, the two-pane frame, lists, a pager and text fields.
package widget

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Width returns the number of terminal cells that a styled line takes.
func Width(line string) int { return ansi.StringWidth(line) }

// Cut shortens a styled line to at most width cells, ending it with an ellipsis if it was cut.
func Cut(line string, width int) string {
	if width <= 0 {
		return ""
	}
	return ansi.Truncate(line, width, "…")
}

// Fit cuts or pads a styled line to exactly width cells.
func Fit(line string, width int) string {
	used := Width(line)
	if used > width {
		line = Cut(line, width)
		used = Width(line)
	}
	return line + spaces(width-used)
}

// Spread puts left and right at the two ends of a line of width cells. Left is cut first.
func Spread(left, right string, width int) string {
	if right == "" {
		return Fit(left, width)
	}
	return Fit(Fit(left, width-Width(right)-1)+" "+right, width)
}

// Block cuts or pads lines to exactly width by height cells.
func Block(lines []string, width, height int) []string {
	block := make([]string, max(height, 0))
	for i := range block {
		if i < len(lines) {
			block[i] = Fit(lines[i], width)
		} else {
			block[i] = spaces(width)
		}
	}
	return block
}

// Indent returns lines with prefix before each.
func Indent(prefix string, lines []string) []string {
	indented := make([]string, len(lines))
	for i, line := range lines {
		indented[i] = prefix + line
	}
	return indented
}

// Dotted joins the parts that are not empty with middle dots.
func Dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), " · ")
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
