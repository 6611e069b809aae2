//go:build unix

package prune_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/prune"
	"cairn/store/sessions/trash"
	"cairn/store/storetest"
)

// gatewayStore holds a chat of two sessions that the gateway owns, a subagent of it, and an ordinary
// session. Hermes is not installed.
func gatewayStore(t *testing.T) *dbtest.Store {
	t.Helper()
	t.Setenv("PATH", "")
	b := dbtest.New(t)
	b.StartAndEnd("local-1", "after-new", "plain")
	b.MustStart(sessions.StartOptions{ID: "helper", Parent: "after-new", Relation: sessions.Delegate}, "errand")
	b.MustEnd("helper", "")
	b.Exec(`UPDATE sessions SET chat_id = 'local-1' WHERE id IN ('local-1', 'after-new');
		CREATE TABLE session_admissions AS SELECT 'local-1' AS target_session_id, 'terminal' AS status;
		INSERT INTO state_meta VALUES ('gateway.local_policy.v1:local-1',
			'{"session_id": "local-1", "entry": {"session_id": "after-new"}, "lineage": ["local-1", "after-new"]}')`)
	return b
}

// fakeHermes installs a hermes that notes its home and arguments in the file that is returned. If
// deletion is SQL, it then replaces the store by a copy to which that has been applied.
func fakeHermes(t *testing.T, b *dbtest.Store, deletion string) (calls string) {
	t.Helper()
	dir := t.TempDir()
	calls, script := filepath.Join(dir, "calls"), "echo 'Session is busy.'"
	if after := filepath.Join(dir, "after.db"); deletion != "" {
		b.Exec("VACUUM INTO ?", after)
		b.Exec("ATTACH ? AS after", after)
		b.Exec(deletion + "; DETACH after")
		b.Agent.SetMaxIdleConns(0)
		script = "/bin/mv '" + after + `' "$HERMES_HOME/state.db"`
	}
	dbtest.Check(
		t,
		os.WriteFile(filepath.Join(dir, "hermes"), []byte("#!/bin/sh\necho \"$HERMES_HOME $*\" >>'"+calls+"'\n"+script+"\n"), 0o700),
	)
	t.Setenv("PATH", dir)
	return calls
}

const deleteChat = "DELETE FROM after.messages WHERE session_id != 'plain'; DELETE FROM after.sessions WHERE id != 'plain'"

func TestHermesDeletesAGatewayChatWholeAfterItIsSaved(t *testing.T) {
	dbtest.Slow(t)
	b := gatewayStore(t)
	calls := fakeHermes(t, b, deleteChat)
	done, err := b.Delete(prune.DeleteOptions{ID: "after-new"})
	dbtest.Check(t, err)
	dbtest.Equal(t, "deleted", done.Deleted, []string{"local-1", "after-new", "helper"})
	call := strings.Replace(storetest.Read(t, calls), " -p default", "", 1)
	dbtest.Equal(t, "call", call, b.Home.Dir+" sessions delete local-1 --yes\n")
	dbtest.Equal(t, "admissions, which only Hermes retires", len(dbtest.Column(t, b.Agent, "SELECT status FROM session_admissions")), 1)
	contents, err := trash.List(t.Context(), b.DB, time.Now())
	dbtest.Check(t, err)
	dbtest.Equal(t, "sessions in the trash", len(contents.Sessions), 3)
}

func TestAGatewayChatIsPrunedByItsSourceOrAsLocal(t *testing.T) {
	b := gatewayStore(t)
	fakeHermes(t, b, "")
	b.Exec(`ALTER TABLE sessions ADD created_source; UPDATE sessions SET source = 'local', created_source = 'desktop' WHERE chat_id NOTNULL`)
	for _, source := range []string{"desktop", "Local"} {
		plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: time.Now(), Sources: []string{source}})
		dbtest.Check(t, err)
		dbtest.Equal(t, source, plan.Deleted, []string{"local-1", "after-new", "helper"})
	}
}

