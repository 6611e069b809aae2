package memory_test

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
)

const (
	seroMemory = "workspaces/global/MEMORY.md"
	seroUser   = "workspaces/global/USER.md"
	seroPinned = "workspaces/global/memory/entries/pinned/mem-0000aaaa.md"
	seroTrash  = "workspaces/global/memory/trash/mem-0000aaaa.md"

	classicText = "<!-- last updated: 2026-01-01 00:00:00 -->\n# Memory\n\n" +
		"§ [decision] Use pnpm 🚀 <!-- id: mem-aaaaaa -->\nA stray line\n§ [lesson] Migrate first <!-- id: mem-bbbbbb -->\n"
	pinnedText = "---\nid: mem-0000aaaa\ntype: decision\nscope: global\ncreated: 2026-01-01\nconfirmed: 2026-01-01\nterms: pnpm\nnovel: kept\n---\nUse pnpm 🚀\n"
)

// seroLayouts has a home of each layout, whose first entry is the decision "Use pnpm 🚀".
var seroLayouts = map[string]map[string]string{
	"classic":     {seroMemory: classicText},
	"entry store": {seroPinned: pinnedText},
}

// seroHome is a Sero home whose edits must succeed.
type seroHome struct {
	*memory.Store
	t    *testing.T
	home store.Home
}

func openSero(t *testing.T, files map[string]string) seroHome {
	t.Helper()
	home := storetest.Home(t, files)
	return seroHome{memory.New(home), t, home}
}

func inBothLayouts(t *testing.T, test func(*testing.T, seroHome)) {
	t.Helper()
	for name, files := range seroLayouts {
		t.Run(name, func(t *testing.T) { test(t, openSero(t, files)) })
	}
}

func (h seroHome) ok(file memory.File, err error) memory.File {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
	return file
}

func (h seroHome) workspace() map[string]string {
	return storetest.Digest(h.t, h.home.Path("workspaces/global"))
}

func (h seroHome) has(path string) bool {
	_, err := os.Stat(h.home.Path(path))
	return err == nil
}

func TestSeroEntryKeepsItsIDAndTypeThroughEveryKindOfEdit(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, h seroHome) {
		t.Helper()
		was := h.ok(h.Read(memory.Notes)).Entries[0]
		h.ok(h.Replace(t.Context(), memory.Notes, memory.Containing("USE PNPM"), "Use yarn"))
		file := h.ok(h.Apply(t.Context(), memory.Notes, []byte(`{"action":"replace","entry_id":"`+was.ID+`","content":"Use bun"}`)))
		got := h.ok(h.Rewrite(t.Context(), file, strings.Replace(file.Text(), "bun", "deno", 1))).Entries[0]
		if got.ID != was.ID || got.Type != "decision" || got.Text != "Use deno" {
			t.Errorf("the entry %s became %+v", was.ID, got)
		}
	})
}

func TestSeroRefusesADuplicate(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, h seroHome) {
		t.Helper()
		for _, text := range []string{"Use pnpm 🚀", "use  PNPM 🚀"} {
			if _, err := h.Add(t.Context(), memory.Notes, text); !errors.Is(err, memory.ErrDuplicate) {
				t.Errorf("adding %q: %v", text, err)
			}
		}
		h.ok(h.Replace(t.Context(), memory.Notes, memory.Containing("pnpm"), "USE pnpm 🚀"))
	})
}

func TestSeroUndoGivesBackEveryByteAndLeavesNothingOfHermes(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, h seroHome) {
		t.Helper()
		before := h.workspace()
		h.ok(h.As("lesson").Add(t.Context(), memory.Notes, "Tag\nreleases"))
		h.ok(h.Move(t.Context(), memory.Notes, memory.Containing("releases"), memory.Profile))
		h.ok(h.Tidy(t.Context(), memory.Notes, memory.Cut{Drop: []string{"Use pnpm 🚀"}}))
		for range 3 {
			h.ok(h.Undo(t.Context()))
		}
		if diff := cmp.Diff(before, h.workspace()); diff != "" || h.has("memories") {
			t.Errorf("the home differs:\n%s", diff)
		}
	})
}

