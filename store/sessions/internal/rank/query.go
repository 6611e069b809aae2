package rank

import (
	"context"
	"slices"
)

// Query finds the rows that have all of Words, or with Any at least one, and none of Not.
type Query struct {
	Words, Not []Word
	Any        bool
}

// PhraseTokens returns each token that is in a phrase of q, once.
func (q Query) PhraseTokens() (tokens []string) {
	for _, word := range slices.Concat(q.Words, q.Not) {
		if len(word.Then) > 0 {
			tokens = append(tokens, word.tokens()...)
		}
	}
	slices.Sort(tokens)
	return slices.Compact(tokens)
}

// Latest returns the hits of q whose ids are floor or more, highest first. Its cost follows their
// number more than the size of the index. It may fail with [ErrUnsupported].
func (ix *Index) Latest(ctx context.Context, q Query, floor int64) ([]int64, error) {
	hits, _, err := ix.find(ctx, q, uint64(max(floor, 0)))
	ids := make([]int64, 0, len(hits))
	for _, hit := range slices.Backward(hits) {
		ids = append(ids, int64(hit.id))
	}
	return ids, err
}

// find returns the hits of q from the id floor up, and the rows of each of its Words.
func (ix *Index) find(ctx context.Context, q Query, floor uint64) (hits postings, lists []postings, err error) {
	held := 0
	for i, word := range q.Words {
		if first := slices.IndexFunc(q.Words, word.equal); first < i {
			lists = append(lists, lists[first])
			continue
		}
		list, err := ix.postings(ctx, word, floor)
		if err != nil {
			return nil, nil, err
		}
		if held += len(list); held > maxPostings || uint64(len(list)) > ix.rows {
			return nil, nil, ErrUnsupported
		}
		lists = append(lists, list)
	}
	if hits = combine(lists, q.Any); len(q.Not) > 0 {
		hits = slices.Clone(hits)
	}
	for _, word := range q.Not {
		unwanted, err := ix.postings(ctx, word, floor)
		if err != nil {
			return nil, nil, err
		}
		hits = slices.DeleteFunc(hits, func(p posting) bool { return unwanted.skipTo(p.id).count > 0 })
	}
	return hits, lists, nil
}

// maxPostings keeps a query of many common words to 16 MB of postings. FTS5 needs no memory for them.
const maxPostings = 2 << 20

// combine returns the rows that are in all of the lists, or in any, each with its furthest reach.
func combine(lists []postings, inAny bool) postings {
	if len(lists) == 1 {
		return lists[0]
	}
	furthest := func(a, b posting) posting { return posting{a.id, a.count, max(a.reach, b.reach)} }
	hits := slices.Clone(lists[0])
	for _, list := range lists[1:] {
		if inAny {
			hits = hits.merge(slices.Clone(list), furthest)
			continue
		}
		kept := hits[:0]
		for _, hit := range hits {
			if p := list.skipTo(hit.id); p.count > 0 {
				kept = append(kept, furthest(hit, p))
			}
		}
		hits = kept
	}
	return hits
}
