package memory_test

import (
	"strings"
	"testing"

	"cairn/store/storetest"
)

func TestEntryStoreShowsTypesAndHasNoBudget(t *testing.T) {
	s := openHome(t, storetest.Home(t, map[string]string{
		"workspaces/global/memory/entries/pinned/mem-0000aaaa.md": "---\nid: mem-0000aaaa\ntype: decision\nscope: global\n---\nUse pnpm\n",
	}))
	for _, want := range []string{"memory/entries", "no limit", "decision · pinned · mem-0000aaaa"} {
		if !strings.Contains(s.Text(), want) {
			t.Errorf("the screen lacks %q:\n%s", want, s.Text())
		}
	}
}
