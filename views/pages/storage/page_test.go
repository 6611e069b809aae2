package storage_test

import (
	"database/sql"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

// bloated returns a home from whose store a long message was deleted, by an agent that is still running.
func bloated(t *testing.T) (home store.Home, agent *sql.DB) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home = storetest.Home(t, nil)
	db := sessions.New(home, sessions.DefaultPath(home))
	_, err := db.Start(t.Context(), sessions.StartOptions{ID: "a", Title: "logs", Source: "tele\x1b]0;x\agram"})
	check(err)
	check(db.Append(t.Context(), "a", sessions.Message{Role: sessions.User, Text: "read the log"},
		sessions.Message{Role: sessions.Tool, Text: strings.Repeat("a long line ", 9000)}))
	check(db.Close())
	agent, err = sql.Open("sqlite", home.Path("state.db"))
	check(err)
	t.Cleanup(func() { check(agent.Close()) })
	_, err = agent.ExecContext(t.Context(), "DELETE FROM messages WHERE role = 'tool'")
	check(err)
	return home, agent
}

func open(t *testing.T, home store.Home) *uitest.Screen {
	t.Helper()
	return uitest.Start(t, ui.Options{Home: home}).Send(views.Goto{Tab: views.Sessions}).Press("S")
}

func TestShrinkingWaitsForTheAgentAndThenSaysWhatItSaved(t *testing.T) {
	t.Parallel()
	home, agent := bloated(t)
	s := open(t, home)
	for _, size := range uitest.Sizes {
		s.Resize(size[0], size[1]).Shows("1 session", "1 message", "would save about", "free pages", "tool output")
	}
	s.Resize(120, 35).Press("s").Shows("another program has", "would save about")
	agent.SetMaxIdleConns(0)
	s.Press("s").Shows("Saved ", "no unused space")
	s.Press("esc").Shows("logs").Hides("Bytes by cause")
}

func TestAnEmptyHomeHasNothingToShrink(t *testing.T) {
	t.Parallel()
	open(t, storetest.Home(t, nil)).Shows("Nothing is stored yet").Press("s").Shows("nothing to shrink")
}
