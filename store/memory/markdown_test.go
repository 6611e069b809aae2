package memory_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
)

// notebook is an agent that loads NOTES.md and OTHER.md from the project. It reads the first lines of NOTES.md, if lines is set.
type notebook struct{ lines int }

func (notebook) ID() string                         { return "notebook" }
func (notebook) Name() string                       { return "Notebook" }
func (notebook) Layout() store.Layout               { return store.Layout{Guest: true, Skills: []string{"skills"}} }
func (notebook) Commands(store.Home) store.Commands { return store.Commands{} }
func (notebook) Rules(store.Home) memory.Rules      { return memory.Rules{} }

func (n notebook) Memory(home store.Home) []memory.Spec {
	var measure memory.Measure
	if n.lines > 0 {
		measure = func(data []byte) memory.Reading {
			lines := slices.Collect(bytes.Lines(data))
			kept := len(bytes.Join(lines[:min(n.lines, len(lines))], nil))
			return memory.Reading{
				Meters: []memory.Meter{{Unit: "lines", Used: len(lines), Limit: n.lines}, {Unit: "bytes", Used: len(data), Limit: 100, Shared: 20}},
				Gap:    memory.GapAt(data, kept, len(data)),
			}
		}
	}
	return []memory.Spec{
		{Path: filepath.Join(home.Project, "OTHER.md"), Format: memory.Markdown(nil)},
		{Target: memory.Notes, Path: filepath.Join(home.Project, "NOTES.md"), Format: memory.Markdown(measure)},
	}
}

// openNotebook returns a store whose NOTES.md holds text, and that file's path.
func openNotebook(t *testing.T, lines int, text string) (*memory.Store, string) {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	home := store.Home{Dir: t.TempDir(), Project: t.TempDir(), Agent: notebook{lines}}
	path := filepath.Join(home.Project, "NOTES.md")
	storetest.Write(t, path, text)
	return memory.New(home), path
}

// failer is what a test and a property have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func wantSame[T any](t failer, want, got T) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func wantIn(t failer, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q lacks %q", text, part)
	}
}

