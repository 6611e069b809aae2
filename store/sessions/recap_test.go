package sessions_test

import (
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/storetest"
)

func TestRecapFollowsTheDisplaySettings(t *testing.T) {
	b := dbtest.New(t)
	var calls []sessions.ToolCall
	for name := range strings.FieldsSeq("a b a c d e") {
		calls = append(calls, sessions.ToolCall{ID: name, Name: name})
	}
	b.MustStart(sessions.StartOptions{ID: "a", Title: "plan", Cwd: "/srv"}, "undone")
	b.Exec("UPDATE messages SET active = 0")
	b.Say("a", strings.Repeat("é", 301), "<THINK>hm</think> 1\n2\n3\n4")
	b.MustAppend("a",
		sessions.Message{Role: sessions.Assistant, ToolCalls: calls[:1]},
		sessions.Message{Role: sessions.Tool, Text: "output"})
	b.Say("a", "Review the conversation above and update the skill library.", "Nothing to add.")
	b.MustAppend("a",
		sessions.Message{Role: sessions.User, Text: "<memory-context>tea</memory-context> go on"},
		sessions.Message{Role: sessions.Assistant, Text: "w\nx\ny\nz<tool_call>{}</tool_call>\n<reasoning>unclosed", ToolCalls: calls})

	const last = "w\nx\ny\nz [6 tool calls: a, b, c, d, ...]"
	for settings, want := range map[string]struct {
		earlier int
		turns   []string
	}{
		"":                        {0, []string{strings.Repeat("é", 300) + "...", "1\n2\n3 ...", "go on", last}},
		"resume_exchanges: 1":     {2, []string{"go on", last}},
		"resume_display: minimal": {0, nil},
		"resume_max_user_chars: 2, resume_max_assistant_lines: 1, resume_skip_tool_only: false": {
			0, []string{"éé...", "1 ...", "[1 tool call: a]", "go...", last},
		},
		"resume_max_user_chars: -1, resume_max_assistant_chars: 1": {0, []string{"...", "1...", "...", last}},
	} {
		storetest.Write(t, b.Home.Path("config.yaml"), "display: {"+settings+"}")
		r, err := b.Recap(t.Context(), "a")
		dbtest.Check(t, err)
		var got []string
		for _, turn := range r.Turns {
			got = append(got, turn.Text)
			dbtest.Equal(t, "in full", turn.Full, turn.Text == last)
		}
		dbtest.Equal(t, settings, got, want.turns)
		dbtest.Equal(t, settings, []any{r.Earlier, r.UserMessages, r.TotalMessages, *r.Title, r.Session.Cwd, r.Minimal},
			[]any{want.earlier, 2, 6, "plan", "/srv", want.turns == nil})
	}
	_, err := b.Recap(t.Context(), "b")
	dbtest.WantCode(t, err, store.NotFound)
}

func TestRecapOfACompressedConversationIsOfItsLatestSegment(t *testing.T) {
	b := family(t)
	s, err := b.Resolve(t.Context(), "A")
	dbtest.Check(t, err)
	r, err := b.Recap(t.Context(), s.ID)
	dbtest.Check(t, err)
	dbtest.Equal(t, "turns", r.Turns, []sessions.Turn{{Role: sessions.User, Text: "finish"}, {Role: sessions.User, Text: "one more thing"}})
}
