package codex_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/agent/codex"
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
	"cairn/store/storetest"
)

// newProject returns a home in ~/.codex whose project is ~/p/sub. Files start from ~, for which ~ stands in their text.
func newProject(t *testing.T, files map[string]string) store.Home {
	t.Helper()
	user := store.ResolveSymlinks(storetest.Isolate(t))
	for name, text := range files {
		storetest.Write(t, filepath.Join(user, name), strings.ReplaceAll(text, "~", user))
	}
	return store.Home{Dir: filepath.Join(user, ".codex"), Agent: codex.Agent{}, Project: filepath.Join(user, "p/sub"), Sealed: true}
}

func promptOf(home store.Home) (text string, blocks []agent.Block) {
	p := codex.Agent{}.Prompt(home, agent.PromptInput{Skills: func() agent.Block { return agent.Block{Name: agent.Skills} }})
	return p.Text(), p.Blocks
}

const (
	configPath = ".codex/config.toml"
	memoriesOn = "[features]\nmemories = true\n"
)

func TestPrompt(t *testing.T) {
	global := func(text string) string {
		return "# AGENTS.md instructions\n\n<INSTRUCTIONS>\n" + text + "\n</INSTRUCTIONS>"
	}
	project := func(text string) string { return strings.Replace(global(text), "\n", " for ~/p/sub\n", 1) }
	summary := func(text string) string {
		return "========= MEMORY_SUMMARY BEGINS =========\n" + text + "\n========= MEMORY_SUMMARY ENDS ========="
	}
	a, git := strings.Repeat, "p/.git/HEAD"
	const root, sub, v1, v2 = "p/AGENTS.md", "p/sub/AGENTS.md", ".codex/memories/memory_summary.md", ".codex/memories_v2/memory_summary.md"
	const trust = "[projects.\"~/p\"]\ntrust_level = "
	for name, c := range map[string]struct {
		files  map[string]string
		want   string
		faulty bool
	}{
		"nothing":              {files: map[string]string{git: ""}},
		"a global file is all": {files: map[string]string{".codex/AGENTS.md": " " + a("g", 40004) + "\n"}, want: global(a("g", 40004))},
		"empty overrides": {
			files: map[string]string{
				git: "", ".codex/AGENTS.override.md": "\n", ".codex/AGENTS.md": "g", "p/AGENTS.override.md": "", root: "r", sub: "s\n",
			},
			want: project("g\n\n--- project-doc ---\n\ns\n"),
		},
		"outside git":      {files: map[string]string{root: "r", sub: "s"}, want: project("s")},
		"other root marks": {files: map[string]string{configPath: `project_root_markers = ["AGENTS.md"]`, root: "r"}, want: project("r")},
		"just fits":        {files: map[string]string{sub: a("x", 32768)}, want: project(a("x", 32768))},
		"one byte over":    {files: map[string]string{sub: a("x", 32769)}, want: project(a("x", 32768)), faulty: true},
		"cut in a letter":  {files: map[string]string{sub: a("字", 11000)}, want: project(a("字", 10922) + "\ufffd"), faulty: true},
		"the nearest loses": {
			files: map[string]string{git: "", root: a("x", 32760), sub: "0123456789abc"},
			want:  project(a("x", 32760) + "\n\n01234567"), faulty: true,
		},
		"no CLAUDE.md": {files: map[string]string{"p/sub/CLAUDE.md": "c"}},
		"fallbacks": {
			files: map[string]string{
				git: "", configPath: "\ufeffproject_doc_fallback_filenames = ['sub/CLAUDE.md', 'CLAUDE.md']\r\n",
				"p/CLAUDE.md": "c", sub: "s", "p/sub/CLAUDE.md": "no",
			},
			want: project("c\n\ns"),
		},
		"untrusted": {
			files: map[string]string{git: "", configPath: trust + `"untrusted"`, ".codex/AGENTS.md": "g", root: "r"},
			want:  global("g"),
		},
		"a trusted project's settings": {
			files: map[string]string{git: "", configPath: trust + `"trusted"`, "p/" + configPath: "project_doc_max_bytes = 2", root: "abc"},
			want:  project("ab"), faulty: true,
		},
		"a project cannot trust itself": {
			files: map[string]string{git: "", "p/" + configPath: "project_doc_max_bytes = 2\n" + trust + `"trusted"`, root: "abc"},
			want:  project("abc"),
		},
		"memories are off": {files: map[string]string{v1: "m"}},
		"the old folder":   {files: map[string]string{configPath: memoriesOn, v1: " one\n", v2: "two"}, want: summary("one")},
		"a forced version": {
			files: map[string]string{configPath: memoriesOn + "[memories]\nversion = 'v2'", v1: "one", v2: "two"},
			want:  summary("two"),
		},
		"a summary fits": {files: map[string]string{configPath: memoriesOn, v2: a("m", 10000) + "\n"}, want: summary(a("m", 10000))},
		"a summary loses its middle": {
			files: map[string]string{configPath: memoriesOn, v2: a("字", 3335)},
			want:  summary(a("字", 1666) + "…2 tokens truncated…" + a("字", 1666)), faulty: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := newProject(t, c.files)
			got, blocks := promptOf(home)
			if diff := cmp.Diff(strings.Replace(c.want, "~", filepath.Dir(home.Dir), 1), got); diff != "" {
				t.Error(diff)
			}
			if faulty := slices.ContainsFunc(blocks, func(b agent.Block) bool { return b.Faulty }); faulty != c.faulty {
				t.Errorf("faulty is %v", faulty)
			}
		})
	}
}

