package plur_test

import (
	"database/sql"
	"os/exec"
	"strings"
	"testing"

	"cairn/store/storetest"
)

func TestWritesReachTheIndex(t *testing.T) {
	r := rigWith(t, entry("1", "global", "Use npm."))
	db, err := sql.Open("sqlite", r.path("engrams.db"))
	check(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `PRAGMA journal_mode = WAL; PRAGMA user_version = 1;
		CREATE TABLE engrams (id TEXT PRIMARY KEY, status, scope, domain, last_accessed, data, personal, source)`)
	check(t, err)
	query := func(text string) (value string) {
		check(t, db.QueryRowContext(t.Context(), text).Scan(&value))
		return value
	}
	const rows = `SELECT group_concat(concat_ws(' ', status, scope, personal, source, data ->> 'statement', data ->> 'tags'), '; ' ORDER BY scope) FROM engrams`

	r.ok(r.Forget(t.Context(), "ENG-1", true))
	r.learn("Use bun.", "project:shop")
	same(t, "rows", query(rows), "retired global 1 primary Use npm. []; active project:shop 0 primary Use bun. []")
	same(t, "user_version", query("PRAGMA user_version"), "0")

	_, err = r.Purge(t.Context(), "Use bun")
	check(t, err)
	same(t, "purged text in the index", strings.Contains(query(rows), "bun"), false)
}

func TestBrokenIndexIsAWarning(t *testing.T) {
	r := rigWith(t, entry("1", "global", "Use npm."))
	storetest.Write(t, r.path("engrams.db"), strings.Repeat("not a database ", 20))
	result, err := r.Forget(t.Context(), "ENG-1", true)
	check(t, err)
	contains(t, strings.Join(result.Warnings, "\n"), "engrams.db")
}

func TestIndexedPLURSeesWhatCairnWrote(t *testing.T) {
	r := peerRig(t, entry("1", "global", "Deploy with npm."))
	if exec.CommandContext(t.Context(), "node", "-e", "require('node:sqlite')").Run() != nil {
		t.Skip("needs Node.js 22.13 or later, for node:sqlite")
	}
	storetest.Write(t, r.path("config.yaml"), "index: true\n")
	r.peer(call{"list"})

	// This process has the index open before the writes, and reads it again after them.
	finish := r.startPeer(call{"waitFor", r.path("written")}, call{"list"}, call{"recall", "deploy"})
	r.ok(r.Forget(t.Context(), "ENG-1", true))
	r.learn("Deploy with bun.", "project:shop")
	storetest.Write(t, r.path("written"), "")
	running, _ := finish()

	r.learn("Sign every tag.", "global")
	for _, listed := range append(running[1:], r.peer(call{"recall", "deploy"})...) {
		engrams := decoded[[]peerEngram](t, listed)
		if len(engrams) != 1 || engrams[0].Statement != "Deploy with bun." {
			t.Errorf("PLUR has %s", listed)
		}
	}
}
