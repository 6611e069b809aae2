package memory_test

import (
	"strings"
	"testing"

	"cairn/store/memory"
	"cairn/store/storetest"
)

func TestApprovalNamesTheClientAndMatchesDecomposedAccents(t *testing.T) {
	s := memory.New(storetest.Home(t, map[string]string{
		"memories/MEMORY.md": "Lunch is at the caf\u00e9",
		"pending/memory/a.json": `{"client": "zed", "payload": {"action": "replace", "target": "memory", "old_text": "Lunch",
			"content": "Lunch is at home", "matched_entry": "Lunch is at the cafe\u0301"}}`,
	}))
	file, err := s.Approve(t.Context(), "a")
	if err != nil || file.Entries[0].Text != "Lunch is at home" {
		t.Fatalf("approved %v, %v", file.Texts(), err)
	}
	if file, err = s.Undo(t.Context()); err != nil || !strings.Contains(file.Summary, "staged by zed") {
		t.Errorf("the undo says %q, %v", file.Summary, err)
	}
}