func TestRecordedPrompts(t *testing.T) {
	recorded := storetest.AgentFixture(t, "codex")
	var expected struct {
		Starts []struct {
			Cwd          string
			Summary      string `json:"memory_summary"`
			Instructions string `json:"agents_md_block"`
		} `json:"next_session"`
	}
	if err := json.Unmarshal(recorded.JSON, &expected); err != nil {
		t.Fatal(err)
	}
	for _, want := range expected.Starts {
		text, blocks := promptOf(store.Home{Dir: recorded.Path(".codex"), Agent: codex.Agent{}, Project: want.Cwd})
		if blocks[0].Text != want.Summary || !strings.HasSuffix(text, "\n\n"+want.Instructions) {
			t.Errorf("in %s the prompt is %q", want.Cwd, text)
		}
	}
}

func TestDiffWithARecordedPrompt(t *testing.T) {
	home := newProject(t, map[string]string{".codex/AGENTS.md": "- tea\n- jam\n", "p/sub/AGENTS.md": "- tabs\n"})
	stored, _ := promptOf(home)
	stored = strings.Replace(stored, "- tea", "These replace all previously provided AGENTS.md instructions.\n\n- tea", 1)
	storetest.Write(t, home.Path("AGENTS.md"), "- tea\n- tabs\n")
	_, blocks := promptOf(home)
	added, removed := codex.Agent{}.DiffBlock(
		blocks,
		slices.IndexFunc(blocks, func(b agent.Block) bool { return b.Name == agent.User }),
		stored,
	)
	if _, project := (codex.Agent{}).SplitPrompt(stored); !slices.Equal(added, []string{"- tabs"}) ||
		!slices.Equal(removed, []string{"- jam"}) || project != "- tabs\n" {
		t.Errorf("added %q, removed %q, and the project had %q", added, removed, project)
	}
}

