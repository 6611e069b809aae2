package sessions

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/fts"
	"cairn/store/sys/textfmt"
)

// maxQueryRunes is where Hermes cuts a query too.
const maxQueryRunes = 2048

// patience is how many rows a search examines in the hope of more or better hits, where it could be the whole store.
const patience = 4096

// The tables of Hermes's two indexes.
const (
	wordIndex    = "messages_fts"
	trigramIndex = "messages_fts_trigram"
)

// search is the state of one query on one snapshot. Sources of [candidates] produce ids cheaply and in order. Their
// rows are then read and filtered until the page is full, so a filter never makes a page short.
type search struct {
	tx       *db.Tx
	ix       db.IndexState
	q        Query
	scope    []string // if set, the only sessions to look in
	grouped  bool     // by conversation
	idsOnly  bool     // the hits need no text
	quick    bool     // only what the index finds directly is wanted
	thorough bool     // every hit is wanted, whatever it costs
	saidOnly bool     // for now, only what the user or the agent said is a hit
	matcher  fts.Matcher
	page     *page
	tokens   *tokenCache

	gaveUp       bool // there may be hits that were not looked for
	speechUnread bool // what was said may rank below the tool output on the page

	allowed   []int64        // if not nil, the only ids that can pass the filters, sorted
	skipped   map[int64]bool // if not nil, collects the ids in sessions from which no more hits are wanted
	examined  int            // how many ids have been looked up
	passStart int            // what examined was when this pass of [search.find] began

	segments map[string]segment         // the sessions in which hits were found
	copies   map[string]map[int64]int64 // by the latest segment; see [search.conversationCopies]
	cache    *sync.Map                  // from a session's id to its cachedCopies, shared with other searches
}

// search checks q, and calls fn to carry it out, unless there is no store yet.
func (sdb *DB) search(ctx context.Context, q Query, fn func(*search) error) error {
	if err := q.validate(); err != nil {
		return err
	}
	return sdb.Read(ctx, func(tx *db.Tx) (err error) {
		s := &search{tx: tx, q: q, segments: map[string]segment{}, copies: map[string]map[int64]int64{}, cache: &sdb.SearchCache}
		s.tokens, s.quick = &tokenCache{byRange: map[[2]string][]string{}}, q.FirstHitOnly
		s.page = newPage(q.Limit, !q.All && q.Source == "")
		if !tx.Indexed {
			if s.ix, err = tx.IndexState(ctx); err != nil {
				return err
			}
		}
		if q.Project != "" {
			if s.scope, err = inProject(ctx, tx, q.Project); err != nil {
				return err
			}
		}
		if q.Typing && q.Source != "" { // a partly typed source stands for the first one that begins with it
			source, err := tx.First(ctx, `SELECT min(source) FROM (SELECT min(source) AS source FROM sessions WHERE source >= ?1
				UNION ALL SELECT `+db.SourceSQL+` FROM sessions s WHERE s.source = 'local') WHERE source >= ?1`, q.Source)
			if err != nil {
				return err
			}
			if strings.HasPrefix(source, q.Source) {
				s.q.Source = source
			}
		}
		return fn(s)
	})
}

// run fills the page.
func (s *search) run(ctx context.Context) (Outcome, error) {
	out := Outcome{Warnings: slices.Clone(s.q.ignored)}
	words := textfmt.Head(s.q.Text, maxQueryRunes)
	if words != s.q.Text {
		out.Warnings = append(out.Warnings, fmt.Sprintf("only the first %d characters of the query were used", maxQueryRunes))
	}
	var err error
	if expr := fts.Parse(words, s.q.Typing); len(expr) > 0 {
		err = s.findAll(ctx, expr, &out)
	} else if s.q.filtered() && strings.TrimSpace(words) == "" {
		err = s.collect(ctx, candidates{ids: s.allMessageIDs(ctx, allIDs)})
	}
	if err == nil && s.page.firstHitOnly {
		err = s.addSnippets(ctx)
	}
	if err != nil {
		return Outcome{}, err
	}
	if s.ix.Stale {
		const warning = "the search index is out of date until Hermes rebuilds it, so searching is slower and the newest hits come first"
		out.Warnings = append(out.Warnings, warning)
	}
	if s.gaveUp {
		out.Warnings = append(out.Warnings, "older messages may have more hits; `cairn sessions search --limit 0` reads them all")
	} else if s.speechUnread && s.page.full() && !out.Relaxed && slices.ContainsFunc(s.page.regular, fromTool) {
		out.Warnings = append(out.Warnings, "tool output may hide some of what was said; filter by role to see that")
	}
	out.More, out.Matcher = s.page.more(), s.matcher
	return out, nil
}

