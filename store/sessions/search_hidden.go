package sessions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"

	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/fts"
	"cairn/store/sessions/internal/rank"
)

// This file finds the hits that a plain query of Hermes's word index misses.

// findHidden adds the hits among ids whose words the index holds under another spelling; see [fts.Expr.Spellings].
func (s *search) findHidden(ctx context.Context, expr fts.Expr, ids idRange) error {
	most := 256
	if s.thorough {
		most = math.MaxInt
	}
	spellings, complete, err := expr.Spellings(func(ranges [][2]string) ([]string, error) { return s.vocabulary(ctx, ranges) }, most)
	if err != nil {
		return err
	}
	var sources []candidates
	if spellings != "" {
		sources = append(sources, s.patiently(candidates{ids: s.newestByFTS(wordIndex, spellings)(ctx, ids), check: s.matches}))
	}
	if expr.Wants(isSubstring) {
		// The later trigram indexes leave messages out. With no hit, those have been read already.
		if s.ix.Layout != db.InlineLayout && s.ix.Trigram && (s.page.hits > 0 || s.saidOnly) {
			sources = append(sources, s.patiently(s.scan(ctx, ids)))
		}
	} else if match, ok := expr.Trigrams(nil); ok && s.ix.Trigram { // a word in the middle of unspaced text
		sources = append(sources, s.patiently(candidates{ids: s.newestByFTS(trigramIndex, match)(ctx, ids), check: s.matches}))
	}
	err = s.collect(ctx, sources...)
	s.gaveUp = s.gaveUp || !complete && !s.saidOnly && !s.page.full()
	return err
}

// patiently makes a source give up after many rows in a row that are not hits, unless every hit is wanted.
func (s *search) patiently(source candidates) candidates {
	if s.thorough {
		return source
	}
	misses, check := 0, source.check
	source.giveUp = func() bool {
		s.gaveUp = s.gaveUp || misses > patience && !s.saidOnly // a later pass reads those rows again
		return misses > patience
	}
	source.check = func(r *searchRow) bool {
		if misses++; check(r) {
			misses = 0
		}
		return misses == 0
	}
	return source
}

// mergeHidden puts the hidden hits in their places on a page that is in order of id.
func (s *search) mergeHidden(ctx context.Context, expr fts.Expr) error {
	indexed, among := s.page, allIDs
	if indexed.full() {
		among.after = indexed.regular[len(indexed.regular)-1].hits[0].MessageID
	}
	s.page = indexed.emptied()
	s.page.hits, s.page.seen = min(indexed.hits, 1), maps.Clone(indexed.seen)
	err := s.findHidden(ctx, expr, among)
	ids := slices.Sorted(maps.Keys(s.page.seen))
	if s.page = indexed; err != nil || len(ids) == len(indexed.seen) {
		return err
	}
	slices.Reverse(ids)
	s.page = indexed.emptied()
	return s.collect(ctx, candidates{ids: func(yield func([]int64, error) bool) { yield(ids, nil) }})
}

// tokenCache holds what one search has read of the word index's vocabulary.
type tokenCache struct {
	byRange map[[2]string][]string
	all     []string // if not nil, every token that may hide a word
}

// vocabulary is the [fts.Vocabulary] of the word index. No range holds a token such as "v2重跑terraform", so it reads
// the whole vocabulary if that is quick, if every hit is wanted, or if a range shows that the store is full of such text.
func (s *search) vocabulary(ctx context.Context, ranges [][2]string) (tokens []string, err error) {
	const quickPages, crowded = 4096, 20_000
	if s.tokens.all != nil {
		return s.tokens.all, nil
	}
	index, err := rank.Open(ctx, s.tx.Each, wordIndex)
	if err == nil {
		whole := s.thorough || index.Pages() <= quickPages
		if !whole {
			tokens, whole, err = s.tokensIn(ctx, ranges, crowded, index.TermsIn)
		}
		if whole && err == nil {
			if tokens, err = index.Terms(ctx, fts.MayHideWord); err == nil {
				slices.Sort(tokens)
				tokens = append([]string{}, slices.Compact(tokens)...)
				s.tokens.all = tokens
			}
		}
	}
	if errors.Is(err, rank.ErrUnsupported) {
		tokens, _, err = s.tokensIn(ctx, ranges, math.MaxInt, s.termsByFTS)
	}
	return tokens, err
}

