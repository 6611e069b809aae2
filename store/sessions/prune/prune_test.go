package prune_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/prune"
	"cairn/store/storetest"
)

func sparedOf(r prune.Removal) []string {
	var spared []string
	for _, s := range r.Spared {
		spared = append(spared, s.ID+" "+string(s.Reason))
	}
	return spared
}

func TestPruneTakesOnlyWhatEndedAndWasLeftAlone(t *testing.T) {
	b := dbtest.New(t)
	b.StartAndEnd("idle", "used", "pin", "shelf")
	b.MustStart(sessions.StartOptions{ID: "open"}, "hello")
	b.MustStart(sessions.StartOptions{ID: "first"}, "hello")
	b.MustEnd("first", sessions.Compressed)
	b.Exec("ALTER TABLE sessions ADD pinned; UPDATE sessions SET pinned = id = 'pin', archived = id = 'shelf'")
	b.Clock = b.Clock.AddDate(0, 0, 199)
	b.Say("used", "yesterday")
	b.MustStart(sessions.StartOptions{ID: "second", Parent: "first"})
	b.MustEnd("second", "")

	plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: b.Clock.AddDate(0, 0, 1-prune.RetentionDays)})
	dbtest.Check(t, err)
	dbtest.Equal(
		t,
		"spared",
		sparedOf(plan),
		[]string{"used recently_used", "pin pinned", "shelf archived", "open never_ended", "first lineage"},
	)
	dbtest.Equal(t, "bytes", plan.Bytes, int64(len("about idle")))
	_, err = prune.Remove(t.Context(), b.DB, plan, "", nil)
	dbtest.Check(t, err)
	dbtest.Equal(t, "left", parentLinks(b), []string{"first", "open", "pin", "second<first", "shelf", "used"})
}

func TestPruneTakesUnendedSessionsOnlyWhenAskedAndNeverALiveOne(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "crashed"}, "hello")
	b.Clock = b.Clock.AddDate(0, 0, 300)
	b.MustStart(sessions.StartOptions{ID: "live"}, "hello")
	plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: b.Tick(), Now: b.Tick(), Unended: true})
	dbtest.Check(t, err)
	dbtest.Equal(t, "pruned", plan.Deleted, []string{"crashed"})
	dbtest.Equal(t, "spared", sparedOf(plan), []string{"live active"})
}

func TestAutoPruneStopsAtASettingInDoubt(t *testing.T) {
	b := dbtest.New(t)
	b.StartAndEnd("a")
	for config, named := range map[string]string{
		"sessions: {auto_prune: true, retention-days: 3650}":    "retention-days",
		"sessions: {auto_prune: true, retention_day: 3650}":     "retention_day",
		"sessions: {auto_prune: true, Retention_days: 3650}":    "Retention_days",
		"sessions:\n  auto_prune: true\nretention_days: 3650\n": "line 3",
		"sessions: {auto_prune: true, retention_days: 1.000}":   "1.000",
		"sessions: {auto_prune: true, retention_days: 0365}":    "0365",
		"sessions: {auto_prune: true}\nmodel:\n\tname: x\n":     "config.yaml",
	} {
		storetest.Write(t, b.Home.Path("config.yaml"), config)
		plan, err := prune.PlanAuto(t.Context(), b.DB, time.Time{})
		if !store.Is(err, store.BadArguments) || !strings.Contains(err.Error(), named) || len(plan.Deleted) > 0 {
			t.Errorf("%q: pruned %v, with error %v; want one that names %q", config, plan.Deleted, err, named)
		}
	}
}

func TestPruneSparesWhatChangesWhileItRuns(t *testing.T) {
	b := dbtest.New(t)
	b.StartAndEnd("big", "grown", "resumed", "vanished", "idle")
	b.Exec("UPDATE sessions SET system_prompt = ? WHERE id = 'big'", strings.Repeat("x", 3<<20)) // a transaction of its own
	plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: time.Now()})
	dbtest.Check(t, err)
	b.StartAndEnd("unseen")
	done, err := prune.Remove(t.Context(), b.DB, plan, filepath.Join(t.TempDir(), "old.jsonl"), func(done, _ int, note string) {
		if note == "deleting" && done == 1 {
			b.Say("grown", "after the archive")
			b.Exec(`UPDATE sessions SET ended_at = NULL WHERE id = 'resumed';
				DELETE FROM messages WHERE session_id = 'vanished'; DELETE FROM sessions WHERE id = 'vanished'`)
		}
	})
	dbtest.Check(t, err)
	dbtest.Equal(t, "deleted", done.Deleted, []string{"big", "idle"})
	dbtest.Equal(t, "spared", sparedOf(done), []string{"grown changed", "resumed changed"})
	dbtest.Equal(t, "left", parentLinks(b), []string{"grown", "resumed", "unseen"})
}

