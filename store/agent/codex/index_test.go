package codex_test

import (
	"database/sql"
	"os"
	"testing"

	"cairn/store/agent/codex"
	"cairn/store/sessions/index"
	"cairn/store/storetest"
)

func TestForksLoseTheTurnsOfADeletedThread(t *testing.T) {
	storetest.Isolate(t)
	home := newHome(t, map[string]string{
		file("p"): newParent,
		file("f"): jsonl(4, meta("f", `,"forked_from_id":"p"`+base("p", 4)), asks("middle")),
		file("t"): jsonl(6, meta("t", `,"forked_from_id":"f"`+base("f", 6)), asks("own")),
	})
	x := index.New(home, codex.Agent{})
	wantRows := func(want string) {
		t.Helper()
		if problems, err := x.Sync(t.Context(), func(index.Progress) {}); err != nil || len(problems) > 0 {
			t.Fatal(problems, err)
		}
		db, err := sql.Open("sqlite", x.Path())
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		var got string
		const query = `SELECT count(*) || ' messages, ' || sum(copy) || ' copies' FROM stored_messages`
		if err := db.QueryRowContext(t.Context(), query).Scan(&got); err != nil || got != want {
			t.Errorf("the index has %s, want %s: %v", got, want, err)
		}
	}
	wantRows("11 messages, 5 copies")
	if err := os.Remove(home.Path(file("p"))); err != nil {
		t.Fatal(err)
	}
	wantRows("3 messages, 1 copies")
}
