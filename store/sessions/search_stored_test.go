package sessions

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/store/internal/pyjson"
	"cairn/store/storetest"
)

// newestLayout replaces the indexes with those of schema 33: the word index has only the start of a tool result, and
// the trigram index has neither tool results nor calls.
const newestLayout = `DROP TABLE messages_fts; DROP TABLE messages_fts_trigram;
	DROP TRIGGER messages_fts_insert; DROP TRIGGER messages_fts_trigram_insert;
	CREATE VIEW messages_fts_src AS
		SELECT id, iif(role = 'tool', substr(content, 1, 8192), content) AS content, tool_name, tool_calls FROM messages;
	CREATE VIRTUAL TABLE messages_fts USING fts5(content, tool_name, tool_calls, content=messages_fts_src, content_rowid=id);
	CREATE VIRTUAL TABLE messages_fts_trigram USING fts5(content, tool_name, content=messages, content_rowid=id, tokenize=trigram);
	CREATE TRIGGER messages_fts_insert AFTER INSERT ON messages BEGIN
		INSERT INTO messages_fts (rowid, content, tool_name, tool_calls) SELECT * FROM messages_fts_src WHERE id = new.id; END;
	CREATE TRIGGER messages_fts_trigram_insert AFTER INSERT ON messages WHEN new.role <> 'tool' BEGIN
		INSERT INTO messages_fts_trigram (rowid, content, tool_name) VALUES (new.id, new.content, new.tool_name); END`

// layouts maps each layout of the index to the statement that gives it to a new store.
var layouts = map[string]string{"inline": "SELECT 1", "newest": newestLayout}

func corpusIn(t *testing.T, layout string) corpus {
	t.Helper()
	c := newCorpus(t)
	c.exec(layouts[layout])
	return c
}

// asJSON returns an object that holds text, as Python writes it with or without ensure_ascii.
func asJSON(text string, ascii bool) string {
	encoded, _ := json.Marshal(map[string]string{"output": text})
	if ascii {
		return pyjson.ASCII(string(encoded))
	}
	return string(encoded)
}

func calling(name, arguments string) Message {
	return Message{Role: Assistant, ToolCalls: []ToolCall{{ID: name, Name: name, Arguments: arguments}}}
}

