package plur

import "slices"

// corrections maps engrams to the engrams that supersede them.
type corrections struct {
	byID   map[string]*Engram
	usable func(*Engram) bool
	known  map[*Engram][]*Engram // the answers of current so far
}

// correctionsOf follows corrections among engrams, of which only the usable ones count.
func correctionsOf(engrams []Engram, usable func(*Engram) bool) corrections {
	l := corrections{byID: make(map[string]*Engram, len(engrams)), usable: usable, known: map[*Engram][]*Engram{}}
	for i := range slices.Backward(engrams) { // of two with one id, the first counts
		l.byID[engrams[i].ID] = &engrams[i]
	}
	// In the order of the file, so that a circle of corrections always ends at its newest.
	for i := range engrams {
		if len(engrams[i].SupersededBy) > 0 {
			l.current(&engrams[i])
		}
	}
	return l
}

// current returns the usable engrams that stand for e: its latest corrections, or else e itself, or none.
func (l corrections) current(e *Engram) []*Engram {
	found, ok := l.known[e]
	if ok {
		return found
	}
	l.known[e] = nil // ends a cycle of corrections
	for _, id := range e.SupersededBy {
		if next := l.byID[id]; next != nil {
			for _, latest := range l.current(next) {
				if !slices.Contains(found, latest) {
					found = append(found, latest)
				}
			}
		}
	}
	if len(found) == 0 && l.usable(e) {
		found = []*Engram{e}
	}
	l.known[e] = found
	return found
}
