package store_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/storetest"
)

func TestTheLogHoldsSizesAndCodesButNoText(t *testing.T) {
	home := store.Home{Dir: t.TempDir()}
	write := func(tx *store.Tx) error {
		tx.Summary = "Added tea"
		return tx.Write("tea.md", []byte("likes tea"))
	}
	for range 2 { // the second changes nothing
		if err := home.Update(t.Context(), "memory", nil, write); err != nil {
			t.Fatal(err)
		}
	}
	home.Log(t.Context(), "search", store.Errorf(store.NoMatch, "no tea"), slog.String("query", "tea"), slog.Int("hits", 0))

	log := storetest.Read(t, home.Logs().Path)
	for _, want := range []string{"msg=memory.update", "files=1 bytes_before=0 bytes_after=9", "code=no_match hits=0"} {
		if strings.Count(log, want) != 1 {
			t.Errorf("want %q once in:\n%s", want, log)
		}
	}
	if strings.Contains(log, "tea") {
		t.Errorf("the log holds text:\n%s", log)
	}
}

func TestTheLogLeavesAloneAHomeThatWasNotWritten(t *testing.T) {
	dir := t.TempDir()
	store.Home{Dir: dir, ReadOnly: true}.Log(t.Context(), "event", nil)
	store.Home{Dir: filepath.Join(dir, "missing")}.Log(t.Context(), "event", nil)
	store.Home{Dir: dir}.Log(t.Context(), "event", os.ErrNotExist)
	if made, err := os.ReadDir(dir); err != nil || len(made) > 0 {
		t.Errorf("logging made %v (%v)", made, err)
	}
}

func TestAFullLogIsSetAsideAndThreeAreKept(t *testing.T) {
	home := store.Home{Dir: t.TempDir()}
	for _, letter := range "abcd" {
		storetest.Write(t, home.Logs().Path, strings.Repeat(string(letter), 1<<20))
		home.Log(t.Context(), "event", nil)
	}
	logs, _ := filepath.Glob(home.Logs().Path + "*")
	var starts string
	for _, path := range logs {
		starts += storetest.Read(t, path)[:1]
	}
	if starts != "tdcb" { // the live log starts with time=
		t.Errorf("the logs %v start with %q", logs, starts)
	}
}
