package themes

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// escapeSequence matches a whole control sequence or control string. One that is never closed does
// not match, so that a stray ESC cannot hide the text after it.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]` +
		`|(?:\x1b[\]PX^_]|[\x{90}\x{9d}])[^\x07\x1b\x{9c}\n]*(?:\x07|\x1b\\|\x{9c})` +
		`|\x1b[()][0-9A-B]`)
})

// Plain makes stored text safe to print. Escape sequences, control characters and the marks that
// reorder text are removed, every kind of line break becomes "\n", and bytes that are not UTF-8
// become U+FFFD. Tabs stay.
func Plain(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isUnsafe) {
		return s
	}
	s = escapeSequence().ReplaceAllString(strings.ToValidUTF8(s, "\ufffd"), "")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r', r == '\u2028', r == '\u2029':
			return '\n'
		case isUnsafe(r):
			return -1
		default:
			return r
		}
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Line is [Plain] for a single line: each run of white space becomes one space.
func Line(s string) string { return strings.Join(strings.Fields(Plain(s)), " ") }

func isUnsafe(r rune) bool {
	if r < '\u2028' {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return r <= '\u202e' || // line separators, and embeddings and overrides of direction
		'\u2066' <= r && r <= '\u2069' || // isolates of direction
		'\ufdd0' <= r && r <= '\ufdef' || // noncharacters, which renderers may use as markers
		r == '\ufeff'
}
