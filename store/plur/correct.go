package plur

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"cairn/store"
)

// Correct stores a lesson that takes the place of the engram id, and of any earlier corrections of it.
// What the lesson leaves out, apart from the rationale and the source, is as in that engram. The old
// one stays active, as in PLUR, but [Store.Recall] and [Store.Inject] give the new one in its place.
// The result has the new engram first.
//
// An id may be cut to its end, such as 004. The errors are NotFound, Ambiguous and those of [Store.Learn].
func (s *Store) Correct(ctx context.Context, id string, lesson Lesson) (Result, error) {
	old, err := s.target(id)
	if err != nil {
		return Result{}, err
	}
	lesson.inherit(old)
	if err := lesson.clean(s.home.Secrets()); err != nil {
		return Result{}, err
	}
	lesson.Scope = cmp.Or(lesson.Scope, globalScope)
	own := &source{path: s.path(engramsFile)}
	var newID, summary string
	doc, err := s.updateJournaled(ctx, own.path, engramShape, func(doc *document, change *store.Record) ([]event, error) {
		replaced, err := s.replacedBy(lesson, old.ID)
		if err != nil {
			return nil, err
		}
		var e event
		if twin := inScope(doc.duplicates(lesson.Statement, s.now()), lesson.Scope); twin != nil && !slices.Contains(replaced, twin.id) {
			e, _ = s.mergeLesson(twin, lesson)
			relate(twin.edit(), "supersedes", replaced...)
		} else if e, err = s.create(doc, lesson, replaced); err != nil {
			return nil, err
		}
		newID, summary = e.EngramID, fmt.Sprintf("Learned %s, which replaces %s.", e.EngramID, old.ID)
		change.Summary = summary
		for _, id := range replaced {
			if r := doc.engram(own, id); r != nil {
				relate(r.edit(), "superseded_by", newID)
			}
		}
		return []event{e}, nil
	})
	if err != nil {
		return Result{}, err
	}
	result := s.changed(own, doc, summary, newID, old.ID)
	result.warnOfIgnoredFields(lesson, lesson)
	return result, nil
}

func (l *Lesson) inherit(old Engram) {
	l.Scope, l.Type = cmp.Or(l.Scope, old.Scope), cmp.Or(l.Type, old.Type)
	l.Visibility, l.Domain = cmp.Or(l.Visibility, old.Visibility), cmp.Or(l.Domain, old.Domain)
	l.Pinned = l.Pinned || old.Pinned
	if len(l.Tags) == 0 {
		l.Tags = old.Tags
	}
}

// replacedBy returns id, and the ids of the corrections that stand for it now. It is called under the
// lock, so that of two agents that correct one engram the later wins.
func (s *Store) replacedBy(l Lesson, id string) ([]string, error) {
	all, err := s.readAll()
	if err != nil {
		return nil, err
	}
	family := correctionsOf(all.Engrams, func(e *Engram) bool { return e.isActive() && (e.ID == id || e.Scope == l.Scope) })
	if family.byID[id] == nil {
		return nil, noEngram(id)
	}
	replaced := []string{id}
	for _, e := range family.current(family.byID[id]) {
		if l.repeats(e) {
			return nil, store.Errorf(store.BadArguments, "%s says just that already", e.ID).
				Hintf("change the statement, or confirm it with 'cairn engrams feedback %s positive'", e.ID)
		}
		if e.ID != id {
			replaced = append(replaced, e.ID)
		}
	}
	return replaced, nil
}

func (l Lesson) repeats(e *Engram) bool {
	return l.Statement == e.Statement && l.Scope == e.Scope && l.Type == e.Type && l.Visibility == e.Visibility &&
		l.Domain == e.Domain && l.Pinned == e.Pinned && slices.Equal(l.Tags, e.Tags) && (l.Rationale == "" || l.Rationale == e.Rationale)
}

// relate adds ids to one of an engram's relations.
func relate(n *yaml.Node, relation string, ids ...string) {
	relations := ensure(n, "relations", mapping())
	for _, id := range ids {
		if !slices.Contains(textsAt(relations, relation), id) {
			push(relations, relation, id)
		}
	}
}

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
