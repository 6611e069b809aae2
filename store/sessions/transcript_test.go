package sessions_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
)

const summary = "[CONTEXT COMPACTION — REFERENCE ONLY] so far"

// turns makes messages from lines: one that starts with "ans" is the agent's.
func turns(lines ...string) []sessions.Message {
	messages := make([]sessions.Message, len(lines))
	for i, line := range lines {
		messages[i] = sessions.Message{Role: sessions.User, Text: line}
		if strings.HasPrefix(line, "ans") {
			messages[i].Role = sessions.Assistant
		}
	}
	return messages
}

// compact summarises session a in place, as Hermes does, and writes it out again.
func compact(b *dbtest.Store, anew ...sessions.Message) {
	b.TB.Helper()
	b.Exec("UPDATE messages SET active = 0, compacted = 1 WHERE session_id = 'a' AND active")
	b.MustAppend("a", anew...)
}

func TestCompactedTurnsShowOnceAndUndoneOnesOnRequest(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "ask 1", "ans 1", "ask 2", "ans 2")
	compact(b, turns(summary, "ask 2", "ans 2", "undone")...)
	b.Exec("UPDATE messages SET active = 0 WHERE content = 'undone'")

	got := b.MustShow("a", sessions.ShowOptions{})
	dbtest.Equal(t, "transcript", dbtest.Texts(got), []string{"ask 1", "ans 1", "ask 2", "ans 2", summary})
	if !got[0].Compacted || got[4].Kind != sessions.Summary {
		t.Errorf("the marks are wrong: %+v", got)
	}
	if all := b.MustShow("a", sessions.ShowOptions{All: true}); len(all) != 6 || !all[5].Undone {
		t.Errorf("with All: %+v", all)
	}
	outline, err := b.Outline(t.Context(), "a", false)
	dbtest.Check(t, err)
	if i, ok := outline.Index(7); i != 3 || !ok {
		t.Errorf("the copy of the last answer is at %d, %v", i, ok)
	}
}

func TestEachTurnShowsOnceThroughRepeatedCompression(t *testing.T) {
	call := func(arguments, result string) []sessions.Message {
		return []sessions.Message{
			{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: "c1", Name: "terminal", Arguments: arguments}}},
			{Role: sessions.Tool, ToolCallID: "c1", Text: result},
		}
	}
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "ask 1", "ans 1", "yes", "ans ok", "yes")
	b.MustAppend("a", call(`{"long": 1}`, "the whole output")...)
	compact(b, append(turns("ask 1", "ans 1", summary+" 1", "yes"), call("{}", "[pruned]")...)...)
	b.Say("a", "yes", "ans ok") // really said again
	compact(b, turns("ask 1", "ans 1", summary+" 2", "ans ok", "ask 1")...)
	b.MustEnd("a", sessions.Compressed)
	b.MustStart(sessions.StartOptions{ID: "b", Parent: "a"})
	b.MustAppend("b", turns(summary+" 3", "ans ok", "ask 1", "ans last")...)

	want := []string{
		"ask 1", "ans 1", "yes", "ans ok", "yes", "", "the whole output", summary + " 1",
		"yes", "ans ok", summary + " 2", "ask 1", summary + " 3", "ans last",
	}
	dbtest.Equal(t, "from the root", dbtest.Texts(b.MustShow("a", sessions.ShowOptions{})), want)
	dbtest.Equal(t, "from the tip", dbtest.Texts(b.MustShow("b", sessions.ShowOptions{})), want)
}

func TestMessagesKeepTheirOrderWhenTheClockStepsBack(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "one", "two", "bookkeeping", "three")
	b.Exec("UPDATE messages SET timestamp = 1000 - id; UPDATE messages SET role = 'session_meta' WHERE id = 3")
	dbtest.Equal(t, "transcript", dbtest.Texts(b.MustShow("a", sessions.ShowOptions{})), []string{"one", "two", "three"})
}

func TestShowAroundAMessageCountsWhatIsLeftOut(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "1", "2", "3", "4", "5")
	b.MustStart(sessions.StartOptions{ID: "b"}, "6")
	for e, want := range map[sessions.ShowOptions]string{
		{Around: 3, Window: 1}: "1 [2 3 4] 1", {Around: 1, Window: 2}: "0 [1 2 3] 2",
		{Around: 5}: "4 [5] 0", {Around: 2, Window: 99}: "0 [1 2 3 4 5] 0",
	} {
		got, err := b.Show(t.Context(), "a", e)
		dbtest.Check(t, err)
		dbtest.Equal(t, "window", fmt.Sprint(got.Earlier, dbtest.Texts(got.Messages), got.Later), want)
	}
	_, err := b.Show(t.Context(), "a", sessions.ShowOptions{Around: 6})
	dbtest.WantCode(t, err, store.NotFound)
	_, err = b.Outline(t.Context(), "c", false)
	dbtest.WantCode(t, err, store.NotFound)
}

