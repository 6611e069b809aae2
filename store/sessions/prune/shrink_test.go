package prune_test

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/insights"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/prune"
	"cairn/store/storetest"
)

func stat(t *testing.T, home store.Home) os.FileInfo {
	t.Helper()
	info, err := os.Stat(home.Path("state.db"))
	dbtest.Check(t, err)
	return info
}

func TestShrinkGivesSpaceBackInPlaceAndKeepsTheJournalMode(t *testing.T) {
	for _, mode := range []string{"wal", "delete"} {
		b := dbtest.Bloated(t)
		dbtest.Check(t, b.Close())
		b.Exec("PRAGMA journal_mode = " + mode)
		b.DB = sessions.New(b.Home, sessions.DefaultPath(b.Home))
		before := stat(t, b.Home)
		version, err := b.Version(t.Context())
		dbtest.Check(t, err)
		plan, err := prune.PlanShrink(t.Context(), b.DB)
		dbtest.Check(t, err)
		dbtest.Equal(t, "size after a dry run", stat(t, b.Home).Size(), plan.BytesBefore)

		got, err := prune.Shrink(t.Context(), b.DB, nil)
		dbtest.Check(t, err)
		after := stat(t, b.Home)
		dbtest.Equal(t, "result", got.Saving, db.Saving{BytesBefore: before.Size(), BytesAfter: after.Size(), Warnings: []string{}})
		if plan.Predicted < 100_000 || got.Saved() < plan.Predicted || !os.SameFile(before, after) {
			t.Errorf("%s: predicted %d, saved %d, same file %t", mode, plan.Predicted, got.Saved(), os.SameFile(before, after))
		}
		if now, err := b.Version(t.Context()); err != nil || now == version {
			t.Errorf("%s: the version did not move: %v", mode, err)
		}
		b.Say("kept", "again")
		dbtest.Equal(t, "messages", dbtest.Texts(b.MustShow("kept", sessions.ShowOptions{})), []string{"the quokka", "smiles", "again"})
		dbtest.Equal(t, "mode", dbtest.Column(t, b.Agent, "PRAGMA journal_mode"), []string{mode})
		dbtest.Equal(t, "integrity", dbtest.Column(t, b.Agent, "PRAGMA integrity_check"), []string{"ok"})
	}
}

func TestShrinkRefusesWhileAnotherConnectionIsOpen(t *testing.T) {
	for _, doing := range []string{"SELECT 1 FROM messages", "BEGIN; SELECT 1 FROM messages", "BEGIN IMMEDIATE"} {
		b := dbtest.Bloated(t)
		b.Agent.SetMaxIdleConns(1)
		b.Exec(doing)
		before, err := insights.ReadStats(t.Context(), b.DB)
		dbtest.Check(t, err)
		_, err = prune.Shrink(t.Context(), b.DB, nil)
		dbtest.WantCode(t, err, store.InUse)
		after, err := insights.ReadStats(t.Context(), b.DB)
		dbtest.Check(t, err)
		dbtest.Equal(t, "store", after, before)
		b.Exec("UPDATE sessions SET model = 'still writable'")

		b.Agent.SetMaxIdleConns(0)
		_, err = prune.Shrink(t.Context(), b.DB, nil)
		dbtest.Check(t, err)
	}
}

func TestNobodyGetsInWhileTheStoreIsRewritten(t *testing.T) {
	b := dbtest.Bloated(t)
	var intrusion error
	_, err := prune.Shrink(t.Context(), b.DB, func(_, _ int, note string) {
		if note == "rewriting the file" {
			_, intrusion = b.Agent.ExecContext(t.Context(), "SELECT 1 FROM messages")
		}
	})
	dbtest.Check(t, err)
	if intrusion == nil {
		t.Error("another connection read the store between two steps")
	}
}

