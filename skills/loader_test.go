package skills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"cairn/skills"
	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/agent/codex"
	"cairn/store/agent/openclaw"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// userHome writes files into a new user's folder, and returns the agent's home there, for a session in src/shop/api.
func userHome(t *testing.T, owner store.Agent, files map[string]string) (home store.Home, user string) {
	t.Helper()
	user = storetest.Isolate(t)
	storetest.Write(t, filepath.Join(user, "src/shop/.git/HEAD"), "")
	for name, text := range files {
		storetest.Write(t, filepath.Join(user, name), strings.ReplaceAll(text, "$USER", user))
	}
	return store.Home{Dir: filepath.Join(user, "."+owner.ID()), Agent: owner, Project: filepath.Join(user, "src/shop/api")}, user
}

func manifestWith(fields ...string) string {
	return "---\ndescription: Does it\n" + strings.Join(append(fields, "---\nSteps.\n"), "\n")
}

func loadAll(t *testing.T, home store.Home) (*skills.Catalog, []skills.Skill) {
	t.Helper()
	catalog, err := skills.Load(t.Context(), home, skills.Options{})
	if err != nil {
		t.Fatal(err)
	}
	list, _ := catalog.List(true, skills.ByName)
	return catalog, list.Skills
}

// hiddenFiles gives the cause of each skill that is not listed, by its path from the user's folder.
func hiddenFiles(all []skills.Skill, user string) map[string]string {
	causes := map[string]string{}
	for _, s := range all {
		if s.Hidden != "" {
			causes[strings.TrimPrefix(filepath.Join(s.Root, s.Path), user+"/")] = s.HiddenCause
		}
	}
	return causes
}

