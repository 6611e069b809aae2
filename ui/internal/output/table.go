package output

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cairn/themes"
)

const (
	columnGap      = "  "
	minColumnWidth = 8 // a column is not cut to less than this
)

// Column is the heading and the layout of one column of a [Table].
type Column struct {
	Name  string
	Right bool // align to the right, as for numbers
	Whole bool // never cut, as for an id that will be copied
}

// Table is rows of text under headings. Each cell is made safe and put on one line.
type Table struct {
	Columns []Column
	Rows    [][]string // as many cells each as there are columns
	Empty   string     // printed on standard error when there are no rows
}

// Table prints result, or for a person the table, aligned. Only on a terminal is it cut to fit.
func (p *Printer) Table(result any, table Table) error {
	if len(table.Rows) == 0 && table.Empty != "" {
		p.Notef("%s", p.NextStep(table.Empty))
	}
	return p.Styled(result, func() string { return table.render(p.Width()) })
}

// render lays the table out in at most limit cells a line, or in full if limit is 0.
func (t Table) render(limit int) string {
	if len(t.Rows) == 0 {
		return ""
	}
	rows, widths := t.cells()
	if limit > 0 {
		widths = t.fit(widths, limit)
	}
	var text strings.Builder
	for _, row := range rows {
		for i, width := range widths {
			cell := ansi.Truncate(row[i], width, "…")
			padding := strings.Repeat(" ", max(0, width-ansi.StringWidth(cell)))
			if t.Columns[i].Right {
				row[i] = padding + cell
			} else {
				row[i] = cell + padding
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(row[:len(widths)], columnGap), " "))
		text.WriteByte('\n')
	}
	return text.String()
}

// cells returns the headings and the rows as they will be shown, and the width of each column.
func (t Table) cells() (rows [][]string, widths []int) {
	headings := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		headings[i] = column.Name
	}
	widths = make([]int, len(t.Columns))
	for _, stored := range slices.Concat([][]string{headings}, t.Rows) {
		row := make([]string, len(t.Columns))
		for i, cell := range stored[:min(len(stored), len(row))] {
			row[i] = themes.Line(cell)
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
		rows = append(rows, row)
	}
	return rows, widths
}

// fit narrows the widest columns until a line fits in limit. Where that is not enough, it drops
// columns from the right.
func (t Table) fit(natural []int, limit int) []int {
	widths := slices.Clone(natural)
	excess := len(columnGap)*(len(widths)-1) - limit
	for _, width := range widths {
		excess += width
	}
	for ; excess > 0; excess-- {
		widest := -1
		for i, width := range widths {
			if !t.Columns[i].Whole && width > minColumnWidth && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		switch {
		case widest >= 0:
			widths[widest]--
		case len(widths) > 1:
			return t.fit(natural[:len(natural)-1], limit)
		}
	}
	return widths
}
