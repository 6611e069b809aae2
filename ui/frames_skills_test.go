package ui_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/internal/goldentest"
	"cairn/ui/uitest"
)

func TestFramesOfSkillsByScope(t *testing.T) {
	user, written := storetest.Isolate(t), time.Now()
	for _, name := range []string{
		".claude/skills/deploy/SKILL.md", ".claude/commands/git/sync.md",
		"shop/.claude/skills/deploy/SKILL.md", "shop/.claude/skills/migrate/SKILL.md",
	} {
		storetest.Write(t, filepath.Join(user, name), "---\ndescription: Take the steps\n---\nSteps.\n")
		if err := os.Chtimes(filepath.Join(user, name), written, written); err != nil {
			t.Fatal(err)
		}
	}
	home := store.Home{Dir: filepath.Join(user, ".claude"), Agent: claude.Agent{}, Project: filepath.Join(user, "shop")}
	s := uitest.Start(t, ui.Options{Home: home}).Resize(110, 14).Press("2", "space")
	s.Shows("Turned off deploy", "every skill called deploy", "~/.claude/settings.json")
	s.Press("u").Shows("Undid: Disabled deploy").Press("G", "k")
	if _, err := os.Stat(home.Path("settings.json")); err == nil {
		t.Error("the undo left the settings file that the switch had made")
	}
	_, frame, _ := strings.Cut(s.Text(), "\n") // the tab bar is in other frames
	goldentest.Match(t, filepath.Join("testdata", "frames", "skills-scopes.txt"), strings.TrimRight(frame, " ")+"\n")
}
