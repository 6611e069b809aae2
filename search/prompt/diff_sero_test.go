package prompt_test

import (
	"strings"
	"testing"

	"cairn/search/prompt"
	"cairn/store/memory"
	"cairn/store/storetest"
)

func TestDriftOnASeroHomeFollowsSerosSections(t *testing.T) {
	for file, text := range map[string]string{
		"MEMORY.md":                             "§ [fact] Port is 5432 <!-- id: mem-aaaaaa -->\n",
		"memory/entries/pinned/mem-0000aaaa.md": "---\nid: mem-0000aaaa\ntype: decision\nscope: global\n---\nPort is 5432\n",
	} {
		home := storetest.Home(t, map[string]string{global + file: text, global + "USER.md": "- **Editor:** vim\n"})
		db := frozen(t, home, build(t, home).Text)
		drift := func() (changedAndStale [2]int) {
			d := must(prompt.MemoryDrift(t.Context(), memory.New(home), db, "first"))
			return [2]int{d.Changed, d.Stale}
		}
		equal(t, drift(), [2]int{})

		storetest.Write(t, home.Path(global+"USER.md"), "- **Editor:** vim\n- **Shell:** fish\n")
		equal(t, drift(), [2]int{1, 0})

		storetest.Write(t, home.Path(global+file), strings.Replace(text, "5432", "5433", 1))
		equal(t, drift(), [2]int{2, 1})

		storetest.Write(t, home.Path(global+file), "")
		equal(t, drift(), [2]int{2, 1})
	}
}
