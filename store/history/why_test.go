package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

const saved = `{"success": true}`

// agent plays Hermes in a temporary home.
type agent struct {
	t       *testing.T
	mem     *memory.Store
	db      *sessions.DB
	clock   time.Time
	session string
}

func newAgent(t *testing.T, entries ...string) *agent {
	t.Helper()
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": strings.Join(entries, "\n§\n")})
	a := &agent{
		t:     t,
		mem:   memory.New(home),
		db:    sessions.New(home, sessions.DefaultPath(home)),
		clock: time.Date(2025, 3, 1, 9, 0, 0, 0, time.UTC),
	}
	t.Cleanup(func() { a.must(nil, a.db.Close()) })
	return a
}

func (a *agent) must(_ any, err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func promptBlock(title string, entries ...string) string {
	blockRule, body := strings.Repeat("═", 46), strings.Join(entries, "\n§\n")
	return fmt.Sprintf("%s\n%s [1%% — %d/2,200 chars]\n%s\n%s", blockRule, title, utf8.RuneCountInString(body), blockRule, body)
}

// startSession starts a session whose prompt holds the entries, and in which the user says something.
func (a *agent) startSession(id, said string, entries ...string) *agent {
	a.t.Helper()
	a.clock, a.session = a.clock.Add(time.Hour), id
	o := sessions.StartOptions{ID: id, Time: a.clock}
	if len(entries) > 0 {
		o.SystemPrompt = "Be brief.\n\n" + promptBlock("MEMORY (your personal notes)", entries...) + "\n\nToday"
	}
	a.must(a.db.Start(a.t.Context(), o))
	return a.appendMessage(sessions.Message{Role: sessions.User, Text: said})
}

func (a *agent) appendMessage(m sessions.Message) *agent {
	a.t.Helper()
	a.clock = a.clock.Add(time.Second)
	m.Time.Time = a.clock
	a.must(nil, a.db.Append(a.t.Context(), a.session, m))
	return a
}

func (a *agent) calls(arguments, result string) *agent {
	a.t.Helper()
	id := a.clock.String()
	a.appendMessage(sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: id, Name: "memory", Arguments: arguments}}})
	return a.appendMessage(sessions.Message{Role: sessions.Tool, ToolCallID: id, Text: result})
}

// wantOrigins checks the versions of an entry, each written as "session action text".
func (a *agent) wantOrigins(target memory.Target, entry string, want ...string) history.Answer {
	a.t.Helper()
	answer, err := history.Why(a.t.Context(), a.mem, a.db, target, entry)
	a.must(nil, err)
	var got []string
	for _, o := range answer.Versions {
		got = append(got, strings.TrimSpace(o.SessionID+" "+o.Action+" "+o.Text))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		a.t.Fatalf("versions of %q (-want +got):\n%s", entry, diff)
	}
	return answer
}

func TestReplacementsAreFollowedToTheFirstVersion(t *testing.T) {
	a := newAgent(t)
	a.startSession("s0", "old").calls(`{"action":"add","content":"Redis port 1"}`, saved).calls(`{"action":"remove","content":"Redis"}`, saved)
	a.startSession("s1", "it is 5432").calls(`{"action":"add","content":" DB port 5432\n"}`, saved).
		calls(`{"action":"add","target":"user","content":"Likes port wine"}`, saved)
	a.startSession("s2", "now 5433").calls(`{"action":"replace","old_text":"port","new_text":"DB port 5433"}`, saved)
	a.startSession("s3", "now 5434").
		calls(`{"operations":[{"action":"add","content":"Uses vim"},{"action":"replace","old_text":"33","content":"DB port 5434"}]}`, saved)
	got := a.wantOrigins(memory.Notes, "DB port 5434", "s3 replace DB port 5434", "s2 replace DB port 5433", "s1 add DB port 5432")
	if got.Origins[2].Said != "it is 5432" {
		t.Errorf("the person had said %q", got.Origins[2].Said)
	}
	a.wantOrigins(memory.Profile, "Likes port wine", "s1 add Likes port wine")
}

func TestEscapedTextIsTraced(t *testing.T) {
	a := newAgent(t)
	a.startSession("s1", "hi").calls(`{"action":"add","content":"\u6771\u4eac caf\u00e9"}`, saved)
	a.startSession("s2", "hi").calls(`{"action":"replace","old_text":"é","content":"\u5927\u962a \ud83c\udf63"}`, saved)
	a.wantOrigins(memory.Notes, "大阪 🍣", "s2 replace 大阪 🍣", "s1 add 東京 café")
}