func TestSeroUndoKeepsWhatSeroWroteSince(t *testing.T) {
	h := openSero(t, seroLayouts["classic"])
	h.ok(h.Remove(t.Context(), memory.Notes, memory.Containing("pnpm")))
	storetest.Write(t, h.Path(memory.Notes), storetest.Read(t, h.Path(memory.Notes))+"§ [fact] Newer <!-- id: mem-cccccc -->\n")
	file := h.ok(h.Undo(t.Context()))
	if got := file.Entries[0]; len(file.Entries) != 3 || got.ID != "mem-aaaaaa" || got.Type != "decision" {
		t.Errorf("entries: %+v", file.Entries)
	}
}

func TestSeroMeterPredictsTheWrite(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, h seroHome) {
		t.Helper()
		for _, target := range []memory.Target{memory.Notes, memory.Profile} {
			const draft = "Ship  on\nFridays 🚀"
			want := h.ok(h.Read(target)).UsedWith("", draft)
			if got := h.ok(h.Add(t.Context(), target, draft)).Used; got != want {
				t.Errorf("%s uses %d, and the meter said %d", target, got, want)
			}
		}
	})
}

func TestClassicMemoryKeepsOtherLinesAndHoldsItsCapacity(t *testing.T) {
	h := openSero(t, seroLayouts["classic"])
	room := 4000 - h.ok(h.Read(memory.Notes)).Used - len([]rune("\n§ [preference] "))
	if _, err := h.As("preference").Add(t.Context(), memory.Notes, strings.Repeat("x", room-1)+"🚀"); !store.Is(err, store.OverBudget) {
		t.Errorf("one unit over: %v", err)
	}
	file := h.ok(h.As("preference").Add(t.Context(), memory.Notes, strings.Repeat("x", room-2)+"🚀"))
	if text := storetest.Read(t, file.Path); file.Used != 4000 || !strings.Contains(text, "\nA stray line\n") {
		t.Errorf("%d used by:\n%s", file.Used, text)
	}
}

func TestSeroProfileGivesALabelItsNewValue(t *testing.T) {
	h := openSero(t, map[string]string{seroUser: "# User\n\n- **Editor:** Vim\n- **Shell:** fish\n"})
	file := h.ok(h.Write(t.Context(), memory.Profile, "editor: Helix"))
	if !strings.HasSuffix(storetest.Read(t, file.Path), "# User\n\n- **Editor:** Helix\n- **Shell:** fish\n") || file.Limit != 2000 {
		t.Errorf("USER.md: %+v", file)
	}
}

func TestEntryStoreRemovesToItsTrashAndRestoresFromIt(t *testing.T) {
	h := openSero(t, seroLayouts["entry store"])
	h.ok(h.Remove(t.Context(), memory.Notes, memory.Containing("mem-0000aaaa")))
	if h.has(seroPinned) || h.has(seroMemory) || !strings.Contains(storetest.Read(t, h.home.Path(seroTrash)), "delivery: pinned") {
		t.Fatalf("after the removal: %v", h.workspace())
	}
	h.ok(h.RestoreEntry(t.Context(), memory.Notes, "Use pnpm 🚀"))
	if got := storetest.Read(t, h.home.Path(seroPinned)); got != pinnedText || h.has(seroTrash) {
		t.Errorf("restored as:\n%s", got)
	}
}

func TestEntryStoreHasOneHistory(t *testing.T) {
	h := openSero(t, seroLayouts["entry store"])
	h.ok(h.Add(t.Context(), memory.Notes, "Tag releases"))
	if err := os.Remove(h.home.Path(seroPinned)); err != nil {
		t.Fatal(err)
	}
	revisions, _, err := h.Revisions()
	var got []string
	for _, r := range revisions {
		got = append(got, r.By+": "+strings.Join(r.After, ", "))
	}
	if want := []string{
		"outside: Use pnpm 🚀",
		"cairn: Use pnpm 🚀, Tag releases",
		"outside: Tag releases",
	}; err != nil ||
		!slices.Equal(got, want) {
		t.Errorf("history: %q, %v", got, err)
	}
}

