package search

import (
	"cmp"
	"context"
	"slices"

	"cairn/search/internal/vectors"
	"cairn/store"
)

// mostByMeaning bounds a ranking by meaning that has no limit, since nearly everything is a little alike.
const mostByMeaning = 100

// semantic ranks passages by their cosine with the query. After any error the search is by keyword.
func (s *search) semantic(ctx context.Context) (Results, error) {
	b, err := s.backend()
	if err != nil {
		return Results{}, err
	}
	asked, err := b.embed(ctx, []string{s.q.Text})
	if err != nil {
		return Results{}, err
	}
	query, depth := asked[0], cmp.Or(s.depth(), mostByMeaning)
	if len(query) == 0 {
		return Results{}, store.Errorf(store.NoMatch, "no word of the query is known to the %s", b.name)
	}

	s.indexing.Lock()
	defer s.indexing.Unlock()
	indexes, err := s.updateAll(ctx, b, len(query))
	if err != nil {
		return Results{}, err
	}
	var results []Result
	for _, layer := range s.q.Layers {
		results = append(results, nearPieces(indexes[string(layer)].Nearest(query), s.files[layer], depth)...)
	}
	if index := indexes[conversations]; index != nil {
		said, err := s.nearTurns(ctx, index.Nearest(query), depth)
		if err != nil {
			return Results{}, err
		}
		results = append(results, said...)
	}
	for i, r := range results {
		results[i].Score, results[i].Backend = r.Score*weights[r.Layer].meaning, b.name
	}
	results = best(results)
	return Results{Mode: Semantic, Backend: b.name, Results: results[:min(depth, len(results))]}, nil
}

// nearPieces finds in the files the passages of the first few things that are near.
func nearPieces(near []vectors.Near, pieces []piece, depth int) []Result {
	var results []Result
	seen := map[string]bool{}
	for _, n := range near {
		if len(results) == depth {
			break
		}
		if n.ID < 0 || n.ID >= int64(len(pieces)) {
			continue
		}
		if p := pieces[n.ID]; !seen[p.item] && vectors.Sum(p.wording()) == n.Hash {
			seen[p.item], p.Score = true, n.Cosine
			results = append(results, p.Result)
		}
	}
	return results
}

// nearTurns reads back from the store the nearest passage of each of the first few conversations.
// One that is no longer there is passed over.
func (s *search) nearTurns(ctx context.Context, near []vectors.Near, depth int) ([]Result, error) {
	const readsPerResult = 20 // so that one long conversation on the subject is not read whole
	var results []Result
	seen := map[string]bool{}
	for _, n := range near[:min(len(near), min(depth, len(near))*readsPerResult)] {
		found, err := s.db.Messages(ctx, []int64{n.ID})
		if err != nil {
			return nil, err
		}
		if len(found) == 0 || seen[found[0].SessionID] {
			continue
		}
		m, passages := found[0], passagesOf(s.secrets(), found[0])
		at := slices.IndexFunc(passages, func(p string) bool { return vectors.Sum(p) == n.Hash })
		if at < 0 {
			continue
		}
		latest, err := s.db.Resolve(ctx, m.SessionID)
		if err != nil {
			return nil, err
		}
		seen[m.SessionID] = true
		results = append(results, Result{
			Layer: Sessions, Ref: m.SessionID, Title: latest.Name(), Text: passages[at], Score: n.Cosine, MessageID: m.ID, item: latest.ID,
		})
		if results = best(results); len(results) == depth {
			break
		}
	}
	return results, nil
}
