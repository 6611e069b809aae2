package prune_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/prune"
	"cairn/store/sessions/trash"
	"cairn/store/storetest"
)

// parentLinks lists each session that is left, with its parent.
func parentLinks(b *dbtest.Store) []string {
	return dbtest.Column(b.TB, b.Agent, "SELECT id || coalesce('<' || parent_session_id, '') FROM sessions ORDER BY id")
}

// compressedThrice makes the segments A, B and C, of which C is open, a branch D and a subagent E.
func compressedThrice(t *testing.T) *dbtest.Store {
	t.Helper()
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "A", Title: "plan"}, "one")
	b.MustEnd("A", sessions.Compressed)
	b.MustStart(sessions.StartOptions{ID: "B", Parent: "A"}, "two")
	b.MustEnd("B", sessions.Compressed)
	b.MustStart(sessions.StartOptions{ID: "C", Parent: "B"}, "three")
	b.MustStart(sessions.StartOptions{ID: "D", Parent: "A", Relation: sessions.Branch}, "aside")
	b.MustStart(sessions.StartOptions{ID: "E", Parent: "B", Relation: sessions.Delegate}, "errand")
	return b
}

func TestADeletedConversationDoesNotComeBack(t *testing.T) {
	b := compressedThrice(t)
	done, err := b.Delete(prune.DeleteOptions{ID: "C"})
	dbtest.Check(t, err)
	dbtest.Equal(t, "deleted", done.Deleted, []string{"A", "B", "C", "E"})
	dbtest.Equal(t, "first remark", done.Remarks()[0], "The conversation was compressed, and all 3 segments will go.")
	dbtest.Equal(t, "left", parentLinks(b), []string{"D"})
	dbtest.Equal(t, "messages", dbtest.Column(t, b.Agent, "SELECT content FROM messages"), []string{"aside"})
	storetest.CheckSessions(t, b.Home)
}

func TestDeletingOneSegmentLeavesTheOthers(t *testing.T) {
	b := compressedThrice(t)
	_, err := b.Delete(prune.DeleteOptions{ID: "B", Segment: true})
	dbtest.Check(t, err)
	dbtest.Equal(t, "left", parentLinks(b), []string{"A", "C", "D<A"})
}

func TestARefusedDeleteChangesNothing(t *testing.T) {
	dbtest.Slow(t)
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
			plan, err := prune.PlanDelete(t.Context(), b.DB, prune.DeleteOptions{ID: "B", Segment: name == "a lease"})
			dbtest.Check(t, err)
			b.Exec(c.sql)
			rows := func() []string {
				return append(parentLinks(b), dbtest.Column(t, b.Agent, "SELECT id FROM messages")...)
			}
			before := rows()
			_, err = prune.Remove(t.Context(), b.DB, plan, "", nil)
			dbtest.WantCode(t, err, c.code)
			dbtest.Equal(t, "rows", rows(), before)
		})
	}
}

func TestDeleteTakesOnlyAnIDThatNamesOneSession(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a1", Title: "plan"})
	b.MustStart(sessions.StartOptions{ID: "a2"})
	for ref, code := range map[string]store.Code{"": store.BadArguments, "a": store.Ambiguous, "plan": store.NotFound, "%": store.NotFound} {
		_, err := b.Delete(prune.DeleteOptions{ID: ref})
		dbtest.WantCode(t, err, code)
	}
	done, err := b.Delete(prune.DeleteOptions{ID: " a1\r"})
	dbtest.Check(t, err)
	dbtest.Equal(t, "deleted by an id with white space", done.Deleted, []string{"a1"})
}

func TestAnUnknownTableProtectsOnlyWhatItRefersTo(t *testing.T) {
	b := dbtest.New(t)
	b.StartAndEnd("noted", "plain")
	b.Exec("CREATE TABLE notes AS SELECT 'noted' AS session_id")
	_, err := prune.PlanDelete(t.Context(), b.DB, prune.DeleteOptions{ID: "noted", Force: true})
	if dbtest.WantCode(t, err, store.Unsupported); !strings.Contains(err.Error(), `"notes"`) {
		t.Errorf("%q does not name the table", err)
	}
	plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: time.Now()})
	dbtest.Check(t, err)
	dbtest.Equal(t, "pruned", plan.Deleted, []string{"plain"})
	dbtest.Equal(t, "spared", sparedOf(plan), []string{"noted referenced"})
}

