package fts

import (
	"cmp"
	"slices"
)

// Matcher evaluates a query in Go, folding case and accents as the word index does. The zero value matches nothing. It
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
		compiled := compiledClause{all: compileAll(clause.All)}
		for _, terms := range clause.None {
			compiled.none = append(compiled.none, compileAll(terms))
		}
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
// order, and matches that overlap or touch are one range.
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
