package sessions_test

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
)

// family holds A, compressed into B and then C; D, a branch of A; a subagent of C; and others alone.
func family(t *testing.T) *dbtest.Store {
	t.Helper()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "A", Title: "my project"}, "begin")
	b.MustStart(sessions.StartOptions{ID: "B", Title: "renamed", Parent: "A"}, "go on") // started before A ends
	b.MustEnd("A", sessions.Compressed)
	b.MustEnd("B", sessions.Compressed)
	b.MustStart(sessions.StartOptions{ID: "chat", Title: "Épicerie list", Source: "telegram"}, "milk")
	b.MustStart(sessions.StartOptions{ID: "C", Parent: "B", Cwd: "/srv/project"}, "finish")
	b.MustStart(sessions.StartOptions{ID: "sub", Source: "subagent", Parent: "C", Relation: sessions.Delegate}, "look it up")
	b.MustStart(sessions.StartOptions{ID: "script", Source: "tool"})
	b.MustStart(sessions.StartOptions{ID: "old", Title: "100%_done", Source: "discord"})
	b.Exec("UPDATE sessions SET archived = 1 WHERE id = 'old'")
	b.MustStart(sessions.StartOptions{ID: "D", Title: "my project, another way", Parent: "A", Relation: sessions.Branch}, "or else")
	b.Say("C", "one more thing")
	return b
}

func TestListMergesSegmentsAndLeavesOutWhatHermesDoes(t *testing.T) {
	b := family(t)
	for f, want := range map[sessions.Filter]string{
		{}:                           "D chat C",
		{Source: "cli"}:              "D C",
		{Source: "tool"}:             "script",
		{Source: "' OR 1 --"}:        "",
		{All: true}:                  "D old script sub C chat B A",
		{Order: sessions.ByActivity}: "C D chat",
		{Order: sessions.ByActivity, Source: "telegram"}: "chat",
		{Order: sessions.ByActivity, All: true}:          "C D old script sub chat B A",
	} {
		all := dbtest.IDs(dbtest.Listed(t, b.DB, f))
		dbtest.Equal(t, "list", strings.Join(all, " "), want)
		for _, f.Limit = range []int{1, 2, math.MaxInt} {
			paged := []string{}
			for more := true; more; {
				f.Offset = len(paged)
				page, err := b.List(t.Context(), f)
				dbtest.Check(t, err)
				paged, more = append(paged, dbtest.IDs(page.Sessions)...), page.More
			}
			dbtest.Equal(t, "pages", paged, all)
		}
	}
	_, err := b.List(t.Context(), sessions.Filter{Limit: -1})
	dbtest.WantCode(t, err, store.BadArguments)
}

func TestAConversationIsListedWithItsFirstStartAndLatestSegment(t *testing.T) {
	got, err := json.Marshal(dbtest.Listed(t, family(t).DB, sessions.Filter{})[2])
	dbtest.Check(t, err)
	dbtest.Equal(t, "JSON", string(got), `{"id":"C","title":null,"model":null,"source":"cli","started_at":"2025-03-05T09:01:00Z",`+
		`"last_active":"2025-03-05T09:17:00Z","ended_at":null,"message_count":2,"preview":"finish","cwd":"/srv/project",`+
		`"parent_id":"B","root_id":"A","agent":"hermes","open":false,"project":"/srv/project"}`)
}

