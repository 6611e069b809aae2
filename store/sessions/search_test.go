package sessions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/storetest"
)

const day = 24 * time.Hour

// corpus is a real store to search. Its messages are numbered from 1.
type corpus struct {
	*DB
	tb testing.TB
}

func newCorpus(tb testing.TB, texts ...string) corpus {
	tb.Helper()
	home := storetest.Home(tb, nil)
	c := corpus{New(home, DefaultPath(home)), tb}
	tb.Cleanup(func() { c.Close() })
	c.add(StartOptions{ID: "main"}, texts...)
	return c
}

func (c corpus) must(err error) {
	c.tb.Helper()
	if err != nil {
		c.tb.Fatal(err)
	}
}

func (c corpus) add(o StartOptions, texts ...string) {
	c.tb.Helper()
	_, err := c.Start(c.tb.Context(), o)
	c.must(err)
	c.exec(`INSERT INTO messages (session_id, role, content, timestamp)
		SELECT s.id, 'user', j.value, s.started_at FROM sessions s, json_each(?) j WHERE s.id = ?`, db.JSONList(texts), o.ID)
}

func (c corpus) exec(query string, args ...any) {
	c.tb.Helper()
	c.must(c.Write(c.tb.Context(), func(tx *db.Tx) error { return tx.Exec(c.tb.Context(), query, args...) }))
}

func (c corpus) find(q Query) Results {
	c.tb.Helper()
	results, err := c.Search(c.tb.Context(), q)
	c.must(err)
	return results
}

func (c corpus) expect(q Query, want ...int64) Results {
	c.tb.Helper()
	results := c.find(q)
	if got := hitIDs(results.Hits); !slices.Equal(got, want) {
		c.tb.Errorf("%+v finds %v, want %v", q, got, want)
	}
	return results
}

func hitIDs(hits []Hit) []int64 {
	var ids []int64
	for _, hit := range hits {
		ids = append(ids, hit.MessageID)
	}
	return ids
}

// indexStates are the ways in which Hermes leaves its indexes, as changes to a whole store.
var indexStates = map[string]string{
	"whole": "SELECT 1",
	"stale": "INSERT INTO state_meta VALUES ('fts_stale', '1'); DELETE FROM messages_fts; DELETE FROM messages_fts_trigram",
	"rebuilding": `INSERT INTO state_meta VALUES ('fts_rebuild_progress', '1'), ('fts_rebuild_high_water', '3');
		DELETE FROM messages_fts WHERE rowid IN (2, 3); DELETE FROM messages_fts_trigram WHERE rowid IN (2, 3)`,
	"no trigrams": "DROP TABLE messages_fts_trigram",
	"no index":    "DROP TABLE messages_fts; DROP TABLE messages_fts_trigram",
}

func inEveryIndexState(t *testing.T, texts []string, test func(*testing.T, corpus)) {
	t.Helper()
	for name, change := range indexStates {
		t.Run(name, func(t *testing.T) {
			c := newCorpus(t, texts...)
			c.exec(change)
			test(t, c)
		})
	}
}

func TestSearchSyntaxWorksInEveryStateOfTheIndex(t *testing.T) {
	texts := []string{"docker needs sudo", "Docker compose", "crème brûlée", "compose a docker file", "deployed"}
	inEveryIndexState(t, texts, func(_ *testing.T, c corpus) {
		for text, want := range map[string][]int64{
			"docker": {4, 2, 1}, "docker compose": {4, 2}, `"docker compose"`: {2}, "sudo OR creme": {3, 1},
			"docker NOT compose": {1}, "dep*": {5}, "d*": {5, 4, 2, 1}, "docker c*": {4, 2}, `"docker AND`: {4, 2, 1},
			"ploy": {5}, "docker ompos": {4, 2}, "sudo AND file NOT docker": nil, "***": nil,
		} {
			c.expect(Query{Text: text, Sort: Newest}, want...)
			best := hitIDs(c.find(Query{Text: text}).Hits)
			if slices.Sort(best); !slices.Equal(best, slices.Sorted(slices.Values(want))) {
				c.tb.Errorf("%q by rank finds %v, want %v", text, best, want)
			}
		}
	})
}

