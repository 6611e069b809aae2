package fts_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	_ "modernc.org/sqlite"
	"pgregory.net/rapid"

	"cairn/store/sessions/internal/fts"
	"cairn/store/storetest"
)

func TestTextBecomesTheQueryThatWasMeant(t *testing.T) {
	for text, want := range map[string]string{
		`docker sudo`:           `("docker" "sudo")`,
		`a AND b OR c`:          `("a" "b") OR ("c")`,
		`a NOT b c AND d NOT e`: `("a" "d") NOT ("b" "c" OR "e")`,
		`a AND NOT b`:           `("a") NOT ("b")`,
		`"two words"* dep**`:    `("two words"* "dep"*)`,
		`"half typed`:           `("half" "typed")`,
		`lib/io.go don't`:       `("lib/io.go" "don't")`,
		`TODO: (fix)`:           `("TODO" "fix")`,
		`OR a AND`:              `("a")`,
		`not found`:             `("not" "found")`,
		`this or`:               `("this" "or")`,
		`a or b`:                `("a" "or" "b")`,
		`"NOT" a`:               `("NOT" "a")`,
		`not`:                   `("not")`,
		"a\x00b\xff":            `("a" "b")`,
		`*** "" ()`:             ``,
	} {
		if got := fts.Parse(text, false).Words(); got != want {
			t.Errorf("%q became %s, want %s", text, got, want)
		}
	}
}

func TestOnlyAnUnfinishedLastWordIsAPrefix(t *testing.T) {
	for text, want := range map[string]string{
		`a dock`:   `("a" "dock"*)`,
		`a dock `:  `("a" "dock")`,
		`a "dock"`: `("a" "dock")`,
		`"a dock`:  `("a" "dock"*)`,
		`why?`:     `("why?")`,
		`a or`:     `("a" "or"*)`,
		`a OR`:     `("a")`,
		`a NOT j`:  `("a") NOT ("j")`,
	} {
		if got := fts.Parse(text, true).Words(); got != want {
			t.Errorf("%q became %s, want %s", text, got, want)
		}
	}
}

func TestRangesMarkWhatMatched(t *testing.T) {
	for _, c := range []struct{ query, text, want string }{
		{"creme", "Crème, CREME, cre\u0300me, cremes", "«Crème», «CREME», «cre\u0300me», cremes"},
		{"dep*", "deploy, undeploy", "«deploy», undeploy"},
		{"lib/io.go", "see lib/io.go, not lib", "see «lib/io.go», not lib"},
		{`"two words"`, "two\n  words", "«two\n  words»"},
		{"a NOT b", "a b", "«a» b"},
		{`"a b" "b c"`, "a b c", "«a b c»"},
		{"北京 sql", "去北京装MySQL", "去«北京»装My«SQL»"},
		{"da nang", "Đà Nẵng, dan", "«Đà» «Nẵng», dan"},
		{"go", "跑go了, gone", "跑«go»了, gone"},
		{"🐦", "a🐦b", "a«🐦»b"},
		{"ЁЛКА", "\xffёлка", "\xff«ёлка»"},
	} {
		got := c.text
		for _, r := range slices.Backward(fts.Parse(c.query, false).Matcher().Ranges(c.text)) {
			got = got[:r[0]] + "«" + got[r[0]:r[1]] + "»" + got[r[1]:]
		}
		if got != c.want {
			t.Errorf("%s marks %q, want %q", c.query, got, c.want)
		}
	}
}

// index holds texts, from row 1 on, in a real FTS5 table, and returns a function that queries it.
func index(t *testing.T, tokenizer string, texts []string) func(match string) ([]int, error) {
	t.Helper()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(t.Context(), "CREATE VIRTUAL TABLE t USING fts5(c, tokenize="+tokenizer+")"); err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		if _, err := db.ExecContext(t.Context(), "INSERT INTO t VALUES (?)", text); err != nil {
			t.Fatal(err)
		}
	}
	return func(match string) ([]int, error) {
		rows, err := db.QueryContext(t.Context(), "SELECT rowid FROM t WHERE t MATCH ? ORDER BY rowid", match)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		var ids []int
		for rows.Next() {
			var id int
			if err := rows.Scan(&id); err != nil {
				return nil, err
			}
			ids = append(ids, id)
		}
		return ids, rows.Err()
	}
}

