package skills_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"cairn/skills"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestUnusedLeavesOutWhatIsNewOrNeeded(t *testing.T) {
	now := time.Now()
	stamp := now.Add(-time.Hour).Format(time.RFC3339)
	files := map[string]string{
		"skills/.bundled_manifest": "seeded:x\nhermes-agent:x\n",
		"skills/.usage.json": fmt.Sprintf(`{"created": {"created_at": %[1]q, "created_by": "agent"}, "patched": {"last_patched_at": %[1]q},
			"seeded": {"created_at": %[1]q}, "restored": {"created_at": %[1]q, "created_by": null}}`, stamp),
		"cron/jobs.json": `[{"skills": ["nightly"]}]`,
		"SOUL.md":        "Make a plan first. For invoices, load the billing skill.",
	}
	all := []string{"billing", "called", "created", "fresh", "hermes-agent", "nightly", "patched", "plan", "restored", "seeded", "shop-deploy"}
	for _, name := range all {
		files["skills/"+name+"/SKILL.md"] = "---\nname: " + name + "\ndescription: Does it.\n---\nSteps.\n"
	}
	home := storetest.Home(t, files)
	for _, name := range slices.DeleteFunc(all, func(name string) bool { return name == "fresh" }) {
		if err := os.Chtimes(home.SkillPath(name, "SKILL.md"), now, now.AddDate(0, -2, 0)); err != nil {
			t.Fatal(err)
		}
	}
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	session, err := db.Start(t.Context(), sessions.StartOptions{
		SystemPrompt: "To release, follow shop-deploy.\n<available_skills>\n- `seeded`: the seeded skill\n</available_skills>",
	})
	if err != nil {
		t.Fatal(err)
	}
	call := sessions.ToolCall{ID: "1", Name: "skill_manage", Arguments: `{"action": "create", "name": "called"}`}
	if err := db.Append(t.Context(), session.ID, sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{call}},
		sessions.Message{Role: sessions.Tool, ToolCallID: "1", Text: `{"success": true}`}); err != nil {
		t.Fatal(err)
	}
	catalog, err := skills.Load(t.Context(), home, skills.Options{})
	if err != nil {
		t.Fatal(err)
	}
	catalog = catalog.WithHistory(t.Context(), db)
	for at, want := range map[time.Time][]string{
		now:                  {"plan", "restored", "seeded"},
		now.AddDate(0, 1, 0): {"called", "created", "fresh", "patched", "plan", "restored", "seeded"},
	} {
		var got []string
		for _, s := range catalog.Unused(at) {
			got = append(got, s.Name)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("at %v, unused are %q, want %q", at, got, want)
		}
	}
}