func wantNoError(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantCode(t failer, err error, code store.Code) {
	t.Helper()
	if !store.Is(err, code) {
		t.Fatalf("got the error %v, want %s", err, code)
	}
}

func TestMarkdownEntries(t *testing.T) {
	s, _ := openNotebook(t, 0, "---\nname: x\n\ntags:\n- a\n---\n# Title\nOne\nparagraph.\n\n1. first\n   goes on\n\n   and on\n"+
		"   - nested\n* star\n\n```sh\n# no heading\n\n- no item\n```\n<!--\n- hidden\n-->\n| a |\n|---|\n\n***\nSetext\n===\n```\n- open\n")
	file, err := s.Read(memory.Notes)
	wantNoError(t, err)
	wantSame(t, []string{
		"---\nname: x\n\ntags:\n- a\n---", "# Title", "One\nparagraph.", "first\ngoes on\n\nand on", "nested", "star",
		"```sh\n# no heading\n\n- no item\n```", "<!--\n- hidden\n-->", "| a |\n|---|", "***", "Setext\n===", "```", "open",
	}, file.Texts())
}

func TestMarkdownEditsKeepOtherBytes(t *testing.T) {
	type edit func(*memory.Store) (memory.File, error)
	add := func(text string) edit {
		return func(s *memory.Store) (memory.File, error) { return s.Add(t.Context(), memory.Notes, text) }
	}
	replace := func(old, text string) edit {
		return func(s *memory.Store) (memory.File, error) {
			return s.Replace(t.Context(), memory.Notes, memory.Containing(old), text)
		}
	}
	remove := func(old string) edit {
		return func(s *memory.Store) (memory.File, error) {
			return s.Remove(t.Context(), memory.Notes, memory.Containing(old))
		}
	}
	raise := func(old string) edit {
		return func(s *memory.Store) (memory.File, error) {
			return s.Reorder(t.Context(), memory.Notes, memory.Containing(old), -1)
		}
	}
	retype := func(old, text string) edit {
		return func(s *memory.Store) (memory.File, error) {
			base, _ := s.Read(memory.Notes)
			return s.Rewrite(t.Context(), base, strings.Replace(base.Text(), old, text, 1))
		}
	}
	onLine := func(line int, do edit) edit {
		return func(s *memory.Store) (memory.File, error) { return do(s.OnLine(line)) }
	}
	wide := func(text string) string {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
	for name, c := range map[string]struct {
		before string
		edit   edit
		after  string
	}{
		"the file's own bullet":    {"\ufeff* a\r\n  - b\r\n", add("- c"), "\ufeff* a\r\n  - b\r\n* c\r\n"},
		"the next number":          {"8) a\n9) b", add("c\nd"), "8) a\n9) b\n10) c\n    d"},
		"a loose list":             {"- a\n\n- b\n\n", add("c"), "- a\n\n- b\n\n- c\n\n"},
		"after a paragraph":        {"a\n", add("b"), "a\n\n- b\n"},
		"a heading":                {"- a\n", add("## b"), "- a\n\n## b\n"},
		"an empty file":            {"", add("a"), "- a\n"},
		"after repeats":            {"- a\n- b\n- a\n", add("c"), "- a\n- b\n- a\n- c\n"},
		"a nested item":            {"- a\n\t+  b  \r\n- caf\xe9\n", replace("b", "B"), "- a\n\t+  B\r\n- caf\xe9\n"},
		"one line of a paragraph":  {"a  \n caf\xe9\nc \n", replace("caf", "A  \n caf\ufffd\nc"), "A  \n caf\xe9\nc \n"},
		"the first copy":           {"- a\n# h\n1. a\n", onLine(1, replace("a", "b")), "- b\n# h\n1. a\n"},
		"a later copy":             {"- a\n- c\n# h\n1. a\n", onLine(4, replace("a", "b")), "- a\n- c\n# h\n1. b\n"},
		"one copy goes":            {"- a\n- b\n- a\n- c\n- a\n", onLine(3, remove("a")), "- a\n- b\n- c\n- a\n"},
		"the first copy goes":      {"- a\n- b\n- a\n", onLine(1, remove("a")), "- b\n- a\n"},
		"one copy rises":           {"- a\n- b\n- c\n- a\n", onLine(4, raise("a")), "- a\n- b\n- a\n- c\n"},
		"text that is there":       {"- a\n\n# h\n- b\n- c\n", replace("a", "c"), "- c\n\n# h\n- b\n- c\n"},
		"UTF-16":                   {wide("- a\r\n- 🚀\r\n"), replace("a", "字"), wide("- 字\r\n- 🚀\r\n")},
		"the first of a list":      {"# h\n\n- a\n- b\n", remove("a"), "# h\n\n- b\n"},
		"the last of a list":       {"- a\n- b\n\n# h\n", remove("b"), "- a\n\n# h\n"},
		"the last line":            {"- a\r\n- b", remove("b"), "- a"},
		"what parted two":          {"a\n# h\nb\n", remove("# h"), "a\n\nb\n"},
		"a parent goes whole":      {"- ok\n  - a\n- no\n\t- a\n\t\t- b\n- c\n", remove("no"), "- ok\n  - a\n- c\n"},
		"a child like its parent":  {"- a\n  - b\n    - a\n- c\n- a\n", onLine(1, remove("a")), "- c\n- a\n"},
		"a parent rises whole":     {"- ok\n  - a\n- no\n  - b\n", raise("no"), "- no\n  - b\n- ok\n  - a\n"},
		"an item passes a family":  {"- ok\n  - a\n- c\n", raise("c"), "- c\n- ok\n  - a\n"},
		"a child among its own":    {"- ok\n  - a\n  - b\n- c\n", raise("b"), "- ok\n  - b\n  - a\n- c\n"},
		"a label after an item":    {"- a\n- b\n**No:**\n- c\n", remove("b"), "- a\n**No:**\n- c\n"},
		"a tag after an item":      {"<x>\n- a\n</x>\n", replace("a", "b"), "<x>\n- b\n</x>\n"},
		"an item that is wrapped":  {"- a\n- b\nand on\n", remove("b"), "- a\n"},
		"numbers stay":             {"1. a\n2. b\n", raise("b"), "1. b\n2. a\n"},
		"a paragraph among items":  {"- a\n- b\n\nc\n", raise("c"), "- a\n\nc\n\n- b\n"},
		"the whole file":           {"\ufeff# h\r\n- caf\xe9\n- b\r\n", retype("- b", "\n* c"), "\ufeff# h\r\n- caf\xe9\n\r\n* c\r\n"},
		"a line that holds only §": {"a\n§\nb\n- c\n", retype("c", "d"), "a\n§\nb\n- d\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s, path := openNotebook(t, 0, c.before)
			_, err := c.edit(s)
			wantNoError(t, err)
			wantSame(t, c.after, storetest.Read(t, path))
			_, err = s.Undo(t.Context())
			wantNoError(t, err)
			wantSame(t, c.before, storetest.Read(t, path))
			_, err = s.Redo(t.Context())
			wantNoError(t, err)
			wantSame(t, c.after, storetest.Read(t, path))

			left, _ := filepath.Glob(filepath.Join(filepath.Dir(filepath.Dir(path)), "00[23]", "*"))
			wantSame(t, []string{path}, left) // in the home and the project
		})
	}
}

func TestNoEditReachesACopyThatWasNotChosen(t *testing.T) {
	const text = "# Go\n- test\n- vet\n# Rust\n- test\n"
	s, path := openNotebook(t, 0, text)
	ctx, twin := t.Context(), memory.Containing("test")
	refused := func(code store.Code) func(memory.File, error) {
		return func(_ memory.File, err error) {
			t.Helper()
			wantCode(t, err, code)
			wantSame(t, text, storetest.Read(t, path))
		}
	}
	refused(store.Ambiguous)(s.Remove(ctx, memory.Notes, twin))
	refused(store.Ambiguous)(s.Patch(ctx, memory.Notes, "test", "lint"))
	refused(store.Ambiguous)(s.Move(ctx, memory.Notes, twin, "OTHER.md"))
	refused(store.Ambiguous)(s.Tidy(ctx, memory.Notes, memory.Cut{Drop: []string{"test"}}))
	refused(store.Ambiguous)(s.Revert(ctx, memory.Notes, memory.Change{Added: []string{"test"}}))
	refused(store.Conflict)(s.OnLine(3).Remove(ctx, memory.Notes, twin))
	refused(store.Conflict)(s.OnLine(9).Remove(ctx, memory.Notes, twin))

	_, err := s.OnLine(5).Replace(ctx, memory.Notes, twin, "clippy")
	wantNoError(t, err)
	storetest.Write(t, path, storetest.Read(t, path)+"- later\n")
	_, err = s.Undo(ctx)
	wantNoError(t, err)
	wantSame(t, text+"- later\n", storetest.Read(t, path))
}

func TestNoItemGetsAnotherParent(t *testing.T) {
	const text = "- Safe:\n  - test\n  - lint\n- Never:\n    - reset\n\n      ever\n    - lint\n"
	s, path := openNotebook(t, 0, text)
	_, err := s.Reorder(t.Context(), memory.Notes, memory.Containing("reset"), -1)
	wantNoError(t, err)
	_, err = s.Reorder(t.Context(), memory.Notes, memory.Containing("Never"), -1)
	wantCode(t, err, store.Conflict) // a repeated text cannot be told from its copy
	wantSame(t, text, storetest.Read(t, path))

	_, err = s.Apply(t.Context(), memory.Notes,
		[]byte(`{"operations":[{"action":"replace","old_text":"reset","content":"wipe"},{"action":"remove","old_text":"Never"}]}`))
	wantNoError(t, err)
	wantSame(t, "- Safe:\n  - test\n  - lint\n", storetest.Read(t, path))
	storetest.Write(t, path, text)

	file, err := s.Move(t.Context(), memory.Notes, memory.Containing("Never"), "OTHER.md")
	wantNoError(t, err)
	wantIn(t, file.Summary, "and the 2 items under it")
	wantSame(t, "- Safe:\n  - test\n  - lint\n", storetest.Read(t, path))
	wantSame(t, "- Never:\n  - reset\n\n    ever\n  - lint\n", storetest.Read(t, filepath.Join(filepath.Dir(path), "OTHER.md")))
}

func TestAnUndoGivesNoItemAnotherParent(t *testing.T) {
	for _, c := range []struct{ call, since, undone string }{ // undone is "" for a refusal
		{`{"action":"remove","old_text":"Never"}`, "- Safe:\n  - test\n  - lint\n- z\n", ""},
		{`{"action":"remove","old_text":"reset"}`, "- Safe:\n  - test\n- z\n", ""},
		{`{"action":"add","content":"Ask:"}`, "- Safe:\n  - test\n- Never:\n  - reset\n- z\n- Ask:\n  - push\n", ""},
		{
			`{"action":"replace","old_text":"Never","content":"Avoid:"}`,
			"- Safe:\n  - test\n- Avoid:\n  - reset\n  - push\n- z\n", "- Safe:\n  - test\n- Never:\n  - reset\n  - push\n- z\n",
		},
	} {
		s, path := openNotebook(t, 0, "- Safe:\n  - test\n- Never:\n  - reset\n- z\n")
		_, err := s.Apply(t.Context(), memory.Notes, []byte(c.call))
		wantNoError(t, err)
		storetest.Write(t, path, c.since)
		if _, err = s.Undo(t.Context()); c.undone == "" {
			wantCode(t, err, store.Conflict)
			c.undone = c.since
		}
		wantSame(t, c.undone, storetest.Read(t, path))
	}
}

func TestMarkdownSplicesAnyFile(t *testing.T) {
	forms := []string{
		"- w%d", "* w%d  ", "  - w%d", "\t+ w%d", "3. w%d", "w%d", "w%d caf\xe9", "## w%d", "<!-- w%d -->", "```\n- w%d\n\n```", "| w%d |",
		"- w%d\n  more", "", "", " ", "- twin",
	}
	storetest.Property(t, func(t *rapid.T) {
		var lines []string
		for i, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 0, 12).Draw(t, "forms") {
			lines = append(lines, strings.Replace(form, "%d", fmt.Sprint(i), 1))
		}
		text := strings.Join(lines, "\n") + rapid.SampledFrom([]string{"", "\n", "\n\n"}).Draw(t, "end")
		bom := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "bom")
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol"))
		parse := func(text string) memory.Content {
			return memory.Markdown(nil)(map[string][]byte{"f": []byte(bom + text)})
		}
		content := parse(text)
		write := func(entries []memory.Stored) string {
			after, ok := strings.CutPrefix(string(content.Encode(entries)[0].Data), bom)
			wantSame(t, true, ok)
			return after
		}
		entries := content.Entries()
		wantSame(t, text, write(entries))
		shown := strings.Join(memory.Texts(entries), "\n")
		for word := range strings.FieldsSeq(text) {
			if word[0] == 'w' {
				wantIn(t, shown, word)
			}
		}

		added := write(append(slices.Clone(entries), memory.Stored{Text: "new\nlines"}))
		wantSame(t, append(memory.Texts(entries), "new\nlines"), memory.Texts(parse(added).Entries()))
		wantIn(t, "^"+added, "^"+strings.TrimRight(text, " \r\n"))
		if len(entries) == 0 {
			return
		}
		at := rapid.IntRange(0, len(entries)-1).Draw(t, "at")
		if old := entries[at].Text; strings.HasPrefix(old, "w") && !strings.ContainsAny(old, "\n\ufffd") && !strings.Contains(text, old+"  ") {
			replaced := slices.Clone(entries)
			replaced[at].Text = old + "x"
			wantSame(t, text, strings.Replace(write(replaced), old+"x", old, 1))
		}
		if entries[at].Text != "twin" {
			rest := slices.Delete(slices.Clone(entries), at, at+1)
			after := write(rest)
			wantSame(t, memory.Texts(rest), memory.Texts(parse(after).Entries()))
			for line := range strings.Lines(after) {
				wantIn(t, text+"\r\n", strings.TrimRight(line, "\r\n"))
			}
		}
	})
}

