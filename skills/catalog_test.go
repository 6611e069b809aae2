package skills_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/skills"
	"cairn/store"
	"cairn/store/storetest"
)

// noKeys keeps the variables of whoever runs the tests from making toolsets available.
const noKeys = "FIRECRAWL_API_KEY=\nFIRECRAWL_API_URL=\nEXA_API_KEY=\nPARALLEL_API_KEY=\nTAVILY_API_KEY=\nBRAVE_SEARCH_API_KEY=\nSEARXNG_URL=\n"

func newHome(tb testing.TB, files map[string]string) store.Home {
	tb.Helper()
	home := storetest.Home(tb, files)
	storetest.Write(tb, home.Path(".env"), noKeys+files[".env"])
	return home
}

func skillFile(name string, fields ...string) string {
	return fmt.Sprintf("---\nname: %q\ndescription: About %s.\n%s\n---\nSteps.\n", name, name, strings.Join(fields, "\n"))
}

func load(tb testing.TB, home store.Home, toolsets ...string) *skills.Catalog {
	tb.Helper()
	catalog, err := skills.Load(tb.Context(), home, skills.Options{OS: "linux", Toolsets: toolsets})
	if err != nil {
		tb.Fatal(err)
	}
	return catalog
}

func list(t *testing.T, catalog *skills.Catalog, all bool) skills.Listing {
	t.Helper()
	listing, err := catalog.List(all, skills.ByName)
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

func find(t *testing.T, catalog *skills.Catalog, name string) skills.Skill {
	t.Helper()
	skill, err := catalog.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return skill
}

func link(t *testing.T, target, name string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.Symlink(target, name)); err != nil {
		t.Fatal(err)
	}
}

