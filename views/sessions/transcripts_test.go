package sessions_test

import (
	"path/filepath"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

const (
	mainTranscript = `{"type":"user","uuid":"u1","cwd":"/src/shop","message":{"content":"Audit the refunds"}}
{"type":"assistant","uuid":"a1","parentUuid":"u1","message":{"id":"m1","content":[` +
		`{"type":"tool_use","id":"t1","name":"Edit","input":{"file_path":"/src/shop/api/tax.py","old_string":"a","new_string":"b"}}]}}
{"type":"user","uuid":"r1","parentUuid":"a1",` +
		`"message":{"content":[{"type":"tool_result","tool_use_id":"t1","content":"no","is_error":true}]}}
{"type":"user","uuid":"u2","parentUuid":"r1","message":{"content":"[Request interrupted by user]"}}
`
	subagentTranscript = `{"type":"assistant","uuid":"s1","sessionId":"one","isSidechain":true,` +
		`"message":{"id":"m2","content":[{"type":"text","text":"A pelican is counted twice"}]}}
`
)

func openTranscripts(t *testing.T) *uitest.Screen {
	t.Helper()
	home := store.Home{Dir: filepath.Join(storetest.Isolate(t), ".claude"), Agent: claude.Agent{}}
	storetest.Write(t, home.Path("projects/shop/one.jsonl"), mainTranscript)
	storetest.Write(t, home.Path("projects/shop/one/subagents/agent-x.jsonl"), subagentTranscript)
	return uitest.Start(t, ui.Options{Home: home, Start: views.Goto{Tab: views.Sessions}, Now: func() time.Time { return now }})
}

func TestATranscriptIsReadAndNoChangeToItIsOffered(t *testing.T) {
	s := openTranscripts(t).Shows("Audit the refunds", "▸ Edit · api/tax.py · failed", "○ System ───")
	s.Shows("Interrupted", "1 session", "shop · 4 messages")
	s.Press("?").Shows("export").Hides("Delete the conversation", "Give the conversation a title", "Prune", "shrink")
	s.Press("esc", "X").Shows("Markdown").Hides("with secrets")
	s.Press("esc", ":").Type("conversation").Shows("Export every").Hides("Import", "/title", "/new")
}

func TestASubagentsHitIsShownUnderItsConversation(t *testing.T) {
	s := openTranscripts(t).Press("/").Type("pelic")
	s.Shows("Audit the refunds", "Subagent: agent-x", "A pelican is counted twice", "hit 1 of 1")
	s.Press("esc", "esc").Shows("▸ Edit").Hides("Subagent")
}