func TestAPlantedWordIsFound(t *testing.T) {
	words := [][2]string{ // as stored, and as typed
		{"Traceback", "traceback"},
		{"go", "Go"},
		{"Müller", "müller"},
		{"Müller", "muller"},
		{"École", "ecole"},
		{"café", "cafe"},
		{"cre\u0300me", "crème"},
		{"muốn", "muon"},
		{"Đường", "duong"},
		{"Łódź", "lodz"},
		{"Nang", "Nẵng"},
		{"Договор", "договор"},
		{"λόγος", "ΛΌΓΟΣ"},
		{"مرحبا", "مرحبا"},
		{"नमस्ते", "नमस्ते"},
		{"会议记录", "会议记录"},
		{"北京", "北京"},
		{"カタカナ", "カタカナ"},
		{"회의록", "회의록"},
		{"ประชุม", "ประชุม"},
	}
	before := rapid.SampledFrom([]string{
		"", "see ", "one\n", "one\t", "one\r", `"`, "“", "🐦", "\u00a0", "重跑", "one\n重跑", "v2重跑",
		"ไป", `C:\`,
	})
	codes := rapid.SampledFrom([]string{"", "", "", "\x1b[32m", "\x1b[0m", "\x1b[1;38;5;208m", "\x1b[2K", "\x1b[?25l"})
	after := rapid.SampledFrom([]string{"", " it", "\ntwo", "”", "之后好了", "ที่", "."})
	for layout := range layouts {
		t.Run(layout, func(t *testing.T) {
			c := corpusIn(t, layout)
			n := 0
			storetest.Property(t, func(t *rapid.T) {
				word := rapid.SampledFrom(words).Draw(t, "word")
				place := rapid.SampledFrom([]string{"title", "message", "call", "result"}).Draw(t, "place")
				text := before.Draw(t, "before")
				if place != "title" {
					text += codes.Draw(t, "code")
				}
				text += word[0] + after.Draw(t, "after")
				encoded := asJSON(text, rapid.Bool().Draw(t, "ascii"))
				n++
				o := StartOptions{ID: fmt.Sprint("s", n)}
				planted := map[string]Message{
					"title": {Role: User, Text: "hello"}, "message": {Role: User, Text: text},
					"call": calling("write", encoded), "result": {Role: Tool, ToolName: "read", Text: encoded},
				}[place]
				if place == "title" {
					o.Title = fmt.Sprint(n, " ", text)
				}
				c.add(o)
				c.must(c.Append(t.Context(), o.ID, planted))
				c.add(StartOptions{ID: fmt.Sprint("plain", n)}, word[1]) // so that the index has a hit of its own
				q := Query{Text: word[1], Sort: rapid.SampledFrom([]Order{Best, Newest}).Draw(t, "sort"), Typing: rapid.Bool().Draw(t, "typing")}
				got := c.find(q)
				i := slices.IndexFunc(got.Hits, func(h Hit) bool { return h.SessionID == o.ID })
				if i < 0 || got.Substring || got.Relaxed {
					t.Fatalf("%q does not find %+v: %+v", q.Text, planted, got.Outcome)
				}
				if hit := got.Hits[i]; !strings.Contains(hit.Snippet, word[0]) || (hit.Match == TitleMatch) != (place == "title") {
					t.Fatalf("%q finds %+v", q.Text, hit)
				}
			})
		})
	}
}

func TestHiddenWordsAreFoundBesidePlainOnes(t *testing.T) {
	for layout := range layouts {
		t.Run(layout, func(t *testing.T) {
			c := corpusIn(t, layout)
			c.must(c.Append(t.Context(), "main",
				Message{Role: User, Text: "Traceback terraform ประชุม 安装"},
				Message{Role: Tool, Text: `{"output": "starting\nTraceback: boom, pip安装"}`},
				Message{Role: User, Text: "v2重跑terraform之后好了 พรุ่งนี้ไปประชุมที่กรุงเทพ"},
				Message{Role: User, Text: "Tôi muốn đi Đà Nẵng, terraformed Traceback"},
				calling("write", asJSON("会议记录 Müller договор", false))))
			for text, want := range map[string][]int64{
				"Traceback": {4, 2, 1}, "terraform": {3, 1}, "ประชุม": {3, 1}, "安装": {2, 1}, "muon": {4}, "da nang": {4}, `"di da nang"`: {4},
				"会议记录": {5}, "Müller договор": {5}, `"traceback boom"`: {2}, "traceback NOT boom": {4, 1},
			} {
				c.expect(Query{Text: text, Sort: Newest}, want...)
				c.expect(Query{Text: text, Sort: Newest, Limit: 2}, want[:min(2, len(want))]...)
				if got := c.find(Query{Text: text, All: true}); !sameIDs(hitIDs(got.Hits), want) || got.Substring {
					t.Errorf("%s finds %+v, want %v", text, got, want)
				}
			}
		})
	}
}

func TestWordsAfterTerminalCodesAreFound(t *testing.T) {
	for layout := range layouts {
		t.Run(layout, func(t *testing.T) {
			c := corpusIn(t, layout)
			const coloured, grepped = "login \x1b[32mPASSED\x1b[0m", "login \x1b[01;31m\x1b[Kpassed\x1b[m\x1b[K \x1b[mok"
			c.must(c.Append(t.Context(), "main",
				Message{Role: User, Text: "login passed ok"},
				Message{Role: Tool, Text: coloured}, Message{Role: Tool, Text: asJSON(coloured, true)},
				Message{Role: Tool, Text: grepped}, Message{Role: Tool, Text: asJSON(grepped, true)},
				Message{Role: Tool, Text: "login 32mpassed [32mpassed kpassed"}))
			for _, text := range []string{"passed", "pass*", `"login passed"`} {
				c.expect(Query{Text: text, Sort: Newest}, 5, 4, 3, 2, 1)
			}
			if got := hitIDs(c.find(Query{Text: "ok"}).Hits); !slices.Contains(got, 5) {
				t.Errorf("a short word is found in %v", got)
			}
		})
	}
}

func TestWordsInNestedJSONAreFound(t *testing.T) {
	for layout := range layouts {
		t.Run(layout, func(t *testing.T) {
			c := corpusIn(t, layout)
			inner := asJSON("starting\nTraceback in Zürich", true)
			c.must(c.Append(t.Context(), "main",
				Message{Role: User, Text: "Traceback Zürich"},
				Message{Role: Tool, Text: asJSON(inner+` in C:\notes`, true)},
				Message{Role: User, Text: "it said " + inner}))
			for _, text := range []string{"Traceback", "Zürich"} {
				for _, hit := range c.expect(Query{Text: text, Sort: Newest}, 3, 2, 1).Hits {
					if !strings.Contains(hit.Snippet, text) {
						t.Errorf("%s finds %+v", text, hit)
					}
				}
			}
			if got := c.expect(Query{Text: "notes"}, 2); !strings.Contains(got.Hits[0].Snippet, `C:\notes`) {
				t.Errorf("the path is shown as %q", got.Hits[0].Snippet)
			}
		})
	}
}

func TestASearchThatStopsEarlySaysSo(t *testing.T) {
	c := newCorpus(t)
	c.exec(newestLayout)
	c.must(c.Append(t.Context(), "main",
		Message{Role: Tool, Text: "先安装依赖"}, Message{Role: User, Text: "after much thought, we chose this log"}))
	c.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO messages (session_id, role, content, timestamp) SELECT 'main', 'tool', 'log', 1 FROM n`, patience+200)
	c.must(c.Append(t.Context(), "main", Message{Role: User, Text: "先安装依赖"}))
	for _, text := range []string{"安装依赖", "log"} {
		if got := c.find(Query{Text: text, Limit: 5}); len(got.Warnings) != 1 {
			t.Errorf("%s gives %+v", text, got.Outcome)
		}
	}
	if got := c.find(Query{Text: "安装依赖"}); len(got.Hits) != 2 || len(got.Warnings) != 0 {
		t.Errorf("with no limit: %+v", got)
	}
	if got := c.expect(Query{Text: "log", Role: User, Limit: 5}, 2); len(got.Warnings) != 0 {
		t.Errorf("by role: %+v", got)
	}
}

func TestTheRestOfALongToolResultIsReadIfNothingElseMatches(t *testing.T) {
	for layout := range layouts {
		t.Run(layout, func(t *testing.T) {
			c := corpusIn(t, layout)
			c.must(c.Append(t.Context(), "main", Message{Role: User, Text: "zeppelin"},
				Message{Role: Tool, Text: strings.Repeat("log line\n", 2000) + "zeppelin mooring"}))
			for _, text := range []string{"mooring", "log zeppelin"} {
				if got := c.expect(Query{Text: text}, 2); got.Substring || got.Relaxed {
					t.Errorf("%s gives %+v", text, got.Outcome)
				}
			}
		})
	}
}

func TestTitlesComeFirst(t *testing.T) {
	c := newCorpus(t, "discount codes are off")
	c.add(StartOptions{ID: "titled", Title: "Discount codes"}, "hello", "more discount codes")
	c.add(StartOptions{ID: "longer", Title: "Codes for a discount", Source: "telegram"}, "hello")
	got := c.expect(Query{Text: "discount codes"}, 2, 4, 3, 1)
	if first := got.Hits[0]; first.Match != TitleMatch || first.Snippet != "Discount codes" || got.Hits[2].Match != "" || got.Relaxed {
		t.Errorf("got %+v", got)
	}
	if !c.expect(Query{Text: "discount codes", Limit: 1}, 2).More {
		t.Error("a cut page does not say so")
	}
	c.expect(Query{Text: "discount codes", All: true}, 3, 1)
	c.expect(Query{Text: "discount codes", Role: User}, 3, 1)
	c.expect(Query{Text: "discount codes", Source: "telegram"}, 4)

	grouped, err := c.SearchGrouped(t.Context(), Query{Text: "discount co", Typing: true})
	c.must(err)
	var summary []string
	for _, found := range grouped.Conversations {
		summary = append(summary, fmt.Sprint(found.Session.ID, hitIDs(found.Hits)))
	}
	if want := []string{"longer[4]", "titled[2 3]", "main[1]"}; !slices.Equal(summary, want) {
		t.Errorf("got %q, want %q", summary, want)
	}
	recalled, _, err := c.Recall(t.Context(), Recall{Text: "for discount", Limit: 1})
	if err != nil || len(recalled) != 1 || !recalled[0].ByTitle || recalled[0].Session.ID != "longer" {
		t.Errorf("the agent finds %+v (%v)", recalled, err)
	}
}

func TestASearchWidensUntilItFindsSomething(t *testing.T) {
	c := newCorpus(t, "postgres is slow")
	c.add(StartOptions{ID: "spread"}, "we need a queue", "use postgres")
	c.add(StartOptions{ID: "titled", Title: "Redis or not"}, "why a cache")
	for i := range 250 {
		c.add(StartOptions{ID: fmt.Sprint(i)}, "we")
	}
	for text, want := range map[string][]int64{
		"queue postgres": {2, 3}, "we postgres": {2, 3}, "queue postgres absent": {2, 3, 1}, "redis cache": {4, 4},
		"queue postgres NOT use": {2, 1},
	} {
		if got := c.expect(Query{Text: text}, want...); !got.Relaxed || len(got.Warnings) != 1 {
			t.Errorf("%s gives %+v", text, got.Outcome)
		}
	}
	for _, q := range []Query{{Text: "queue postgres", All: true}, {Text: `"queue postgres"`}, {Text: "absent missing"}} {
		if c.expect(q).Relaxed {
			t.Errorf("%+v is relaxed", q)
		}
	}
	if ids, err := c.HitIDs(t.Context(), Query{Text: "queue postgres"}, "spread"); err != nil || !slices.Equal(ids, []int64{2, 3}) {
		t.Errorf("the hits to step through are %v (%v)", ids, err)
	}
}

func TestAWidenedSearchShowsWhereACommonWordWasSaid(t *testing.T) {
	c := newCorpus(t, "a queue", "we agree")
	c.must(c.Append(t.Context(), "main", Message{Role: Tool, Text: "we we"}))
	c.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250)
		INSERT INTO sessions (id, source, started_at) SELECT i, 'cli', 1 FROM n;
		INSERT INTO messages (session_id, role, content, timestamp) SELECT id, 'user', 'we', 1 FROM sessions WHERE id != 'main'`)
	if got := c.expect(Query{Text: "queue we"}, 1, 2); got.Hits[1].Snippet != "we agree" {
		t.Errorf("got %+v", got)
	}
}

func TestWhatWasSaidComesFirstAndOwnSearchesNever(t *testing.T) {
	c := newCorpus(t)
	both := calling("session_search", `{"query": "mollie"}`)
	both.Text = "Let me recall."
	c.must(c.Append(t.Context(), "main",
		Message{Role: Tool, ToolName: "terminal", Text: "mollie mollie"},
		calling("terminal", `{"command": "mollie"}`),
		Message{Role: User, Text: "after much thought about " + strings.Repeat("this and that, ", 20) + "we chose Mollie"},
		both,
		Message{Role: Tool, ToolCallID: "session_search", Text: "mollie"},
		Message{Role: Tool, ToolName: "mcp_cairn_session_search", Text: "mollie"}))
	c.exec("UPDATE messages SET tool_name = NULL WHERE id = 5")
	c.expect(Query{Text: "mollie"}, 3, 1, 2)
	c.expect(Query{Text: "mollie", Limit: 1}, 3)
	c.expect(Query{Text: "mollie", Sort: Newest}, 3, 2, 1)
	c.expect(Query{Text: "recall"}, 4)
	if all := hitIDs(c.find(Query{Text: "mollie", All: true}).Hits); len(all) != 6 || all[5] != 3 {
		t.Errorf("in plain order the hits are %v", all)
	}
}

func TestAnIndexThatLacksRowsLosesNoHit(t *testing.T) {
	for _, damage := range []string{
		"DELETE FROM messages_fts WHERE rowid < 3", "DELETE FROM messages_fts_trigram WHERE rowid = 2", "DELETE FROM messages_fts_idx",
		"DELETE FROM messages_fts", "DELETE FROM messages_fts WHERE rowid = 1; DELETE FROM messages WHERE id = 3",
	} {
		c := newCorpus(t, "docker 数据库", "docker 数据库", "other", "docker 数据库")
		c.exec(damage)
		for _, text := range []string{"docker", "数据库"} {
			c.expect(Query{Text: text, Sort: Newest}, 4, 2, 1)
			if got := hitIDs(c.find(Query{Text: text}).Hits); !sameIDs(got, []int64{1, 2, 4}) {
				t.Errorf("after %s, %s finds %v", damage, text, got)
			}
		}
	}
}

func TestSearchKeepsToAProjectAndKnowsLocalSources(t *testing.T) {
	c, dir := newCorpus(t, "fox"), t.TempDir()
	c.add(StartOptions{ID: "here", Title: "Fox hunt"}, "fox", "hen")
	c.exec("UPDATE sessions SET cwd = ? WHERE id = 'here'", dir)
	c.exec("ALTER TABLE sessions ADD created_source; UPDATE sessions SET source = 'local', created_source = 'desktop' WHERE id = 'here'")
	for _, q := range []Query{{Project: dir}, {Source: "desktop"}, {Source: "local"}, {Source: "desk", Typing: true}} {
		q.Text = "fox"
		c.expect(q, 2, 2)
	}
	c.expect(Query{Text: "fox", Project: t.TempDir()})
}
