package trash_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/prune"
	"cairn/store/sessions/transfer"
	"cairn/store/sessions/trash"
	"cairn/store/storetest"
)

func trashFiles(b *dbtest.Store) []string {
	b.TB.Helper()
	paths, err := filepath.Glob(b.Home.Own("trash", "*"))
	dbtest.Check(b.TB, err)
	return paths
}

func TestTheTrashIsPrivateAndExpires(t *testing.T) {
	t.Parallel()
	b := dbtest.CompactedChain(t)
	b.MoveToTrash("b")
	for path, want := range map[string]os.FileMode{b.Home.Own("trash"): 0o700, trashFiles(b)[0]: 0o600} {
		info, err := os.Stat(path)
		if dbtest.Check(t, err); runtime.GOOS != "windows" {
			dbtest.Equal(t, path, info.Mode().Perm(), want)
		}
	}
	dbtest.Equal(t, "after 29 days", b.InTrash(time.Now().AddDate(0, 0, 29)), []string{"a", "b"})
	dbtest.Equal(t, "after 31 days", b.InTrash(time.Now().AddDate(0, 0, 31)), []string{})
	dbtest.Equal(t, "files", trashFiles(b), nil)
}

func TestTheTrashNamesAnUntitledConversationByItsFirstWords(t *testing.T) {
	t.Parallel()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "where is the key?")
	b.MoveToTrash("a")
	contents, err := trash.List(t.Context(), b.DB, time.Now())
	dbtest.Check(t, err)
	dbtest.Equal(t, "name", contents.Sessions[0].Name, "where is the key?")
}

func TestRestoringOneOfAPruneLeavesTheOthersAndBringsBackItsFiles(t *testing.T) {
	t.Parallel()
	b := dbtest.New(t)
	for _, id := range []string{"ant", "bee", "beetle"} {
		b.MustStart(sessions.StartOptions{ID: id, Title: id}, "about the "+id)
		b.MustEnd(id, "cli_close")
	}
	transcript := b.Home.Path("sessions", "ant.jsonl")
	storetest.Write(t, transcript, "the queen\n")
	plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: time.Now()})
	dbtest.Check(t, err)
	_, err = prune.Remove(t.Context(), b.DB, plan, "", nil)
	dbtest.Check(t, err)

	for ref, code := range map[string]store.Code{"be": store.Ambiguous, "wasp": store.NotFound, " ": store.BadArguments} {
		_, err = trash.Restore(t.Context(), b.DB, []string{"ant", ref}, nil)
		dbtest.WantCode(t, err, code)
	}
	holders, err := trash.Containing(t.Context(), b.DB, "queen")
	dbtest.Check(t, err)
	dbtest.Equal(t, "holders of a file's text", len(holders), 1)
	dbtest.Equal(t, "restored", b.MustRestore("an\r").Restored, []string{"ant"})
	dbtest.Equal(t, "transcript", storetest.Read(t, transcript), "the queen\n")
	dbtest.Equal(t, "left", b.InTrash(time.Now()), []string{"bee", "beetle"})

	_, err = trash.EraseContaining(t.Context(), b.DB, "the beetle")
	dbtest.Check(t, err)
	dbtest.Equal(t, "left after erasing", b.InTrash(time.Now()), []string{"bee"})
	for _, name := range []string{"state.db", "state.db-wal"} {
		dbtest.Equal(t, "beetles in "+name, strings.Count(storetest.Read(t, b.Home.Path(name)), "beetle"), 0)
	}
	emptied, err := trash.Empty(t.Context(), b.DB, nil)
	dbtest.Check(t, err)
	dbtest.Equal(t, "emptied", emptied.Deleted, []string{"bee"})
	dbtest.Equal(t, "files", trashFiles(b), nil)
}

func TestRestoreReplacesNoSessionAndTakesNoTitle(t *testing.T) {
	t.Parallel()
	b := dbtest.CompactedChain(t)
	b.MoveToTrash("a")
	b.MustStart(sessions.StartOptions{ID: "b", Title: "café"}, "a newcomer", "of", "some length")
	before := b.Dump()
	_, err := trash.Restore(t.Context(), b.DB, []string{"a"}, nil)
	dbtest.WantCode(t, err, store.Conflict)
	dbtest.Equal(t, "store", b.Dump(), before)

	b.Exec("UPDATE sessions SET id = 'c'; UPDATE messages SET session_id = 'c'")
	b.MustRestore("a")
	dbtest.Equal(t, "titles", dbtest.Column(t, b.Agent, "SELECT title FROM sessions WHERE title NOT NULL ORDER BY id"),
		[]string{"café (restored)", "café"})
}

func TestAnInterruptedRestoreIsFinishedByTheNext(t *testing.T) {
	dbtest.Slow(t)
	t.Parallel()
	b := dbtest.New(t)
	long := strings.Repeat(" ", 1100<<10)
	b.MustStart(sessions.StartOptions{ID: "a"}, long, long, "the end")
	want := b.Dump()
	b.MoveToTrash("a")
	b.Exec("CREATE TRIGGER fail BEFORE INSERT ON messages WHEN new.content = 'the end' BEGIN SELECT raise(ABORT, 'full'); END")
	if _, err := trash.Restore(t.Context(), b.DB, []string{"a"}, nil); err == nil {
		t.Fatal("the restore did not fail")
	}
	b.Exec("DROP TRIGGER fail")
	dbtest.Equal(t, "still listed", b.InTrash(time.Now()), []string{"a"})
	dbtest.Equal(t, "messages added", b.MustRestore("a").Messages, 1)
	dbtest.Equal(t, "exact", fmt.Sprint(b.Dump()) == fmt.Sprint(want), true)
}

