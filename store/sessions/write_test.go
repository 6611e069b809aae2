package sessions_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/storetest"
)

func TestStartCreatesAPrivateStoreInAnyFolder(t *testing.T) {
	home := store.Home{Dir: filepath.Join(t.TempDir(), "100% new #1 é", "home")}
	sdb := sessions.New(home, sessions.DefaultPath(home))
	defer sdb.Close()
	at := time.Date(2025, 3, 5, 9, 15, 23, 0, time.Local)
	s, err := sdb.Start(t.Context(), sessions.StartOptions{Title: " first\u200b\n try\x07 ", Model: "m", Cwd: "/srv", Time: at})
	dbtest.Check(t, err)
	if !strings.HasPrefix(s.ID, "20250305_091523_") || len(s.ID) != 22 || !s.StartedAt.Equal(at) {
		t.Errorf("session %s started at %v", s.ID, s.StartedAt)
	}
	dbtest.Equal(t, "fields", []string{s.Title, s.Source, s.Model, s.Cwd}, []string{"first try", "cli", "m", "/srv"})
	for _, path := range []string{home.Dir, home.Path("state.db"), home.Path("state.db-wal")} {
		info, err := os.Stat(path)
		dbtest.Check(t, err)
		if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestARefusedStartLeavesNoSession(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a", Title: "taken"})
	for code, openings := range map[store.Code][]sessions.StartOptions{
		store.InUse:    {{ID: "a"}, {Title: "taken"}, {Title: "taken", Parent: "a", Relation: sessions.Branch}},
		store.TooLong:  {{Title: strings.Repeat("é", 101)}},
		store.NotFound: {{Parent: "nobody"}},
	} {
		for _, o := range openings {
			_, err := b.Start(t.Context(), o)
			dbtest.WantCode(t, err, code)
		}
	}
	dbtest.Equal(t, "rows", dbtest.Column(t, b.Agent, "SELECT id || ' ' || title FROM sessions"), []string{"a taken"})
}

func TestAContinuationMayTakeTheTitleOfItsParent(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a", Title: "plan"})
	b.MustEnd("a", sessions.Compressed)
	b.MustEnd("a", "cli_close") // the first ending stands
	b.MustStart(sessions.StartOptions{ID: "b", Title: "plan", Parent: "a"})
	dbtest.Equal(t, "holders", dbtest.Column(t, b.Agent, "SELECT id FROM sessions WHERE title IS NOT NULL"), []string{"b"})
}

func TestAppendKeepsCountersAndEncodingAsHermesDoes(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "hello")
	totals := func() []string {
		return dbtest.Column(t, b.Agent, `SELECT json_array(message_count, tool_call_count, api_call_count, input_tokens,
			output_tokens, estimated_cost_usd, cost_status) FROM sessions`)
	}
	dbtest.Equal(t, "totals with no cost", totals(), []string{"[1,0,0,0,0,null,null]"})
	reply := sessions.Message{
		Role: sessions.Assistant, Usage: sessions.Usage{InputTokens: 100, OutputTokens: 7, CostUSD: 0.25},
		ToolCalls: []sessions.ToolCall{{ID: "c1", Name: "memory", Arguments: `{"text": "é<🚀"}`}},
	}
	b.MustAppend("a", reply, reply)
	dbtest.Equal(t, "totals", totals(), []string{`[3,2,2,200,14,0.5,"estimated"]`})
	dbtest.Equal(t, "tool calls", dbtest.Column(t, b.Agent, "SELECT tool_calls FROM messages WHERE id = 2"), []string{
		`[{"id": "c1", "type": "function", "function": {"name": "memory", "arguments": "{\"text\": \"\u00e9<\ud83d\ude80\"}"}}]`,
	})
	dbtest.Equal(
		t,
		"types",
		dbtest.Column(t, b.Agent, "SELECT DISTINCT typeof(content) || ' ' || typeof(timestamp) FROM messages"),
		[]string{"text real"},
	)
}

func TestAppendStoresNeitherNULNorInvalidUTF8(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "a\x00b\xff", "\x00json:"+`[{"type":"text","text":"see\u0000"},{"type":"image_url"}]`)
	dbtest.Equal(t, "content", dbtest.Column(t, b.Agent, "SELECT content FROM messages"), []string{"a\uFFFDb\uFFFD", "see\uFFFD [image]"})
}