func TestMemoryFiles(t *testing.T) {
	home := newProject(t, map[string]string{
		configPath: "project_doc_max_bytes = 8\n" + memoriesOn, ".codex/AGENTS.md": "old", ".codex/AGENTS.override.md": "g",
		".codex/memories/memory_summary.md": "s", ".codex/memories/MEMORY.md": "m", ".codex/memories/raw_memories.md": "r",
		".codex/memories/extensions/ad_hoc/notes/n.md": "n", "p/.git/HEAD": "", "p/AGENTS.md": "- a\n", "p/sub/AGENTS.md": "- b\n- c\n",
	})
	var got []string
	for _, spec := range (codex.Agent{}).Memory(home) {
		name, _ := filepath.Rel(filepath.Dir(home.Dir), spec.Path)
		for mark, on := range map[string]bool{" generated": spec.Generated, " default": spec.Default} {
			if on {
				name += mark
			}
		}
		got = append(got, strings.TrimSpace(filepath.ToSlash(name)+" "+string(spec.Loading)))
	}
	if diff := cmp.Diff([]string{
		".codex/memories/memory_summary.md generated", ".codex/AGENTS.override.md default", "p/AGENTS.md", "p/sub/AGENTS.md",
		".codex/memories/MEMORY.md generated on_demand", ".codex/memories/extensions/ad_hoc/notes/n.md on_demand", ".codex/AGENTS.md never",
	}, got); diff != "" {
		t.Error(diff)
	}
	file, err := memory.New(home).Read("AGENTS.md")
	if err != nil || !file.Cut || file.Gap != (memory.Gap{First: 2, Last: 2}) {
		t.Errorf("the nearest file is %+v, %v; want its second line cut", file, err)
	}
}

func TestChecks(t *testing.T) {
	home := newProject(t, map[string]string{
		configPath: memoriesOn, "p/sub/" + configPath: "", ".codex/memories/.keep": "", ".codex/memories_v2/memory_summary.md": "s",
		".codex/" + file("t"): jsonl(9, meta("t", base("gone", 9))), ".codex/" + file("u") + ".zst": "not zstd",
	})
	check := func(want ...string) {
		t.Helper()
		r := &checkup.Report{Home: home}
		codex.Agent{}.CheckHome(r)
		for _, text := range want {
			if !slices.ContainsFunc(
				r.Findings,
				func(f *checkup.Finding) bool { return f.Status != store.StatusOK && strings.Contains(f.Message, text) },
			) {
				t.Errorf("no finding says %q", text)
			}
		}
	}
	check("until the project is trusted", "not the summary in memories_v2/", "earlier turns are lost: t", "cannot be read: u")
	storetest.Write(t, home.Path("config.toml"), "model = 'a'\nproject_doc_max_bytes = 'many'\n")
	check("line 2 ")
	for config, want := range map[string]string{
		"profile = 'work'\n[profiles.work]\n":    "the key profile is no longer supported",
		"[features]\nmemories = 'true'\n":        "true or false",
		"[memories]\nversion = 'v3'\n":           `"v1" or "v2"`,
		"[projects.'/a']\ntrust_level = 'yes'\n": "each trust_level",
	} {
		storetest.Write(t, home.Path("config.toml"), config)
		check("will not start", want)
	}
}

func TestHome(t *testing.T) {
	home := newProject(t, map[string]string{configPath: "", "p/.git/HEAD": "", "p/" + configPath: "", "other/session_index.jsonl": ""})
	a, user := codex.Agent{}, filepath.Dir(home.Dir)
	for dir, want := range map[string]bool{".codex": true, "other": true, "p/.codex": false, "p": false, "missing": false} {
		if err := a.Recognize(filepath.Join(user, dir)); (err == nil) != want {
			t.Errorf("Recognize(%s) = %v", dir, err)
		}
	}
	t.Setenv("CODEX_HOME", filepath.Join(user, "other"))
	other, err := a.Locate("")
	if err != nil || other.Dir != os.Getenv("CODEX_HOME") {
		t.Fatalf("Locate = %v, %v", other, err)
	}
	argv, env, _ := a.Resume(other, agent.Session{ID: "t"})
	if got := strings.Join(slices.Concat(env, argv), " "); got != "CODEX_HOME="+other.Dir+" codex resume t" {
		t.Errorf("the command is %s", got)
	}
	if _, _, err := a.Resume(other, agent.Session{ID: "t", Archived: true}); !strings.Contains(store.Explain(err).Hint, "codex unarchive t") {
		t.Errorf("resuming an archived thread: %v", err)
	}
}
