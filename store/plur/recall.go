package plur

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cairn/store"
)

// Query asks for engrams by their words.
type Query struct {
	Text    string
	Scope   string // as in [Filter]
	Limit   int    // 0 for no limit
	Preview bool   // write nothing, as in a home that is read-only
}

// Recall returns the active engrams that match a query, best first by BM25. One that has been
// corrected brings its correction instead. Unless it is a preview this counts as using them, which
// starts their decay again; if that cannot be noted, there is a warning.
//
// The errors are those of [Store.List], and BadArguments for an empty query.
func (s *Store) Recall(ctx context.Context, q Query) (Result, error) {
	if strings.TrimSpace(q.Text) == "" {
		return Result{}, store.Errorf(store.BadArguments, "the query is empty").Hintf("give a word to look for; 'cairn engrams list' shows all")
	}
	result, err := s.readAll()
	if err != nil {
		return Result{}, err
	}
	texts := make([]string, len(result.Engrams))
	for i, e := range result.Engrams {
		texts[i] = strings.Join(append([]string{e.Statement, e.Domain, e.Rationale, e.Source}, e.Tags...), " ")
	}
	result.Engrams = rank(result.Engrams, bm25(terms(q.Text), texts), func(e *Engram) bool {
		return e.isActive() && e.matchesScope(q.Scope)
	})
	if q.Limit > 0 {
		result.Engrams = result.Engrams[:min(q.Limit, len(result.Engrams))]
	}
	if !q.Preview && !s.home.ReadOnly {
		if err := s.touch(ctx, result.Engrams); ctx.Err() != nil {
			return Result{}, ctx.Err()
		} else if err != nil {
			result.Warnings = append(result.Warnings, "the recall was not counted: "+err.Error())
		}
	}
	return result, nil
}

// rank returns the usable engrams that have a score, best first. One that has been corrected passes
// its score on, and is left out.
func rank(engrams []Engram, scores []float64, usable func(*Engram) bool) []Engram {
	family, best := correctionsOf(engrams, usable), map[*Engram]float64{}
	for i, score := range scores {
		if score > 0 && usable(&engrams[i]) {
			for _, e := range family.current(&engrams[i]) {
				best[e] = max(best[e], score)
			}
		}
	}
	order := make([]*Engram, 0, len(best))
	for i := range slices.Backward(engrams) { // of equals, the newer comes first
		if e := &engrams[i]; best[e] > 0 {
			order = append(order, e)
		}
	}
	slices.SortStableFunc(order, func(a, b *Engram) int {
		return cmp.Or(cmp.Compare(best[b], best[a]), cmp.Compare(b.Strength, a.Strength))
	})
	ranked := make([]Engram, len(order))
	for i, e := range order {
		ranked[i] = *e
	}
	return ranked
}

// touch notes the use of those engrams that are the store's own, and brings them up to date. Further
// stores are left alone: they are often under version control, where reading should change nothing.
func (s *Store) touch(ctx context.Context, engrams []Engram) error {
	used := map[string]*Engram{}
	for i, e := range engrams {
		if e.Origin == "" {
			used[e.ID] = &engrams[i]
		}
	}
	if len(used) == 0 {
		return nil
	}
	now := s.now()
	doc, err := s.update(ctx, s.path(engramsFile), engramShape, func(doc *document) ([]event, error) {
		for i, r := range doc.records {
			if r.engram != nil && used[r.id] != nil {
				activation := ensure(doc.records[i].edit(), "activation", newActivation(now))
				set(activation, "frequency", r.engram.Recalls+1)
				set(activation, "last_accessed", day(now))
			}
		}
		return nil, nil
	})
	if err != nil {
		return err
	}
	for _, r := range doc.records {
		if e := used[r.id]; e != nil && r.engram != nil {
			e.Recalls, e.LastAccessed = r.engram.Recalls, r.engram.LastAccessed
			e.Strength = e.StrengthAt(now)
		}
	}
	return nil
}
