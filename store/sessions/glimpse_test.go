package sessions_test

import (
	"fmt"
	"slices"
	"testing"

	"cairn/store/sessions"
)

func TestAGlimpseIsAStretchOfTheOutlineAroundItsMessage(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"}, "first")
	b.exec(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
		INSERT INTO messages (session_id, role, content, timestamp, active) SELECT 'a', 'user', i, 2e9 + i / 3, i <> 190 FROM n`)
	b.start(sessions.StartOptions{ID: "short"}, "one", "two")
	for _, c := range []struct {
		id      string
		around  int64
		partial bool
	}{
		{"a", 0, true},
		{"a", 200, true},
		{"a", 400, true},
		{"a", 190, false},
		{"a", 401, false},
		{"a", 999, false},
		{"short", 401, false},
	} {
		whole, err := b.Outline(t.Context(), c.id, false)
		check(t, err)
		got, partial, err := b.PartialOutline(t.Context(), c.id, c.around)
		check(t, err)
		what := fmt.Sprint(c)
		equal(t, what, []bool{partial, len(got.IDs) < len(whole.IDs)}, []bool{c.partial, c.partial})
		equal(t, what, got.Session, whole.Session)
		from, _ := whole.Index(got.IDs[0])
		equal(t, what, got.IDs, whole.IDs[from:from+len(got.IDs)])
		if partial && !slices.Contains(got.IDs, max(c.around, 1)) {
			t.Errorf("%s: the message is not among %v", what, got.IDs)
		}
	}
}

func TestTheLatestPromptsComeOldestFirst(t *testing.T) {
	b := newBench(t)
	for _, id := range []string{"a", "b", "c"} {
		b.start(sessions.StartOptions{ID: id, SystemPrompt: "preamble # " + id})
	}
	prompts, err := b.LatestPrompts(t.Context(), "#", 2)
	check(t, err)
	var texts []string
	for _, p := range prompts {
		texts = append(texts, p.Text)
	}
	equal(t, "prompts", texts, []string{"# b", "# c"})
}