// termLister returns the tokens of the word index from one string up to another, and no more than most.
type termLister func(ctx context.Context, from, to string, most int) ([]string, error)

// tokensIn returns the tokens in some ranges of the vocabulary. It stops, with cut set, at a range that has most of them.
func (s *search) tokensIn(ctx context.Context, ranges [][2]string, most int, list termLister) (tokens []string, cut bool, err error) {
	for _, r := range ranges {
		found, known := s.tokens.byRange[r]
		if !known {
			if found, err = list(ctx, r[0], r[1], most); err != nil || len(found) == most {
				return nil, err == nil, err
			}
			slices.Sort(found)
			found = slices.Compact(found)
			s.tokens.byRange[r] = found
		}
		tokens = append(tokens, found...)
	}
	return tokens, false, nil
}

// termsByFTS is the [termLister] of an index that only FTS5 can read.
func (s *search) termsByFTS(ctx context.Context, from, to string, most int) (terms []string, err error) {
	if err := s.tx.Exec(ctx, "CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab(main, messages_fts, row)"); err != nil {
		return nil, err
	}
	// One row, so that the query can be cancelled.
	list, err := s.tx.First(ctx, "SELECT json_group_array(term) FROM (SELECT term FROM temp.words WHERE term >= ? AND term < ? LIMIT ?)",
		from, to, most)
	err = cmp.Or(err, json.Unmarshal([]byte(list), &terms))
	return terms, err
}

// findLeftOut reads the text that this layout of the word index does not cover: tool calls in the oldest, and the rest
// of long tool results in the newest.
func (s *search) findLeftOut(ctx context.Context) error {
	const indexedRunes = "8192"
	var where string
	switch {
	case s.ix.Layout == db.ContentLayout:
		where = "coalesce({m.tool_calls}, {m.tool_name}) IS NOT NULL"
	case s.tx.Schema.Has("messages_fts_src"):
		where = "m.role = 'tool' AND octet_length(m.content) > " + indexedRunes
	default:
		return nil
	}
	ids, err := s.tx.IDList(ctx, "SELECT m.id FROM messages m WHERE "+where+" AND m.id > ? AND m.id <= ? ORDER BY m.id DESC",
		s.bounds().after, s.bounds().through)
	return s.collect(ctx, candidates{ids: func(yield func([]int64, error) bool) { yield(ids, err) }, check: s.matches})
}

// checkIndexes makes the search read the messages that an index has lost, as it does those that await a rebuild.
func (s *search) checkIndexes(ctx context.Context) error {
	indexes := []string{wordIndex}
	if s.ix.Trigram && s.ix.Layout == db.InlineLayout { // the later ones leave rows out on purpose
		indexes = append(indexes, trigramIndex)
	}
	for _, index := range indexes {
		if s.tx.Indexed || s.ix.Stale || !s.tx.Schema.Has(index+"_docsize") {
			continue
		}
		var totals []byte
		var span, messages, first, last db.Integer
		var noDirectory db.Flag // without it, FTS5 looks for each word on the wrong page
		err := s.tx.Row(ctx, `SELECT (SELECT block FROM `+index+`_data WHERE id = 1),
			(SELECT max(id) FROM messages) - (SELECT min(id) FROM messages) + 1,
			EXISTS (SELECT 1 FROM `+index+`_data WHERE id > 10) AND NOT EXISTS (SELECT 1 FROM `+index+`_idx)`,
			nil, &totals, &span, &noDirectory)
		s.ix.Stale = bool(noDirectory)
		// Each test is slower than the one before, and is made only if that one leaves a doubt.
		rows := db.Integer(fts.FirstVarint(totals))
		if messages = span; err == nil && rows != messages {
			err = s.tx.Row(ctx, "SELECT count(*) FROM messages", nil, &messages)
		}
		if err == nil && rows != messages {
			err = s.tx.Row(ctx, "SELECT min(id), max(id) FROM messages WHERE id NOT IN (SELECT id FROM "+index+"_docsize)", nil, &first, &last)
		}
		if err != nil {
			return err
		}
		if last == 0 {
			continue
		}
		if s.ix.GapAfter >= s.ix.GapThrough {
			s.ix.GapAfter = int64(first)
		}
		s.ix.GapAfter, s.ix.GapThrough = min(s.ix.GapAfter, int64(first)-1), max(s.ix.GapThrough, int64(last))
	}
	return nil
}