func TestTheNewestSchemaListsResetsAndFollowsInheritedMarkers(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "trunk"})
	b.Exec(`ALTER TABLE sessions ADD COLUMN created_source; ALTER TABLE sessions ADD COLUMN hidden;
		ALTER TABLE sessions ADD COLUMN last_activity_at;
		INSERT INTO sessions (id, source, started_at, parent_session_id, end_reason, session_key, model_config, hidden, last_activity_at) VALUES
		('branch', 'cli', 7, 'trunk', 'compression', NULL, '{"_branched_from": "trunk"}', 0, NULL),
		('branch2', 'cli', 6, 'branch', NULL, NULL, '{"_branched_from": "trunk"}', 0, NULL),
		('monday', 'slack', 5, NULL, 'daily', 'k', NULL, 0, NULL), ('tuesday', 'slack', 4, 'monday', NULL, 'k', NULL, 0, 2e9),
		('board', 'kanban', 3, NULL, NULL, NULL, NULL, 0, NULL), ('bot', 'cli', 2, NULL, NULL, NULL, NULL, 1, NULL)`)
	dbtest.Equal(t, "list", dbtest.IDs(dbtest.Listed(t, b.DB, sessions.Filter{})), []string{"trunk", "branch2", "monday", "tuesday"})
	dbtest.Equal(
		t,
		"last used",
		dbtest.IDs(dbtest.Listed(t, b.DB, sessions.Filter{Order: sessions.ByActivity, Limit: 1})),
		[]string{"tuesday"},
	)
}

func TestResolveFindsTheSegmentToResume(t *testing.T) {
	b := family(t)
	b.MustStart(sessions.StartOptions{ID: "n1", Title: "notes"})
	b.MustStart(sessions.StartOptions{ID: "n2x", Title: "notes #2"})
	b.MustStart(sessions.StartOptions{ID: "rewritten", Parent: "chat"}, "milk")
	b.MustStart(sessions.StartOptions{ID: "unused", Parent: "rewritten"})
	for ref, want := range map[string]string{
		"A": "C", "B": "C", "my project": "C", "renamed": "C", "D": "D", "sub": "sub",
		"notes": "n2x", "NOTES": "n2x", "n1": "n1", "n2": "n2x", "100%_d": "old",
		"MY PROJECT": "C", "my project,": "D", " renamed ": "C", "e\u0301PIC": "rewritten",
	} {
		if got, err := b.Resolve(t.Context(), ref); got.ID != want {
			t.Errorf("Resolve(%q) = %q, %v; want %q", ref, got.ID, err, want)
		}
	}
	for _, ref := range []string{"nothing", "%", "_otes", "project", "\xff\x00", strings.Repeat("x", 1e5)} {
		_, err := b.Resolve(t.Context(), ref)
		dbtest.WantCode(t, err, store.NotFound)
	}
	_, err := b.Resolve(t.Context(), " ")
	dbtest.WantCode(t, err, store.BadArguments)
}

func TestATitleIsFoundInAnyCaseWhateverItBeginsWith(t *testing.T) {
	b := dbtest.New(t)
	refs := map[string][]string{
		"Zebra crossing": {"zeb", "ZEBRA CROSSING"}, "apple": {"APP"}, "[draft] plan": {"[DRAFT"}, "42 things": {"42 T"},
		"Straße": {"STRASS"}, "\u212Aelvin": {"kel"}, "\uFB01les": {"FIL"}, "Pass": {"paß"}, "E\u0301cole": {"éco"},
		"Ёлка": {"ёл"}, "数据库迁移": {"数据"}, "~/notes": {"~/N"},
	}
	for title := range refs {
		b.MustStart(sessions.StartOptions{ID: "id-" + title, Title: title})
	}
	for title, list := range refs {
		for _, ref := range append(list, title) {
			if got, err := b.Resolve(t.Context(), ref); got.Title != title {
				t.Errorf("Resolve(%q) = %q, %v; want %q", ref, got.Title, err, title)
			}
		}
	}
}

func TestAnAmbiguousReferenceOffersItsCandidates(t *testing.T) {
	_, err := family(t).Resolve(t.Context(), "my pro")
	dbtest.WantCode(t, err, store.Ambiguous)
	ambiguous, ok := errors.AsType[*sessions.AmbiguousError](err)
	if !ok || !strings.Contains(err.Error(), `"my project, another way" (D)`) {
		t.Fatalf("got %v", err)
	}
	dbtest.Equal(t, "candidates", dbtest.IDs(ambiguous.Candidates), []string{"C", "D"})
}

