// Package rank finds and orders the hits of an FTS5 index by reading its tables, whose format SQLite
// documents. It gives the order of FTS5's own bm25(), several times sooner, because bm25() looks up
// the length of every hit and [Ranking] only of those that could come next.
//
// It keeps nothing between transactions, so no writer can make it stale.
package rank

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"math"
)

// ErrUnsupported says that the index or the query is not of a kind that this package is sure of, or
// that the index is damaged. Only FTS5 can then answer.
var ErrUnsupported = errors.New("the index must be read through FTS5")

// Each calls fn for every row of a query. All its calls must see one snapshot.
type Each func(ctx context.Context, query string, args []any, fn func(*sql.Rows) error) error

// Index is one snapshot of an FTS5 table that has the default detail and columnsize.
type Index struct {
	each     Each
	table    string
	columns  int
	rows     uint64
	tokens   uint64    // in all rows together
	segments []segment // oldest first
}

// segment is a run of pages that was written at one time. Of a term and a row that are in several
// segments, the newest counts.
type segment struct{ id, firstPage, lastPage int64 }

// mostSegments is FTS5's own limit on the number of segments, and on their ids.
const mostSegments = 2000

// Open reads the totals and the list of segments of a table, whose name must be plain SQL.
func Open(ctx context.Context, each Each, table string) (*Index, error) {
	const plainFormat = "4" // 5 is that of secure-delete, which edits pages in place
	var version sql.NullString
	var totals, structure []byte
	err := each(ctx, `SELECT (SELECT v FROM `+table+`_config WHERE k = 'version'),
		(SELECT block FROM `+table+`_data WHERE id = 1), (SELECT block FROM `+table+`_data WHERE id = 10)`,
		nil, func(rows *sql.Rows) error { return rows.Scan(&version, &totals, &structure) })
	if err != nil {
		return nil, err
	}
	ix := &Index{each: each, table: table}
	if version.String != plainFormat || !ix.readStructure(structure) {
		return nil, ErrUnsupported
	}
	r := record{data: totals}
	for ix.rows = r.varint(); len(r.data) > 0; ix.columns++ {
		ix.tokens += r.varint()
	}
	if r.short && len(totals) > 0 { // a table that never had a row has no totals
		return nil, ErrUnsupported
	}
	return ix, nil
}

// Pages returns how many pages the index has, which is what reading all of it costs.
func (ix *Index) Pages() (n int64) {
	for _, s := range ix.segments {
		n += s.lastPage - s.firstPage + 1
	}
	return n
}

// Terms returns the terms that pass a test. One may come several times, and its rows may have been deleted. It is much
// quicker than fts5vocab, which counts the rows of each.
func (ix *Index) Terms(ctx context.Context, keep func(term []byte) bool) ([]string, error) {
	return ix.terms(ctx, "", "\xff", math.MaxInt, keep)
}

// TermsIn is [Index.Terms] for those from one string up to another. It returns no more than most.
func (ix *Index) TermsIn(ctx context.Context, from, to string, most int) ([]string, error) {
	return ix.terms(ctx, from, to, most, func([]byte) bool { return true })
}

func (ix *Index) terms(ctx context.Context, from, to string, most int, keep func(term []byte) bool) (terms []string, err error) {
	end := termKey(to)
	cursors, err := ix.seek(ctx, termKey(from))
	for _, c := range cursors {
		for ; c.term != nil && bytes.Compare(c.term, end) < 0 && len(terms) < most; c.advance(ctx) {
			if keep(c.term[1:]) {
				terms = append(terms, string(c.term[1:]))
			}
		}
		if c.err != nil {
			return nil, c.err
		}
	}
	return terms, err
}

// readStructure lists the segments. They are stored by level, newest level first, and oldest first
// within a level.
func (ix *Index) readStructure(data []byte) bool {
	const cookie, tombstoned = 4, 0xFF // the byte after the cookie marks a contentless-delete table
	if len(data) <= cookie || data[cookie] == tombstoned {
		return false
	}
	r := record{data: data[cookie:]}
	levels, count, _ := r.varint(), r.varint(), r.varint() // the last counts writes
	if levels > mostSegments || count > mostSegments {
		return false
	}
	for range levels {
		var level []segment
		r.varint() // how many are being merged
		n := r.varint()
		if n > count {
			return false
		}
		count -= n
		for range n {
			id, first, last := r.varint(), r.varint(), r.varint()
			if id == 0 || id > mostSegments || last < first || last > math.MaxInt32 {
				return false
			}
			if first > 0 { // or else a merge under way has emptied it
				level = append(level, segment{int64(id), int64(first), int64(last)})
			}
		}
		ix.segments = append(level, ix.segments...)
	}
	return !r.short && count == 0
}

// record reads values from the front of data. Past its end they are zero.
type record struct {
	data  []byte
	short bool // a read went past the end
}

// varint reads one of SQLite's integers: seven bits a byte, high bits first, and all eight of a ninth.
func (r *record) varint() uint64 {
	var v uint64
	for i, b := range r.data {
		if i == 8 {
			r.data = r.data[9:]
			return v<<8 | uint64(b)
		}
		if v = v<<7 | uint64(b&0x7F); b < 0x80 {
			r.data = r.data[i+1:]
			return v
		}
	}
	r.data, r.short = nil, true
	return 0
}

// bytes reads n bytes, or as many as there are.
func (r *record) bytes(n uint64) []byte {
	if n > uint64(len(r.data)) {
		n, r.short = uint64(len(r.data)), true
	}
	head := r.data[:n]
	r.data = r.data[n:]
	return head
}
