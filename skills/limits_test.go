package skills_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/skills"
	"cairn/store"
)

func TestASkillPastALimitIsNamedAndTheOthersLoad(t *testing.T) {
	for limit, files := range map[string]map[string]string{
		"larger than 2 MiB":  {"skills/a/SKILL.md": skillFile("a", "x: "+strings.Repeat("x", 2<<20))},
		"more than 100 deep": {"skills/a/SKILL.md": skillFile("a", "x: "+strings.Repeat("[", 101)+strings.Repeat("]", 101))},
		"aliases stand for":  {"skills/a/SKILL.md": skillFile("a", "x: &x "+strings.Repeat("x", 3000), "tags: ["+strings.Repeat("*x,", 1000)+"]")},
		"more than 64 deep":  {"skills/" + strings.Repeat("d/", 65) + "SKILL.md": skillFile("a")},
	} {
		files["skills/good/SKILL.md"] = skillFile("good")
		catalog := load(t, newHome(t, files))
		find(t, catalog, "good")
		if !slices.ContainsFunc(list(t, catalog, true).Skills, func(s skills.Skill) bool {
			return store.Is(s.Loadable(), store.TooLong) && strings.Contains(string(s.Hidden), limit)
		}) {
			t.Errorf("no skill is hidden for the reason %q", limit)
		}
	}
}