func wantPaths(t *testing.T, catalog *skills.Catalog, want ...string) {
	t.Helper()
	var got []string
	for _, s := range list(t, catalog, true).Skills {
		got = append(got, strings.TrimSuffix(s.Path, "/SKILL.md"))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

func mentions(warnings store.Problems, text string) bool {
	return strings.Contains(strings.Join(warnings.Messages(), "\n"), text)
}

func TestSkillsAreFoundAtAnyDepthButNotInPrunedFolders(t *testing.T) {
	files := map[string]string{}
	for dir := range strings.FieldsSeq("top top/inner top/references/old a/b/deep templates/real .dotted .archive/gone a/node_modules/x") {
		files["skills/"+dir+"/SKILL.md"] = skillFile(filepath.Base(dir))
	}
	files["skills/top/docs/skill.md"] = "A page about skills."
	wantPaths(t, load(t, newHome(t, files)), ".dotted", "a/b/deep", "templates/real", "top", "top/inner")
}

func TestLinksAreFollowedAndCyclesEnd(t *testing.T) {
	home := newHome(t, map[string]string{"skills/a/one/SKILL.md": skillFile("one"), "far/x/SKILL.md": skillFile("x")})
	link(t, home.Path("far"), home.Path("skills/linked"))
	link(t, "..", home.Path("skills/a/up"))
	link(t, home.Dir, home.Path("skills/a/home"))
	link(t, home.Path("other"), home.Path("far/there"))
	link(t, home.Path("far"), home.Path("other/x2/again"))
	link(t, "nowhere", home.Path("skills/dead"))
	catalog := load(t, home)
	if dead := find(t, catalog, "dead"); !strings.HasPrefix(string(dead.Hidden), "broken: the link") {
		t.Errorf("a dangling link is hidden as %q", dead.Hidden)
	}
	wantPaths(t, catalog, "a/one", "dead", "linked/x")
}

func TestTwinsAreBothListedAndNamedByPath(t *testing.T) {
	home := newHome(t, map[string]string{
		"skills/a/one/SKILL.md": skillFile("twin"), "skills/b/two/SKILL.md": skillFile("twin"), "far/SKILL.md": skillFile("three"),
	})
	link(t, home.Path("far"), home.Path("skills/c/three"))
	catalog := load(t, home)
	wantPaths(t, catalog, "a/one", "b/two", "c/three")
	one, two := find(t, catalog, "a/one"), find(t, catalog, "two")
	if !mentions(one.Warnings, "b/two") || !mentions(two.Warnings, "a/one") || one.Hidden+two.Hidden != "" || one.Slash != "/twin" ||
		two.Slash != "" {
		t.Errorf("the clash is not flagged:\n%+v\n%+v", one, two)
	}
	if _, err := catalog.Find("twin"); !store.Is(err, store.Ambiguous) || !strings.Contains(err.Error(), "a/one/SKILL.md, b/two/SKILL.md") {
		t.Errorf("asking for twin gave %v", err)
	}
	if doc := open(t, catalog, "three"); doc.Body != "Steps.\n" {
		t.Errorf("the linked skill reads %q", doc.Content)
	}
}

func TestALocalSkillShadowsAnExternalOne(t *testing.T) {
	home := newHome(t, map[string]string{
		"config.yaml":          "skills:\n  external_dirs: [team, $TEAM, skills, missing]",
		".env":                 "TEAM=team",
		"skills/ship/SKILL.md": skillFile("ship"),
		"team/ship/SKILL.md":   skillFile("ship"),
		"skills/note/SKILL.md": skillFile("note", "platforms: [macos]"),
		"team/note/SKILL.md":   skillFile("note"),
	})
	catalog := load(t, storetest.MarkOld(t, home))
	all := list(t, catalog, true)
	if len(all.Skills) != 4 || len(all.Warnings) != 1 || !mentions(all.Warnings, "missing") {
		t.Fatalf("got %+v", all)
	}
	if s := find(t, catalog, "ship"); s.Origin != skills.Local {
		t.Errorf("ship is %s", s.Origin)
	}
	if s := find(t, catalog, all.Skills[3].Dir()); !strings.HasPrefix(string(s.Hidden), "shadowed: ship") || s.Tokens != 0 || s.Slash != "" {
		t.Errorf("the external ship is %+v", s)
	}
	if s := find(t, catalog, "note"); s.Origin != skills.External || s.Hidden != "" {
		t.Errorf("a skill for another platform shadows the external one: %+v", s)
	}
}

func TestActivation(t *testing.T) {
	nested := func(field string) string { return "metadata: {hermes: {" + field + "}}" }
	for _, c := range []struct {
		field, config, env string
		toolsets           []string
		hidden             string
	}{
		{field: "platforms: [MacOS, Linux]"},
		{field: "platforms: []"},
		{field: "platforms: windows", hidden: "windows only"},
		{field: "environments: [kanban]", hidden: "kanban only"},
		{field: "environments: [kanban]", env: "HERMES_KANBAN_BOARD=x"},
		{field: "environments: [kanban, orbit]"},
		{config: "skills: {disabled: named}", hidden: "disabled"},
		{config: "skills: {disabled: [folder]}", hidden: "disabled"},
		{config: "skills: {platform_disabled: {telegram: [named]}}"},
		{config: "skills: {platform_disabled: {telegram: [named]}}", env: "HERMES_PLATFORM=telegram", hidden: "disabled"},
		{field: nested("requires_toolsets: [terminal, web]"), hidden: "needs web"},
		{field: nested("requires_toolsets: [terminal, web]"), env: "EXA_API_KEY=k"},
		{field: nested("requires_toolsets: [unheard_of]"), hidden: "needs unheard_of"},
		{field: nested("requires_toolsets: [debugging]"), hidden: "needs debugging"},
		{field: nested("requires_toolsets: [mcp-db]"), config: "mcp_servers: {db: {command: db}}"},
		{field: nested("requires_toolsets: [maps]"), config: "plugins: {enabled: [maps]}"},
		{field: nested("requires_toolsets: [unheard_of]"), toolsets: []string{"web"}, hidden: "needs unheard_of"},
		{field: nested("requires_toolsets: [terminal]"), config: "agent: {disabled_toolsets: [terminal]}", hidden: "needs terminal"},
		{field: nested("requires_toolsets: [terminal]"), config: "platform_toolsets: {cli: [file]}", hidden: "needs terminal"},
		{field: nested("requires_toolsets: [terminal]"), config: "platform_toolsets: {cli: [hermes-cli]}"},
		{field: nested("requires_toolsets: [terminal]"), config: "platform_toolsets: {cli: [debugging]}"},
		{field: nested("requires_tools: [web_search]"), hidden: "needs web_search"},
		{field: nested("requires_tools: [browser_click]"), toolsets: []string{"browser"}},
		{field: nested("fallback_for_tools: [read_file]"), hidden: "fallback for read_file"},
		{field: nested("fallback_for_toolsets: [web]")},
		{field: "fallback_for_toolsets: [web]", toolsets: []string{"web"}, hidden: "fallback for web"},
		{field: "requires_toolsets: web", hidden: "needs web"},
	} {
		home := newHome(t, map[string]string{"skills/folder/SKILL.md": skillFile("named", c.field), "config.yaml": c.config, ".env": c.env})
		hidden := find(t, load(t, home, c.toolsets...), "named").Hidden
		if cause, _, _ := strings.Cut(string(hidden), ": "); cause != c.hidden {
			t.Errorf("%+v: hidden is %q", c, hidden)
		}
	}
}

func TestIndexIsWhatHermesBuilds(t *testing.T) {
	catalog := load(t, storetest.OldHome(t, map[string]string{
		"skills/solo/SKILL.md":       "No front matter.",
		"skills/a/DESCRIPTION.md":    "---\ndescription: First things.\n---\n",
		"skills/a/z/SKILL.md":        skillFile("Zed"),
		"skills/a/long/SKILL.md":     "---\ndescription: " + strings.Repeat("é", 61) + "\n---\nSteps.",
		"skills/a/b/deep/SKILL.md":   skillFile("deep"),
		"skills/a/mac/SKILL.md":      skillFile("mac", "platforms: [macos]"),
		"skills/a/vanishes/SKILL.md": skillFile("vanishes", "platforms: macos, linux"),
	}))
	want := "<available_skills>\n  a: First things.\n    - Zed: About Zed.\n    - long: " + strings.Repeat("é", 57) +
		"...\n  a/b:\n    - deep: About deep.\n  solo:\n    - solo\n</available_skills>"
	if got := catalog.Index(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	byCost, err := catalog.List(false, skills.ByCost)
	if err != nil || byCost.Tokens != store.Tokens(want) || byCost.Skills[0].Name != "long" || byCost.Skills[0].Tokens != 19 {
		t.Errorf("by cost: %+v, %v", byCost, err)
	}
}

func TestSlashCommands(t *testing.T) {
	want := map[string]skills.Optional{"A b_c++": "/a-b-c", "a-b-c": "", "résumé": "/rsum", "周报": "", "help": "", "-x--y-": "/x-y"}
	files := map[string]string{}
	for i, name := range slices.Sorted(maps.Keys(want)) {
		files[fmt.Sprintf("skills/s%d/SKILL.md", i)] = skillFile(name)
	}
	catalog := load(t, newHome(t, files))
	for name, command := range want {
		if got := find(t, catalog, name).Slash; got != command {
			t.Errorf("%s has %q, want %q", name, got, command)
		}
	}
}

func TestASkillAnswersToEachOfItsNames(t *testing.T) {
	home := newHome(t, map[string]string{"skills/ml/serve/vllm/SKILL.md": skillFile("Serving LLMs")})
	catalog := load(t, home)
	for _, name := range []string{"Serving LLMs", "serving llms", "vllm", "ml:vllm", "ml/serve/vllm/", "ml/serve/vllm/SKILL.md", "/serving_llms"} {
		if s, err := catalog.Find(name); err != nil || s.Name != "Serving LLMs" {
			t.Errorf("%q gave %v", name, err)
		}
	}
	for _, name := range []string{"", "ml", "../skills/ml/serve/vllm", "other:vllm"} {
		if _, err := catalog.Find(name); !store.Is(err, store.NotFound) {
			t.Errorf("%q gave %v", name, err)
		}
	}
}

func TestOneBadRecordLeavesTheOthers(t *testing.T) {
	catalog := load(t, newHome(t, map[string]string{
		"skills/a/SKILL.md":     skillFile("a"),
		"skills/x/b/SKILL.md":   skillFile("b"),
		"skills/.usage.json":    `{"a": "lost", "b": {"use_count": 2, "last_used_at": "2026-01-02T03:04:05.6"}}`,
		"skills/.hub/lock.json": `{"installed": {"b": {"install_path": "x/b"}}}`,
	}))
	b := find(t, catalog, "b")
	if b.Uses != 2 || b.LastUsed == nil || b.Origin != skills.Hub || !mentions(list(t, catalog, true).Warnings, ".usage.json") {
		t.Errorf("got %+v", list(t, catalog, true))
	}
}

func TestLoadFailsWhenItCannotLook(t *testing.T) {
	if _, err := skills.Load(
		t.Context(),
		newHome(t, map[string]string{"skills": "a file"}),
		skills.Options{},
	); !store.Is(
		err,
		store.Unavailable,
	) {
		t.Errorf("a file in place of the folder gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := skills.Load(ctx, newHome(t, nil), skills.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled load gave %v", err)
	}
}

func BenchmarkLoad1000(b *testing.B) {
	files := map[string]string{}
	for i := range 1000 {
		files[fmt.Sprintf("skills/c%d/s%d/SKILL.md", i%20, i)] = skillFile(fmt.Sprint("s", i), "metadata: {hermes: {tags: [a, b]}}") +
			strings.Repeat("One more step of the procedure, in a line.\n", 200)
	}
	home := newHome(b, files)
	for b.Loop() {
		load(b, home)
	}
}
