package sessions_test

import (
	"fmt"
	"slices"
	"testing"

	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
)

func TestPartialOutlineIsTheRangeAroundItsMessage(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "first")
	b.Exec(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
		INSERT INTO messages (session_id, role, content, timestamp, active) SELECT 'a', 'user', i, 2e9 + i / 3, i <> 190 FROM n`)
	b.MustStart(sessions.StartOptions{ID: "short"}, "one", "two")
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
		dbtest.Check(t, err)
		got, partial, err := b.PartialOutline(t.Context(), c.id, c.around)
		dbtest.Check(t, err)
		what := fmt.Sprint(c)
		dbtest.Equal(t, what, []bool{partial, len(got.IDs) < len(whole.IDs)}, []bool{c.partial, c.partial})
		dbtest.Equal(t, what, got.Session, whole.Session)
		from, _ := whole.Index(got.IDs[0])
		dbtest.Equal(t, what, got.IDs, whole.IDs[from:from+len(got.IDs)])
		if partial && !slices.Contains(got.IDs, max(c.around, 1)) {
			t.Errorf("%s: the message is not among %v", what, got.IDs)
		}
	}
}

func TestTheLatestPromptsComeOldestFirst(t *testing.T) {
	b := dbtest.New(t)
	for _, id := range []string{"a", "b", "c"} {
		b.MustStart(sessions.StartOptions{ID: id, SystemPrompt: "preamble # " + id})
	}
	prompts, err := b.LatestPrompts(t.Context(), "#", 2)
	dbtest.Check(t, err)
	var texts []string
	for _, p := range prompts {
		texts = append(texts, p.Text)
	}
	dbtest.Equal(t, "prompts", texts, []string{"# b", "# c"})
}
