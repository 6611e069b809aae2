package memory_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
)

func TestUndoKeepsAClientsWriteUnlessAskedFor(t *testing.T) {
	ctx, home := t.Context(), storetest.Home(t, map[string]string{"memories/MEMORY.md": "First"})
	person := memory.New(home)
	home.Client = "codex"
	client := memory.New(home)
	holds := func(file memory.File, err error) func(...string) {
		return func(want ...string) {
			t.Helper()
			if err != nil || !slices.Equal(file.Texts(), want) {
				t.Fatalf("got %q, %v; want %q", file.Texts(), err, want)
			}
		}
	}

	holds(client.Add(ctx, memory.Notes, "Early"))("First", "Early")
	holds(person.TakeBack(ctx, store.UndoDefault))("First")
	holds(person.Add(ctx, memory.Notes, "Mine"))("First", "Mine")
	holds(client.Add(ctx, memory.Notes, "Theirs"))("First", "Mine", "Theirs")
	holds(person.Undo(ctx))("First", "Theirs")
	_, err := person.TakeBack(ctx, store.UndoDefault)
	if !store.Is(err, store.NotFound) || !strings.Contains(store.Explain(err).Hint, "codex") {
		t.Fatalf("a second undo: %v", err)
	}
	holds(client.Add(ctx, memory.Notes, "Later"))("First", "Theirs", "Later")
	holds(person.Redo(ctx))("First", "Mine", "Theirs", "Later")
	holds(person.TakeBack(ctx, store.UndoClient))("First", "Mine", "Theirs")
	holds(person.TakeBack(ctx, store.UndoClient))("First", "Mine")
	holds(person.Redo(ctx))("First", "Mine", "Theirs")
}
