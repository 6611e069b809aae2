package likeness

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestOnlyTheLastEntriesOfAHugeFileAreCompared(t *testing.T) {
	entries := []string{"Likes tea", "Uses vim"}
	for i := range MaxEntries - 3 {
		entries = append(entries, strconv.Itoa(i+1))
	}
	want := []Pair{{MaxEntries, 1, Duplicate, "the same words"}}
	if got := Pairs(append(entries, "likes tea", "uses vim")); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestHugeEntriesAreAlikeOnlyIfTheSame(t *testing.T) {
	huge := strings.Repeat("Deploys go through staging. ", maxEntry/20)
	if got := Pairs([]string{huge, huge + "Always.", strings.ToUpper(huge)}); len(got) != 1 || got[0].Drop != 2 || got[0].Keep != 0 {
		t.Errorf("got %v", got)
	}
}
