package learn_test

import (
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/model/modeltest"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
)

func open(t *testing.T) (*uitest.Screen, store.Home) {
	t.Helper()
	home := storetest.Home(t, nil)
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	session, err := db.Start(t.Context(), sessions.StartOptions{Title: "Build docs"})
	if err == nil {
		err = db.Append(
			t.Context(),
			session.ID,
			sessions.Message{Role: sessions.Assistant, Text: "Starting on it."},
			sessions.Message{Role: sessions.User, Text: "No, use make instead of just."},
			sessions.Message{
				Role:      sessions.Assistant,
				ToolCalls: []sessions.ToolCall{{ID: "1", Name: "terminal", Arguments: `{"command": "make docs"}`}},
			},
			sessions.Message{Role: sessions.Tool, ToolCallID: "1", Text: "built"},
		)
	}
	if err != nil {
		t.Fatal(err)
	}
	return uitest.Start(t, ui.Options{Home: home}), home
}

func TestASuggestionIsTracedSavedAndNotMadeAgain(t *testing.T) {
	for _, size := range uitest.Sizes {
		s, home := open(t)
		s.Resize(size[0], size[1]).Press("2", "L").Shows("1 suggestion", "build-docs", "corrected")
		s.Press("l").Shows("Then said", "No, use make", "Draft of a new skill").Press("esc")
		s.Press("w").Shows("use make").Hides("1 suggestion").Press("esc").Shows("1 suggestion")
		s.Press("a").Shows("No suggestions are left").Press("esc").Shows("build-docs").Press("L").Shows("Nothing new to learn")
		if got := storetest.Read(t, home.Path("skills/build-docs/SKILL.md")); !strings.Contains(got, "1. Run `make docs`.") {
			t.Errorf("the skill is %q", got)
		}
	}
}

func TestAPolishedDraftIsMarkedAndNotLostByAccident(t *testing.T) {
	s, home := open(t)
	server := modeltest.Start(
		t,
		modeltest.Says(
			"---\nname: build-docs\ndescription: Make the manual\n---\n## When to Use\n## Procedure\n`make docs`\n## Pitfalls\n## Verification",
		),
	)
	server.Use(t, home)
	s.Resize(120, 35).Press("2", "L", "m").Shows(server.Host).Press("y").Shows("Make the manual", "A model worded this")
	s.Press("esc").Shows("Leave without saving?")
}
