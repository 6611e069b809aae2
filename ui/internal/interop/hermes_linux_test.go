package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store/storetest"
)

const (
	saved     = "The test database is on port 5433."
	corrected = "The test database is on port 5434."
	deploy    = "Deploys run make test first."
	taste     = "Prefers short answers."
)

func TestHermesSavesCompressesAndResumes(t *testing.T) {
	if !isolated(t, "HERMES_SRC") {
		return
	}
	r := newHermesRig(t)
	storetest.Write(t, filepath.Join(r.project, "AGENTS.md"), "Never touch production on Fridays.\n")
	storetest.Write(t, filepath.Join(r.home, ".hermes", "skills", "ops", "ship", "SKILL.md"),
		"---\nname: ship\ndescription: Ship the shop.\n---\nRun make ship.\n")

	first := r.ask(nil, "Remember the port.", `{"action":"add","target":"memory","content":"`+saved+`"}`)
	long := r.ask(nil, "Let us talk.", `{"action":"add","target":"user","content":"`+taste+`"}`)
	term := r.open("--resume", long)
	for turn := range 6 {
		end := fmt.Sprintf("END%d", turn)
		r.model.say(strings.Repeat("Here is more on that. ", 150) + end)
		term.enter(fmt.Sprintf("Tell me about part %d.", turn), end)
	}
	kept := r.ask(nil, "Keep this sentence.")
	other := r.ask(nil, "Remember how we deploy.", `{"target":"memory","operations":[{"action":"add","content":"`+deploy+`"}]}`)
	r.cairn(new(any), "memory", "patch", "5433", "5434")

	want := []change{
		{By: first, Added: []string{saved}, Removed: []string{}},
		{By: long, Added: []string{taste}, Removed: []string{}},
		{By: other, Added: []string{deploy}, Removed: []string{}},
		{By: "cairn", Added: []string{corrected}, Removed: []string{saved}},
	}
	for i, c := range r.history() {
		want[min(i, len(want)-1)].Version = c.Version // no later reading may rename it
	}
	r.wantHistory("after the correction", first, want)
	r.wantStale(long, saved)

	out, err := r.command(os.Getenv("CAIRN_BINARY"), "--resume", long, "--refresh").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "/compress") {
		t.Errorf("refreshing a conversation that is open: %v\n%s", err, out)
	}
	r.wantStale(long, saved)

	term.enter("/compress", "Compressed:")
	term.exit()
	r.wantHistory("after /compress", first, want)
	r.wantStale(long)
	r.ask([]string{"--resume", long}, "Which port?")
	r.wantOnWire(corrected, saved)

	r.wantRefreshOnWire(kept, "Keep this sentence.")
	r.wantHistory("after --refresh", first, want)

	r.wantStale(other, saved)
	r.ask([]string{"--resume", other}, "Which port?")
	r.wantOnWire(saved, corrected)
	r.useModel("mock-2")
	r.wantStale(other)
	r.ask([]string{"--resume", other}, "And now?")
	r.wantOnWire(corrected, saved)
	r.wantHistory("after resuming", first, want)

	r.wantContextOnWire("Ship the shop.", "Never touch production on Fridays.", corrected, taste)
}

type change struct {
	Version, By    string
	Added, Removed []string
}

// history returns the changes to MEMORY.md and USER.md, oldest first.
func (r *hermesRig) history() (changes []change) {
	r.t.Helper()
	var timeline struct {
		Versions []struct {
			change
			Target string
		}
	}
	r.cairn(&timeline, "memory", "history")
	for _, v := range slices.Backward(timeline.Versions) {
		if v.Target != "identity" { // Hermes writes a SOUL.md when it first starts
			changes = append(changes, v.change)
		}
	}
	return changes
}

// wantHistory checks the changes, and that the corrected entry is traced to the session that first wrote it.
func (r *hermesRig) wantHistory(when, origin string, want []change) {
	r.t.Helper()
	if diff := cmp.Diff(want, r.history()); diff != "" {
		r.t.Errorf("history %s (-want +got):\n%s", when, diff)
	}
	type write struct {
		Session      string `json:"session_id"`
		Action, Said string
	}
	var why struct{ Edits, Origins []write }
	r.cairn(&why, "memory", "why", "5434")
	if diff := cmp.Diff([]write{{Action: "replace"}, {origin, "add", "Remember the port."}}, append(why.Edits, why.Origins...)); diff != "" {
		r.t.Errorf("why %s (-want +got):\n%s", when, diff)
	}
}

func (r *hermesRig) wantStale(session string, want ...string) {
	r.t.Helper()
	var recap struct {
		Drift struct {
			Stale []string `json:"stale_entries"`
		} `json:"memory_drift"`
	}
	r.cairn(&recap, "--resume", session)
	if !slices.Equal(recap.Drift.Stale, want) {
		r.t.Errorf("stale entries: got %q, want %q", recap.Drift.Stale, want)
	}
}

// wantRefreshOnWire checks that --refresh gives a session the corrected entry, and that it keeps what was said in it.
func (r *hermesRig) wantRefreshOnWire(session, said string) {
	r.t.Helper()
	r.wantStale(session, saved)
	r.cairn(new(any), "--resume", session, "--refresh")
	r.ask([]string{"--resume", session}, "Which port?")
	r.wantOnWire(corrected, saved)
	r.wantStale(session)
	if !r.model.lastHeard(said) {
		r.t.Errorf("%q is no longer on the wire", said)
	}
}

func (r *hermesRig) wantOnWire(present, absent string) {
	r.t.Helper()
	if prompt := r.model.lastPrompt(); !strings.Contains(prompt, present) || strings.Contains(prompt, absent) {
		r.t.Errorf("the prompt should hold %q and not %q", present, absent)
	}
}

// wantContextOnWire checks that a new session gets every block that cairn includes, and that these hold the texts.
func (r *hermesRig) wantContextOnWire(texts ...string) {
	r.t.Helper()
	var context struct {
		Text   string
		Blocks []struct {
			Title, Text string
			Included    bool
		}
	}
	r.cairn(&context, "context")
	r.ask(nil, "Hello.")
	for _, block := range context.Blocks {
		if block.Included && !strings.Contains(r.model.lastPrompt(), block.Text) {
			r.t.Errorf("%s is not on the wire; cairn has:\n%s\nHermes sent:\n%s", block.Title, block.Text, r.model.lastPrompt())
		}
	}
	for _, text := range texts {
		if !strings.Contains(context.Text, text) {
			r.t.Errorf("the context lacks %q", text)
		}
	}
}
