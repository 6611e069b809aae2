package fts

import (
	"strings"
	"testing"
)

func TestACommonColourIsLookedUpWithoutTheWholeVocabulary(t *testing.T) {
	inRanges := func(ranges [][2]string) (found []string, _ error) {
		for _, r := range ranges {
			for _, token := range []string{"32mpassed", "32mpassedby"} {
				if r[0] <= token && token < r[1] {
					found = append(found, token)
				}
			}
		}
		return found, nil
	}
	match, _, err := Parse("PASSED", false).Spellings(inRanges, 256)
	if err != nil || !strings.Contains(match, `"32mpassed"`) || strings.Contains(match, "passedby") {
		t.Errorf("got %s (%v)", match, err)
	}
}
