package panics_test

import (
	"strings"
	"testing"

	"cairn/store/sys/panics"
)

func explode() { panic("boom") }

func TestAWorkersPanicReachesTheWaiterWithItsOwnStack(t *testing.T) {
	var group panics.Group
	finished := false
	group.Go(explode)
	group.Go(func() { finished = true })
	caught := panics.Catch(group.Wait)
	if caught == nil || caught.Value != "boom" || !strings.Contains(string(caught.Stack), "explode") || !finished {
		t.Errorf("caught %v; the other worker finished: %t", caught, finished)
	}
}
