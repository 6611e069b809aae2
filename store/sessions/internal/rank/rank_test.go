package rank

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
	"pgregory.net/rapid"

	"cairn/store/storetest"
)

// table is an FTS5 table in memory, with pages so small that terms and positions run over them.
type table struct {
	db  *sql.DB
	ctx context.Context
	t   interface{ Fatal(...any) }
}

func newTable(ctx context.Context, t interface{ Fatal(...any) }, pageSize int) table {
	db, err := sql.Open("sqlite", ":memory:")
	tb := table{db, ctx, t}
	tb.must(err)
	db.SetMaxOpenConns(1)
	tb.exec("CREATE VIRTUAL TABLE f USING fts5(a, b); INSERT INTO f (f, rank) VALUES ('pgsz', ?)", pageSize)
	return tb
}

func (tb table) must(err error) {
	if err != nil {
		tb.t.Fatal(err)
	}
}

func (tb table) exec(query string, args ...any) {
	_, err := tb.db.ExecContext(tb.ctx, query, args...)
	tb.must(err)
}

func (tb table) each(ctx context.Context, query string, args []any, fn func(*sql.Rows) error) error {
	rows, err := tb.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := fn(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (tb table) ids(query string, args ...any) (ids []int64) {
	tb.must(tb.each(tb.ctx, query, args, func(rows *sql.Rows) error {
		ids = append(ids, 0)
		return rows.Scan(&ids[len(ids)-1])
	}))
	return ids
}

// rank returns all the hits of q, a few at a time.
func (tb table) rank(q Query) (all []int64, err error) {
	ix, err := Open(tb.ctx, tb.each, "f")
	if err != nil {
		return nil, err
	}
	r, err := ix.Rank(tb.ctx, q)
	if err != nil {
		return nil, err
	}
	r.mark(3)
	for r.batch, r.band = 1, 1; ; {
		ids, err := r.Next(tb.ctx, 7, func(int64) bool { return true })
		if all = append(all, ids...); len(ids) < 7 {
			return all, err
		}
	}
}

func (tb table) latest(q Query, floor int64) ([]int64, error) {
	ix, err := Open(tb.ctx, tb.each, "f")
	if err != nil {
		return nil, err
	}
	return ix.Latest(tb.ctx, q, floor)
}

func (w Word) String() string {
	if w.Prefix {
		return w.Text + "*"
	}
	return strings.Join(w.tokens(), "+")
}

func (q Query) String() string {
	joint := " "
	if q.Any {
		joint = " OR "
	}
	match := "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(q.Words), "[]"), " ", joint) + ")"
	for _, w := range q.Not {
		match += " NOT " + w.String()
	}
	return match
}

var (
	token = rapid.StringMatching(`[abя]{1,3}`)
	word  = rapid.Custom(func(t *rapid.T) Word {
		if rapid.IntRange(0, 2).Draw(t, "kind") == 0 {
			phrase := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "я", "aa", "filler"}), 2, 3).Draw(t, "phrase")
			return Word{Text: phrase[0], Then: phrase[1:]}
		}
		return Word{Text: token.Draw(t, "text"), Prefix: rapid.Bool().Draw(t, "prefix")}
	})
	prose = rapid.Custom(func(t *rapid.T) string {
		words := strings.Join(rapid.SliceOfN(token, 0, 12).Draw(t, "words"), " ") + " "
		return strings.Repeat("filler ", rapid.IntRange(0, 130).Draw(t, "lead")) + strings.Repeat(words, rapid.IntRange(1, 20).Draw(t, "times"))
	})
)

// write changes the table in one of the ways that SQLite can.
func (tb table) write(t *rapid.T) {
	id := rapid.Int64Range(1, 40).Draw(t, "id") * rapid.SampledFrom([]int64{1, 1, 1, 100003}).Draw(t, "spread")
	switch n := rapid.IntRange(0, 19).Draw(t, "kind"); {
	case n < 11:
		tb.exec("REPLACE INTO f (rowid, a, b) VALUES (?, ?, ?)", id, prose.Draw(t, "a"), token.Draw(t, "b"))
	case n < 13:
		tb.exec(`REPLACE INTO f (rowid, a, b) SELECT ?1 + key, substr(?2, key * 9), substr(?2, -key)
			FROM json_each('[' || replace(hex(zeroblob(30)), '00', '0,') || '0]')`, id, prose.Draw(t, "a"))
	case n < 15:
		tb.exec("DELETE FROM f WHERE rowid BETWEEN ?1 AND ?1 + 3", id)
	case n < 18: // leaves a merge half done
		tb.exec("INSERT INTO f (f, rank) VALUES ('merge', ?)", rapid.SampledFrom([]int{-1, -3, 1, 4}).Draw(t, "pages"))
	default:
		tb.exec("INSERT INTO f (f) VALUES (?)", rapid.SampledFrom([]string{"optimize", "rebuild"}).Draw(t, "command"))
	}
}

// checkTerms fails if a range of the vocabulary lacks a term that FTS5 has in it, or has one from outside.
func (tb table) checkTerms(from, to string) {
	ix, err := Open(tb.ctx, tb.each, "f")
	tb.must(err)
	terms, err := ix.TermsIn(tb.ctx, from, to, math.MaxInt)
	tb.must(err)
	tb.exec("CREATE VIRTUAL TABLE IF NOT EXISTS v USING fts5vocab(f, row)")
	lost := tb.ids("SELECT 1 FROM v WHERE term >= ? AND term < ? AND NOT instr(?, ' ' || term || ' ')",
		from, to, " "+strings.Join(terms, " ")+" ")
	if len(lost) > 0 || slices.ContainsFunc(terms, func(term string) bool { return term < from || term >= to }) {
		tb.t.Fatal("from ", from, " to ", to, " gives ", terms, ", and lacks ", len(lost))
	}
}