func TestAGatewayChatComesBackUnderIDsThatHermesAccepts(t *testing.T) {
	dbtest.Slow(t)
	b := gatewayStore(t)
	fakeHermes(t, b, "")
	_, err := b.Delete(prune.DeleteOptions{ID: "after-new"}) // this leaves a second copy in the trash
	dbtest.WantCode(t, err, store.Unavailable)
	const texts = "SELECT content FROM messages ORDER BY id"
	before := dbtest.Column(t, b.Agent, texts)
	fakeHermes(t, b, deleteChat+`; DELETE FROM after.state_meta; INSERT INTO after.state_meta
		SELECT 'gateway.retired_session.v1.' || id, '{}' FROM main.sessions WHERE id != 'plain'`)
	b.MoveToTrash("after-new")

	done := b.MustRestore("after-new")
	dbtest.Equal(t, "renamed", len(done.Renamed), 3)
	dbtest.Equal(t, "messages", dbtest.Column(t, b.Agent, texts), before)
	dbtest.Equal(
		t,
		"the subagent's parent",
		dbtest.Column(t, b.Agent, "SELECT parent_session_id FROM sessions WHERE parent_session_id NOTNULL"),
		[]string{done.Renamed["after-new"]},
	)
	dbtest.Equal(t, "owned sessions", len(dbtest.Column(t, b.Agent, "SELECT id FROM sessions WHERE chat_id NOTNULL")), 0)
	dbtest.Equal(t, "in the trash", b.InTrash(time.Now()), []string{})
}

func TestAGatewayChatStaysWholeUnlessHermesDeletesIt(t *testing.T) {
	dbtest.Slow(t)
	b := gatewayStore(t)
	before := parentLinks(b)
	_, err := b.Delete(prune.DeleteOptions{ID: "after-new", Force: true})
	dbtest.WantCode(t, err, store.Unsupported)
	plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: time.Now()})
	dbtest.Check(t, err)
	dbtest.Equal(
		t,
		"spared without Hermes",
		sparedOf(plan),
		[]string{"local-1 runtime_ledger", "after-new runtime_ledger", "helper runtime_ledger"},
	)
	dbtest.Equal(t, "warnings", len(plan.Warnings), 1)

	fakeHermes(t, b, "")
	_, err = b.Delete(prune.DeleteOptions{ID: "after-new", Segment: true})
	dbtest.WantCode(t, err, store.Unsupported)
	_, err = b.Delete(prune.DeleteOptions{ID: "after-new"})
	if dbtest.WantCode(t, err, store.Unavailable); !strings.Contains(err.Error(), "Session is busy.") {
		t.Errorf("%q does not pass on what Hermes said", err)
	}
	b.Exec("UPDATE session_admissions SET status = 'started'")
	_, err = b.Delete(prune.DeleteOptions{ID: "after-new", Force: true})
	dbtest.WantCode(t, err, store.InUse)
	dbtest.Equal(t, "left", parentLinks(b), before)
}

func TestAGatewayChatIsPrunedOnlyIfAllOfItIsOld(t *testing.T) {
	dbtest.Slow(t)
	b := gatewayStore(t)
	fakeHermes(t, b, "")
	cutoff := b.Tick()
	plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: cutoff})
	dbtest.Check(t, err)
	dbtest.Equal(t, "pruned", plan.Deleted, []string{"local-1", "after-new", "helper", "plain"})
	b.Say("local-1", "later")
	plan, err = prune.Plan(t.Context(), b.DB, prune.Options{Before: cutoff})
	dbtest.Check(t, err)
	dbtest.Equal(t, "spared", sparedOf(plan), []string{"local-1 recently_used", "after-new lineage", "helper lineage"})
}

func TestHealthNamesAChatWhoseReceiptIsBroken(t *testing.T) {
	for damage, want := range map[string][]string{
		"SELECT 1": nil,
		"DELETE FROM messages; DELETE FROM sessions WHERE id IN ('after-new', 'helper')": {"local-1"},
		"UPDATE state_meta SET value = '{'":                                              {"local-1"},
		"DELETE FROM state_meta":                                                         {"local-1"},
	} {
		b := gatewayStore(t)
		b.Exec(damage)
		health, err := b.Health(t.Context())
		dbtest.Check(t, err)
		dbtest.Equal(t, damage, health.BrokenChats, want)
	}
}

func TestDeleteFindsTheRecordedGatewayChats(t *testing.T) {
	dbtest.Slow(t)
	var want struct {
		Delete map[string]struct{ Removes []string }
	}
	storetest.FixtureJSON(t, "hermes-current/expected.json", &want)
	b := dbtest.New(t)
	storetest.CopyFixture(t, "hermes-current/state.db", b.Home.Path("state.db"))
	for id, deletion := range want.Delete {
		plan, err := prune.PlanDelete(t.Context(), b.DB, prune.DeleteOptions{ID: id})
		dbtest.Check(t, err)
		dbtest.Equal(t, "deleted with "+id, plan.Deleted, deletion.Removes)
	}
	health, err := b.Health(t.Context())
	dbtest.Check(t, err)
	dbtest.Equal(t, "broken chats", health.BrokenChats, nil)
}
