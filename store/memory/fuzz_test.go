package memory_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
)

// fuzzAdding adds a draft to any content of file, and checks the meter, the entries and the undo.
func fuzzAdding(f *testing.F, file string, target memory.Target, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed, "Likes tea\r\n🚀")
	}
	f.Fuzz(func(t *testing.T, content, draft string) {
		home := storetest.Home(t, map[string]string{file: content})
		s := memory.New(home).Force()
		before, err := s.Read(target)
		if err != nil {
			t.Fatal(err)
		}
		after, err := s.Add(t.Context(), target, draft)
		if err == nil && after.Changed {
			again, err := s.Read(target)
			if err != nil || !slices.Equal(again.Texts(), after.Texts()) || after.Used != before.UsedWith("", draft) {
				t.Fatalf("the meter said %d; wrote %d in %q; read %q, %v", before.UsedWith("", draft), after.Used, after.Texts(), again.Texts(), err)
			}
			if _, _, relabels := memory.Label(draft); !relabels && len(after.Entries) < len(before.Entries) {
				t.Fatalf("%q became %q", before.Texts(), after.Texts())
			}
			if _, err := s.Undo(t.Context()); err != nil {
				t.Fatal(err)
			}
		} else if err != nil && store.Explain(err).Hint == "" {
			t.Fatalf("the refusal has no next step: %v", err)
		}
		if left := storetest.Read(t, home.Path(file)); left != content {
			t.Fatalf("the file was left as %q (%v)", left, err)
		}
	})
}

func FuzzAddingToAnyMemoryFile(f *testing.F) {
	fuzzAdding(
		f,
		"memories/MEMORY.md",
		memory.Notes,
		"",
		"a\n§\nb",
		"\ufeff# Notes\r\n- a\r\n § \r\nb\r\n",
		"caf\xe9\n\xa7\n\x81",
		"\xff\xfea\x00",
	)
}

func FuzzAddingToAnySeroMemory(f *testing.F) {
	fuzzAdding(
		f,
		"workspaces/global/MEMORY.md",
		memory.Notes,
		"",
		"# Memory\n§ [lesson] a <!-- id: mem-0a -->\ntext\n§ b",
		"## Decisions\n- a\n\n```\nb",
	)
}

func FuzzAddingToAnySeroProfile(f *testing.F) {
	fuzzAdding(f, "workspaces/global/USER.md", memory.Profile, "", "# User\n- **Editor:** Helix\n\ntext\nmore\n", "<!-- c -->\n```\nopen")
}

func FuzzEditingAnyMarkdownKeepsTheOtherEntries(f *testing.F) {
	for _, seed := range []string{
		"---\na: b\n---\n# T\n1. a\n   b\n\n   - c\n* d\n\n```\n- e\n```\n<!--\nf\n-->\ng\n===", "\ufeff- caf\xe9\r\n\r\n| a |\r\n***\r\n",
		"\xff\xfe-\x00 \x00a\x00", "a\rb\r\r- c", "\xff\n\n\xfe\xff\n\nb",
	} {
		f.Add(seed, uint(0))
		f.Add(seed, uint(1))
	}
	f.Fuzz(func(t *testing.T, text string, pick uint) {
		parse := func(data []byte) memory.Content { return memory.Markdown(nil)(map[string][]byte{"f": data}) }
		content := parse([]byte(text))
		entries := content.Entries()
		if string(content.Encode(entries)[0].Data) != text {
			if !store.HasUTF16Mark([]byte(text)) { // damaged UTF-16 is refused
				t.Fatalf("unchanged, it is written as %q", content.Encode(entries)[0].Data)
			}
			return
		}
		// An edit can change how its neighbours are divided into entries, as it would for any reader, but no word of theirs.
		words := func(entries []memory.Stored) (all []string) {
			for _, entry := range entries {
				all = append(all, strings.FieldsFunc(entry.Text, func(r rune) bool { return !unicode.IsLetter(r) })...)
			}
			return all
		}
		write := func(want []memory.Stored) []memory.Stored {
			data := content.Encode(want)[0].Data
			if store.HasUTF16Mark(data) && !store.HasUTF16Mark([]byte(text)) {
				return want // stray bytes have come first and read as a mark, so the store refuses the edit
			}
			got := parse(data).Entries()
			if !slices.Equal(words(got), words(want)) {
				t.Fatalf("%q is written as %q", memory.Texts(want), data)
			}
			return got
		}
		added := append(slices.Clone(entries), memory.Stored{Text: "New entry"})
		if got := write(added); !slices.Equal(memory.Texts(got), memory.Texts(added)) {
			t.Fatalf("adding gives %q", memory.Texts(got))
		}
		if len(entries) == 0 || len(memory.Texts(entries)) < len(entries) { // copies change together
			return
		}
		at := int(pick % uint(len(entries)))
		write(slices.Delete(slices.Clone(entries), at, at+1))
		replaced, raised := slices.Clone(entries), slices.Clone(entries)
		replaced[at].Text = "Other words"
		write(replaced)
		raised[0], raised[at] = raised[at], raised[0]
		write(raised)
	})
}
