package doctor_test

import (
	"fmt"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
)

const (
	memoryFile = "memories/MEMORY.md"
	undecoded  = "\xff\xfec\x00a\x00f\x00\xe9\x00" // UTF-16
)

func ailing(t *testing.T) store.Home {
	t.Helper()
	return storetest.Home(t, map[string]string{memoryFile: undecoded, "skills/日本語/SKILL.md": "no front matter"})
}

func TestFindingsAreGroupedWithTheirNextStepAtEverySize(t *testing.T) {
	t.Parallel()
	for _, size := range uitest.Sizes {
		s := uitest.Start(t, ui.Options{Home: ailing(t)}).Resize(size[0], size[1]).Press("D")
		s.Shows("✗ 1 failed", "Failed", "Warnings", "Passed", "> ✗ MEMORY.md is not", "! skills/日本語")
		s.Press("enter").Shows("Next step", "`cairn --demo doctor --fix`", "Safe repair")
		s.Press("esc", "G").Shows("> ✓ cairn's journal").Press("D", "esc").Hides("Passed")
	}
}

func TestRepairsAreShownThenMadeThenUndone(t *testing.T) {
	t.Parallel()
	home := ailing(t)
	holds := func(want string) {
		t.Helper()
		if got := storetest.Read(t, home.Path(memoryFile)); got != want {
			t.Fatalf("MEMORY.md holds %q, want %q", got, want)
		}
	}
	s := uitest.Start(t, ui.Options{Home: home}).Press(":").Type("/doctor").Press("enter", "f").Shows("• Rewrite MEMORY.md").Press("esc")
	holds(undecoded)
	s.Press("f", "y").Shows("u undoes the fix").Hides("Failed")
	holds("café")
	s.Press("f").Shows("nothing that cairn can safely repair").Press("u").Shows("Restored MEMORY.md").Press("esc").Shows("Failed")
	holds(undecoded)
}

func TestAReadOnlyHomeIsCheckedAndCopiedButNotRepaired(t *testing.T) {
	t.Parallel()
	home := ailing(t)
	home.ReadOnly = true
	s := uitest.Start(t, ui.Options{Home: home, Version: "1.2.3"}).Press("D", "f").Hides("• Rewrite").Press("y")
	if !strings.HasPrefix(s.Clipboard, "cairn 1.2.3 · ") || !strings.Contains(s.Clipboard, "✗ MEMORY.md is not UTF-8") {
		t.Errorf("the clipboard holds:\n%s", s.Clipboard)
	}
}

func TestALateCheckUpDoesNotReplaceANewerOne(t *testing.T) {
	t.Parallel()
	home := ailing(t)
	s := uitest.Start(t, ui.Options{Home: home})
	late := s.Hold(func() { s.Press("D") })
	s.Shows("Checking this home").Press("r").Shows("Failed")
	storetest.Write(t, home.Path(memoryFile), "mended")
	late()
	s.Shows("Failed").Hides("interrupted").Press("r").Hides("Failed")
}

func TestListWrapsLongFindingsAndFollowsTheCursor(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range 12 {
		files[fmt.Sprintf("skills/a-category-with-a-long-name/skill-%02d/SKILL.md", i)] = "plain text"
	}
	s := uitest.Start(t, ui.Options{Home: storetest.Home(t, files)}).Resize(60, 20).Press("D").Shows("front matter", "more ↓", "esc back")
	for range 30 {
		s.Press("j").Shows("> ")
	}
	s.Press("G").Hides("more ↓").Press("g").Shows("> ! skills/")
}
