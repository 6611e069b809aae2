package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/fts"
	"cairn/store/sessions/internal/rank"
)

// candidates is a sequence of message ids that may be hits, in display order.
type candidates struct {
	ids    iter.Seq2[[]int64, error]
	check  func(*searchRow) bool // reports whether a row is a hit; nil if all are
	giveUp func() bool           // reports whether to stop early; nil for never
}

// descendingIDs yields, in batches, the ids in a range that may be hits, highest first.
type descendingIDs func(context.Context, idRange) iter.Seq2[[]int64, error]

// idRange is the message ids with after < id <= through.
type idRange struct{ after, through int64 }

var allIDs = idRange{0, math.MaxInt64}

func (a idRange) intersect(b idRange) idRange {
	return idRange{max(a.after, b.after), min(a.through, b.through)}
}

// indexed returns an index's candidates among ids, newest first, with a scan of the messages that are not yet indexed.
func (s *search) indexed(ctx context.Context, ids idRange, hits descendingIDs, check func(*searchRow) bool) []candidates {
	gap := s.unindexed()
	if gap.after >= gap.through {
		return []candidates{{ids: hits(ctx, ids), check: check}}
	}
	return []candidates{
		{ids: hits(ctx, ids.intersect(idRange{gap.through, math.MaxInt64})), check: check},
		s.scan(ctx, ids.intersect(gap)),
		{ids: hits(ctx, ids.intersect(idRange{0, gap.after})), check: check},
	}
}

// unindexed returns the ids that are in neither index.
func (s *search) unindexed() idRange { return idRange{s.ix.GapAfter, s.ix.GapThrough} }

// scan returns every message among ids as a candidate, newest first.
func (s *search) scan(ctx context.Context, ids idRange) candidates {
	return candidates{ids: s.allMessageIDs(ctx, ids), check: s.matches}
}

// matches reports whether a row matches the query once it is decoded. Encoded images are not searched.
func (s *search) matches(r *searchRow) bool {
	calls := unescape(unescape(r.toolCalls.String)) // arguments are JSON inside JSON
	return s.matcher.Matches(r.text(), r.toolName.String, calls, r.innerText())
}

// allMessageIDs yields every possible message id, highest first. It counts down, since selecting the ids would read
// every page of the table. One query for each batch skips deleted ranges.
func (s *search) allMessageIDs(ctx context.Context, ids idRange) iter.Seq2[[]int64, error] {
	const size = 512
	if s.tx.Indexed { // its ids are far apart
		return s.newestBy("SELECT id FROM stored_messages WHERE id > ?1 AND id <= ?2 ORDER BY id DESC LIMIT +?3", size)(ctx, ids)
	}
	return func(yield func([]int64, error) bool) {
		for {
			ids = ids.intersect(s.bounds())
			var top db.Integer
			err := s.tx.Row(ctx, "SELECT max(id) FROM messages WHERE id <= ?", []any{ids.through}, &top)
			batch := make([]int64, 0, size)
			for ids.through = int64(top); ids.through > ids.after && len(batch) < size; ids.through-- {
				batch = append(batch, ids.through)
			}
			if !yield(batch, err) || len(batch) < size {
				return
			}
		}
	}
}

// newestByFTS yields the ids that match in an index, highest first, in growing batches. The unary plus stops SQLite
// from recompiling the query for each limit.
func (s *search) newestByFTS(index, match string) descendingIDs {
	query := fmt.Sprintf(`SELECT rowid AS id FROM %[1]s WHERE %[1]s MATCH ?4 AND rowid > ?1 AND rowid <= ?2
		ORDER BY rowid DESC LIMIT +?3`, index)
	return s.newestBy(query, firstBatch(match), match)
}

// firstBatch returns how many ids to ask for at first. Each batch expands a prefix again.
func firstBatch(match string) int {
	if strings.Contains(match, `"*`) {
		return 4096
	}
	return 64
}

// newestBy yields the ids of a query in growing batches. The query takes an [idRange], a limit, and then args.
func (s *search) newestBy(query string, first int, args ...any) descendingIDs {
	const growth, largest = 8, 1 << 16
	return func(ctx context.Context, ids idRange) iter.Seq2[[]int64, error] {
		return func(yield func([]int64, error) bool) {
			for size := first; ; size = min(size*growth, largest) {
				if ids = ids.intersect(s.bounds()); ids.after >= ids.through {
					return
				}
				batch, err := s.tx.IDList(ctx, query, append([]any{ids.after, ids.through, size}, args...)...)
				if !yield(batch, err) || len(batch) < size {
					return
				}
				ids.through = batch[size-1] - 1
			}
		}
	}
}

