package fts

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/sessions/internal/conv"
)

// Matcher evaluates a query in Go, whatever the case and Latin accents. The zero value matches nothing. It
// is safe for concurrent use.
type Matcher struct {
	clauses []compiledClause
	wanted  []pattern
}

type compiledClause struct {
	all  []pattern
	none [][]pattern
}

// Matcher compiles e.
func (e Expr) Matcher() Matcher {
	var m Matcher
	for _, clause := range e {
		compiled := compiledClause{all: compileAll(clause.All), none: conv.Map(clause.None, compileAll)}
		m.clauses = append(m.clauses, compiled)
		m.wanted = append(m.wanted, compiled.all...)
	}
	return m
}

// compileAll compiles terms that must all be found. As in FTS5, one with no word in it counts only
// if there is nothing else.
func compileAll(terms []Term) []pattern {
	var words, signs []pattern
	for _, term := range terms {
		if p := compile(term); p.within && !term.Substring {
			signs = append(signs, p)
		} else {
			words = append(words, p)
		}
	}
	if len(words) == 0 {
		return signs
	}
	return words
}

// Matches reports whether the query matches a message made of these fields.
func (m Matcher) Matches(fields ...string) bool {
	hasAll := func(patterns []pattern) bool {
		return !slices.ContainsFunc(patterns, func(p pattern) bool { return !slices.ContainsFunc(fields, p.in) })
	}
	return slices.ContainsFunc(m.clauses, func(c compiledClause) bool {
		return hasAll(c.all) && !slices.ContainsFunc(c.none, hasAll)
	})
}

// Ranges returns the start and end, in bytes, of each match of a wanted term in s. They are in
// order, and matches that overlap or touch are one range. Terms after a NOT do not match.
func (m Matcher) Ranges(s string) [][2]int {
	var found [][2]int
	for _, p := range m.wanted {
		for start, end := range p.matches(s) {
			found = append(found, [2]int{start, end})
		}
	}
	slices.SortFunc(found, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	merged := found[:0]
	for _, r := range found {
		if n := len(merged) - 1; n >= 0 && r[0] <= merged[n][1] {
			merged[n][1] = max(merged[n][1], r[1])
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// Mark returns s with each match replaced by what mark makes of it.
func (m Matcher) Mark(s string, mark func(match string) string) string {
	var b strings.Builder
	done := 0
	for _, r := range m.Ranges(s) {
		b.WriteString(s[done:r[0]] + mark(s[r[0]:r[1]]))
		done = r[1]
	}
	return b.String() + s[done:]
}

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
			near := max(1, m.Count(s[start:min(len(s), end+nearBytes)]))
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

// Count returns how many of the wanted terms s has.
func (m Matcher) Count(s string) int {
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