// findAll searches for expr in ever wider ways until a message is found, and then adds the titles.
func (s *search) findAll(ctx context.Context, expr fts.Expr, out *Outcome) error {
	if s.tx.Indexed {
		expr = expr.WholeWords()
	}
	if s.quick {
		s.matcher = expr.Matcher()
		return s.findIndexed(ctx, expr)
	}
	if err := s.checkIndexes(ctx); err != nil {
		return err
	}
	err := s.find(ctx, expr)
	exact := s.matcher
	nothing := func() bool { return err == nil && s.page.hits == 0 }
	if nothing() && !s.ix.Stale {
		err = s.findLeftOut(ctx)
	}
	if nothing() && (s.tx.Indexed || !expr.Wants(isSubstring)) {
		err = s.findInsideWords(ctx, expr, out)
	}
	if nothing() {
		s.matcher = exact
	}
	if nothing() && len(expr) == 1 && (!s.q.All || s.idsOnly) {
		var note string
		if note, err = s.widen(ctx, expr[0]); note != "" {
			out.Relaxed, out.Warnings = true, append(out.Warnings, note)
		}
	}
	if err != nil || s.q.All {
		return err
	}
	return s.addTitles(ctx, exact)
}

// findInsideWords searches again with substrings in place of the words that have no hit.
func (s *search) findInsideWords(ctx context.Context, expr fts.Expr, out *Outcome) error {
	missing, err := s.missingTerms(ctx, expr)
	if err != nil || len(missing) == 0 {
		return err
	}
	err = s.find(ctx, expr.Loosen(func(t fts.Term) bool { return slices.Contains(missing, t) }))
	if out.Substring = s.page.hits > 0; out.Substring {
		names := conv.Map(missing, func(t fts.Term) string { return `"` + t.Text + `"` })
		out.Warnings = append(out.Warnings, "no whole-word hit for "+strings.Join(names, ", ")+"; showing substring matches")
	}
	return err
}

// missingTerms returns the terms that made a search find nothing: those that the index lacks, or all of them if there
// is only one or the index cannot tell.
func (s *search) missingTerms(ctx context.Context, expr fts.Expr) ([]fts.Term, error) {
	terms := expr.Wanted()
	if len(terms) == 1 || s.ix.Stale || !expr.Wants(fts.Term.HasWord) {
		return terms, nil
	}
	var missing []fts.Term
	for _, term := range terms {
		if !term.HasWord() || slices.Contains(missing, term) {
			continue
		}
		lacks, err := s.lacks(ctx, term)
		if err != nil {
			return nil, err
		}
		if lacks {
			missing = append(missing, term)
		}
	}
	return missing, nil
}

// lacks reports whether no message has a term.
func (s *search) lacks(ctx context.Context, term fts.Term) (bool, error) {
	if s.tx.Indexed {
		return s.lacksInIndex(ctx, term)
	}
	id, err := s.tx.First(ctx, "SELECT rowid FROM messages_fts WHERE messages_fts MATCH ? LIMIT 1", term.Words())
	return id == "", err
}

func fromTool(g *group) bool { return g.hits[0].Role == Tool }

func isSubstring(t fts.Term) bool { return t.Substring }

func isPrefix(t fts.Term) bool { return t.Prefix }

// find adds the hits of expr to the page. By rank, what was said comes before tool calls and their results, and of each
// the hits that the index finds directly come first.
func (s *search) find(ctx context.Context, expr fts.Expr) error {
	s.matcher = expr.Matcher()
	pass := func(saidOnly bool) error {
		s.saidOnly, s.passStart = saidOnly, s.examined
		switch err := s.findIndexed(ctx, expr); {
		case err != nil || s.ix.Stale || s.quick || s.tx.Indexed:
			return err
		case s.q.Sort == Newest:
			return s.mergeHidden(ctx, expr)
		case s.done():
			return nil
		}
		return s.findHidden(ctx, expr, allIDs)
	}
	if (s.q.Sort != Newest || s.quick) && !s.q.All && s.q.Role != Tool && s.q.Role != System {
		if err := pass(true); err != nil || s.page.full() {
			return err
		}
		s.speechUnread = s.done()
	}
	return pass(false)
}

// findIndexed adds the hits of expr as it is spelled, by the quickest way that misses none.
func (s *search) findIndexed(ctx context.Context, expr fts.Expr) error {
	switch {
	case s.tx.Indexed:
		return s.findInIndex(ctx, expr)
	case s.ix.Stale:
		return s.collect(ctx, s.scan(ctx, allIDs))
	case expr.Wants(isSubstring):
		return s.findSubstrings(ctx, expr)
	case s.q.Sort == Newest:
		return s.findNewest(ctx, expr)
	}
	q, plain := s.rankQuery(expr)
	return s.collect(ctx, candidates{ids: s.ranked(ctx, wordIndex, expr.Words(), q, plain)}, s.scan(ctx, s.unindexed()))
}

