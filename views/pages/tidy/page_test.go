package tidy_test

import (
	"os"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/model/modeltest"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

const (
	notes   = "memories/MEMORY.md"
	release = "To release the shop: 1) run make test, 2) update CHANGELOG.md, 3) tag the commit and push the tag, 4) run make deploy and watch the log."
	untidy  = "Commit messages follow Conventional Commits.\n§\ncommit messages follow conventional commits\n§\n" + release
)

func open(t *testing.T) (*uitest.Screen, store.Home) {
	t.Helper()
	home := storetest.Home(t, map[string]string{notes: untidy, "config.yaml": "memory:\n  memory_char_limit: 240\n"})
	return uitest.Start(t, ui.Options{Home: home}), home
}

func TestPicksAreAppliedAndUndoneAsOne(t *testing.T) {
	t.Parallel()
	for _, size := range uitest.Sizes {
		s, home := open(t)
		s.Resize(size[0], size[1]).Shows("≈ ", "c tidies")
		s.Press("c").Shows("[ ] to skill", "[x] duplicate", "229 → 183")
		s.Press(" ").Shows("2 of 2 ticked").Press("l").Shows("skills/release-shop/SKILL.md")
		s.Press("enter").Shows("Freed").Hides("ticked", "outside cairn", "c tidies")
		if !strings.Contains(storetest.Read(t, home.Path("skills/release-shop/SKILL.md")), "CHANGELOG.md") {
			t.Error("the skill lacks a step")
		}
		s.Press("u")
		if _, err := os.Stat(home.Path("skills/release-shop")); err == nil || storetest.Read(t, home.Path(notes)) != untidy {
			t.Error("undo did not take it all back")
		}
	}
}

func TestProposalsUpdateWhenTheAgentWrites(t *testing.T) {
	t.Parallel()
	s, home := open(t)
	s.Press("c")
	storetest.Write(t, home.Path(notes), release)
	s.Send(views.Changed{Tab: views.Memory}).Shows("0 of 1 ticked").Press("enter").Shows("Nothing is ticked")
}

func TestUnseenChangeIsAConflict(t *testing.T) {
	t.Parallel()
	s, home := open(t)
	s.Press("c")
	storetest.Write(t, home.Path(notes), release)
	s.Press("enter").Shows("was changed or removed")
}

func TestMakingRoomKeepsTheDraft(t *testing.T) {
	t.Parallel()
	s, home := open(t)
	s.Press("a").Type("The VPN is needed for staging").Press("ctrl+s").Shows("ctrl+t")
	s.Press("ctrl+t").Shows("[x] duplicate").Press("enter").Shows("The VPN is needed").Press("ctrl+s")
	if got := storetest.Read(t, home.Path(notes)); !strings.HasSuffix(got, "for staging") {
		t.Errorf("the file holds %q", got)
	}
}

func TestAGoalTicksEnoughOrSaysWhatIsShort(t *testing.T) {
	t.Parallel()
	s, _ := open(t)
	s.Press("c", "f").Type("many").Press("enter").Shows("not a number")
	s.Press("f").Type("500").Press("enter").Shows("2 of 2 ticked", "short of 500")
}

func TestModelIsAskedOnlyAfterConsent(t *testing.T) {
	s, home := open(t)
	server := modeltest.Start(t, modeltest.Says(`{"proposals":[{"entries":[3],"text":"To release, run make deploy."}]}`), modeltest.Empty())
	server.Use(t, home)
	s.Press("c", "m").Shows(server.Host)
	if len(server.Requests()) > 0 {
		t.Fatal("text was sent before the answer")
	}
	s.Press("y").Shows("[ ] shorten !", "[x] duplicate").Press("g").Shows("Loses", "CHANGELOG.md")
	s.Press("m").Shows("empty reply", "[ ] shorten", "[x] duplicate")
}
