package store_test

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"cairn/store"
	"cairn/store/storetest"
)

func TestWatchSignalsEachKindOfChangeWithinHalfASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := storetest.Home(t, nil)
		file, link := home.Path("later/a.md"), home.Path("link.md")
		succeed(t, os.Symlink(file, link))
		changed := store.Watch(t.Context(), home.Path("never.md"), link)
		expect := func(event string, want bool) {
			t.Helper()
			got := false
			select {
			case _, got = <-changed:
			case <-time.After(500 * time.Millisecond): // on the test's own clock
			}
			if got != want {
				t.Errorf("%s: signalled is %v", event, got)
			}
		}
		expect("nothing", false)
		storetest.Write(t, file, "one")
		expect("appeared", true)
		storetest.Write(t, file, "three")
		expect("written in place", true)
		storetest.Write(t, file+".tmp", "seven")
		expect("a neighbour written", false)
		succeed(t, os.Rename(file+".tmp", file))
		expect("replaced at the same size", true)
		succeed(t, os.Remove(file))
		expect("vanished", true)
	})
}
