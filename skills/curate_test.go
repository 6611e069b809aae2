package skills_test

import (
	"fmt"
	"strings"
	"testing"

	"cairn/skills"
	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func tenSkills(t *testing.T) (store.Home, []string) {
	t.Helper()
	files := map[string]string{
		"skills/.bundled_manifest": "s0:x\n",
		"skills/.usage.json":       `{"s1": {"use_count": 1, "later": 12345678901234567890}}`,
	}
	var names []string
	for i := range 10 {
		names = append(names, fmt.Sprint("s", i))
		files[fmt.Sprintf("skills/c%d/f%d/SKILL.md", i%3, i/3)] = fmt.Sprintf("---\nname: s%d\ndescription: Does it.\n---\nSteps.\n", i)
	}
	return storetest.OldHome(t, files), names
}

func mustCurate(t *testing.T, home store.Home, measure skills.Measure, names ...string) skills.Curation {
	t.Helper()
	result, err := skills.Curate(t.Context(), home, measure, names...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestArchivingAndRestoringKeepsCategoriesAndUnknownKeys(t *testing.T) {
	home, names := tenSkills(t)
	gone := mustCurate(t, home, skills.Archive, names...)
	if got := storetest.Read(t, home.Path("skills/.curator_suppressed")); gone.Tokens != 0 || got != "s0\n" {
		t.Errorf("%d tokens are left, and %q is suppressed", gone.Tokens, got)
	}
	back := mustCurate(t, home, skills.Restore, names...)
	usage := storetest.Read(t, home.Path("skills/.usage.json"))
	if back.Tokens != gone.Saved || back.Skills[4].Path != "c1/f1/SKILL.md" || !strings.Contains(usage, "12345678901234567890") ||
		strings.Contains(usage, `"archived"`) {
		t.Errorf("restored %+v with %s", back, usage)
	}
}

func TestHermesListsTheSameSkillsAfterARestore(t *testing.T) {
	home, names := tenSkills(t)
	list := func() string {
		out, err := storetest.Hermes(t, home, "from tools.skills_tool import skills_list; print(skills_list())").Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	before := list()
	mustCurate(t, home, skills.Archive, names...)
	during := list()
	mustCurate(t, home, skills.Restore, names...)
	if after := list(); after != before || !strings.Contains(before, `"s9"`) || strings.Contains(during, `"s9"`) {
		t.Errorf("before %s\nduring %s\nafter %s", before, during, after)
	}
	if mustCurate(t, home, skills.Disable, "s9"); strings.Contains(list(), `"s9"`) {
		t.Error("Hermes lists a disabled skill")
	}
}

func TestARefusedMeasureMovesNothing(t *testing.T) {
	home, _ := tenSkills(t)
	refused := func(code store.Code, measure skills.Measure, names ...string) {
		t.Helper()
		_, err := skills.Curate(t.Context(), home, measure, names...)
		if archived, _ := skills.Archived(t.Context(), home); !store.Is(err, code) || len(archived) != 1 {
			t.Errorf("%s %v: %v, with %d archived", measure, names, err, len(archived))
		}
	}
	mustCurate(t, home, skills.Archive, "s0")
	mustCurate(t, home, skills.Pin, "s2")
	refused(store.Unsupported, skills.Archive, "s1", "s2")
	storetest.Write(t, home.Path("skills/c0/f0/notes.txt"), "mine")
	refused(store.Conflict, skills.Restore, "s0")
	storetest.Write(t, home.Path("skills/.usage.json"), "{")
	refused(store.Damaged, skills.Archive, "s1")
}

func TestAUseInBothRecordsCountsOnce(t *testing.T) {
	home, _ := tenSkills(t)
	script := `import hermes_state
db = hermes_state.SessionDB()
db.create_session("a", "cli")
for i, (name, ok) in enumerate([("s1", "true"), ("c1/f0", "true"), ("s2", "false")]):
    db.append_message("a", "assistant", tool_calls=[{"id": str(i), "function": {"name": "skill_view", "arguments": '{"name": "%s"}' % name}}])
    db.append_message("a", "tool", '{"success": %s}' % ok, tool_call_id=str(i))
db.append_message("a", "user", '[IMPORTANT: The user has invoked the "s1" skill, indicating]')
db.append_message("a", "user", '[IMPORTANT: The user has invoked the "b" skill bundle, loading]\n\nSkills loaded: s3, s4\n')`
	if out, err := storetest.Hermes(t, home, script).Output(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	catalog, err := skills.Load(t.Context(), home, skills.Options{})
	if err != nil {
		t.Fatal(err)
	}
	catalog = catalog.WithHistory(t.Context(), db)
	for name, want := range map[string]int{"s1": 3, "s2": 0, "s4": 1} {
		if s, _ := catalog.Find(name); s.Uses != want || (s.LastUsed != nil) != (want > 0) {
			t.Errorf("%s: %d uses, last %v; want %d", name, s.Uses, s.LastUsed, want)
		}
	}
}
