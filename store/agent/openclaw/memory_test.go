package openclaw_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/skills"
	"cairn/store"
	"cairn/store/agent"
	"cairn/store/agent/openclaw"
	"cairn/store/memory"
	"cairn/store/storetest"
	"cairn/store/sys/jstext"
)

var claw = openclaw.Agent{}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// newHome makes ~/.openclaw with files in it.
func newHome(t *testing.T, files map[string]string) store.Home {
	t.Helper()
	home := store.Home{Dir: filepath.Join(storetest.Isolate(t), ".openclaw"), Agent: claw}
	t.Setenv("PATH", "") // so that no installed OpenClaw adds its skills
	must(t, os.MkdirAll(home.Dir, 0o700))
	for name, text := range files {
		storetest.Write(t, home.Path(name), text)
	}
	return home
}

// blocks returns the prompt's blocks by file name, and its text.
func blocks(home store.Home) (byName map[string]agent.Block, text string) {
	p, byName := claw.Prompt(home, agent.MemoryOnly(nil)), map[string]agent.Block{}
	for _, b := range p.Blocks {
		byName[b.Title] = b
	}
	return byName, p.Text()
}

func TestTheRecordedHomeGivesWhatWasSent(t *testing.T) {
	r := storetest.AgentFixture(t, "openclaw")
	t.Setenv("PATH", "")
	var expected struct {
		Next []struct {
			Block string `json:"project_context_block"`
		} `json:"next_session"`
	}
	must(t, json.Unmarshal(r.JSON, &expected))
	home, start := store.Home{Dir: r.Path(".openclaw"), Agent: claw}, r.NextSession[0]
	if _, text := blocks(home); !strings.HasSuffix(text, "\n"+expected.Next[0].Block) {
		t.Errorf("the prompt is\n%s\nwant it to end with\n%s", text, expected.Next[0].Block)
	}
	for i, spec := range claw.Memory(home) {
		want(t, spec.Path+" is loaded", spec.Loading == memory.AtStart, i < len(start.MemoryFiles) && start.MemoryFiles[i].Path == spec.Path)
	}
	listed, hidden := start.Skills[:0:0], map[string]string{}
	for _, s := range allSkills(t, home) {
		if file := filepath.Join(s.Root, s.Path); s.Hidden != "" {
			hidden[file] = s.HiddenCause
		} else {
			listed = append(listed, struct{ Name, Description, Path string }{s.Name, s.Description, file})
		}
	}
	want(t, "the listed skills", listed, start.Skills)
	want(t, "the other skills", hidden, r.SkillsNotListed)
}

func TestALongFileLosesItsMiddle(t *testing.T) {
	home := newHome(t, map[string]string{
		"workspace/SOUL.md":   strings.Repeat("字", 20000) + "\n",
		"workspace/USER.md":   strings.Repeat("🚀", 2001),
		"workspace/MEMORY.md": strings.Repeat("m", 20001),
	})
	b, _ := blocks(home)
	want(t, "SOUL.md", b["SOUL.md"].Text, strings.Repeat("字", 20000))
	want(t, "AGENTS.md", b["AGENTS.md"].Text, "[MISSING] Expected at: "+home.Path("workspace/AGENTS.md"))
	want(t, "MEMORY.md", b["MEMORY.md"].Text, strings.Repeat("m", 14917)+"\n\n[...truncated, read MEMORY.md for full content...]\n"+
		"…(truncated MEMORY.md: kept 14917+4972 chars of 20001)…\n\n"+strings.Repeat("m", 4972))
	if user := b["USER.md"]; !user.Faulty || !strings.Contains(user.Text, "chars of 4002") || jstext.Len(user.Text) > 4000 {
		t.Errorf("USER.md is sent as %+v", user)
	}
}

func TestALongAgentsFileKeepsItsRules(t *testing.T) {
	prose := strings.Repeat("Some prose.\n\n", 1000)
	b, _ := blocks(newHome(t, map[string]string{"workspace/AGENTS.md": prose + "On Fridays:\nnever   deploy\n\n" + prose}))
	const digest = "[Policy digest from AGENTS.md]\nOn Fridays:\nnever deploy\n" +
		"…(truncated AGENTS.md: kept 9000+policy 24+3000 chars of 26026)…"
	if !strings.Contains(b["AGENTS.md"].Text, digest) {
		t.Errorf("the digest is missing from\n%s", b["AGENTS.md"].Text)
	}
}

