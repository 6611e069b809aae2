// Package passage cuts prose into pieces that are short enough to be about one thing.
package passage

import (
	"strings"
	"unicode/utf8"
)

// Size is the most bytes in a passage.
const Size = 600

// Split cuts text at the strongest break in the second half of each passage: a heading, a blank
// line, a line's end, a sentence's end or a space. No passage is blank.
func Split(text string) []string {
	var passages []string
	for text = strings.TrimSpace(text); text != ""; {
		end := cut(text)
		passages = append(passages, strings.TrimSpace(text[:end]))
		text = strings.TrimSpace(text[end:])
	}
	return passages
}

func cut(text string) int {
	if len(text) <= Size {
		return len(text)
	}
	const half = Size / 2
	for _, mark := range []string{"\n#", "\n\n", "\n", ". ", " "} {
		if at := strings.LastIndex(text[half:Size], mark); at >= 0 {
			return half + at + 1
		}
	}
	end := Size
	for end > Size-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
