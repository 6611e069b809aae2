package interop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store/storetest"
)

const openClawConfig = `{
  // JSON5
  models: {providers: {mock: {baseUrl: %q, apiKey: "made-up", api: "anthropic-messages", models: [{id: "mock-1", name: "mock"}]}}},
  agents: {defaults: {model: {primary: "mock/mock-1"}, skipBootstrap: true, bootstrapMaxChars: 3000}},
  gateway: {mode: "local", auth: {mode: "token", token: "made-up"}},
}
`

// OPENCLAW_BINARY is the package's openclaw.mjs, and needs a node on the PATH.
func TestOpenClawSharesItsHomeWithCairn(t *testing.T) {
	if !isolated(t, "OPENCLAW_BINARY") {
		return
	}
	model := new(messagesModel)
	r := newRig(t, model)
	node, err := exec.LookPath("node")
	must(t, err)
	r.install("node", node)
	r.install("openclaw", os.Getenv("OPENCLAW_BINARY"))
	for name, text := range map[string]string{
		"openclaw.json":                    fmt.Sprintf(openClawConfig, r.url),
		"workspace/AGENTS.md":              strings.Repeat("Some prose.\n- A small rule.\n\n\n\nNever push on Fridays.\n", 100),
		"workspace/SOUL.md":                strings.Repeat("🚀", 1501) + "\n",
		"workspace/skills/brew/SKILL.md":   "---\nname: brew\ndescription: Tea & \"coffee\"\n---\nBoil.\n",
		"workspace/skills/Steep/SKILL.md":  "---\ndescription: Steep it\n---\nWait.\n",
		"workspace/skills/grinds/SKILL.md": "---\nname: grinds\ndescription: Grind it\n---\nGrind.\n",
	} {
		storetest.Write(t, filepath.Join(r.home, ".openclaw", name), text)
	}
	ask := func(key, prompt, reply string) {
		t.Helper()
		model.say(reply)
		cmd := r.command(filepath.Join(r.path, "openclaw"), "agent", "--local", "--session-key", key, "--message", prompt)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("openclaw agent: %v\n%s", err, out)
		}
	}
	var found struct {
		Hits []struct {
			SessionID string `json:"session_id"`
		}
	}
	sessionOf := func(word string) string {
		t.Helper()
		if r.cairn(&found, "sessions", "search", word); len(found.Hits) != 1 {
			t.Fatalf("%s gives the hits %+v", word, found.Hits)
		}
		return found.Hits[0].SessionID
	}

	const key = "agent:main:ports"
	model.call("write", object{"path": "MEMORY.md", "content": "- The staging port is 5433.\n"})
	ask(key, "Remember the marzipan port.", "Noted.")
	id := sessionOf("marzipan")
	var result any
	if r.cairn(&result, "memory", "why", "5433"); !strings.Contains(fmt.Sprint(result), id) {
		t.Errorf("the entry is not traced to %s: %v", id, result)
	}
	r.cairn(&result, "memory", "patch", "5433", "5434")
	r.cairn(&result, "skills", "disable", "grinds")

	ask("agent:main:other", "Which port?", "That one.")
	var context struct{ Text string }
	r.cairn(&context, "context")
	wire := model.wire()
	if _, files, _ := strings.Cut(context.Text, "# Project Context"); !strings.Contains(files, "5434") || !strings.Contains(wire, files) {
		t.Errorf("the context has\n%s\nbut OpenClaw sent\n%s", files, wire)
	}
	skills, _, _ := strings.Cut(context.Text, "</available_skills>")
	for part := range strings.SplitSeq(skills, "  <skill>") {
		if !strings.Contains(wire, part) {
			t.Errorf("OpenClaw did not send\n%s", part)
		}
	}
	if got, sent := strings.Count(skills, "<skill>"), strings.Count(wire, "<skill>"); got != sent || strings.Contains(wire, "Grind it") {
		t.Errorf("the context lists %d skills, and OpenClaw sent %d:\n%s", got, sent, wire)
	}

	r.await(r.onTerminal(r.command(filepath.Join(r.path, "openclaw"), "gateway", "run")), "ready")
	model.say("Resumed.")
	r.converse(r.command(os.Getenv("CAIRN_BINARY"), "--resume", id, "--exec"), "Noted.", "And the saffron?", "Resumed.")
	if !strings.Contains(model.wire(), "marzipan") || sessionOf("saffron") != id {
		t.Errorf("the conversation did not go on:\n%s", model.wire())
	}

	r.cairn(&result, "mcp", "install", "openclaw")
	if config := storetest.Read(t, filepath.Join(r.home, ".openclaw", "openclaw.json")); !strings.Contains(config, `"--home"`) {
		t.Errorf("cairn is not registered:\n%s", config)
	}
}
