package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// wantChanges checks the timeline, oldest first. Each change is written as "author [removed] [added]", with a "?" after
// the author if its time is not known.
func (a *agent) wantChanges(want ...string) {
	a.t.Helper()
	timeline, err := history.New(a.mem, a.db).Timeline(a.t.Context())
	a.must(nil, err)
	var got []string
	for _, v := range timeline.Versions {
		if v.TimeUnknown {
			v.By += "?"
		}
		got = append([]string{fmt.Sprintf("%s %v %v", v.By, append(v.Removed, v.Fragments...), v.Added)}, got...)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		a.t.Fatalf("changes (-want +got):\n%s", diff)
	}
}

func TestARewrittenPromptInventsNoChange(t *testing.T) {
	for name, prompt := range map[string][]string{
		"as it began":                    {"Port 5433"},
		"rebuilt after another's write":  {"Port 5433", "Uses vim"},
		"rebuilt after the correction":   {"Port 5434", "Uses vim"},
		"inherited from before any save": nil,
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, "Port 5433", "Uses vim")
			a.startSession("saves", "hi").calls(`{"action":"add","content":"Port 5433"}`, saved)
			a.startSession("long", "hi", prompt...)
			a.startSession("other", "hi", "Port 5433").calls(`{"action":"add","content":"Uses vim"}`, saved)
			a.must(a.mem.Patch(t.Context(), memory.Notes, "5433", "5434"))
			a.must(nil, a.db.Append(t.Context(), "long", sessions.Message{Role: sessions.User, Text: "go on"}))
			a.wantChanges("saves [] [Port 5433]", "other [] [Uses vim]", "cairn [Port 5433] [Port 5434]")
			a.wantOrigins(memory.Notes, "Port 5434", "replace Port 5434", "saves add Port 5433")
		})
	}
}

func TestAChangeWithNoDatedEvidenceSaysSo(t *testing.T) {
	a := newAgent(t, "Typed by hand")
	a.startSession("s", "hi", "Only in a prompt").calls(`{"action":"add","content":"Deleted by hand"}`, saved)
	a.wantChanges("outside? [Only in a prompt] []", "s [] [Deleted by hand]", "outside? [Deleted by hand] [Typed by hand]")
}

func TestAnEditByHandDoesNotTakeTheTimeOfALaterCall(t *testing.T) {
	a := newAgent(t)
	a.must(nil, a.mem.Observe(t.Context()))
	a.clock = time.Now().Add(-time.Hour)
	storetest.Write(t, a.mem.Path(memory.Notes), "By hand\n§\nUses vim")
	a.startSession("s", "hi").calls(`{"action":"add","content":"Uses vim"}`, saved)
	a.wantChanges("s [] [Uses vim]", "outside? [] [By hand]")
}

func TestAPromptShowsAnEntryOnlyByItsSessionsLastUse(t *testing.T) {
	a := newAgent(t, "Uses vim")
	a.startSession("long", "hi", "Uses vim").startSession("short", "hi")
	a.session = "long"
	a.appendMessage(sessions.Message{Role: sessions.User, Text: "later"})
	if seen := a.wantOrigins(memory.Notes, "Uses vim").FirstSeen; seen == nil || !seen.Time.Equal(a.clock) {
		t.Errorf("first seen %+v, want %v", seen, a.clock)
	}
}

func TestPatchesAreFollowed(t *testing.T) {
	const (
		before, after = "Bob’s DB is on 15, nightly", "Bob's DB is on 17, nightly"
		patch         = `{"action":"patch","old_text":"Bob's DB is on 15","content":"Bob's DB is on 17"}`
	)
	for name, c := range map[string]struct{ call, result string }{
		"single": {patch, `{"success":true,"patched_entry_before":"` + before + `","patched_entry_after":"` + after + `"}`},
		"batch": {
			`{"operations":[` + patch + `]}`,
			`{"success":true,"patched_entries":{"1":"` + before + `"},"patched_entries_after":{"1":"` + after + `"}}`,
		},
		"bare result": {patch, saved},
		"lost result": {patch, ""},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, after)
			a.startSession("s1", "hi").calls(`{"operations":[{"action":"add","content":"`+before+`"}]}`, saved)
			a.startSession("s2", "hi").calls(c.call, c.result)
			a.wantChanges("s1 [] ["+before+"]", "s2 ["+before+"] ["+after+"]")
			a.wantOrigins(memory.Notes, after, "s2 replace "+after, "s1 add "+before)
		})
	}
}

func TestAResultNamesEntriesThatNoWriteDoes(t *testing.T) {
	a := newAgent(t, "Port 2", "New")
	a.startSession("s", "hi").calls(
		`{"operations":[{"action":"remove","old_text":"tea"},{"action":"patch","old_text":"1","content":"2"},{"action":"add","content":"New"}]}`,
		`{"success":true,"removed_entries":{"1":"Likes tea"},"patched_entries":{"2":"Port 1"},"patched_entries_after":{"2":"Port 2"}}`)
	a.wantChanges("s [Likes tea Port 1] [Port 2 New]")
}

func TestOriginsInACurrentHome(t *testing.T) {
	home := storetest.Home(t, nil)
	storetest.CopyFixture(t, "hermes-current", home.Dir)
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	for words, want := range map[string]string{"postgres 15": "local-aa17 local-7783", "Tuesdays": "local-aa17"} {
		answer, err := history.New(memory.New(home), db).WhyWords(t.Context(), words, memory.Notes)
		var got []string
		for _, o := range answer.Origins {
			got = append(got, o.SessionID[:10])
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("origins of %q: %v, %v; want %s", words, got, err, want)
		}
	}
}
