package history_test

import (
	"slices"
	"testing"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestANoteIsRestoredWholeUnlessItChangesMeanwhile(t *testing.T) {
	const first = "# Who\n\nBe brief.\n"
	for _, path := range []string{"SOUL.md", "workspaces/global/IDENTITY.md"} {
		home := storetest.Home(t, map[string]string{path: first})
		mem, db := memory.New(home), sessions.New(home, sessions.DefaultPath(home))
		defer db.Close()
		hist := history.New(mem, db)
		planOldest := func() history.RestorePlan {
			timeline, err := hist.Timeline(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			plan, err := timeline.Plan(timeline.Versions[len(timeline.Versions)-1])
			if err != nil {
				t.Fatal(err)
			}
			return plan
		}
		if _, err := mem.AppendIdentity(t.Context(), "Be bold."); err != nil {
			t.Fatal(err)
		}
		stale := planOldest()
		storetest.Write(t, home.Path(path), "Be quiet.\n")
		if _, err := hist.Restore(t.Context(), stale); !store.Is(err, store.Conflict) {
			t.Errorf("%s: restoring over an unseen change gave %v", path, err)
		}

		plan := planOldest()
		if !slices.Equal(plan.Drops, []string{"Be quiet."}) {
			t.Errorf("%s: the plan drops %q", path, plan.Drops)
		}
		if _, err := hist.Restore(t.Context(), plan); err != nil {
			t.Fatal(err)
		}
		if note, _ := mem.Identity(); note.Content != first {
			t.Errorf("%s holds %q", path, note.Content)
		}
	}
}
