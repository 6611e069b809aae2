package widget

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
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
	words := strings.Fields(strings.ToLower(pattern))
	if pattern = strings.Join(words, ""); pattern == "" {
		for i := range labels {
			matches = append(matches, Match{Index: i})
		}
		return matches
	}
	all := fuzzy.Find(pattern, labels)
	slices.SortStableFunc(all, func(a, b fuzzy.Match) int { return cmp.Compare(wordStarts(b.Str, words), wordStarts(a.Str, words)) })
	for _, found := range all {
		match := Match{Index: found.Index}
		for _, at := range found.MatchedIndexes {
			_, size := utf8.DecodeRuneInString(found.Str[at:])
			match.Ranges = append(match.Ranges, [2]int{at, at + size})
		}
		matches = append(matches, match)
	}
	return matches
}

// wordStarts counts the words that begin a word of label. The library's own score favours short
// labels, and would put "Turn" before "Undo the change" for "un".
func wordStarts(label string, words []string) (count int) {
	label = strings.ToLower(label)
	for _, word := range words {
		before, _, found := strings.Cut(label, word)
		if last, _ := utf8.DecodeLastRuneInString(before); found && !unicode.IsLetter(last) {
			count++
		}
	}
	return count
}
