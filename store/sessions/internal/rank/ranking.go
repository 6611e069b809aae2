package rank

import (
	"context"
	"database/sql"
	"math"
	"slices"
)

// Ranking hands out the hits of a query by BM25, best first, and equal ones in the order of their ids.
//
// A score falls as its row grows longer, and a row is at least as long as the last position of a word
// in it. So the positions alone give each hit a ceiling, and its length is looked up only when that
// ceiling comes to the top.
type Ranking struct {
	ix      *Index
	words   []weighted
	average float64 // tokens in a row
	queue   queue
	batch   int // how many lengths to look up next
}

// weighted is a wanted word.
type weighted struct {
	postings
	rarity float64 // its inverse document frequency
}

// Rank finds the hits of q, which must have a word. It may fail with [ErrUnsupported].
func (ix *Index) Rank(ctx context.Context, q Query) (*Ranking, error) {
	hits, lists, err := ix.find(ctx, q, 0)
	if err != nil {
		return nil, err
	}
	r := &Ranking{ix: ix, average: float64(ix.tokens) / float64(ix.rows), batch: 64}
	for _, list := range lists {
		r.words = append(r.words, weighted{list, ix.rarity(len(list))})
	}
	r.queue = make(queue, len(hits))
	for i, hit := range hits {
		r.queue[i].id = hit.id
		for j, word := range r.words {
			r.queue[i].score += r.score(word, lists[j].skipTo(hit.id), uint64(hit.reach))
		}
	}
	r.queue.order()
	return r, nil
}

func (ix *Index) rarity(hits int) float64 {
	if idf := math.Log((float64(ix.rows) - float64(hits) + 0.5) / (float64(hits) + 0.5)); idf > 0 {
		return idf
	}
	return 1e-6
}

// score is a word's share in the score of a row of some length. It rounds at each step that FTS5
// does, which the conversions enforce, so that the same rows tie.
func (r *Ranking) score(word weighted, p posting, length uint64) float64 {
	const k1, b = 1.2, 0.75
	count := float64(p.count)
	return float64(word.rarity * (count * (k1 + 1) / (count + float64(k1*(1-b+b*float64(length)/r.average)))))
}

// Next returns the next n hits for which keep holds, or fewer if there are no more. It may fail with
// [ErrUnsupported].
func (r *Ranking) Next(ctx context.Context, n int, keep func(id int64) bool) ([]int64, error) {
	var ids []int64
	for len(ids) < n && len(r.queue) > 0 {
		if r.queue[0].exact {
			ids = append(ids, int64(r.queue.pop().id))
		} else if err := r.settle(ctx, keep); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// settle turns the highest ceilings into scores.
func (r *Ranking) settle(ctx context.Context, keep func(id int64) bool) error {
	const largest = 1 << 13
	var ids []int64
	var settled []candidate
	for len(ids) < r.batch && len(settled) < r.batch && len(r.queue) > 0 {
		if c := r.queue.pop(); c.exact {
			settled = append(settled, c)
		} else if keep(int64(c.id)) {
			ids = append(ids, int64(c.id))
		}
	}
	r.batch = min(2*r.batch, largest)
	slices.Sort(ids)
	lengths, err := r.ix.lengths(ctx, ids)
	for i, length := range lengths {
		c := candidate{id: uint32(ids[i]), exact: true}
		for _, word := range r.words {
			c.score += r.score(word, word.find(c.id), length)
		}
		r.queue.push(c)
	}
	for _, c := range settled {
		r.queue.push(c)
	}
	return err
}

// lengths returns the number of tokens in each of some rows.
func (ix *Index) lengths(ctx context.Context, ids []int64) ([]uint64, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	// One row of joined records costs the driver far less than a row for each.
	var sizes []byte
	err := ix.each(ctx, `SELECT CAST(group_concat(d.sz, '') AS BLOB)
		FROM json_each(?) j CROSS JOIN `+ix.table+`_docsize d ON d.id = j.value`,
		[]any{jsonList(ids)}, func(rows *sql.Rows) error { return rows.Scan(&sizes) })
	if err != nil {
		return nil, err
	}
	r, lengths := record{data: sizes}, make([]uint64, len(ids))
	for i := range lengths {
		for range ix.columns {
			lengths[i] += r.varint()
		}
	}
	if r.short || len(r.data) > 0 {
		return nil, ErrUnsupported
	}
	return lengths, nil
}