func TestNoOpCallIsNotAnOrigin(t *testing.T) {
	for _, result := range []string{
		`{"success": false, "error": "over budget"}`,
		`{"error": "Memory is not available."}`,
		`{"success": true, "staged": true}`,
		`{"success": true, "message": "Entry already exists (no duplicate added)."}`,
		`{"success": false}` + "\n\n[Tool loop warning]",
		"Error executing tool",
	} {
		a := newAgent(t)
		a.startSession("s", "hi").calls(`{"action":"add","content":"Uses vim"}`, result).wantOrigins(memory.Notes, "Uses vim")
	}
}

func TestARepeatInABatchIsNotTheOriginButANewAddIs(t *testing.T) {
	a := newAgent(t)
	a.startSession("s1", "hi").calls(`{"action":"add","content":"Uses vim"}`, saved)
	a.startSession("s2", "hi").calls(`{"operations":[{"action":"add","content":"Uses vim"}]}`, saved)
	a.wantOrigins(memory.Notes, "Uses vim", "s1 add Uses vim")
	a.startSession("s3", "hi").calls(`{"action":"add","content":"Uses vim"}`, `{"success": true, "message": "Entry added."}`)
	a.wantOrigins(memory.Notes, "Uses vim", "s3 add Uses vim")
}

func TestAnEditByHandBreaksTheChain(t *testing.T) {
	a := newAgent(t)
	a.startSession("s1", "hi").calls(`{"action":"add","content":"DB port 1"}`, saved)
	a.startSession("s2", "hi", "Web port 2").calls(`{"action":"replace","old_text":"port","content":"Web port 3"}`, saved)
	got := a.wantOrigins(memory.Notes, "Web port 3", "s2 replace Web port 3")
	if got.Origins[0].Replaced != "Web port 2" || got.FirstSeen == nil || got.FirstSeen.SessionID != "s2" {
		t.Errorf("the version in the prompt is not reported: %+v", got)
	}
}

func TestAPromptRebuiltAfterAWriteDoesNotHideIt(t *testing.T) {
	a := newAgent(t)
	a.startSession("s1", "hi").calls(`{"action":"add","content":"DB port 1"}`, saved)
	a.startSession("s2", "hi", "DB port 2").calls(`{"action":"replace","old_text":"port","content":"DB port 2"}`, "[memory] replace on memory")
	if got := a.wantOrigins(memory.Notes, "DB port 2", "s2 replace DB port 2", "s1 add DB port 1"); !got.Origins[0].Unconfirmed {
		t.Error("a call whose answer was pruned passes for confirmed")
	}
}

func TestTraceFollowsEditsMovesAndUndos(t *testing.T) {
	a, ctx := newAgent(t, "Uses vim", "Likes tea"), t.Context()
	a.startSession("s", "hi").calls(`{"action":"add","content":"Uses vim"}`, saved)
	a.must(a.mem.Replace(ctx, memory.Notes, memory.Containing("vim"), "Prefers helix"))
	a.must(a.mem.Move(ctx, memory.Notes, memory.Containing("helix"), memory.Profile))
	if got := a.wantOrigins(
		memory.Profile,
		"Prefers helix",
		"move Prefers helix",
		"replace Prefers helix",
		"s add Uses vim",
	); len(
		got.Origins,
	) != 1 {
		t.Errorf("cairn's own edits pass for conversations: %+v", got.Origins)
	}
	a.must(a.mem.Undo(ctx))
	a.must(a.mem.Undo(ctx))
	a.wantOrigins(memory.Notes, "Uses vim", "s add Uses vim")
}

func TestWhyFallsBackToMentions(t *testing.T) {
	a := newAgent(t)
	a.startSession("near", "the staging database moved to Frankfurt")
	a.startSession("far", "which database is fastest?")
	a.startSession("unspaced", "来月から東京都の事務所で働いています")
	for entry, want := range map[string]string{`Staging "database" is in Frankfurt (OR NOT)`: "near", "東京都の事務所で働く": "unspaced"} {
		if got := a.wantOrigins(memory.Notes, entry).Mentions; len(got) != 1 || got[0].SessionID != want {
			t.Errorf("mentions of %q: got %+v, want one in %s", entry, got, want)
		}
	}
}

func TestBlockLengthComesFromHeader(t *testing.T) {
	notes := promptBlock("MEMORY (your personal notes)", "é", "two\n\nparagraphs")
	profile := promptBlock("USER PROFILE (who the user is)", "Likes tea")
	miscounted := strings.Replace(profile, " 9/", " 4/", 1)
	for _, last := range []string{profile, miscounted} {
		want := []history.Block{
			{Target: memory.Notes, Text: notes, Entries: []string{"é", "two\n\nparagraphs"}},
			{Target: memory.Profile, Text: last, Entries: []string{"Likes tea"}},
		}
		if diff := cmp.Diff(want, history.Blocks("Be brief.\n\n"+notes+"\n\n"+last+"\n\nToday")); diff != "" {
			t.Errorf("blocks (-want +got):\n%s", diff)
		}
	}
}
