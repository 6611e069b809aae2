package store_test

import (
	"encoding/json"
	"testing"

	"cairn/store"
)

func TestProblemsArePlainStringsInJSON(t *testing.T) {
	var problems store.Problems
	problems.Addf("too_long", "it is %d over", 3)
	if got, err := json.Marshal(problems); err != nil || string(got) != `["it is 3 over"]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWithForceNamesTheFrontEndsOwnControl(t *testing.T) {
	refusal := store.Errorf(store.Blocked, "refused").Hintf("reword it").OrForce()
	wrapped := store.Errorf(store.Blocked, "entry 2: %w", refusal).Hintf("%s", refusal.Hint)
	other := store.Errorf(store.Ambiguous, "unclear").Hintf("pass --force")
	for _, c := range []struct {
		err           error
		control, want string
	}{
		{refusal, "", "reword it"},
		{wrapped, "ctrl+f", "reword it, or store it as it is with ctrl+f"},
		{other, "ctrl+f", "pass --force"},
	} {
		if got := store.WithForce(c.err, c.control).Hint; got != c.want {
			t.Errorf("%v: the hint is %q, want %q", c.err, got, c.want)
		}
	}
	if want := "reword it, or store it as it is with --force"; refusal.Hint != want {
		t.Errorf("the original hint is %q, want %q", refusal.Hint, want)
	}
}