func TestASpentBudgetLeavesOutWholeFiles(t *testing.T) {
	full := strings.Repeat("x", 20000)
	home := newHome(t, map[string]string{
		"workspace/AGENTS.md": full, "workspace/SOUL.md": full, "workspace/IDENTITY.md": full, "workspace/MEMORY.md": "- Tea\n",
	})
	b, text := blocks(home)
	want(t, "the cause", b["MEMORY.md"].Reason.Cause, agent.CauseNoRoom)
	want(t, "MEMORY.md is named", strings.Contains(text, "MEMORY.md"), false)
	storetest.Write(t, home.Path("openclaw.json"), "\ufeff{agents: {defaults: {bootstrapTotalMaxChars: 70000,},}, // more\r\n}")
	b, _ = blocks(home)
	want(t, "MEMORY.md with more room", b["MEMORY.md"].Text, "- Tea")
}

func TestUntrustedMemoryIsNotSent(t *testing.T) {
	home := newHome(t, map[string]string{"workspace/MEMORY.md": "- Tea\n", "workspace/USER.md": "Kim\n"})
	db := createDatabase(t, home.Path("state/openclaw.sqlite"), `CREATE TABLE plugin_state_entries (plugin_id, value_json)`)
	for name, workspace := range map[string]string{"MEMORY.md": store.ResolveSymlinks(home.Path("workspace")), "USER.md": "/another"} {
		exec(t, db, `INSERT INTO plugin_state_entries VALUES ('core:memory-artifact-provenance', ?)`,
			fmt.Sprintf(`{"workspaceKey":"%x","relativePath":%q,"originClass":"untrusted"}`, sha256.Sum256([]byte(workspace)), name))
	}
	b, _ := blocks(home)
	want(t, "what is sent", []bool{b["MEMORY.md"].Included, b["MEMORY.md"].Faulty, b["USER.md"].Included}, []bool{false, true, true})
}

func TestTheWorkspaceFollowsTheSettingsAndTheProject(t *testing.T) {
	const two = `{agents: {entries: {main: {default: true}, ops: {}}}}`
	for _, c := range []struct{ config, variable, project, want string }{
		{``, "", "", ".openclaw/workspace"},
		{``, "~/moved", "", "moved"},
		{`{agents: {defaults: {workspace: '~/set'}}}`, "~/moved", "", "set"},
		{`{agents: {$include: 'more.json5'}}`, "", "", "included"},
		{`{agents: {list: [{id: 'a', workspace: '${HOME}/a'}, {id: 'b'}]}}`, "", "", "a"},
		{two, "", "elsewhere", ".openclaw/workspace"},
		{two, "", ".openclaw/workspace-ops/memory", ".openclaw/workspace-ops"},
		{`{$include: 'openclaw.json'}`, "", "", ".openclaw/workspace"},
	} {
		home := newHome(t, map[string]string{"openclaw.json": c.config, "more.json5": `{defaults: {workspace: "~/included"}}`})
		t.Setenv("OPENCLAW_WORKSPACE_DIR", c.variable)
		home.Project = filepath.Join(home.Dir, "..", c.project)
		want(t, c.config, filepath.Dir(claw.Memory(home)[0].Path), filepath.Join(home.Dir, "..", c.want))
	}
}

func TestProfilesAreFoldersBesideTheHome(t *testing.T) {
	home := newHome(t, map[string]string{"../.openclaw-work/openclaw.json": "", "openclaw.json": "", "../.openclaw-junk/x": ""})
	t.Setenv("OPENCLAW_PROFILE", "work")
	profiles, err := claw.Profiles(home)
	must(t, err)
	want(t, "the profiles", profiles, []store.Profile{
		{Name: "default", Agent: "openclaw", Path: home.Dir}, {Name: "work", Agent: "openclaw", Path: home.Dir + "-work", Active: true},
	})
	if _, err := claw.Locate("play"); !store.Is(err, store.NotFound) {
		t.Errorf("a profile that is missing gives %v", err)
	}
}

