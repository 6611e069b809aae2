package search

import (
	"cmp"
	"context"
	"slices"

	"cairn/search/internal/vectors"
	"cairn/store"
)

// maxSemanticResults caps a semantic search with no limit.
const maxSemanticResults = 100

// semantic ranks passages by their cosine with the query. After any error the search is by keyword.
func (s *search) semantic(ctx context.Context) (Results, error) {
	b, err := s.backend()
	if err != nil {
		return Results{}, err
	}
	embedded, err := b.embed(ctx, []string{s.q.Text})
	if err != nil {
		return Results{}, err
	}
	query, depth := embedded[0], cmp.Or(s.depth(), maxSemanticResults)
	if len(query) == 0 {
		return Results{}, store.Errorf(store.NoMatch, "no word of the query is known to the %s", b.name)
	}

	s.indexMu.Lock()
	defer s.indexMu.Unlock()
	indexes, err := s.updateAll(ctx, b, len(query))
	if err != nil {
		return Results{}, err
	}
	// A long passage is far from any short query, so one that holds the query's words counts at any distance.
	related := func(cosine float64, text string) bool { return cosine >= b.floor || s.matcher.Matches(text) }
	var results []Result
	for _, layer := range s.q.Layers {
		results = append(results, chunkResults(indexes[string(layer)].Nearest(query), s.files[layer], depth, related)...)
	}
	if index := indexes[conversations]; index != nil {
		turns, err := s.messageResults(ctx, index.Nearest(query), depth, related)
		if err != nil {
			return Results{}, err
		}
		results = append(results, turns...)
	}
	for i, r := range results {
		results[i].Score, results[i].Backend = r.Score*weights[r.Layer].meaning, b.name
	}
	results = bestPerItem(results)
	return Results{Mode: Semantic, Backend: b.name, Results: results[:min(depth, len(results))]}, nil
}

// relatedFunc reports whether a passage at this cosine from the query is worth showing.
type relatedFunc func(cosine float64, text string) bool

// chunkResults converts the nearest passages of a file layer to at most depth results, one for each item.
func chunkResults(near []vectors.Match, chunks []chunk, depth int, related relatedFunc) []Result {
	var results []Result
	seen := map[string]bool{}
	for _, n := range near {
		if len(results) == depth {
			break
		}
		if n.ID < 0 || n.ID >= int64(len(chunks)) {
			continue
		}
		if p := chunks[n.ID]; !seen[p.item] && related(n.Cosine, p.searchText()) && vectors.Sum(p.searchText()) == n.Hash {
			seen[p.item], p.Score = true, n.Cosine
			results = append(results, p.Result)
		}
	}
	return results
}

// messageResults loads the nearest passage of each of at most depth conversations. Messages that no longer exist are
// skipped.
func (s *search) messageResults(ctx context.Context, near []vectors.Match, depth int, related relatedFunc) ([]Result, error) {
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
		if at < 0 || !related(n.Cosine, passages[at]) {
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
		if results = bestPerItem(results); len(results) == depth {
			break
		}
	}
	return results, nil
}