func TestMarkdownBudgets(t *testing.T) {
	s, path := openNotebook(t, 3, "- a\n- b\n- c\n- d\n- e\n")
	file, err := s.Read(memory.Notes)
	wantNoError(t, err)
	wantSame(t, memory.Meter{Unit: "lines", Used: 5, Limit: 3}, file.Meter())
	wantSame(t, "Notebook stops reading at line 4, so 2 lines are never loaded.", file.Shortfall())
	wantSame(t, true, file.Loaded && file.Cut && file.Entries[3].Cut && !file.Entries[2].Cut)

	_, err = s.Add(t.Context(), memory.Notes, "f")
	wantCode(t, err, store.OverBudget)
	_, err = s.Replace(t.Context(), memory.Notes, memory.Containing("e"), "no more lines, and room for its bytes")
	wantNoError(t, err)
	_, err = s.Replace(t.Context(), memory.Notes, memory.Exactly("d"), strings.Repeat("d ", 20))
	wantIn(t, fmt.Sprint(err), "would hold 94 bytes; its limit is 100, of which other files take 20")
	meter, fits := file.MeterWith("d", strings.Repeat("d", 70))
	wantSame(t, memory.Meter{Unit: "bytes", Used: 89, Limit: 100, Shared: 20}, meter)
	wantSame(t, false, fits)

	storetest.Write(t, path, "- a\n- b\n- a\n# h\n- a\n")
	file, err = s.Tidy(t.Context(), memory.Notes, memory.Cut{Drop: []string{"a"}, Keep: "a"})
	wantNoError(t, err)
	wantSame(t, "Freed 1 line in NOTES.md", file.Summary)
	wantSame(t, "- a\n- b\n# h\n- a\n", storetest.Read(t, path))
}