func TestBrokenSettingsAreNotQuoted(t *testing.T) {
	home := newHome(t, map[string]string{"openclaw.json": "{\n  apiKey: made-up-key\n}"})
	warnings := fmt.Sprint(claw.Prompt(home, agent.MemoryOnly(nil)).Warnings)
	if !strings.Contains(warnings, "line 2") || strings.Contains(warnings, "made") {
		t.Errorf("the warnings are %s", warnings)
	}
}

func allSkills(t *testing.T, home store.Home) []skills.Skill {
	t.Helper()
	catalog, err := skills.Load(t.Context(), home, skills.Options{})
	must(t, err)
	list, err := catalog.List(true, skills.ByName)
	must(t, err)
	return list.Skills
}

func TestSkillsAreGated(t *testing.T) {
	files := map[string]string{"openclaw.json": `{skills: {entries: {key: {enabled: false}, keyed: {apiKey: "made-up"}}}}`}
	causes := map[string]string{}
	for name, c := range map[string]struct{ more, cause string }{
		"plain":   {},
		"keyed":   {`metadata: {"openclaw": {"primaryEnv": "NO_SUCH", "requires": {"env": ["NO_SUCH"]}}}`, ""},
		"always":  {`metadata: {"openclaw": {"always": true, "requires": {"bins": ["no-such"]}}}`, ""},
		"renamed": {`metadata: {"openclaw": {"skillKey": "key"}}`, agent.CauseDisabled},
		"program": {`metadata: {"clawdbot": {"requires": {"bins": ["no-such"]}}}`, "not eligible"},
		"system":  {`metadata: {"openclaw": {"os": ["plan9"]}}`, "not eligible"},
		"setting": {`metadata: {"openclaw": {"requires": {"config": ["channels.slack"]}}}`, "not eligible"},
		"manual":  {"disable-model-invocation: true", "manual only"},
	} {
		files["skills/group/"+name+"/SKILL.md"], causes[name] = "---\ndescription: Do it\n"+c.more+"\n---\nSteps.\n", c.cause
	}
	got := map[string]string{}
	for _, s := range allSkills(t, newHome(t, files)) {
		got[s.Name] = s.HiddenCause
	}
	want(t, "why skills are hidden", got, causes)
}

func TestALongListLosesDescriptionsAndThenSkills(t *testing.T) {
	home := newHome(t, nil)
	for count, note := range map[int]string{5: "The following", 100: "(descriptions shortened)", 222: "included 150 of 222 (compact format"} {
		found := make([]agent.Skill, count)
		for i := range found {
			found[i] = agent.Skill{
				Root: agent.SkillRoot{Dir: "/s"}, Path: fmt.Sprint(i, "/SKILL.md"), Fields: map[string]any{"description": strings.Repeat("word ", 50)},
			}
		}
		list := claw.ListSkills(home, found)
		heading, _, _ := strings.Cut(list.Text, "\n")
		if !strings.Contains(heading, note) || jstext.Len(list.Text) > 18000 || strings.Count(list.Text, "<skill>") != min(count, 150) {
			t.Errorf("%d skills give %d characters under %q", count, len(list.Text), heading)
		}
		want(t, "a skill has no room", slices.ContainsFunc(list.Skills, func(s agent.Skill) bool { return s.Hidden.Cause != "" }), count > 150)
	}
}

func TestSwitchingASkillOffAndOnKeepsTheSettings(t *testing.T) {
	const before = "{\n  // mine\n  gateway: {auth: {token: 'made-up'}},\n}\n"
	home, text := newHome(t, nil), before
	for _, on := range []bool{false, true} {
		edits, err := claw.SwitchSkill(home, agent.Skill{Name: "brew"}, on)
		must(t, err)
		text, err = edits[0].Apply(text)
		must(t, err)
		storetest.Write(t, edits[0].Path, text)
		list := claw.ListSkills(home, []agent.Skill{{Fields: map[string]any{"name": "brew", "description": "Tea"}}})
		want(t, "the skill is listed", list.Text != "", on)
	}
	want(t, "the settings", text, before)
}
