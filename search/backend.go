package search

import (
	"context"

	"cairn/search/internal/wordvec"
)

// backend is a way to turn text into vectors.
type backend struct {
	name  string // as results give it
	key   string // begins the names of its index files
	model string // an index that was made with another is built again

	conversations bool // it may be given the text of conversations

	// embed returns one vector for each text, which is empty if it can make nothing of that text.
	embed func(ctx context.Context, texts []string) ([][]float32, error)
}

// backend returns the backend that this search uses. After an error the search is by keyword.
func (s *search) backend(context.Context) (backend, error) { return builtIn(), nil }

func builtIn() backend {
	return backend{
		name: "built-in word vectors", key: "words", model: "wordnet-3.0/1", conversations: true,
		embed: func(_ context.Context, texts []string) ([][]float32, error) {
			embedded := make([][]float32, len(texts))
			for i, text := range texts {
				embedded[i] = wordvec.Embed(text)
			}
			return embedded, nil
		},
	}
}
