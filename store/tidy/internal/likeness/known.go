package likeness

import "slices"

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
