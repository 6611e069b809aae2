package db_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"modernc.org/sqlite"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/prune"
	"cairn/store/storetest"
)

// closedStore returns a home whose store holds one session and is open nowhere.
func closedStore(t *testing.T, id string) store.Home {
	t.Helper()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: id, Title: "notes"}, "ask", strings.Repeat("a long answer ", 5000))
	dbtest.Check(t, b.Close())
	return b.Home
}

func TestAStoreIsFollowedAsItAppearsChangesIsReplacedAndGoes(t *testing.T) {
	b := dbtest.New(t)
	sdb := dbtest.Open(t, b.Home)
	last, err := sdb.Version(t.Context())
	dbtest.Check(t, err)
	expect := func(step string, changed bool, ids ...string) {
		t.Helper()
		dbtest.Equal(t, step, dbtest.IDs(dbtest.Listed(t, sdb, sessions.Filter{})), append([]string{}, ids...))
		now, err := sdb.Version(t.Context())
		dbtest.Check(t, err)
		dbtest.Equal(t, step+" changed the version", now != last, changed)
		last = now
	}
	expect("missing", false)
	dbtest.Equal(t, "files", storetest.Digest(t, b.Home.Dir), map[string]string{})
	storetest.Write(t, b.Home.Path("state.db"), "")
	expect("empty", true)
	b.MustStart(sessions.StartOptions{ID: "a"})
	expect("created", true, "a")
	expect("left alone", false, "a")
	b.Say("a", "hello")
	expect("appended to", true, "a")

	dbtest.Check(t, b.Close())
	dbtest.Check(t, os.RemoveAll(b.Home.Dir))
	dbtest.Check(t, os.Rename(closedStore(t, "b").Dir, b.Home.Dir))
	expect("replaced", true, "b")
	dbtest.Check(t, os.RemoveAll(b.Home.Dir))
	expect("removed", true)
}

func TestAnUpgradeIsNoticedWhileTheStoreIsOpen(t *testing.T) {
	b := dbtest.New(t)
	b.Exec(`CREATE TABLE sessions (id TEXT PRIMARY KEY, source TEXT, started_at REAL);
		CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, timestamp REAL, tool_calls TEXT);
		INSERT INTO sessions VALUES ('a', 'cli', 1), ('b', 'cli', 2);
		INSERT INTO messages VALUES (1, 'a', 'user', 'hello', 3, NULL)`)
	dbtest.Equal(t, "before", dbtest.IDs(dbtest.Listed(t, b.DB, sessions.Filter{})), []string{"b", "a"})
	dbtest.Equal(t, "transcript", dbtest.Texts(b.MustShow("a", sessions.ShowOptions{})), []string{"hello"})
	b.Exec("ALTER TABLE sessions ADD COLUMN archived; UPDATE sessions SET archived = 1 WHERE id = 'b'")
	dbtest.Equal(t, "after", dbtest.IDs(dbtest.Listed(t, b.DB, sessions.Filter{})), []string{"a"})
}

func TestADamagedOrForeignFileIsAnErrorAndIsLeftAlone(t *testing.T) {
	whole := storetest.Read(t, closedStore(t, "a").Path("state.db"))
	database := func(ddl string) string {
		b := dbtest.New(t)
		b.Exec(ddl)
		dbtest.Check(t, b.Agent.Close())
		return storetest.Read(t, b.Home.Path("state.db"))
	}
	for name, content := range map[string]string{
		"text":             strings.Repeat("not a database\n", 100),
		"cut in half":      whole[:len(whole)/2],
		"cut in its head":  whole[:50],
		"other tables":     database("CREATE TABLE recipes (name)"),
		"other columns":    database("CREATE TABLE sessions (token); CREATE TABLE messages (body)"),
		"no messages left": database("CREATE TABLE sessions (id, source, started_at)"),
	} {
		t.Run(name, func(t *testing.T) {
			home := storetest.Home(t, map[string]string{"state.db": content})
			sdb := sessions.New(home, sessions.DefaultPath(home))
			_, err := sdb.List(t.Context(), sessions.Filter{})
			dbtest.WantCode(t, err, store.Damaged)
			_, err = sdb.Start(t.Context(), sessions.StartOptions{})
			dbtest.WantCode(t, err, store.Damaged)
			dbtest.Check(t, sdb.Close())
			if storetest.Read(t, home.Path("state.db")) != content {
				t.Error("the file was changed")
			}
		})
	}
}

