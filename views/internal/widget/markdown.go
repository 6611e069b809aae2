package widget

import (
	"strings"

	"github.com/charmbracelet/glamour"

	"cairn/store/sys/lazy"
)

var fenceOpening = lazy.Regexp("^( *)(`{3,}|~{3,}) *(([^`\\s]*)[^`]*)$")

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
		return r.fence(source[1:], m[1], m[2], strings.TrimSpace(m[3]), m[4])
	}
	if startsTable(source) {
		end := tableEnd(source)
		return r.table(source[:end]), source[end:]
	}
	end := 1
	for end < len(source) && !startsBlock(source[end:]) {
		end++
	}
	return r.prose(strings.Join(source[:end], "\n")), source[end:]
}

func startsBlock(source []string) bool {
	return strings.HasPrefix(source[0], "## ") || fenceOpening().MatchString(source[0]) || startsTable(source)
}

// prose draws text that has no fenced code or table. It is shown plain if it is too long, or if glamour loses any of it.
func (r Renderer) prose(text string) []string {
	if len(text) <= maxMarkup {
		if drawn, ok := r.glamour(escapeProse(text), 0); ok {
			return r.wrapDrawn(drawn)
		}
	}
	return r.Text(text)
}

// glamour draws escaped Markdown, and reports whether all of its text came through. Its own wrapping pads
// every line and leaves long words and CJK text unbroken, so only a table is given a width.
func (r Renderer) glamour(escaped string, width int) (drawn []styled, ok bool) {
	term, err := glamour.NewTermRenderer(r.Theme.Glamour(), glamour.WithWordWrap(width),
		glamour.WithPreservedNewLines(), glamour.WithInlineTableLinks(true))
	if err != nil {
		return nil, false
	}
	out, err := term.Render(escaped)
	if err != nil || !keepsText(escaped, parse(out).text) {
		return nil, false
	}
	for line := range strings.SplitSeq(strings.Map(unescapeRune, out), "\n") {
		drawn = append(drawn, parse(line))
	}
	return drawn, true
}

// wrapDrawn wraps the lines that glamour drew, and leaves one blank line between blocks.
func (r Renderer) wrapDrawn(drawn []styled) []string {
	var lines []string
	gap := false
	for _, line := range drawn {
		if strings.TrimSpace(line.text) == "" {
			gap = len(lines) > 0
			continue
		}
		if gap {
			lines, gap = append(lines, ""), false
		}
		lines = append(lines, r.highlightAndWrap(line)...)
	}
	return lines
}

// fence draws fenced code. What follows the opening marks is shown too, unless it only names a language.
func (r Renderer) fence(source []string, indent, marks, info, language string) (lines, rest []string) {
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
	if info != language || strings.ContainsAny(info, `./\:=<{`) {
		lines = r.Styled(info, r.Theme.Muted)
	}
	return Indent(gutter, append(lines, r.Code(strings.Join(code, "\n"), language)...)), source
}
