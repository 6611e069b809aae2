package skills_test

import (
	"os"
	"strings"
	"testing"

	"cairn/skills"
	"cairn/store"
	"cairn/store/storetest"
)

func contentOf(t *testing.T, home store.Home, file string) string {
	t.Helper()
	data, err := os.ReadFile(home.Path("skills", file))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// outcomeIs returns a check of a change's error code, where "" is success.
func outcomeIs(t *testing.T, code store.Code) func(skills.Written, error) {
	t.Helper()
	return func(_ skills.Written, err error) {
		t.Helper()
		if code == "" && err != nil || code != "" && !store.Is(err, code) {
			t.Fatalf("got %v, want code %q", err, code)
		}
	}
}

func TestADeletedSkillLeavesNothingAndComesBackWithItsModes(t *testing.T) {
	home := newHome(t, map[string]string{
		"skills/ops/a/SKILL.md": skillFile(
			"a",
		),
		"skills/ops/a/scripts/run":  "true\r\n",
		"skills/ops/a/.x":           "",
		"skills/ops/a/assets/b.png": "\x89\x00\xff",
	})
	script := home.Path("skills/ops/a/scripts/run")
	if err := os.Chmod(script, 0o751); err != nil {
		t.Fatal(err)
	}
	w, ok := skills.Writer{Home: home}, outcomeIs(t, "")
	for _, remove := range []func() (skills.Written, error){
		func() (skills.Written, error) { return w.Delete(t.Context(), "a") },
		func() (skills.Written, error) { return w.Redo(t.Context()) },
	} {
		ok(remove())
		if _, err := os.Stat(home.Path("skills/ops")); err == nil {
			t.Fatal("the emptied category is left")
		}
		ok(w.Undo(t.Context()))
		if info, err := os.Stat(script); err != nil || info.Mode().Perm() != 0o751 {
			t.Fatalf("the script came back as %v, %v", info, err)
		}
		if contentOf(t, home, "ops/a/assets/b.png") != "\x89\x00\xff" || contentOf(t, home, "ops/a/.x") != "" {
			t.Fatal("a file came back changed")
		}
	}
}

func TestWhatIsNotCairnsToChangeIsRefused(t *testing.T) {
	home := newHome(t, map[string]string{
		"config.yaml":          "skills: {external_dirs: [team]}",
		"team/ext/SKILL.md":    skillFile("ext"),
		"elsewhere/SKILL.md":   skillFile("linked"),
		"skills/.usage.json":   `{"kept": {"pinned": true}}`,
		"skills/kept/SKILL.md": skillFile("kept"),
		"skills/outer/SKILL.md": skillFile(
			"outer",
		),
		"skills/outer/inner/SKILL.md": skillFile("inner"),
		"skills/holder/SKILL.md":      skillFile("holder"),
	})
	link(t, home.Path("elsewhere"), home.Path("skills/linked"))
	link(t, home.Path("elsewhere"), home.Path("skills/holder/references"))
	w, ctx := skills.Writer{Home: home}, t.Context()
	for name, code := range map[string]store.Code{
		"ext": store.ReadOnly, "kept": store.InUse, "linked": store.Unsupported, "outer": store.Unsupported, "holder": store.Unsupported,
	} {
		outcomeIs(t, code)(w.Delete(ctx, name))
	}
	for file, code := range map[string]store.Code{"../x.md": store.Blocked, "references/x.md": store.Blocked, "kept.md": store.BadArguments} {
		outcomeIs(t, code)(w.WriteFile(ctx, "holder", file, []byte("x")))
	}
	for name, code := range map[string]store.Code{"ext": store.Conflict, "Big": store.BadArguments, "venv": store.BadArguments} {
		outcomeIs(t, code)(w.Create(ctx, name, "", skillFile(name)))
	}
	outcomeIs(t, store.Conflict)(w.Create(ctx, "twin", "", skillFile("kept")))
	outcomeIs(t, store.NotFound)(w.Undo(ctx))
}

func TestAChangeMadeMeanwhileIsAConflict(t *testing.T) {
	home := newHome(t, nil)
	w, ctx, ok := skills.Writer{Home: home}, t.Context(), outcomeIs(t, "")
	ok(w.Create(ctx, "a", "", skillFile("a")))
	revision, err := w.Revise(ctx, "a", "")
	if err != nil {
		t.Fatal(err)
	}
	storetest.Write(t, home.Path("skills/a/references/new.md"), "The agent's.")
	outcomeIs(t, store.Conflict)(w.Undo(ctx))
	storetest.Write(t, home.Path("skills/a/SKILL.md"), skillFile("a")+"Theirs.\n")
	outcomeIs(t, store.Conflict)(w.Save(ctx, revision, revision.Text+"Mine.\n"))
	ok(skills.Writer{Home: home, Force: true}.Undo(ctx))
	ok(w.Redo(ctx))
	if !strings.HasSuffix(contentOf(t, home, "a/SKILL.md"), "Theirs.\n") || contentOf(t, home, "a/references/new.md") != "The agent's." {
		t.Error("a forced undo lost what it replaced")
	}
}

func TestAPatchToleratesWhiteSpaceAndKeepsLineEnds(t *testing.T) {
	crlf := func(body string) string { return strings.ReplaceAll(skillFile("a")+body, "\n", "\r\n") }
	home := newHome(t, map[string]string{"skills/a/SKILL.md": crlf("  run  it\n  now (x)\nx\n")})
	for _, c := range []struct {
		old, new string
		code     store.Code
	}{{"x", "y", store.Ambiguous}, {"absent", "y", store.NoMatch}, {"About a.", "a: b", store.BadArguments}, {"run it now (x)\n", "pay $1\n", ""}} {
		outcomeIs(t, c.code)(skills.Writer{Home: home}.Patch(t.Context(), "a", skills.Replacement{Old: c.old, New: c.new}))
	}
	if got := contentOf(t, home, "a/SKILL.md"); got != crlf("  pay $1\nx\n") {
		t.Errorf("got %q", got)
	}
}

func TestAFixLeavesNoWarningAndKeepsTheRest(t *testing.T) {
	const body, head = "Steps.\n", "---\nname: a\n# kept\ndescription: About.\n"
	for before, want := range map[string]string{
		"\ufeff" + head + "---\n" + body: head,
		"\n" + head + "---\n" + body:     head,
		body:                             "name: a\ndescription: Steps.\n",
		"---\nname: 12\ndescription: Use when: x\nplatforms: linux, macos\n---\n" + body:     "name: \"12\"\ndescription: \"Use when: x\"\nplatforms: [linux, macos]\n",
		"---\nname: b\nname: a\ndescription: See #4\n---\n" + body:                           "---\nname: a\ndescription: \"See #4\"\n",
		head + "requires_tools: terminal\n---\n" + body:                                      head + "metadata:\n  hermes:\n    requires_tools: [terminal]\n",
		head + "requires_tools:\n- terminal\nmetadata:\n  on: 2026-01-02\n---\n" + body:      "metadata:\n  hermes:\n    requires_tools: [terminal]\n  on: \"2026-01-02\"\n",
		head + "metadata: {hermes: {requires_tools: a}}\nrequires_toolsets: b\n---\n" + body: "{hermes: {requires_toolsets: [b], requires_tools: [a]}}",
	} {
		home := newHome(t, map[string]string{"skills/a/SKILL.md": before})
		w := skills.Writer{Home: home}
		repair, err := w.PlanFix(t.Context(), "a")
		if err != nil {
			t.Fatal(err)
		}
		done, err := w.Fix(t.Context(), repair)
		if got := contentOf(
			t,
			home,
			"a/SKILL.md",
		); err != nil || len(done.Warnings) > 0 || !strings.Contains(got, want) ||
			!strings.HasSuffix(got, body) {
			t.Errorf("%q became %q: %v, %v", before, got, done.Warnings, err)
		}
	}
}

func TestAnUndoDoesNotTakeAnArchivedSkillsPlace(t *testing.T) {
	home := newHome(t, map[string]string{"skills/ops/a/SKILL.md": skillFile("a"), "skills/ops/a/references/r.md": "kept"})
	w, ctx, ok := skills.Writer{Home: home}, t.Context(), outcomeIs(t, "")
	ok(w.RemoveFile(ctx, "a", "references/r.md"))
	if _, err := skills.Curate(ctx, home, skills.Archive, "a"); err != nil {
		t.Fatal(err)
	}
	outcomeIs(t, store.Conflict)(w.Undo(ctx))
	if _, err := skills.Curate(ctx, home, skills.Restore, "a"); err != nil {
		t.Fatal(err)
	}
	ok(w.Undo(ctx))
	if got := contentOf(t, home, "ops/a/references/r.md"); got != "kept" {
		t.Errorf("the file came back as %q", got)
	}
}
