package record_test

import (
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/record"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

const exchange = `{"role": "user", "content": "Tune the numbatine cache 数据库迁移"}
{"role": "assistant", "content": [{"type": "text", "text": "Done"}, {"type": "image_url"}]}`

// studio is a recorder on a temporary home, with a clock that the test moves.
type studio struct {
	*record.Recorder
	t    *testing.T
	home store.Home
	db   *sessions.DB
	now  time.Time
}

func newStudio(t *testing.T, config string) *studio {
	t.Helper()
	s := &studio{t: t, home: storetest.Home(t, map[string]string{"config.yaml": config})}
	s.now = time.Date(2025, 3, 5, 9, 0, 0, 0, time.FixedZone("east", 9*3600))
	s.db = sessions.New(s.home, sessions.DefaultPath(s.home))
	s.Recorder = record.New(memory.New(s.home), s.db, func() time.Time { return s.now })
	t.Cleanup(func() { check(t, s.db.Close()) })
	return s
}

func (s *studio) start(title string) string {
	s.t.Helper()
	started, err := s.Start(s.t.Context(), sessions.StartOptions{Title: title, SystemPrompt: "Be brief"})
	check(s.t, err)
	return started.Session.ID
}

func (s *studio) say(id, lines string) record.Appended {
	s.t.Helper()
	messages, err := record.Read(strings.NewReader(lines))
	check(s.t, err)
	added, err := s.Append(s.t.Context(), id, messages...)
	check(s.t, err)
	return added
}

func (s *studio) rollover(id string) sessions.Session {
	s.t.Helper()
	s.now = s.now.Add(time.Second)
	next, err := s.Rollover(s.t.Context(), id)
	check(s.t, err)
	return next.Session
}

func (s *studio) end(id string) record.Ended {
	s.t.Helper()
	ended, err := s.End(s.t.Context(), id, "")
	check(s.t, err)
	return ended
}

// sql runs a statement on a connection of its own, and returns its first value, if it has one.
func (s *studio) sql(query string, args ...any) (value string) {
	s.t.Helper()
	db, err := sql.Open("sqlite", s.home.Path("state.db"))
	check(s.t, err)
	defer db.Close()
	rows, err := db.QueryContext(s.t.Context(), query, args...)
	check(s.t, err)
	defer rows.Close()
	if rows.Next() {
		check(s.t, rows.Scan(&value))
	}
	check(s.t, rows.Err())
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, err error, code store.Code) {
	t.Helper()
	if !store.Is(err, code) || store.Explain(err).Hint == "" {
		t.Errorf("got error %v; want %s with a hint", err, code)
	}
}

func TestTheFirstAnswerTitlesOnlyAnUntitledSession(t *testing.T) {
	s := newStudio(t, "")
	id := s.start("")
	equal(t, "after the question", s.say(id, `{"role": "user", "content": "Tune the cache"}`).Session.Title, "")
	equal(t, "after the answer", s.say(id, `{"role": "assistant", "content": "Done"}`).Session.Title, "Tune the cache")
	equal(t, "a person's", s.say(s.start("mine"), exchange).Session.Title, "mine")
}

func TestCountersAndFiguresAreStored(t *testing.T) {
	s := newStudio(t, "")
	line := `{"role": "assistant", "tool_calls": [{"name": "a"}, {"name": "b"}], "model": "m", "token_count": 5,
		"finish_reason": "length", "usage": {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}}`
	id := s.start("")
	s.say(id, line)
	equal(t, "tool calls", s.say(id, line).ToolCalls, 4)
	equal(t, "session", s.sql(`SELECT json_array(model, message_count, api_call_count, input_tokens, cache_read_tokens,
		output_tokens, estimated_cost_usd) FROM sessions`), `["m",2,2,80,120,14,null]`)
	equal(t, "message", s.sql("SELECT json_array(token_count, finish_reason, timestamp) FROM messages"), `[5,"length",1741132800.0]`)
}

func TestAnAppendThatWouldLockTheAgentOutIsRefused(t *testing.T) {
	s := newStudio(t, "")
	half := sessions.Message{Role: sessions.Tool, Text: strings.Repeat("x", 4<<20+1)}
	_, err := s.Append(t.Context(), s.start(""), half, half)
	refused(t, err, store.TooLong)
}

func TestAnOldIDFollowsItsRollovers(t *testing.T) {
	s := newStudio(t, "")
	first := s.start("my project")
	equal(t, "second title", s.rollover(first).Title, "my project #2")
	s.end(first)
	third := s.rollover(first)
	equal(t, "third title", third.Title, "my project #3")
	equal(t, "appended to", s.say(first, exchange).Session.ID, third.ID)
	equal(t, "rows", s.sql("SELECT group_concat(coalesce(end_reason, 'open') || ' ' || system_prompt) FROM sessions"),
		"compression Be brief,compression Be brief,open Be brief")
}

func TestAFailedRolloverLeavesTheSessionOpen(t *testing.T) {
	s := newStudio(t, "")
	id := s.start("a")
	s.sql("CREATE TRIGGER fail BEFORE INSERT ON sessions BEGIN SELECT raise(ABORT, 'no'); END")
	_, err := s.Rollover(t.Context(), id)
	refused(t, err, store.Unavailable)
	equal(t, "ended", s.sql("SELECT count(ended_at) FROM sessions"), "0")
}

func TestAppendingReopensAnEndedSession(t *testing.T) {
	s := newStudio(t, "")
	id := s.start("a")
	equal(t, "already ended", []bool{s.end(id).Already, s.end(id).Already}, []bool{false, true})
	added := s.say(id, exchange)
	equal(t, "reopened", added.Reopened && added.Session.EndedAt.IsZero(), true)
	_, err := s.End(t.Context(), id, sessions.Compressed)
	refused(t, err, store.BadArguments)
}

func TestTheAgentsOwnSessionsAreNotWritten(t *testing.T) {
	s := newStudio(t, "")
	ours := s.start("ours")
	s.sql("INSERT INTO sessions (id, source, started_at, model_config) VALUES ('plain', 'cli', 1, NULL), ('odd', 'cli', 1, '')")
	s.sql("UPDATE sessions SET ended_at = 2, end_reason = 'compression' WHERE id = ?", ours)
	s.sql(
		"INSERT INTO sessions (id, source, started_at, model_config, parent_session_id) SELECT 'heir', source, 2, model_config, id FROM sessions WHERE id = ?",
		ours,
	)
	for id, code := range map[string]store.Code{"plain": store.Blocked, "odd": store.Blocked, "heir": store.Blocked, ours: store.Blocked, "none": store.NotFound} {
		_, err := s.Append(t.Context(), id, sessions.Message{Role: sessions.User})
		refused(t, err, code)
		_, err = s.End(t.Context(), id, "")
		refused(t, err, code)
		_, err = s.Rollover(t.Context(), id)
		refused(t, err, code)
	}
	equal(t, "rows", s.sql("SELECT json_array(count(*), count(ended_at), (SELECT count(*) FROM messages)) FROM sessions"), "[4,1,0]")
}

func TestStartingPrunesOnlyAsConfigured(t *testing.T) {
	for config, want := range map[string][2]int{
		"": {0, 0}, "sessions: {auto_prune: true}": {1, 0}, "sessions: {auto_prune: true, retention_days: soon}": {0, 1},
	} {
		s := newStudio(t, config)
		s.end(s.start("old"))
		s.now = s.now.AddDate(0, 0, 91)
		started, err := s.Start(t.Context(), sessions.StartOptions{})
		check(t, err)
		equal(t, config+": pruned, warnings", [2]int{started.Pruned, len(started.Warnings)}, want)
		equal(t, config+": left", s.sql("SELECT count(*) FROM sessions"), fmt.Sprint(2-want[0]))
	}
}

func TestEverySchemaTakesARecordingThatHermesCarriesOn(t *testing.T) {
	for _, schema := range []string{"new", "06", "13", "21", "latest"} {
		t.Run(schema, func(t *testing.T) {
			s := newStudio(t, "")
			if schema != "new" {
				storetest.CopyFixture(t, "hermes-sessions/schema-"+schema+"/state.db", s.home.Path("state.db"))
			}
			first := s.start("recorded")
			s.say(first, exchange)
			tip := s.say(s.rollover(first).ID, exchange).Session.ID
			chat := s.route(group).Session.ID
			equal(t, "chat's session", s.say(chat, exchange).Session.ID, s.route(group).Session.ID)
			if !regexp.MustCompile(`^\d{8}_\d{6}_[0-9a-f]{6} \d{8}_\d{6}_[0-9a-f]{8}$`).MatchString(tip + " " + chat) {
				t.Errorf("the ids are %s and %s", tip, chat)
			}
			out, err := storetest.Hermes(t, s.home, `
import sys
from hermes_state import SessionDB
first, tip, chat = sys.argv[1:]
db = SessionDB()
listed = [s["id"] for s in db.list_sessions_rich(limit=1000)]
print(first in listed, tip in listed, chat in listed, len(db.search_messages("numbatine")))
print(db.resolve_session_by_title("recorded") == db.get_compression_tip(first) == tip)
print(db.find_latest_gateway_session_for_peer(source="telegram", session_key="agent:main:telegram:group:-1:7"))
db.append_message(tip, "user", "from Hermes")
for index in ("messages_fts", "messages_fts_trigram"):
    db._conn.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('integrity-check', 1)")
db.close()`, first, tip, chat).Output()
			equal(t, "Hermes", fmt.Sprint(string(out), err), "False True True 3\nTrue\nNone\n<nil>")
			equal(t, "messages", s.say(tip, exchange).Session.MessageCount, 5)
		})
	}
}

func TestAStoreWithTheCJKIndexTakesNoMessages(t *testing.T) {
	s := newStudio(t, "")
	storetest.CopyFixture(t, "hermes-sessions/schema-latest/variants/cjk-tokenizer.db", s.home.Path("state.db"))
	id := s.rollover(s.start("recorded")).ID
	_, err := s.Append(t.Context(), id, sessions.Message{Role: sessions.User, Text: "hello"})
	refused(t, err, store.Unsupported)
	equal(t, "messages", s.end(id).Session.MessageCount, 0)
}
