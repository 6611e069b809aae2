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
	text, columns := strings.Join(source, "\n"), len(cells(source[1], maxColumns+1))
	if len(text) > maxMarkup || columns > maxColumns { // every row is filled out to that many cells
		return r.Text(text)
	}
	var rows []string
	for _, line := range source {
		row := make([]string, columns)
		for i, cell := range cells(line, columns) {
			row[i] = escapeInline(cell)
		}
		rows = append(rows, "| "+strings.Join(row, " | ")+" |")
	}
	rows[1] = strings.Repeat("|-", columns) + "|" // no alignment, since glamour cuts a heading that is set to the right
	escaped := strings.Join(rows, "\n")
	natural, ok := r.glamour(escaped, 0)
	if ok && !slices.ContainsFunc(natural, func(line styled) bool { return Width(strings.TrimRight(line.text, " ")) > r.Width }) {
		return r.wrapDrawn(natural)
	}
	if ok && columns*minColumn <= r.Width {
		if wrapped, ok := r.glamour(escaped, r.Width); ok && slices.Equal(sortedWords(wrapped), sortedWords(natural)) {
			return r.wrapDrawn(wrapped)
		}
	}
	return r.prose(records(cells(source[0], columns), source[2:]))
}

// sortedWords lists the words of a drawn table, without its borders.
func sortedWords(drawn []styled) []string {
	var words []string
	for _, line := range drawn {
		words = append(words, strings.FieldsFunc(line.text, func(r rune) bool { return strings.ContainsRune(" │─┼", r) })...)
	}
	slices.Sort(words)
	return words
}

// records rewrites each row as lines of "heading: cell".
func records(headings, rows []string) string {
	if len(rows) == 0 {
		return strings.Join(headings, "\n")
	}
	var out strings.Builder
	for _, row := range rows {
		for i, cell := range cells(row, len(headings)) {
			if heading := headings[i]; heading != "" {
				if bold := "**" + heading + "**"; inlineSpan().FindString(bold) == bold {
					heading = bold
				}
				cell = heading + ": " + cell
			}
			out.WriteString(cell + "\n")
		}
		out.WriteString("\n")
	}
	return out.String()
}
