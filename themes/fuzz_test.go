package themes

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzPlainLeavesNothingThatSteersATerminal(f *testing.F) {
	for _, seed := range []string{"a\tb\r\n", "\x1b[2J\x1b]0;x\a", "\x1b\x1b[0m[2J", "\xc2\x00\x9b1m", "\u202eabc\u2066", "\x1bP open"} {
		f.Add(seed)
	}
	steers := func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= '\u2028' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := Plain(text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, steers) || Plain(got) != got || strings.ContainsAny(Line(text), "\n\t") {
			t.Fatalf("got %q", got)
		}
		if end := Plain(text + "\nend"); !strings.HasSuffix(end, "\nend") {
			t.Fatalf("the next line was swallowed: %q", end)
		}
	})
}
