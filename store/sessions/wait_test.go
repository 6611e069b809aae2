package sessions_test

import (
	"os"
	"testing"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
)

func TestAWaitThatIsStoppedIsBusy(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"})
	b.exec("BEGIN IMMEDIATE")
	_, err := b.Rename(files.ObserveWaits(t.Context(), func(wait *files.LockWait) func() {
		wait.Stop()
		return func() {}
	}), "a", "impatient")
	refused(t, err, store.Busy)
}

func TestAWriteIsNotCommittedToAFileThatHasGone(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"})
	b.exec("BEGIN IMMEDIATE")
	ctx := files.ObserveWaits(t.Context(), func(*files.LockWait) func() {
		check(t, os.Remove(b.home.Path("state.db")))
		b.exec("COMMIT")
		return func() {}
	})
	_, err := b.Rename(ctx, "a", "lost")
	refused(t, err, store.Conflict)
}
