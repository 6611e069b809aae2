package skills_test

import (
	"os"
	"testing"

	"cairn/store/storetest"
)

func TestARefusedDraftIsKeptUntilItIsSaved(t *testing.T) {
	home := storetest.Home(t, nil)
	t.Setenv("VISUAL", "echo Mine. >>")
	s := start(t, home).Press("a").Type("ops/fresh").Press("enter").Shows("Not saved", "no description")
	t.Setenv("VISUAL", `sed -i.bak 's/^description:.*/description: New./'`)
	s.Press("esc", "E", "e").Shows("Created fresh", "> fresh").Press("enter").Shows("Mine.")
	s.Press("d", "y").Shows("Deleted fresh").Press("u").Shows("Undid: Deleted fresh", "> fresh")
}

func TestAFileIsAddedAndRemovedAtLevelTwo(t *testing.T) {
	home := storetest.Home(t, map[string]string{"skills/a/SKILL.md": skill("a", "About.", "Steps."), "skills/.bundled_manifest": "a\n"})
	t.Setenv("VISUAL", "echo Mine. >>")
	s := start(t, home).Press("enter", "enter", "a").Type("x.md").Press("enter").Shows("Edit a bundled skill?")
	s.Press("y").Shows("Edited references/x.md").Press("k", "d").Shows("Delete references/x.md?").Press("y")
	if _, err := os.Stat(home.Path("skills/a/references")); err == nil {
		t.Error("the file or its folder is left")
	}
}

func TestAFixShowsItsDiffFirst(t *testing.T) {
	home := storetest.Home(t, map[string]string{"skills/a/SKILL.md": skill("a", "Use when: asked", "Steps.")})
	start(t, home).Press("F").Shows("Fix a?", `+ description: "Use when: asked"`).Press("y").Shows("Fixed a")
}
