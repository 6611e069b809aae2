package memory_test

import (
	"slices"
	"testing"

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
