package plur_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/plur"
	"cairn/store/storetest"
)

// rigOf is a store that is written from a given home.
func rigOf(t *testing.T, home store.Home, dir string) rig {
	t.Helper()
	s, err := plur.Locate(home, dir)
	check(t, err)
	s.SetClock(march1)
	return rig{s, t}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestUndoRestoresEveryFieldAndRedoRepeats(t *testing.T) {
	ctx := t.Context()
	for name, write := range map[string]func(r rig){
		"forget":   func(r rig) { r.ok(r.Forget(ctx, "ENG-a", true)) },
		"feedback": func(r rig) { r.ok(r.Feedback(ctx, "ENG-a", "negative")) },
		"repeat":   func(r rig) { r.learn("Use tabs", "global") },
	} {
		r := rigWith(t, entry("a", "global", "Use tabs", "unknown: [kept] # a remark"), entry("b", "global", "Use pnpm"))
		before := r.file()
		write(r)
		after := r.file()
		r.ok(r.Undo(ctx))
		wantEqual(t, name+" undone", r.file(), before)
		_, err := r.Undo(ctx)
		wantEqual(t, name+" undone twice", store.Is(err, store.NotFound), true)
		r.ok(r.Redo(ctx))
		wantEqual(t, name+" redone", r.file(), after)
	}
}

func TestUndoKeepsWhatOthersWroteMeanwhile(t *testing.T) {
	ctx, r := t.Context(), rigWith(t, entry("a", "global", "Use tabs"))
	other := rigOf(t, storetest.Home(t, nil), r.Dir())
	r.ok(r.Feedback(ctx, "ENG-a", "positive"))
	r.learn("Both learn this", "global")
	r.ok(r.Forget(ctx, "ENG-a", true))
	other.ok(other.Feedback(ctx, "ENG-a", "positive"))
	other.learn("Both learn this", "global")
	other.learn("Only the other learns this", "global")
	for range 3 {
		r.ok(r.Undo(ctx))
	}
	left := r.ok(r.List(plur.Filter{})).Engrams
	if len(left) != 3 || left[0].Feedback.Positive != 1 || left[1].Writes != 1 {
		t.Errorf("left in force: %+v", left)
	}
}

func TestUndoOfACorrectionOrAnEpisodeTakesItOutOfUse(t *testing.T) {
	ctx, r := t.Context(), rigWith(t, entry("a", "global", "Use tabs"))
	r.correct("ENG-a", "Use spaces")
	_, err := r.Capture(ctx, plur.Episode{Summary: "Moved house"})
	check(t, err)
	episodes := func() int {
		timeline, err := r.Episodes("")
		check(t, err)
		return len(timeline.Episodes)
	}
	r.ok(r.Undo(ctx))
	wantEqual(t, "episodes", episodes(), 0)
	r.ok(r.Undo(ctx))
	if left := r.ok(r.List(plur.Filter{})).Engrams; len(left) != 1 || left[0].ID != "ENG-a" || len(left[0].SupersededBy) > 0 {
		t.Errorf("left in force: %+v", left)
	}
	r.ok(r.Redo(ctx))
	r.ok(r.Redo(ctx))
	wantEqual(t, "recalled", r.ok(r.Recall(ctx, plur.Query{Text: "tabs"})).Engrams[0].Statement, "Use spaces")
	wantEqual(t, "episodes", episodes(), 1)
}

func TestAnAgentsWriteIsNotTakenForThePersons(t *testing.T) {
	ctx, home := t.Context(), storetest.Home(t, nil)
	r := rigOf(t, home, t.TempDir())
	home.Client = "editor"
	own, agents := r.learn("Use tabs", "global"), rigOf(t, home, r.Dir()).learn("Use pnpm", "global")
	wantEqual(t, "undone", r.ok(r.Undo(ctx)).Engrams[0].ID, own.ID)
	wantEqual(t, "undone on request", r.ok(r.UndoClient(ctx)).Engrams[0].ID, agents.ID)
}

func TestUndoPassesOverAnEngramThatIsGone(t *testing.T) {
	ctx, r := t.Context(), rigWith(t, entry("a", "global", "Use tabs"))
	r.ok(r.Forget(ctx, "ENG-a", true))
	replaced := "engrams:\n" + strings.Replace(entry("a", "global", "Another lesson"), "active", "retired", 1)
	storetest.Write(t, r.path("engrams.yaml"), replaced)
	wantEqual(t, "summary", r.ok(r.Undo(ctx)).Summary, "Nothing was left to take back of: Retired ENG-a.")
	wantEqual(t, "file", r.file(), replaced)
	_, err := r.Undo(ctx)
	wantEqual(t, "nothing more to undo", store.Is(err, store.NotFound), true)
}

func TestLessonsThatDifferInTheirSignsAreBothKept(t *testing.T) {
	tm := newTeam(t)
	one, other, r := tm.join(), tm.join(), newRig(t, nil)
	pairs := [][2]string{
		{"Use C++ for the parser", "Use C# for the parser"},
		{"Alert at > 5 s", "Alert at < 5 s"},
		{"Set it to -1", "Set it to 1"},
		{"Wait 1.5 s", "Wait 15 s"},
		{"Run ls -r", "Run ls -R"},
		{"Run cd .", "Run cd .."},
		{"Edit .env", "Edit env"},
	}
	for _, pair := range pairs {
		if r.learn(pair[0], "global").ID == r.learn(pair[1], "global").ID {
			t.Errorf("%q was taken for a repeat", pair)
		}
		one.learn(pair[0], "public")
		other.learn(pair[1], "public")
	}
	wantEqual(t, "a repeat", r.learn("use C#, for the  Parser.", "global").Writes, 2)
	one.sync()
	other.sync()
	one.sync()
	wantEqual(t, "engrams after a sync", [2]int{len(one.all()), len(other.all())}, [2]int{2 * len(pairs), 2 * len(pairs)})
}

func TestNoSecretIsStoredOrPushed(t *testing.T) {
	const password = "Tr0ub4dorMadeUp77x"
	token := "ghp_" + strings.Repeat("aB3xK9", 6)
	ctx, tm := t.Context(), newTeam(t)
	r := rigOf(t, storetest.Home(t, map[string]string{".env": "DB_PASSWORD=" + password}), t.TempDir())
	for _, secret := range []string{password, token} {
		for _, lesson := range []plur.Lesson{
			{Statement: "Log in with " + secret}, {Statement: "Log in", Rationale: secret}, {Statement: "Log in", Tags: []string{secret}},
		} {
			lesson.Force = true
			_, err := r.Learn(ctx, lesson)
			wantEqual(t, "lesson refused", store.Is(err, store.Blocked), true)
		}
		_, err := r.Capture(ctx, plur.Episode{Summary: "Used " + secret})
		wantEqual(t, "episode refused", store.Is(err, store.Blocked), true)
	}
	storetest.Write(t, r.path("engrams.yaml"), "engrams:\n"+entry("a", "global", "Use tabs", "visibility: public")+
		entry("b", "global", "Log in with "+password, "visibility: public")+entry("c", "global", "Log in", "visibility: public", "note: "+token))
	storetest.Write(t, r.path("episodes.yaml"), "- {id: EP-1-abcd, summary: Used "+password+", timestamp: \"2026-03-01T10:00:00.000Z\"}\n")
	result, err := r.Sync(ctx, plur.SyncOptions{Remote: tm.remote, Episodes: true})
	check(t, err)
	wantEqual(t, "pushed, held, episodes held", [3]int{len(result.Engrams), len(result.HeldBack), result.Episodes.HeldBack}, [3]int{1, 2, 1})
	wantEqual(t, "on the remote", strings.Contains(tm.objects(), password) || strings.Contains(tm.objects(), token), false)
}

func TestSyncRefusesAStoreThatPLURSyncs(t *testing.T) {
	tm := newTeam(t)
	m := tm.join()
	m.learn("Use tabs", "public")
	tm.git(m.Dir(), "init")
	tm.git(m.Dir(), "remote", "add", "origin", tm.remote)
	tm.git(m.Dir(), "commit", "--allow-empty", "-m", "Initial PLUR engram store")
	_, err := m.Sync(t.Context(), plur.SyncOptions{Remote: tm.remote})
	wantEqual(t, "refused", store.Is(err, store.Conflict), true)
	tm.git(m.Dir(), "remote", "remove", "origin")
	wantEqual(t, "pushed", len(m.sync().Engrams), 1)
}

func TestPurgeOverwritesEveryCopyOrNamesIt(t *testing.T) {
	ctx, home := t.Context(), storetest.Home(t, nil)
	r := rigOf(t, home, storetest.Home(t, map[string]string{
		"engrams.yaml": "# about blue falcon\nengrams:\n" + entry("a", "global", "Use tabs", "rationale: >-", "  Asked for by BLUE", "  Falcon") +
			entry("b", "global", "Use pnpm") + "  # Blue Falcon again\n",
		"history/2026-02.jsonl": `{"event":"x","data":{"statement":"Blue Falcon flies"}}` + "\n",
		"backups/old.yaml":      "Blue Falcon",
	}).Dir)
	id := r.learn("The project is called Blue Falcon", "global").ID
	_, err := r.Capture(ctx, plur.Episode{Summary: "Named it Blue Falcon"})
	check(t, err)
	before := r.file()
	found, err := r.Holding(ctx, "blue falcon")
	check(t, err)
	wantEqual(t, "engrams", strings.Join(found.Engrams, " "), "ENG-a ENG-b "+id)
	wantEqual(t, "file after a look", r.file(), before)

	found, err = r.Purge(ctx, "blue falcon")
	check(t, err)
	wantEqual(t, "episodes", len(found.Episodes), 1)
	wantEqual(t, "kept", strings.Join(found.Kept, " "), r.path("backups/old.yaml"))
	for _, dir := range []string{r.Dir(), home.Dir} {
		check(t, filepath.WalkDir(dir, func(file string, _ fs.DirEntry, err error) error {
			if data, _ := os.ReadFile(file); strings.Contains(strings.ToLower(string(data)), "falcon") && file != found.Kept[0] {
				t.Errorf("%s still holds it", file)
			}
			return err
		}))
	}
	left := r.ok(r.List(plur.Filter{}))
	wantEqual(t, "in force, invalid", [2]int{len(left.Engrams), len(left.Invalid)}, [2]int{2, 0})
	_, err = r.Undo(ctx)
	wantEqual(t, "nothing to undo", store.Is(err, store.NotFound), true)
}