func TestAppendIsAllOrNothing(t *testing.T) {
	b := dbtest.New(t)
	hello := sessions.Message{Role: sessions.User, Text: "hello"}
	dbtest.WantCode(t, b.Append(t.Context(), "a", hello), store.NotFound)
	b.MustStart(sessions.StartOptions{ID: "a"})
	dbtest.WantCode(t, b.Append(t.Context(), "b", hello), store.NotFound)
	dbtest.WantCode(t, b.End(t.Context(), "b", "", time.Time{}), store.NotFound)
	dbtest.WantCode(t, b.Append(t.Context(), "a", hello, sessions.Message{Role: "narrator"}), store.BadArguments)
	b.Exec("CREATE TRIGGER fail BEFORE UPDATE ON sessions BEGIN SELECT raise(ABORT, 'no'); END")
	dbtest.WantCode(t, b.Append(t.Context(), "a", hello), store.Unavailable)
	dbtest.Equal(t, "messages", dbtest.Column(t, b.Agent, "SELECT count(*) FROM messages"), []string{"0"})
}

func TestMessagesAreNotWrittenBesideAnIndexThatOnlyHermesCanUpdate(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	b.Exec("create trigger messages_fts_cjk_insert after insert on messages begin select 1; end")
	dbtest.WantCode(t, b.Append(t.Context(), "a", sessions.Message{Role: sessions.User}), store.Unsupported)
}

func TestAReadOnlyHomeIsNotWritten(t *testing.T) {
	home := store.Home{Dir: filepath.Join(t.TempDir(), "home"), ReadOnly: true}
	sdb := sessions.New(home, sessions.DefaultPath(home))
	defer sdb.Close()
	_, err := sdb.Start(t.Context(), sessions.StartOptions{})
	dbtest.WantCode(t, err, store.ReadOnly)
	dbtest.WantCode(t, sdb.Append(t.Context(), "a"), store.ReadOnly)
	dbtest.WantCode(t, sdb.End(t.Context(), "a", "", time.Time{}), store.ReadOnly)
	if home.Exists() {
		t.Error("the home was created")
	}
}

func TestWhatIsAppendedReadsBack(t *testing.T) {
	dbtest.Slow(t)
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	next := int64(0)
	words := rapid.String().Filter(func(s string) bool { return !strings.Contains(s, "\x00") })
	storetest.Property(t, func(rt *rapid.T) {
		want := sessions.Message{
			SessionID: "a", Role: sessions.Assistant, Text: words.Draw(rt, "text"), Reasoning: words.Draw(rt, "reasoning"),
			Time:      sessions.Time{Time: time.UnixMicro(rapid.Int64Range(1, 2e15).Draw(rt, "time")).UTC()},
			ToolCalls: []sessions.ToolCall{{ID: "c", Name: words.Draw(rt, "name"), Arguments: "{" + rapid.String().Draw(rt, "arguments")}},
		}
		dbtest.Check(t, b.Append(t.Context(), "a", want))
		next++
		want.ID = next
		got, err := b.Messages(t.Context(), []int64{next})
		dbtest.Check(t, err)
		if !reflect.DeepEqual(got, []sessions.Message{want}) {
			rt.Fatalf("got %+v; want %+v", got, want)
		}
	})
}

