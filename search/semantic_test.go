package search_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"cairn/search"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestSearchByMeaningLeavesOutWhatIsUnrelated(t *testing.T) {
	long := strings.Repeat("The server keeps its backups on a second disk. ", 11) + "It is called giraffe."
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": entries("Owns a bicycle", "Prefers short answers", long)})
	_, db := open(t, home)
	addConversation(t, db, "the invoice is overdue")
	for query, want := range map[string][]string{"bike": {"Owns a bicycle"}, "volcano eruption": nil, "giraffe": {long}} {
		for _, mode := range []search.Mode{search.Semantic, search.Deep} {
			if got := texts(find(t, home, search.Query{Text: query, Mode: mode})); !slices.Equal(got, want) {
				t.Errorf("%s by %s found %q, want %q", query, mode, got, want)
			}
		}
	}
}

func TestARewriteOfTheSameLengthIsIndexed(t *testing.T) {
	home := storetest.Home(t, nil)
	_, db := open(t, home)
	addConversation(t, db, "my bicycle broke")
	q := search.Query{Text: "doctor", Mode: search.Semantic}
	find(t, home, q)
	raw, err := sql.Open("sqlite", sessions.DefaultPath(home))
	if err != nil {
		t.Fatal(err)
	}
	defer raw.Close()
	if _, err := raw.ExecContext(t.Context(), `UPDATE messages SET content = 'my surgeon moved'`); err != nil {
		t.Fatal(err)
	}
	if got := texts(find(t, home, q)); !slices.Equal(got, []string{"my surgeon moved"}) {
		t.Errorf("found %q", got)
	}
}
