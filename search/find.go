// Package search finds things in every layer of a home at once: by their words, by their meaning,
// or by both. docs/search.md describes the modes and their limits.
package search

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"cairn/search/internal/vectors"
	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/store/plur"
	"cairn/store/sessions"
)

// Mode is a way to search.
type Mode string

// The modes.
const (
	Keyword  Mode = "keyword"  // BM25 over the texts that contain every word
	Semantic Mode = "semantic" // by vector similarity
	Deep     Mode = "deep"     // both rankings, merged by reciprocal rank
)

// Modes lists the modes, the default first.
func Modes() []Mode { return []Mode{Keyword, Semantic, Deep} }

// Layer is a kind of thing that an agent remembers.
type Layer string

// The layers.
const (
	Memory   Layer = "memory"
	Daily    Layer = "daily"
	Skills   Layer = "skills"
	Sessions Layer = "sessions" // conversations, and Sero's transcripts
	Engrams  Layer = "engrams"  // of the PLUR store
)

// Layers lists the layers.
func Layers() []Layer { return []Layer{Memory, Daily, Skills, Sessions, Engrams} }

// Query is one search.
type Query struct {
	Text   string
	Mode   Mode    // Keyword if empty
	Layers []Layer // all of them if empty
	Limit  int     // 0 is no limit, but a semantic search returns at most 100

	// Typing means that the user is still typing: the last word is a prefix, and cached files and indexes are reused.
	Typing bool
	// Progress receives the progress of updating the index.
	Progress store.Progress
}

// Result is one match. Its text is as stored, and may hold control characters.
type Result struct {
	Layer Layer `json:"layer"`
	// Ref is a memory target, a daily log's date, a skill's name, a session's id, an engram's id, or
	// the path from the home of one of Sero's transcripts.
	Ref     string  `json:"ref"`
	Title   string  `json:"title"` // the name of its file, skill or session
	Text    string  `json:"text"`  // a whole memory entry, or the passage that fits best
	Score   float64 `json:"score"` // higher is better; comparable only within one answer
	Backend string  `json:"backend"`

	MessageID int64  `json:"message_id,omitempty"` // in a conversation
	Path      string `json:"path,omitempty"`       // of the file that holds it, for anything else but an engram

	sessions.Origin

	item string // results with the same layer and item are duplicates
}

// Results is the answer to a [Query].
type Results struct {
	Mode     Mode     `json:"mode"` // the mode actually used, after any fallback
	Backend  string   `json:"backend"`
	Results  []Result `json:"results"`           // best first
	Relaxed  bool     `json:"relaxed,omitempty"` // no message has every word, so the conversations are partial matches
	Warnings []string `json:"warnings,omitempty"`

	Matcher sessions.Matcher `json:"-"` // finds the query's words in a text
}

// Finder searches one home. It is safe for concurrent use.
type Finder struct {
	home    store.Home
	memory  *memory.Store
	db      *sessions.DB
	engrams func() (*plur.Store, error)

	cacheMu sync.Mutex
	cache   map[Layer]layerFiles // the files as last read

	indexMu sync.Mutex
	indexes map[string]*vectors.Index // by path and model, as last brought up to date
}

// New returns the finder of a home, whose conversations are in db. It touches no file.
func New(mem *memory.Store, db *sessions.DB) *Finder {
	home := mem.Home()
	return &Finder{
		home: home, memory: mem, db: db, cache: map[Layer]layerFiles{}, indexes: map[string]*vectors.Index{},
		engrams: sync.OnceValues(func() (*plur.Store, error) { return plur.Locate(home, "") }),
	}
}

