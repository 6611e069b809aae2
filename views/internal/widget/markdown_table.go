package widget

import (
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

const (
	// minColumn is the narrowest that a column is made by wrapping its cells.
	minColumn  = 9
	maxColumns = 64
)

var (
	tableRule = lazy.Regexp(`^ *\|? *:?-+:? *(\| *:?-+:? *)+\|? *$`)
	// cellBorder matches a pipe, and the escapes and code in which a pipe is no border.
	cellBorder = lazy.Regexp(`\\.|` + codeSpan + `|\|+`)
)

func startsTable(source []string) bool {
	return len(source) > 1 && strings.Contains(source[0], "|") && tableRule().MatchString(source[1])
}

// tableEnd counts the lines of the table that source begins with. A row starts with a pipe if the headings do.
func tableEnd(source []string) int {
	framed := func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "|") }
	end := 2
	for end < len(source) && strings.Contains(source[end], "|") && framed(source[end]) == framed(source[0]) {
		end++
	}
	return end
}

// cells splits a row into at most limit cells. The last keeps any pipes that are left over.
func cells(row string, limit int) []string {
	row = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(row), "|"), "|")
	var split []string
	done := 0
	for _, at := range cellBorder().FindAllStringIndex(row, -1) {
		if row[at[0]:at[1]] == "|" && len(split) < limit-1 {
			split, done = append(split, strings.TrimSpace(row[done:at[0]])), at[1]
		}
	}
	return append(split, strings.TrimSpace(row[done:]))
}

// table draws a table at its natural width if that fits, and otherwise wraps its cells. When that
// would cut a heading or a word, each row becomes a list of its cells.
func (r Renderer) table(source []string) []string {
	columns := len(cells(source[1], maxColumns+1))
	if columns > maxColumns { // every row is filled out to that many cells
		return r.Text(strings.Join(source, "\n"))
	}
	var rows [][]styled
	widths, least := make([]int, columns), make([]int, columns)
	for n, line := range slices.Concat(source[:1], source[2:]) {
		row := slices.Repeat([]styled{parse("")}, columns)
		for i, cell := range cells(line, columns) {
			row[i] = r.inline("", cell, r.Theme.Text)
			widths[i] = max(widths[i], Width(row[i].text))
			if n == 0 {
				least[i] = max(widths[i], minColumn)
			}
			for word := range strings.FieldsSeq(row[i].text) {
				if Width(word) == len(word) { // wide scripts wrap anywhere
					least[i] = max(least[i], len(word))
				}
			}
		}
		rows = append(rows, row)
	}
	if !shrink(widths, least, r.Width-(3*columns-1)) {
		return r.records(rows)
	}
	return r.grid(rows, widths)
}

// shrink narrows the widest columns until all fit in room, and reports false if one would get less than its least.
func shrink(widths, least []int, room int) bool {
	for i := range widths {
		widths[i] = min(widths[i], proseWidth)
		room -= widths[i]
	}
	for ; room < 0; room++ {
		widest := -1
		for i, width := range widths {
			if width > least[i] && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return false
		}
		widths[widest]--
	}
	return true
}

func (r Renderer) grid(rows [][]styled, widths []int) []string {
	var lines, rule []string
	for _, row := range rows {
		wrapped, height := make([][]string, len(row)), 0
		for i, cell := range row {
			r.Width = widths[i]
			wrapped[i] = r.highlightAndWrap(cell)
			height = max(height, len(wrapped[i]))
		}
		for y := range height {
			parts := make([]string, len(row))
			for i, cell := range wrapped {
				if y < len(cell) {
					parts[i] = cell[y]
				}
				parts[i] = " " + parts[i] + spaces(widths[i]-Width(parts[i])+1)
			}
			lines = append(lines, strings.TrimRight(strings.Join(parts, r.Theme.Border.Render("│")), " "))
		}
	}
	for _, width := range widths {
		rule = append(rule, strings.Repeat("─", width+2))
	}
	return slices.Insert(lines, 1, r.Theme.Border.Render(strings.Join(rule, "┼")))
}

// records draws each row as lines of "heading: cell".
func (r Renderer) records(rows [][]styled) []string {
	var lines []string
	if len(rows) == 1 {
		for _, heading := range rows[0] {
			lines = append(lines, r.highlightAndWrap(heading)...)
		}
	}
	for n, row := range rows[1:] {
		if n > 0 {
			lines = append(lines, "")
		}
		for i, cell := range row {
			line := cell.slice(0, len(cell.text))
			if heading := rows[0][i].text; heading != "" {
				line = r.Theme.Strong.Render(heading) + ": " + line
			}
			lines = append(lines, r.Wrap(line)...)
		}
	}
	return lines
}
