package ui_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/agent/codex"
	"cairn/store/storetest"
	"cairn/store/transcript"
	"cairn/ui"
	"cairn/ui/internal/goldentest"
	"cairn/ui/uitest"
	"cairn/views"
)

// writeRollout writes a Codex thread that has a record for each of events.
func writeRollout(t *testing.T, home store.Home, dir, id string, events ...string) {
	t.Helper()
	const line = `{"timestamp":"2026-03-02T10:00:00Z","type":%q,"payload":%s}` + "\n"
	var text strings.Builder
	fmt.Fprintf(&text, line, "session_meta", `{"id":"`+id+`","cwd":"/src/shop","source":"exec"}`)
	for _, event := range events {
		fmt.Fprintf(&text, line, "event_msg", event)
	}
	storetest.Write(t, home.Path(dir, "rollout-2026-03-02T10-00-00-"+id+".jsonl"), text.String())
}

func openSessions(t *testing.T, home store.Home) *uitest.Screen {
	t.Helper()
	now := func() time.Time { return time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC) }
	return uitest.Start(t, ui.Options{Home: home, Start: views.Goto{Tab: views.Sessions}, Now: now}).Resize(80, 24)
}

func matchFrame(t *testing.T, name string, s *uitest.Screen) {
	t.Helper()
	goldentest.Match(t, filepath.Join("testdata", "frames", name+".txt"), strings.TrimRight(s.Text(), " ")+"\n")
}

func TestFramesOfACodexConversation(t *testing.T) {
	home := store.Home{Dir: filepath.Join(storetest.Isolate(t), ".codex"), Agent: codex.Agent{}}
	item := func(fields string) string { return `{"type":"item_completed","item":{` + fields + `}}` }
	writeRollout(t, home, "archived_sessions", "a", `{"type":"user_message","message":"Tidy the changelog"}`)
	writeRollout(t, home, "sessions", "b",
		item(`"type":"UserMessage","content":[{"type":"text","text":"Totals are a cent off"}]`),
		item(`"type":"CommandExecution","id":"1","command":["make"],"aggregated_output":"FAIL","exit_code":1`),
		item(`"type":"FileChange","id":"2","changes":{"/src/shop/tax.py":{"type":"add","content":"x"}},"stdout":"A tax.py"`),
		item(`"type":"AgentMessage","content":[{"type":"Text","text":"Now it rounds once."}]`),
		item(`"type":"UserMessage","content":[{"type":"text","text":"Add a test"}]`),
		`{"type":"turn_aborted"}`,
	)
	matchFrame(t, "sessions-codex", openSessions(t, home).Click("Totals are").Press("enter"))
}

// stalledCodex never finishes reading a conversation.
type stalledCodex struct{ codex.Agent }

func (stalledCodex) Parse(
	ctx context.Context, _ store.Home, _ transcript.Source, _ []byte, _ func(transcript.Message) error,
) (transcript.Conversation, error) {
	<-ctx.Done()
	return transcript.Conversation{}, ctx.Err()
}

func TestFramesWhileIndexing(t *testing.T) {
	home := store.Home{Dir: filepath.Join(storetest.Isolate(t), ".codex"), Agent: stalledCodex{}}
	storetest.Write(t, home.Path("config.toml"), "")
	s := openSessions(t, home)
	writeRollout(t, home, "sessions", "a", `{"type":"user_message","message":"Hello"}`)
	<-s.Model().Follow()
	matchFrame(t, "sessions-indexing", s.Send(views.Changed{Tab: views.Sessions}))
}