func TestNothingIsPrunedUnlessTheArchiveReadsBack(t *testing.T) {
	b := dbtest.New(t)
	b.StartAndEnd("a")
	plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: time.Now()})
	dbtest.Check(t, err)
	archive := filepath.Join(t.TempDir(), "old.jsonl")
	_, err = prune.Remove(t.Context(), b.DB, plan, archive, func(_, _ int, note string) {
		if note == "verifying the archive" {
			storetest.Write(t, archive, "{}\n")
		}
	})
	dbtest.WantCode(t, err, store.Conflict)
	dbtest.Equal(t, "left", parentLinks(b), []string{"a"})
}

func TestAutoPruneFollowsTheSettings(t *testing.T) {
	for name, setup := range map[string]string{"state_meta": "SELECT 1", "an older store": "DROP TABLE state_meta"} {
		t.Run(name, func(t *testing.T) {
			b := dbtest.New(t)
			b.StartAndEnd("a")
			b.Exec(setup)
			b.Agent.SetMaxIdleConns(0)
			run := func(settings string) string {
				storetest.Write(t, b.Home.Path("config.yaml"), "sessions: {"+settings+"}")
				plan, err := prune.PlanAuto(t.Context(), b.DB, time.Time{})
				done := plan
				if err == nil {
					done, err = prune.Remove(t.Context(), b.DB, plan, "", nil)
				}
				if err != nil {
					return string(store.Explain(err).Code)
				}
				return fmt.Sprint(done.Deleted, done.Vacuumed, done.Skipped != "")
			}
			dbtest.Equal(t, "off", run("retention_days: 1"), "[] false true")
			dbtest.Equal(t, "a word for the days", run("auto_prune: true, retention_days: forever"), "bad_arguments")
			dbtest.Equal(t, "negative days", run("auto_prune: true, retention_days: -1"), "bad_arguments")
			dbtest.Equal(t, "nothing is old", run("auto_prune: true, retention_days: 99999"), "[] false false")
			dbtest.Equal(t, "too soon", run("auto_prune: true"), "[] false true")
			dbtest.Equal(t, "due", run("auto_prune: true, min_interval_hours: 0"), "[a] true false")
			b.StartAndEnd("b")
			dbtest.Equal(t, "no vacuum", run("auto_prune: true, min_interval_hours: 0, vacuum_after_prune: no"), "[b] false false")
		})
	}
}

// Before the latest version, Hermes prunes by start time and one segment at a time. So it also takes
// a session that was used after the cutoff, and the early segments of a conversation that goes on.
func TestPruneGivesTheRecordedAnswers(t *testing.T) {
	dbtest.Slow(t)
	onRecordedRemovals(t, func(t *testing.T, version string, now time.Time, recorded recordedRemovals) {
		t.Helper()
		t.Setenv("PATH", "") // no Hermes
		var b *dbtest.Store
		for _, want := range recorded.Prune {
			b = recordedStore(t, version+"/state.db")
			before, err := prune.DaysAgo(want.Days, now)
			dbtest.Check(t, err)
			plan, err := prune.Plan(t.Context(), b.DB, prune.Options{Before: before, Now: now})
			if want.Mode == "auto" {
				storetest.Write(t, b.Home.Path("config.yaml"), fmt.Sprintf("sessions: {auto_prune: true, retention_days: %v}", want.Days))
				plan, err = prune.PlanAuto(t.Context(), b.DB, now)
			}
			dbtest.Check(t, err)
			done, err := prune.Remove(t.Context(), b.DB, plan, "", nil)
			dbtest.Check(t, err)
			if version == "latest" {
				dbtest.Equal(t, "messages left", dbtest.Column(t, b.Agent, "SELECT count(*) FROM messages"), []string{want.MessagesLeft.String()})
			} else {
				kept := dbtest.Column(t, b.Agent, "SELECT id FROM sessions WHERE title IN ('my project', 'my project #2', 'tax paperwork 100%_done')")
				want.Deleted = slices.DeleteFunc(want.Deleted, func(id string) bool { return slices.Contains(kept, id) })
				dbtest.Equal(
					t,
					"segments kept",
					dbtest.Column(t, b.Agent, "SELECT count(*) FROM sessions WHERE title LIKE 'my project%'"),
					[]string{"3"},
				)
				dbtest.Equal(t, "used after the cutoff", len(kept) == 3 || want.Days < 90, true)
			}
			dbtest.Equal(t, "deleted", sortedIDs(done.Deleted), sortedIDs(want.Deleted))
		}
		storetest.CheckSessions(t, b.Home)
	})
}
