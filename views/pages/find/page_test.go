package find_test

import (
	"strings"
	"testing"

	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
)

func open(t *testing.T) *uitest.Screen {
	t.Helper()
	home := storetest.Home(t, map[string]string{
		"memories/MEMORY.md":   "Prefers tea",
		"memories/USER.md":     "Lives in 北京 \x1b[2J🚀\n§\nCommutes by bicycle",
		"skills/brew/SKILL.md": "---\nname: brew\ndescription: Make coffee\n---\nGrind the beans.\n",
	})
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	s, err := db.Start(t.Context(), sessions.StartOptions{Title: "garden"})
	if err == nil {
		err = db.Append(t.Context(), s.ID, sessions.Message{Role: sessions.User, Text: "When do tulips flower?"})
	}
	if err != nil {
		t.Fatal(err)
	}
	return uitest.Start(t, ui.Options{Home: home}).Press("ctrl+k").Shows("Search everything")
}

func TestEnterGoesToTheResultInItsTab(t *testing.T) {
	t.Parallel()
	for query, want := range map[string][]string{
		"bicy":   {"[1 Memory]", "▌ Commutes by bicycle"},
		"beans":  {"[2 Skills]", "Grind the beans"},
		"tulips": {"[3 Sessions]", "When do tulips flower?"},
	} {
		open(t).Type(query).Shows("1 result", "Found by your words").Press("enter").Shows(want...).Hides("[words]")
	}
}

func TestEnterBringsAPassageOfANoteIntoView(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("Nothing of note.\n\n", 60)
	home := storetest.Home(t, map[string]string{
		"SOUL.md":                      filler + "Speak **plainly**, always.\n\n" + filler,
		"memories/SCRATCHPAD.md":       strings.Repeat("- [x] Sweep\n", 60) + "- [ ] Renew the lease\n",
		"memories/daily/2025-03-01.md": filler + "<!-- 2025-03-01 10:00:00 -->\nMended the `boiler` at last\n",
		"memories/daily/2025-03-02.md": "A later day",
	})
	for query, want := range map[string][]string{
		"plainly": {"[SOUL.md", "always"},
		"lease":   {"[Scratchpad]", "> [ ] Renew the lease"},
		"boiler":  {"[Daily logs]", "at last"},
	} {
		uitest.Start(t, ui.Options{Home: home}).Press("ctrl+k").Type(query).Shows("1 result").Press("enter").Shows(want...).Hides("[words]")
	}
}

func TestTabSearchesByMeaning(t *testing.T) {
	t.Parallel()
	open(t).Type("bike").Shows("Nothing found").Press("tab").Shows("[meaning]", "built-in word vectors", "Commutes by bicycle").
		Press("ctrl+u").Type("北京").Shows("! no word of the query", "Lives in")
}

func TestOneLayerCanBeChosen(t *testing.T) {
	t.Parallel()
	open(t).Type("coffee").Shows("brew").Press("ctrl+f").Shows("Nothing found in memory").Press("esc").Shows("Prefers tea")
}

func TestEngramsAreNoLayerWithoutAStore(t *testing.T) {
	t.Parallel()
	open(t).Type("coffee").Press("ctrl+f", "ctrl+f", "ctrl+f", "ctrl+f").Shows("Nothing found in sessions").Press("ctrl+f").Shows("brew")
}

func TestPageFitsEverySize(t *testing.T) {
	t.Parallel()
	for _, size := range uitest.Sizes {
		open(t).Resize(size[0], size[1]).Shows("[words]").Type("lives").Shows("北京")
	}
}
