package sessions_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func (b *bench) finished(ids ...string) {
	b.tb.Helper()
	for _, id := range ids {
		b.start(sessions.StartOptions{ID: id}, "about "+id)
		b.end(id, "")
	}
}

func sparedOf(r sessions.Removal) []string {
	var spared []string
	for _, s := range r.Spared {
		spared = append(spared, s.ID+" "+string(s.Reason))
	}
	return spared
}

func TestPruneTakesOnlyWhatEndedAndWasLeftAlone(t *testing.T) {
	b := newBench(t)
	b.finished("idle", "used", "pin", "shelf")
	b.start(sessions.StartOptions{ID: "open"}, "hello")
	b.start(sessions.StartOptions{ID: "first"}, "hello")
	b.end("first", sessions.Compressed)
	b.exec("ALTER TABLE sessions ADD pinned; UPDATE sessions SET pinned = id = 'pin', archived = id = 'shelf'")
	b.clock = b.clock.AddDate(0, 0, 199)
	b.say("used", "yesterday")
	b.start(sessions.StartOptions{ID: "second", Parent: "first"})
	b.end("second", "")

	plan, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: b.clock.AddDate(0, 0, 1-sessions.RetentionDays)})
	check(t, err)
	equal(t, "spared", sparedOf(plan), []string{"used recently_used", "pin pinned", "shelf archived", "open never_ended", "first lineage"})
	equal(t, "bytes", plan.Bytes, int64(len("about idle")))
	_, err = b.Remove(t.Context(), plan, "", nil)
	check(t, err)
	equal(t, "left", b.family(), []string{"first", "open", "pin", "second<first", "shelf", "used"})
}

func TestPruneTakesUnendedSessionsOnlyWhenAskedAndNeverALiveOne(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "crashed"}, "hello")
	b.clock = b.clock.AddDate(0, 0, 300)
	b.start(sessions.StartOptions{ID: "live"}, "hello")
	plan, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: b.tick(), Now: b.tick(), Unended: true})
	check(t, err)
	equal(t, "pruned", plan.Deleted, []string{"crashed"})
	equal(t, "spared", sparedOf(plan), []string{"live active"})
}

func TestAutoPruneStopsAtASettingInDoubt(t *testing.T) {
	b := newBench(t)
	b.finished("a")
	for config, named := range map[string]string{
		"sessions: {auto_prune: true, retention-days: 3650}":    "retention-days",
		"sessions: {auto_prune: true, retention_day: 3650}":     "retention_day",
		"sessions: {auto_prune: true, Retention_days: 3650}":    "Retention_days",
		"sessions:\n  auto_prune: true\nretention_days: 3650\n": "line 3",
		"sessions: {auto_prune: true, retention_days: 1.000}":   "1.000",
		"sessions: {auto_prune: true, retention_days: 0365}":    "0365",
		"sessions: {auto_prune: true}\nmodel:\n\tname: x\n":     "config.yaml",
	} {
		storetest.Write(t, b.home.Path("config.yaml"), config)
		plan, err := b.PlanAutoPrune(t.Context(), time.Time{})
		if !store.Is(err, store.BadArguments) || !strings.Contains(err.Error(), named) || len(plan.Deleted) > 0 {
			t.Errorf("%q: pruned %v, with error %v; want one that names %q", config, plan.Deleted, err, named)
		}
	}
}

func TestPruneSparesWhatChangesWhileItRuns(t *testing.T) {
	b := newBench(t)
	b.finished("big", "grown", "resumed", "vanished", "idle")
	b.exec("UPDATE sessions SET system_prompt = ? WHERE id = 'big'", strings.Repeat("x", 3<<20)) // a transaction of its own
	plan, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: time.Now()})
	check(t, err)
	b.finished("unseen")
	done, err := b.Remove(t.Context(), plan, filepath.Join(t.TempDir(), "old.jsonl"), func(done, _ int, note string) {
		if note == "deleting" && done == 1 {
			b.say("grown", "after the archive")
			b.exec(`UPDATE sessions SET ended_at = NULL WHERE id = 'resumed';
				DELETE FROM messages WHERE session_id = 'vanished'; DELETE FROM sessions WHERE id = 'vanished'`)
		}
	})
	check(t, err)
	equal(t, "deleted", done.Deleted, []string{"big", "idle"})
	equal(t, "spared", sparedOf(done), []string{"grown changed", "resumed changed"})
	equal(t, "left", b.family(), []string{"grown", "resumed", "unseen"})
}