func TestAMessageLoadedAloneKnowsItsToolAndItsPrompt(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	b.MustStart(sessions.StartOptions{ID: "other"})
	b.MustAppend(
		"a",
		sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: "c1", Name: "read"}, {ID: "c10", Name: "write"}}},
	)
	b.MustAppend("other", sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: "c1", Name: "wrong"}}})
	b.MustAppend("a", sessions.Message{Role: sessions.Tool, ToolCallID: "c10"}, sessions.Message{Role: sessions.Tool, ToolCallID: "c1"})
	b.Say("a", " Review the conversation above and consider saving to memory.", "Nothing to save.", "thanks", "welcome")
	got, err := b.Messages(t.Context(), []int64{4, 3, 99, 6, 8})
	dbtest.Check(t, err)
	var facts []string
	for _, m := range got {
		facts = append(facts, m.ToolName+string(m.Kind))
	}
	dbtest.Equal(t, "tools and kinds", facts, []string{"read", "write", "review", ""})
}

func TestTextThatNobodyTypedIsMarkedAndSetApart(t *testing.T) {
	b := dbtest.New(t)
	for i, c := range []struct {
		text  string
		kind  sessions.Kind
		words string
	}{
		{"[CONTEXT SUMMARY]: old", sessions.Summary, ""},
		{summary + "\n--- END OF CONTEXT SUMMARY — go on ---\n\nand now?", sessions.Summary, "and now?"},
		{`[IMPORTANT: The user has invoked the "ship" skill.]` + "\nSteps\nalongside the skill invocation: to staging", sessions.Skill, "/ship to staging"},
		{"[IMPORTANT: You are running as a scheduled cron job. Say [SILENT] if idle.]\n\nCheck backups", sessions.Schedule, "Check backups"},
		{"<memory-context>likes tea</memory-context>", sessions.Recalled, ""},
		{"<memory-context>\nlikes tea\n</memory-context> hello", "", "hello"},
		{"what does [CONTEXT SUMMARY]: mean?", "", "what does [CONTEXT SUMMARY]: mean?"},
	} {
		id := fmt.Sprint("s", i)
		b.MustStart(sessions.StartOptions{ID: id}, c.text)
		got, err := b.Show(t.Context(), id, sessions.ShowOptions{})
		dbtest.Check(t, err)
		m := got.Messages[0]
		dbtest.Equal(
			t,
			c.text,
			[]string{m.Text, string(m.Kind), m.Words(), got.Session.Preview},
			[]string{c.text, string(c.kind), c.words, c.words},
		)
	}
}

func TestMessagesThatTheAgentHidesShowOnRequest(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "hidden", "for the model", "seen")
	b.Exec(`ALTER TABLE messages ADD COLUMN display_kind; ALTER TABLE messages ADD COLUMN display_metadata;
		UPDATE messages SET display_kind = iif(id = 1, 'hidden', NULL), display_metadata = iif(id = 2, '{"model_only": true}', '{')`)
	dbtest.Equal(t, "transcript", dbtest.Texts(b.MustShow("a", sessions.ShowOptions{})), []string{"seen"})
	dbtest.Equal(t, "kind", b.MustShow("a", sessions.ShowOptions{All: true})[1].Kind, sessions.Hidden)
	dbtest.Equal(t, "preview", dbtest.Listed(t, b.DB, sessions.Filter{})[0].Preview, "seen")
}

func TestAMessageWithAPictureShowsItsText(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "")
	for parts, want := range map[string]string{
		`[{"type":"text","text":"what is this chart"},{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]`: "what is this chart [image]",
		`{"_multimodal":true,"content":[{"type":"text","text":"done"},{"type":"input_image"}]}`:                               "done [image]",
		`"caf\u00e9"`: "café",
		`{"rows": 2}`: `{"rows": 2}`,
	} {
		b.Exec("UPDATE messages SET content = ?", "\x00json:"+parts)
		recap, err := b.Recap(t.Context(), "a")
		dbtest.Check(t, err)
		got := []string{
			b.MustShow("a", sessions.ShowOptions{})[0].Text,
			dbtest.Listed(t, b.DB, sessions.Filter{})[0].Preview,
			recap.Turns[0].Text,
		}
		dbtest.Equal(t, parts, got, []string{want, want, want})
	}
}

func TestJSONKeepsStoredEscapeCodesEscaped(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "\x1b[2Jhi\x1b]0;x\a")
	transcript, err := b.Show(t.Context(), "a", sessions.ShowOptions{})
	dbtest.Check(t, err)
	encoded, err := json.Marshal(transcript)
	dbtest.Check(t, err)
	dbtest.Equal(t, "copies in the preview and the text", strings.Count(string(encoded), `"\u001b[2Jhi\u001b]0;x\u0007"`), 2)
}