func TestALockThatIsNeverReleasedIsBusy(t *testing.T) {
	b := dbtest.New(t)
	b.WaitForLocks(0)
	b.MustStart(sessions.StartOptions{ID: "a"})
	b.Exec("BEGIN IMMEDIATE")
	dbtest.WantCode(t, b.Append(t.Context(), "a", sessions.Message{Role: sessions.User}), store.Busy)
	dbtest.Equal(t, "reading meanwhile", dbtest.IDs(dbtest.Listed(t, b.DB, sessions.Filter{})), []string{"a"})
	b.Exec("ROLLBACK")
	b.Say("a", "afterwards")
}

func TestACancelledReadSaysSoAndLeavesTheStoreUsable(t *testing.T) {
	sdb := dbtest.Open(t, closedStore(t, "a"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sdb.List(ctx, sessions.Filter{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	dbtest.Equal(t, "afterwards", dbtest.IDs(dbtest.Listed(t, sdb, sessions.Filter{})), []string{"a"})
}

func TestReadingChangesNoByte(t *testing.T) {
	home := closedStore(t, "a")
	before := storetest.Digest(t, home.Dir)["state.db"]
	sdb := sessions.New(home, sessions.DefaultPath(home))
	dbtest.Listed(t, sdb, sessions.Filter{Order: sessions.ByActivity})
	_, showErr := sdb.Show(t.Context(), "not", sessions.ShowOptions{})
	_, recapErr := sdb.Recap(t.Context(), "a")
	_, versionErr := sdb.Version(t.Context())
	dbtest.Check(t, errors.Join(showErr, recapErr, versionErr, sdb.Close()))
	dbtest.Equal(t, "digest", storetest.Digest(t, home.Dir)["state.db"], before)
}

func TestTheJournalModeIsLeftAsFound(t *testing.T) {
	home := closedStore(t, "a")
	raw, err := sql.Open("sqlite", home.Path("state.db"))
	dbtest.Check(t, err)
	defer raw.Close()
	dbtest.Column(t, raw, "PRAGMA journal_mode = DELETE")
	_, err = dbtest.Open(t, home).Start(t.Context(), sessions.StartOptions{ID: "b"})
	dbtest.Check(t, err)
	dbtest.Equal(t, "sessions", dbtest.Column(t, raw, "SELECT count(*) FROM sessions"), []string{"2"})
	dbtest.Equal(t, "mode", dbtest.Column(t, raw, "PRAGMA journal_mode"), []string{"delete"})
}

func TestAWriteThatWasCutOffIsNotRead(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	dbtest.Check(t, b.Close())
	b.Exec("PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1")
	b.Exec("BEGIN; UPDATE sessions SET system_prompt = hex(zeroblob(500000))")
	crashed := storetest.Home(t, map[string]string{
		"state.db":         storetest.Read(t, b.Home.Path("state.db")),
		"state.db-journal": storetest.Read(t, b.Home.Path("state.db-journal")),
	})
	_, err := dbtest.Open(t, crashed).List(t.Context(), sessions.Filter{})
	dbtest.WantCode(t, err, store.Unavailable)
}

// With plain POSIX locks, reading the file drops this process's lock; the other process then takes
// itself for the last user and deletes the log, and the next commit here is lost.
func TestAPlainReadOfTheFileDoesNotCostTheLog(t *testing.T) {
	const variable = "CAIRN_TEST_VISIT"
	if dir := os.Getenv(variable); dir != "" {
		_, err := dbtest.Open(t, store.Home{Dir: dir}).Start(t.Context(), sessions.StartOptions{ID: "visitor"})
		dbtest.Check(t, err)
		return
	}
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	if !sqlite.OFDLockingEnabled() {
		if runtime.GOOS == "linux" {
			t.Fatal("open-file-description locks are not in use")
		}
		t.Skip("this system has no open-file-description locks")
	}
	storetest.Read(t, b.Home.Path("state.db"))
	visitor := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	visitor.Env = append(os.Environ(), variable+"="+b.Home.Dir)
	dbtest.Check(t, visitor.Run())
	_, err := os.Stat(b.Home.Path("state.db-wal"))
	dbtest.Check(t, err)
	b.MustStart(sessions.StartOptions{ID: "b"})
	dbtest.Check(t, b.Close())
	dbtest.Equal(t, "sessions", dbtest.IDs(dbtest.Listed(t, dbtest.Open(t, b.Home), sessions.Filter{})), []string{"visitor", "b", "a"})
}

func TestAStoreInAReadOnlyFolderIsReadWithAWarning(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("a folder's mode does not bind this user")
	}
	home := closedStore(t, "a")
	dbtest.Check(t, os.Chmod(home.Dir, 0o500))
	defer func() { dbtest.Check(t, os.Chmod(home.Dir, 0o700)) }()
	sdb := dbtest.Open(t, home)
	dbtest.Equal(t, "sessions", dbtest.IDs(dbtest.Listed(t, sdb, sessions.Filter{})), []string{"a"})
	if w := sdb.Warnings(); len(w) != 1 || !strings.Contains(w[0], "read-only folder") {
		t.Errorf("warnings: %q", w)
	}
	dbtest.WantCode(t, sdb.Append(t.Context(), "a", sessions.Message{Role: sessions.User}), store.ReadOnly)
}

func TestAWaitThatIsStoppedIsBusy(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	b.Exec("BEGIN IMMEDIATE")
	_, err := b.Rename(files.ObserveWaits(t.Context(), func(wait *files.LockWait) func() {
		wait.Stop()
		return func() {}
	}), "a", "impatient")
	dbtest.WantCode(t, err, store.Busy)
}

func TestAWriteIsNotCommittedToAFileThatHasGone(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	b.Exec("BEGIN IMMEDIATE")
	ctx := files.ObserveWaits(t.Context(), func(*files.LockWait) func() {
		dbtest.Check(t, os.Remove(b.Home.Path("state.db")))
		b.Exec("COMMIT")
		return func() {}
	})
	_, err := b.Rename(ctx, "a", "lost")
	dbtest.WantCode(t, err, store.Conflict)
}

func TestAWriteKeptWaitingSaysSoAndThenSucceeds(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	b.Exec("BEGIN IMMEDIATE")
	var told []string
	ctx := files.ObserveWaits(t.Context(), func(wait *files.LockWait) func() {
		told = append(told, wait.Notice)
		b.Exec("COMMIT")
		return func() { told = append(told, "") }
	})
	_, err := b.Rename(ctx, "a", "patient")
	dbtest.Check(t, err)
	dbtest.Equal(t, "notices", told, []string{"Waiting up to 60 s for another program to unlock state.db…", ""})
}

func TestShrinkDoesNotStartOnADiskThatItCouldFill(t *testing.T) {
	for _, free := range [][2]int64{{1000, 1 << 40}, {1 << 40, 1000}} {
		b := dbtest.Bloated(t)
		b.PretendDisks(free[0], free[1])
		before, err := prune.PlanShrink(t.Context(), b.DB)
		dbtest.Check(t, err)
		if !strings.Contains(fmt.Sprint(before.Warnings), "1000 B free") {
			t.Errorf("the dry run warns of %q", before.Warnings)
		}
		_, err = prune.Shrink(t.Context(), b.DB, nil)
		dbtest.WantCode(t, err, store.Unavailable)
		after, err := prune.PlanShrink(t.Context(), b.DB)
		dbtest.Check(t, err)
		dbtest.Equal(t, "store", after, before)
	}
}
