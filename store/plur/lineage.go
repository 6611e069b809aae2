package plur

import "slices"

// A lineage leads from engrams to their corrections.
type lineage struct {
	byID   map[string]*Engram
	usable func(*Engram) bool
	known  map[*Engram][]*Engram // the answers of current so far
}

// lineageOf follows corrections among engrams, of which only the usable ones count.
func lineageOf(engrams []Engram, usable func(*Engram) bool) lineage {
	l := lineage{byID: make(map[string]*Engram, len(engrams)), usable: usable, known: map[*Engram][]*Engram{}}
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
func (l lineage) current(e *Engram) []*Engram {
	found, ok := l.known[e]
	if ok {
		return found
	}
	l.known[e] = nil // what a correction finds if it leads back here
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
