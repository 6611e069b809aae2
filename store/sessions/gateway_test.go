//go:build unix

package sessions_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// gatewayBench holds a chat of two sessions that the gateway owns, a subagent of it, and an ordinary
// session. Hermes is not installed.
func gatewayBench(t *testing.T) *bench {
	t.Helper()
	t.Setenv("PATH", "")
	b := newBench(t)
	b.finished("local-1", "after-new", "plain")
	b.start(sessions.StartOptions{ID: "helper", Parent: "after-new", Relation: sessions.Delegate}, "errand")
	b.end("helper", "")
	b.exec(`UPDATE sessions SET chat_id = 'local-1' WHERE id IN ('local-1', 'after-new');
		CREATE TABLE session_admissions AS SELECT 'local-1' AS target_session_id, 'terminal' AS status;
		INSERT INTO state_meta VALUES ('gateway.local_policy.v1:local-1',
			'{"session_id": "local-1", "entry": {"session_id": "after-new"}, "lineage": ["local-1", "after-new"]}')`)
	return b
}

// standInHermes installs a hermes that notes its home and arguments in the file that is returned. If
// deletion is SQL, it then replaces the store by a copy to which that has been applied.
func (b *bench) standInHermes(t *testing.T, deletion string) (calls string) {
	t.Helper()
	dir := t.TempDir()
	calls, script := filepath.Join(dir, "calls"), "echo 'Session is busy.'"
	if after := filepath.Join(dir, "after.db"); deletion != "" {
		b.exec("VACUUM INTO ?", after)
		b.exec("ATTACH ? AS after", after)
		b.exec(deletion + "; DETACH after")
		b.agent.SetMaxIdleConns(0)
		script = "/bin/mv '" + after + `' "$HERMES_HOME/state.db"`
	}
	check(t, os.WriteFile(filepath.Join(dir, "hermes"), []byte("#!/bin/sh\necho \"$HERMES_HOME $*\" >>'"+calls+"'\n"+script+"\n"), 0o700))
	t.Setenv("PATH", dir)
	return calls
}

const deleteChat = "DELETE FROM after.messages WHERE session_id != 'plain'; DELETE FROM after.sessions WHERE id != 'plain'"

func TestHermesDeletesAGatewayChatWholeAfterItIsSaved(t *testing.T) {
	b := gatewayBench(t)
	calls := b.standInHermes(t, deleteChat)
	done, err := b.delete(sessions.Deletion{ID: "after-new"})
	check(t, err)
	equal(t, "deleted", done.Deleted, []string{"local-1", "after-new", "helper"})
	call := strings.Replace(storetest.Read(t, calls), " -p default", "", 1)
	equal(t, "call", call, b.home.Dir+" sessions delete local-1 --yes\n")
	equal(t, "admissions, which only Hermes retires", len(column(t, b.agent, "SELECT status FROM session_admissions")), 1)
	trash, err := b.Trash(t.Context(), time.Now())
	check(t, err)
	equal(t, "sessions in the trash", len(trash.Sessions), 3)
}

func TestAGatewayChatComesBackUnderIDsThatHermesAccepts(t *testing.T) {
	b := gatewayBench(t)
	b.standInHermes(t, "")
	_, err := b.delete(sessions.Deletion{ID: "after-new"}) // this leaves a second copy in the trash
	refused(t, err, store.Unavailable)
	const texts = "SELECT content FROM messages ORDER BY id"
	before := column(t, b.agent, texts)
	b.standInHermes(t, deleteChat+`; DELETE FROM after.state_meta; INSERT INTO after.state_meta
		SELECT 'gateway.retired_session.v1.' || id, '{}' FROM main.sessions WHERE id != 'plain'`)
	b.remove("after-new")

	done := b.restore("after-new")
	equal(t, "renamed", len(done.Renamed), 3)
	equal(t, "messages", column(t, b.agent, texts), before)
	equal(t, "the subagent's parent", column(t, b.agent, "SELECT parent_session_id FROM sessions WHERE parent_session_id NOTNULL"),
		[]string{done.Renamed["after-new"]})
	equal(t, "owned sessions", len(column(t, b.agent, "SELECT id FROM sessions WHERE chat_id NOTNULL")), 0)
	equal(t, "in the trash", b.inTrash(time.Now()), []string{})
}

func TestAGatewayChatStaysWholeUnlessHermesDeletesIt(t *testing.T) {
	b := gatewayBench(t)
	before := b.family()
	_, err := b.delete(sessions.Deletion{ID: "after-new", Force: true})
	refused(t, err, store.Unsupported)
	plan, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: time.Now()})
	check(t, err)
	equal(t, "spared without Hermes", sparedOf(plan), []string{"local-1 runtime_ledger", "after-new runtime_ledger", "helper runtime_ledger"})
	equal(t, "warnings", len(plan.Warnings), 1)

	b.standInHermes(t, "")
	_, err = b.delete(sessions.Deletion{ID: "after-new", Segment: true})
	refused(t, err, store.Unsupported)
	_, err = b.delete(sessions.Deletion{ID: "after-new"})
	if refused(t, err, store.Unavailable); !strings.Contains(err.Error(), "Session is busy.") {
		t.Errorf("%q does not pass on what Hermes said", err)
	}
	b.exec("UPDATE session_admissions SET status = 'started'")
	_, err = b.delete(sessions.Deletion{ID: "after-new", Force: true})
	refused(t, err, store.InUse)
	equal(t, "left", b.family(), before)
}

func TestAGatewayChatIsPrunedOnlyIfAllOfItIsOld(t *testing.T) {
	b := gatewayBench(t)
	b.standInHermes(t, "")
	cutoff := b.tick()
	plan, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: cutoff})
	check(t, err)
	equal(t, "pruned", plan.Deleted, []string{"local-1", "after-new", "helper", "plain"})
	b.say("local-1", "later")
	plan, err = b.PlanPrune(t.Context(), sessions.Pruning{Before: cutoff})
	check(t, err)
	equal(t, "spared", sparedOf(plan), []string{"local-1 recently_used", "after-new lineage", "helper lineage"})
}

func TestHealthNamesAChatWhoseReceiptIsBroken(t *testing.T) {
	for damage, want := range map[string][]string{
		"SELECT 1": nil,
		"DELETE FROM messages; DELETE FROM sessions WHERE id IN ('after-new', 'helper')": {"local-1"},
		"UPDATE state_meta SET value = '{'":                                              {"local-1"},
		"DELETE FROM state_meta":                                                         {"local-1"},
	} {
		b := gatewayBench(t)
		b.exec(damage)
		health, err := b.Health(t.Context())
		check(t, err)
		equal(t, damage, health.BrokenChats, want)
	}
}

func TestDeleteFindsTheRecordedGatewayChats(t *testing.T) {
	var want struct {
		Delete map[string]struct{ Removes []string }
	}
	storetest.FixtureJSON(t, "hermes-current/expected.json", &want)
	b := newBench(t)
	storetest.CopyFixture(t, "hermes-current/state.db", b.home.Path("state.db"))
	for id, deletion := range want.Delete {
		plan, err := b.PlanDelete(t.Context(), sessions.Deletion{ID: id})
		check(t, err)
		equal(t, "deleted with "+id, plan.Deleted, deletion.Removes)
	}
	health, err := b.Health(t.Context())
	check(t, err)
	equal(t, "broken chats", health.BrokenChats, nil)
}
