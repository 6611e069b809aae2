package journal_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"cairn/store/internal/journal"
	"cairn/store/storetest"
)

func TestAPatchRevertsExactlyAndHoldsNothingElse(t *testing.T) {
	storetest.Property(t, func(t *rapid.T) {
		part := func() []byte { return rapid.SliceOfN(rapid.Byte(), 0, 400).Draw(t, "part") }
		head, tail, key := part(), part(), []byte("api_key: Tr0ub4dorMadeUp77x\n")
		before, after := slices.Concat(head, key, part(), key, tail), slices.Concat(head, key, part(), key, tail)
		stored, err := json.Marshal(journal.Change{Before: before, After: after}.AsPatch())
		var change journal.Change
		if err != nil || json.Unmarshal(stored, &change) != nil {
			t.Fatalf("%s, %v", stored, err)
		}
		if got, ok := change.Revert(after); !ok || !bytes.Equal(got, before) {
			t.Fatalf("reverted to %q, %t", got, ok)
		}
		if _, ok := change.Revert(append(after, '\n')); ok {
			t.Fatal("a file that has changed since was reverted")
		}
		for _, edit := range change.Patch.Edits {
			if bytes.Contains(edit.Text, []byte("MadeUp")) {
				t.Fatalf("the patch holds %q", edit.Text)
			}
		}
	})
}
