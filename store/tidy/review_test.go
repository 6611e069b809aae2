package tidy_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/store/memory"
	"cairn/store/storetest"
	"cairn/store/tidy"
)

// Whatever the answers, saving frees what was promised, ticking the rest empties the file, and one undo takes it all back.
func TestAnyAnswersAreSavedAndUndoneAsOne(t *testing.T) {
	const profile = "The database listens on port 5433.\n§\n" + commits
	entries := []string{commits, repeat, wordy, release, "The database now listens on port 5434.", "The sale ended on 2026-11-30."}
	home, plan := planFor(t, map[string]string{"memories/USER.md": profile}, entries...)
	storetest.Property(t, func(rt *rapid.T) {
		r := tidy.NewReview(plan)
		for step := 0; len(r.Open()) > 0 && step < 30; step++ {
			r = r.Select(rapid.IntRange(0, 8).Draw(rt, "question"))
			q := r.Open()[r.Cursor()]
			switch rapid.IntRange(0, 5).Draw(rt, "answer") {
			case 0:
				r = r.Drop(rapid.IntRange(0, len(q.Entries)-1).Draw(rt, "side"))
			case 1:
				r, _ = r.Rewrite(fmt.Sprint("Wording ", rapid.IntRange(0, 3).Draw(rt, "wording")))
			case 2:
				r = r.Back()
			case 3:
				if moves, _ := r.Moves(t.Context()); len(moves) > 0 && !q.IsPair() {
					r = r.Move(moves[0])
				}
			case 4:
				r = r.Refresh(plan)
			default:
				r = r.Keep()
			}
		}
		if rapid.Bool().Draw(rt, "tick all") {
			for _, entry := range r.Remaining() {
				r = r.Tick(entry.Text)
			}
			if r.Freed() != plan.Used {
				rt.Fatalf("ticking everything frees %d of %d", r.Freed(), plan.Used)
			}
		}
		file, err := applyPlan(t, home, r.Plan())
		if err != nil || plan.Used-file.Used != r.Freed() {
			rt.Fatalf("promised %d, freed %d: %v", r.Freed(), plan.Used-file.Used, err)
		}
		if file.Changed {
			if _, err := memory.New(home).Undo(t.Context()); err != nil {
				rt.Fatal(err)
			}
		}
		if storetest.Read(t, home.Path("memories/MEMORY.md")) != memory.Join(entries) ||
			storetest.Read(t, home.Path("memories/USER.md")) != profile {
			rt.Fatal("undo did not restore both files")
		}
	})
}

func TestKeptPairsAreRememberedWithoutTheirText(t *testing.T) {
	home, plan := planFor(t, nil, "Staging is on port 5433", "Production is on port 5432")
	if err := memory.New(home).KeepPairs([2]string{plan.Pairs[0].B, plan.Pairs[0].A}); err != nil {
		t.Fatal(err)
	}
	path := home.Path("cairn/kept-pairs.json")
	if stored := storetest.Read(t, path); len(propose(t, home).Pairs) > 0 || strings.Contains(stored, "port") {
		t.Errorf("the pair is shown again, or stored as text: %s", stored)
	}
	storetest.Write(t, path, `{"format":2}`)
	if plan := propose(t, home); len(plan.Pairs) != 1 || len(plan.Warnings) != 1 || memory.New(home).KeepPairs([2]string{"a", "b"}) == nil {
		t.Errorf("a file from a newer cairn was read or overwritten: %+v", plan)
	}
}
