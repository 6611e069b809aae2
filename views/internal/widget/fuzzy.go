package widget

import (
	"strings"
	"unicode/utf8"

	"github.com/sahilm/fuzzy"
)

// Match is a label that a fuzzy pattern matches.
type Match struct {
	Index  int      // of the label
	Ranges [][2]int // the matched letters, for [Highlight]
}

// Fuzzy returns the labels that hold the letters of pattern in order, best first. Spaces in the
// pattern are ignored, and an empty one matches every label, in their order.
func Fuzzy(pattern string, labels []string) []Match {
	var matches []Match
	if pattern = strings.Join(strings.Fields(pattern), ""); pattern == "" {
		for i := range labels {
			matches = append(matches, Match{Index: i})
		}
		return matches
	}
	for _, found := range fuzzy.Find(pattern, labels) {
		match := Match{Index: found.Index}
		for _, at := range found.MatchedIndexes {
			_, size := utf8.DecodeRuneInString(found.Str[at:])
			match.Ranges = append(match.Ranges, [2]int{at, at + size})
		}
		matches = append(matches, match)
	}
	return matches
}
