package sessions_test

import (
	"testing"

	"cairn/store"
	"cairn/store/sessions"
)

func calling(calls ...sessions.ToolCall) sessions.Message {
	return sessions.Message{Role: sessions.Assistant, ToolCalls: calls}
}

func answering(id, text string) sessions.Message {
	return sessions.Message{Role: sessions.Tool, ToolCallID: id, Text: text}
}

func (b *bench) calls(tools ...string) []string {
	b.tb.Helper()
	calls, err := b.Calls(b.tb.Context(), tools...)
	check(b.tb, err)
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
			b := newBench(t)
			b.start(sessions.StartOptions{ID: "s"}, "name skill_view")
			b.add("s",
				calling(sessions.ToolCall{ID: "a", Name: "terminal"}, sessions.ToolCall{ID: "b", Name: "skill_view", Arguments: "1"}),
				answering("b", "one"), answering("a", "other"),
				calling(sessions.ToolCall{ID: "b", Name: "skill_view", Arguments: "2"}),
				calling(sessions.ToolCall{ID: "b", Name: "memory", Arguments: "3"}), answering("b", "three"))
			b.exec(`INSERT INTO messages (session_id, role, timestamp, tool_calls, content) VALUES
				('s', 'assistant', 1, '[{"name":"memory","arguments":{"n":4}}]', NULL), ('s', 'tool', 1, NULL, 'four')`)
			b.exec(change)
			equal(t, "calls", b.calls("memory", "skill_view"), []string{"s 1 one", "s 2 ", "s 3 three", `s {"n":4} four`})
		})
	}
}

func TestACopiedCallCountsOnce(t *testing.T) {
	b := newBench(t)
	call := func(arguments string) []sessions.Message {
		return []sessions.Message{calling(sessions.ToolCall{ID: "a", Name: "memory", Arguments: arguments}), answering("a", "ok")}
	}
	b.start(sessions.StartOptions{ID: "first"}, "hello")
	b.add("first", call("whole")...)
	b.start(sessions.StartOptions{ID: "branch", Parent: "first", Relation: sessions.Branch}, "hello")
	b.add("branch", call("whole")...)
	b.end("first", sessions.Compressed)
	b.start(sessions.StartOptions{ID: "next", Parent: "first"}, "[CONTEXT SUMMARY]: greetings")
	b.add("next", call("cut")...)
	b.start(sessions.StartOptions{ID: "unrelated"}, "hello")
	b.add("unrelated", call("whole")...)
	equal(t, "calls", b.calls("memory"), []string{"first whole ok", "unrelated whole ok"})

	session, cue, err := b.UserMessageBefore(t.Context(), "next", 9)
	check(t, err)
	equal(t, "the cue, from before the summary", []string{session.ID, cue.SessionID, cue.Text}, []string{"next", "first", "hello"})
}

func TestPromptsAreReadWhetherOwnOrShared(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "own", SystemPrompt: "soul == notes"})
	b.start(sessions.StartOptions{ID: "none"})
	b.start(sessions.StartOptions{ID: "shared"})
	b.exec(`CREATE TABLE system_prompts (hash TEXT PRIMARY KEY, prompt TEXT);
		ALTER TABLE sessions ADD COLUMN system_prompt_hash TEXT;
		INSERT INTO system_prompts VALUES ('h', 'soul == more');
		UPDATE sessions SET system_prompt_hash = 'h' WHERE id = 'shared'`)
	prompts, err := b.Prompts(t.Context(), "==")
	check(t, err)
	var got []string
	for _, p := range prompts {
		got = append(got, p.SessionID+" "+p.Text)
	}
	equal(t, "prompts", got, []string{"own == notes", "shared == more"})

	p, err := b.Prompt(t.Context(), "shared")
	check(t, err)
	equal(t, "prompt", p.Text, "soul == more")
	_, err = b.Prompt(t.Context(), "unknown")
	refused(t, err, store.NotFound)
}
