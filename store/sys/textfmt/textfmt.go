// Package textfmt shortens text and words counts, for messages and lists.
package textfmt

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// OneLine replaces each run of white space in s with one space, and trims it.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// Head returns the first n characters of s.
func Head(s string, n int) string {
	for i := range s {
		if n <= 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// Shorten returns s if it has at most n characters, and otherwise n characters of which the last is an ellipsis.
func Shorten(s string, n int) string {
	if len(Head(s, n)) == len(s) {
		return s
	}
	return Head(s, n-1) + "…"
}

// Count returns n, with thousands separators, and the noun that agrees with it.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(int64(n)) + " " + many
}
