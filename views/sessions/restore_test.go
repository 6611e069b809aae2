package sessions_test

import "testing"

func TestUndoRestoresTheLastDeletionAndTheTrashTheOthers(t *testing.T) {
	a := everyday(t)
	a.must(a.db.End(t.Context(), "rust_lifetimes", "", a.clock))
	s := a.open().Press("u").Shows("The trash is empty")
	s.Press("d", "y").Hides("rust lifetimes").Shows("u restores")
	s.Press("u").Shows("Restored 1 session", "rust lifetimes")

	a.open().Press("d", "y").Hides("rust lifetimes")
	a.open().Press("u").Shows("Restore from the trash", "rust lifetimes", "2 messages").
		Press("enter").Shows("Restored 1 session", "rust lifetimes")
}