func TestNothingIsPrunedUnlessTheArchiveReadsBack(t *testing.T) {
	b := newBench(t)
	b.finished("a")
	plan, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: time.Now()})
	check(t, err)
	archive := filepath.Join(t.TempDir(), "old.jsonl")
	_, err = b.Remove(t.Context(), plan, archive, func(_, _ int, note string) {
		if note == "verifying the archive" {
			storetest.Write(t, archive, "{}\n")
		}
	})
	refused(t, err, store.Conflict)
	equal(t, "left", b.family(), []string{"a"})
}

func TestAutoPruneFollowsTheSettings(t *testing.T) {
	for name, setup := range map[string]string{"state_meta": "SELECT 1", "an older store": "DROP TABLE state_meta"} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.finished("a")
			b.exec(setup)
			b.agent.SetMaxIdleConns(0)
			run := func(settings string) string {
				storetest.Write(t, b.home.Path("config.yaml"), "sessions: {"+settings+"}")
				plan, err := b.PlanAutoPrune(t.Context(), time.Time{})
				done := plan
				if err == nil {
					done, err = b.Remove(t.Context(), plan, "", nil)
				}
				if err != nil {
					return string(store.Explain(err).Code)
				}
				return fmt.Sprint(done.Deleted, done.Vacuumed, done.Skipped != "")
			}
			equal(t, "off", run("retention_days: 1"), "[] false true")
			equal(t, "a word for the days", run("auto_prune: true, retention_days: forever"), "bad_arguments")
			equal(t, "negative days", run("auto_prune: true, retention_days: -1"), "bad_arguments")
			equal(t, "nothing is old", run("auto_prune: true, retention_days: 99999"), "[] false false")
			equal(t, "too soon", run("auto_prune: true"), "[] false true")
			equal(t, "due", run("auto_prune: true, min_interval_hours: 0"), "[a] true false")
			b.finished("b")
			equal(t, "no vacuum", run("auto_prune: true, min_interval_hours: 0, vacuum_after_prune: no"), "[b] false false")
		})
	}
}

// Before the latest version, Hermes prunes by start time and one segment at a time. So it also takes
// a session that was used after the cutoff, and the early segments of a conversation that goes on.
func TestPruneGivesTheRecordedAnswers(t *testing.T) {
	onRecordedRemovals(t, func(t *testing.T, version string, now time.Time, recorded recordedRemovals) {
		t.Helper()
		t.Setenv("PATH", "") // no Hermes
		var b *bench
		for _, want := range recorded.Prune {
			b = recordedBench(t, version+"/state.db")
			before, err := sessions.DaysAgo(want.Days, now)
			check(t, err)
			plan, err := b.PlanPrune(t.Context(), sessions.Pruning{Before: before, Now: now})
			if want.Mode == "auto" {
				storetest.Write(t, b.home.Path("config.yaml"), fmt.Sprintf("sessions: {auto_prune: true, retention_days: %v}", want.Days))
				plan, err = b.PlanAutoPrune(t.Context(), now)
			}
			check(t, err)
			done, err := b.Remove(t.Context(), plan, "", nil)
			check(t, err)
			if version == "latest" {
				equal(t, "messages left", column(t, b.agent, "SELECT count(*) FROM messages"), []string{want.MessagesLeft.String()})
			} else {
				kept := column(t, b.agent, "SELECT id FROM sessions WHERE title IN ('my project', 'my project #2', 'tax paperwork 100%_done')")
				want.Deleted = slices.DeleteFunc(want.Deleted, func(id string) bool { return slices.Contains(kept, id) })
				equal(t, "segments kept", column(t, b.agent, "SELECT count(*) FROM sessions WHERE title LIKE 'my project%'"), []string{"3"})
				equal(t, "used after the cutoff", len(kept) == 3 || want.Days < 90, true)
			}
			equal(t, "deleted", sortedIDs(done.Deleted), sortedIDs(want.Deleted))
		}
		storetest.CheckSessions(t, b.home)
	})
}