func TestLatestIsTheTerminalSessionLastUsed(t *testing.T) {
	b := dbtest.New(t)
	latest := func() string {
		s, err := b.Latest(t.Context())
		if err != nil {
			dbtest.WantCode(t, err, store.NotFound)
		}
		return s.ID
	}
	dbtest.Equal(t, "with no store", latest(), "")
	b.MustStart(sessions.StartOptions{ID: "chat", Source: "telegram"})
	dbtest.Equal(t, "with only a chat", latest(), "")
	b.MustStart(sessions.StartOptions{ID: "screen", Source: "tui"}, "hello")
	b.MustStart(sessions.StartOptions{ID: "empty"})
	dbtest.Equal(t, "with only a launch of the command line", latest(), "screen")
	b.MustStart(sessions.StartOptions{ID: "first"})
	b.MustStart(sessions.StartOptions{ID: "second"}, "hello")
	b.Say("first", "back again")
	b.Say("chat", "later still")
	dbtest.Equal(t, "latest", latest(), "first")
	b.Say("screen", "and here")
	dbtest.Equal(t, "in either interface", latest(), "screen")
}

func TestOneBadRowDoesNotHideTheOthers(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "good", Title: "fine"}, "hello")
	b.Exec(`INSERT INTO sessions (id, source, title, started_at, model_config, message_count, parent_session_id, end_reason) VALUES
		('odd', 'cli', x'6fff', '2024-01-02 03:04:05', '{broken', 'many', NULL, 'compression'),
		('odd2', 'cli', 7, 1e300, '', NULL, 'odd', NULL),
		(NULL, 'cli', NULL, 'never', x'ff00', 1.5, NULL, NULL), (x'41ff', x'ff', 'binary id', 1, NULL, 0, NULL, NULL),
		('x', 'cli', NULL, 1, NULL, 0, 'y', 'compression'), ('y', 'cli', NULL, 2, NULL, 0, 'x', 'compression');
		INSERT INTO messages (session_id, role, content, tool_calls, timestamp, active) VALUES
		('odd2', 'user', x'636166e9', NULL, 'soon', 1), ('odd2', 'assistant', NULL, '[{"function"', x'00', 1),
		('odd2', 'assistant', 42, '[null, 3, {"name": "a", "arguments": {"k": 1}}]', '2024-01-02T04:00:00+01:00', 1),
		('odd2', x'ff', char(0) || 'json:[', '{}', -1, 1), ('odd2', 'tool', NULL, NULL, 5, 1),
		('odd2', 'user', 'unsure', NULL, 6, 'yes'), ('x', 'user', 'round', NULL, 3, 1)`)
	for _, f := range []sessions.Filter{{}, {All: true}, {Order: sessions.ByActivity}, {Order: sessions.ByActivity, All: true}} {
		list := dbtest.Listed(t, b.DB, f)
		_, err := json.Marshal(list)
		dbtest.Check(t, err)
		if ids := strings.Join(dbtest.IDs(list), " "); !strings.Contains(ids, "good") || !strings.Contains(ids, "odd2") {
			t.Errorf("%+v lists %s", f, ids)
		}
		for _, s := range list {
			_, err := b.Recap(t.Context(), s.ID)
			dbtest.Check(t, err)
		}
	}
	dbtest.Equal(t, "last used", dbtest.IDs(dbtest.Listed(t, b.DB, sessions.Filter{Order: sessions.ByActivity, Limit: 1})), []string{"good"})
	latest, err := b.Latest(t.Context())
	dbtest.Check(t, err)
	dbtest.Equal(t, "latest", latest.ID, "good")

	got := b.MustShow("odd", sessions.ShowOptions{})
	dbtest.Equal(t, "texts", dbtest.Texts(got), []string{"caf\uFFFD", "", "42", "[", ""})
	dbtest.Equal(t, "calls", got[2].ToolCalls, []sessions.ToolCall{{Name: "a", Arguments: `{"k": 1}`, Flat: true}})
	dbtest.Equal(t, "times", []time.Time{got[0].Time.Time, got[2].Time.Time}, []time.Time{{}, time.Date(2024, 1, 2, 3, 0, 0, 0, time.UTC)})
	dbtest.Equal(t, "a cycle", dbtest.Texts(b.MustShow("y", sessions.ShowOptions{})), []string{"round"})
}
