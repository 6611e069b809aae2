package skills_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"cairn/skills"
	"cairn/store/storetest"
)

func TestALargeDeletedSkillComesBackAfterManyLaterChanges(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	asset := strings.Repeat("x", 17<<20)
	home := storetest.Home(t, map[string]string{
		"skills/big/SKILL.md": skills.Template("big", "Holds an asset."), "skills/big/asset.bin": asset,
	})
	ctx, person := t.Context(), skills.Writer{Home: home}
	if _, err := person.Delete(ctx, "big"); err != nil {
		t.Fatal(err)
	}
	client := person
	client.Home.Client = "codex"
	for i := range 21 {
		name := fmt.Sprint("later", i)
		if _, err := client.Create(ctx, name, "", skills.Template(name, "Comes later.")); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := person.Undo(ctx); err != nil || storetest.Read(t, home.Path("skills/big/asset.bin")) != asset {
		t.Fatalf("the skill did not come back: %v", err)
	}
	if _, err := os.Stat(home.Path("skills/later20/SKILL.md")); err != nil {
		t.Errorf("the client's skill went: %v", err)
	}
}
