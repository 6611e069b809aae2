package sessions

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var queryNow = time.Date(2025, 6, 15, 12, 0, 0, 0, time.FixedZone("", 2*3600))

func TestSearchBoxTextHoldsFilters(t *testing.T) {
	endOfDay := time.Date(2025, 6, 1, 23, 59, 59, 999999000, queryNow.Location())
	for text, want := range map[string]Query{
		"source:cli Role:user docker": {Text: "docker", Source: "cli", Role: User},
		"docker since:3d":             {Text: "docker ", Since: queryNow.Add(-3 * 24 * time.Hour)},
		"until:2025-06-01":            {Until: endOfDay},
		"a role:as":                   {Text: "a ", Role: Assistant},
		"a role:":                     {Text: "a "},
		"a since:2025-0":              {Text: "a "},
		`"the role:user x" resource:`: {Text: `"the role:user x" resource:`},
		"source: unknown":             {Text: "source: unknown"},
		"role:cat a":                  {Text: "a", ignored: []string{`role: is ignored, because "cat" is not a role`}},
	} {
		if diff := cmp.Diff(want, ParseQuery(text, queryNow), cmp.AllowUnexported(Query{})); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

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
