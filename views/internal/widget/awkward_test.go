package widget

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

func repeated(head, unit string) func(int) string {
	return func(size int) string { return head + strings.Repeat(unit, size/len(unit)) }
}

func staircase(step, item string) func(int) string {
	return func(size int) string {
		var text strings.Builder
		for depth := 0; text.Len() < size; depth++ {
			text.WriteString(strings.Repeat(step, depth) + item + "\n")
		}
		return text.String()
	}
}

// awkward makes texts of about a given size that are hard to draw.
var awkward = map[string]func(size int) string{
	"one word":        repeated("", "a"),
	"one line":        repeated("", "word "),
	"combining marks": repeated("e", "\u0301"),
	"stars":           repeated("", "*a "),
	"closing stars":   repeated("", "*a_ "),
	"nested emphasis": func(n int) string { return repeated("", "*a _b ")(n/2) + repeated("", "b_ a* ")(n/2) },
	"brackets":        repeated("a", "["),
	"open links":      repeated("", "[a]("),
	"backticks":       staircase("`", " a"),
	"items":           repeated("", "- a\n"),
	"numbered items":  repeated("", "1. a\n"),
	"indented list":   staircase("  ", "- a"),
	"quotes":          staircase(">", " a"),
	"table rows":      repeated("a|b\n-|-\n", "a|b\n"),
	"table columns":   func(n int) string { return strings.Repeat(repeated("", "-|")(n/4)+"\n", 4) },
	"open fence":      repeated("```go\n", "/* \""),
	"many fences":     repeated("", "```go\na\n```\n"),
}

// BenchmarkAwkwardMarkdown reports how many times longer four times the text takes to draw.
func BenchmarkAwkwardMarkdown(b *testing.B) {
	r := Renderer{Theme: dark, Width: 80}
	for _, name := range slices.Sorted(maps.Keys(awkward)) {
		b.Run(name, func(b *testing.B) {
			texts := []string{awkward[name](4 << 10), awkward[name](16 << 10)}
			var spent [2]time.Duration
			for b.Loop() {
				for i, text := range texts {
					start := time.Now()
					r.Markdown(text)
					spent[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-for-4x")
		})
	}
}

func TestMarkdownPastALimitIsShownAsItWasWritten(t *testing.T) {
	r := Renderer{Theme: dark, Width: 80}
	for _, text := range []string{awkward["table columns"](1000), repeated("", "**a** ")(maxMarkup + 10)} {
		if got := r.Markdown(text); squeezed(visible(got)) != squeezed(text) {
			t.Errorf("%.40q was drawn as %.80q", text, visible(got))
		}
	}
}

func TestOnlyLongCodeRunsOutOfTimeToBeColoured(t *testing.T) {
	for size, want := range map[int]bool{100: true, 2 * quickCode: false} {
		if _, ok := tokenise(lexerFor("go"), repeated("", "a := 1\n")(size), -1); ok != want {
			t.Errorf("%d bytes were coloured: %t", size, ok)
		}
	}
}
