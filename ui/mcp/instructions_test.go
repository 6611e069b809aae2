package mcp_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/store/storetest"
	"cairn/ui/cli"
)

func TestTheStartOfTheInstructionsIsEnough(t *testing.T) {
	profile := strings.Repeat("Likes tea. ", 124) + "Lives here." // the default limit, 1,375 characters
	home := storetest.Home(t, map[string]string{
		"SOUL.md": "Be brief.", "memories/USER.md": profile, "memories/MEMORY.md": strings.Repeat("北京 ", 9000) + "Uses vim.",
		"memories/SCRATCHPAD.md": "- [ ] oil the bicycle\n", "skills/ship/SKILL.md": skill("ship", "Ship it."),
	})
	c := connect(t, home)
	text := []rune(c.InitializeResult().Instructions)
	wantContains(t, string(text[:2048]), profile, "memory_context", "session_search", "skill_view", "skill_manage")
	wantContains(t, string(text[2048:]), "oil the bicycle", "End of cairn's memory.")

	storetest.Write(t, home.Path("memories/USER.md"), "Likes coffee")
	type page struct {
		Content string
		Next    int `json:"next_offset"`
	}
	first := decode[page](t, c.call("memory_context", `{}`))
	second := decode[page](t, c.call("memory_context", object{"offset": first.Next}))
	if first.Next == 0 || second.Next != 0 {
		t.Errorf("want two pages, got the offsets %d and %d", first.Next, second.Next)
	}
	wantContains(t, first.Content+second.Content, "Likes coffee", "Uses vim.", "oil the bicycle", "Be brief.", "ship")
}

func TestAnnotationsSayWhatEachToolCanDo(t *testing.T) {
	for tool, err := range connect(t, storetest.Home(t, nil)).Tools(t.Context(), nil) {
		must(t, err)
		a := tool.Annotations
		reads := slices.Contains([]string{"memory_context", "memory_search", "session_search", "skill_view", "skills_list"}, tool.Name)
		removes := slices.Contains([]string{"memory", "scratchpad", "skill_manage"}, tool.Name)
		if a.ReadOnlyHint != reads || *a.OpenWorldHint || *a.DestructiveHint != removes {
			t.Errorf("%s: read-only %t, open world %t, destructive %t", tool.Name, a.ReadOnlyHint, *a.OpenWorldHint, *a.DestructiveHint)
		}
	}
}

func TestRepliesMayNotBeCachedForOthers(t *testing.T) {
	const meta = `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`
	for _, method := range []string{"server/discover", "prompts/list", "tools/list"} {
		in := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + meta + "}\n")
		var out strings.Builder
		cli.Run(t.Context(), "test", []string{"mcp", "--home", t.TempDir()}, in, &out, &out)
		wantContains(t, out.String(), `"cacheScope":"private"`)
	}
}