func TestAnInterruptedShrinkLosesNothing(t *testing.T) {
	b := dbtest.Bloated(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := prune.Shrink(ctx, b.DB, func(_, _ int, note string) {
		if note == "rewriting the file" {
			cancel()
		}
	})
	dbtest.Equal(t, "error", fmt.Sprint(err), context.Canceled.Error())
	dbtest.Equal(t, "integrity", dbtest.Column(t, b.Agent, "PRAGMA integrity_check"), []string{"ok"})
	dbtest.Equal(t, "messages", dbtest.Texts(b.MustShow("kept", sessions.ShowOptions{})), []string{"the quokka", "smiles"})
}

func TestEveryByteHasOneCause(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a", SystemPrompt: "héllo"}, "数据")
	b.MustStart(sessions.StartOptions{ID: "b", Source: "cron"})
	b.MustAppend("b", sessions.Message{Role: sessions.Tool, Text: strings.Repeat("x", 9000)})
	b.Exec("INSERT INTO messages(session_id, role, content, timestamp) VALUES('a', 'user', char(0) || 'json:[]', 1)")
	plan, err := prune.PlanShrink(t.Context(), b.DB)
	dbtest.Check(t, err)
	c := plan.ByCause
	dbtest.Equal(t, "text", []int64{c.Prompts, c.Messages, c.ToolOutput}, []int64{6, 14, 9000})
	dbtest.Equal(t, "sources", c.BySource(), []prune.Share{{Name: "cron", Bytes: 9000}, {Name: "cli", Bytes: 20}})
	if c.Indexes < 2*9000 || c.Other <= 0 {
		t.Errorf("indexes take %d and the rest %d", c.Indexes, c.Other)
	}
	var sum int64
	for _, share := range c.ByKind() {
		sum += share.Bytes
	}
	dbtest.Equal(t, "sum", sum, plan.BytesBefore)
}

func TestShrinkWaitsForHermesToStop(t *testing.T) {
	dbtest.Slow(t)
	for _, mode := range []string{"wal", "delete"} {
		if mode == "delete" && runtime.GOOS != "linux" {
			continue
		}
		b := dbtest.Bloated(t)
		dbtest.Check(t, b.Close())
		b.DB = sessions.New(b.Home, sessions.DefaultPath(b.Home))
		hermes := storetest.Hermes(t, b.Home, `
import sys
from hermes_state import SessionDB
db = SessionDB()
db._conn.execute("PRAGMA journal_mode = " + sys.argv[1])
print("open", flush=True)
sys.stdin.read()
db.append_message("kept", "user", "from Hermes")
db.end_session("kept", "cli_close")
db.close()`, mode)
		stdin, err := hermes.StdinPipe()
		dbtest.Check(t, err)
		stdout, err := hermes.StdoutPipe()
		dbtest.Check(t, err)
		dbtest.Check(t, hermes.Start())
		_, err = bufio.NewReader(stdout).ReadString('\n')
		dbtest.Check(t, err)

		_, err = prune.Shrink(t.Context(), b.DB, nil)
		dbtest.WantCode(t, err, store.InUse)
		if runtime.GOOS == "linux" && !strings.Contains(fmt.Sprint(err), fmt.Sprintf("(pid %d)", hermes.Process.Pid)) {
			t.Errorf("%v does not name the process", err)
		}
		dbtest.Check(t, stdin.Close())
		_, _ = io.Copy(io.Discard, stdout)
		dbtest.Check(t, hermes.Wait())
		_, err = prune.Shrink(t.Context(), b.DB, nil)
		dbtest.Check(t, err)
		dbtest.Equal(t, "messages", dbtest.Texts(b.MustShow("kept", sessions.ShowOptions{})), []string{"the quokka", "smiles", "from Hermes"})
	}
}

// contents returns the schema, a row for each message, and what the search indexes make of themselves.
func contents(t *testing.T, home store.Home) []string {
	t.Helper()
	sdb, err := sql.Open("sqlite", home.Path("state.db"))
	dbtest.Check(t, err)
	defer sdb.Close()
	rows := dbtest.Column(t, sdb, `SELECT name || coalesce(sql, '') FROM sqlite_master
		UNION ALL SELECT id || session_id || hex(content) FROM messages UNION ALL SELECT id FROM sessions
		UNION ALL SELECT 'hit ' || rowid FROM messages_fts('goldfinch') ORDER BY 1`)
	for _, index := range []string{"messages_fts", "messages_fts_trigram"} {
		_, err := sdb.ExecContext(t.Context(), fmt.Sprintf("INSERT INTO %[1]s(%[1]s) VALUES('integrity-check')", index))
		rows = append(rows, fmt.Sprint(index, err))
	}
	return rows
}

func TestShrinkKeepsEveryRecordedStoreAsItWas(t *testing.T) {
	dbtest.Slow(t)
	for _, file := range []string{
		"06/state.db", "13/state.db", "21/state.db", "latest/state.db",
		"latest/variants/cjk-tokenizer.db", "latest/variants/fts-stale.db", "latest/variants/rebuild-pending.db",
	} {
		t.Run(file, func(t *testing.T) {
			home := storetest.Home(t, nil)
			storetest.CopyFixture(t, "hermes-sessions/schema-"+file, home.Path("state.db"))
			before := contents(t, home)
			_, err := prune.Shrink(t.Context(), dbtest.Open(t, home), nil)
			dbtest.Check(t, err)
			dbtest.Equal(t, "contents", contents(t, home), before)
		})
	}
}

func TestHermesCarriesOnAfterAShrink(t *testing.T) {
	dbtest.Slow(t)
	const script = `
from hermes_state import SessionDB
db = SessionDB()
for index in ("messages_fts", "messages_fts_trigram"):
    try:
        db._conn.execute(f"INSERT INTO {index}({index}) VALUES('integrity-check')")
    except Exception as e:
        print(e)
listed = db.list_sessions_rich(limit=99)
print(len(listed), [[m["id"] for m in db.search_messages(q)] for q in ("goldfinch", "数据库迁移")])
db.append_message(listed[0]["id"], "user", "one more")
db.close()`
	for _, version := range []string{"13", "21"} {
		home := storetest.Home(t, nil)
		storetest.CopyFixture(t, "hermes-sessions/schema-"+version+"/state.db", home.Path("state.db"))
		before, err := storetest.Hermes(t, home, script).Output()
		dbtest.Check(t, err)
		_, err = prune.Shrink(t.Context(), dbtest.Open(t, home), nil)
		dbtest.Check(t, err)
		after, err := storetest.Hermes(t, home, script).Output()
		dbtest.Check(t, err)
		dbtest.Equal(t, "Hermes's answers", string(after), string(before))
	}
}
