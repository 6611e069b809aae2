package widget

import (
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

var (
	fenceOpening = lazy.Regexp("^( *)(`{3,}|~{3,}) *(([^`\\s]*)[^`]*)$")
	headingLine  = lazy.Regexp(`^ {0,3}#{1,6} +\S`)
	ruleLine     = lazy.Regexp(`^-{3,} *$`)
	quoteMarks   = lazy.Regexp(`^ *(?:>(?: |$))+`)
	bulletLine   = lazy.Regexp(`^( *)[-*]( +\S.*)`)
	// signedLine matches a line of a diff or a crontab, where a leading - or * is no bullet.
	signedLine = lazy.Regexp(`^ *(?:\+ |\* (?:[\d*/,-]+ ){4})`)
)

// Markdown styles a document line by line, with syntax colours in its fenced code.
//
// It is no CommonMark renderer, because what people and agents write is full of paths, globs and tags that
// CommonMark reads as markup and removes. Escapes, entities, HTML, links and list numbers are shown as stored.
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

// nextBlock draws the fenced code, table, heading or paragraph that source begins with.
func (r Renderer) nextBlock(source []string) (lines, rest []string) {
	first := source[0]
	if m := fenceOpening().FindStringSubmatch(first); m != nil {
		return r.fence(source[1:], m[1], m[2], strings.TrimSpace(m[3]), m[4])
	}
	switch {
	case strings.TrimSpace(first) == "":
		return nil, source[1:]
	case headingLine().MatchString(first):
		return r.highlightAndWrap(r.inline("", strings.TrimSpace(first), r.Theme.Accent.Bold(true))), source[1:]
	case startsTable(source):
		end := tableEnd(source)
		return r.table(source[:end]), source[end:]
	}
	end := 1
	for end < len(source) && !startsBlock(source[end:]) {
		end++
	}
	return r.paragraph(source[:end]), source[end:]
}

func startsBlock(source []string) bool {
	line := source[0]
	return strings.TrimSpace(line) == "" || headingLine().MatchString(line) || fenceOpening().MatchString(line) || startsTable(source)
}

// paragraph draws lines of prose, lists and quotations.
func (r Renderer) paragraph(source []string) []string {
	bullets := !slices.ContainsFunc(source, signedLine().MatchString)
	var lines []string
	for _, line := range source {
		if ruleLine().MatchString(line) {
			lines = append(lines, r.Styled("────────", r.Theme.Border)...)
			continue
		}
		style, quote := r.Theme.Text, quoteMarks().FindString(line)
		if quote != "" {
			style, line = r.Theme.Muted, line[len(quote):]
		}
		if bullets {
			line = bulletLine().ReplaceAllString(line, "$1•$2")
		}
		lines = append(lines, r.highlightAndWrap(r.inline(strings.ReplaceAll(quote, ">", "│"), line, style))...)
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
