package search

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"cairn/search/internal/passage"
	"cairn/search/internal/vectors"
	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sessions"
)

const (
	// conversations names the index of state.db. Each other index is named for the layer whose files it covers.
	conversations  = "conversations"
	embedBatchSize = 32
)

// source is passages that are indexed together, and read again only when their stamp changes.
type source struct {
	name, stamp string
	read        func() ([]sourcePassage, error)
}

// sourcePassage is a passage with its id: its index among a layer's chunks, or its message's id.
type sourcePassage struct {
	id   int64
	text string
}

// Index brings the index of every layer up to date, as [Finder.Find] does before it searches by meaning.
// It returns the warnings that Find would, and fails if the backend is unavailable.
func (f *Finder) Index(ctx context.Context, progress store.Progress) (warnings []string, err error) {
	s := &search{Finder: f, secrets: sync.OnceValue(f.home.Secrets), q: Query{Layers: Layers(), Progress: progress}}
	b, err := s.backend()
	if err != nil {
		return nil, err
	}
	if err := s.readFiles(ctx); err != nil {
		return nil, err
	}
	f.indexMu.Lock()
	defer f.indexMu.Unlock()
	_, err = s.updateAll(ctx, b, 0)
	return s.warnings, err
}

// Forget deletes the index of every backend, so that the next semantic search rebuilds it. It is ReadOnly for a
// read-only home.
func (f *Finder) Forget() error {
	if err := f.home.Writable(); err != nil {
		return err
	}
	f.indexMu.Lock()
	defer f.indexMu.Unlock()
	clear(f.indexes)
	return os.RemoveAll(f.home.Own(store.SearchIndex))
}

// updateAll returns the indexes of the query's layers by name, up to date and, unless dimensions is 0,
// with vectors of that size. The caller holds the lock.
func (s *search) updateAll(ctx context.Context, b backend, dimensions int) (map[string]*vectors.Index, error) {
	indexes := map[string]*vectors.Index{}
	update := func(name string, list func() ([]source, error)) error {
		path := s.home.Own(store.SearchIndex, b.key+"-"+name+".vec")
		index, current := s.indexes[path+b.model]
		if !current {
			index = vectors.Load(path, b.model)
		}
		if dimensions > 0 && !index.HasDimensions(dimensions) {
			index, current = vectors.New(b.model), false
		}
		if !current || !s.q.Typing {
			sources, err := list()
			if err != nil {
				return s.warnOrFail(Sessions, err)
			}
			err = s.update(ctx, b, index, name, sources)
			s.save(index, path) // after a failure too, so that the next search goes on from there
			if err != nil {
				delete(s.indexes, path+b.model)
				return err
			}
		}
		indexes[name], s.indexes[path+b.model] = index, index
		return nil
	}
	for _, layer := range s.q.Layers {
		if err := update(string(layer), func() ([]source, error) { return fileSources(s.files[layer], layer, b), nil }); err != nil {
			return nil, err
		}
	}
	if len(s.files[Engrams]) > 0 && !b.engrams {
		s.warn("engrams are not sent to " + b.name + ", so only their words are searched, in the modes keyword and deep")
	}
	if !slices.Contains(s.q.Layers, Sessions) {
		return indexes, nil
	}
	if !b.conversations {
		s.warn("conversations are not sent to " + b.name + ", so only their words are searched, in the modes keyword and deep")
		return indexes, nil
	}
	return indexes, update(conversations, func() ([]source, error) { return s.sessionSources(ctx) })
}

func (s *search) save(index *vectors.Index, path string) {
	if s.home.ReadOnly || !s.home.Exists() {
		return
	}
	if err := index.Save(path); err != nil {
		s.warn("the search index cannot be saved in " + s.home.Own(store.SearchIndex) + ", and will be built again next time")
	}
}

// update reads the sources that have changed, embeds the texts that are new, and drops what has gone.
func (s *search) update(ctx context.Context, b backend, index *vectors.Index, name string, sources []source) error {
	names := make([]string, len(sources))
	for i, src := range sources {
		names[i] = src.name
	}
	stale := slices.DeleteFunc(sources, func(src source) bool { return index.Fresh(src.name, src.stamp) })
	for i, src := range stale {
		passages, err := src.read()
		if err != nil {
			return err
		}
		items := make([]vectors.Item, len(passages))
		var fresh []string
		for j, p := range passages {
			if items[j] = (vectors.Item{ID: p.id, Hash: vectors.Sum(p.text)}); !index.Has(items[j].Hash) {
				fresh = append(fresh, p.text)
			}
		}
		for at := 0; at < len(fresh); at += embedBatchSize {
			if len(stale) == 1 {
				s.q.Progress.Report(at, len(fresh), name)
			} else {
				s.q.Progress.Report(i, len(stale), name)
			}
			batch := fresh[at:min(at+embedBatchSize, len(fresh))]
			embedded, err := b.embed(ctx, batch)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			for j, text := range batch {
				index.Put(vectors.Sum(text), embedded[j])
			}
		}
		index.Set(src.name, src.stamp, items)
	}
	index.Keep(names)
	return nil
}

// fileSources makes one source of a layer's files, which have been read already.
func fileSources(chunks []chunk, layer Layer, b backend) []source {
	var passages []sourcePassage
	var stamp []byte
	for i, p := range chunks {
		if !p.fromBody && (layer != Sessions || b.conversations) && (layer != Engrams || b.engrams) {
			passages = append(passages, sourcePassage{int64(i), p.searchText()})
			stamp = fmt.Appendf(stamp, "%d %x ", i, vectors.Sum(p.searchText()))
		}
	}
	if len(passages) == 0 {
		return nil
	}
	return []source{{string(layer), string(stamp), func() ([]sourcePassage, error) { return passages, nil }}}
}

func (s *search) sessionSources(ctx context.Context) ([]source, error) {
	stamps, err := s.db.Fingerprints(ctx)
	sources := make([]source, len(stamps))
	for i, stamp := range stamps {
		sources[i] = source{stamp.SessionID, stamp.State, func() (passages []sourcePassage, err error) {
			turns, err := s.db.Turns(ctx, stamp.SessionID)
			for _, m := range turns {
				for _, text := range passagesOf(s.secrets(), m) {
					passages = append(passages, sourcePassage{m.ID, text})
				}
			}
			return passages, err
		}}
	}
	return sources, err
}

// passagesOf returns the passages of a message that are embedded. Only the first few are, since the rest is mostly
// pasted code and logs.
func passagesOf(secrets *guard.Secrets, m sessions.Message) []string {
	const maxPassages = 8
	passages := splitMasked(secrets, m.Words())
	return passages[:min(maxPassages, len(passages))]
}

// splitMasked masks secrets before splitting, since half of a secret would not be recognized later.
func splitMasked(secrets *guard.Secrets, text string) []string {
	if len(text) > passage.Size {
		text = secrets.Mask(text)
	}
	return passage.Split(text)
}
