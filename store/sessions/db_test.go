package sessions_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"modernc.org/sqlite"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// closedStore returns a home whose store holds one session and is open nowhere.
func closedStore(t *testing.T, id string) store.Home {
	t.Helper()
	b := newBench(t)
	b.start(sessions.StartOptions{ID: id, Title: "notes"}, "ask", strings.Repeat("a long answer ", 5000))
	check(t, b.Close())
	return b.home
}

func open(t *testing.T, home store.Home) *sessions.DB {
	t.Helper()
	db := sessions.New(home, sessions.DefaultPath(home))
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestAStoreIsFollowedAsItAppearsChangesIsReplacedAndGoes(t *testing.T) {
	b := newBench(t)
	db := open(t, b.home)
	last, err := db.Version(t.Context())
	check(t, err)
	expect := func(step string, changed bool, ids ...string) {
		t.Helper()
		equal(t, step, idsOf(listed(t, db, sessions.Filter{})), append([]string{}, ids...))
		now, err := db.Version(t.Context())
		check(t, err)
		equal(t, step+" changed the version", now != last, changed)
		last = now
	}
	expect("missing", false)
	equal(t, "files", storetest.Digest(t, b.home.Dir), map[string]string{})
	storetest.Write(t, b.home.Path("state.db"), "")
	expect("empty", true)
	b.start(sessions.StartOptions{ID: "a"})
	expect("created", true, "a")
	expect("left alone", false, "a")
	b.say("a", "hello")
	expect("appended to", true, "a")

	check(t, b.Close())
	check(t, os.RemoveAll(b.home.Dir))
	check(t, os.Rename(closedStore(t, "b").Dir, b.home.Dir))
	expect("replaced", true, "b")
	check(t, os.RemoveAll(b.home.Dir))
	expect("removed", true)
}

func TestAnUpgradeIsNoticedWhileTheStoreIsOpen(t *testing.T) {
	b := newBench(t)
	b.exec(`CREATE TABLE sessions (id TEXT PRIMARY KEY, source TEXT, started_at REAL);
		CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, timestamp REAL, tool_calls TEXT);
		INSERT INTO sessions VALUES ('a', 'cli', 1), ('b', 'cli', 2);
		INSERT INTO messages VALUES (1, 'a', 'user', 'hello', 3, NULL)`)
	equal(t, "before", idsOf(listed(t, b.DB, sessions.Filter{})), []string{"b", "a"})
	equal(t, "transcript", textsOf(b.show("a", sessions.ShowOptions{})), []string{"hello"})
	b.exec("ALTER TABLE sessions ADD COLUMN archived; UPDATE sessions SET archived = 1 WHERE id = 'b'")
	equal(t, "after", idsOf(listed(t, b.DB, sessions.Filter{})), []string{"a"})
}

func TestADamagedOrForeignFileIsAnErrorAndIsLeftAlone(t *testing.T) {
	whole := storetest.Read(t, closedStore(t, "a").Path("state.db"))
	database := func(ddl string) string {
		b := newBench(t)
		b.exec(ddl)
		check(t, b.agent.Close())
		return storetest.Read(t, b.home.Path("state.db"))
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
			db := sessions.New(home, sessions.DefaultPath(home))
			_, err := db.List(t.Context(), sessions.Filter{})
			refused(t, err, store.Damaged)
			_, err = db.Start(t.Context(), sessions.StartOptions{})
			refused(t, err, store.Damaged)
			check(t, db.Close())
			if storetest.Read(t, home.Path("state.db")) != content {
				t.Error("the file was changed")
			}
		})
	}
}

func TestALockThatIsNeverReleasedIsBusy(t *testing.T) {
	b := newBench(t)
	b.WaitForLocks(0)
	b.start(sessions.StartOptions{ID: "a"})
	b.exec("BEGIN IMMEDIATE")
	refused(t, b.Append(t.Context(), "a", sessions.Message{Role: sessions.User}), store.Busy)
	equal(t, "reading meanwhile", idsOf(listed(t, b.DB, sessions.Filter{})), []string{"a"})
	b.exec("ROLLBACK")
	b.say("a", "afterwards")
}

