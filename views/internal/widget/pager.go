package widget

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

// Scroll returns how many lines a key scrolls a preview of the given height, or 0. Half pages and the wheel
// over the preview work from anywhere; the other keys work only when the preview has the focus.
func Scroll(msg tea.KeyMsg, rows int, focused bool) int {
	switch {
	case key.Matches(msg, keyHalfUp):
		return -max(rows/2, 1)
	case key.Matches(msg, keyHalfDown):
		return max(rows/2, 1)
	case focused && !OnList(msg), decode(int(msg.Type)).Zone == PreviewZone:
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

// Reveal scrolls to where a passage of the source begins, if it is found. Only letters and digits are
// compared, since drawing wraps lines and changes marks.
func (p *Pager) Reveal(passage string) {
	var drawn strings.Builder
	ends := make([]int, len(p.lines))
	for i, line := range p.lines {
		drawn.WriteString(letters(ansi.Strip(line)))
		ends[i] = drawn.Len()
	}
	// Drawing may drop or move words too, such as a link's address, so a prefix is enough.
	for prefix := letters(passage); prefix != ""; prefix = prefix[:len(prefix)*3/4] {
		if at := strings.Index(drawn.String(), prefix); at >= 0 {
			line, _ := slices.BinarySearch(ends, at+1)
			p.Goto(line - 1) // the line above is often its heading
			return
		}
	}
}

func letters(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
}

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
