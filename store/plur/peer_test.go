package plur_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/plur"
	"cairn/store/storetest"
)

type (
	call    []any
	options map[string]any
)

// peerEngram is an engram as PLUR gives it.
type peerEngram struct {
	ID, Statement string
	Hash          string `json:"content_hash"`
	Writes        int    `json:"write_count"`
}

// peerRig is a store on today's date, which is the only one that PLUR knows.
func peerRig(t *testing.T, records ...string) rig {
	t.Helper()
	if _, err := os.Stat("testdata/peer/node_modules"); err != nil {
		t.Skip("run npm ci in testdata/peer")
	}
	t.Parallel()
	r := newRig(t, nil)
	if len(records) > 0 {
		r = rigWith(t, records...)
	}
	r.SetClock(time.Now())
	return r
}

// startPeer has the real PLUR make calls on the store, and returns once it has loaded. finish waits
// for the results, and gives what PLUR wrote to standard error too.
func (r rig) startPeer(calls ...call) (finish func() ([]json.RawMessage, string)) {
	r.t.Helper()
	input, err := json.Marshal(append([]call{{"ready"}}, calls...))
	check(r.t, err)
	var out bytes.Buffer
	cmd := exec.CommandContext(r.t.Context(), "node", "testdata/peer/peer.mjs", r.Dir())
	cmd.Env = []string{
		"HOME=" + r.t.TempDir(),
		"NODE_NO_WARNINGS=1",
		"PLUR_TELEMETRY=off",
		"PLUR_DISABLE_EMBEDDINGS=1",
		"PLUR_AUTO_DISCOVER=0",
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test",
		"GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test",
		"GIT_COMMITTER_EMAIL=test@example.com",
	}
	cmd.Stdin, cmd.Stdout = bytes.NewReader(input), &out
	pipe, err := cmd.StderrPipe()
	check(r.t, err)
	check(r.t, cmd.Start())
	stderr := bufio.NewReader(pipe)
	first, _ := stderr.ReadString('\n') // a failure shows in finish
	return func() (results []json.RawMessage, log string) {
		r.t.Helper()
		rest, _ := io.ReadAll(stderr)
		log = first + string(rest)
		if err := cmd.Wait(); err != nil {
			r.t.Fatalf("PLUR: %v\n%s", err, log)
		}
		check(r.t, json.Unmarshal(out.Bytes(), &results))
		return results[1:], log
	}
}

// peer has PLUR make calls, and fails the test if it sets any record aside.
func (r rig) peer(calls ...call) []json.RawMessage {
	r.t.Helper()
	results, log := r.startPeer(calls...)()
	if strings.Contains(strings.ToLower(log), "quarantin") {
		r.t.Errorf("PLUR set records aside:\n%s", log)
	}
	return results
}

func decoded[T any](t *testing.T, raw json.RawMessage) (value T) {
	t.Helper()
	check(t, json.Unmarshal(raw, &value))
	return value
}

func TestPLURReadsWhatCairnWrote(t *testing.T) {
	r := peerRig(t)
	for i, text := range awkward {
		r.ok(r.Learn(t.Context(), plur.Lesson{Statement: text + fmt.Sprint(i), Scope: "project:a", Rationale: text, Tags: []string{text}}))
	}
	lesson := r.learn("Use pnpm, never npm.", "project:shop")
	for _, scope := range []string{"project:b", "project:c", "project:d"} {
		r.learn("Sign every tag.", scope)
	}
	r.ok(r.Feedback(t.Context(), lesson.ID, "positive"))
	r.ok(r.Recall(t.Context(), plur.Query{Text: "pnpm"}))
	r.correct("001", "2026-03-01")
	r.ok(r.Forget(t.Context(), "002", false))
	episode, err := r.Capture(t.Context(), plur.Episode{Summary: "no", SessionID: "1_000", Tags: []string{"true"}})
	check(t, err)

	ours := r.ok(r.List(plur.Filter{})).Engrams
	calls := []call{{"list"}, {"learn", "use PNPM never npm", options{"scope": "project:shop"}}, {"timeline"}}
	for _, e := range ours {
		calls = append(calls, call{"hash", e.Statement})
	}
	results := r.peer(calls...)
	theirs := decoded[[]peerEngram](t, results[0])
	if len(theirs) != len(ours) {
		t.Fatalf("PLUR lists %d engrams of %d", len(theirs), len(ours))
	}
	for i, e := range ours {
		same(t, "engram", theirs[i], peerEngram{e.ID, e.Statement, decoded[string](t, results[3+i]), e.Writes})
	}
	same(t, "duplicate", decoded[peerEngram](t, results[1]).ID, lesson.ID)
	contains(t, string(results[2]), episode.ID, `"summary":"no"`, `"session_id":"1_000"`, `"tags":["true"]`)
}

