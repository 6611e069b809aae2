package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui/cli"
	mcpserver "cairn/ui/mcp"
)

// TestMain lets the test binary stand in for cairn.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "mcp" {
		os.Exit(cli.Run(context.Background(), "test", os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(storetest.Isolated{M: m}.Run())
}

func TestOfficialClientCallsEveryTool(t *testing.T) {
	if _, err := os.Stat("testdata/client/node_modules"); err != nil {
		t.Skip("run npm ci in testdata/client")
	}
	self, err := os.Executable()
	must(t, err)
	home := storetest.Home(t, nil)
	t.Setenv("PLUR_PATH", t.TempDir())
	out, err := exec.CommandContext(t.Context(), "node", "testdata/client/check.mjs", self, "mcp", "--home", home.Dir).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantContains(t, string(out), "called")
}

func TestCallsAreAnsweredAfterTheInputEnds(t *testing.T) {
	home := storetest.Home(t, nil)
	in := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"memory","arguments":{"action":"add","content":"Likes tea"}}}
`
	var out, errs strings.Builder
	if status := cli.Run(t.Context(), "test", []string{"mcp", "--json", "--home", home.Dir}, strings.NewReader(in), &out, &errs); status != 0 {
		t.Fatalf("status %d: %s", status, &errs)
	}
	for line := range strings.Lines(out.String()) {
		wantContains(t, line, `{"jsonrpc":"2.0"`)
	}
	wantContains(t, out.String(), `"id":2`, "Likes tea")
}

type client struct {
	*mcp.ClientSession
	t *testing.T
}

func connect(t *testing.T, home store.Home) client {
	t.Helper()
	db := sessions.Open(home)
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- mcpserver.Serve(t.Context(), memory.New(home), db, mcpserver.Options{}, serverIn, serverOut)
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	must(t, err)
	t.Cleanup(func() {
		_ = session.Close() // the server may have gone first
		must(t, <-done)
		must(t, db.Close())
	})
	return client{session, t}
}

// call returns a tool's reply, which must be JSON within the bound and hold each of want.
func (c client) call(tool string, arguments any, want ...string) string {
	c.t.Helper()
	if text, ok := arguments.(string); ok {
		arguments = json.RawMessage(text)
	}
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	must(c.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if len(text) > 48_000 || decode[struct{ Success bool }](c.t, text).Success == result.IsError {
		c.t.Fatalf("%s gave %d bytes with isError %t: %.500s", tool, len(text), result.IsError, text)
	}
	wantContains(c.t, text, want...)
	return text
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &v))
	return v
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContains(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, w := range want {
		if !strings.Contains(text, w) {
			t.Errorf("%q is not in %.900s", w, text)
		}
	}
}

func wantAbsent(t *testing.T, text, unwanted string) {
	t.Helper()
	if strings.Contains(text, unwanted) {
		t.Errorf("%q is in %.900s", unwanted, text)
	}
}

func TestABadLineIsAnsweredAndTheServerGoesOn(t *testing.T) {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for line, want := range map[string]string{
		"hello":                       `"code":-32700`,
		`{"jsonrpc":"2.0","id":`:      `"code":-32700`,
		ping + ping:                   `"code":-32700`,
		"42":                          `"code":-32600`,
		"[]":                          `"code":-32600`,
		"[" + ping + "," + ping + "]": `"code":-32600`,
		`{"id":7,"method":"ping"}`:    `"id":7`,
		"\ufeff" + ping + " \r\n":     `"id":1,"result"`,
	} {
		in := strings.NewReader(line + "\n" + `{"jsonrpc":"2.0","id":2,"method":"ping"}`)
		var out, errs strings.Builder
		if status := cli.Run(t.Context(), "test", []string{"mcp", "--home", t.TempDir()}, in, &out, &errs); status != 0 {
			t.Errorf("after %q, status %d: %s", line, status, &errs)
		}
		wantContains(t, out.String(), want, `"id":2,"result"`)
	}
}

func TestAnOversizedFilePushesNothingOutOfTheInstructions(t *testing.T) {
	c := connect(t, storetest.Home(t, map[string]string{
		"memories/MEMORY.md": "Uses vim. " + strings.Repeat("北京 ", 20_000),
		"memories/USER.md":   "Likes tea",
	}))
	text := c.InitializeResult().Instructions
	if len(text) > 48_000 {
		t.Errorf("the instructions are %d bytes", len(text))
	}
	wantContains(t, text, "Uses vim.", "too long to send whole", "Likes tea", "session_search")
}

func TestSkillViewEchoesMetadata(t *testing.T) {
	c := connect(t, storetest.Home(t, map[string]string{
		"skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships\ncompatibility: Needs git\n" +
			"metadata:\n  beta: true\n  hermes:\n    related_skills: [plan, review]\n---\nShip it.\n",
		"skills/loop/SKILL.md": "---\nname: loop\ndescription: Loops\nmetadata: &m\n  a: *m\n---\nGo round.\n",
	}))
	c.call("skill_view", map[string]any{"name": "ship"},
		`"related_skills":["plan","review"]`, `"metadata":{"beta":true,"hermes":{`, `"compatibility":"Needs git"`)
	c.call("skill_view", map[string]any{"name": "loop"}, `"related_skills":[]`, "Go round.")
}
