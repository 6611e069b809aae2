package sessions_test

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// bloated returns a store from which a long conversation was deleted, and that no agent has open.
func bloated(t *testing.T) *bench {
	t.Helper()
	b := newBench(t)
	b.agent.SetMaxIdleConns(0)
	b.start(sessions.StartOptions{ID: "kept"}, "the quokka", "smiles")
	b.start(sessions.StartOptions{ID: "gone"}, strings.Repeat("a long answer ", 10000))
	b.exec("DELETE FROM messages WHERE session_id = 'gone'")
	return b
}

func stat(t *testing.T, home store.Home) os.FileInfo {
	t.Helper()
	info, err := os.Stat(home.Path("state.db"))
	check(t, err)
	return info
}

func TestShrinkGivesSpaceBackInPlaceAndKeepsTheJournalMode(t *testing.T) {
	for _, mode := range []string{"wal", "delete"} {
		b := bloated(t)
		check(t, b.Close())
		b.exec("PRAGMA journal_mode = " + mode)
		b.DB = sessions.New(b.home, sessions.DefaultPath(b.home))
		before := stat(t, b.home)
		version, err := b.Version(t.Context())
		check(t, err)
		plan, err := b.PlanShrink(t.Context())
		check(t, err)
		equal(t, "size after a dry run", stat(t, b.home).Size(), plan.BytesBefore)

		got, err := b.Shrink(t.Context(), nil)
		check(t, err)
		after := stat(t, b.home)
		equal(t, "result", got.Saving, sessions.Saving{BytesBefore: before.Size(), BytesAfter: after.Size(), Warnings: []string{}})
		if plan.Predicted < 100_000 || got.Saved() < plan.Predicted || !os.SameFile(before, after) {
			t.Errorf("%s: predicted %d, saved %d, same file %t", mode, plan.Predicted, got.Saved(), os.SameFile(before, after))
		}
		if now, err := b.Version(t.Context()); err != nil || now == version {
			t.Errorf("%s: the version did not move: %v", mode, err)
		}
		b.say("kept", "again")
		equal(t, "messages", textsOf(b.show("kept", sessions.ShowOptions{})), []string{"the quokka", "smiles", "again"})
		equal(t, "mode", column(t, b.agent, "PRAGMA journal_mode"), []string{mode})
		equal(t, "integrity", column(t, b.agent, "PRAGMA integrity_check"), []string{"ok"})
	}
}

func TestShrinkRefusesWhileAnotherConnectionIsOpen(t *testing.T) {
	for _, doing := range []string{"SELECT 1 FROM messages", "BEGIN; SELECT 1 FROM messages", "BEGIN IMMEDIATE"} {
		b := bloated(t)
		b.agent.SetMaxIdleConns(1)
		b.exec(doing)
		before, err := b.Stats(t.Context())
		check(t, err)
		_, err = b.Shrink(t.Context(), nil)
		refused(t, err, store.InUse)
		after, err := b.Stats(t.Context())
		check(t, err)
		equal(t, "store", after, before)
		b.exec("UPDATE sessions SET model = 'still writable'")

		b.agent.SetMaxIdleConns(0)
		_, err = b.Shrink(t.Context(), nil)
		check(t, err)
	}
}

func TestNobodyGetsInWhileTheStoreIsRewritten(t *testing.T) {
	b := bloated(t)
	var intrusion error
	_, err := b.Shrink(t.Context(), func(_, _ int, note string) {
		if note == "rewriting the file" {
			_, intrusion = b.agent.ExecContext(t.Context(), "SELECT 1 FROM messages")
		}
	})
	check(t, err)
	if intrusion == nil {
		t.Error("another connection read the store between two steps")
	}
}

