package cli

import (
	"strings"
	"testing"

	"cairn/store"
)

func TestInputPastItsLimitIsRefusedRatherThanCut(t *testing.T) {
	if got, err := readAtMost(strings.NewReader(strings.Repeat("x", maxKey)), maxKey, "the key"); err != nil || len(got) != maxKey {
		t.Errorf("at the limit: %d bytes, %v", len(got), err)
	}
	in := strings.NewReader(strings.Repeat("x", 2*maxKey))
	if _, err := readAtMost(
		in,
		maxKey,
		"the key",
	); !store.Is(err, store.TooLong) || !strings.Contains(err.Error(), "16 KiB") ||
		in.Len() == 0 {
		t.Errorf("past the limit: %v, with %d bytes unread", err, in.Len())
	}
}
