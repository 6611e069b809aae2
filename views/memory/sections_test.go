package memory_test

import (
	"strings"
	"testing"

	"cairn/store/storetest"
	"cairn/ui/uitest"
	"cairn/views"
)

func (s session) fileHolds(path, text string) {
	s.t.Helper()
	if got := storetest.Read(s.t, s.home.Path(path)); !strings.Contains(got, text) {
		s.t.Fatalf("%s lacks %q:\n%s\n%s", path, text, got, s.Text())
	}
}

func TestUnusedSectionsAreOutOfSightAndInThePalette(t *testing.T) {
	for _, size := range uitest.Sizes {
		for _, s := range []session{open(t), open(t, "Uses vim")} {
			s.Resize(size[0], size[1]).Shows("[MEMORY.md 0%]", "USER.md 0%", "SOUL.md").Hides("Scratchpad", "Daily", "Engrams", "Honcho", "more")
			s.Press("]", "]").Shows("[SOUL.md]", "Press e").Press("]").Shows("[MEMORY.md 0%]")
			for _, name := range []string{"Scratchpad", "Daily logs", "Engrams", "Honcho"} {
				s.Press(":").Type("Show " + name).Press("enter").Shows("[" + name + "]").Press("]").Hides(name)
			}
		}
	}
}

func TestASectionIsNamedOnceItIsUsed(t *testing.T) {
	s := open(t, "Uses vim")
	s.Press(":").Type("/scratchpad add check the links").Press("enter", "]").Shows("[MEMORY.md 0%]", "Scratchpad").Hides("Daily")
}

func TestTheBarKeepsThePercentagesAndTheMeterAt80Columns(t *testing.T) {
	s := openHome(t, storetest.Home(t, map[string]string{
		notes: strings.Repeat("word ", 400) + "end", "memories/USER.md": strings.Repeat("x", 880), engramsFile: someEngrams,
		"memories/SCRATCHPAD.md": "- [ ] Fix the build\n", "memories/daily/2020-03-02.md": "Renewed the domain",
	}))
	s.Resize(80, 24).Shows("[MEMORY.md 91%]", "USER.md 64%", "SOUL.md", "+2 more", "█", "197 left")
	s.Resize(120, 35).Shows("Scratchpad", "Daily logs", "Engrams", "2,003 of 2,200 · 197 left")
}

func TestTheScratchpadIsTickedClearedAndUndoneInBothLayouts(t *testing.T) {
	for _, path := range []string{"memories/SCRATCHPAD.md", "workspaces/global/SCRATCHPAD.md"} {
		s := openHome(t, storetest.Home(t, map[string]string{path: "- [ ] Fix the build\n"}))
		s.Send(views.Goto{Tab: views.Memory, Ref: "scratchpad"})
		s.Press("a").Type("Ship it").Press("enter", " ").Shows("> [x] Fix the build", "[ ] Ship it", "1 open · 1 done")
		s.Press("d").Shows("1 open · 0 done").Press("u").Shows("[Scratchpad]", "[x] Fix the build")
		s.fileHolds(path, "- [x] Fix the build\n")

		storetest.Write(t, s.home.Path(path), "- [ ] From the agent\n- [ ] Ship it\n")
		s.Send(views.Changed{Tab: views.Memory}).Shows("From the agent", "> [ ] Ship it")
	}
}

func TestADailyLogOpensByItsDateAndTodaysTakesARecord(t *testing.T) {
	s := openHome(t, storetest.Home(t, map[string]string{
		"memories/daily/2020-03-01.md": "<!-- 2020-03-01 09:15:00 -->\nMoved the database",
		"memories/daily/2020-03-02.md": "Renewed the domain",
	}))
	s.Send(views.Goto{Tab: views.Memory, Ref: "daily/2020-03-01"}).Shows("> 2020-03-01", "09:15", "Moved the database")
	s.Press("k").Shows("Renewed the domain").Hides("Moved the database")
	s.Press("a").Type("Paid the bill").Press("enter").Wait().Shows("3 days", "Paid the bill")
}

func TestAnIdentityThatChangedUnderItsDraftIsNotOverwrittenUnasked(t *testing.T) {
	s := openHome(t, storetest.Home(t, map[string]string{"SOUL.md": "Be brief."}))
	s.Press("]", "]", "e").Type(" Be kind.")
	storetest.Write(t, s.home.Path("SOUL.md"), "Be formal.")
	s.Press("ctrl+s").Shows("Changed outside cairn", "Be formal.")
	s.fileHolds("SOUL.md", "Be formal.")
	s.Press("m").Hides("Editing")
	s.fileHolds("SOUL.md", "Be brief. Be kind.")
}

func TestThePaletteHasTheCommandsOfMemory(t *testing.T) {
	s := open(t, "Uses vim", "Likes tea")
	slash := func(line string) *uitest.Screen { return s.Press("2", ":").Type(line).Press("enter") }
	slash("/scratchpad add check the links").Shows("[Scratchpad]", "[ ] check the links")
	slash("/scratchpad done links").Shows("[x] check the links")
	slash("/scratchpad finish links").Shows(`no action "finish"`)
	slash("/memory list my memory files").Shows("[MEMORY.md 0%]", "Uses vim")
	slash("/memory add Owns a kiln").Shows("▌ Owns a kiln")
	slash("/memory-log").Shows("Debug log", "never text")
}