func matching(expr fts.Expr, texts []string) []int {
	var ids []int
	matcher := expr.Matcher()
	for i, text := range texts {
		if matcher.Matches(text) {
			ids = append(ids, i+1)
		}
	}
	return ids
}

func TestMatcherAgreesWithTheIndex(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	texts := []string{"red fish", "Red-Fish, blue", "réd", "fishing blue_red", "blue", "fish red", "bluer fish"}
	find := index(t, "unicode61", texts)
	pieces := rapid.SampledFrom([]string{
		"red", "RED", "fish", "fish*", "blu*", "blue", "red-fish", `"fish red"`, `"blue r"*`, "OR", "NOT", "AND", "(", "and",
	})
	storetest.Property(t, func(t *rapid.T) {
		expr := fts.Parse(strings.Join(rapid.SliceOfN(pieces, 1, 7).Draw(t, "pieces"), " "), rapid.Bool().Draw(t, "typing"))
		if len(expr) == 0 {
			return
		}
		want, err := find(expr.Words())
		if got := matching(expr, texts); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s holds for %v; the index finds %v (%v)", expr.Words(), got, want, err)
		}
	})
}

func TestLettersFoldAtLeastAsFarAsInTheIndex(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	var letters []string
	for _, span := range [][2]rune{{'A', 0x17F}, {0x386, 0x3CE}, {0x400, 0x45F}, {0x1EA0, 0x1EF9}} {
		for r := span[0]; r <= span[1]; r++ {
			if unicode.IsLetter(r) {
				letters = append(letters, string(r))
			}
		}
	}
	find := index(t, "unicode61", letters)
	for _, letter := range letters {
		expr := fts.Parse(letter, false)
		want, err := find(expr.Words())
		if got := matching(expr, letters); err != nil || slices.ContainsFunc(want, func(id int) bool { return !slices.Contains(got, id) }) {
			t.Errorf("%s matches rows %v; the index finds %v (%v)", letter, got, want, err)
		}
	}
}

func TestLongChainsOfOperatorsAreValid(t *testing.T) {
	find := index(t, "unicode61", []string{"a"})
	for _, link := range []string{" NOT b", " OR b", " AND a", " OR a NOT b"} {
		if got, err := find(fts.Parse("a"+strings.Repeat(link, 400), false).Words()); err != nil || len(got) != 1 {
			t.Errorf("400 times %q finds %v (%v), want one row", link, got, err)
		}
	}
}

func TestExcerptShowsTheMatchOnOneLine(t *testing.T) {
	filler := strings.Repeat("lorem ipsum\n", 50)
	for _, c := range []struct{ query, text, want string }{
		{"b", "a\n\tb  c", "a b c"},
		{"docker sudo", "docker " + filler + "no sudo for docker", "…ipsum lorem ipsum no sudo for docker"},
		{"北京", strings.Repeat("我", 99) + "北京", "…" + strings.Repeat("我", 24) + "北京"},
		{"x", "x " + filler, "x " + strings.Repeat("lorem ipsum ", 12) + "lorem ipsum…"},
	} {
		at, ok := fts.Parse(c.query, false).Matcher().Locate(c.text)
		if got := fts.Excerpt(c.text, at); !ok || got != c.want {
			t.Errorf("%s: got %q, want %q", c.query, got, c.want)
		}
	}
}

func TestAnyTextGivesOrderedRangesAndAValidExcerpt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	storetest.Property(t, func(t *rapid.T) {
		query := rapid.String().Draw(t, "query")
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "noise")) + " " + query
		matcher := fts.Parse(query, true).Matcher()
		end := -1
		for _, r := range matcher.Ranges(text) {
			if r[0] <= end || r[1] <= r[0] || r[1] > len(text) {
				t.Fatalf("range %v after %d in %d bytes", r, end, len(text))
			}
			end = r[1]
		}
		at, _ := matcher.Locate(text)
		if got := fts.Excerpt(text, at); !utf8.ValidString(got) || strings.Contains(got, "\n") {
			t.Fatalf("excerpt %q", got)
		}
	})
}

func BenchmarkExcerptAtTheEndOf200KB(b *testing.B) {
	text := strings.Repeat("worker-4 WARN job=digest took=29ms\n", 6000) + "zeppelin"
	matcher := fts.Parse("zeppelin", false).Matcher()
	for b.Loop() {
		at, _ := matcher.Locate(text)
		fts.Excerpt(text, at)
	}
}
