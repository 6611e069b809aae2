package sessions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"cairn/store/sessions/internal/rank"
)

// lead is a run of message ids that may be hits, in the order in which to show them.
type lead struct {
	ids   iter.Seq2[[]int64, error]
	check func(*searchRow) bool // tells the hits among them; nil if all are
	spent func() bool           // says when to give the lead up; nil for never
}

// descent yields, in batches, the ids in a span that may be hits, from the highest down.
type descent func(context.Context, span) iter.Seq2[[]int64, error]

// span is the message ids with after < id <= through.
type span struct{ after, through int64 }

var everything = span{0, math.MaxInt64}

func (a span) within(b span) span { return span{max(a.after, b.after), min(a.through, b.through)} }

// indexed returns the leads that an index gives among ids, newest first, with a scan of those that it
// has yet to take in.
func (s *search) indexed(ctx context.Context, ids span, hits descent, check func(*searchRow) bool) []lead {
	gap := s.ix.gap()
	if gap.after >= gap.through {
		return []lead{{ids: hits(ctx, ids), check: check}}
	}
	return []lead{
		{ids: hits(ctx, ids.within(span{gap.through, math.MaxInt64})), check: check},
		s.scan(ctx, ids.within(gap)),
		{ids: hits(ctx, ids.within(span{0, gap.after})), check: check},
	}
}

// gap returns the ids that are in neither index.
func (ix indexes) gap() span { return span{ix.gapAfter, ix.gapThrough} }

// scan returns the lead that tries every message among ids, newest first.
func (s *search) scan(ctx context.Context, ids span) lead {
	return lead{ids: s.messages(ctx, ids), check: s.holds}
}

// holds reports whether the query holds for a row. The bytes of a picture are not its text.
func (s *search) holds(r *searchRow) bool {
	return s.matcher.Holds(decodeContent(r.content.String), r.toolName.String, r.toolCalls.String)
}

// messages yields the ids that messages may have, from the highest down. It counts them off, since
// listing them would read every page of the table; one look-up a batch skips those that were deleted.
func (s *search) messages(ctx context.Context, ids span) iter.Seq2[[]int64, error] {
	const size = 512
	return func(yield func([]int64, error) bool) {
		for {
			ids = ids.within(s.bounds())
			var top integer
			err := s.tx.row(ctx, "SELECT max(id) FROM messages WHERE id <= ?", []any{ids.through}, &top)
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

// newest yields the ids that match in an index, from the highest down, in growing batches. The plus
// keeps SQLite from compiling the query anew for each limit.
func (s *search) newest(index, match string) descent {
	const growth, largest = 8, 1 << 16
	query := fmt.Sprintf(`SELECT rowid AS id FROM %[1]s WHERE %[1]s MATCH ? AND rowid > ? AND rowid <= ?
		ORDER BY rowid DESC LIMIT +?`, index)
	first := 64
	if strings.Contains(match, `"*`) {
		first *= growth * growth // each batch expands the prefix anew
	}
	return func(ctx context.Context, ids span) iter.Seq2[[]int64, error] {
		return func(yield func([]int64, error) bool) {
			for size := first; ; size = min(size*growth, largest) {
				if ids = ids.within(s.bounds()); ids.after >= ids.through {
					return
				}
				batch, err := s.tx.idList(ctx, query, match, ids.after, ids.through, size)
				if !yield(batch, err) || len(batch) < size {
					return
				}
				ids.through = batch[size-1] - 1
			}
		}
	}
}

// latest yields the hits of q in an index from the highest id down, reading ever further back. It
// serves for prefixes, for which FTS5 would first merge the rows of every word that they begin. If the
// index proves unsupported, it goes on with fallback.
func (s *search) latest(index string, q rank.Query, fallback descent) descent {
	const growth = 16
	return func(ctx context.Context, ids span) iter.Seq2[[]int64, error] {
		return func(yield func([]int64, error) bool) {
			var top integer
			ix, err := rank.Open(ctx, s.tx.each, index)
			if err == nil {
				err = s.tx.row(ctx, "SELECT max(id) FROM messages", nil, &top)
				ids.through = min(ids.through, int64(top))
			}
			for width := int64(2048); err == nil; width *= growth {
				if ids = ids.within(s.bounds()); ids.after >= ids.through {
					return
				}
				width = min(width, ids.through-ids.after)
				window := span{ids.through - width, ids.through}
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

// idList returns the column id of a query. It gathers them into one row, since a cancelled context
// interrupts only the step that yields the first.
func (tx *txn) idList(ctx context.Context, query string, args ...any) ([]int64, error) {
	list, err := tx.first(ctx, "SELECT json_group_array(id) FROM ("+query+")", args...)
	if err != nil {
		return nil, err
	}
	var ids []int64
	err = json.Unmarshal([]byte(list), &ids)
	return ids, err
}
