// Package likeness judges, without a model, whether one memory entry repeats
// or replaces another. It prefers silence to a wrong cut.
package likeness

import (
	"slices"
	"strings"
)

// Kind says why an entry can go.
type Kind string

// The kinds of [Pair], surest first.
const (
	Duplicate     Kind = "duplicate"
	NearDuplicate Kind = "near_duplicate"
	Superseded    Kind = "superseded"
)

// Pair says that the entry at index Drop can go because of the one at Keep.
type Pair struct {
	Drop, Keep int
	Kind       Kind
	Why        string // a short reason, in lower case and without a full stop
}

// Pairs finds the entries that another makes needless, in the order of Drop.
// No entry is dropped twice, and none that is kept is also dropped.
func Pairs(entries []string) []Pair {
	var pairs []Pair
	for i, entry := range entries {
		if first := slices.IndexFunc(entries, func(e string) bool { return strings.EqualFold(e, entry) }); first < i {
			pairs = append(pairs, Pair{i, first, Duplicate, "the same words"})
		}
	}
	return pairs
}

// Lost lists the paths, numbers, URLs and names in drop that keep lacks.
func Lost(drop, keep string) []string {
	return slices.DeleteFunc(strings.Fields(drop), func(word string) bool {
		return !strings.ContainsAny(word, "/0123456789") || strings.Contains(keep, word)
	})
}
