package ui_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/internal/goldentest"
	"cairn/ui/uitest"
	"cairn/views"
)

func TestFramesOfMarkdownMemory(t *testing.T) {
	user := storetest.Isolate(t)
	var index strings.Builder
	for i := range 203 {
		fmt.Fprintf(&index, "- Note %d\n", i+1)
	}
	for name, text := range map[string]string{
		".claude/settings.json": `{"autoMemoryDirectory": "~/auto"}`, ".claude/CLAUDE.md": "Be brief.\n",
		"auto/MEMORY.md": index.String(), "auto/prices.md": "Prices are cents.\n",
		"shop/CLAUDE.md": "# Shop\n\n1. Build\n   - with make\n2. Ship\n", "shop/AGENTS.md": "Unread.\n",
	} {
		storetest.Write(t, filepath.Join(user, name), text)
	}
	home := store.Home{Dir: filepath.Join(user, ".claude"), Agent: claude.Agent{}, Project: filepath.Join(user, "shop")}
	s := uitest.Start(t, ui.Options{Home: home}).Resize(110, 14).Press("G")
	match := func(name string) {
		_, frame, _ := strings.Cut(s.Text(), "\n") // the tab bar is in other frames
		goldentest.Match(t, filepath.Join("testdata", "frames", name+".txt"), strings.TrimRight(frame, " ")+"\n")
	}
	match("memory-cut")
	s.Press("a").Type("One more").Shows("204 of 200 lines", "4 lines over the limit").Press("enter").Shows("its limit is 200")
	s.Press("esc", "y").Click("~/.claude/CLAUDE.md").Shows("Be brief.").Press("]").Resize(60, 12)
	match("memory-markdown")

	// A file that appears is listed, and an entry can move to it.
	rule := filepath.Join(user, "shop", ".claude", "rules", "release.md")
	storetest.Write(t, rule, "* Tag it\n")
	s.Resize(110, 14).Send(views.Changed{Tab: views.Memory}).Shows("release.md: 1 entry added outside cairn")
	s.Press("G", "m").Type("release").Press("enter").Shows("Moved “Ship”")
	if got := storetest.Read(t, rule); got != "* Tag it\n* Ship\n" {
		t.Errorf("the rule holds %q", got)
	}

	// Of entries with the same text, only the selected one changes.
	storetest.Write(t, rule, "* Tag it\n* Ship\n* Tag it\n* Tag it\n")
	s.Send(views.Changed{Tab: views.Memory}).Click("release.md").Press("G", "d", "G", "e").Type(" again").Press("enter")
	if got := storetest.Read(t, rule); got != "* Tag it\n* Ship\n* Tag it again\n" {
		t.Errorf("the rule holds %q", got)
	}
}
