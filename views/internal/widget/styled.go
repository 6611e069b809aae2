package widget

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
)

const reset = "\x1b[0m"

// styled is a line taken apart into its text and its styling. Matching and wrapping work on the
// text, so a match may cross styles and line ends, and each wrapped line stands on its own.
type styled struct {
	text string
	runs []run // in order; the first starts at 0
}

// run is a stretch of one style, which lasts until the next run.
type run struct {
	start int
	codes string
}

// parse takes apart a line whose only escape sequences are colours and attributes.
func parse(line string) styled {
	if !strings.Contains(line, "\x1b") {
		return styled{line, []run{{}}}
	}
	var text strings.Builder
	runs, codes := []run{{}}, ""
	for line != "" {
		before, rest, _ := strings.Cut(line, "\x1b[")
		if before != "" && codes != runs[len(runs)-1].codes {
			runs = append(runs, run{text.Len(), codes})
		}
		text.WriteString(before)
		var params string
		if params, line, _ = strings.Cut(rest, "m"); params == "" || params == "0" {
			codes = ""
		} else {
			codes += "\x1b[" + params + "m"
		}
	}
	return styled{text.String(), runs}
}

// at returns the index of the run that covers a byte offset.
func (s styled) at(offset int) int {
	next, _ := slices.BinarySearchFunc(s.runs, offset+1, func(r run, target int) int { return cmp.Compare(r.start, target) })
	return next - 1
}

// mark restyles byte ranges of the text, which must be in order.
func (s styled) mark(ranges [][2]int, codes string) styled {
	var runs []run
	done, next := 0, 0
	for _, r := range ranges {
		from, to := max(r[0], done), min(r[1], len(s.text))
		if from >= to {
			continue
		}
		for ; next < len(s.runs) && s.runs[next].start <= from; next++ {
			runs = append(runs, s.runs[next])
		}
		next = s.at(to) + 1
		runs = append(runs, run{from, codes}, run{to, s.runs[next-1].codes})
		done = to
	}
	return styled{s.text, append(runs, s.runs[next:]...)}
}

// slice returns a byte range of the text with its escape codes.
func (s styled) slice(from, to int) string {
	var out strings.Builder
	for i := s.at(from); from < to; i++ {
		end := to
		if i+1 < len(s.runs) {
			end = min(end, s.runs[i+1].start)
		}
		if codes := s.runs[i].codes; codes != "" && end > from {
			out.WriteString(codes + s.text[from:end] + reset)
		} else {
			out.WriteString(s.text[from:end])
		}
		from = end
	}
	return out.String()
}

// styleCodes returns the escape codes that turn a style on.
func styleCodes(style lipgloss.Style) string {
	codes, _, _ := strings.Cut(style.Render("x"), "x")
	return codes
}

// Highlight restyles byte ranges of a line's visible text. The ranges must be in order.
func Highlight(line string, ranges [][2]int, style lipgloss.Style) string {
	s := parse(line).mark(ranges, styleCodes(style))
	return s.slice(0, len(s.text))
}
