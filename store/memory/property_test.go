package memory_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
)

func madeOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(s []string) string { return strings.Join(s, "") })
}

var awkward = madeOf(
	"a",
	"b",
	"§",
	"\n",
	"\n§\n",
	"\r",
	"\r\n",
	" ",
	"\x1f",
	"\u00a0",
	"\u200b",
	"\ufeff",
	"\u2028",
	"🚀",
	"\u200d",
	"e\u0301",
	"\x1b[1m",
	"- ",
)

func TestTheMeterPredictsTheWriteAndUndoRestoresTheBytes(t *testing.T) {
	s := holding(t).limit(12)
	storetest.Property(t, func(t *rapid.T) {
		original, draft := awkward.Draw(t, "file"), awkward.Draw(t, "draft")
		s.agentWrites(original)
		before := s.read()
		old := rapid.SampledFrom(append(before.Texts(), "")).Draw(t, "old")
		var after memory.File
		var err error
		if old == "" {
			after, err = s.Force().Add(t.Context(), memory.Notes, draft)
		} else {
			after, err = s.Force().Replace(t.Context(), memory.Notes, memory.Exactly(old), draft)
		}
		foretold := before.UsedWith(old, draft)
		if store.Is(err, store.BadArguments) || store.Is(err, store.OverBudget) && !before.Fits(foretold) {
			return
		}
		if err != nil || after.Used != foretold || !before.Fits(foretold) || !slices.Equal(after.Texts(), s.read().Texts()) {
			t.Fatalf("the meter said %d; the write gave %+v, %v", foretold, after, err)
		}
		if !after.Changed {
			return
		}
		written := storetest.Read(s.t, after.Path)
		if utf8.RuneCountInString(written) != foretold || !slices.Equal(strings.Split(written, "\n§\n"), after.Texts()) || after.NeedsRepair {
			t.Fatalf("%q is not the canonical form of %q", written, after.Texts())
		}
		if _, err := s.Undo(t.Context()); err != nil || storetest.Read(s.t, after.Path) != original {
			t.Fatalf("undo gave %q, %v", storetest.Read(s.t, after.Path), err)
		}
	})
}

func TestSplitLosesNoWord(t *testing.T) {
	storetest.Property(t, func(t *rapid.T) {
		var text strings.Builder
		var words []string
		for i, mark := range rapid.SliceOfN(madeOf("\n", "\n- ", "\n# ", "  ", "\n```", "\n1. ", ":", "\n|"), 1, 20).Draw(t, "marks") {
			words = append(words, "word"+string(rune('A'+i)))
			text.WriteString(mark + words[i])
		}
		rest := strings.Join(memory.Split(text.String()), "\n")
		for _, word := range words {
			var found bool
			if _, rest, found = strings.Cut(rest, word); !found {
				t.Fatalf("%s is missing or out of order in %q", word, memory.Split(text.String()))
			}
		}
	})
}

func BenchmarkMeterOnAFullFile(b *testing.B) {
	var file memory.File
	for i := range 20 {
		file.Entries = append(file.Entries, memory.Entry{Text: strings.Repeat("note ", 21) + string(rune('a'+i))})
	}
	for b.Loop() {
		file.UsedWith(file.Entries[7].Text, "Staging deploys from main; run make migrate first")
	}
}