func TestTheOrderIsThatOfFTS5AfterAnyWrites(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	storetest.Property(t, func(t *rapid.T) {
		tb := newTable(t.Context(), t, rapid.SampledFrom([]int{32, 64, 200, 4050}).Draw(t, "page"))
		defer tb.db.Close()
		for range rapid.IntRange(1, 4).Draw(t, "rounds") {
			for range 5 {
				tb.write(t)
			}
			tb.checkTerms(token.Draw(t, "from"), token.Draw(t, "to"))
			for range 3 {
				q := Query{Words: rapid.SliceOfN(word, 1, 3).Draw(t, "words"), Any: rapid.Bool().Draw(t, "any")}
				if !q.Any {
					q.Not = rapid.SliceOfN(word, 0, 2).Draw(t, "not")
				}
				got, err := tb.rank(q)
				if want := tb.ids("SELECT rowid FROM f(?) ORDER BY bm25(f), rowid", q.String()); err != nil || !slices.Equal(got, want) {
					t.Fatalf("%s gives %v (%v); FTS5 gives %v", q, got, err, want)
				}
				floor := rapid.Int64Range(0, 70).Draw(t, "floor")
				got, err = tb.latest(q, floor)
				if want := tb.ids(
					"SELECT rowid FROM f(?) WHERE rowid >= ? ORDER BY rowid DESC",
					q.String(),
					floor,
				); err != nil ||
					!slices.Equal(got, want) {
					t.Fatalf("%s from %d gives %v (%v); FTS5 gives %v", q, floor, got, err, want)
				}
			}
		}
	})
}

func TestWhatDoesNotFitIsLeftToFTS5(t *testing.T) {
	for name, change := range map[string]string{
		"secure-delete":    "INSERT INTO f (f, rank) VALUES ('secure-delete', 1); DELETE FROM f WHERE rowid = 1",
		"a vast id":        "INSERT INTO f (rowid, a) VALUES (1 << 40, 'fox')",
		"a negative id":    "INSERT INTO f (rowid, a) VALUES (-1, 'fox')",
		"a vast count":     "INSERT INTO f (a) VALUES (replace(hex(zeroblob(70000)), '00', 'fox '))",
		"a vast sum":       "INSERT INTO f (a) VALUES (replace(hex(zeroblob(40000)), '00', 'fox foxes '))",
		"a missing page":   "DELETE FROM f_data WHERE id > 10",
		"a missing length": "DELETE FROM f_docsize WHERE id = 2",
		"a short length":   "UPDATE f_docsize SET sz = x'0100' WHERE id = 2",
		"no tokens":        "UPDATE f_data SET block = x'020000' WHERE id = 1",
		"cut totals":       "UPDATE f_data SET block = x'020380' WHERE id = 1",
		"a lost segment":   "UPDATE f_data SET block = x'000000000102010001010101' WHERE id = 10",
		"pages backwards":  "UPDATE f_data SET block = x'000000000101010001010201' WHERE id = 10",
		"a page too far":   "UPDATE f_idx SET pgno = 18",
		"a repeated row":   "UPDATE f_data SET block = unhex(replace(hex(block), '010203', '000203')) WHERE id > 10",
		"a repeated term": `INSERT INTO f (a) VALUES ('foxa foxb');
			UPDATE f_data SET block = unhex(replace(hex(block), '040162', '040161')) WHERE id > 10`,
		"tombstones": `DROP TABLE f; CREATE VIRTUAL TABLE f USING fts5(a, content='', contentless_delete=1);
			INSERT INTO f (rowid, a) VALUES (1, 'fox'), (2, 'a fox'); DELETE FROM f WHERE rowid = 1`,
	} {
		tb := newTable(t.Context(), t, 4050)
		tb.exec("INSERT INTO f (a) VALUES ('fox'), ('a fox');" + change)
		if ids, err := tb.rank(Query{Words: []Word{{Text: "fox", Prefix: true}}}); !errors.Is(err, ErrUnsupported) {
			t.Errorf("with %s, got %v and %v", name, ids, err)
		}
		tb.must(tb.db.Close())
	}
}

func TestADamagedIndexIsRefusedOrReadButNeverPanics(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	tb := newTable(t.Context(), t, 40)
	defer tb.db.Close()
	tb.exec("INSERT INTO f (a) SELECT replace(hex(zeroblob(value)), '00', 'a' || value || ' a ') FROM json_each('[1,2,3,50,5]')")
	blocks := tb.ids("SELECT id FROM f_data")
	storetest.Property(t, func(t *rapid.T) {
		tb.exec("BEGIN")
		defer tb.exec("ROLLBACK")
		tb.exec("UPDATE f_data SET block = unhex(hex(substr(block, 1, ?1)) || hex(?2) || hex(substr(block, ?1 + 2))) WHERE id = ?3",
			rapid.IntRange(0, 44).Draw(t, "at"), rapid.SliceOfN(rapid.Byte(), 0, 9).Draw(t, "bytes"), rapid.SampledFrom(blocks).Draw(t, "block"))
		q := Query{Words: []Word{{Text: "a", Prefix: true}, {Text: "a50", Then: []string{"a"}}}, Any: true}
		_, ranking := tb.rank(q)
		_, listing := tb.latest(q, 5)
		for _, err := range []error{ranking, listing} {
			if err != nil && !errors.Is(err, ErrUnsupported) {
				t.Fatal(err)
			}
		}
	})
}