// newestFromPostings yields the hits of q, highest id first, by reading the index's posting lists in growing windows.
// It is used for prefixes, where FTS5 would first merge the lists of all matching words. If the index's format is
// unsupported, it continues with fallback.
func (s *search) newestFromPostings(index string, q rank.Query, fallback descendingIDs) descendingIDs {
	const growth = 16
	return func(ctx context.Context, ids idRange) iter.Seq2[[]int64, error] {
		return func(yield func([]int64, error) bool) {
			var top db.Integer
			ix, err := rank.Open(ctx, s.tx.Each, index)
			if err == nil {
				err = s.tx.Row(ctx, "SELECT max(id) FROM messages", nil, &top)
				ids.through = min(ids.through, int64(top))
			}
			for width := int64(2048); err == nil; width *= growth {
				if ids = ids.intersect(s.bounds()); ids.after >= ids.through {
					return
				}
				width = min(width, ids.through-ids.after)
				window := idRange{ids.through - width, ids.through}
				var batch []int64
				if batch, err = ix.Latest(ctx, q, window.after+1); err != nil {
					break
				}
				if !yield(slices.DeleteFunc(batch, func(id int64) bool { return id > window.through }), nil) {
					return
				}
				ids.through = window.after
			}
			if errors.Is(err, rank.ErrUnsupported) {
				fallback(ctx, ids)(yield)
			} else {
				yield(nil, err)
			}
		}
	}
}

// ranked yields the hits of a match in an index by BM25. If q is the same query, it ranks them in Go where that is
// quicker and sure to give FTS5's order.
func (s *search) ranked(ctx context.Context, index, match string, q rank.Query, same bool) iter.Seq2[[]int64, error] {
	const largest = 1 << 12
	return func(yield func([]int64, error) bool) {
		var ranking *rank.Ranking
		err := rank.ErrUnsupported
		if same {
			err = s.checkWorthRanking(ctx, index, match, q)
		}
		if err == nil {
			ranking, err = s.ranking(ctx, index, q)
		}
		for n := min(s.q.Limit, largest)*3/2 + 8; err == nil; n = min(2*n, largest) {
			var ids []int64
			if ids, err = ranking.Next(ctx, n, s.mayPass); err == nil && (!yield(ids, nil) || len(ids) < n) {
				return
			}
		}
		if errors.Is(err, rank.ErrUnsupported) { // the page drops the hits that it has seen
			s.rankedByFTS(ctx, index, match)(yield)
		} else {
			yield(nil, err)
		}
	}
}

// checkWorthRanking fails with [rank.ErrUnsupported] where FTS5 is quicker, because it can jump over most rows of the
// common tokens: if no row has all the words, or if a phrase has a rare token.
func (s *search) checkWorthRanking(ctx context.Context, index, match string, q rank.Query) error {
	const rare = 512
	needHits := func(match string, n int) error {
		id, err := s.tx.First(ctx, "SELECT rowid FROM "+index+"(?) LIMIT 1 OFFSET ?", match, n-1)
		if id == "" {
			return cmp.Or(err, rank.ErrUnsupported)
		}
		return nil
	}
	for _, token := range q.PhraseTokens() {
		if err := needHits(fts.Term{Text: token}.Words(), rare); err != nil {
			return err
		}
	}
	if len(q.Words) == 1 || q.Any || strings.Contains(match, `"*`) { // FTS5 would first merge all that a prefix stands for
		return nil
	}
	return needHits(match, 1)
}

func (s *search) ranking(ctx context.Context, index string, q rank.Query) (*rank.Ranking, error) {
	ix, err := rank.Open(ctx, s.tx.Each, index)
	if err != nil {
		return nil, err
	}
	return ix.Rank(ctx, q)
}

// rankQuery returns expr as tokens of the word index, if it is certain what those are.
func (s *search) rankQuery(expr fts.Expr) (rank.Query, bool) {
	q, ok := expr.Plain()
	ddl := s.tx.Schema.Objects[wordIndex]
	return q, ok && storesPositions(ddl) && !strings.Contains(strings.ToLower(ddl), "tokenize")
}

// storesPositions reports whether the SQL of an index makes an FTS5 table that keeps positions and lengths.
func storesPositions(ddl string) bool {
	ddl = strings.ToLower(ddl)
	return strings.Contains(ddl, "fts5") && !strings.Contains(ddl, "detail") && !strings.Contains(ddl, "columnsize")
}

// rankedByFTS yields the ids that match in an index by BM25: the best, and then if need be all the rest.
// Ranking with no join, and by the function and not the rank column, is the quickest exact way.
func (s *search) rankedByFTS(ctx context.Context, index, match string) iter.Seq2[[]int64, error] {
	query := fmt.Sprintf(`SELECT rowid AS id FROM %[1]s WHERE %[1]s MATCH ? AND rowid > ? AND rowid <= ?
		ORDER BY bm25(%[1]s), rowid LIMIT +? OFFSET ?`, index)
	first := 512
	if s.q.filtered() {
		first *= 8
	}
	if s.q.Limit == 0 {
		first = math.MaxInt32
	}
	return func(yield func([]int64, error) bool) {
		ids := s.bounds()
		best, err := s.tx.IDList(ctx, query, match, ids.after, ids.through, first, 0)
		if !yield(best, err) || len(best) < first {
			return
		}
		if now := s.bounds(); now != ids { // the page drops the hits that it has seen
			ids, first = now, 0
		}
		yield(s.tx.IDList(ctx, query, match, ids.after, ids.through, -1, first))
	}
}
