package memory_test

import (
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
)

func TestAnIDNeverRemovesAnotherEntryWithTheSameText(t *testing.T) {
	const text = "§ [fact] Same <!-- id: mem-aaaaaa -->\n§ [lesson] Same <!-- id: mem-bbbbbb -->\n"
	s := openSero(t, map[string]string{seroMemory: text})
	if _, err := s.Remove(t.Context(), memory.Notes, memory.Containing("mem-bbbbbb")); !store.Is(err, store.Ambiguous) {
		t.Errorf("got %v, want it refused as ambiguous", err)
	}
	if got := storetest.Read(t, s.home.Path(seroMemory)); got != text {
		t.Errorf("the file became:\n%s", got)
	}
}

func TestARewriteThatDropsEntriesPassesAnIDOnlyToASimilarOne(t *testing.T) {
	for text, want := range map[string]string{"Migrate first and deploy": "lesson", "Lunch is at noon": "fact"} {
		s := openSero(t, map[string]string{seroMemory: classicText})
		base, err := s.Read(memory.Notes)
		if err != nil {
			t.Fatal(err)
		}
		file, err := s.Rewrite(t.Context(), base, text)
		if err != nil {
			t.Fatal(err)
		}
		if got := file.Entries[0]; got.Type != want || got.ID == "mem-aaaaaa" || (got.ID == "mem-bbbbbb") != (want == "lesson") {
			t.Errorf("%q became the %s %s, want a %s", text, got.Type, got.ID, want)
		}
	}
}

func TestConvertingPlainMarkdownIsAnnounced(t *testing.T) {
	s := openSero(t, map[string]string{seroMemory: "- Use pnpm\n"})
	file, err := s.Add(t.Context(), memory.Notes, "Migrate first")
	if err != nil || !strings.Contains(strings.Join(file.Warnings, "\n"), "is now one § line") {
		t.Errorf("got the warnings %q and the error %v", file.Warnings, err)
	}
}
