package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cairn/search/internal/qmd"
	"cairn/store"
)

const qmdBackend = "qmd"

// useQMD reports whether to search with qmd. It starts too slowly to be used while typing, and is given only words, so
// a keyword search with a phrase or an operator is left to cairn.
func (s *search) useQMD() bool {
	isOperator := func(word string) bool { return word == "OR" || word == "AND" || word == "NOT" }
	if s.q.Mode == Keyword && (strings.Contains(s.q.Text, `"`) || slices.ContainsFunc(strings.Fields(s.q.Text), isOperator)) {
		return false
	}
	return !s.q.Typing && strings.EqualFold(s.home.Settings().String("search.backend", ""), qmdBackend)
}

// searchWithQMD has qmd rank the passages of the files. Conversations are not copied into its index, and are searched
// by keyword.
func (s *search) searchWithQMD(ctx context.Context) (Results, error) {
	results, err := s.queryQMD(ctx)
	if err != nil {
		return Results{}, err
	}
	answer := Results{Mode: s.q.Mode, Backend: qmdBackend, Results: results}
	var others []Result
	switch s.q.Mode {
	case Keyword:
		if len(results) == 0 { // qmd requires every word, even those of a question
			results, err = s.keyword(ctx)
			return Results{Mode: Keyword, Backend: KeywordBackend, Results: results}, err
		}
		others, err = s.sessionHits(ctx)
		err = s.warnOrFail(Sessions, err)
		for i := range others {
			others[i].Backend = KeywordBackend
		}
	case Deep:
		others, err = s.keyword(ctx)
	case Semantic:
		if slices.Contains(s.q.Layers, Sessions) {
			s.warn("conversations are not given to qmd, so only their words are searched, in the modes keyword and deep")
		}
	}
	if len(others) > 0 {
		answer.Backend, answer.Results = joinBackends(KeywordBackend, qmdBackend), fuse(others, results)
	}
	return answer, err
}

func (s *search) queryQMD(ctx context.Context) ([]Result, error) {
	if err := s.home.Writable(); err != nil {
		return nil, err
	}
	var chunks []chunk
	var texts, layers []string
	for _, layer := range s.q.Layers {
		layers = append(layers, string(layer))
		for _, p := range s.files[layer] {
			chunks, texts = append(chunks, p), append(texts, s.secrets().Mask(p.searchText()))
		}
	}
	if len(chunks) == 0 {
		return nil, nil
	}
	const passagesPerResult = 4
	query := qmd.Query{Text: s.q.Text, ByMeaning: s.q.Mode != Keyword, Limit: cmp.Or(s.depth()*passagesPerResult, len(texts))}
	// Each choice of layers has its index, so that narrowing a search does not empty a wider one.
	hits, err := qmd.Search(ctx, s.home.Own(store.SearchIndex, qmdBackend, strings.Join(layers, "-")), texts, query)
	results := make([]Result, len(hits))
	for i, hit := range hits {
		results[i] = chunks[hit.Text].Result
		results[i].Score, results[i].Backend = hit.Score*chunks[hit.Text].weight(), qmdBackend
	}
	return bestPerItem(results), err
}