func TestAConversationIsWholeAtAnyLength(t *testing.T) {
	dbtest.Slow(t)
	const segments = 250
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "s1"})
	b.Exec(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO sessions (id, source, started_at, parent_session_id) SELECT 's' || i, 'cli', 1.75e9 + i, 's' || (i - 1) FROM n`, segments)
	b.Exec(`UPDATE sessions SET ended_at = started_at, end_reason = 'compression';
		INSERT INTO messages (session_id, role, content, timestamp) SELECT id, 'user', id, started_at FROM sessions`)
	dbtest.Equal(t, "listed", dbtest.IDs(dbtest.Listed(t, b.DB, sessions.Filter{})), []string{"s250"})
	outline, err := b.Outline(t.Context(), "s1", false)
	dbtest.Check(t, err)
	dbtest.Equal(t, "messages", len(outline.IDs), segments)
	pruned, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: time.Now()})
	dbtest.Check(t, err)
	dbtest.Equal(t, "pruned", len(pruned.Deleted), segments)
	done, err := b.Delete(prune.DeleteOptions{ID: "s250"})
	dbtest.Check(t, err)
	dbtest.Equal(t, "deleted", len(done.Deleted), segments)
}

func TestABackupMovedIntoPlaceAfterAWriteIsReadAsItIs(t *testing.T) {
	b := dbtest.New(t)
	b.StartAndEnd("a", "b")
	b.Exec("VACUUM INTO ?", b.Home.Path("backup.db"))
	b.Exec("ATTACH ? AS backup; PRAGMA backup.journal_mode = WAL", b.Home.Path("backup.db"))
	b.Agent.SetMaxIdleConns(0)
	_, err := b.Delete(prune.DeleteOptions{ID: "a"})
	dbtest.Check(t, err)
	dbtest.Check(t, os.Rename(b.Home.Path("backup.db"), b.Home.Path("state.db")))
	dbtest.Check(t, b.Close())
	dbtest.Equal(t, "sessions", parentLinks(b), []string{"a", "b"})
	storetest.CheckSessions(t, b.Home)
}

func TestAConversationThatAnAgentIsInNeedsForce(t *testing.T) {
	b := compressedThrice(t)
	_, err := b.Delete(prune.DeleteOptions{ID: "C", Now: b.Clock})
	dbtest.WantCode(t, err, store.InUse)
	_, err = b.Delete(prune.DeleteOptions{ID: "C", Now: b.Clock, Force: true})
	dbtest.Check(t, err)
}

func TestOnlyTheDeletedSessionsOwnFilesGo(t *testing.T) {
	b := dbtest.New(t)
	stay := []string{"outside.json", "sessions/a_b.json", "sessions/request_dump_a_b_1.json", "sessions/sessions.json"}
	deleting := []string{"sessions/a.json", "sessions/a.jsonl", "sessions/session_a.json", "sessions/request_dump_a_1.json"}
	for _, name := range slices.Concat(deleting, stay) {
		storetest.Write(t, b.Home.Path(name), "{}")
	}
	b.MustStart(sessions.StartOptions{ID: "a_b"})
	for _, id := range []string{"a", "../outside", "*", "sessions"} {
		b.MustStart(sessions.StartOptions{ID: id})
		_, err := b.Delete(prune.DeleteOptions{ID: id})
		dbtest.Check(t, err)
	}
	left, err := filepath.Glob(b.Home.Path("sessions", "*"))
	dbtest.Check(t, err)
	dbtest.Equal(t, "files in sessions/", len(left), len(stay)-1)
	for _, name := range stay {
		_, err := os.Stat(b.Home.Path(name))
		dbtest.Check(t, err)
	}
}

func TestTextWithANULIsDeletedWhicheverSQLiteIndexedIt(t *testing.T) {
	for _, head := range []string{"", "binary output"} {
		b := dbtest.New(t)
		b.MustStart(sessions.StartOptions{ID: "keep"}, "stays")
		b.MustStart(sessions.StartOptions{ID: "a"}, head)
		// The first row is left as an older SQLite indexes it: the text runs on, and the tokens do not.
		b.Exec("UPDATE messages SET content = ? WHERE id = 2", head+"\x00json:[1]")
		b.Exec("UPDATE messages_fts_trigram SET content = ? WHERE rowid = 2", head)
		b.Exec("UPDATE messages_fts_trigram_content SET c0 = ? WHERE id = 2", head+"\x00json:[1]  ")
		b.Exec("INSERT INTO messages (session_id, role, content, timestamp) VALUES ('a', 'user', ?, 1)", head+"\x00json:[2]")
		_, err := b.Delete(prune.DeleteOptions{ID: "a"})
		dbtest.Check(t, err)
		storetest.CheckSessions(t, b.Home)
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

func recordedStore(t *testing.T, file string) *dbtest.Store {
	t.Helper()
	b := dbtest.New(t)
	storetest.CopyFixture(t, "hermes-sessions/schema-"+file, b.Home.Path("state.db"))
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
	dbtest.Slow(t)
	onRecordedRemovals(t, func(t *testing.T, version string, now time.Time, recorded recordedRemovals) {
		t.Helper()
		t.Setenv("PATH", "") // no Hermes
		for _, want := range recorded.Delete {
			b := recordedStore(t, version+"/state.db")
			done, err := b.Delete(prune.DeleteOptions{ID: want.ID, Segment: true, Now: now})
			if want.Refused != "" {
				dbtest.WantCode(t, err, map[string]store.Code{"runtime_ledger": store.Unsupported, "turn_lease": store.InUse}[want.Refused])
				continue
			}
			dbtest.Check(t, err)
			dbtest.Equal(t, "deleted", sortedIDs(done.Deleted), sortedIDs(want.Deleted))
			dbtest.Equal(t, "orphaned", sortedIDs(done.Orphaned), sortedIDs(want.Orphaned))
			dbtest.Equal(t, "messages left", dbtest.Column(t, b.Agent, "SELECT count(*) FROM messages"), []string{want.MessagesLeft.String()})
		}
	})
}

func TestTheRecordedMultimodalSessionIsDeletedFromEitherKindOfIndex(t *testing.T) {
	dbtest.Slow(t)
	files := map[string]bool{
		"13/state.db": true, "21/state.db": true, "latest/state.db": true,
		"latest/variants/rebuild-pending.db": false, "latest/variants/fts-stale.db": false,
	}
	for file := range files {
		for _, rebuilt := range slices.Compact([]bool{false, files[file]}) {
			t.Run(file, func(t *testing.T) {
				b := recordedStore(t, file)
				if rebuilt {
					b.Exec("INSERT INTO messages_fts_trigram(messages_fts_trigram) VALUES ('rebuild')")
				}
				done, err := b.Delete(prune.DeleteOptions{ID: dbtest.RecordedMultimodal})
				dbtest.Check(t, err)
				dbtest.Equal(t, "deleted", done.Deleted, []string{dbtest.RecordedMultimodal})
				if files[file] { // the others' indexes are incomplete on purpose
					storetest.CheckSessions(t, b.Home)
				}
			})
		}
	}
}

func TestNothingIsDeletedBesideTheRecordedCJKIndex(t *testing.T) {
	dbtest.Slow(t)
	b := recordedStore(t, "latest/variants/cjk-tokenizer.db")
	_, err := prune.PlanDelete(t.Context(), b.DB, prune.DeleteOptions{ID: dbtest.RecordedBranch})
	dbtest.WantCode(t, err, store.Unsupported)
	_, err = prune.Plan(t.Context(), b.DB, prune.Options{Before: time.Now()})
	dbtest.WantCode(t, err, store.Unsupported)
}

// filesHolding lists the files of the home that hold text, in any case.
func filesHolding(b *dbtest.Store, text string) (paths []string) {
	b.TB.Helper()
	dbtest.Check(b.TB, filepath.WalkDir(b.Home.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(bytes.ToLower(data), []byte(strings.ToLower(text))) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// A search index stores a word without the start that it shares with the one before, so only its end is sought.
func TestAPermanentDeleteLeavesTheTextInNoFile(t *testing.T) {
	dbtest.Slow(t)
	const keptLine = "2025-03-05 09:00:00,000 INFO [kept] msg='hello'\n"
	for _, layout := range []string{"new", "06", "21", "latest"} {
		t.Run(layout, func(t *testing.T) {
			b := dbtest.New(t)
			if layout != "new" {
				b = recordedStore(t, layout+"/state.db")
			}
			b.StartAndEnd("kept")
			kept := memory.LogRecord{At: b.Clock, Drafts: []string{"Session ended: kept. <!-- session: kept/1 -->"}}
			err := memory.New(b.Home).LogOnce(t.Context(), kept)
			dbtest.Check(t, err)
			for round := range 2 { // the second finds the indexes merged
				id, word := fmt.Sprint("a/", round), fmt.Sprint("Quetzal", round, "Xylophone")
				b.MustStart(
					sessions.StartOptions{ID: id, Title: word, SystemPrompt: "Knows " + word},
					"the word is "+word,
					strings.Repeat(word+" ", 900),
				)
				b.MustEnd(id, "")
				b.Exec("UPDATE messages SET content = content || '.' WHERE session_id = ?", id) // leaves copies in unused space
				if layout == "latest" {
					b.Exec("INSERT INTO system_prompts VALUES (?1, ?2); UPDATE sessions SET system_prompt_hash = ?1 WHERE id = ?1", id, word)
				}
				storetest.Write(t, b.Home.Path("cairn", "index", "copy.md"), word)
				storetest.Write(t, b.Home.Path("logs", "agent.log.1"), keptLine+"2025-03-05 09:00:00,000 INFO ["+id+"] msg='"+word+"'\n"+keptLine)
				handOff := fmt.Sprintf("Session ended: %s. <!-- session: a%%2F%d/2 -->", word, round)
				err = memory.New(b.Home).LogOnce(t.Context(), memory.LogRecord{At: b.Clock, Drafts: []string{handOff}})
				dbtest.Check(t, err)
				_, err = memory.New(b.Home).AppendDaily(t.Context(), b.Clock.Format(time.DateOnly), "A note on "+id)
				dbtest.Check(t, err)
				_, err = b.Delete(prune.DeleteOptions{ID: id})
				dbtest.Check(t, err)
				_, err = trash.Restore(t.Context(), b.DB, []string{id}, nil)
				dbtest.Check(t, err)

				done, err := b.Delete(prune.DeleteOptions{ID: id, Permanent: true})
				dbtest.Check(t, err)
				dbtest.Equal(t, "warnings", done.Warnings, nil)
				dbtest.Equal(t, "files that hold the word", filesHolding(b, "Xylophone"), nil)
			}
			dbtest.Equal(t, "other lines of the agent's log", strings.Count(storetest.Read(t, b.Home.Path("logs", "agent.log.1")), keptLine), 2)
			trashed, err := trash.Containing(t.Context(), b.DB, "Xylophone")
			dbtest.Check(t, err)
			dbtest.Equal(t, "in the trash", len(trashed), 0)
			log, err := memory.New(b.Home).Daily(b.Clock.Format(time.DateOnly))
			dbtest.Check(t, err)
			dbtest.Equal(t, "records left in the daily log", len(log.Entries), 3)
			storetest.CheckSessions(t, b.Home)
		})
	}
}

func TestDeletingSeveralCountsASubagentOnce(t *testing.T) {
	b := dbtest.New(t)
	b.StartAndEnd("a", "b", "kept")
	b.MustStart(sessions.StartOptions{ID: "helper", Parent: "a", Relation: sessions.Delegate})
	b.MustEnd("helper", "agent_close")
	plan, err := prune.PlanDeleteAll(t.Context(), b.DB, []string{"helper", "b", "a"}, time.Time{})
	dbtest.Check(t, err)
	done, err := prune.Remove(t.Context(), b.DB, plan, "", nil)
	dbtest.Check(t, err)
	dbtest.Equal(t, "deleted", done.Deleted, []string{"a", "helper", "b"})
}
