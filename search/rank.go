package search

import (
	"cmp"
	"slices"
)

// weights rank deliberately saved text above conversation. Cosines lie closer together than BM25 scores, so their
// weights differ less.
var weights = map[Layer]struct{ words, meaning float64 }{
	Memory:   {1, 1},
	Engrams:  {1, 1},
	Daily:    {0.8, 0.96},
	Skills:   {0.8, 0.96},
	Sessions: {0.6, 0.9},
}

type identity struct {
	layer Layer
	item  string
}

func (r Result) identity() identity { return identity{r.Layer, r.item} }

// bestPerItem sorts results by score, stably, and keeps the first for each item.
func bestPerItem(results []Result) []Result {
	slices.SortStableFunc(results, func(a, b Result) int { return cmp.Compare(b.Score, a.Score) })
	seen := map[identity]bool{}
	return slices.DeleteFunc(results, func(r Result) bool {
		repeat := seen[r.identity()]
		seen[r.identity()] = true
		return repeat
	})
}

// fuse merges rankings by reciprocal rank. The earlier ranking wins a tie, and gives the passage.
func fuse(rankings ...[]Result) []Result {
	const k = 60
	var fused []Result
	places := map[identity]int{}
	for _, ranking := range rankings {
		for i, r := range ranking {
			r.Score = 1 / float64(k+i+1)
			if at, seen := places[r.identity()]; seen {
				fused[at].Score += r.Score
				fused[at].Backend = joinBackends(fused[at].Backend, r.Backend)
			} else {
				places[r.identity()], fused = len(fused), append(fused, r)
			}
		}
	}
	return bestPerItem(fused)
}

func joinBackends(backend, other string) string { return backend + " + " + other }
