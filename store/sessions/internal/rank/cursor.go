package rank

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"math"
	"slices"
)

// mostPages is how many pages a cursor fetches at once.
const mostPages = 64

// cursor walks the terms of one segment in order.
//
// A page has a header, a body and a footer. The header gives the offsets of the page's first row id
// and of the footer, and the footer those of its terms. In the body each term is followed by its rows:
// for each an id, a size, and that many bytes of positions. These may run on over later pages.
type cursor struct {
	ix *Index
	segment

	term []byte // nil after the last
	err  error

	row       uint64 // the id of the last row read
	after     uint64 // one more than that, or 0 before the term's first row
	positions []byte // of the term in that row

	next  int64    // the first page that has not been fetched
	ahead [][]byte // fetched and not yet begun
	batch int64    // how many pages to fetch next

	body     []byte // of the current page, with its header
	rest     record // of the body, up to the next term
	footer   record
	termAt   int  // the offset of the next term, or 0 if the page has no more
	termSeen bool // on this page; later terms borrow their first bytes from the one before
	rowSeen  bool // on this page and for this term; later ids are steps from the one before
}

// turn moves to the next page, and reports whether there is one.
func (c *cursor) turn(ctx context.Context) bool {
	const header = 4
	if len(c.ahead) == 0 && !c.fetch(ctx) {
		return false
	}
	page := c.ahead[0]
	c.ahead = c.ahead[1:]
	if len(page) < header {
		return c.fail()
	}
	size := int(binary.BigEndian.Uint16(page[2:]))
	if size < header || size > len(page) {
		return c.fail()
	}
	c.body, c.footer, c.termAt = page[:size], record{data: page[size:]}, 0
	c.termSeen, c.rowSeen = false, false
	return c.enter(header)
}

// fetch reads some pages ahead: more each time, since most terms need one and some need thousands.
func (c *cursor) fetch(ctx context.Context) bool {
	const segmentShift = 37
	if c.err != nil || c.next > c.lastPage {
		return false
	}
	n := min(max(c.batch, 1), c.lastPage-c.next+1)
	first := c.id<<segmentShift + c.next
	c.err = c.ix.each(ctx, "SELECT block FROM "+c.ix.table+"_data WHERE id BETWEEN ? AND ?",
		[]any{first, first + n - 1}, func(rows *sql.Rows) error {
			var page []byte
			err := rows.Scan(&page)
			c.ahead = append(c.ahead, page)
			return err
		})
	c.next, c.batch = c.next+n, min(4*n, mostPages)
	return c.err == nil && (int64(len(c.ahead)) == n || c.fail())
}

// enter begins to read the part of the body from an offset up to the next term.
func (c *cursor) enter(from int) bool {
	end := len(c.body)
	if len(c.footer.data) == 0 {
		c.termAt = 0
	} else {
		c.termAt += int(c.footer.varint())
		end = c.termAt
	}
	if end < from || end > len(c.body) {
		return c.fail()
	}
	c.rest = record{data: c.body[from:end]}
	return true
}

func (c *cursor) fail() bool {
	if c.err == nil {
		c.err = ErrUnsupported
	}
	return false
}

// advance moves to the next term, past any rows that were not read.
func (c *cursor) advance(ctx context.Context) {
	term := c.term
	c.term = nil
	for turned := false; c.termAt == 0; turned = true {
		if turned && len(c.ahead) == 0 && term != nil { // a long list of rows
			c.next, c.batch = max(c.next, c.pageAfter(ctx, term, c.next)), 1
		}
		if !c.turn(ctx) {
			return
		}
	}
	if c.err != nil || !c.enter(c.termAt) {
		return
	}
	var shared uint64
	if c.termSeen {
		shared = c.rest.varint()
	}
	own := c.rest.bytes(c.rest.varint())
	if c.rest.short || shared > uint64(len(term)) || bytes.Compare(own, term[shared:]) <= 0 { // terms ascend
		c.fail()
		return
	}
	term = append(term[:shared], own...)
	c.term, c.termSeen, c.rowSeen, c.after = term, true, false, 0
}

