package widget

import (
	"strings"

	"github.com/charmbracelet/lipgloss"

	"cairn/store/memory"
	"cairn/themes"
)

// Meter draws a bar of width cells, filled in the proportion of part to whole.
func Meter(part, whole, width int, full, empty lipgloss.Style) string {
	n := filled(part, whole, width)
	return full.Render(strings.Repeat("█", n)) + empty.Render(strings.Repeat("░", width-n))
}

// ThinMeter is a [Meter] that does not touch the lines above and below it, for the rows of a list.
func ThinMeter(part, whole, width int, full, empty lipgloss.Style) string {
	n := filled(part, whole, width)
	return full.Render(strings.Repeat("━", n)) + empty.Render(strings.Repeat("┄", width-n))
}

func filled(part, whole, width int) int {
	if part >= whole {
		return width
	}
	return min(max(part*width/whole, min(part, 1)), width)
}

// Spinner draws one frame of the busy indicator.
func Spinner(theme *themes.Theme, frame int) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return theme.Accent.Render(string(frames[frame%len(frames)]))
}

// Balance returns the style for how full a memory file is, and the characters left or over, in that style.
func Balance(theme *themes.Theme, used, limit int) (lipgloss.Style, string) {
	style, balance := theme.Success, Number(limit-used)+" left"
	switch {
	case used > limit:
		style, balance = theme.Danger, Number(used-limit)+" over"
	case memory.Percent(used, limit) >= memory.NearlyFull:
		style = theme.Warning
	}
	return style, style.Render(balance)
}

// Forecast draws, for the header, what a change would do to a memory file's budget.
func (f Frame) Forecast(before, after, limit int) string {
	const figuresWidth = 34 // fixed, so that the bar stays still while the figures change
	style, balance := Balance(f.Theme, after, limit)
	figures := Dotted(Number(before)+" → "+Number(after)+" / "+Number(limit), balance)
	if f.Narrow() {
		return figures
	}
	return Meter(after, limit, min(f.Width/6, 28), style, f.Theme.Border) + Spread("", figures, max(Width(figures)+1, figuresWidth))
}
