package mcp_test

import (
	"path/filepath"
	"testing"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/storetest"
)

func TestTranscriptsAreSearchedAsTheyAreAtEachCall(t *testing.T) {
	home := store.Home{Dir: filepath.Join(storetest.Isolate(t), ".claude"), Agent: claude.Agent{}}
	storetest.Write(t, home.Path("projects/p/one.jsonl"), `{"type":"user","uuid":"u1","message":{"content":"Audit the walrus"}}`+"\n")
	c := connect(t, home)
	found := decode[struct {
		Results []struct {
			ID int64 `json:"match_message_id"`
		}
	}](t, c.call("session_search", `{"query": "walrus"}`, `"session_id":"one"`))
	c.call("session_search", map[string]any{"session_id": "one", "around_message_id": found.Results[0].ID}, "Audit the walrus")
	c.call("session_search", `{"query": "pelican"}`, `"count":0`)

	storetest.Write(t, home.Path("projects/p/one/subagents/agent-x.jsonl"), `{"type":"assistant","uuid":"s1","sessionId":"one",`+
		`"isSidechain":true,"message":{"id":"m1","content":[{"type":"text","text":"A pelican"}]}}`+"\n")
	c.call("session_search", `{"query": "pelican"}`, `"parent_session_id":"one"`, "A pelican")
	c.call("session_search", `{}`, `"count":1`, `"open":null`)
	for tool, err := range c.Tools(t.Context(), nil) {
		if must(t, err); tool.Name == "session_record" {
			t.Error("session_record is offered")
		}
	}
}
