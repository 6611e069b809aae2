package sessions

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/fts"
)

// partialMatch is a conversation that has some of a query's words.
type partialMatch struct {
	root   string
	hits   []Hit // the best for each word that it has
	rarity float64
}

// widen fills the page when no message has every word of a clause: with the conversations that have them all somewhere,
// or else with those that have the most, and the rarest. It returns a note that says which, or "" if it found nothing.
func (s *search) widen(ctx context.Context, clause fts.Clause) (note string, err error) {
	const mostWords = 12
	var words fts.Expr
	for _, term := range clause.All {
		same := func(c fts.Clause) bool { return c.All[0] == term }
		if term.HasWord() && len(words) < mostWords && !slices.ContainsFunc(words, same) {
			words = append(words, fts.Clause{All: []fts.Term{term}, None: clause.None})
		}
	}
	if len(words) < 2 {
		return "", nil
	}
	if s.idsOnly {
		return "", s.find(ctx, words)
	}
	found, err := s.partialMatches(ctx, words)
	if err != nil || len(found) == 0 {
		return "", err
	}
	note = "no conversation has every word; showing those with some"
	if len(found[0].hits) == len(words) {
		note = "no message has every word; showing conversations that do"
		found = slices.DeleteFunc(found, func(m *partialMatch) bool { return len(m.hits) < len(words) })
	}
	s.matcher = words.Matcher()
	for _, m := range found {
		slices.SortStableFunc(m.hits, func(a, b Hit) int { return s.matcher.Count(b.Snippet) - s.matcher.Count(a.Snippet) })
		for i, hit := range m.hits {
			if !s.page.full() && !slices.Contains(m.hits[:i], hit) {
				s.page.add(s.groupOf(m.root), hit)
			}
		}
	}
	return note, nil
}

// partialMatches returns the conversations that have any of the words, best first.
func (s *search) partialMatches(ctx context.Context, words fts.Expr) ([]*partialMatch, error) {
	depth := max(200, s.q.Limit)
	pages := make([]*page, len(words))
	for i := range words {
		var err error
		// A quick look tells the common words, for which hidden spellings would add little.
		if pages[i], err = s.conversationsWith(ctx, words[i:i+1], depth, nil, true); err == nil && !pages[i].more() {
			pages[i], err = s.conversationsWith(ctx, words[i:i+1], depth, nil, false)
		}
		if err != nil {
			return nil, err
		}
	}
	rare := slices.DeleteFunc(slices.Clone(pages), (*page).more)
	if !slices.ContainsFunc(rare, func(p *page) bool { return len(p.byRoot) > 0 }) {
		rare = pages
	}
	var roots []string
	for _, p := range rare {
		roots = slices.AppendSeq(roots, maps.Keys(p.byRoot))
	}
	slices.Sort(roots)
	roots = slices.Compact(roots)
	var found []*partialMatch
	byRoot := map[string]*partialMatch{}
	for i, p := range pages {
		rarity := 1 / float64(len(p.byRoot)+1)
		if p.more() { // a common word is looked for again, in the conversations that the rare ones found
			scope, err := chain.WithContinuations(ctx, s.tx, roots)
			if err == nil {
				p, err = s.conversationsWith(ctx, words[i:i+1], len(roots)-1, scope, true) // a page is full at one over its limit
			}
			if err != nil {
				return nil, err
			}
		}
		for _, g := range slices.Concat(p.regular, p.cron) {
			m := byRoot[g.root]
			if m == nil {
				m = &partialMatch{root: g.root}
				byRoot[g.root], found = m, append(found, m)
			}
			m.hits, m.rarity = append(m.hits, g.hits[len(g.hits)-1]), m.rarity+rarity
		}
	}
	slices.SortStableFunc(found, func(a, b *partialMatch) int {
		newer := 0
		if s.q.Sort == Newest {
			newer = b.hits[0].Time.Compare(a.hits[0].Time.Time)
		}
		return cmp.Or(len(b.hits)-len(a.hits), newer, cmp.Compare(b.rarity, a.rarity))
	})
	return found, nil
}

// conversationsWith returns a page of the conversations that match expr, each with its best message, after its title if
// that matches. A quick search takes the latest message instead, and looks for no hidden spellings.
func (s *search) conversationsWith(ctx context.Context, expr fts.Expr, limit int, scope []string, quick bool) (*page, error) {
	sub := *s
	sub.grouped, sub.q.Sort, sub.q.Limit, sub.page = true, Best, limit, newPage(limit, s.page.cronLast)
	sub.page.firstHitOnly = true
	if quick { // ranking a common word costs much and tells little
		sub.quick, sub.q.Sort, sub.skipped = true, Newest, map[int64]bool{}
	}
	if scope != nil {
		sub.scope, sub.q.Limit = scope, 0 // the page has the limit; this one would cut short the search for what was said
		if err := sub.loadAllowed(ctx); err != nil {
			return nil, err
		}
	}
	if err := sub.find(ctx, expr); err != nil {
		return nil, err
	}
	if scope != nil {
		if err := sub.addSnippets(ctx); err != nil {
			return nil, err
		}
	}
	s.gaveUp = sub.gaveUp
	return sub.page, sub.addTitles(ctx, sub.matcher)
}
