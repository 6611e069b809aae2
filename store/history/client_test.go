package history_test

import (
	"errors"
	"testing"

	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestWriteRecordsClientName(t *testing.T) {
	ctx, home := t.Context(), storetest.Home(t, nil)
	mem, db := memory.New(home), sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	home.Client = "codex"
	_, added := memory.New(home).Add(ctx, memory.Notes, "Uses vim")
	_, listed := memory.New(home).AddItem(ctx, "Buy tea")
	answer, asked := history.Why(ctx, mem, db, memory.Notes, "Uses vim")
	timeline, err := history.New(mem, db).Timeline(ctx)
	if err := errors.Join(added, listed, asked, err); err != nil {
		t.Fatal(err)
	}
	if len(answer.Versions) != 1 || answer.Versions[0].Description() != "Added by codex" {
		t.Errorf("why: %+v", answer.Versions)
	}
	if v := timeline.Versions; len(v) != 2 || v[0].Client != "codex" || v[1].Client != "codex" {
		t.Errorf("history: %+v", v)
	}
}
