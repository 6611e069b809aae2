package widget

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"cairn/store/sys/lazy"
)

// linePrefix matches the start of a line that its wrapped lines are indented by: indentation, quote bars and a bullet.
var linePrefix = lazy.Regexp(`^([ │]*)((?:[•*+-]|\d{1,3}[.)]|\[[ ✓x]\]) )?`)

// wrap breaks a line into lines of at most width cells, at a space or between wide characters
// where it can, and anywhere where it must. Only the spaces at the breaks are lost.
func (s styled) wrap(width int) []string {
	text := strings.TrimRight(s.text, " ")
	if len(text) <= width {
		return []string{s.slice(0, len(text))}
	}
	m := linePrefix().FindStringSubmatch(text[:min(len(text), 128)])
	hang, start := s.slice(0, len(m[1]))+spaces(Width(m[2])), len(m[0])
	if Width(hang) > width/2 {
		hang, start = "", 0
	}
	end := breakPoint(text, start, width)
	lines := []string{s.slice(0, trimmedEnd(text, 0, end))}
	for room := width - Width(hang); ; {
		from := len(text) - len(strings.TrimLeft(text[end:], " "))
		if from == len(text) {
			return lines
		}
		end = from + breakPoint(text[from:], 0, room)
		lines = append(lines, hang+s.slice(from, trimmedEnd(text, from, end)))
	}
}

func trimmedEnd(text string, from, to int) int {
	return from + len(strings.TrimRight(text[from:to], " "))
}

// breakPoint returns how many bytes of text go on a line of width cells: more than skip, where no
// break is wanted, and always at least one character.
func breakPoint(text string, skip, width int) int {
	used, soft := 0, 0
	for i := 0; i < len(text); {
		size, cells := 1, 1
		if text[i] >= utf8.RuneSelf || i+1 < len(text) && text[i+1] >= utf8.RuneSelf {
			var cluster string
			cluster, cells = ansi.FirstGraphemeCluster(text[i:], ansi.GraphemeWidth)
			size = len(cluster)
		}
		if i > skip && (text[i] == ' ' || cells > 1 && !startsWithClosingMark(text[i:])) {
			soft = i
		}
		if used += cells; used > width && i > 0 {
			if soft > 0 {
				return soft
			}
			return i
		}
		i += size
	}
	return len(text)
}

// startsWithClosingMark reports whether text starts with CJK punctuation that should not begin a line.
func startsWithClosingMark(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return strings.ContainsRune("。，、；：！？）」』》", r)
}
