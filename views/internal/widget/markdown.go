package widget

import (
	"slices"
	"strings"

	"github.com/charmbracelet/glamour"

	"cairn/store/sys/lazy"
)

var (
	fenceOpening = lazy.Regexp("^( *)(`{3,}|~{3,}) *([^`\\s]*)[^`]*$")
	tableRule    = lazy.Regexp(`^ *\|? *:?-+:? *(\| *:?-+:? *)+\|? *$`)
	// tooDeep matches unreasonably deep nesting, and that glamour is very slow to draw.
	tooDeep = lazy.Regexp(`(?m)^(?: *(?:>|[-*+] |\d+[.)] )){9}|^ {40,}(?:>|[-*+] |\d+[.)] )`)
	// notEmphasis matches the marks in __init__.py and 2*3*4.
	notEmphasis = lazy.Regexp(`__\w+__|\w(?:\*\w+)+`)
)

// glamour drops <text> as HTML, and decodes entities, which could spell an escape code. So these
// characters pass through it as noncharacters, which [themes.Plain] has removed from the text.
var (
	hideHTML      = strings.NewReplacer("<", "\ufdd0", "&", "\ufdd1")
	hideEmphasis  = strings.NewReplacer("_", "\ufdd2", "*", "\ufdd3")
	restoreHidden = strings.NewReplacer("\ufdd0", "<", "\ufdd1", "&", "\ufdd2", "_", "\ufdd3", "*")
)

// Markdown draws a document through glamour, with syntax colours in its fenced code.
func (r Renderer) Markdown(source string) []string {
	r.Width = min(r.Width, proseWidth)
	var lines, block []string
	for rest := strings.Split(printable(source), "\n"); len(rest) > 0; {
		if block, rest = r.nextBlock(rest); len(lines) > 0 && len(block) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, block...)
	}
	return lines
}

// nextBlock draws the fenced code, table or stretch of prose that source begins with.
func (r Renderer) nextBlock(source []string) (lines, rest []string) {
	if m := fenceOpening().FindStringSubmatch(source[0]); m != nil {
		return r.fence(source[1:], m[1], m[2], m[3])
	}
	end := 1
	if startsTable(source) {
		for end < len(source) && strings.Contains(source[end], "|") {
			end++
		}
		return r.table(source[:end]), source[end:]
	}
	for end < len(source) && !startsBlock(source[end:]) {
		end++
	}
	return r.glamour(source[:end], 0), source[end:]
}

func startsTable(source []string) bool {
	return len(source) > 1 && strings.Contains(source[0], "|") && tableRule().MatchString(source[1])
}

func startsBlock(source []string) bool {
	return strings.HasPrefix(source[0], "## ") || fenceOpening().MatchString(source[0]) || startsTable(source)
}

func (r Renderer) fence(source []string, indent, marks, language string) (lines, rest []string) {
	var code []string
	for len(source) > 0 {
		line := source[0]
		source = source[1:]
		if bare := strings.TrimSpace(line); len(bare) >= len(marks) && strings.Trim(bare, marks[:1]) == "" {
			break
		}
		code = append(code, strings.TrimPrefix(line, indent))
	}
	gutter := spaces(min(len(indent), r.Width/8)) + r.Theme.Border.Render("│") + " "
	r.Width -= Width(gutter)
	return Indent(gutter, r.Code(strings.Join(code, "\n"), language)), source
}

// table draws a table at its natural width if that fits, and otherwise wraps its cells. When that
// would cut a heading or leave too little of a column, each row becomes a list of its cells.
func (r Renderer) table(source []string) []string {
	const minColumn, maxColumns = 9, 64
	if strings.Count(source[1], "|") > maxColumns+1 { // every row is filled out to that many cells
		return r.Text(strings.Join(source, "\n"))
	}
	unwrapped := r
	unwrapped.Width = proseWidth * 10
	natural := unwrapped.glamour(source, 0)
	if !slices.ContainsFunc(natural, func(line string) bool { return Width(line) > r.Width }) {
		return natural
	}
	headings := cells(source[0])
	if len(headings)*minColumn <= r.Width {
		wrapped := r.glamour(source, r.Width)
		if len(wrapped) > 0 && slices.Equal(strings.Fields(parse(wrapped[0]).text), strings.Fields(parse(natural[0]).text)) {
			return wrapped
		}
	}
	var records []string
	for _, row := range source[2:] {
		for i, cell := range cells(row) {
			if i < len(headings) && headings[i] != "" {
				cell = "**" + strings.Trim(headings[i], "*") + "**: " + cell
			}
			records = append(records, cell)
		}
		records = append(records, "")
	}
	if len(records) == 0 {
		records = headings
	}
	return r.glamour(records, 0)
}

func cells(row string) []string {
	row = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(strings.ReplaceAll(row, `\|`, "\x00")), "|"), "|")
	split := strings.Split(row, "|")
	for i, cell := range split {
		split[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return split
}

// glamour draws Markdown that has no fenced code. Its own wrapping pads every line and leaves long
// words and CJK text unbroken, so only a table is given a width.
func (r Renderer) glamour(source []string, width int) []string {
	text := strings.Join(source, "\n")
	if len(text) > maxMarkup || tooDeep().MatchString(text) {
		return r.Text(text)
	}
	term, err := glamour.NewTermRenderer(r.Theme.Glamour(), glamour.WithWordWrap(width),
		glamour.WithPreservedNewLines(), glamour.WithInlineTableLinks(true))
	if err != nil {
		return r.Text(text)
	}
	drawn, err := term.Render(notEmphasis().ReplaceAllStringFunc(hideHTML.Replace(text), hideEmphasis.Replace))
	if err != nil {
		return r.Text(text)
	}
	var lines []string
	gap := false
	for line := range strings.SplitSeq(restoreHidden.Replace(drawn), "\n") {
		parsed := parse(line)
		if strings.TrimSpace(parsed.text) == "" {
			gap = len(lines) > 0
			continue
		}
		if gap {
			lines, gap = append(lines, ""), false
		}
		lines = append(lines, r.highlightAndWrap(parsed)...)
	}
	return lines
}
