package widget

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"

	"cairn/store/sys/lazy"
)

const codeSpan = "``.+?``|`[^`]+`"

// inlineSpan matches code, bold, italics or a link. Emphasis must start and end as a phrase does, which a glob does not.
var inlineSpan = lazy.Regexp(codeSpan +
	"|\\*\\*(?:" + codeSpan + "|[^\\s*`/.\\\\])(?:(?:" + codeSpan + "|[^*`])*?(?:" + codeSpan + "|[^\\s*`/\\\\]))??\\*\\*" +
	"|\\*\\pL[^*`]*[\\pL.!?]\\*" +
	"|\\[[^][`*]+\\]\\([^\\s()]+\\)")

// inline styles one line of Markdown, after a prefix. The only marks that it removes are the backticks of code and
// the double stars of bold, and only where they stand apart from the words around them.
func (r Renderer) inline(prefix, line string, style lipgloss.Style) styled {
	if len(line) > maxMarkup {
		return styled{prefix + line, []run{{codes: styleCodes(style)}}}
	}
	var text strings.Builder
	var runs []run
	add := func(s string, style lipgloss.Style) {
		if s != "" || runs == nil {
			runs = append(runs, run{text.Len(), styleCodes(style)})
			text.WriteString(s)
		}
	}
	add(prefix, style)
	r.spans(line, style, add)
	return styled{text.String(), runs}
}

// spans passes each stretch of a line to add, with its style.
func (r Renderer) spans(line string, style lipgloss.Style, add func(string, lipgloss.Style)) {
	done := 0
	for _, at := range inlineSpan().FindAllStringIndex(line, -1) {
		add(line[done:at[0]], style)
		done = at[1]
		span, apart := line[at[0]:at[1]], standsApart(line[:at[0]], line[at[1]:])
		switch {
		case span[0] == '`':
			if apart && r.Theme.ColorsCode() {
				marks := 1
				if span[1] == '`' {
					marks = 2
				}
				span = span[marks : len(span)-marks]
			}
			add(span, r.Theme.Warning)
		case !apart:
			add(span, style)
		case span[0] == '[':
			target := strings.Index(span, "](") + 1
			add(span[:target], r.Theme.Accent)
			add(span[target:], r.Theme.Muted)
		case span[1] == '*':
			r.spans(span[2:len(span)-2], style.Bold(true), add)
		default:
			add(span, style.Italic(true)) // the stars stay, since *draft* may be a glob
		}
	}
	add(line[done:], style)
}

// standsApart reports whether the text on both sides of a span ends a word there: with a space,
// with the punctuation of a sentence, or with a script that is written without spaces.
func standsApart(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, `(["'`))
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, `)]"'.,:;!?`))
	return endsWord(last) && endsWord(next)
}

func endsWord(r rune) bool {
	return r == ' ' || r >= utf8.RuneSelf && !unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}
