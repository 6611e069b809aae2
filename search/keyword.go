package search

import (
	"cmp"
	"context"
	"slices"

	"cairn/search/internal/bm25"
	"cairn/store/sessions"
)

// KeywordBackend is the Backend of a result that was found by its words.
const KeywordBackend = "BM25"

// keyword ranks the passages of files that match, together with the hits of Hermes's own index.
func (s *search) keyword(ctx context.Context) ([]Result, error) {
	turns, err := s.sessionHits(ctx)
	if err = s.warnOrFail(Sessions, err); err != nil {
		return nil, err
	}
	var chunks []*chunk
	var texts []bm25.Text
	for _, layer := range s.q.Layers {
		for i := range s.files[layer] {
			chunks, texts = append(chunks, &s.files[layer][i]), append(texts, s.files[layer][i].folded)
		}
	}
	for _, r := range turns {
		texts = append(texts, bm25.Fold(r.Text))
	}
	words := bm25.Parse(s.q.Text, s.q.Typing)
	scores := words.Score(texts)

	var results []Result
	add := func(r Result, score float64) {
		r.Score, r.Backend = score*weights[r.Layer].words, KeywordBackend
		results = append(results, r)
	}
	for i, p := range chunks {
		matches := scores[i].Complete
		if !words.HasTerms() || words.Exact && scores[i].Value > 0 {
			matches = s.matcher.Matches(p.searchText())
		}
		if matches {
			add(p.Result, scores[i].Value*p.weight())
		}
	}
	// Scores from the session index are on another scale. Use the snippets' BM25 scores to place the conversations among
	// the other results, but assign them in the index's order, which is based on whole messages.
	scores = scores[len(chunks):]
	slices.SortFunc(scores, func(a, b bm25.Score) int { return cmp.Compare(b.Value, a.Value) })
	weight := 1.0
	if s.relaxed && len(results) > 0 && len(turns) > 0 && scores[0].Value > 0 { // partial matches come after whole ones
		lowest := slices.MinFunc(results, func(a, b Result) int { return cmp.Compare(a.Score, b.Score) })
		weight = min(1, lowest.Score/scores[0].Value)
	}
	for i, r := range turns {
		add(r, scores[i].Value*weight)
	}
	return bestPerItem(results), nil
}

// sessionHits returns the best keyword hit of each conversation.
func (s *search) sessionHits(ctx context.Context) ([]Result, error) {
	if !slices.Contains(s.q.Layers, Sessions) {
		return nil, nil
	}
	found, err := s.db.SearchGrouped(ctx, sessions.Query{Text: s.q.Text, Typing: s.q.Typing, Limit: s.depth()})
	s.warn(found.Warnings...)
	s.relaxed = found.Relaxed
	var results []Result
	for _, c := range found.Conversations {
		hit := c.Hits[0]
		results = append(results, Result{
			Layer: Sessions, Ref: hit.SessionID, Title: c.Session.Name(), Text: hit.Snippet, MessageID: hit.MessageID, item: c.Session.ID,
		})
	}
	return results, err
}