func TestACancelledReadSaysSoAndLeavesTheStoreUsable(t *testing.T) {
	db := open(t, closedStore(t, "a"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := db.List(ctx, sessions.Filter{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	equal(t, "afterwards", idsOf(listed(t, db, sessions.Filter{})), []string{"a"})
}

func TestReadingChangesNoByte(t *testing.T) {
	home := closedStore(t, "a")
	before := storetest.Digest(t, home.Dir)["state.db"]
	db := sessions.New(home, sessions.DefaultPath(home))
	listed(t, db, sessions.Filter{Order: sessions.ByActivity})
	_, showErr := db.Show(t.Context(), "not", sessions.ShowOptions{})
	_, recapErr := db.Recap(t.Context(), "a")
	_, versionErr := db.Version(t.Context())
	check(t, errors.Join(showErr, recapErr, versionErr, db.Close()))
	equal(t, "digest", storetest.Digest(t, home.Dir)["state.db"], before)
}

func TestTheJournalModeIsLeftAsFound(t *testing.T) {
	home := closedStore(t, "a")
	raw, err := sql.Open("sqlite", home.Path("state.db"))
	check(t, err)
	defer raw.Close()
	column(t, raw, "PRAGMA journal_mode = DELETE")
	_, err = open(t, home).Start(t.Context(), sessions.StartOptions{ID: "b"})
	check(t, err)
	equal(t, "sessions", column(t, raw, "SELECT count(*) FROM sessions"), []string{"2"})
	equal(t, "mode", column(t, raw, "PRAGMA journal_mode"), []string{"delete"})
}

func TestAWriteThatWasCutOffIsNotRead(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"})
	check(t, b.Close())
	b.exec("PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1")
	b.exec("BEGIN; UPDATE sessions SET system_prompt = hex(zeroblob(500000))")
	crashed := storetest.Home(t, map[string]string{
		"state.db":         storetest.Read(t, b.home.Path("state.db")),
		"state.db-journal": storetest.Read(t, b.home.Path("state.db-journal")),
	})
	_, err := open(t, crashed).List(t.Context(), sessions.Filter{})
	refused(t, err, store.Unavailable)
}

// With plain POSIX locks, reading the file drops this process's lock; the other process then takes
// itself for the last user and deletes the log, and the next commit here is lost.
func TestAPlainReadOfTheFileDoesNotCostTheLog(t *testing.T) {
	const variable = "CAIRN_TEST_VISIT"
	if dir := os.Getenv(variable); dir != "" {
		_, err := open(t, store.Home{Dir: dir}).Start(t.Context(), sessions.StartOptions{ID: "visitor"})
		check(t, err)
		return
	}
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"})
	if !sqlite.OFDLockingEnabled() {
		if runtime.GOOS == "linux" {
			t.Fatal("open-file-description locks are not in use")
		}
		t.Skip("this system has no open-file-description locks")
	}
	storetest.Read(t, b.home.Path("state.db"))
	visitor := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	visitor.Env = append(os.Environ(), variable+"="+b.home.Dir)
	check(t, visitor.Run())
	_, err := os.Stat(b.home.Path("state.db-wal"))
	check(t, err)
	b.start(sessions.StartOptions{ID: "b"})
	check(t, b.Close())
	equal(t, "sessions", idsOf(listed(t, open(t, b.home), sessions.Filter{})), []string{"visitor", "b", "a"})
}

func TestAStoreInAReadOnlyFolderIsReadWithAWarning(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("a folder's mode does not bind this user")
	}
	home := closedStore(t, "a")
	check(t, os.Chmod(home.Dir, 0o500))
	defer func() { check(t, os.Chmod(home.Dir, 0o700)) }()
	db := open(t, home)
	equal(t, "sessions", idsOf(listed(t, db, sessions.Filter{})), []string{"a"})
	if w := db.Warnings(); len(w) != 1 || !strings.Contains(w[0], "read-only folder") {
		t.Errorf("warnings: %q", w)
	}
	refused(t, db.Append(t.Context(), "a", sessions.Message{Role: sessions.User}), store.ReadOnly)
}
