package search

import (
	"context"
	"strings"

	"cairn/search/internal/wordvec"
	"cairn/store"
)

// backend is a way to turn text into vectors.
type backend struct {
	name  string // as results give it
	key   string // begins the names of its index files
	model string // an index that was made with another is built again

	conversations bool // it may be given the text of conversations
	engrams       bool // and of engrams, which no agreement with an endpoint covers

	// embed returns one vector for each text, which is empty if it can make nothing of that text.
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
		embed: func(_ context.Context, texts []string) ([][]float32, error) {
			embedded := make([][]float32, len(texts))
			for i, text := range texts {
				embedded[i] = wordvec.Embed(text)
			}
			return embedded, nil
		},
	}
}
