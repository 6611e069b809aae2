package widget

import (
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/themes"
)

// row is one line of an [Editor] on the screen.
type row struct {
	start int    // in the editor's text
	shown string // as long, in bytes, as the text that it stands for
}

// Resize sets the editor's size in cells.
func (e *Editor) Resize(width, height int) {
	e.width, e.height = max(width, 4), max(height, 1)
	e.layout()
}

// layout wraps the text, leaving the last cell of each row for the cursor, and scrolls to it.
func (e *Editor) layout() {
	e.rows = e.rows[:0]
	start := 0
	for line := range strings.SplitSeq(strings.Map(placeholder, e.text), "\n") {
		for {
			end := breakPoint(line, 0, max(e.width-2, 2))
			if strings.HasPrefix(line[end:], " ") {
				end++
			}
			e.rows = append(e.rows, row{start, line[:end]})
			if start, line = start+end, line[end:]; line == "" {
				break
			}
		}
		start++
	}
	at := e.cursorRow()
	e.top = max(min(e.top, at, len(e.rows)-e.height), at+1-e.height, 0)
}

// placeholder replaces a character that must not be printed with one of the same length in bytes.
func placeholder(r rune) rune {
	switch {
	case r == '\t':
		return ' '
	case r >= ' ' && r <= '~', themes.Plain(string(r)) == string(r):
		return r
	default:
		return []rune("?¤\ufffd")[min(utf8.RuneLen(r), 3)-1]
	}
}

func (e *Editor) cursorRow() int {
	at, exact := slices.BinarySearchFunc(e.rows, e.cursor, func(r row, offset int) int { return r.start - offset })
	if exact {
		return at
	}
	return at - 1
}

// vertical returns the offset in the same column, a number of rows from the cursor.
func (e *Editor) vertical(rows int) int {
	at := e.cursorRow()
	column := Width(e.rows[at].shown[:e.cursor-e.rows[at].start])
	switch at += rows; {
	case at < 0:
		return 0
	case at >= len(e.rows):
		return len(e.text)
	}
	target := e.rows[at]
	// The end of a wrapped row is the start of the next one.
	wrapped := at+1 < len(e.rows) && e.rows[at+1].start == target.start+len(target.shown)
	d := buffer{text: target.shown}
	for next := d.next(); next > d.cursor && Width(d.text[:next]) <= column && (!wrapped || next < len(d.text)); next = d.next() {
		d.cursor = next
	}
	return target.start + d.cursor
}

// Lines draws the visible rows, which are fewer than the height if the text is short.
func (e *Editor) Lines() []string {
	var lines []string
	at := e.cursorRow()
	for i := e.top; i < min(e.top+e.height, len(e.rows)); i++ {
		line, cursor := e.rows[i].shown, e.cursor-e.rows[i].start
		from, to := max(cursor-e.selected, 0), min(cursor, len(line))
		if i == at && e.selected == 0 {
			line += " "
			to = buffer{line, cursor}.next()
		}
		if from < to {
			line = line[:from] + e.theme.Text.Reverse(true).Render(line[from:to]) + line[to:]
		}
		lines = append(lines, line)
	}
	return lines
}
