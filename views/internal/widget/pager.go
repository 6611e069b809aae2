package widget

import (
	"fmt"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// Scroll returns how many lines a key scrolls a preview of the given height, or 0. Half pages work
// from anywhere; the other keys work only when the preview has the focus.
func Scroll(msg tea.KeyMsg, rows int, focused bool) int {
	switch {
	case key.Matches(msg, keyHalfUp):
		return -max(rows/2, 1)
	case key.Matches(msg, keyHalfDown):
		return max(rows/2, 1)
	case focused:
		return Step(msg, rows)
	default:
		return 0
	}
}

// Pager shows a window onto rendered lines.
type Pager struct {
	lines     []string
	rows, top int
}

// Set replaces the lines and the height of the window, and keeps the position if it can.
func (p *Pager) Set(lines []string, rows int) {
	p.lines, p.rows = lines, max(rows, 1)
	p.Goto(p.top)
}

// Goto scrolls a line to the top of the window, or as near as it can come.
func (p *Pager) Goto(line int) { p.top = max(min(line, len(p.lines)-p.rows), 0) }

// Move handles a key, as [Scroll] describes, and reports whether it was one that scrolls.
func (p *Pager) Move(msg tea.KeyMsg, focused bool) bool {
	step := Scroll(msg, p.rows, focused)
	p.Goto(p.top + step)
	return step != 0
}

// Pane returns the visible lines, with the position as the note when there are more than fit.
func (p *Pager) Pane(title string) Pane {
	end := min(p.top+p.rows, len(p.lines))
	pane := Pane{Title: title, Lines: p.lines[p.top:end:end]}
	if len(p.lines) > p.rows {
		pane.Note = fmt.Sprintf("%d%%", end*100/len(p.lines))
	}
	return pane
}
