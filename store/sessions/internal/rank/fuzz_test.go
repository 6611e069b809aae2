package rank

import (
	"database/sql"
	"errors"
	"slices"
	"testing"
)

// FuzzBlock puts any bytes in place of one block of an index: its totals, its list of segments or a page.
// The index must be refused, or else give each hit once, and the same hits by rank as by id.
func FuzzBlock(f *testing.F) {
	tb := newTable(f.Context(), f, 40)
	defer tb.db.Close()
	tb.exec(`INSERT INTO f (a) SELECT replace(hex(zeroblob(value)), '00', 'a' || value || ' a ') FROM json_each('[1,2,3,50,5]');
		INSERT INTO f (a, b) VALUES ('b a', 'ab'); DELETE FROM f WHERE rowid = 2`)
	blocks := tb.ids("SELECT id FROM f_data")
	for i, id := range blocks {
		var block []byte
		tb.must(tb.each(tb.ctx, "SELECT block FROM f_data WHERE id = ?", []any{id}, func(rows *sql.Rows) error { return rows.Scan(&block) }))
		f.Add(uint8(i), block)
		f.Add(uint8(i), block[:len(block)/2])
	}
	f.Fuzz(func(t *testing.T, which uint8, block []byte) {
		tb := table{tb.db, t.Context(), t}
		tb.exec("BEGIN")
		defer tb.exec("ROLLBACK")
		tb.exec("UPDATE f_data SET block = ? WHERE id = ?", block, blocks[int(which)%len(blocks)])
		q := Query{Words: []Word{{Text: "a", Prefix: true}, {Text: "a50", Then: []string{"a"}}}, Any: true}
		ranked, ranking := tb.rank(q)
		listed, listing := tb.latest(q, 0)
		_, leaping := tb.latest(q, 5)
		for _, err := range []error{ranking, listing, leaping} {
			if err != nil && !errors.Is(err, ErrUnsupported) {
				t.Fatal(err)
			}
		}
		slices.Sort(ranked)
		slices.Reverse(listed)
		if ranking == nil && !slices.Equal(slices.Compact(ranked), listed) {
			t.Fatalf("%v are ranked, and %v listed", ranked, listed)
		}
	})
}