func TestWritersThatRaceToCreateAndFillAStoreLoseNothing(t *testing.T) {
	b := dbtest.New(t)
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			sdb := sessions.New(b.Home, sessions.DefaultPath(b.Home))
			defer sdb.Close()
			s, err := sdb.Start(t.Context(), sessions.StartOptions{Title: fmt.Sprint("writer ", i)})
			for n := 0; n < 10 && err == nil; n++ {
				err = sdb.Append(t.Context(), s.ID, sessions.Message{Role: sessions.User, Text: "hello"})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	dbtest.Equal(t, "store", dbtest.Column(t, b.Agent, `SELECT json_array((SELECT count(*) FROM messages), sum(message_count),
		(SELECT group_concat(version) FROM schema_version)) FROM sessions`), []string{`[40,40,"21"]`})
}

func TestANewStoreHasTheSchemaThatHermesMakes(t *testing.T) {
	dbtest.Slow(t)
	theirs := filepath.Join(t.TempDir(), "state.db")
	storetest.CopyFixture(t, "hermes-sessions/schema-21/state.db", theirs)
	hermes, err := sql.Open("sqlite", theirs)
	dbtest.Check(t, err)
	defer hermes.Close()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})

	const definition = `SELECT name || coalesce(lower(replace(replace(sql, ' ', ''), char(10), '')), '') FROM sqlite_master`
	queries := []string{
		"PRAGMA journal_mode", "SELECT version FROM schema_version",
		definition + " WHERE type = 'trigger' OR name LIKE 'messages_fts%' ORDER BY name",
	}
	for _, index := range dbtest.Column(t, b.Agent, "SELECT name FROM sqlite_master WHERE type = 'index'") {
		queries = append(queries, definition+" WHERE name = '"+index+"'")
	}
	for _, table := range []string{"schema_version", "sessions", "messages", "state_meta"} {
		queries = append(queries,
			`SELECT json_array(name, type, "notnull", dflt_value, pk) FROM pragma_table_info('`+table+`')`,
			`SELECT json_array("table", "from", "to", on_delete) FROM pragma_foreign_key_list('`+table+`')`)
	}
	for _, query := range queries {
		dbtest.Equal(t, query, dbtest.Column(t, b.Agent, query), dbtest.Column(t, hermes, query))
	}
}

func TestAppendingWorksOnEveryRecordedSchema(t *testing.T) {
	dbtest.Slow(t)
	for _, file := range []string{"06/state.db", "13/state.db", "21/state.db", "latest/state.db", "latest/variants/fts-stale.db"} {
		t.Run(file, func(t *testing.T) {
			b := dbtest.New(t)
			storetest.CopyFixture(t, "hermes-sessions/schema-"+file, b.Home.Path("state.db"))
			b.MustStart(sessions.StartOptions{ID: "new", Title: "ours", Cwd: "/srv"}, "ask", "answer")
			b.MustEnd("new", "")
			dbtest.Equal(t, "transcript", dbtest.Texts(b.MustShow("ours", sessions.ShowOptions{})), []string{"ask", "answer"})
		})
	}
	b := dbtest.New(t)
	storetest.CopyFixture(t, "hermes-sessions/schema-latest/variants/cjk-tokenizer.db", b.Home.Path("state.db"))
	dbtest.WantCode(t, b.Append(t.Context(), dbtest.RecordedTip, sessions.Message{Role: sessions.User}), store.Unsupported)
}

func TestHermesListsSearchesAndAppendsToANewStore(t *testing.T) {
	dbtest.Slow(t)
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a", Title: "ours"}, "the quokka 数据库迁移")
	b.MustAppend(
		"a",
		sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: "c", Name: "terminal", Arguments: `{"c": "é"}`}}},
	)
	out, err := storetest.Hermes(t, b.Home, `
from hermes_state import SessionDB
db = SessionDB()
print([(s["title"], s["message_count"]) for s in db.list_sessions_rich()])
print([len(db.search_messages(q)) for q in ("quokka", "数据库迁移", "terminal")])
print(ascii(db.get_messages("a")[1]["tool_calls"][0]["function"]))
db.append_message("a", "user", "from Hermes")
db.close()`).Output()
	dbtest.Equal(
		t,
		"Hermes",
		fmt.Sprint(string(out), err),
		"[('ours', 2)]\n[1, 1, 1]\n"+`{'name': 'terminal', 'arguments': '{"c": "\xe9"}'}`+"\n<nil>",
	)

	b.Say("a", "and back")
	dbtest.Equal(t, "transcript", dbtest.Texts(b.MustShow("a", sessions.ShowOptions{}))[2:], []string{"from Hermes", "and back"})
	dbtest.Equal(t, "integrity", dbtest.Column(t, b.Agent, "PRAGMA integrity_check"), []string{"ok"})
}
