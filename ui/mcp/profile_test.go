package mcp_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/storetest"
)

func TestAWriteLandsInTheAgentsProfileOrIsRefused(t *testing.T) {
	const root, work = ".hermes", ".hermes/profiles/work"
	for _, c := range []struct {
		name, client string
		under        string // the home whose log is standard error, as Hermes has it
		flags        string
		active       string
		config       string
		lands, says  string
	}{
		{name: "a named profile", under: work, lands: work},
		{name: "the default profile, while another is active", under: root, active: "work", lands: root},
		{name: "a home elsewhere", under: "data", lands: "data"},
		{name: "flags that agree", under: work, flags: "-p work", lands: work},
		{name: "a folder that all profiles share", under: work, flags: "--home shared", lands: "shared"},
		{name: "a cloned -p", under: work, flags: "-p default", says: "hermes -p work mcp add cairn --command cairn --args mcp"},
		{name: "a cloned --home", under: work, flags: "--home .hermes", says: `you run under \"work\"`},
		{name: "one gateway for all profiles", under: root, config: "gateway:\n  multiplex_profiles: true\n", says: "multiplex_profiles"},
		{name: "no sign of the profile", says: "--args mcp --profile NAME"},
		{name: "no sign, but a flag", flags: "-p work", lands: work},
		{name: "another agent", client: "claude-code", active: "work", lands: work},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.under == "data" && runtime.GOOS != "linux" {
				t.Skip("only Linux names the file behind standard error")
			}
			user := storetest.Home(t, map[string]string{
				root + "/active_profile": c.active, root + "/config.yaml": c.config, root + "/logs/mcp-stderr.log": "",
				work + "/logs/mcp-stderr.log": "", "data/logs/mcp-stderr.log": "", "shared/.keep": "",
			})
			self, err := os.Executable()
			must(t, err)
			cmd := exec.CommandContext(t.Context(), self, strings.Fields("mcp "+c.flags)...)
			cmd.Dir, cmd.Env = user.Dir, []string{"HOME=" + user.Dir}
			if c.under != "" {
				log, err := os.OpenFile(user.Path(c.under, "logs/mcp-stderr.log"), os.O_WRONLY|os.O_APPEND, 0)
				must(t, err)
				defer log.Close()
				cmd.Stderr = log
			}
			cmd.Stdin = strings.NewReader(fmt.Sprintf(
				`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","clientInfo":{"name":%q}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"memory","arguments":{"action":"add","content":"Likes tea"}}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"skills_list"}}
`, cmp.Or(c.client, "mcp")))
			out, err := cmd.Output()
			must(t, err)
			answers := strings.ReplaceAll(string(out), `\\\"`, `\"`)
			if n := strings.Count(answers, c.says); c.says != "" && n != 3 {
				t.Errorf("%d of the instructions, the write and the read say %q:\n%s", n, c.says, out)
			}
			for _, dir := range []string{root, work, "data", "shared"} {
				records, _, err := storetest.Recognized(store.Home{Dir: user.Path(dir)}).Journal("memory")
				must(t, err)
				if written := len(records) > 0; written != (dir == c.lands) {
					t.Errorf("%s written: %t\n%s", dir, written, out)
				} else if written && c.under+c.client != "" && records[len(records)-1].Client != cmp.Or(c.client, "hermes") {
					t.Errorf("the write is recorded as that of %q", records[len(records)-1].Client)
				}
			}
		})
	}
}
