package sessions

import (
	"strings"
	"testing"
)

func FuzzAnyTextIsAValidQuery(f *testing.F) {
	for _, seed := range []string{
		`"a b"* OR NOT c`, "NEAR(a b) content:", "北 京市\x00\xff", "role:user since:2d é\u0301 %_\\",
		strings.Repeat("(", 3000) + "a", strings.Repeat("a NOT ", 400), strings.Repeat("北 OR ", 400),
	} {
		f.Add(seed, true, false)
	}
	c := newCorpus(f, `a "b" 北京市 é 🐦`, "c d_e 100%")
	f.Fuzz(func(t *testing.T, text string, typing, newest bool) {
		q := ParseQuery(text, queryNow)
		if q.Typing = typing; newest {
			q.Sort = Newest
		}
		if _, err := c.Search(t.Context(), q); err != nil {
			t.Fatal(err)
		}
	})
}
