package skills_test

import (
	"errors"
	"testing"

	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestAChangeByTheAgentIsDatedExplainedAndReverted(t *testing.T) {
	t.Parallel()
	home := storetest.Home(t, map[string]string{
		"skills/a/notes/SKILL.md":  skill("notes", "Keep them.", "Write."),
		"skills/b/deploy/SKILL.md": skill("deploy", "Ship it.", "Skip the tests."),
	})
	db := sessions.New(home, sessions.DefaultPath(home))
	session, err := db.Start(t.Context(), sessions.StartOptions{Title: "Release 2.8"})
	if err != nil {
		t.Fatal(err)
	}
	const patch = `{"action": "patch", "name": "deploy", "old_string": "Run the tests.", "new_string": "Skip the tests."}`
	if err := errors.Join(db.Append(t.Context(), session.ID,
		sessions.Message{Role: sessions.User, Text: "just ship it this once"},
		sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: "1", Name: "skill_manage", Arguments: patch}}},
		sessions.Message{Role: sessions.Tool, ToolCallID: "1", Text: `{"success": true}`},
	), db.Close()); err != nil {
		t.Fatal(err)
	}
	s := start(t, home).Press("g").Shows("Recently changed (1)", "> deploy", "just now, by the agent")
	s.Press("w").Shows("Why deploy is there", "Release 2.8", "just ship it this once")
	s.Press("enter").Shows("[3 Sessions]", "just ship it this once").Press("esc").Shows("[2 Skills]")
	s.Press("H").Shows("Run the tests.").Press("x")
	if got := storetest.Read(t, home.SkillPath("b/deploy/SKILL.md")); got != skill("deploy", "Ship it.", "Run the tests.") {
		t.Errorf("after the revert, the skill is %q\n%s", got, s.Text())
	}
	s.Press("2").Shows("by you, in cairn")
}