func TestUndoKeepsWhatPLURWroteMeanwhile(t *testing.T) {
	r := peerRig(t)
	id := r.learn("Use pnpm", "global").ID
	r.ok(r.Feedback(t.Context(), id, "positive"))
	r.ok(r.Forget(t.Context(), id, true))
	r.peer(call{"learn", "Sign every tag"}) // which also respells the whole file
	r.ok(r.Undo(t.Context()))
	r.peer(call{"feedback", id, "positive"})
	same(t, "PLUR's own feedback", r.ok(r.Undo(t.Context())).Engrams[0].Feedback.Positive, 1)
	listed := decoded[[]peerEngram](t, r.peer(call{"list"})[0])
	same(t, "engrams in force", len(listed), 2)
	same(t, "the id", listed[0].ID, id)
}

func TestCairnReadsWhatPLURWrote(t *testing.T) {
	r := peerRig(t)
	long := strings.Repeat("Größe: a line that PLUR folds. ", 9) + "\n  and an indented one\n\nEnd."
	calls := []call{{"learn", long, options{"scope": "project:shop", "tags": awkward}}, {"capture", "An episode", options{"session_id": "s1"}}}
	for texts := range slices.Chunk(awkward, 8) {
		calls = append(calls, call{"learn", strings.Join(texts, " ") + ".", options{"scope": "global"}})
	}
	results := r.peer(append(calls, call{"list"})...)
	theirs, ours := decoded[[]peerEngram](t, results[len(calls)]), r.all()
	same(t, "invalid", fmt.Sprint(ours.Invalid), "[]")
	if !slices.EqualFunc(theirs, ours.Engrams, func(a peerEngram, b plur.Engram) bool { return a.ID == b.ID && a.Statement == b.Statement }) {
		t.Fatalf("PLUR has %v, and cairn read %v", theirs, ours.Engrams)
	}
	same(t, "tags", fmt.Sprintf("%q", ours.Engrams[0].Tags), fmt.Sprintf("%q", awkward))
	timeline, err := r.Episodes("s1")
	check(t, err)
	same(t, "episodes", len(timeline.Episodes), 1)
	same(t, "duplicate", r.learn(strings.ToUpper(theirs[0].Statement[:1])+theirs[0].Statement[1:]+"!", "project:shop").ID, theirs[0].ID)
	theirs[0].Writes++
	same(t, "after cairn's edit", decoded[[]peerEngram](t, r.peer(call{"list"})[0])[0], theirs[0])
}

func TestPLURAgreesOnDecayValidityAndSecrets(t *testing.T) {
	var records []string
	for _, days := range []int{0, 1, 14, 60, 90, 91, 400} {
		// An instant in the middle of a day, so that no midnight falls between the two readings.
		used := usedOn(time.Now().UTC().AddDate(0, 0, -days).Add(-time.Hour).Format(time.RFC3339), 0.85)
		const even = "feedback_signals: {positive: 1, negative: 1}"
		records = append(records, entry(fmt.Sprint(days), "global", "Plain.", used),
			entry(fmt.Sprint(days, "-praised"), "global", "Praised.", used, even),
			entry(fmt.Sprint(days, "-locked"), "global", "Locked.", used, even, "commitment: locked"))
	}
	for i, line := range []string{
		"tags: null", "rationale: null", "tags: [1]", "summary: " + strings.Repeat("a", 81), "summary: " + strings.Repeat("a", 80),
		"created_at: 2026-03-01T10:00:00Z", "pinned: yes", "pack: null", "version: 0", "write_count: 1.5", "write_count: '1'", "unknown: [null]",
		"activation: {frequency: 1}", usedOn("2026-03-01", 1.5), "temporal: {valid_from: '2020-01-01'}", "commitment: sure", "relations: {}", "domain: no",
		"domain: 1_000", "domain: 2026-3-1", "domain: 1e3", "domain: 0x1F", "domain: 0X1F", "domain: .5", "domain: 2026-03-01T10:00:00", "domain: 1.2.3", "domain: True",
	} {
		records = append(records, entry(fmt.Sprint("odd-", i), "global", "Odd.", line))
	}
	r := peerRig(t, records...)
	calls := []call{{"strengths"}}
	for _, secret := range secrets {
		calls = append(calls, call{"secret", secret})
	}
	results, _ := r.startPeer(calls...)()
	theirs, ours := decoded[map[string]float64](t, results[0]), r.all().Engrams
	same(t, "valid engrams", len(ours), len(theirs))
	for _, e := range ours {
		if want, valid := theirs[e.ID]; !valid || math.Abs(e.Strength-want) > 1e-12 {
			t.Errorf("%s has the strength %v; for PLUR it is %v, and valid is %v", e.ID, e.Strength, want, valid)
		}
	}
	for i, secret := range secrets {
		same(t, secret, decoded[bool](t, results[1+i]), true)
	}
}

