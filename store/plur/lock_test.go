package plur_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/plur"
	"cairn/store/storetest"
)

func TestOnlyAStaleLockIsTaken(t *testing.T) {
	host, err := os.Hostname()
	check(t, err)
	for name, c := range map[string]struct {
		token string
		age   time.Duration
		stale bool
	}{
		"live holder":        {fmt.Sprintf("%s:%d:1:1", host, os.Getpid()), time.Hour, false},
		"dead holder":        {fmt.Sprintf("%s:%d:1:1", host, math.MaxInt32), 0, true},
		"other host, young":  {"elsewhere:1:1:1", 0, false},
		"other host, old":    {"elsewhere:1:1:1", time.Hour, true},
		"not yet written":    {"", 0, false},
		"never written, old": {"", time.Hour, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, map[string]string{"engrams.yaml.lock": c.token})
			lock, taken := r.path("engrams.yaml.lock"), time.Now().Add(-c.age)
			check(t, os.Chtimes(lock, taken, taken))
			r.SetLockWait(0)
			_, err := r.Learn(t.Context(), plur.Lesson{Statement: "One."})
			if !c.stale {
				refused(t, err, store.Busy)
				same(t, "token", storetest.Read(t, lock), c.token)
				same(t, "written", r.Exists(), false)
				return
			}
			check(t, err)
			same(t, "files left: the engrams and the history", len(storetest.Digest(t, r.Dir())), 2)
		})
	}
}

func TestHeldLockStopsNoReaderAndYieldsToCancelling(t *testing.T) {
	r := newRig(t, map[string]string{"engrams.yaml": "engrams:\n" + entry("1", "global", "Use pnpm."), "engrams.yaml.lock": "elsewhere:1:1:1"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := r.Learn(ctx, plur.Lesson{Statement: "Two."})
	same(t, "cancelled", errors.Is(err, context.Canceled), true)
	r.SetLockWait(0)
	result := r.ok(r.Recall(t.Context(), plur.Query{Text: "pnpm"}))
	same(t, "found", names(result.Engrams), "1")
	contains(t, fmt.Sprint(result.Warnings), "not counted")
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	const writers, each = 4, 8
	r := rigWith(t, entry("1", "global", "Praised by all."))
	var group sync.WaitGroup
	for w := range writers {
		s, err := plur.Locate(store.Home{Dir: t.TempDir(), Sealed: true}, r.Dir())
		check(t, err)
		group.Go(func() {
			for i := range each {
				_, learnErr := s.Learn(t.Context(), plur.Lesson{Statement: fmt.Sprintf("Lesson %d of %d.", i, w)})
				_, feedbackErr := s.Feedback(t.Context(), "ENG-1", "positive")
				if err := errors.Join(learnErr, feedbackErr); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	all := r.all().Engrams
	same(t, "different ids", distinctIDs(all), 1+writers*each)
	same(t, "praise", all[0].Feedback.Positive, writers*each)
}

func distinctIDs(engrams []plur.Engram) int {
	seen := map[string]bool{}
	for _, e := range engrams {
		seen[e.ID] = true
	}
	return len(seen)
}
