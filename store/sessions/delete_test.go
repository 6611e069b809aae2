package sessions_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func (b *bench) delete(d sessions.Deletion) (sessions.Removal, error) {
	b.tb.Helper()
	plan, err := b.PlanDelete(b.tb.Context(), d)
	if err != nil {
		return plan, err
	}
	return b.Remove(b.tb.Context(), plan, "", nil)
}

// family lists each session that is left, with its parent.
func (b *bench) family() []string {
	return column(b.tb, b.agent, "SELECT id || coalesce('<' || parent_session_id, '') FROM sessions ORDER BY id")
}

// compressedThrice makes the segments A, B and C, of which C is open, a branch D and a subagent E.
func compressedThrice(t *testing.T) *bench {
	t.Helper()
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "A", Title: "plan"}, "one")
	b.end("A", sessions.Compressed)
	b.start(sessions.StartOptions{ID: "B", Parent: "A"}, "two")
	b.end("B", sessions.Compressed)
	b.start(sessions.StartOptions{ID: "C", Parent: "B"}, "three")
	b.start(sessions.StartOptions{ID: "D", Parent: "A", Relation: sessions.Branch}, "aside")
	b.start(sessions.StartOptions{ID: "E", Parent: "B", Relation: sessions.Delegate}, "errand")
	return b
}

func TestADeletedConversationDoesNotComeBack(t *testing.T) {
	b := compressedThrice(t)
	done, err := b.delete(sessions.Deletion{ID: "C"})
	check(t, err)
	equal(t, "deleted", done.Deleted, []string{"A", "B", "C", "E"})
	equal(t, "first remark", done.Remarks()[0], "The conversation was compressed, and all 3 segments will go.")
	equal(t, "left", b.family(), []string{"D"})
	equal(t, "messages", column(t, b.agent, "SELECT content FROM messages"), []string{"aside"})
	storetest.CheckSessions(t, b.home)
}

func TestDeletingOneSegmentLeavesTheOthers(t *testing.T) {
	b := compressedThrice(t)
	_, err := b.delete(sessions.Deletion{ID: "B", Segment: true})
	check(t, err)
	equal(t, "left", b.family(), []string{"A", "C", "D<A"})
}

func TestARefusedDeleteChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		sql  string
		code store.Code
	}{
		"a new message":      {"INSERT INTO messages (session_id, role, timestamp) VALUES ('C', 'user', 1)", store.Conflict},
		"a new segment":      {"INSERT INTO sessions (id, source, started_at, parent_session_id) VALUES ('F', 'cli', 1, 'C')", store.Conflict},
		"a ledger row":       {"CREATE TABLE worker_executions AS SELECT 'E' AS session_id, 'terminal' AS status", store.Conflict},
		"a worker":           {"CREATE TABLE worker_executions AS SELECT 'E' AS session_id, 'running' AS status", store.InUse},
		"a session column":   {"CREATE TABLE `my notes` AS SELECT 'C' AS SessionID", store.Unsupported},
		"a foreign key":      {"CREATE TABLE tags (of REFERENCES sessions ON DELETE CASCADE); INSERT INTO tags VALUES ('A')", store.Unsupported},
		"a key to a message": {"CREATE TABLE stars (m REFERENCES messages(id)); INSERT INTO stars VALUES (1)", store.Unsupported},
		"a lease":            {"CREATE TABLE session_turn_leases AS SELECT 'A' AS conversation_id, 9e9 AS expires_at", store.InUse},
		"a lock":             {"CREATE TABLE compression_locks AS SELECT 'B' AS session_id, 9e9 AS expires_at", store.InUse},
		"a CJK index":        {"CREATE TRIGGER messages_fts_cjk_delete AFTER DELETE ON messages BEGIN SELECT 1; END", store.Unsupported},
		"an unknown guard":   {"CREATE TRIGGER guard BEFORE DELETE ON sessions BEGIN SELECT raise(ABORT, 'no'); END", store.Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			b := compressedThrice(t)
			plan, err := b.PlanDelete(t.Context(), sessions.Deletion{ID: "B", Segment: name == "a lease"})
			check(t, err)
			b.exec(c.sql)
			rows := func() []string { return append(b.family(), column(t, b.agent, "SELECT id FROM messages")...) }
			before := rows()
			_, err = b.Remove(t.Context(), plan, "", nil)
			refused(t, err, c.code)
			equal(t, "rows", rows(), before)
		})
	}
}