// more reports whether the current term has bytes left, and turns to the page that holds them.
func (c *cursor) more(ctx context.Context) bool {
	for len(c.rest.data) == 0 {
		if c.termAt != 0 || !c.turn(ctx) {
			return false
		}
	}
	return true
}

// nextRow moves to the current term's next row whose id is floor or more, and reports whether there is one.
func (c *cursor) nextRow(ctx context.Context, floor uint64) bool {
	for len(c.rest.data) > 0 || c.more(ctx) {
		if !c.rowSeen {
			c.row, c.rowSeen = 0, true
		}
		c.row += c.rest.varint()
		size := c.rest.varint() >> 1 // the low bit marks a row that replaces another
		var positions []byte
		if size <= uint64(len(c.rest.data)) {
			positions = c.rest.bytes(size)
		} else {
			positions = c.join(ctx, size)
		}
		if c.row < c.after || c.row > math.MaxUint32 || c.rest.short {
			return c.fail()
		}
		if c.after = c.row + 1; c.row >= floor {
			c.positions = positions
			return true
		}
	}
	return false
}

// read appends to list the rows of the current term, from the id floor up. One that was deleted has a count of 0.
func (c *cursor) read(ctx context.Context, floor uint64, list postings) postings {
	for c.leap(ctx, floor); c.nextRow(ctx, floor); {
		count, reach := measure(c.positions)
		if count > math.MaxUint16 {
			c.fail()
			break
		}
		if len(list) == cap(list) {
			list = slices.Grow(list, len(list)) // append grows a long list in steps that leave five times its size behind
		}
		list = append(list, posting{uint32(c.row), uint16(count), uint16(min(reach, math.MaxUint16))})
	}
	return list
}

// leap passes over pages that hold only rows of the current term below floor. It tries pages ever
// further back from the term's end until one begins low enough.
func (c *cursor) leap(ctx context.Context, floor uint64) {
	if floor == 0 || c.termAt != 0 {
		return
	}
	here, end := c.next-int64(len(c.ahead))-1, c.pageAfter(ctx, c.term, c.lastPage+1)
	for back := int64(1); end-back > here && c.err == nil; back *= 3 {
		probe := cursor{ix: c.ix, segment: c.segment, term: c.term, next: end - back}
		if !probe.turn(ctx) {
			c.err = probe.err
			return
		}
		firstRow := int(binary.BigEndian.Uint16(probe.body)) // 0 if positions fill the page
		if probe.termAt != 0 || firstRow == 0 || !probe.enter(firstRow) {
			continue
		}
		if peek := probe.rest; peek.varint() <= floor {
			probe.batch = min(back, mostPages)
			*c = probe
			return
		}
	}
}

// pageAfter returns the first page that has only later terms than term, or otherwise if the directory lists none.
func (c *cursor) pageAfter(ctx context.Context, term []byte, otherwise int64) int64 {
	page := otherwise
	err := c.ix.each(ctx, "SELECT coalesce(pgno >> 1, 0) FROM "+c.ix.table+"_idx WHERE segid = ? AND term > ? ORDER BY term LIMIT 1",
		[]any{c.id, term}, func(rows *sql.Rows) error { return rows.Scan(&page) })
	if c.err = cmp.Or(c.err, err); page > c.lastPage+1 {
		c.fail()
	}
	return page
}

// join returns the next size bytes, from as many pages as they take.
func (c *cursor) join(ctx context.Context, size uint64) []byte {
	var joined []byte
	for size > 0 && (c.more(ctx) || c.fail()) {
		part := c.rest.bytes(min(size, uint64(len(c.rest.data))))
		joined, size = append(joined, part...), size-uint64(len(part))
	}
	return joined
}

// measure returns the number of positions in a list, and how many tokens a row must have to hold them.
// Each position is stored as 2 more than its step from the one before; a 1 begins another column.
func measure(positions []byte) (count, reach uint64) {
	for r := (record{data: positions}); len(r.data) > 0; {
		if step := r.varint(); step < 2 {
			r.varint()
		} else {
			count, reach = count+1, reach+step-2
		}
	}
	return count, reach + 1
}