func TestRecordedHomesListTheSkillsThatWereSent(t *testing.T) {
	for name, owner := range map[string]store.Agent{"claude-code": claude.Agent{}, "codex": codex.Agent{}} {
		t.Run(name, func(t *testing.T) {
			r := storetest.AgentFixture(t, name)
			wantUses, notListed := map[string]int{}, map[string]string{}
			for _, session := range r.Sessions {
				for skill, n := range session.SkillUses {
					wantUses[skill] += n
				}
			}
			for _, start := range r.NextSession {
				home := store.Home{Dir: r.Path("." + owner.ID()), Agent: owner, Project: start.Cwd}
				catalog, _ := loadAll(t, home)
				db := sessions.Open(home)
				list, _ := catalog.WithHistory(t.Context(), db).List(true, skills.ByName)
				if err := db.Close(); err != nil || len(list.Warnings) > 0 {
					t.Fatal(err, list.Warnings)
				}
				got, uses := start.Skills[:0:0], map[string]int{}
				for _, s := range list.Skills {
					if s.Uses > 0 {
						uses[s.Name] += s.Uses
					}
					if file := filepath.Join(s.Root, s.Path); s.Hidden != "" {
						notListed[file] = s.HiddenCause
					} else if s.Origin != skills.Bundled {
						_, description, _ := strings.Cut(strings.Split(s.IndexLine, " (file: ")[0], ": ")
						got = append(got, struct{ Name, Description, Path string }{s.Name, description, file})
					}
				}
				if diff := cmp.Diff(start.Skills, got) + cmp.Diff(wantUses, uses); diff != "" {
					t.Errorf("in %s:\n%s", start.Cwd, diff)
				}
			}
			if diff := cmp.Diff(r.SkillsNotListed, notListed); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestClaudeCodeListsSkillsThenCommandsThenPlugins(t *testing.T) {
	home, user := userHome(t, claude.Agent{}, map[string]string{
		".claude/skills/Beta/SKILL.md":       manifestWith("name: other", "when_to_use: |\n  on <days>\n  off"),
		".claude/skills/alpha/SKILL.md":      "# A heading\nSteps.\n",
		".claude/skills/alpha/in/SKILL.md":   manifestWith(),
		".claude/skills/colon/SKILL.md":      "\ufeff---\r\ndescription: Use when: stuck\r\n---\r\nSteps.\r\n",
		".claude/skills/bare/SKILL.md":       manifestWith(),
		".claude/skills/back/SKILL.md":       manifestWith("user-invocable: false"),
		".claude/skills/off/SKILL.md":        manifestWith(),
		".claude/skills/typed/SKILL.md":      manifestWith(),
		".claude/skills/manual/SKILL.md":     manifestWith("disable-model-invocation: true"),
		".claude/skills/go/SKILL.md":         manifestWith(`paths: ["*.go"]`),
		".claude/skills/ops/nested/SKILL.md": manifestWith(),
		".claude/skills/lower/skill.md":      manifestWith(),
		".claude/commands/git/sync.md":       "Sync the branch\n",
		".claude/commands/alpha.md":          manifestWith(),
		".agents/skills/shared/SKILL.md":     manifestWith(),
		".claude/settings.json": `{"skillOverrides": {"bare": "name-only", "back": "off", "typed": "user-invocable-only"},
			"enabledPlugins": {"kit@m": true, "idle@m": false}}`,
		".claude/plugins/installed_plugins.json": `{"plugins": {"kit@m": [{"installPath": "$USER/kit"}],
			"idle@m": [{"installPath": "$USER/idle"}]}}`,

		"kit/skills/lint/SKILL.md":                  manifestWith(),
		"idle/skills/wait/SKILL.md":                 manifestWith(),
		"src/.claude/skills/above/SKILL.md":         manifestWith(),
		"src/shop/.claude/settings.local.json":      `{"skillOverrides": {"off": "off", "back": "on"}}`,
		"src/shop/.claude/skills/alpha/SKILL.md":    manifestWith(),
		"src/shop/.claude/skills/near/SKILL.md":     manifestWith(),
		"src/shop/api/.claude/skills/near/SKILL.md": "The nearest\n",
	})
	catalog, all := loadAll(t, home)
	want := `The following skills are available for use with the Skill tool:

- alpha: A heading
- back: Does it
- bare
- Beta (other): Does it - on &lt;days&gt; off
- colon: Use when: stuck
- near: The nearest
- git:sync: Sync the branch
- kit:lint: Does it`
	hidden := map[string]string{
		".claude/skills/off/SKILL.md":            "disabled",
		".claude/skills/typed/SKILL.md":          "manual only",
		".claude/skills/manual/SKILL.md":         "manual only",
		".claude/skills/go/SKILL.md":             "on demand",
		".claude/skills/ops/nested/SKILL.md":     "too deep",
		".claude/skills/lower/skill.md":          "broken",
		".claude/commands/alpha.md":              "shadowed",
		"src/shop/.claude/skills/alpha/SKILL.md": "shadowed",
		"src/shop/.claude/skills/near/SKILL.md":  "shadowed",
	}
	if diff := cmp.Diff(want, catalog.Index()) + cmp.Diff(hidden, hiddenFiles(all, user)); diff != "" {
		t.Error(diff)
	}
}

func TestClaudeCodeKeepsEveryNameAndTheDescriptionsOfUsedSkills(t *testing.T) {
	files := map[string]string{".claude.json": `{"skillUsage": {"s199": {"usageCount": 1, "lastUsedAt": 1}}}`}
	for i := range 200 {
		files[fmt.Sprintf(".claude/skills/s%03d/SKILL.md", i)] = "---\ndescription: " + strings.Repeat("d", 200) + "\n---\nSteps.\n"
	}
	home, _ := userHome(t, claude.Agent{}, files)
	catalog, all := loadAll(t, home)
	if kept := strings.Count(catalog.Index(), ": d"); kept != 109 || catalog.Indexed() != 200 {
		t.Errorf("%d names and %d descriptions, want 200 and 109", catalog.Indexed(), kept)
	}
	if all[198].IndexLine != "- s198" || len(all[198].Warnings) != 1 || all[199].IndexLine == "- s199" {
		t.Errorf("the last two are %+v", all[198:])
	}
}

func TestAFileThatTheAgentMisreadsIsNotShownAsRead(t *testing.T) {
	wide := func(order unicode.Endianness, text string) string {
		text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
	for _, c := range []struct {
		owner                store.Agent
		file, settings, read string
	}{
		{claude.Agent{}, "settings.json", wide(unicode.BigEndian, `{"skillOverrides":{"crlf":"off"}}`), "crlf"},
		{codex.Agent{}, "config.toml", wide(unicode.LittleEndian, "skills.config = [{name='crlf',enabled=false}]"), "crlf"},
		{openclaw.Agent{}, "openclaw.json", wide(unicode.LittleEndian, "{skills:{entries:{crlf:{enabled:false}}}}"), "cr crlf"},
	} {
		t.Run(c.owner.ID(), func(t *testing.T) {
			t.Setenv("PATH", "") // so that no installed OpenClaw adds its skills
			dir := "." + c.owner.ID() + "/"
			home, _ := userHome(t, c.owner, map[string]string{
				dir + c.file:                 c.settings,
				dir + "skills/cr/SKILL.md":   strings.ReplaceAll(manifestWith(), "\n", "\r"),
				dir + "skills/crlf/SKILL.md": strings.ReplaceAll(manifestWith(), "\n", "\r\n"),
				dir + "skills/wide/SKILL.md": wide(unicode.LittleEndian, manifestWith()),
			})
			catalog, all := loadAll(t, home)
			var read []string
			for _, s := range all {
				if s.Description == "Does it" && s.Hidden == "" {
					read = append(read, s.Name)
				} else if len(s.Warnings) == 0 {
					t.Errorf("nothing says what is wrong with %s", s.Name)
				}
			}
			list, _ := catalog.List(true, skills.ByName)
			if strings.Join(read, " ") != c.read || !strings.Contains(fmt.Sprint(list.Warnings), c.file) {
				t.Errorf("%q are read, with the warnings %q", read, list.Warnings)
			}
		})
	}
}

func TestCodexListsNamesakesFromEveryRoot(t *testing.T) {
	home, user := userHome(t, codex.Agent{}, map[string]string{
		".codex/skills/.system/zeta/SKILL.md":     manifestWith(),
		".codex/skills/.hidden/SKILL.md":          manifestWith(),
		".codex/skills/dup/SKILL.md":              manifestWith(),
		".agents/skills/ops/x/SKILL.md":           manifestWith("name: dup", "disable-model-invocation: true"),
		".agents/skills/bare/SKILL.md":            "---\nname: bare\n---\nSteps.\n",
		".agents/skills/mark/SKILL.md":            "\ufeff" + manifestWith(),
		".agents/skills/named/SKILL.md":           manifestWith(),
		".agents/skills/typed/SKILL.md":           manifestWith(),
		".agents/skills/typed/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
		".claude/skills/other/SKILL.md":           manifestWith(),
		"src/shop/.agents/skills/dup/SKILL.md":    manifestWith(),
		"src/shop/.codex/skills/off/SKILL.md":     manifestWith(),
		".codex/config.toml": "[[skills.config]]\nname = \"named\"\nenabled = false\n" +
			"[[skills.config]]\npath = \"~/src/shop/.codex/skills/off/SKILL.md\"\nenabled = false\n",
	})
	catalog, all := loadAll(t, home)
	_, got, _ := strings.Cut(strings.ReplaceAll(catalog.Index(), store.ResolveSymlinks(user), "~"), "### Skill roots\n")
	want := "- `r0` = `~/.codex/skills`\n- `r1` = `~/.agents/skills`\n" +
		"- `r2` = `~/.codex/skills/.system`\n- `r3` = `~/src/shop/.agents/skills`\n" +
		`### Available skills
- zeta: (file: r2/zeta/SKILL.md)
- dup: (file: r3/dup/SKILL.md)
- dup: (file: r1/ops/x/SKILL.md)
- dup: (file: r0/dup/SKILL.md)
</skills_instructions>`
	hidden := map[string]string{
		".agents/skills/bare/SKILL.md": "broken", ".agents/skills/mark/SKILL.md": "broken", ".agents/skills/named/SKILL.md": "disabled",
		".agents/skills/typed/SKILL.md": "manual only", "src/shop/.codex/skills/off/SKILL.md": "disabled",
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(hidden, hiddenFiles(all, user)); diff != "" {
		t.Error(diff)
	}
}

func TestCodexListsThePlugInsThatAreEnabled(t *testing.T) {
	const cache, manifest = ".codex/plugins/cache/", "/.codex-plugin/plugin.json"
	home, user := userHome(t, codex.Agent{}, map[string]string{
		cache + "shop/two/1.9.0" + manifest:             `{"name":"two"}`,
		cache + "shop/two/1.9.0/skills/old/SKILL.md":    manifestWith(),
		cache + "shop/two/1.10.0" + manifest:            `{"name":"two"}`,
		cache + "shop/two/1.10.0/skills/a/SKILL.md":     manifestWith(),
		cache + "shop/two/1.10.0/skills/b/SKILL.md":     manifestWith(),
		cache + "shop/one/local" + manifest:             `{"name":"first","skills":["./more","../../two"]}`,
		cache + "shop/one/local/more/c/SKILL.md":        manifestWith(),
		cache + "shop/one/local/skills/d/SKILL.md":      manifestWith(),
		cache + "shop/one/main" + manifest:              `{}`,
		cache + "shop/off/local" + manifest:             `{}`,
		cache + "shop/off/local/skills/e/SKILL.md":      manifestWith(),
		cache + "shop/bare/local/skills/f/SKILL.md":     manifestWith(),
		".agents/skills/kit/.claude-plugin/plugin.json": `{"name":"tools"}`,
		".agents/skills/kit/skills/g/SKILL.md":          manifestWith(),
		".codex/config.toml": `[plugins]
"two@shop" = {enabled = true}
"one@shop" = {}
"off@shop" = {enabled = false}
"bare@shop" = {}
"gone@shop" = {}`,
	})
	catalog, _ := loadAll(t, home)
	_, got, _ := strings.Cut(strings.ReplaceAll(catalog.Index(), store.ResolveSymlinks(user), "~"), "### Skill roots\n")
	want := "- `r0` = `~/.agents/skills`\n- `r1` = `~/.codex/plugins/cache/shop`\n- `r2` = `~/.codex/plugins/cache/shop/two/1.10.0/skills`\n" +
		`### Available skills
- first:c: (file: r1/one/local/more/c/SKILL.md)
- tools:g: (file: r0/kit/skills/g/SKILL.md)
- two:a: (file: r2/a/SKILL.md)
- two:b: (file: r2/b/SKILL.md)
</skills_instructions>`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	curate(t, home, skills.Disable, "two:a")
	if config := storetest.Read(t, home.Path("config.toml")); !strings.Contains(config, `name = "two:a"`) {
		t.Errorf("the skill would be back with the plug-in's next version:\n%s", config)
	}
}

func TestCodexShortensDescriptionsBeforeItLeavesOutSkills(t *testing.T) {
	for budget, want := range map[int][]string{
		20: {"- a: Does it (file: r0/a/SKILL.md)", "- b: Does it (file: r0/b/SKILL.md)"},
		16: {"- a: Does (file: r0/a/SKILL.md)", "- b: Does (file: r0/b/SKILL.md)"},
		10: {"- a: (file: r0/a/SKILL.md)", ""},
	} {
		home, _ := userHome(t, codex.Agent{}, map[string]string{
			".codex/skills/a/SKILL.md": manifestWith(), ".codex/skills/b/SKILL.md": manifestWith(),
			".codex/config.toml": fmt.Sprintf("features.omit_skill_descriptions = false\nskills.max_context_tokens = %d\n", budget),
		})
		if _, all := loadAll(t, home); !slices.Equal([]string{all[0].IndexLine, all[1].IndexLine}, want) {
			t.Errorf("with %d tokens: %q and %q", budget, all[0].IndexLine, all[1].IndexLine)
		}
	}
}

func curate(t *testing.T, home store.Home, measure skills.Measure, name string) skills.Curation {
	t.Helper()
	done, err := skills.Curate(t.Context(), home, measure, name)
	if err != nil {
		t.Fatal(err)
	}
	return done
}

func TestASwitchChangesOneSettingAndCopiesNoKey(t *testing.T) {
	for _, c := range []struct {
		owner               store.Agent
		file, before, after string
	}{
		{
			claude.Agent{},
			"settings.json", "\ufeff{\r\n\t\"env\": {\"KEY\": \"hunter2\"}\r\n}",
			"\ufeff{\r\n\t\"env\": {\"KEY\": \"hunter2\"},\r\n\t\"skillOverrides\": {\r\n\t\t\"a\": \"off\"\r\n\t}\r\n}",
		},
		{claude.Agent{}, "settings.json", `{"k":"hunter2","skillOverrides":{"a":"name-only"}}`, `{"k":"hunter2","skillOverrides":{"a":"off"}}`},
		{
			codex.Agent{},
			"config.toml", "key = 'hunter2' # mine\n",
			"key = 'hunter2' # mine\n\n[[skills.config]]\npath = \"$USER/.codex/skills/a/SKILL.md\"\nenabled = false\n",
		},
	} {
		own := "." + c.owner.ID() + "/"
		home, user := userHome(t, c.owner, map[string]string{own + c.file: c.before, own + "skills/a/SKILL.md": manifestWith()})
		w, after := skills.Writer{Home: home}, strings.ReplaceAll(c.after, "$USER", user)
		holds := func(step, want string, err error) {
			t.Helper()
			if got := storetest.Read(t, home.Path(c.file)); err != nil || got != want {
				t.Fatalf("after %s: %q, %v; want %q", step, got, err, want)
			}
		}
		if done := curate(t, home, skills.Disable, "a"); !done.Skill.Disabled() || done.Saved <= 0 {
			t.Errorf("disabling gave %+v", done)
		}
		holds("disable", after, nil)
		_, err := w.Undo(t.Context())
		holds("undo", c.before, err)
		_, err = w.Redo(t.Context())
		holds("redo", after, err)
		if curate(t, home, skills.Enable, "a").Skill.Hidden != "" {
			t.Error("the skill is still hidden")
		}
		for file := range storetest.Digest(t, home.Own()) {
			if strings.Contains(storetest.Read(t, home.Own(file)), "hunter2") {
				t.Errorf("%s holds the key", file)
			}
		}
	}
}

func TestEnablingAfterDisablingRemovesTheFileThatItMade(t *testing.T) {
	home, user := userHome(t, claude.Agent{}, map[string]string{".claude/skills/a/SKILL.md": manifestWith()})
	before := storetest.Digest(t, home.Dir)
	curate(t, home, skills.Disable, "a")
	curate(t, home, skills.Enable, "a")
	if diff := cmp.Diff(before, storetest.Digest(t, filepath.Join(user, ".claude"))); diff != "" {
		t.Error(diff)
	}
}

func TestAProjectsSkillIsTurnedOffInThatProjectAlone(t *testing.T) {
	home, user := userHome(t, claude.Agent{}, map[string]string{
		".claude/settings.json": "{}", "src/shop/.claude/skills/a/SKILL.md": manifestWith(),
	})
	before := storetest.Digest(t, filepath.Join(user, "src"))
	if done := curate(t, home, skills.Disable, "a"); !done.Skill.Disabled() || storetest.Read(t, home.Path("settings.json")) != "{}" {
		t.Errorf("got %+v, and the user's settings hold %s", done, storetest.Read(t, home.Path("settings.json")))
	}
	if local := storetest.Read(t, filepath.Join(user, "src/shop/.claude/settings.local.json")); !strings.Contains(local, `"a": "off"`) {
		t.Errorf("the project's settings hold %s", local)
	}
	curate(t, home, skills.Enable, "a")
	if diff := cmp.Diff(before, storetest.Digest(t, filepath.Join(user, "src"))); diff != "" {
		t.Error(diff)
	}
}

func TestEnablingWorksInTheDecidingFileOrSaysWhyNot(t *testing.T) {
	const local, off = "src/shop/.claude/settings.local.json", `{"skillOverrides": {"a": "off", "b": "off"}}`
	home, user := userHome(t, claude.Agent{}, map[string]string{
		".claude/settings.json": off, local: off, ".claude/skills/a/SKILL.md": manifestWith(),
		"src/shop/.claude/skills/a/SKILL.md": manifestWith(), ".claude/skills/b/SKILL.md": manifestWith("disable-model-invocation: true"),
	})
	if done := curate(t, home, skills.Enable, "a"); done.Skill.Hidden != "" || storetest.Read(t, home.Path("settings.json")) != off {
		t.Errorf("got %+v, with %s", done, storetest.Read(t, filepath.Join(user, local)))
	}
	if warnings := curate(
		t,
		home,
		skills.Enable,
		"b",
	).Warnings; len(warnings) != 1 ||
		!strings.Contains(warnings[0], "disable-model-invocation") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestSettingsThatDoNotParseAreLeftAlone(t *testing.T) {
	for file, text := range map[string]string{".claude/settings.json": "{\n\"a\": 1,\n}", ".codex/config.toml": "a = 1\n\nb = hunter2\n"} {
		var owner store.Agent = claude.Agent{}
		if strings.HasSuffix(file, ".toml") {
			owner = codex.Agent{}
		}
		home, user := userHome(t, owner, map[string]string{file: text, filepath.Dir(file) + "/skills/a/SKILL.md": manifestWith()})
		_, err := skills.Curate(t.Context(), home, skills.Disable, "a")
		if !store.Is(err, store.Damaged) || !strings.Contains(err.Error(), "line 3: ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", file, err)
		}
		if storetest.Read(t, filepath.Join(user, file)) != text {
			t.Errorf("%s was changed", file)
		}
	}
}

func TestSkillsOutsideTheHomeAreChangedAndBroughtBack(t *testing.T) {
	home, user := userHome(t, claude.Agent{}, map[string]string{
		"src/shop/.claude/skills/a/SKILL.md": manifestWith(), "src/shop/.claude/skills/a/notes.md": "Notes",
		"src/shop/.claude/commands/one.md": "Steps.\n", "src/shop/.claude/commands/two.md": "Steps.\n",
	})
	project, ctx, w := filepath.Join(user, "src"), t.Context(), skills.Writer{Home: home}
	before := storetest.Digest(t, project)
	for _, name := range []string{"a", "two"} {
		if done, err := w.Patch(ctx, name, skills.Replacement{Old: "Steps", New: "More"}); err != nil || done.Skill.Name != name {
			t.Fatal(done, err)
		}
		if _, err := w.Delete(ctx, name); err != nil {
			t.Fatal(err)
		}
	}
	if _, all := loadAll(t, home); len(all) != 1 || all[0].Name != "one" {
		t.Fatalf("left: %+v", all)
	}
	elsewhere := w
	elsewhere.Home.Project = t.TempDir()
	if _, err := elsewhere.Undo(ctx); !store.Is(err, store.BadArguments) {
		t.Errorf("an undo from another project gave %v", err)
	}
	for _, name := range []string{"two", "two", "a", "a"} {
		if done, err := w.Undo(ctx); err != nil || done.Skill.Name != name {
			t.Fatal(done, err)
		}
	}
	if diff := cmp.Diff(before, storetest.Digest(t, project)); diff != "" {
		t.Error(diff)
	}
}

func TestWritesFollowTheAgentsOwnRules(t *testing.T) {
	ctx := t.Context()
	home, _ := userHome(t, claude.Agent{}, nil)
	long := "---\ndescription: " + strings.Repeat("d", 1200) + "\nplatforms: [plan9]\n---\nSteps.\n"
	if done, err := (skills.Writer{Home: home}).Create(
		ctx,
		"a",
		"ops",
		long,
	); err != nil || done.Skill.Path != "a/SKILL.md" ||
		done.Skill.Hidden != "" {
		t.Errorf("got %+v, %v", done, err)
	}
	if _, err := skills.Curate(
		ctx,
		home,
		skills.Archive,
		"a",
	); !store.Is(err, store.Unsupported) ||
		!strings.Contains(err.Error(), "Claude Code") {
		t.Errorf("archiving gave %v", err)
	}

	home, _ = userHome(
		t,
		codex.Agent{},
		map[string]string{".codex/skills/.system/s/SKILL.md": manifestWith(), ".codex/skills/m/SKILL.md": "\ufeffSteps.\n"},
	)
	w := skills.Writer{Home: home}
	if _, err := w.Create(ctx, "a", "", "Steps.\n"); !store.Is(err, store.BadArguments) {
		t.Errorf("a skill that Codex cannot load gave %v", err)
	}
	if _, err := w.Delete(ctx, "s"); !store.Is(err, store.ReadOnly) {
		t.Errorf("deleting a bundled skill gave %v", err)
	}
	repair, err := w.PlanFix(ctx, "m")
	if done, fixErr := w.Fix(ctx, repair); err != nil || fixErr != nil || done.Skill.Hidden != "" {
		t.Errorf("the fix gave %+v, %v, %v", done, err, fixErr)
	}
	if entries, _ := os.ReadDir(home.Dir); len(entries) != 1 {
		t.Errorf("the home holds %v", entries)
	}
}
