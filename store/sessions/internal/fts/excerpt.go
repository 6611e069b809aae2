package fts

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	excerptRunes = 160 // the most that an excerpt takes from its text
	leadRunes    = 24  // how much of that comes before the match: a narrow list must still show it
	nearBytes    = 120 // how far after a match another counts as shown with it
	placesTried  = 16  // for each term
)

// Locate returns where in s to cut an excerpt: at the earliest match that has the most wanted terms
// close after it. It returns false if s has no match.
func (m Matcher) Locate(s string) (int, bool) {
	best, most := 0, 0
	for _, p := range m.wanted {
		tried := 0
		for start, end := range p.matches(s) {
			near := max(1, m.termsIn(s[start:min(len(s), end+nearBytes)]))
			if near > most || near == most && start < best {
				best, most = start, near
			}
			if tried++; near == len(m.wanted) || tried == placesTried {
				break
			}
		}
	}
	return best, most > 0
}

func (m Matcher) termsIn(s string) int {
	n := 0
	for _, p := range m.wanted {
		if p.in(s) {
			n++
		}
	}
	return n
}

// Excerpt returns one line of s from a little before the byte at, with "…" where it was cut. It cuts
// between words if it can.
func Excerpt(s string, at int) string {
	start := at
	for range leadRunes {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	if n := strings.IndexFunc(s[start:at], unicode.IsSpace); start > 0 && n >= 0 {
		start += n
	}
	end, space := start, 0
	for n := 0; n < excerptRunes && end < len(s); n++ {
		r, size := utf8.DecodeRuneInString(s[end:])
		if unicode.IsSpace(r) && n > excerptRunes-leadRunes {
			space = end
		}
		end += size
	}
	if end < len(s) && space > 0 {
		end = space
	}
	line := strings.Join(strings.Fields(strings.ToValidUTF8(s[start:end], "\uFFFD")), " ")
	if strings.TrimSpace(s[:start]) != "" {
		line = "…" + line
	}
	if strings.TrimSpace(s[end:]) != "" {
		line += "…"
	}
	return line
}
