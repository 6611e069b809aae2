package search

import (
	"context"
	"strings"

	"cairn/search/internal/wordvec"
	"cairn/store"
)

// backend turns text into vectors.
type backend struct {
	name  string // shown in results
	key   string // the prefix of its index files
	model string // an index built with another model is rebuilt

	floor float64 // the lowest cosine that counts as related

	conversations bool // it may receive conversations
	engrams       bool // it may receive engrams; never true for an endpoint

	// embed returns one vector for each text. The vector is empty if no word of the text is known.
	embed func(ctx context.Context, texts []string) ([][]float32, error)
}

// backend returns the backend that this search uses. After an error the search is by keyword.
func (s *search) backend() (backend, error) {
	settings := s.home.Settings()
	if chosen := settings.String("search.backend", ""); chosen != "" && !strings.EqualFold(chosen, qmdBackend) {
		return backend{}, store.Errorf(store.BadArguments, "%q is not a search backend", chosen).
			Hintf("set search.backend in %s to qmd, or take it out", s.home.Own("config.yaml"))
	}
	if !settings.Has("embeddings") {
		return builtIn(), nil
	}
	endpoint, err := NewEndpoint(s.home)
	if err != nil {
		return backend{}, err
	}
	return endpoint.backend()
}

func builtIn() backend {
	return backend{
		name: "built-in word vectors", key: "words", model: "wordnet-3.0/1", conversations: true, engrams: true,
		floor: 0.25, // few paraphrases score lower, and most unrelated texts do
		embed: func(_ context.Context, texts []string) ([][]float32, error) {
			embedded := make([][]float32, len(texts))
			for i, text := range texts {
				embedded[i] = wordvec.Embed(text)
			}
			return embedded, nil
		},
	}
}