func TestMarkdownKeepsWhatTheAgentWrites(t *testing.T) {
	s, path := openNotebook(t, 0, "# h\n\nOld.\n\n- a\n")
	base, err := s.Read(memory.Notes)
	wantNoError(t, err)
	storetest.Write(t, path, "# h\n\nOld.\n\n- a\n* theirs\n")
	_, err = s.Rewrite(t.Context(), base, "# h\n\nOld.\n\n- a\n* b\n")
	wantNoError(t, err)
	wantSame(t, "# h\n\nOld.\n\n- a\n* b\n* theirs\n", storetest.Read(t, path))

	storetest.Write(t, path, "# h\n\nOld.\n\n- a\n")
	_, err = s.Remove(t.Context(), memory.Notes, memory.Exactly("Old."))
	wantNoError(t, err)
	storetest.Write(t, path, storetest.Read(t, path)+"- later\n")
	_, err = s.Undo(t.Context())
	wantNoError(t, err)
	wantSame(t, "# h\n\nOld.\n\n- a\n- later\n", storetest.Read(t, path))

	name := s.Home().File(path)
	err = s.Home().Update(t.Context(), "memory", []string{name}, func(tx *store.Tx) error {
		wantNoError(t, tx.Write(name, []byte("mine\n")))
		return os.WriteFile(path, []byte("theirs\n"), 0o600)
	})
	wantCode(t, err, store.Conflict)
	wantSame(t, "theirs\n", storetest.Read(t, path))
}

