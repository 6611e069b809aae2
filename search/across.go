package search

import (
	"cmp"
	"context"
	"slices"

	"cairn/store/sessions/multi"
)

// Across is [Finder.Find] in each home of set, with the finder that finders holds for its folder. Scores from different
// homes cannot be compared, so results are ordered by layer where their ranks allow, and scored by their place.
func Across(ctx context.Context, set multi.Set, finders map[string]*Finder, q Query) (Results, error) {
	q.Progress = nil // several homes cannot share one bar
	answers, warnings, err := multi.Each(ctx, set, func(m multi.Member) (Results, error) {
		found, err := finders[m.Home].Find(ctx, q)
		for i := range found.Results {
			found.Results[i].Origin = m.Origin
		}
		found.Warnings = m.Warnings(found.Warnings)
		return found, err
	})
	if err != nil {
		return Results{}, err
	}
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
	merged.Results, _ = multi.Merge(lists, q.Limit, func(a, b multi.Ranked[Result]) int {
		byLayer := cmp.Compare(weights[b.Item.Layer].words, weights[a.Item.Layer].words)
		if merged.Mode == Keyword { // every result has all the words
			return cmp.Or(byLayer, a.Rank-b.Rank)
		}
		return cmp.Or(a.Rank-b.Rank, byLayer)
	})
	for i := range merged.Results {
		merged.Results[i].Score = 1 / float64(i+1)
	}
	merged.Warnings = append(merged.Warnings, warnings...)
	return merged, nil
}
