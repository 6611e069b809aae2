package search

import (
	"cmp"
	"context"
	"slices"

	"cairn/store"
	"cairn/store/sessions/multi"
)

// Across searches each home of a set as a [Finder] does one.
type Across struct {
	set     multi.Set
	finders map[string]*Finder // by the folder of the home
}

// NewAcross returns a search of set, in which finder makes the search of each home.
func NewAcross(set multi.Set, finder func(multi.Member) *Finder) Across {
	a := Across{set, map[string]*Finder{}}
	for _, m := range set {
		a.finders[m.Home] = finder(m)
	}
	return a
}

// Has reports whether any home has a layer.
func (a Across) Has(layer Layer) bool {
	return slices.ContainsFunc(a.set, func(m multi.Member) bool { return a.finders[m.Home].Has(layer) })
}

// Index is [Finder.Index] in one home after another. It reports no failure, since a search meets the same one.
func (a Across) Index(ctx context.Context, progress store.Progress) {
	for _, m := range a.set {
		_, _ = a.finders[m.Home].Index(ctx, progress)
	}
}

// Find is [Finder.Find] in every home. Scores from different homes cannot be compared, so results are ordered by layer
// where their ranks allow, and scored by their place.
func (a Across) Find(ctx context.Context, q Query) (Results, error) {
	if !a.set.Merged() {
		return a.finders[""].Find(ctx, q)
	}
	q.Progress = nil // several homes cannot share one bar
	answers, warnings, err := multi.Each(ctx, a.set, func(m multi.Member) (Results, error) {
		found, err := a.finders[m.Home].Find(ctx, q)
		for i := range found.Results {
			found.Results[i].Origin = m.Origin
		}
		found.Warnings = m.Warnings(found.Warnings)
		return found, err
	})
	if err != nil {
		return Results{}, err
	}
	merged := merge(answers, q.Limit)
	merged.Warnings = append(merged.Warnings, warnings...)
	return merged, nil
}

// merge makes one answer of those of several homes.
func merge(answers []Results, limit int) Results {
	isConversation := func(r Result) bool { return r.Layer == Sessions }
	exact := slices.ContainsFunc(answers, func(a Results) bool { return !a.Relaxed && slices.ContainsFunc(a.Results, isConversation) })
	merged := Results{Mode: answers[0].Mode, Backend: answers[0].Backend, Matcher: answers[0].Matcher}
	var lists [][]Result
	engrams := map[string]bool{} // all homes share one store of them
	for _, a := range answers {
		widened := a.Relaxed && exact && a.Mode == Keyword // a search widens only if no home has every word
		lists = append(lists, slices.DeleteFunc(a.Results, func(r Result) bool {
			if r.Layer != Engrams {
				return widened && isConversation(r)
			}
			repeat := engrams[r.Ref+r.Text]
			engrams[r.Ref+r.Text] = true
			return repeat
		}))
		if merged.Relaxed = merged.Relaxed || a.Relaxed && !exact; !widened {
			merged.Warnings = append(merged.Warnings, a.Warnings...)
		}
	}
	merged.Results, _ = multi.Merge(lists, limit, func(a, b multi.Ranked[Result]) int {
		byLayer := cmp.Compare(weights[b.Item.Layer].words, weights[a.Item.Layer].words)
		if merged.Mode == Keyword { // every result has all the words
			return cmp.Or(byLayer, a.Rank-b.Rank)
		}
		return cmp.Or(a.Rank-b.Rank, byLayer)
	})
	for i := range merged.Results {
		merged.Results[i].Score = 1 / float64(i+1)
	}
	return merged
}
