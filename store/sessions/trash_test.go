package sessions_test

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
	"cairn/store/storetest"
)

func (b *bench) inTrash(now time.Time) []string {
	b.tb.Helper()
	trash, err := b.Trash(b.tb.Context(), now)
	check(b.tb, err)
	ids := []string{}
	for _, s := range trash.Sessions {
		ids = append(ids, s.ID)
	}
	return ids
}

func (b *bench) trashFiles() []string {
	b.tb.Helper()
	paths, err := filepath.Glob(b.home.Own("trash", "*"))
	check(b.tb, err)
	return paths
}

func TestTheTrashIsPrivateAndExpires(t *testing.T) {
	t.Parallel()
	b := compactedLineage(t)
	b.remove("b")
	for path, want := range map[string]os.FileMode{b.home.Own("trash"): 0o700, b.trashFiles()[0]: 0o600} {
		info, err := os.Stat(path)
		if check(t, err); runtime.GOOS != "windows" {
			equal(t, path, info.Mode().Perm(), want)
		}
	}
	equal(t, "after 29 days", b.inTrash(time.Now().AddDate(0, 0, 29)), []string{"a", "b"})
	equal(t, "after 31 days", b.inTrash(time.Now().AddDate(0, 0, 31)), []string{})
	equal(t, "files", b.trashFiles(), nil)
}

func TestTheTrashNamesAnUntitledConversationByItsFirstWords(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"}, "where is the key?")
	b.remove("a")
	trash, err := b.Trash(t.Context(), time.Now())
	check(t, err)
	equal(t, "name", trash.Sessions[0].Name, "where is the key?")
}

func TestRestoringOneOfAPruneLeavesTheOthersAndBringsBackItsFiles(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	for _, id := range []string{"ant", "bee", "beetle"} {
		b.start(sessions.StartOptions{ID: id, Title: id}, "about the "+id)
		b.end(id, "cli_close")
	}
	transcript := b.home.Path("sessions", "ant.jsonl")
	storetest.Write(t, transcript, "the queen\n")
	plan, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: time.Now()})
	check(t, err)
	_, err = b.Remove(t.Context(), plan, "", nil)
	check(t, err)

	for ref, code := range map[string]store.Code{"be": store.Ambiguous, "wasp": store.NotFound, " ": store.BadArguments} {
		_, err = b.Restore(t.Context(), []string{"ant", ref}, nil)
		refused(t, err, code)
	}
	holders, err := b.TrashHolding(t.Context(), "queen")
	check(t, err)
	equal(t, "holders of a file's text", len(holders), 1)
	equal(t, "restored", b.restore("an\r").Restored, []string{"ant"})
	equal(t, "transcript", storetest.Read(t, transcript), "the queen\n")
	equal(t, "left", b.inTrash(time.Now()), []string{"bee", "beetle"})

	_, err = b.EraseTrashHolding(t.Context(), "the beetle")
	check(t, err)
	equal(t, "left after erasing", b.inTrash(time.Now()), []string{"bee"})
	for _, name := range []string{"state.db", "state.db-wal"} {
		equal(t, "beetles in "+name, strings.Count(storetest.Read(t, b.home.Path(name)), "beetle"), 0)
	}
	emptied, err := b.EmptyTrash(t.Context(), nil)
	check(t, err)
	equal(t, "emptied", emptied.Deleted, []string{"bee"})
	equal(t, "files", b.trashFiles(), nil)
}

func TestRestoreReplacesNoSessionAndTakesNoTitle(t *testing.T) {
	t.Parallel()
	b := compactedLineage(t)
	b.remove("a")
	b.start(sessions.StartOptions{ID: "b", Title: "café"}, "a newcomer", "of", "some length")
	before := b.dump()
	_, err := b.Restore(t.Context(), []string{"a"}, nil)
	refused(t, err, store.Conflict)
	equal(t, "store", b.dump(), before)

	b.exec("UPDATE sessions SET id = 'c'; UPDATE messages SET session_id = 'c'")
	b.restore("a")
	equal(t, "titles", column(t, b.agent, "SELECT title FROM sessions WHERE title NOT NULL ORDER BY id"),
		[]string{"café (restored)", "café"})
}

func TestAnInterruptedRestoreIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	long := strings.Repeat(" ", 1100<<10)
	b.start(sessions.StartOptions{ID: "a"}, long, long, "the end")
	want := b.dump()
	b.remove("a")
	b.exec("CREATE TRIGGER fail BEFORE INSERT ON messages WHEN new.content = 'the end' BEGIN SELECT raise(ABORT, 'full'); END")
	if _, err := b.Restore(t.Context(), []string{"a"}, nil); err == nil {
		t.Fatal("the restore did not fail")
	}
	b.exec("DROP TRIGGER fail")
	equal(t, "still listed", b.inTrash(time.Now()), []string{"a"})
	equal(t, "messages added", b.restore("a").Messages, 1)
	equal(t, "exact", fmt.Sprint(b.dump()) == fmt.Sprint(want), true)
}

func TestAMaskedCopyDoesNotHideTheRealOneInTheTrash(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"}, "use ghp_"+strings.Repeat("aB3x", 9))
	want, masked := b.dump(), b.exported(sessions.ExportOptions{})
	b.remove("a")
	b.imported(masked)
	_, err := b.Restore(t.Context(), []string{"a"}, nil)
	refused(t, err, store.Conflict)
	b.remove("a")
	b.restore("a")
	equal(t, "store", b.dump(), want)
}

func TestADamagedTrashFileIsNamedAndCostsOnlyItself(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"}, "one")
	b.start(sessions.StartOptions{ID: "b"}, "two")
	b.remove("a")
	path := b.trashFiles()[0]
	whole := storetest.Read(t, path)
	storetest.Write(t, path, whole[:len(whole)-20])
	b.remove("b")
	_, err := b.Restore(t.Context(), []string{"a"}, nil)
	refused(t, err, store.Damaged)
	equal(t, "restored", b.restore("b").Restored, []string{"b"})
}

func TestALocalChatComesBackInAFormThatHermesContinues(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "other"})
	b.exec("INSERT INTO state_meta VALUES ('gateway.retired_session.v1.local-1', '{}')")
	const owned = `"source": "local", "created_source": "tui", "chat_id": "local-1", "session_key": "agent:main:local:dm:local-1",
		"user_id": "uid:1", "origin_json": "{}", "messages": [{"role": "user", "content": "hi", "timestamp": 1}]}`
	export := strings.ReplaceAll(`{"id": "local-1", "started_at": 1, `+owned, "\n", "") + "\n" + strings.ReplaceAll(
		`{"id": "next", "started_at": 2, "parent_session_id": "local-1", "model_config": "{\"_reset_from\": \"local-1\"}", `+owned, "\n", "")
	id := b.imported(export).Renamed["local-1"]
	equal(t, "rows", column(t, b.agent, `SELECT concat_ws(' ', id, source, parent_session_id, model_config, chat_id, session_key, user_id,
		origin_json) FROM sessions WHERE id != 'other' ORDER BY started_at`),
		[]string{id + " tui", "next tui " + id + ` {"_reset_from": "` + id + `"}`})
	equal(t, "skipped the second time", b.imported(export).Skipped, 2)
	equal(t, "the gateway's records", column(t, b.agent, "SELECT key FROM state_meta"), []string{"gateway.retired_session.v1.local-1"})
}

func TestTheNextDeletionErasesTheWordsOfWhatHasExpired(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"}, "the zyzzyva")
	b.finished("b")
	b.remove("a")
	equal(t, "after 31 days", b.inTrash(time.Now().AddDate(0, 0, 31)), []string{})
	const query = "SELECT id FROM messages_fts_data WHERE instr(block, CAST('zyzzyva' AS BLOB))"
	equal(t, "listing leaves the index alone", len(column(t, b.agent, query)) > 0, true)
	b.remove("b")
	equal(t, "pages of the index with the word", len(column(t, b.agent, query)), 0)
}

func TestTheTrashKeepsWhatAnOlderStoreCannotHold(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.finished("a")
	const addColumn = "ALTER TABLE sessions ADD COLUMN mood TEXT"
	b.exec(addColumn + "; UPDATE sessions SET mood = 'calm'")
	b.remove("a")
	b.exec("ALTER TABLE sessions DROP COLUMN mood; UPDATE schema_version SET version = 20")
	equal(t, "warnings", len(b.restore("a").Warnings), 2)
	b.exec(addColumn)
	b.remove("a")
	b.restore("a")
	equal(t, "mood", column(t, b.agent, "SELECT mood FROM sessions"), []string{"calm"})
}

func TestAScriptCanTrashWhatItHasJustRecorded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows that no agent has the store open")
	}
	t.Parallel()
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a", Recorded: true}, "hello")
	_, err := b.delete(sessions.Deletion{ID: "a", Now: b.clock, Permanent: true})
	refused(t, err, store.InUse)
	_, err = b.delete(sessions.Deletion{ID: "a", Now: b.clock})
	check(t, err)
}
