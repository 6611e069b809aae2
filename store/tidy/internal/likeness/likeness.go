// Package likeness decides, without a model, whether one memory entry repeats or replaces another. It prefers missing
// a pair to dropping a fact: shared words only make two entries candidates. Both are kept if they seem to be about
// different things, if they disagree without saying which is newer, or if either has a word that the match does not
// explain.
package likeness

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Kind says why an entry can go.
type Kind string

// The kinds of [Pair].
const (
	Duplicate     Kind = "duplicate"      // the same but for case, spacing and punctuation
	NearDuplicate Kind = "near_duplicate" // reworded, or contained in the other
	Superseded    Kind = "superseded"     // the other reports a change to it
)

// Pair says that the entry at index Drop can go because of the one at Keep.
type Pair struct {
	Drop, Keep int
	Kind       Kind
	Why        string // a short reason, in lower case and without a full stop
}

// MaxEntries is how many entries, the last of a file, are compared each with each.
const MaxEntries = 1000

// Pairs finds the entries that another makes redundant, ordered by Drop. No entry is dropped twice, and none is both
// kept and dropped.
func Pairs(entries []string) []Pair {
	texts := make([]*text, len(entries))
	first := max(len(entries)-MaxEntries, 0)
	for i := first; i < len(entries); i++ {
		texts[i] = parse(entries[i])
	}
	var found []Pair
	losses := make([]int, len(entries))
	for j := range texts {
		for i := first; i < j; i++ {
			if p, ok := compare(texts, i, j); ok && safeToDrop(p.Kind, texts[p.Keep], texts[p.Drop]) {
				found = append(found, p)
				losses[p.Drop]++
			}
		}
	}
	// Take first the pairs whose kept entry is itself dropped least often, so that of three versions of a fact the last
	// stays.
	slices.SortStableFunc(found, func(a, b Pair) int { return cmp.Compare(losses[a.Keep], losses[b.Keep]) })
	var pairs []Pair
	dropped, kept := make([]bool, len(entries)), make([]bool, len(entries))
	for _, p := range found {
		if !dropped[p.Drop] && !kept[p.Drop] && !dropped[p.Keep] {
			dropped[p.Drop], kept[p.Keep] = true, true
			pairs = append(pairs, p)
		}
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return cmp.Compare(a.Drop, b.Drop) })
	return pairs
}

// compare classifies texts i and j, ignoring all others. Their order only breaks a tie.
func compare(texts []*text, i, j int) (Pair, bool) {
	a, b := texts[i], texts[j]
	if a.normalized == b.normalized {
		return Pair{j, i, Duplicate, "the same words"}, true
	}
	if !related(a, b) {
		return Pair{}, false
	}
	if cmp.Or(cmp.Compare(len(a.keys), len(b.keys)), cmp.Compare(utf8.RuneCountInString(a.raw), utf8.RuneCountInString(b.raw))) < 0 {
		i, j = j, i // try keeping the fuller one first
	}
	for _, rule := range []struct {
		kind  Kind
		holds func(keep, drop *text) (string, bool)
	}{{Superseded, updates}, {NearDuplicate, repeats}} {
		if why, ok := rule.holds(texts[i], texts[j]); ok {
			return Pair{j, i, rule.kind, why}, true
		}
		if why, ok := rule.holds(texts[j], texts[i]); ok {
			return Pair{i, j, rule.kind, why}, true
		}
	}
	return Pair{}, false
}

// related cheaply rules out most pairs: one entry must mention what the other
// opens with, unless both are about the user.
func related(a, b *text) bool {
	if len(a.terms) == 0 || len(b.terms) == 0 {
		return false
	}
	return a.has(b.firstTerm()) || b.has(a.firstTerm()) || a.has(b.terms[0]) || b.has(a.terms[0]) ||
		a.personal && b.personal && slices.ContainsFunc(a.terms, b.has)
}

// Lost lists the paths, numbers, URLs and names in drop that keep lacks, as
// drop spells them, each once. The list is never nil.
func Lost(drop, keep string) []string {
	lost := []string{}
	for _, t := range parseTerms(norm.NFKC.String(drop)).missingFrom(parseTerms(norm.NFKC.String(keep))) {
		if t.class != plain {
			lost = append(lost, t.raw)
		}
	}
	return lost
}

// Known is a set of entries to compare new facts with. The zero value is empty.
type Known struct{ texts []*text }

// Add makes entries known.
func (k *Known) Add(entries ...string) {
	for _, entry := range entries {
		k.texts = append(k.texts, parse(entry))
	}
}

// Holds reports whether an entry says what fact does, in any words, or reports a change to it.
// A fact that contradicts an entry, or adds a detail to it, is not held.
func (k *Known) Holds(fact string) bool {
	f := parse(fact)
	return slices.ContainsFunc(k.texts, func(entry *text) bool {
		if p, ok := compare([]*text{entry, f}, 0, 1); ok && (p.Drop == 1 || p.Kind == NearDuplicate && len(f.missingFrom(entry)) == 0) {
			return true
		}
		missing := f.missingFrom(entry)
		return len(f.keys) > 1 && 4*len(missing) <= len(f.keys) && !slices.ContainsFunc(missing, isSpecific) &&
			!substitutes(missing, entry.missingFrom(f)) && !disagree(entry, f) && !swapped(entry, f)
	})
}

// Overlaps reports whether an entry has a third of the significant words of fact, and so may have been written from
// it.
func (k *Known) Overlaps(fact string) bool {
	f := parse(fact)
	return slices.ContainsFunc(k.texts, func(entry *text) bool {
		shared := len(f.keys) - len(f.missingFrom(entry))
		return shared > 0 && shared >= min(2, len(f.keys)) && 3*shared >= len(f.keys)
	})
}