func TestPunctuationIsSearchable(t *testing.T) {
	words := []string{"lib/io.go", ".npmrc", "#77", "don't", "--force", "ops@example.org", "80%", "🐦", "->", "C:\\tmp"}
	inEveryIndexState(t, []string{"nothing", strings.Join(words, " ")}, func(_ *testing.T, c corpus) {
		for _, word := range words {
			c.expect(Query{Text: word}, 2)
			c.expect(Query{Text: word, Typing: true, Sort: Newest}, 2)
		}
	})
}

func TestShortCJKWordsAreFound(t *testing.T) {
	inEveryIndexState(t, []string{"我们明天去北京开会", "上海的天气很好", "从MySQL迁到go"}, func(_ *testing.T, c corpus) {
		for text, want := range map[string][]int64{
			"北京": {1}, "北京*": {1}, "北京 OR 上海": {2, 1}, "天": {2, 1}, "好": {2}, "开会": {1}, "天 NOT 北京": {2},
			"去北京*": {1}, "北京 上海 NOT 天": nil, "迁 mysql": {3}, "GO 迁到": {3}, "南京": nil,
		} {
			c.expect(Query{Text: text}, want...)
			c.expect(Query{Text: text, Typing: true, Sort: Newest}, want...)
		}
	})
}

func TestAnyTextIsAValidQuery(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	c := newCorpus(t, `a "b" 北京 é 🐦`)
	piece := rapid.OneOf(rapid.StringN(0, 4, -1), rapid.SampledFrom([]string{
		" ", `"`, "*", " OR ", " NOT ", " AND ", "NEAR(", ")", "a", "北", "北京市", "é", "\u0301", "🐦", "\x00", "\xff", "'", "-", "{m.id}",
		" role:", " since:", "content:", `\`, "%",
	}))
	storetest.Property(t, func(t *rapid.T) {
		q := ParseQuery(strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "text"), ""), queryNow)
		for _, q.Sort = range []Order{Best, Newest} {
			for _, q.Typing = range []bool{false, true} {
				if _, err := c.Search(t.Context(), q); err != nil {
					t.Fatalf("%+v: %v", q, err)
				}
			}
		}
	})
	if got := c.expect(Query{Text: strings.Repeat("a ", 5000) + "absent"}, 1); len(got.Warnings) != 1 {
		t.Errorf("a query that was cut warns %q", got.Warnings)
	}
}

func TestSubstringsAreALastResortAndAnnounced(t *testing.T) {
	c := newCorpus(t, "use PostgreSQL", "plain sql", "go kubernetes", "google kubernetes")
	if got := c.expect(Query{Text: "sql"}, 2); got.Substring || got.Warnings != nil {
		t.Errorf("a whole word gives %+v", got.Outcome)
	}
	got := c.expect(Query{Text: "go bernet"}, 3)
	if !got.Substring || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], `for "bernet";`) {
		t.Errorf("a part of a word gives %+v", got.Outcome)
	}
	if ranges := got.Matcher.Ranges("google kubernetes"); !slices.Equal(ranges, [][2]int{{9, 15}}) {
		t.Errorf("the matcher marks %v", ranges)
	}
}

func TestBestPutsTheStrongestMatchFirst(t *testing.T) {
	c := newCorpus(t, "fox and a good many other words", "fox fox", "a fox here", "x", "y", "z", "w")
	c.expect(Query{Text: "fox"}, 2, 3, 1)
	if got := c.expect(Query{Text: "fox", Limit: 2}, 2, 3); !got.More {
		t.Error("a cut page does not say so")
	}
	if got := c.expect(Query{Text: "fox", Limit: 3}, 2, 3, 1); got.More {
		t.Error("a whole page claims that there is more")
	}
}

func TestBackgroundSourcesComeLastOrNotAtAll(t *testing.T) {
	c := newCorpus(t)
	for _, source := range []string{"cron", "tool", "cli", "subagent", "telegram"} {
		c.add(StartOptions{ID: source, Source: source}, "fox")
	}
	c.expect(Query{Text: "fox"}, 3, 5, 1)
	c.expect(Query{Text: "fox", Limit: 2}, 3, 5)
	c.expect(Query{Text: "fox", All: true}, 1, 2, 3, 4, 5)
	c.expect(Query{Text: "fox", Source: "subagent"}, 4)
	c.expect(Query{Text: "fox", Source: "tele", Typing: true}, 5)
	c.expect(Query{Text: "fox", Source: "tele"})
	c.expect(Query{Source: "cron"}, 1)
}

func TestFiltersNeverShortenAPage(t *testing.T) {
	c := newCorpus(t)
	c.add(StartOptions{ID: "old", Source: "telegram", Time: queryNow.Add(-9 * day)}, "a fox of old", "a fox of old", "a fox of old")
	c.add(StartOptions{ID: "new", Time: queryNow}, slices.Repeat([]string{"fox"}, 4200)...)
	c.exec("UPDATE messages SET role = 'assistant' WHERE id <= 3")
	for _, q := range []Query{{Source: "telegram"}, {Role: Assistant}, {Until: queryNow.Add(-day)}} {
		q.Text, q.Limit = "fox", 2
		c.expect(q, 1, 2)
		q.Text, q.Sort, q.Typing = "f", Newest, true
		c.expect(q, 3, 2)
	}
	c.expect(Query{Text: "old", Since: queryNow.Add(-day)})
	c.expect(Query{Text: "old", Since: queryNow.Add(-9 * day), Limit: 1}, 1)
}

func TestTypingFindsWhatTheIndexWould(t *testing.T) {
	texts := slices.Repeat([]string{"filler undo"}, 900)
	var want []int64
	for i := range texts {
		if i > 870 || i%97 == 0 { // common among the newest, and then rare
			texts[i], want = "Dépôt filler", append(want, int64(i+1))
		}
	}
	slices.Reverse(want)
	c := newCorpus(t, texts...)
	for _, text := range []string{"d", "dep", "filler d"} {
		c.expect(Query{Text: text, Typing: true, Sort: Newest}, want...)
	}
}

func TestCompactedTurnsCountOnceAndUndoneOnesNever(t *testing.T) {
	c := newCorpus(t, "ask 1", "ans 1", "ask 2", "ans 2", "[CONTEXT SUMMARY]: before", "ask 2", "ans 2", "undone", "again", "again", "veiled")
	c.exec(`UPDATE messages SET active = 0, compacted = 1 WHERE id <= 4; UPDATE messages SET active = 0 WHERE id = 8;
		ALTER TABLE messages ADD display_kind; UPDATE messages SET display_kind = 'hidden' WHERE id = 11`)
	c.expect(Query{Text: `"ans 2"`}, 4)
	c.expect(Query{Text: `"ans 2"`, Sort: Newest}, 4)
	c.expect(Query{Text: `"ans 1"`}, 2)
	c.expect(Query{Text: "again"}, 9, 10)
	c.expect(Query{Text: "undone OR veiled", All: true})
}

func TestATurnCopiedIntoTheNextSegmentCountsOnce(t *testing.T) {
	c := newCorpus(t, "ask", "fox")
	c.must(c.End(t.Context(), "main", Compressed, time.Time{}))
	c.add(StartOptions{ID: "next", Parent: "main"}, "[CONTEXT SUMMARY]: before", "fox", "hen", "fox")
	c.expect(Query{Text: "fox"}, 2, 6)
	c.exec("UPDATE sessions SET parent_session_id = NULL; DELETE FROM messages WHERE id <= 2; DELETE FROM sessions WHERE id = 'main'")
	c.expect(Query{Text: "fox"}, 4, 6)
}

func TestSnippetsAreReadableText(t *testing.T) {
	c := newCorpus(t, "picture")
	c.exec("UPDATE messages SET content = ?",
		conv.PartsPrefix+`[{"type":"text","text":"what is this chart"},{"type":"image_url","image_url":{"url":"data:;base64,QUJDREVG"}}]`)
	c.must(c.Append(t.Context(), "main",
		Message{Role: Assistant, Text: "On it.", ToolCalls: []ToolCall{{ID: "c", Name: "terminal", Arguments: `{"command": "grep \"heron\""}`}}},
		Message{Role: Tool, ToolName: "lookup", Text: `{"output": "one\ncaf\u00e9 egret"}`},
		Message{Role: Tool, Text: strings.Repeat("log line\n", 25000) + "zeppelin"}))
	for text, want := range map[string]string{
		"chart":    "what is this chart [image]",
		"heron":    `…command: grep "heron"`,
		"egret":    "output: one café egret",
		"lookup":   "lookup output: one café egret",
		"zeppelin": "…line log line log line zeppelin",
	} {
		if hits := c.find(Query{Text: text}).Hits; len(hits) != 1 || hits[0].Snippet != want {
			t.Errorf("%s finds %+v, want the snippet %q", text, hits, want)
		}
	}
	c.expect(Query{Text: "JDRE"})
}

func TestCompressedSegmentsAreOneConversation(t *testing.T) {
	c := newCorpus(t, "fox")
	c.must(c.End(t.Context(), "main", Compressed, time.Time{}))
	c.add(StartOptions{ID: "other"}, "fox")
	c.add(StartOptions{ID: "next", Parent: "main", Title: "hunt #2"}, "hen", "fox")
	c.add(StartOptions{ID: "branch", Parent: "main", Relation: Branch}, "fox")
	got, err := c.SearchGrouped(t.Context(), Query{Text: "fox"})
	c.must(err)
	var summary []string
	for _, found := range got.Conversations {
		summary = append(summary, fmt.Sprint(found.Session.ID, hitIDs(found.Hits), found.More))
	}
	if want := []string{"next[1 4] false", "other[2] false", "branch[5] false"}; !slices.Equal(summary, want) {
		t.Errorf("got %q, want %q", summary, want)
	}
	for _, id := range []string{"main", "next"} {
		if ids, err := c.HitIDs(t.Context(), Query{Text: "fo", Typing: true, Limit: 1}, id); err != nil || !slices.Equal(ids, []int64{1, 4}) {
			t.Errorf("the hits of %s are %v (%v)", id, ids, err)
		}
	}
}

func TestALongConversationDoesNotCrowdOutOthers(t *testing.T) {
	c := newCorpus(t, "fox")
	c.add(StartOptions{ID: "long"}, slices.Repeat([]string{"fox"}, 500)...)
	got, err := c.SearchGrouped(t.Context(), Query{Text: "fox", Sort: Newest, Limit: 2})
	c.must(err)
	if found := got.Conversations; len(found) != 2 || !found[0].More || found[1].More || got.More {
		t.Errorf("got %d conversations: %+v", len(found), got.Outcome)
	}
	if ids, err := c.HitIDs(t.Context(), Query{Text: "fox"}, "long"); err != nil || len(ids) != 500 {
		t.Errorf("the long one has %d hits (%v)", len(ids), err)
	}
}

func TestAFailedSearchIsAnError(t *testing.T) {
	c := newCorpus(t, "fox")
	for _, q := range []Query{{Role: "cat"}, {Sort: "up"}, {Limit: -1}} {
		if _, err := c.Search(t.Context(), q); !store.Is(err, store.BadArguments) {
			t.Errorf("%+v gives %v", q, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Search(ctx, Query{Text: "fox"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gives %v", err)
	}
	c.exec("DELETE FROM messages_fts_data WHERE id > 10")
	for _, order := range []Order{Best, Newest} {
		if _, err := c.Search(t.Context(), Query{Text: "fox", Sort: order}); !store.Is(err, store.Damaged) {
			t.Errorf("a damaged index gives %v", err)
		}
	}
}
