package memory_test

import (
	"net/http"
	"strings"
	"testing"

	"cairn/store/honcho/honchotest"
	"cairn/store/storetest"
	"cairn/ui/uitest"
)

func openHoncho(t *testing.T) (session, *honchotest.Server) {
	t.Helper()
	server := honchotest.Start(t)
	files := server.Files()
	files["memories/USER.md"] = "Uses vim"
	return openHome(t, storetest.Home(t, files)), server
}

func TestConclusionsFollowUSERmdAndAreFetchedOnlyWhenShown(t *testing.T) {
	open(t, "Uses vim").Hides("Honcho")
	s, server := openHoncho(t)
	s.Press("]").Shows("Honcho keeps its own conclusions")
	if requests := server.Requests(); len(requests) > 0 {
		t.Fatal(requests)
	}
	s.Press("]", "]").Shows("[Honcho]", "hermes's view of user", "user's own view", "0 conclusions")
}

func TestAConclusionIsAddedAskedAboutAndDeleted(t *testing.T) {
	for _, size := range uitest.Sizes {
		s, _ := openHoncho(t)
		s.Resize(size[0], size[1]).Press("]", "]", "]", "a").Type("Prefers tea").Press("enter").Shows("> · Prefers tea", "1 fact")
		s.Press("i").Type("What drink?").Press("enter").Shows("What drink?", "known", ": Prefers tea")
		s.Press("h", "G", "d").Shows("for good?").Press("n").Shows("1 conclusion")
		s.Press("d", "y").Shows("0 conclusions")
	}
}

func TestASlowOrBrokenHonchoLeavesTheKeysWorkingAndCanBeRetried(t *testing.T) {
	s, _ := openHoncho(t)
	answer := s.Press("]", "]").Hold(func() { s.Press("]") })
	s.Shows("Waiting for Honcho").Press("[", "[").Shows("Uses vim")
	answer()

	s, server := openHoncho(t)
	server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	s.Press("]", "]", "]").Shows("✗ failed", "could not be read", "503", "r retry")
	server.Intercept(nil)
	s.Press("r").Shows("0 conclusions")
}

func TestTheCardJoinsTheContextTabOrSaysWhyNot(t *testing.T) {
	s, server := openHoncho(t)
	s.Press("]", "]", "]", "a").Type("Prefers tea").Press("enter")
	server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	s.Press("4").Shows("✓ USER.md", "✗ Honcho", "unavailable")
	server.Intercept(nil)
	if s.Press("r", "G").
		Shows("✓ Honcho", "- Prefers tea").
		Press("y"); !strings.HasSuffix(
		s.Clipboard,
		"Uses vim\n\n## User Peer Card\n- Prefers tea",
	) {
		t.Error(s.Clipboard)
	}
	s.Press("enter").Shows("[Honcho]")
	open(t).Press("4").Hides("Honcho")
}
