package sessions_test

import (
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
)

func calling(calls ...sessions.ToolCall) sessions.Message {
	return sessions.Message{Role: sessions.Assistant, ToolCalls: calls}
}

func answering(id, text string) sessions.Message {
	return sessions.Message{Role: sessions.Tool, ToolCallID: id, Text: text}
}

func callsOf(b *dbtest.Store, tools ...string) []string {
	b.TB.Helper()
	calls, err := b.Calls(b.TB.Context(), tools...)
	dbtest.Check(b.TB, err)
	var got []string
	for _, c := range calls {
		got = append(got, c.SessionID+" "+c.Arguments+" "+c.Result)
	}
	return got
}

func TestCallsAreFoundWithTheirResultsWhateverTheIndexIsLike(t *testing.T) {
	for name, change := range map[string]string{
		"whole":      "SELECT 1",
		"detached":   "DROP TRIGGER messages_fts_insert; DELETE FROM messages_fts",
		"rebuilding": "DELETE FROM messages_fts WHERE rowid <= 4; INSERT INTO state_meta VALUES ('fts_rebuild_progress', 0), ('fts_rebuild_high_water', 4)",
	} {
		t.Run(name, func(t *testing.T) {
			b := dbtest.New(t)
			b.MustStart(sessions.StartOptions{ID: "s"}, "name skill_view")
			b.MustAppend("s",
				calling(sessions.ToolCall{ID: "a", Name: "terminal"}, sessions.ToolCall{ID: "b", Name: "skill_view", Arguments: "1"}),
				answering("b", "one"), answering("a", "other"),
				calling(sessions.ToolCall{ID: "b", Name: "skill_view", Arguments: "2"}),
				calling(sessions.ToolCall{ID: "b", Name: "memory", Arguments: "3"}), answering("b", "three"))
			b.Exec(`INSERT INTO messages (session_id, role, timestamp, tool_calls, content) VALUES
				('s', 'assistant', 1, '[{"name":"memory","arguments":{"n":4}}]', NULL), ('s', 'tool', 1, NULL, 'four')`)
			b.Exec(change)
			dbtest.Equal(t, "calls", callsOf(b, "memory", "skill_view"), []string{"s 1 one", "s 2 ", "s 3 three", `s {"n":4} four`})
		})
	}
}

func TestACopiedCallCountsOnce(t *testing.T) {
	b := dbtest.New(t)
	call := func(arguments string) []sessions.Message {
		return []sessions.Message{calling(sessions.ToolCall{ID: "a", Name: "memory", Arguments: arguments}), answering("a", "ok")}
	}
	b.MustStart(sessions.StartOptions{ID: "first"}, "hello")
	b.MustAppend("first", call("whole")...)
	b.MustStart(sessions.StartOptions{ID: "branch", Parent: "first", Relation: sessions.Branch}, "hello")
	b.MustAppend("branch", call("whole")...)
	b.MustEnd("first", sessions.Compressed)
	b.MustStart(sessions.StartOptions{ID: "next", Parent: "first"}, "[CONTEXT SUMMARY]: greetings")
	b.MustAppend("next", call("cut")...)
	b.MustStart(sessions.StartOptions{ID: "unrelated"}, "hello")
	b.MustAppend("unrelated", call("whole")...)
	dbtest.Equal(t, "calls", callsOf(b, "memory"), []string{"first whole ok", "unrelated whole ok"})

	session, message, err := b.UserMessageBefore(t.Context(), "next", 9)
	dbtest.Check(t, err)
	dbtest.Equal(
		t,
		"the cue, from before the summary",
		[]string{session.ID, message.SessionID, message.Text},
		[]string{"next", "first", "hello"},
	)
}

func TestPromptsAreReadWhetherOwnOrShared(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "own", SystemPrompt: "soul == notes"})
	b.MustStart(sessions.StartOptions{ID: "none"})
	b.MustStart(sessions.StartOptions{ID: "shared"})
	b.Exec(`CREATE TABLE system_prompts (hash TEXT PRIMARY KEY, prompt TEXT);
		ALTER TABLE sessions ADD COLUMN system_prompt_hash TEXT;
		INSERT INTO system_prompts VALUES ('h', 'soul == more');
		UPDATE sessions SET system_prompt_hash = 'h' WHERE id = 'shared'`)
	prompts, err := b.Prompts(t.Context(), "==")
	dbtest.Check(t, err)
	var got []string
	for _, p := range prompts {
		got = append(got, p.SessionID+" "+p.Text)
	}
	dbtest.Equal(t, "prompts", got, []string{"own == notes", "shared == more"})

	p, err := b.Prompt(t.Context(), "shared")
	dbtest.Check(t, err)
	dbtest.Equal(t, "prompt", p.Text, "soul == more")
	_, err = b.Prompt(t.Context(), "unknown")
	dbtest.WantCode(t, err, store.NotFound)
}
