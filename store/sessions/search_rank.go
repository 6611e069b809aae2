package sessions

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"

	"cairn/store/sessions/internal/fts"
	"cairn/store/sessions/internal/rank"
)

// ranked yields the hits of expr in the index of words by BM25. It ranks them in Go where that is sure
// to give FTS5's order.
func (s *search) ranked(ctx context.Context, expr fts.Expr) iter.Seq2[[]int64, error] {
	const largest = 1 << 12
	return func(yield func([]int64, error) bool) {
		ranking, err := s.ranking(ctx, expr)
		for n := min(s.q.Limit, largest)*3/2 + 8; err == nil; n = min(2*n, largest) {
			var ids []int64
			if ids, err = ranking.Next(ctx, n, s.admits); err == nil && (!yield(ids, nil) || len(ids) < n) {
				return
			}
		}
		if errors.Is(err, rank.ErrUnsupported) { // the page drops the hits that it has seen
			s.rankedByFTS(ctx, wordIndex, expr.Words())(yield)
		} else {
			yield(nil, err)
		}
	}
}

func (s *search) ranking(ctx context.Context, expr fts.Expr) (*rank.Ranking, error) {
	q, ok := s.plain(expr)
	if !ok {
		return nil, rank.ErrUnsupported
	}
	index, err := rank.Open(ctx, s.tx.each, wordIndex)
	if err != nil {
		return nil, err
	}
	return index.Rank(ctx, q)
}

// plain returns expr as tokens of the index of words, if it is certain what those are.
func (s *search) plain(expr fts.Expr) (rank.Query, bool) {
	q, ok := expr.Plain()
	ddl := s.tx.schema.objects[wordIndex]
	return q, ok && storesAll(ddl) && !strings.Contains(strings.ToLower(ddl), "tokenize")
}

// storesAll reports whether the SQL of an index makes an FTS5 table that keeps positions and lengths.
func storesAll(ddl string) bool {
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
		best, err := s.tx.idList(ctx, query, match, ids.after, ids.through, first, 0)
		if !yield(best, err) || len(best) < first {
			return
		}
		if now := s.bounds(); now != ids { // the page drops the hits that it has seen
			ids, first = now, 0
		}
		yield(s.tx.idList(ctx, query, match, ids.after, ids.through, -1, first))
	}
}