func TestSeroPurgeLeavesNoTrace(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, h seroHome) {
		t.Helper()
		h.ok(h.Add(t.Context(), memory.Notes, "The door opens to swordfish"))
		h.ok(h.Add(t.Context(), memory.Notes, "The gate takes swordfish too"))
		h.ok(h.Remove(t.Context(), memory.Notes, memory.Containing("door")))
		traces, err := h.Trace("swordfish", nil)
		if err := errors.Join(err, h.Purge(t.Context(), traces)); err != nil || len(traces.Kept) > 0 {
			t.Fatal(err, traces.Kept)
		}
		for path := range storetest.Digest(t, h.home.Dir) {
			if strings.Contains(storetest.Read(t, h.home.Path(path)), "swordfish") {
				t.Errorf("%s still holds the text", path)
			}
		}
		if file := h.ok(h.Read(memory.Notes)); file.Entries[0].Type != "decision" {
			t.Errorf("left: %+v", file.Entries)
		}
	})
}

func TestHalfConvertedHomeIsShownAndNotWritten(t *testing.T) {
	h := openSero(t, map[string]string{seroMemory: classicText, seroPinned: pinnedText})
	before, file := h.workspace(), h.ok(h.Read(memory.Notes))
	if !slices.Equal(file.Texts(), []string{"Use pnpm 🚀", "Migrate first"}) || len(file.Warnings) != 1 {
		t.Errorf("shown as %+v", file)
	}
	if _, err := h.Add(t.Context(), memory.Notes, "Tag releases"); !store.Is(err, store.ReadOnly) || !maps.Equal(before, h.workspace()) {
		t.Errorf("adding: %v", err)
	}
}

func TestSeroFixturesReadAsSeroCountsThem(t *testing.T) {
	var want struct {
		Usage   map[string]struct{ Chars, Max, Percent int }
		Entries int `json:"memory_entries"`
	}
	storetest.FixtureJSON(t, "sero/classic.expected.json", &want)
	h := seroHome{Store: memory.New(storetest.Recognized(store.Home{Dir: storetest.Fixture(t, "sero/classic")})), t: t}
	for _, target := range []memory.Target{memory.Notes, memory.Profile} {
		file, usage := h.ok(h.Read(target)), want.Usage[target.Name()]
		if file.Used != usage.Chars || file.Limit != usage.Max || file.Percent(file.Used) != usage.Percent || len(file.Warnings) > 0 {
			t.Errorf("%s: %d/%d %q, want %+v", target, file.Used, file.Limit, file.Warnings, usage)
		}
	}
	if got := len(h.ok(h.Read(memory.Notes)).Entries); got != want.Entries {
		t.Errorf("%d classic entries, want %d", got, want.Entries)
	}
	if file := h.ok(
		memory.New(storetest.Recognized(store.Home{Dir: storetest.Fixture(t, "sero/entries")})).Read(memory.Notes),
	); len(file.Entries) != 4 ||
		len(file.Warnings) > 0 {
		t.Errorf("the entry store reads as %+v", file)
	}
}

func TestClassicRewriteTakesLinesInSerosOwnForm(t *testing.T) {
	h := openSero(t, seroLayouts["classic"])
	file := h.ok(h.Rewrite(t.Context(), h.ok(h.Read(memory.Notes)), "§ [question] Which host?\n§ [fact] Two regions\n"))
	if !slices.Equal(file.Texts(), []string{"Which host?", "Two regions"}) || file.Entries[0].Type != "question" {
		t.Errorf("entries: %+v", file.Entries)
	}
}