// Find searches. Semantic and Deep first bring the index up to date; if their backend is unavailable
// or knows no word of the query, the search is by keyword and a warning says so. A layer that cannot
// be read is a warning too, unless nothing else was asked for. An empty text, an unknown mode or
// layer, or a negative limit is BadArguments.
func (f *Finder) Find(ctx context.Context, q Query) (Results, error) {
	if err := q.validate(); err != nil {
		return Results{}, err
	}
	s := &search{Finder: f, secrets: sync.OnceValue(f.home.Secrets), q: q, matcher: sessions.NewMatcher(q.Text, q.Typing)}
	if err := s.readFiles(ctx); err != nil {
		return Results{}, err
	}
	answer, err := s.run(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Results{}, err
	}
	if q.Limit > 0 {
		answer.Results = answer.Results[:min(q.Limit, len(answer.Results))]
	}
	answer.Results = append([]Result{}, answer.Results...)
	answer.Warnings, answer.Relaxed, answer.Matcher = s.warnings, s.relaxed, s.matcher
	return answer, nil
}

// validate checks q and fills in its defaults.
func (q *Query) validate() error {
	q.Mode = cmp.Or(q.Mode, Keyword)
	switch {
	case strings.TrimSpace(q.Text) == "":
		return store.Errorf(store.BadArguments, "the query is empty").Hintf("give a word or a question to look for")
	case !slices.Contains(Modes(), q.Mode):
		return store.Errorf(store.BadArguments, "%q is not a search mode", q.Mode).Hintf("use keyword, semantic or deep")
	case q.Limit < 0:
		return store.Errorf(store.BadArguments, "cannot list %d results", q.Limit).Hintf("give a positive limit, or 0 for all")
	}
	for _, layer := range q.Layers {
		if !slices.Contains(Layers(), layer) {
			return store.Errorf(store.BadArguments, "%q is not a layer", layer).Hintf("use memory, daily, skills, sessions or engrams")
		}
	}
	q.Layers = slices.DeleteFunc(Layers(), func(l Layer) bool { return len(q.Layers) > 0 && !slices.Contains(q.Layers, l) })
	return nil
}

// search holds the state of one query.
type search struct {
	*Finder
	q        Query
	matcher  sessions.Matcher
	secrets  func() *guard.Secrets // read when first needed
	files    map[Layer][]chunk
	warnings []string
	relaxed  bool
}

func (s *search) run(ctx context.Context) (Results, error) {
	if s.useQMD() {
		answer, err := s.searchWithQMD(ctx)
		if err == nil {
			return answer, nil
		}
		s.fallBack(err)
	}
	var semanticResults Results
	if s.q.Mode != Keyword {
		var err error
		if semanticResults, err = s.semantic(ctx); err != nil {
			s.fallBack(err)
		}
	}
	if s.q.Mode == Semantic {
		return semanticResults, nil
	}
	keywordResults, err := s.keyword(ctx)
	if s.q.Mode == Keyword {
		return Results{Mode: Keyword, Backend: KeywordBackend, Results: keywordResults}, err
	}
	return Results{
		Mode:    Deep,
		Backend: joinBackends(KeywordBackend, semanticResults.Backend),
		Results: fuse(keywordResults, semanticResults.Results),
	}, err
}

func (s *search) fallBack(reason error) {
	s.warn(messageWithHint(reason) + "; searched by keyword instead")
	s.q.Mode = Keyword
}

// depth is how many results each ranking is asked for, or 0 for all that it has.
func (s *search) depth() int {
	const fusedDepth = 20
	if s.q.Mode == Deep && s.q.Limit > 0 {
		return max(s.q.Limit, fusedDepth)
	}
	return s.q.Limit
}

func (s *search) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(s.warnings, warning) {
			s.warnings = append(s.warnings, warning)
		}
	}
}

// warnOrFail turns the failure of one layer into a warning, unless it is the only layer searched.
func (s *search) warnOrFail(layer Layer, err error) error {
	if err == nil || len(s.q.Layers) == 1 {
		return err
	}
	s.warn("left out " + string(layer) + ": " + messageWithHint(err))
	return nil
}

func messageWithHint(err error) string {
	e := store.Explain(err)
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + " (" + e.Hint + ")"
}
