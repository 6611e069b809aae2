package rank

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
)

// Ranking hands out the hits of a query by BM25, best first, and equal ones in the order of their ids.
//
// A score falls as its row grows longer, and a row is at least as long as the last position of a word
// in it. So the positions alone give each hit a ceiling, and its length is looked up only when that
// ceiling comes to the top. Of a common word's hits, only those with the highest ceilings are queued at first.
type Ranking struct {
	ix      *Index
	hits    postings
	words   []weighted
	average float64 // tokens in a row
	queue   queue
	batch   int // how many lengths to look up next

	// marks is a sample of the ceilings that are not yet queued, highest first. None comes before its first.
	marks []candidate
	band  int // how many marks to pass when more are queued
}

// markEvery is how many hits each mark stands for.
const markEvery = 256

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
	if len(hits) > 0 && ix.tokens == 0 {
		return nil, ErrUnsupported
	}
	r := &Ranking{ix: ix, hits: hits, average: float64(ix.tokens) / float64(ix.rows), batch: 256, band: 64}
	for _, list := range lists {
		r.words = append(r.words, weighted{list, ix.rarity(len(list))})
	}
	r.mark(markEvery)
	return r, nil
}

// mark takes every nth hit for a mark, after one that no hit comes before.
func (r *Ranking) mark(n int) {
	r.marks = []candidate{{score: math.Inf(1)}}
	for i := n - 1; i < len(r.hits); i += n {
		r.marks = append(r.marks, r.candidate(r.hits[i].id, uint64(r.hits[i].reach)))
	}
	slices.SortFunc(r.marks, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id)) })
}

// candidate scores a hit as if its row had some length.
func (r *Ranking) candidate(id uint32, length uint64) candidate {
	c := candidate{id: id}
	for _, word := range r.words {
		c.score += r.score(word, word.find(id), length)
	}
	return c
}

// widen queues the hits from the first mark up to a later one, or all that are left.
func (r *Ranking) widen() {
	from, words := r.marks[0], slices.Clone(r.words)
	r.marks = r.marks[min(r.band, len(r.marks)):]
	r.queue = slices.Grow(r.queue, min(r.band*markEvery, len(r.hits)))
	r.band *= 4
	for _, hit := range r.hits {
		c := candidate{id: hit.id}
		for i := range words {
			c.score += r.score(words[i], words[i].skipTo(hit.id), uint64(hit.reach))
		}
		if !c.before(from) && r.leads(c) {
			r.queue = append(r.queue, c)
		}
	}
	r.queue.order()
}

// leads reports whether c comes before every hit that is not yet queued.
func (r *Ranking) leads(c candidate) bool { return len(r.marks) == 0 || c.before(r.marks[0]) }

// ready reports whether the top of the queue is the top of all that is left.
func (r *Ranking) ready() bool { return len(r.queue) > 0 && r.leads(r.queue[0]) }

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
	for len(ids) < n && len(r.queue)+len(r.marks) > 0 {
		switch {
		case !r.ready():
			r.widen()
		case r.queue[0].exact:
			ids = append(ids, int64(r.queue.pop().id))
		default:
			if err := r.settle(ctx, n-len(ids), keep); err != nil {
				return nil, err
			}
		}
	}
	return ids, nil
}

// settle turns the highest ceilings into scores, but none that is below n scores already.
func (r *Ranking) settle(ctx context.Context, n int, keep func(id int64) bool) error {
	const largest = 1 << 14
	var open, settled []candidate
	for len(open) < r.batch && len(settled) < n && r.ready() {
		if c := r.queue.pop(); c.exact {
			settled = append(settled, c)
		} else if keep(int64(c.id)) {
			open = append(open, c)
		}
	}
	r.batch = min(4*r.batch, largest)
	slices.SortFunc(open, func(a, b candidate) int { return cmp.Compare(a.id, b.id) })
	ids := make([]int64, len(open))
	for i, c := range open {
		ids[i] = int64(c.id)
	}
	lengths, err := r.ix.lengths(ctx, ids)
	for i, length := range lengths {
		c := r.candidate(open[i].id, length)
		if c.exact = true; c.score > open[i].score { // the row is too short for its own positions
			return ErrUnsupported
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
