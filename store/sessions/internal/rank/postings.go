package rank

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"slices"
)

// Word is a token as the index holds it, or with Prefix all that begin with it.
type Word struct {
	Text   string
	Prefix bool
}

// posting is a word's part in one row. It is small because a common word has millions; an index
// with a row that does not fit is unsupported.
type posting struct {
	id    uint32
	count uint16
	reach uint16 // the row has at least so many tokens
}

// postings are in the order of their ids.
type postings []posting

// postings returns the rows that have a word, from the id floor up.
func (ix *Index) postings(ctx context.Context, w Word, floor uint64) (postings, error) {
	key := []byte("0" + w.Text) // other first bytes are for indexes of prefixes
	cursors, err := ix.seek(ctx, key)
	if err != nil {
		return nil, err
	}
	var sum tally
	for {
		term := lowestTerm(cursors)
		if !bytes.HasPrefix(term, key) || !w.Prefix && len(term) > len(key) {
			break
		}
		sum.add(readTerm(ctx, cursors, term, floor))
	}
	for _, c := range cursors {
		err = cmp.Or(err, c.err)
	}
	return sum.total(), cmp.Or(err, sum.err)
}

// seek returns for each segment a cursor at its first term that is not less than key.
func (ix *Index) seek(ctx context.Context, key []byte) ([]*cursor, error) {
	ids := make([]int64, len(ix.segments))
	for i, s := range ix.segments {
		ids[i] = s.id
	}
	var cursors []*cursor
	err := ix.each(ctx, `SELECT coalesce((SELECT pgno >> 1 FROM `+ix.table+`_idx WHERE segid = j.value AND term <= ?
		ORDER BY term DESC LIMIT 1), 0) FROM json_each(?) j`, []any{key, jsonList(ids)}, func(rows *sql.Rows) error {
		c := &cursor{ix: ix, segment: ix.segments[len(cursors)]}
		err := rows.Scan(&c.next)
		c.next, cursors = max(c.next, c.firstPage), append(cursors, c)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, c := range cursors {
		for c.advance(ctx); c.term != nil && bytes.Compare(c.term, key) < 0; {
			c.advance(ctx)
		}
	}
	return cursors, nil
}

func jsonList(ids []int64) string {
	list, _ := json.Marshal(ids) // numbers always encode
	return string(list)
}

// lowestTerm returns a copy of the first term that any cursor is at, or nil if all have ended.
func lowestTerm(cursors []*cursor) []byte {
	var lowest []byte
	for _, c := range cursors {
		if c.term != nil && (lowest == nil || bytes.Compare(c.term, lowest) < 0) {
			lowest = c.term
		}
	}
	return bytes.Clone(lowest)
}

// readTerm returns the rows that have a term now, and moves the cursors past it.
func readTerm(ctx context.Context, cursors []*cursor, term []byte, floor uint64) postings {
	var list postings
	for _, c := range cursors {
		if bytes.Equal(c.term, term) {
			list = list.merge(c.read(ctx, floor), func(_, newer posting) posting { return newer })
			c.advance(ctx)
		}
	}
	return slices.DeleteFunc(list, func(p posting) bool { return p.count == 0 })
}

// merge returns the rows of a and b, reusing the memory of either. A row in both is what both makes it.
func (a postings) merge(b postings, both func(a, b posting) posting) postings {
	if len(a) == 0 {
		return b
	}
	i, end := len(a), len(a)+len(b)
	a = slices.Grow(a, len(b))[:end]
	for _, p := range slices.Backward(b) {
		for ; i > 0 && a[i-1].id > p.id; i-- {
			end--
			a[end] = a[i-1]
		}
		if i > 0 && a[i-1].id == p.id {
			i--
			p = both(a[i], p)
		}
		end--
		a[end] = p
	}
	return slices.Delete(a, i, end)
}

// find returns the posting of a row, which has a count of 0 if there is none.
func (a postings) find(id uint32) posting {
	if i, ok := slices.BinarySearchFunc(a, id, func(p posting, id uint32) int { return cmp.Compare(p.id, id) }); ok {
		return a[i]
	}
	return posting{}
}

// skipTo drops the rows before id, and returns what [postings.find] would.
func (a *postings) skipTo(id uint32) posting {
	for len(*a) > 0 && (*a)[0].id < id {
		*a = (*a)[1:]
	}
	if len(*a) > 0 && (*a)[0].id == id {
		return (*a)[0]
	}
	return posting{}
}

// tally adds up the postings of many terms. It merges only lists of like length, so that thousands
// of rare terms do not each cost a pass over a common one.
type tally struct {
	lists []postings // each under half as long as the one before
	err   error
}

func (t *tally) add(list postings) {
	for n := len(t.lists) - 1; n >= 0 && len(t.lists[n]) <= 2*len(list); n-- {
		list, t.lists = t.lists[n].merge(list, t.both), slices.Delete(t.lists, n, n+1)
	}
	t.lists = append(t.lists, list)
}

func (t *tally) total() postings {
	var total postings
	for _, list := range slices.Backward(t.lists) {
		total = list.merge(total, t.both)
	}
	return total
}

func (t *tally) both(a, b posting) posting {
	if int(a.count)+int(b.count) > math.MaxUint16 {
		t.err = ErrUnsupported
	}
	return posting{a.id, a.count + b.count, max(a.reach, b.reach)}
}
