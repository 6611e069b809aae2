package widget

import (
	"cmp"
	"slices"
	"strings"

	"cairn/themes"
)

const (
	minTwoPanes  = 76  // columns; under this there is one pane, with no borders
	minRoomy     = 100 // columns; from here on there is space for details
	minListWidth = 42  // a list that cannot be read is no use, so the preview gives way
	maxListWidth = 56
)

// Frame lays out a tab: a header line, then a list beside a preview. On a narrow terminal it
// shows one of the two.
type Frame struct {
	Theme         *themes.Theme
	Width, Height int
	// Inside says that the preview has the focus, and so is the pane that a narrow frame shows.
	Inside bool
	// Solo gives the whole width to the pane that has the focus.
	Solo bool
}

// Pane is the content of one side of a [Frame]. Title and Note must be safe, single lines.
type Pane struct {
	Title string
	Note  string // in the lower right corner, such as how far the pane is scrolled
	Lines []string

	Columns string // the headings of the columns at the right end of the lines, drawn in the upper border
	Caption string // in the lower left corner; a narrow frame has no border there, and draws it on its last row
}

// Narrow reports whether the terminal has room for one pane only.
func (f Frame) Narrow() bool { return f.Width < minTwoPanes }

// Roomy reports whether the terminal has room for details, such as a second line in each row.
func (f Frame) Roomy() bool { return f.Width >= minRoomy }

// Cramped reports whether the list has room for little but its labels.
func (f Frame) Cramped() bool { return !f.Roomy() && !f.Single() }

// Single reports whether just one pane is shown.
func (f Frame) Single() bool { return f.Narrow() || f.Solo }

// Rows returns the number of lines that each pane holds.
func (f Frame) Rows() int {
	if f.Narrow() {
		return max(f.Height-2, 1)
	}
	return max(f.Height-3, 1)
}

// ListWidth returns the cells in a line of the list, its cursor included.
func (f Frame) ListWidth() int {
	switch {
	case f.Narrow():
		return f.Width - 1
	case f.Solo:
		return f.Width - 3
	default:
		return max(min(f.Width*42/100, maxListWidth), minListWidth) - 1
	}
}

// PreviewWidth returns the cells in a line of the preview.
func (f Frame) PreviewWidth() int {
	switch {
	case f.Narrow():
		return f.Width - 2
	case f.Solo:
		return f.Width - 4
	default:
		return f.Width - f.ListWidth() - 6
	}
}

// Renderer returns a renderer for the preview.
func (f Frame) Renderer() Renderer { return Renderer{Theme: f.Theme, Width: f.PreviewWidth()} }

// View draws the frame, in exactly Width by Height cells.
func (f Frame) View(header string, list, preview Pane) string {
	preview.Lines = Indent(" ", preview.Lines[:min(len(preview.Lines), f.Rows())])
	focused, firstZone := list, ListZone
	if f.Inside && f.Single() {
		focused, firstZone = preview, PreviewZone
	}
	var body []string
	switch {
	case f.Narrow():
		body = f.bare(focused)
	case f.Solo:
		body = f.box(focused, true, f.Width-2, f.Rows(), "╭│╰", "╮│╯")
	default:
		body = f.box(list, !f.Inside, f.ListWidth()+1, f.Rows(), "╭│╰", "┬│┴")
		for i, line := range f.box(preview, f.Inside, f.PreviewWidth()+2, f.Rows(), "", "╮│╯") {
			body[i] += Target{Zone: PreviewZone}.mark() + line
		}
	}
	lines := append([]string{Fit(header, f.Width)}, Indent(Target{Zone: firstZone}.mark(), body)...)
	return strings.Join(lines[:min(len(lines), max(f.Height, 1))], "\n")
}

// Side draws a pane that takes the frame's width, to stand beside another frame of the same height, under its header.
func (f Frame) Side(pane Pane) []string {
	return f.box(pane, false, f.Width-2, max(f.Height-3, 1), "╭│╰", "╮│╯")
}

// bare draws a pane under one rule, with no other border.
func (f Frame) bare(pane Pane) []string {
	corner, lines := cmp.Or(pane.Columns, pane.Note), Block(pane.Lines, f.Width, f.Rows())
	if pane.Caption != "" && len(lines) > 1 {
		lines[len(lines)-1] = f.lowerRule(pane, f.Width)
	}
	heading := f.label(Cut(pane.Title, f.Width-Width(corner)-8), true)
	if pane.Columns != "" {
		return append([]string{f.rule(heading, "", f.Width-Width(corner)-2) + f.note(corner)}, lines...)
	}
	return append([]string{f.rule(heading, f.note(corner), f.Width)}, lines...)
}

func (f Frame) lowerRule(pane Pane, width int) string {
	note := f.note(Cut(pane.Note, width-4))
	return f.rule(f.note(Cut(pane.Caption, width-Width(note)-5)), note, width)
}

// Header draws a page's header line: its title, and a styled note on the right.
func (f Frame) Header(title, note string) string {
	return " " + Spread(f.Theme.Selected.Render(title), note, f.Width-2)
}

// Empty draws, in place of the panes, a heading and paragraphs that say what belongs there.
func (f Frame) Empty(heading string, paragraphs ...string) string {
	r := Renderer{Theme: f.Theme, Width: min(f.Width-4, 68)}
	lines := r.Styled(heading, f.Theme.Selected)
	for _, paragraph := range paragraphs {
		lines = append(append(lines, ""), r.Markdown(paragraph)...)
	}
	above := make([]string, max(f.Height-len(lines), 0)/3)
	lines = slices.Concat(above, Indent(spaces((f.Width-r.Width)/2), lines))
	return strings.Join(Block(lines, f.Width, f.Height), "\n")
}

// Box draws a border round a pane's lines, for a dialog that is width cells wide in all.
func Box(theme *themes.Theme, pane Pane, width int) []string {
	bright := *theme
	bright.Border = theme.Muted // what lies behind a dialog has the usual border's colour
	return Frame{Theme: &bright}.box(pane, true, width-2, len(pane.Lines), "╭│╰", "╮│╯")
}

// box draws a pane between two rules. Left and right hold the top, middle and bottom of each side.
func (f Frame) box(pane Pane, focused bool, width, rows int, left, right string) []string {
	l, r := f.side(left), f.side(right)
	columns := f.note(pane.Columns)
	rest := width - Width(columns)
	lines := []string{l[0] + f.rule(f.label(Cut(pane.Title, rest-4), focused), "", rest) + columns + r[0]}
	for _, line := range Block(pane.Lines, width, rows) {
		lines = append(lines, l[1]+line+r[1])
	}
	return append(lines, l[2]+f.lowerRule(pane, width)+r[2])
}

func (f Frame) side(chars string) (side [3]string) {
	for i, r := range []rune(chars) {
		side[i] = f.Theme.Border.Render(string(r))
	}
	return side
}

// rule draws a horizontal line with a label near each end.
func (f Frame) rule(left, right string, width int) string {
	dash := func(n int) string { return f.Theme.Border.Render(strings.Repeat("─", max(n, 0))) }
	return Fit(dash(1)+left+dash(width-Width(left)-Width(right)-2)+right+dash(1), width)
}

func (f Frame) label(title string, focused bool) string {
	switch {
	case title == "":
		return ""
	case focused:
		return f.Theme.Selected.Render(" " + title + " ")
	default:
		return f.Theme.Muted.Render(" " + title + " ")
	}
}

func (f Frame) note(text string) string { return f.label(text, false) }