func TestAnInterruptedShrinkLosesNothing(t *testing.T) {
	b := bloated(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := b.Shrink(ctx, func(_, _ int, note string) {
		if note == "rewriting the file" {
			cancel()
		}
	})
	equal(t, "error", fmt.Sprint(err), context.Canceled.Error())
	equal(t, "integrity", column(t, b.agent, "PRAGMA integrity_check"), []string{"ok"})
	equal(t, "messages", textsOf(b.show("kept", sessions.ShowOptions{})), []string{"the quokka", "smiles"})
}

func TestShrinkDoesNotStartOnADiskThatItCouldFill(t *testing.T) {
	for _, free := range [][2]int64{{1000, 1 << 40}, {1 << 40, 1000}} {
		b := bloated(t)
		b.PretendDisks(free[0], free[1])
		before, err := b.PlanShrink(t.Context())
		check(t, err)
		if !strings.Contains(fmt.Sprint(before.Warnings), "1000 B free") {
			t.Errorf("the dry run warns of %q", before.Warnings)
		}
		_, err = b.Shrink(t.Context(), nil)
		refused(t, err, store.Unavailable)
		after, err := b.PlanShrink(t.Context())
		check(t, err)
		equal(t, "store", after, before)
	}
}

func TestEveryByteHasOneCause(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a", SystemPrompt: "héllo"}, "数据")
	b.start(sessions.StartOptions{ID: "b", Source: "cron"})
	b.add("b", sessions.Message{Role: sessions.Tool, Text: strings.Repeat("x", 9000)})
	b.exec("INSERT INTO messages(session_id, role, content, timestamp) VALUES('a', 'user', char(0) || 'json:[]', 1)")
	plan, err := b.PlanShrink(t.Context())
	check(t, err)
	c := plan.ByCause
	equal(t, "text", []int64{c.Prompts, c.Messages, c.ToolOutput}, []int64{6, 14, 9000})
	equal(t, "sources", c.BySource(), []sessions.Share{{Name: "cron", Bytes: 9000}, {Name: "cli", Bytes: 20}})
	if c.Indexes < 2*9000 || c.Other <= 0 {
		t.Errorf("indexes take %d and the rest %d", c.Indexes, c.Other)
	}
	var sum int64
	for _, share := range c.ByKind() {
		sum += share.Bytes
	}
	equal(t, "sum", sum, plan.BytesBefore)
}

func TestShrinkWaitsForHermesToStop(t *testing.T) {
	for _, mode := range []string{"wal", "delete"} {
		if mode == "delete" && runtime.GOOS != "linux" {
			continue
		}
		b := bloated(t)
		check(t, b.Close())
		b.DB = sessions.New(b.home, sessions.DefaultPath(b.home))
		hermes := storetest.Hermes(t, b.home, `
import sys
from hermes_state import SessionDB
db = SessionDB()
db._conn.execute("PRAGMA journal_mode = " + sys.argv[1])
print("open", flush=True)
sys.stdin.read()
db.append_message("kept", "user", "from Hermes")
db.close()`, mode)
		stdin, err := hermes.StdinPipe()
		check(t, err)
		stdout, err := hermes.StdoutPipe()
		check(t, err)
		check(t, hermes.Start())
		_, err = bufio.NewReader(stdout).ReadString('\n')
		check(t, err)

		_, err = b.Shrink(t.Context(), nil)
		refused(t, err, store.InUse)
		if runtime.GOOS == "linux" && !strings.Contains(fmt.Sprint(err), fmt.Sprintf("(pid %d)", hermes.Process.Pid)) {
			t.Errorf("%v does not name the process", err)
		}
		check(t, stdin.Close())
		_, _ = io.Copy(io.Discard, stdout)
		check(t, hermes.Wait())
		_, err = b.Shrink(t.Context(), nil)
		check(t, err)
		equal(t, "messages", textsOf(b.show("kept", sessions.ShowOptions{})), []string{"the quokka", "smiles", "from Hermes"})
	}
}

func TestStatsCountAsHermesDoes(t *testing.T) {
	onRecordedStores(t, func(t *testing.T, version string, db *sessions.DB, _ answers) {
		t.Helper()
		var want struct {
			Stats struct {
				Sessions int            `json:"total_sessions"`
				Messages int            `json:"total_messages"`
				Rows     int            `json:"session_rows"`
				BySource map[string]int `json:"by_source"`
			}
		}
		storetest.FixtureJSON(t, "hermes-sessions/schema-"+version+"/expected.json", &want)
		maps.DeleteFunc(want.Stats.BySource, func(_ string, n int) bool { return n == 0 })
		got, err := db.Stats(t.Context())
		check(t, err)
		equal(
			t,
			"totals",
			[]int{got.Sessions, got.Messages, got.Sessions + got.Archived},
			[]int{want.Stats.Sessions, want.Stats.Messages, want.Stats.Rows},
		)
		equal(t, "sources", got.BySource, want.Stats.BySource)
	})
}

// contents returns the schema, a row for each message, and what the search indexes make of themselves.
func contents(t *testing.T, home store.Home) []string {
	t.Helper()
	db, err := sql.Open("sqlite", home.Path("state.db"))
	check(t, err)
	defer db.Close()
	rows := column(t, db, `SELECT name || coalesce(sql, '') FROM sqlite_master
		UNION ALL SELECT id || session_id || hex(content) FROM messages UNION ALL SELECT id FROM sessions
		UNION ALL SELECT 'hit ' || rowid FROM messages_fts('goldfinch') ORDER BY 1`)
	for _, index := range []string{"messages_fts", "messages_fts_trigram"} {
		_, err := db.ExecContext(t.Context(), fmt.Sprintf("INSERT INTO %[1]s(%[1]s) VALUES('integrity-check')", index))
		rows = append(rows, fmt.Sprint(index, err))
	}
	return rows
}

func TestShrinkKeepsEveryRecordedStoreAsItWas(t *testing.T) {
	for _, file := range []string{
		"06/state.db", "13/state.db", "21/state.db", "latest/state.db",
		"latest/variants/cjk-tokenizer.db", "latest/variants/fts-stale.db", "latest/variants/rebuild-pending.db",
	} {
		t.Run(file, func(t *testing.T) {
			home := storetest.Home(t, nil)
			storetest.CopyFixture(t, "hermes-sessions/schema-"+file, home.Path("state.db"))
			before := contents(t, home)
			_, err := open(t, home).Shrink(t.Context(), nil)
			check(t, err)
			equal(t, "contents", contents(t, home), before)
		})
	}
}

func TestHermesCarriesOnAfterAShrink(t *testing.T) {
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
		check(t, err)
		_, err = open(t, home).Shrink(t.Context(), nil)
		check(t, err)
		after, err := storetest.Hermes(t, home, script).Output()
		check(t, err)
		equal(t, "Hermes's answers", string(after), string(before))
	}
}
