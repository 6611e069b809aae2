package sessions_test

import (
	"path/filepath"
	"strings"
	"testing"

	"cairn/store/storetest"
)

func TestDeleteNamesTheConversationAndDefaultsToNo(t *testing.T) {
	t.Parallel()
	s := everyday(t).open()
	s.Press("d").Shows("Delete “rust lifetimes”?", "1 session (2 messages", "to the trash")
	s.Press("enter").Hides("Delete “").Shows("rust lifetimes")
	s.Press("enter", "d", "y").Shows("Deleted 1 session", "home lab").Hides("rust lifetimes")
}

func TestDeleteSkipsAConversationThatChangedDuringTheDialog(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	s := a.open().Press("d")
	a.add("rust_lifetimes", user("One more thing."))
	s.Press("y").Shows("has changed since the preview", "rust lifetimes")
}

func TestPrunePreviewsThenArchivesAndDeletes(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	a.must(a.db.End(t.Context(), "home_lab", "", a.clock))
	archive := filepath.Join(t.TempDir(), "old.jsonl")
	s := a.open().Resize(60, 20).Press("P").Shows("Not used for 90 days, since 20", "Nothing can go")
	s.Press("o").
		Type("2").
		Press("enter").
		Shows("1 session (2 messages", "− home lab", "✓ rust lifetimes", "never ended", "s source", "esc cancel")
	s.Press("a", "ctrl+u").Type(archive).Press("enter").Shows("Deleted 1 session", "rust lifetimes").Hides("home lab")
	if !strings.Contains(storetest.Read(t, archive), "in the cupboard") {
		t.Error("the archive lacks the conversation")
	}
}
