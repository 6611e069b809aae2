package facts_test

import (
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
	home := storetest.Home(t, map[string]string{"config.yaml": "memory:\n  user_char_limit: 10\n"})
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	session, err := db.Start(t.Context(), sessions.StartOptions{Title: "Setup"})
	if err == nil {
		err = db.Append(
			t.Context(),
			session.ID,
			sessions.Message{Role: sessions.User, Text: "Remember that CI runs on arm64. I prefer tabs over spaces."},
		)
	}
	if err != nil {
		t.Fatal(err)
	}
	return uitest.Start(t, ui.Options{Home: home}), home
}

func TestFactsAreEditedAndAcceptedWithinTheBudget(t *testing.T) {
	for _, size := range uitest.Sizes {
		s, home := open(t)
		s.Resize(size[0], size[1]).Press("F").Shows("2 facts", "CI runs on arm64.")
		s.Press("enter").Shows("Remember that").Press("esc").Shows("2 facts")
		s.Press("e").Type(" Only.").Press("enter", "a").Shows("Added to MEMORY.md")
		s.Press("a").Shows("1 fact", "Prefers tabs").Press("s").Shows("Added 1 fact")
		if got := storetest.Read(t, home.Path("memories/MEMORY.md")); got != "CI runs on arm64. Only." {
			t.Errorf("memory holds %q", got)
		}
	}
}

func TestAnAcceptedFactIsNotTakenForAnOutsideChange(t *testing.T) {
	s, _ := open(t)
	s.Resize(120, 35).Press("F", "a").Hides("outside cairn")
	s.Press("esc").Shows("CI runs on arm64.").Hides("outside cairn")
}

func TestPagesOfTheSessionsTabAreStillThereAfterReadingAConversation(t *testing.T) {
	s, home := open(t)
	server := modeltest.Start(t, modeltest.Says("Builds use ARM [1]."))
	server.Use(t, home)
	s.Press("3", "/").Type("arm64").Press("esc", "s").Shows(server.Host)
	if len(server.Requests()) > 0 {
		t.Error("text was sent before the person agreed")
	}
	s.Press("y").Shows("Builds use ARM", "[1] Setup").Press("enter").Shows("Remember that").Hides("Builds use ARM")
	s.Press("esc").Shows("Builds use ARM").Press("esc").Shows("/ arm64")
	s.Press("F").Shows("2 facts").Press("s", "enter").Hides("1 fact").Press("esc").Shows("1 fact")
}
