package demo_test

import (
	"path/filepath"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/memory"
	"cairn/store/storetest"
	"cairn/ui/internal/demo"
)

func TestTheClaudeSampleHasItsMemoryUnderAnyFolderName(t *testing.T) {
	user := filepath.Join(storetest.Isolate(t), "tmp🙂")
	if err := demo.BuildClaude(user, time.Now()); err != nil {
		t.Fatal(err)
	}
	home := store.Home{Dir: filepath.Join(user, ".claude"), Agent: claude.Agent{}, Project: demo.Project(user), Sealed: true}
	if file, err := memory.New(home).Read(memory.Notes); err != nil || len(file.Entries) == 0 {
		t.Errorf("MEMORY.md has %d entries, %v", len(file.Entries), err)
	}
}
