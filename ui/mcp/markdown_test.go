package mcp_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/storetest"
)

func TestTheMemoryToolFollowsAnAgentsMarkdownFiles(t *testing.T) {
	user := storetest.Isolate(t)
	home := store.Home{Dir: filepath.Join(user, ".claude"), Agent: claude.Agent{}, Project: filepath.Join(user, "shop")}
	path := filepath.Join(home.Project, "CLAUDE.md")
	storetest.Write(t, path, "# Shop\r\n* Port 5432\r\n")
	c := connect(t, home)
	listed, err := c.ListTools(t.Context(), nil)
	must(t, err)
	tools, err := json.Marshal(listed.Tools)
	must(t, err)
	wantContains(t, string(tools), `"enum":["~/.claude/CLAUDE.md","CLAUDE.md","memory"]`)
	wantAbsent(t, string(tools), `"name":"scratchpad"`)
	wantAbsent(t, string(tools), `"name":"daily_log"`)

	c.call("memory", `{"action":"add","content":"Prices are cents"}`, "1/200 lines")
	c.call("memory", `{"action":"replace","target":"CLAUDE.md","old_text":"* Port 5432","content":"Port 5433"}`, `"success":true`)
	if got := storetest.Read(t, path); got != "# Shop\r\n* Port 5433\r\n" {
		t.Errorf("CLAUDE.md holds %q", got)
	}
	c.call("memory_context", `{}`, "Prices are cents", "Port 5433")
}

func TestTheMemoryToolChoosesAmongIdenticalEntriesByLine(t *testing.T) {
	user := storetest.Isolate(t)
	home := store.Home{Dir: filepath.Join(user, ".claude"), Agent: claude.Agent{}, Project: filepath.Join(user, "shop")}
	path := filepath.Join(home.Project, "CLAUDE.md")
	storetest.Write(t, path, "# Go\n- Run lint\n# Rust\n- Run lint\n# Zig\n- Run lint\n")
	c := connect(t, home)

	c.call("memory", `{"action":"remove","target":"CLAUDE.md","old_text":"lint"}`, `"code":"ambiguous"`, "lines 2, 4, 6")
	c.call("memory", `{"action":"remove","target":"CLAUDE.md","old_text":"lint","line":3}`, `"code":"conflict"`)
	c.call("memory", `{"target":"CLAUDE.md","operations":[{"action":"add","content":"New"},{"action":"remove","old_text":"lint","line":2}]}`,
		`"code":"bad_arguments"`)
	c.call("memory", `{"action":"patch","target":"CLAUDE.md","old_text":"lint","content":"clippy","line":4}`, `"success":true`)
	c.call("memory", `{"target":"CLAUDE.md","operations":[{"action":"replace","old_text":"lint","content":"Run fmt","line":6}]}`,
		`"success":true`)
	if got := storetest.Read(t, path); got != "# Go\n- Run lint\n# Rust\n- Run clippy\n# Zig\n- Run fmt\n" {
		t.Errorf("CLAUDE.md holds %q", got)
	}
}