func TestAMaskedCopyDoesNotHideTheRealOneInTheTrash(t *testing.T) {
	t.Parallel()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "use ghp_"+strings.Repeat("aB3x", 9))
	want, masked := b.Dump(), b.MustExport(transfer.ExportOptions{})
	b.MoveToTrash("a")
	b.MustImport(masked)
	_, err := trash.Restore(t.Context(), b.DB, []string{"a"}, nil)
	dbtest.WantCode(t, err, store.Conflict)
	b.MoveToTrash("a")
	b.MustRestore("a")
	dbtest.Equal(t, "store", b.Dump(), want)
}

func TestADamagedTrashFileIsNamedAndCostsOnlyItself(t *testing.T) {
	t.Parallel()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "one")
	b.MustStart(sessions.StartOptions{ID: "b"}, "two")
	b.MoveToTrash("a")
	path := trashFiles(b)[0]
	whole := storetest.Read(t, path)
	storetest.Write(t, path, whole[:len(whole)-20])
	b.MoveToTrash("b")
	_, err := trash.Restore(t.Context(), b.DB, []string{"a"}, nil)
	dbtest.WantCode(t, err, store.Damaged)
	dbtest.Equal(t, "restored", b.MustRestore("b").Restored, []string{"b"})
}

func TestALocalChatComesBackInAFormThatHermesContinues(t *testing.T) {
	t.Parallel()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "other"})
	b.Exec("INSERT INTO state_meta VALUES ('gateway.retired_session.v1.local-1', '{}')")
	const owned = `"source": "local", "created_source": "tui", "chat_id": "local-1", "session_key": "agent:main:local:dm:local-1",
		"user_id": "uid:1", "origin_json": "{}", "messages": [{"role": "user", "content": "hi", "timestamp": 1}]}`
	export := strings.ReplaceAll(`{"id": "local-1", "started_at": 1, `+owned, "\n", "") + "\n" + strings.ReplaceAll(
		`{"id": "next", "started_at": 2, "parent_session_id": "local-1", "model_config": "{\"_reset_from\": \"local-1\"}", `+owned, "\n", "")
	id := b.MustImport(export).Renamed["local-1"]
	dbtest.Equal(
		t,
		"rows",
		dbtest.Column(t, b.Agent, `SELECT concat_ws(' ', id, source, parent_session_id, model_config, chat_id, session_key, user_id,
		origin_json) FROM sessions WHERE id != 'other' ORDER BY started_at`),
		[]string{id + " tui", "next tui " + id + ` {"_reset_from": "` + id + `"}`},
	)
	dbtest.Equal(t, "skipped the second time", b.MustImport(export).Skipped, 2)
	dbtest.Equal(
		t,
		"the gateway's records",
		dbtest.Column(t, b.Agent, "SELECT key FROM state_meta"),
		[]string{"gateway.retired_session.v1.local-1"},
	)
}

func TestTheNextDeletionErasesTheWordsOfWhatHasExpired(t *testing.T) {
	t.Parallel()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "the zyzzyva")
	b.StartAndEnd("b")
	b.MoveToTrash("a")
	dbtest.Equal(t, "after 31 days", b.InTrash(time.Now().AddDate(0, 0, 31)), []string{})
	const query = "SELECT id FROM messages_fts_data WHERE instr(block, CAST('zyzzyva' AS BLOB))"
	dbtest.Equal(t, "listing leaves the index alone", len(dbtest.Column(t, b.Agent, query)) > 0, true)
	b.MoveToTrash("b")
	dbtest.Equal(t, "pages of the index with the word", len(dbtest.Column(t, b.Agent, query)), 0)
}

func TestTheTrashKeepsWhatAnOlderStoreCannotHold(t *testing.T) {
	t.Parallel()
	b := dbtest.New(t)
	b.StartAndEnd("a")
	const addColumn = "ALTER TABLE sessions ADD COLUMN mood TEXT"
	b.Exec(addColumn + "; UPDATE sessions SET mood = 'calm'")
	b.MoveToTrash("a")
	b.Exec("ALTER TABLE sessions DROP COLUMN mood; UPDATE schema_version SET version = 20")
	dbtest.Equal(t, "warnings", len(b.MustRestore("a").Warnings), 2)
	b.Exec(addColumn)
	b.MoveToTrash("a")
	b.MustRestore("a")
	dbtest.Equal(t, "mood", dbtest.Column(t, b.Agent, "SELECT mood FROM sessions"), []string{"calm"})
}

func TestAScriptCanTrashWhatItHasJustRecorded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows that no agent has the store open")
	}
	t.Parallel()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a", Recorded: true}, "hello")
	_, err := b.Delete(prune.DeleteOptions{ID: "a", Now: b.Clock, Permanent: true})
	dbtest.WantCode(t, err, store.InUse)
	_, err = b.Delete(prune.DeleteOptions{ID: "a", Now: b.Clock})
	dbtest.Check(t, err)
}
