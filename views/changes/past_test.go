package changes_test

import (
	"strings"
	"testing"

	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

// afterADeletion opens the history once the agent has swapped one entry for another.
func afterADeletion(t *testing.T) (screen *uitest.Screen, path string) {
	t.Helper()
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": "Uses vim\n§\nLikes tea"})
	screen, path = uitest.Start(t, ui.Options{Home: home}), home.Path("memories/MEMORY.md")
	storetest.Write(t, path, "Uses vim\n§\nPIN is 4471")
	return screen.Send(views.Changed{Tab: views.Memory}).
			Press("H").
			Shows("1 new", "− Likes tea", "+ PIN is [REDACTED]").
			Hides("4471"),
		path
}

func holds(t *testing.T, path string, entries ...string) {
	t.Helper()
	if got, want := storetest.Read(t, path), strings.Join(entries, "\n§\n"); got != want {
		t.Fatalf("the file holds %q, want %q", got, want)
	}
}

func TestARestoredEntryDropsNothingAndCanBeUndone(t *testing.T) {
	t.Parallel()
	s, path := afterADeletion(t)
	s.Press(".").Shows("still lost", "b bring back").Hides("already had")
	s.Press("b").Shows("Restored", "Nothing is lost")
	holds(t, path, "Uses vim", "PIN is 4471", "Likes tea")
	s.Press("u")
	holds(t, path, "Uses vim", "PIN is 4471")
}

func TestAVersionNeverOverwritesWhatWasNotShown(t *testing.T) {
	t.Parallel()
	s, path := afterADeletion(t)
	s.Press("j", "R").Shows("1 newer entry goes", "− PIN is [REDACTED]")
	storetest.Write(t, path, "Uses vim\n§\nNewest")
	s.Press("y").Shows("has changed since")
	holds(t, path, "Uses vim", "Newest")
	s.Press("R").Shows("− Newest").Press("y")
	holds(t, path, "Uses vim", "Likes tea")
}

func TestAPurgedEntryLeavesTheFileAndTheList(t *testing.T) {
	t.Parallel()
	s, path := afterADeletion(t)
	s.Press("X", "enter").Shows("cannot be undone").Press("y").Shows("Purged 1 entry").Hides("4471")
	holds(t, path, "Uses vim")
}

func TestAMaskedEntryComesBackWithItsSecret(t *testing.T) {
	t.Parallel()
	home := storetest.Home(t, map[string]string{".env": "DB_PASSWORD=Tr0ub4dor77x", "memories/MEMORY.md": "Uses vim\n§\nTry Tr0ub4dor77x"})
	s, path := uitest.Start(t, ui.Options{Home: home}), home.Path("memories/MEMORY.md")
	storetest.Write(t, path, "Uses vim")
	s.Send(views.Changed{Tab: views.Memory}).Press("H").Shows("− Try [REDACTED]").Hides("Tr0ub4dor").Press("b")
	holds(t, path, "Uses vim", "Try Tr0ub4dor77x")
}
