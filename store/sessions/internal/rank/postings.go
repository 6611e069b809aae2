package rank

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"slices"
)

// Word is a token as the index holds it, or with Prefix all that begin with it, or else with Then a phrase.
type Word struct {
	Text   string
	Prefix bool
	Then   []string // the tokens that must follow it
}

func (w Word) tokens() []string { return append([]string{w.Text}, w.Then...) }

func (w Word) equal(v Word) bool {
	return w.Text == v.Text && w.Prefix == v.Prefix && slices.Equal(w.Then, v.Then)
}

// termKey returns a token as the pages hold it. Other first bytes are for indexes of prefixes.
func termKey(token string) []byte { return []byte("0" + token) }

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
	if len(w.Then) > 0 {
		return ix.phrase(ctx, w.tokens(), floor)
	}
	key := termKey(w.Text)
	cursors, err := ix.seek(ctx, key)
	if err != nil {
		return nil, err
	}
	var sum tally
	var list postings // of the last term read, which is usually the only one
	for {
		term := lowestTerm(cursors)
		if !bytes.HasPrefix(term, key) || !w.Prefix && len(term) > len(key) {
			break
		}
		sum.add(list)
		list = readTerm(ctx, cursors, term, floor, list)
	}
	for _, c := range cursors {
		err = cmp.Or(err, c.err)
	}
	list = sum.plus(list)
	return list, cmp.Or(err, sum.err)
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
		if c.next > c.lastPage {
			c.fail()
		}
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

// readTerm returns the rows that have a term now, in the memory of list, and moves the cursors past it.
func readTerm(ctx context.Context, cursors []*cursor, term []byte, floor uint64, list postings) postings {
	list = list[:0]
	for _, c := range cursors {
		if !bytes.Equal(c.term, term) {
			continue
		}
		older := len(list)
		// A newer segment mostly has only later rows.
		if list = c.read(ctx, floor, list); 0 < older && older < len(list) && list[older].id <= list[older-1].id {
			list = list[:older].merge(slices.Clone(list[older:]), func(_, newer posting) posting { return newer })
		}
		c.advance(ctx)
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
