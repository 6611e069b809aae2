package ui_test

import (
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/internal/goldentest"
	"cairn/ui/uitest"
)

func TestFrameOfAContextOfManyFiles(t *testing.T) {
	user := storetest.Isolate(t)
	for name, text := range map[string]string{
		".claude/CLAUDE.md": "Be brief.\n", "shop/CLAUDE.md": "Use tabs.\n", "shop/AGENTS.md": "Unread.\n",
		"shop/.claude/rules/payments/refunds.md": "# Refunds\n\nBe brief.\n",
	} {
		storetest.Write(t, filepath.Join(user, name), text)
	}
	home := store.Home{Dir: filepath.Join(user, ".claude"), Agent: claude.Agent{}, Project: filepath.Join(user, "shop")}
	s := uitest.Start(t, ui.Options{Home: home}).Resize(80, 18).Press("4", "j", "j")
	_, frame, _ := strings.Cut(s.Text(), "\n") // the tab bar is in other frames
	goldentest.Match(t, filepath.Join("testdata", "frames", "context-files.txt"), strings.TrimRight(frame, " ")+"\n")

	// Another file has the same entry, and the block's own is the one that is edited.
	s.Press("e").Shows("[refunds.md]", "Editing")
}