func TestUndoFromAnotherProject(t *testing.T) {
	s, path := openNotebook(t, 0, "- a\n")
	home := s.Home()
	home.Project = t.TempDir()
	elsewhere := memory.New(home)
	_, err := s.Add(t.Context(), memory.Notes, "b")
	wantNoError(t, err)
	_, err = elsewhere.Undo(t.Context())
	wantNoError(t, err)
	wantSame(t, "- a\n", storetest.Read(t, path))

	storetest.Write(t, path, "- changed\n")
	_, err = elsewhere.Redo(t.Context())
	wantCode(t, err, store.Conflict)
	wantIn(t, store.Explain(err).Hint, "--project "+s.Home().Project)
	wantSame(t, "- changed\n", storetest.Read(t, path))
}

func TestAnEditedJournalReachesNoOtherFile(t *testing.T) {
	s, path := openNotebook(t, 0, "- a\n")
	_, err := s.Add(t.Context(), memory.Notes, "b")
	wantNoError(t, err)
	other := filepath.Join(filepath.Dir(path), "README.md")
	storetest.Write(t, other, "- a\n- b\n")
	records, _ := filepath.Glob(s.Home().Own("journal", "memory", "*.json"))
	for _, record := range records {
		storetest.Write(t, record, strings.ReplaceAll(storetest.Read(t, record), "NOTES.md", "README.md"))
	}
	_, err = s.Undo(t.Context())
	wantCode(t, err, store.Conflict)
	err = s.Home().Update(t.Context(), "memory", nil, func(tx *store.Tx) error { return tx.Write(s.Home().File(other), nil) })
	wantCode(t, err, store.BadArguments)
	wantSame(t, "- a\n- b\n", storetest.Read(t, other))
}