func TestWritingBesidePLURLosesNothing(t *testing.T) {
	const theirs = 10
	r := peerRig(t)
	var calls []call
	for i := range theirs {
		calls = append(
			calls,
			call{"learn", fmt.Sprint("PLUR's lesson ", i), options{"scope": "global"}},
			call{"capture", fmt.Sprint("PLUR's episode ", i)},
		)
	}
	finish := r.startPeer(calls...)
	// Writing goes on until PLUR's first lesson has arrived, and for as many again as it has.
	ours := 0
	for left := theirs; left > 0 && ours < 1000; ours++ {
		r.learn(fmt.Sprint("cairn's lesson ", ours), "")
		_, err := r.Capture(t.Context(), plur.Episode{Summary: fmt.Sprint("cairn's episode ", ours)})
		check(t, err)
		if strings.Contains(r.file(), "PLUR's") {
			left--
		}
	}
	finish()
	all := r.all()
	same(t, "records", len(all.Engrams), ours+theirs)
	same(t, "different ids", distinctIDs(all.Engrams), ours+theirs)
	timeline, err := r.Episodes("")
	check(t, err)
	same(t, "episodes", len(timeline.Episodes), ours+theirs)
}

func TestPLURReadsWhatASyncMerged(t *testing.T) {
	r := peerRig(t)
	tm := teamOf(t)
	r.peer(
		call{"learn", "Use npm", options{"scope": "project:shop", "visibility": "public"}},
		call{"capture", "PLUR's episode"}, call{"sync", tm.remote})
	theirs, ours := member{r.Store, tm}, tm.join()
	ours.learn("Deploy on Monday", "public") // which takes the id of PLUR's
	ours.learn("Kept at home", "private")
	tm.git(tm.remote, "symbolic-ref", "HEAD", "refs/heads/"+ours.sync().Branch) // PLUR chose its name
	ours.correct("Use npm", "Use pnpm", "")
	ours.praise("Use npm")
	theirs.praise("Use npm")
	_, err := ours.Capture(t.Context(), plur.Episode{Summary: "cairn's episode"})
	check(t, err)
	_, err = theirs.Sync(t.Context(), plur.SyncOptions{})
	same(t, "refused while PLUR syncs the store", store.Is(err, store.Conflict), true)
	tm.git(r.Dir(), "remote", "remove", "origin")
	for _, m := range []member{ours, theirs} {
		_, err := m.Sync(t.Context(), plur.SyncOptions{Remote: tm.remote, Episodes: true})
		check(t, err)
	}
	// The remote's own file, as a clone of it has it, and a store that was merged into.
	clone := rigWith(t)
	storetest.Write(t, clone.path("engrams.yaml"), tm.file("engrams.yaml"))
	storetest.Write(t, clone.path("episodes.yaml"), tm.file("episodes.yaml"))
	for _, synced := range []rig{clone, r} {
		results := synced.peer(call{"list"}, call{"timeline"}, call{"learn", "deploy on monday", options{"scope": "project:shop"}})
		listed := decoded[[]peerEngram](t, results[0])
		same(t, "engrams", len(listed), 3)
		for _, e := range listed {
			same(t, e.Statement, e.ID, ours.get(e.Statement).ID)
		}
		contains(t, string(results[1]), "PLUR's episode", "cairn's episode")
		same(t, "duplicate", decoded[peerEngram](t, results[2]).ID, ours.get("Deploy on Monday").ID)
	}
}
