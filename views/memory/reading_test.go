package memory_test

import (
	"fmt"
	"strings"
	"testing"

	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
)

// inOrder fails unless the texts are on the screen from top to bottom.
func (s session) inOrder(texts ...string) {
	s.t.Helper()
	rest := s.Text()
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			s.t.Fatalf("%q is missing or out of order:\n%s", text, s.Text())
		}
	}
}

func TestAFullFileReadsWholeWithNoKeyPressed(t *testing.T) {
	var entries []string
	for i := range 14 {
		entries = append(entries, fmt.Sprintf("Fact %02d: %send%02d", i, strings.Repeat("some words ", 12+i%2), i))
	}
	s := open(t, entries...)
	s.Resize(120, 35).Shows("[MEMORY.md 98%]").Hides("…", "more ↓")
	s.inOrder(strings.Fields(strings.Join(entries, " "))...)
}

func TestAWordIsFixedInFourKeys(t *testing.T) {
	s := open(t, "Uses vim", "Postgres is on port 5432, in Docker", "Likes tea")
	s.Press("/").Type("5432").Press("enter", "e").Shows("Typing replaces").Type("5433").Press("enter").Shows("3 entries", "▌ Postgres")
	s.holds("Uses vim", "Postgres is on port 5433, in Docker", "Likes tea")
}

func TestTheFoundWordIsKeptByAnArrowAndRemovedByBackspace(t *testing.T) {
	s := open(t, "Likes Green tea")
	s.Press("/").Type("green").Press("enter", "e", "right").Type("iced ").Press("enter")
	s.holds("Likes Green iced tea")
	s.Press("/").Type("green iced").Press("enter", "enter", "backspace", "backspace", "ctrl+j").Type("hot").Press("enter")
	s.holds("Likes\nhot tea")
}

func TestAnEntryIsEditedWhereItStands(t *testing.T) {
	s := open(t, "one", "two", "three")
	s.Press("j", "e").Type(" and a half")
	s.inOrder("• one", "▌ two and a half", "• three")
	s.Press("esc", "y", "a").Type("four")
	s.inOrder("• two", "• three", "▌ four")
	s.Press("esc", "y").Shows("▌ two")
}

func TestSortingBySizeAndAgeLeavesTheFileAlone(t *testing.T) {
	home := storetest.Home(t, map[string]string{notes: joined("Tea", "Has no record at all", "Uses vim")})
	addConversation(t, home, "Editors", "I use vim", `{"action":"add","content":"Uses vim"}`)
	s := openHome(t, home)
	s.Press("a").Type("Just added").Press("enter", "s")
	s.inOrder("largest first", "▌ Has no record", "• Just added", "• Uses vim", "• Tea")
	s.Press("J").Shows("The list is sorted").Press("s")
	s.inOrder("oldest first", "▌ Uses vim", "• Just added", "• Tea", "• Has no record")
	s.Press("s")
	s.inOrder("▌ Tea", "• Has no record")
	s.holds("Tea", "Has no record at all", "Uses vim", "Just added")
}

func TestEveryLineOfAnEntryTallerThanTheScreenCanBeRead(t *testing.T) {
	var lines []string
	for i := range 60 {
		lines = append(lines, fmt.Sprintf("line%02d", i))
	}
	s := open(t, "first", strings.Join(lines, "\n"), "last one")
	s.Resize(60, 20).Shows("2 more ↓")
	var seen strings.Builder
	for range 60 {
		seen.WriteString(s.Press("j").Text())
	}
	for _, line := range append(lines, "▌ last one") {
		if !strings.Contains(seen.String(), line) {
			t.Errorf("%q was never shown", line)
		}
	}
	s.Press("g").Shows("▌ first")
}

func TestAClickSelectsAnEntryOrAFile(t *testing.T) {
	s := open(t, "one\nmore\nlines", "two\nhalves", "three")
	s.Click("three").Shows("▌ three").Click("halves").Shows("▌ two").Click("SOUL.md").Shows("[SOUL.md]")
}

func BenchmarkMovingAndFilteringFiveThousandEntries(b *testing.B) {
	entries := make([]string, 5000)
	for i := range entries {
		entries[i] = fmt.Sprintf("Service %d %s", i, strings.Repeat("is deployed on weekdays ", 6))
	}
	s := uitest.Start(b, ui.Options{Home: storetest.Home(b, map[string]string{notes: joined(entries...)})})
	for _, keys := range []string{"j", "G g", "s", "/ 7 esc", "e x backspace esc"} {
		b.Run(keys, func(b *testing.B) {
			for b.Loop() {
				s.Press(strings.Fields(keys)...)
			}
		})
	}
}