func TestDeleteTakesOnlyAnIDThatNamesOneSession(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a1", Title: "plan"})
	b.start(sessions.StartOptions{ID: "a2"})
	for ref, code := range map[string]store.Code{"": store.BadArguments, "a": store.Ambiguous, "plan": store.NotFound, "%": store.NotFound} {
		_, err := b.delete(sessions.Deletion{ID: ref})
		refused(t, err, code)
	}
	done, err := b.delete(sessions.Deletion{ID: " a1\r"})
	check(t, err)
	equal(t, "deleted by an id with white space", done.Deleted, []string{"a1"})
}

func TestAnUnknownTableProtectsOnlyWhatItRefersTo(t *testing.T) {
	b := newBench(t)
	b.finished("noted", "plain")
	b.exec("CREATE TABLE notes AS SELECT 'noted' AS session_id")
	_, err := b.PlanDelete(t.Context(), sessions.Deletion{ID: "noted", Force: true})
	if refused(t, err, store.Unsupported); !strings.Contains(err.Error(), `"notes"`) {
		t.Errorf("%q does not name the table", err)
	}
	plan, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: time.Now()})
	check(t, err)
	equal(t, "pruned", plan.Deleted, []string{"plain"})
	equal(t, "spared", sparedOf(plan), []string{"noted referenced"})
}

