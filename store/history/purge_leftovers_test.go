package history_test

import (
	"database/sql"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/storetest"
)

func TestPurgeClearsUnusedDatabasePages(t *testing.T) {
	const secret = "walrus4471madeupdoorcode"
	a := newAgent(t).startSession("s1", strings.Repeat("The code is "+secret+". ", 500)).startSession("s2", "Hello")
	path := a.mem.Home().Path("state.db")
	raw, err := sql.Open("sqlite", path)
	a.must(nil, err)
	a.must(raw.ExecContext(t.Context(), "DELETE FROM messages WHERE session_id = 's1'; DELETE FROM sessions WHERE id = 's1'"))
	a.must(nil, raw.Close())

	h := history.New(a.mem, a.db)
	plan, err := h.PlanPurge(t.Context(), secret)
	if err != nil || !plan.Leftovers {
		t.Fatalf("the plan is %+v, %v", plan, err)
	}
	a.must(nil, h.Purge(t.Context(), plan))
	if _, err := h.PlanPurge(t.Context(), secret); !store.Is(err, store.NoMatch) {
		t.Errorf("a second purge gives %v", err)
	}
	a.must(nil, a.db.Close())
	if strings.Contains(storetest.Read(t, path), secret) {
		t.Error("state.db still holds the text")
	}
}
