package sessions

import (
	"slices"
	"strings"
	"testing"

	"cairn/store/storetest"
)

// recordedSearch is one query and Hermes's answer to it.
type recordedSearch struct {
	Query, Route string
	Filter       struct {
		Roles    []string `json:"role_filter"`
		Sources  []string `json:"source_filter"`
		Excluded []string `json:"exclude_sources"`
	}
	Ranked   []int64
	Error    string  `json:"swallowed_error"`
	IfQuoted []int64 `json:"ids_if_quoted"`
}

func recordedSearches(t *testing.T, folder, file string) (corpus, []recordedSearch) {
	t.Helper()
	home := storetest.Home(t, nil)
	storetest.CopyFixture(t, "hermes-sessions/"+folder+"/"+file, home.Path("state.db"))
	var recorded struct{ Search []recordedSearch }
	storetest.FixtureJSON(t, "hermes-sessions/"+folder+"/expected.json", &recorded)
	c := corpus{New(home, DefaultPath(home)), t}
	t.Cleanup(func() { c.Close() })
	return c, recorded.Search
}

func (r recordedSearch) ask(c corpus) ([]int64, Outcome) {
	q := Query{Text: r.Query, All: true, Role: strings.Join(r.Filter.Roles, ","), Source: strings.Join(r.Filter.Sources, ",")}
	got := c.find(q)
	return hitIDs(slices.DeleteFunc(got.Hits, func(h Hit) bool { return slices.Contains(r.Filter.Excluded, h.Source) })), got.Outcome
}

func sameIDs(a, b []int64) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func TestSearchGivesHermessAnswers(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	// Where cairn means to differ, and how many hits it has instead.
	differs := map[string]map[string]int{
		"schema-06": {
			"数据库迁移": 3, "東京 OR 서울": 4, // Hermes misses words inside a run of CJK
			"PostgreSQL": 1, "skill_manage": 5, // no whole-word hit in the index, so tried as substrings
		},
		"schema-13": {"PostgreSQL": 1},
		"schema-21": {"PostgreSQL": 1, "鸭嘴": 0}, // Hermes returns a rewound row
		"schema-latest": {
			"数据库迁移":           3,                          // one is in a scheduled job, which the trigram index omits
			"zeppelin":        1,                          // past the part of a tool result that is indexed
			`"token refresh"`: 0, "squirrel terraform": 0, // Hermes retries with a looser query
		},
	}
	for folder, differences := range differs {
		differences["🐦"] = 1 // no word index holds an emoji, so it is tried as a substring
		t.Run(folder, func(t *testing.T) {
			c, recorded := recordedSearches(t, folder, "state.db")
			for _, r := range recorded {
				got, _ := r.ask(c)
				want, ok := r.Ranked, slices.Equal(got, r.Ranked)
				if count, differs := differences[r.Query]; differs {
					ok = len(got) == count
				} else if r.Error != "" { // Hermes made invalid syntax of it, and answered with nothing
					want, ok = r.IfQuoted, sameIDs(got, r.IfQuoted)
				} else if folder == "schema-latest" && r.Query == "src/auth/middleware.py" { // a path is one phrase
					ok = sameIDs(got, want)
				}
				if !ok {
					t.Errorf("%s finds %v; Hermes finds %v", r.Query, got, want)
				}
			}
		})
	}
}

func TestSearchMissesNothingWhileAnIndexIsIncomplete(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	whole, recorded := recordedSearches(t, "schema-latest", "state.db")
	for _, variant := range []string{"rebuild-pending", "fts-stale", "cjk-tokenizer"} {
		t.Run(variant, func(t *testing.T) {
			c, _ := recordedSearches(t, "schema-latest", "variants/"+variant+".db")
			for _, r := range recorded {
				want, _ := r.ask(whole)
				got, outcome := r.ask(c)
				if !sameIDs(got, want) || (variant == "fts-stale" && len(outcome.Warnings) == 0) {
					t.Errorf("%s finds %v and warns %q; with a whole index it finds %v", r.Query, got, outcome.Warnings, want)
				}
			}
		})
	}
}