func TestAConversationIsWholeAtAnyLength(t *testing.T) {
	const segments = 250
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "s1"})
	b.exec(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO sessions (id, source, started_at, parent_session_id) SELECT 's' || i, 'cli', 1.75e9 + i, 's' || (i - 1) FROM n`, segments)
	b.exec(`UPDATE sessions SET ended_at = started_at, end_reason = 'compression';
		INSERT INTO messages (session_id, role, content, timestamp) SELECT id, 'user', id, started_at FROM sessions`)
	equal(t, "listed", idsOf(listed(t, b.DB, sessions.Filter{})), []string{"s250"})
	outline, err := b.Outline(t.Context(), "s1", false)
	check(t, err)
	equal(t, "messages", len(outline.IDs), segments)
	pruned, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: time.Now()})
	check(t, err)
	equal(t, "pruned", len(pruned.Deleted), segments)
	done, err := b.delete(sessions.Deletion{ID: "s250"})
	check(t, err)
	equal(t, "deleted", len(done.Deleted), segments)
}

func TestABackupMovedIntoPlaceAfterAWriteIsReadAsItIs(t *testing.T) {
	b := newBench(t)
	b.finished("a", "b")
	b.exec("VACUUM INTO ?", b.home.Path("backup.db"))
	b.exec("ATTACH ? AS backup; PRAGMA backup.journal_mode = WAL", b.home.Path("backup.db"))
	b.agent.SetMaxIdleConns(0)
	_, err := b.delete(sessions.Deletion{ID: "a"})
	check(t, err)
	check(t, os.Rename(b.home.Path("backup.db"), b.home.Path("state.db")))
	check(t, b.Close())
	equal(t, "sessions", b.family(), []string{"a", "b"})
	storetest.CheckSessions(t, b.home)
}

func TestAConversationThatAnAgentIsInNeedsForce(t *testing.T) {
	b := compressedThrice(t)
	_, err := b.delete(sessions.Deletion{ID: "C", Now: b.clock})
	refused(t, err, store.InUse)
	_, err = b.delete(sessions.Deletion{ID: "C", Now: b.clock, Force: true})
	check(t, err)
}

func TestOnlyTheDeletedSessionsOwnFilesGo(t *testing.T) {
	b := newBench(t)
	stay := []string{"outside.json", "sessions/a_b.json", "sessions/request_dump_a_b_1.json", "sessions/sessions.json"}
	going := []string{"sessions/a.json", "sessions/a.jsonl", "sessions/session_a.json", "sessions/request_dump_a_1.json"}
	for _, name := range slices.Concat(going, stay) {
		storetest.Write(t, b.home.Path(name), "{}")
	}
	b.start(sessions.StartOptions{ID: "a_b"})
	for _, id := range []string{"a", "../outside", "*", "sessions"} {
		b.start(sessions.StartOptions{ID: id})
		_, err := b.delete(sessions.Deletion{ID: id})
		check(t, err)
	}
	left, err := filepath.Glob(b.home.Path("sessions", "*"))
	check(t, err)
	equal(t, "files in sessions/", len(left), len(stay)-1)
	for _, name := range stay {
		_, err := os.Stat(b.home.Path(name))
		check(t, err)
	}
}

func TestTextWithANULIsDeletedWhicheverSQLiteIndexedIt(t *testing.T) {
	for _, head := range []string{"", "binary output"} {
		b := newBench(t)
		b.start(sessions.StartOptions{ID: "keep"}, "stays")
		b.start(sessions.StartOptions{ID: "a"}, head)
		// The first row is left as an older SQLite indexes it: the text runs on, and the tokens do not.
		b.exec("UPDATE messages SET content = ? WHERE id = 2", head+"\x00json:[1]")
		b.exec("UPDATE messages_fts_trigram SET content = ? WHERE rowid = 2", head)
		b.exec("UPDATE messages_fts_trigram_content SET c0 = ? WHERE id = 2", head+"\x00json:[1]  ")
		b.exec("INSERT INTO messages (session_id, role, content, timestamp) VALUES ('a', 'user', ?, 1)", head+"\x00json:[2]")
		_, err := b.delete(sessions.Deletion{ID: "a"})
		check(t, err)
		storetest.CheckSessions(t, b.home)
	}
}

// recordedRemovals is what a version of Hermes deleted from its own store.
type recordedRemovals struct {
	Clock         float64
	Delete, Prune []struct {
		ID, Refused, Mode string
		Days              float64 `json:"older_than_days"`
		Deleted, Orphaned []string
		MessagesLeft      json.Number `json:"messages_left"`
	}
}

func recordedBench(t *testing.T, file string) *bench {
	t.Helper()
	b := newBench(t)
	storetest.CopyFixture(t, "hermes-sessions/schema-"+file, b.home.Path("state.db"))
	return b
}

func onRecordedRemovals(t *testing.T, test func(t *testing.T, version string, now time.Time, want recordedRemovals)) {
	t.Helper()
	for _, version := range []string{"06", "13", "21", "latest"} {
		t.Run(version, func(t *testing.T) {
			var want recordedRemovals
			storetest.FixtureJSON(t, "hermes-sessions/schema-"+version+"/expected.json", &want)
			test(t, version, time.Unix(int64(want.Clock), 0), want)
		})
	}
}

func sortedIDs(ids []string) string { return strings.Join(slices.Sorted(slices.Values(ids)), " ") }

// Hermes deletes one segment, so its answers are those of Segment. The older files mark no subagent,
// so there it is orphaned, as it is by Hermes.
func TestDeleteGivesTheRecordedAnswers(t *testing.T) {
	onRecordedRemovals(t, func(t *testing.T, version string, now time.Time, recorded recordedRemovals) {
		t.Helper()
		t.Setenv("PATH", "") // no Hermes
		for _, want := range recorded.Delete {
			b := recordedBench(t, version+"/state.db")
			done, err := b.delete(sessions.Deletion{ID: want.ID, Segment: true, Now: now})
			if want.Refused != "" {
				refused(t, err, map[string]store.Code{"runtime_ledger": store.Unsupported, "turn_lease": store.InUse}[want.Refused])
				continue
			}
			check(t, err)
			equal(t, "deleted", sortedIDs(done.Deleted), sortedIDs(want.Deleted))
			equal(t, "orphaned", sortedIDs(done.Orphaned), sortedIDs(want.Orphaned))
			equal(t, "messages left", column(t, b.agent, "SELECT count(*) FROM messages"), []string{want.MessagesLeft.String()})
		}
	})
}

func TestTheRecordedMultimodalSessionIsDeletedFromEitherKindOfIndex(t *testing.T) {
	files := map[string]bool{
		"13/state.db": true, "21/state.db": true, "latest/state.db": true,
		"latest/variants/rebuild-pending.db": false, "latest/variants/fts-stale.db": false,
	}
	for file := range files {
		for _, rebuilt := range slices.Compact([]bool{false, files[file]}) {
			t.Run(file, func(t *testing.T) {
				b := recordedBench(t, file)
				if rebuilt {
					b.exec("INSERT INTO messages_fts_trigram(messages_fts_trigram) VALUES ('rebuild')")
				}
				done, err := b.delete(sessions.Deletion{ID: recordedMultimodal})
				check(t, err)
				equal(t, "deleted", done.Deleted, []string{recordedMultimodal})
				if files[file] { // the others' indexes are incomplete on purpose
					storetest.CheckSessions(t, b.home)
				}
			})
		}
	}
}

func TestNothingIsDeletedBesideTheRecordedCJKIndex(t *testing.T) {
	b := recordedBench(t, "latest/variants/cjk-tokenizer.db")
	_, err := b.PlanDelete(t.Context(), sessions.Deletion{ID: recordedBranch})
	refused(t, err, store.Unsupported)
	_, err = b.PlanPrune(t.Context(), sessions.Pruning{Before: time.Now()})
	refused(t, err, store.Unsupported)
}
