package memory_test

import (
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
)

func succeeds[T any](result T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func TestALabelReplacesOnlyItsOwnLine(t *testing.T) {
	const before = "- **Name:** Sero\nRule: one\nRule: two\nhttps://a.example\n"
	for draft, want := range map[string]string{
		"NAME: Cairn":           "- **Name:** Cairn\nRule: one\nRule: two\nhttps://a.example\n",
		"**Name**: Cairn\nMore": "- **Name:** Cairn\nRule: one\nRule: two\nhttps://a.example\n\nMore\n",
		"Rule: two":             before,
		"https://b.example":     before + "\nhttps://b.example\n",
	} {
		s := memory.New(storetest.Home(t, map[string]string{"SOUL.md": before}))
		if got := succeeds(s.AppendIdentity(t.Context(), draft))(t).Content; got != want {
			t.Errorf("%q gave %q, want %q", draft, got, want)
		}
	}
}

func TestAnOverwriteKeepsAnIdentityThatHasChanged(t *testing.T) {
	home := storetest.Home(t, map[string]string{"SOUL.md": "Be brief.\n"})
	s := memory.New(home)
	base := succeeds(s.Identity())(t)
	storetest.Write(t, base.Path, "Be kind.\n")
	if _, err := s.OverwriteIdentity(t.Context(), base, "Be bold."); !store.Is(err, store.Conflict) {
		t.Errorf("got %v", err)
	}
}

func TestTheScratchpadCountsUTF16Units(t *testing.T) {
	s := memory.New(storetest.Home(t, nil))
	if _, err := s.AddItem(t.Context(), strings.Repeat("🚀", 1000)); !store.Is(err, store.OverBudget) {
		t.Errorf("got %v", err)
	}
	succeeds(s.AddItem(t.Context(), strings.Repeat("é", 1000)))(t)
}

func TestUndoKeepsWhatWasLoggedSince(t *testing.T) {
	const first = "\ufeff<!-- 2026-03-01 09:00:00 -->\r\nFirst"
	home := storetest.Home(t, map[string]string{"memories/daily/2026-03-01.md": first})
	s := memory.New(home)
	log := succeeds(s.AppendDaily(t.Context(), "2026-03-01", "Second"))(t)
	if got := storetest.Read(t, log.Path); !strings.HasPrefix(got, first) {
		t.Errorf("an append changed earlier bytes: %q", got)
	}
	for range 2 {
		third := memory.LogRecord{At: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), Mark: "Third", Drafts: []string{"Third"}}
		if err := s.LogOnce(t.Context(), third); err != nil {
			t.Fatal(err)
		}
	}
	succeeds(s.Undo(t.Context()))(t)
	const want = "<!-- 2026-03-01 09:00:00 -->\nFirst\n\n<!-- 2026-03-01 12:00:00 -->\nThird"
	if got := storetest.Read(t, log.Path); got != want {
		t.Errorf("got %q", got)
	}
	if got := succeeds(s.Redo(t.Context()))(t).Texts(); len(got) != 3 {
		t.Errorf("after redo: %q", got)
	}
}
