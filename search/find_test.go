package search_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/search"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sessions/prune"
	"cairn/store/storetest"
)

func entries(texts ...string) string { return strings.Join(texts, "\n§\n") }

func open(t *testing.T, home store.Home) (*search.Finder, *sessions.DB) {
	t.Helper()
	db := sessions.New(home, sessions.DefaultPath(home))
	t.Cleanup(func() { _ = db.Close() })
	return search.New(memory.New(home), db), db
}

// addConversation records a conversation of one turn, and returns its id.
func addConversation(t *testing.T, db *sessions.DB, words string) string {
	t.Helper()
	s, err := db.Start(t.Context(), sessions.StartOptions{})
	if err == nil {
		err = db.Append(t.Context(), s.ID, sessions.Message{Role: sessions.User, Text: words})
	}
	if err == nil {
		err = db.End(t.Context(), s.ID, "", s.StartedAt.Time)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s.ID
}

// find searches with a new finder, as a command does.
func find(t *testing.T, home store.Home, q search.Query) search.Results {
	t.Helper()
	finder, _ := open(t, home)
	found, err := finder.Find(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func texts(found search.Results) (texts []string) {
	for _, r := range found.Results {
		texts = append(texts, r.Text)
	}
	return texts
}

func TestEveryModeCoversEveryLayer(t *testing.T) {
	home := storetest.Home(t, map[string]string{
		"memories/USER.md":             "Owns a bicycle",
		"SOUL.md":                      "You mend bicycles",
		"memories/SCRATCHPAD.md":       "- [ ] oil the bicycle\n",
		"memories/daily/2026-03-01.md": "<!-- 2026-03-01 09:00:00 -->\nSold a bicycle",
		"skills/ride/SKILL.md":         "---\nname: ride\ndescription: Plan a bicycle trip\n---\nPack the bicycle.\n",
	})
	_, db := open(t, home)
	want := []string{
		"daily 2026-03-01",
		"memory identity",
		"memory scratchpad",
		"memory user",
		"sessions " + addConversation(t, db, "my bicycle broke"),
		"skills ride",
	}
	for _, mode := range search.Modes() {
		found := find(t, home, search.Query{Text: "bicycle", Mode: mode})
		var got []string
		for _, r := range found.Results {
			if got = append(got, string(r.Layer)+" "+r.Ref); r.Backend == "" {
				t.Errorf("%s: %q names no backend", mode, r.Text)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) || found.Mode != mode {
			t.Errorf("%s: found %q by %s, want %q", mode, got, found.Mode, want)
		}
	}
}

func TestSeroTranscriptsAreInTheSessionsLayer(t *testing.T) {
	const ref = "workspaces/global/memory/sessions/2026-03-01-0a1b2c3d.md"
	home := storetest.Home(t, map[string]string{ref: "\uFEFF# Session\r\n\r\nThe bicycle broke.\r\n"})
	for _, mode := range search.Modes() {
		found := find(t, home, search.Query{Text: "bicycle", Mode: mode, Layers: []search.Layer{search.Sessions}})
		if len(found.Results) != 1 || found.Results[0].Ref != ref {
			t.Errorf("%s found %+v", mode, found.Results)
		}
	}
}

func TestKeywordQuerySyntax(t *testing.T) {
	notes := []string{"Copies go to the café nightly", "Edit lib/io.go first 🚀", "我们明天去北京开会", "go to lib, then io", "copy, copy, copy"}
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": entries(notes...)})
	for query, places := range map[string][]int{
		"copied": {4, 0}, "what is CAFE": {0}, "night*": {0}, "ight": nil, "lib/io.go": {1}, "🚀": {1}, "北京": {2},
		`"then io"`: {3}, "lib NOT edit": {3}, "cafe OR 北京": {2, 0}, "cafe edit": nil, `"(*`: nil,
	} {
		var want []string
		for _, place := range places {
			want = append(want, notes[place])
		}
		if got := texts(find(t, home, search.Query{Text: query})); !slices.Equal(got, want) {
			t.Errorf("%s found %q, want %q", query, got, want)
		}
	}
	if _, err := os.Stat(home.Own()); err == nil {
		t.Error("a keyword search made an index")
	}
}

func TestUnknownWordsFallBackToKeywordWithWarning(t *testing.T) {
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": "Runs zxqv9"})
	found := find(t, home, search.Query{Text: "zxqv9", Mode: search.Semantic})
	if found.Mode != search.Keyword || len(found.Results) != 1 || len(found.Warnings) != 1 {
		t.Errorf("got %+v", found)
	}
}

func TestIndexFollowsChangesAndHoldsNoText(t *testing.T) {
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": "Owns a bicycle"})
	_, db := open(t, home)
	gone := addConversation(t, db, "my bicycle broke")
	var indexed []string
	q := search.Query{Text: "bicycle", Mode: search.Semantic, Progress: func(_, _ int, note string) { indexed = append(indexed, note) }}
	check := func(wantIndexed []string, want ...string) {
		t.Helper()
		indexed = nil
		got := texts(find(t, home, q))
		if slices.Sort(got); !slices.Equal(got, want) || !slices.Equal(indexed, wantIndexed) {
			t.Fatalf("found %q after indexing %q, want %q after %q", got, indexed, want, wantIndexed)
		}
	}
	check([]string{"memory", "conversations"}, "Owns a bicycle", "my bicycle broke")
	check(nil, "Owns a bicycle", "my bicycle broke")

	storetest.Write(t, home.Path("memories/MEMORY.md"), "Sold a bicycle")
	check([]string{"memory"}, "Sold a bicycle", "my bicycle broke")

	plan, err := prune.PlanDelete(t.Context(), db, prune.DeleteOptions{ID: gone})
	if err == nil {
		_, err = prune.Remove(t.Context(), db, plan, "", nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	addConversation(t, db, "a new bicycle")
	check([]string{"conversations"}, "Sold a bicycle", "a new bicycle")

	files, _ := filepath.Glob(home.Own("index", "*"))
	for _, damage := range []func([]byte) []byte{
		func(b []byte) []byte { return b[:len(b)/2] },
		func(b []byte) []byte { b[len(b)-9]++; return b },
		func(b []byte) []byte { return bytes.Replace(b, []byte("vectors 1"), []byte("vectors 2"), 1) },
	} {
		for _, file := range files {
			data := storetest.Read(t, file)
			if strings.Contains(data, "bicycle") {
				t.Errorf("%s holds text", file)
			}
			storetest.Write(t, file, string(damage([]byte(data))))
		}
		check([]string{"memory", "conversations"}, "Sold a bicycle", "a new bicycle")
	}
}

func TestReadOnlyAndMissingHomesAreNotWritten(t *testing.T) {
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": "Owns a bicycle"})
	home.ReadOnly = true
	before, q := storetest.Digest(t, home.Dir), search.Query{Text: "bike", Mode: search.Deep}
	if found := find(t, home, q); len(found.Results) != 1 || !maps.Equal(before, storetest.Digest(t, home.Dir)) {
		t.Errorf("found %q, or wrote to the home", texts(found))
	}
	missing := storetest.Recognized(store.Home{Dir: filepath.Join(t.TempDir(), "none"), Sealed: true})
	if found := find(t, missing, q); found.Results == nil || missing.Exists() {
		t.Errorf("found %#v, or made the home", found.Results)
	}
}

func TestDamagedStoreLeavesTheOtherLayersSearchable(t *testing.T) {
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": "Owns a bicycle", "state.db": strings.Repeat("not a database", 99)})
	finder, _ := open(t, home)
	for _, mode := range search.Modes() {
		q := search.Query{Text: "bicycle", Mode: mode}
		if found := find(t, home, q); len(found.Results) != 1 || len(found.Warnings) != 1 {
			t.Errorf("%s: got %+v", mode, found)
		}
		q.Layers = []search.Layer{search.Sessions}
		if _, err := finder.Find(t.Context(), q); !store.Is(err, store.Damaged) {
			t.Errorf("%s in sessions alone: got %v", mode, err)
		}
	}
}

func TestDeepFindsParaphrasesAndKeepsKeywordsFirst(t *testing.T) {
	if testing.Short() {
		t.Skip("searches a whole corpus")
	}
	var set struct {
		Documents             []string
		Paraphrases, Keywords [][2]any
	}
	storetest.FixtureJSON(t, "semantic/queries.json", &set)
	finder, _ := open(t, storetest.Home(t, map[string]string{"memories/MEMORY.md": entries(set.Documents...)}))
	if _, err := finder.Index(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	hits := func(queries [][2]any, mode search.Mode, limit int) (n int) {
		for _, q := range queries {
			// The space ends the last word, so Typing only spares reading the file again.
			found, err := finder.Find(t.Context(), search.Query{Text: fmt.Sprint(q[0], " "), Mode: mode, Limit: limit, Typing: true})
			if err != nil {
				t.Fatal(err)
			}
			if slices.Contains(texts(found), strings.TrimSpace(set.Documents[int(q[1].(float64))])) {
				n++
			}
		}
		return n
	}
	for _, mode := range search.Modes() {
		paraphrases, keywords := hits(set.Paraphrases, mode, 5), hits(set.Keywords, mode, 1)
		t.Logf("%s: %d paraphrases in the top five, %d keyword queries first", mode, paraphrases, keywords)
		if mode == search.Deep && (paraphrases < 25 || keywords < 15) {
			t.Error("want at least 25 and 15")
		}
	}
}

func TestFilesAreFoundWithoutAccentsAndBesideUnspacedText(t *testing.T) {
	for query, entry := range map[string]string{"da nang": "Lives in Đà Nẵng", "terraform": "重跑terraform之后好了"} {
		home := storetest.Home(t, map[string]string{"memories/MEMORY.md": entries(entry, "Likes tea")})
		if got := texts(find(t, home, search.Query{Text: query})); !slices.Equal(got, []string{entry}) {
			t.Errorf("%s finds %q", query, got)
		}
	}
}