// findNewest adds the hits of expr in the word index, last written first.
func (s *search) findNewest(ctx context.Context, expr fts.Expr) (err error) {
	rest := allIDs
	hits := s.newestByFTS(wordIndex, expr.Words())
	common := isPrefix
	// A search that skips whole sessions goes through many ids, which FTS5 is slow to list.
	if q, ok := s.rankQuery(expr); ok && len(q.PhraseTokens()) == 0 && (expr.Wants(isPrefix) || s.skipped != nil && len(q.Words) == 1) {
		hits = s.newestFromPostings(wordIndex, q, hits)
		common = func(t fts.Term) bool { return t.Prefix && t.Short() }
	}
	if expr.Wants(common) {
		if rest, err = s.findRecent(ctx, expr); err != nil {
			return err
		}
	}
	return s.collect(ctx, s.indexed(ctx, rest, hits, nil)...)
}

// findRecent matches the newest messages in Go for as long as enough of them match, and returns the range left to
// search. Hermes has no prefix index, so a common prefix is slow to look up, but quick to find by scanning.
func (s *search) findRecent(ctx context.Context, expr fts.Expr) (idRange, error) {
	const grace, readsPerHit = 32, 5
	rest := allIDs
	recent := idRange{after: s.ix.GapThrough, through: math.MaxInt64}
	ids := s.allMessageIDs(ctx, recent)
	if wider := expr.WithoutPrefixes(); wider != nil {
		ids = s.newestByFTS(wordIndex, wider.Words())(ctx, recent)
	}
	credit := grace
	err := s.collect(ctx, candidates{
		ids: ids,
		check: func(r *searchRow) bool {
			rest.through, credit = r.MessageID-1, credit-1
			if !s.matches(r) {
				return false
			}
			credit = min(credit+readsPerHit, 4*grace)
			return true
		},
		giveUp: func() bool { return credit <= 0 },
	})
	if credit > 0 {
		rest.through = recent.after
	}
	return rest, err
}

// findSubstrings gets candidates from the trigram index, and scans every message if that cannot answer.
func (s *search) findSubstrings(ctx context.Context, expr fts.Expr) error {
	// The later layouts keep tool results and some sources out of that index.
	partial := s.ix.Layout != db.InlineLayout
	omitted := s.q.Role == Tool || s.q.Source == cronSource || s.q.Source == subagentSource
	if !s.ix.Trigram || (partial && omitted) {
		return s.collect(ctx, s.scan(ctx, allIDs))
	}
	q, plain := expr.PlainTrigrams()
	plain = plain && storesPositions(s.tx.Schema.Objects[trigramIndex])
	if plain && !partial && expr.Wants(fts.Term.Short) {
		return s.collect(ctx, s.indexed(ctx, allIDs, s.newestFromPostings(trigramIndex, q, s.allMessageIDs), s.matches)...)
	}
	beginning, err := s.trigramsByPrefix(ctx, expr)
	if err != nil {
		return err
	}
	match, ok := expr.Trigrams(beginning)
	if ok && s.q.Sort != Newest && !expr.Wants(fts.Term.Short) {
		err = s.collect(ctx, candidates{ids: s.ranked(ctx, trigramIndex, match, q, plain), check: s.matches}, s.scan(ctx, s.unindexed()))
	} else if ok {
		err = s.collect(ctx, s.indexed(ctx, allIDs, s.newestByFTS(trigramIndex, match), s.matches)...)
	}
	if err == nil && (!ok || (partial && s.page.hits == 0 && !s.quick && !s.saidOnly)) {
		err = s.collect(ctx, s.scan(ctx, allIDs))
	}
	return err
}

// trigramsByPrefix returns the indexed trigrams that begin with each short substring of expr. It
// leaves out a substring with so many that reading the newest messages finds it sooner.
func (s *search) trigramsByPrefix(ctx context.Context, expr fts.Expr) (map[string][]string, error) {
	const most = 256
	// Only the inline layout ends each text with two spaces, so that its last characters begin trigrams.
	if s.ix.Layout != db.InlineLayout || !expr.Wants(fts.Term.Short) {
		return nil, nil
	}
	err := s.tx.Exec(ctx, "CREATE VIRTUAL TABLE IF NOT EXISTS temp.trigrams USING fts5vocab(main, messages_fts_trigram, row)")
	beginning := map[string][]string{}
	for _, term := range expr.Wanted() {
		if err != nil || !term.Substring || !term.Short() {
			continue
		}
		var trigrams []string
		trigrams, err = s.tx.Strings(ctx, "SELECT term FROM temp.trigrams WHERE term >= ?1 AND term < ?1 || char(1114111) LIMIT ?2",
			strings.ToLower(term.Text), most)
		if len(trigrams) < most {
			beginning[term.Text] = trigrams
		}
	}
	return beginning, err
}
