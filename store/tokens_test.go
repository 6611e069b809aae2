package store_test

import (
	"testing"

	"cairn/store"
)

func TestTokensCountCharactersAndWeighCJKHigher(t *testing.T) {
	for text, want := range map[string]int{"": 0, "a": 1, "four": 1, "fives": 2, "éééé": 1, "北京": 2, "かなカナ": 4, "한글 text": 4} {
		if got := store.Tokens(text); got != want {
			t.Errorf("Tokens(%q) = %d, want %d", text, got, want)
		}
	}
}