func TestResolveTargets(t *testing.T) {
	s, path := openNotebook(t, 0, "- a\n")
	t.Setenv("HOME", filepath.Dir(path))
	for text, want := range map[string]memory.Target{
		"": "memory", "MEMORY": "memory", path: "memory", "~/NOTES.md": "memory", "./NOTES.md": "memory", "other": "OTHER.md",
	} {
		got, err := s.Resolve(text)
		wantNoError(t, err)
		wantSame(t, want, got)
	}
	_, err := s.Resolve("README.md")
	wantCode(t, err, store.BadArguments)
	_, err = s.Resolve("daily", memory.Daily)
	wantIn(t, fmt.Sprint(err), "Notebook has no daily logs")
	_, err = s.AddItem(t.Context(), "a")
	wantCode(t, err, store.Unsupported)
}

func TestALinkedFileInGit(t *testing.T) {
	s, path := openNotebook(t, 0, "- a\n")
	link := filepath.Join(filepath.Dir(path), "OTHER.md")
	wantNoError(t, os.Symlink("NOTES.md", link))
	_, err := s.Move(t.Context(), memory.Notes, memory.Exactly("a"), "OTHER.md")
	wantCode(t, err, store.BadArguments)
	file, err := s.Add(t.Context(), "OTHER.md", "b")
	wantNoError(t, err)
	wantSame(t, "- a\n- b\n", storetest.Read(t, path))
	wantSame(t, false, file.InGit)

	if exec.CommandContext(t.Context(), "git", "init", "-q", filepath.Dir(path)).Run() != nil {
		t.Skip("git is not installed")
	}
	wantNoError(t, exec.CommandContext(t.Context(), "git", "-C", filepath.Dir(path), "add", "NOTES.md").Run())
	file, err = s.Read(memory.Notes)
	wantNoError(t, err)
	wantSame(t, "at the start, in git", file.Traits())
}
