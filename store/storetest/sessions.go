package storetest

import (
	"database/sql"
	"fmt"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"cairn/store"
)

// hermesUsesStore checks the indexes with Python's SQLite before Hermes can repair them, then has
// Hermes list, search and append, and checks them again.
const hermesUsesStore = `
import os, sqlite3
from hermes_state import SessionDB

def check_indexes():
    c = sqlite3.connect(os.path.join(os.environ["HERMES_HOME"], "state.db"))
    for (t,) in c.execute("""SELECT name FROM sqlite_master t WHERE name IN ('messages_fts', 'messages_fts_trigram')
            AND EXISTS (SELECT 1 FROM sqlite_master WHERE name = t.name || '_delete')""").fetchall():
        c.execute(f"INSERT INTO {t}({t}, rank) VALUES ('integrity-check', 1)")
    ids = {id for (id,) in c.execute("SELECT id FROM sessions")}
    c.close()
    return ids

ids = check_indexes()
db = SessionDB()
listed = [s["id"] for s in db.list_sessions_rich(limit=100000)]
assert set(listed) <= ids and bool(listed) == bool(ids), listed
db.create_session("probe-session", "cli")
for id in listed[:1] + ["probe-session"]:
    db.append_message(id, "user", "xylocarp 探针消息")
for query in ("xylocarp", "探针消息"):
    assert len(db.search_messages(query)) == len(listed[:1]) + 1, query
db.close()
check_indexes()
`

// CheckSessions fails the test unless home's state.db is sound: no foreign key is broken, both
// full-text indexes pass their integrity checks, and, in a subtest that needs HERMES_SRC, Hermes's
// own code lists, searches and appends. It works on a copy, so the store may be open.
//
// Versions of SQLite differ over text with a NUL in it, so while the store holds any, its trigram
// index is judged by Python's SQLite alone.
func CheckSessions(t *testing.T, home store.Home) {
	t.Helper()
	copied := Home(t, nil)
	if _, err := openSQLite(t, home).ExecContext(t.Context(), "VACUUM INTO ?", copied.Path("state.db")); err != nil {
		t.Fatal(err)
	}
	db := openSQLite(t, copied)
	holds := func(query string, args ...any) (found bool) {
		if err := db.QueryRowContext(t.Context(), "SELECT EXISTS ("+query+")", args...).Scan(&found); err != nil {
			t.Fatal(err)
		}
		return found
	}
	if holds("SELECT 1 FROM pragma_foreign_key_check") {
		t.Error("a foreign key is broken")
	}
	indexes := []string{"messages_fts"}
	if !holds("SELECT 1 FROM messages WHERE instr(CAST(content AS BLOB), x'00')") {
		indexes = append(indexes, "messages_fts_trigram")
	}
	for _, index := range indexes {
		if !holds("SELECT 1 FROM sqlite_master WHERE name = ?", index+"_delete") {
			continue // absent, or detached
		}
		if _, err := db.ExecContext(t.Context(), fmt.Sprintf("INSERT INTO %[1]s(%[1]s, rank) VALUES ('integrity-check', 1)", index)); err != nil {
			t.Errorf("%s: %v", index, err)
		}
	}
	t.Run("Hermes uses the store", func(t *testing.T) {
		if err := Hermes(t, copied, hermesUsesStore).Run(); err != nil {
			t.Error(err)
		}
	})
}

// openSQLite connects to home's state.db, and keeps no connection open between statements.
func openSQLite(t *testing.T, home store.Home) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", home.Path("state.db"))
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxIdleConns(0)
	t.Cleanup(func() { _ = db.Close() }) // nothing is open
	return db
}
