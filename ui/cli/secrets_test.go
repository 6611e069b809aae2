package cli_test

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/honcho/honchotest"
	"cairn/store/model/modeltest"
	"cairn/store/storetest"
	"cairn/ui/cli"
)

// secretFixture is a home with secrets in every field.
type secretFixture struct {
	*testing.T
	random  *rand.Rand
	home    store.Home
	secrets []string
	cores   []string // the random part of each secret, which no encoding changes
}

func (p *secretFixture) core() string {
	const alphabet = "abcdefghijkmnpqrstuvwzABCDEFGHJKLMNPQRSTUVWZ"
	var core []byte
	for range 6 {
		core = append(core, alphabet[p.random.IntN(22)], alphabet[22+p.random.IntN(22)], alphabet[p.random.IntN(44)], byte('0'+p.random.IntN(10)))
	}
	p.cores = append(p.cores, string(core))
	return string(core)
}

// text returns one line that holds a secret in some disguise, at a place where a cut may fall.
func (p *secretFixture) text(subject string) string {
	secret := p.secrets[p.random.IntN(len(p.secrets))]
	switch p.random.IntN(5) {
	case 0:
		secret = "\x1b[32m" + secret + "\x1b[0m"
	case 1:
		secret = "https://example.com/?next=" + url.QueryEscape(secret)
	case 2:
		secret = marshal(map[string]string{"out": "\n" + secret})
	}
	return fmt.Sprintf("%s deploy %swith %s today", subject, strings.Repeat("very ", p.random.IntN(1+p.random.IntN(40))), secret)
}

func marshal(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// run runs a command that must succeed, and returns all that it printed.
func (p *secretFixture) run(stdin string, args ...string) string {
	p.Helper()
	var out, errs bytes.Buffer
	if cli.Run(p.Context(), "test", append([]string{"--yes", "--home", p.home.Dir}, args...), strings.NewReader(stdin), &out, &errs) != 0 {
		p.Errorf("%q failed: %s%s", args, &out, &errs)
	}
	return out.String() + errs.String()
}

// check fails if text holds a recognisable part of a secret, or no sign that one was there.
func (p *secretFixture) check(what, text string) {
	p.Helper()
	const telling = 8
	for _, core := range p.cores {
		for i := range len(core) - telling + 1 {
			if at := strings.Index(text, core[i:i+telling]); at >= 0 {
				p.Errorf("%s holds a secret: %q", what, text[max(0, at-80):min(len(text), at+60)])
				return
			}
		}
	}
	if !strings.Contains(strings.ToLower(text), "deploy") {
		p.Errorf("%s holds none of the planted text: %.300q", what, text)
	}
}

// plant fills the home, and returns the id of a conversation that has not ended.
func (p *secretFixture) plant() string {
	password, refresh, inURL, key := p.core()+`"/&é`, p.core(), p.core(), p.core()
	p.secrets = []string{password, refresh, inURL, key, "ghp_" + p.core(), "fw_" + p.core(), "密码：" + p.core()}
	for name, content := range map[string]string{
		".env":                   fmt.Sprintf("MYSQL_PWD='%s'\nDATABASE_URL=postgres://app:%s@db/x\n", password, inURL),
		"auth.json":              marshal(map[string]any{"providers": map[string]any{"a": map[string]string{"refresh_token": refresh}}}),
		"config.yaml":            "memory:\n  provider: honcho\nmodel:\n  api_key: " + key + "\n",
		"SOUL.md":                p.text("You") + "\n",
		"memories/MEMORY.md":     p.text("We") + "\n§\n" + p.text("They") + "\n§\nDeploys are on Mondays\n§\nDeploys need a review",
		"memories/USER.md":       p.text("Likes to"),
		"memories/SCRATCHPAD.md": "- [ ] " + p.text("Soon") + "\n",
		"skills/ship/SKILL.md":   "---\nname: ship\ndescription: " + marshal(p.text("To")) + "\n---\n" + p.text("First") + "\n",
		"skills/ship/notes.md":   p.text("Then") + "\n",
	} {
		storetest.Write(p, p.home.Path(name), content)
	}
	p.run("", "engrams", "learn", "Never deploy on a Friday")
	p.run("", "engrams", "learn", "Placeholder") // cairn refuses a secret here, but PLUR may store one
	engrams := filepath.Join(os.Getenv("HOME"), ".plur", "engrams.yaml")
	storetest.Write(p, engrams, strings.Replace(storetest.Read(p, engrams), "Placeholder", marshal(p.text("Always")), 1))
	var id string
	for _, title := range []string{"", "deploy " + p.secrets[p.random.IntN(len(p.secrets))]} {
		id = strings.Fields(p.run("", "sessions", "new", cmp.Or(title, "--source=cli"), "--system-prompt", p.text("System")))[0]
		call := func(id, name string, arguments any) map[string]any {
			return map[string]any{"id": id, "type": "function", "function": map[string]string{"name": name, "arguments": marshal(arguments)}}
		}
		var lines []string
		for _, m := range []map[string]any{
			{"role": "user", "content": p.text("Remember that I") + ". Remember that I deploy from the main branch."},
			{"role": "assistant", "content": p.text("I will"), "reasoning": p.text("Must"), "tool_calls": []any{
				call("a", "terminal", map[string]string{"command": p.text("make")}),
				call("b", "memory", map[string]string{"action": "add", "target": "memory", "content": p.text("Agents")}),
			}},
			{"role": "tool", "tool_call_id": "a", "tool_name": "terminal", "content": marshal(map[string]string{"output": p.text("Did")})},
			{"role": "tool", "tool_call_id": "b", "tool_name": "memory", "content": `{"success": true}`},
			{"role": "assistant", "content": p.text("Finished the")},
		} {
			lines = append(lines, marshal(m))
		}
		p.run(strings.Join(lines, "\n"), "sessions", "append", id)
	}
	return id
}

// mcp makes each request of one server, and checks each reply.
func (p *secretFixture) mcp(requests ...string) {
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	go func() {
		cli.Run(p.Context(), "test", []string{"--home", p.home.Dir, "mcp"}, in, out, io.Discard)
		_ = out.Close()
	}()
	replies := bufio.NewReader(fromServer)
	for id, request := range requests {
		method, params, _ := strings.Cut(request, " ")
		if !strings.Contains(method, "/") && method != "initialize" {
			method, params = "tools/call", fmt.Sprintf(`{"name": %q, "arguments": %s}`, method, params)
		}
		fmt.Fprintf(toServer, `{"jsonrpc": "2.0", "id": %d, "method": %q, "params": %s}`+"\n", id+1, method, params)
		reply, err := "", error(nil)
		for err == nil && !strings.Contains(reply, `"id":`) { // a notification has none
			reply, err = replies.ReadString('\n')
		}
		p.check("MCP's "+request, reply)
	}
	_ = toServer.Close()
	_, _ = io.Copy(io.Discard, replies)
}

func (p *secretFixture) unpacked(archive string) string {
	zipped, err := gzip.NewReader(strings.NewReader(storetest.Read(p, archive)))
	if err != nil {
		p.Fatal(err)
	}
	var all strings.Builder
	for files := tar.NewReader(zipped); ; {
		header, err := files.Next()
		if err != nil {
			return all.String()
		}
		all.WriteString(header.Name)
		_, _ = io.Copy(&all, files)
	}
}

func TestNoPlantedSecretLeaves(t *testing.T) {
	skipIfShort(t)
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			for _, name := range []string{"HERMES_HOME", "PLUR_PATH", "HONCHO_API_KEY", "HONCHO_BASE_URL"} {
				t.Setenv(name, "")
			}
			honcho, model := honchotest.Start(t), modeltest.Start(t, modeltest.Says("Deploys"))
			p := &secretFixture{T: t, random: rand.New(rand.NewPCG(seed, 12)), home: storetest.Home(t, honcho.Files())}
			model.Use(t, p.home)
			id, dir := p.plant(), t.TempDir()

			p.run("", "sessions", "end", id)
			logs, _ := filepath.Glob(p.home.Path("memories", "daily", "*.md"))
			if len(logs) != 1 {
				t.Fatalf("the daily logs are %q", logs)
			}
			p.check("the daily log", storetest.Read(t, logs[0]))
			storetest.Write(t, logs[0], storetest.Read(t, logs[0])+"\n"+p.text("By hand")+"\n")

			p.mcp(`initialize {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}`,
				`memory {"action": "read", "target": "memory"}`, `memory {"action": "add", "target": "user", "content": "Likes a quiet deploy"}`,
				`scratchpad {"action": "list"}`, `daily_log {}`, `memory_search {"query": "deploy"}`, `memory_search {"query": "today"}`,
				`session_search {}`, `session_search {"query": "deploy"}`, `session_search {"query": "today"}`,
				`session_search {"session_id": "`+id+`"}`, `skills_list {}`, `skill_view {"name": "ship"}`,
				`skill_view {"name": "ship", "file_path": "notes.md"}`, `engram_recall {"query": "deploy"}`,
				`memory_context {}`, `prompts/list {}`, `prompts/get {"name": "ship"}`)

			for _, name := range []string{"all.jsonl", "all.md"} {
				p.run("", "sessions", "export", filepath.Join(dir, name))
				p.check(name, storetest.Read(t, filepath.Join(dir, name)))
			}
			p.run("", "profile", "export", filepath.Join(dir, "all.tar.gz"))
			p.check("the profile archive", p.unpacked(filepath.Join(dir, "all.tar.gz")))

			p.check("why", p.run("", "memory", "why", "We deploy")+p.run("", "memory", "why", "We deploy", "--json"))
			p.run("", "memory", "remove", "We deploy")
			p.check("history", p.run("", "memory", "history")+p.run("", "memory", "history", "--json"))
			p.check("the suggested facts", p.run("", "memory", "suggest", "--model", "--json"))

			p.run("", "memory", "tidy", "--model")
			p.run("", "sessions", "search", "deploy", "--summarize")
			p.check("what the model was sent", fmt.Sprint(model.Requests()))
			p.run("", "honcho", "push", "--all")
			p.run("", "honcho", "ask", p.text("Why"))
			p.check("what Honcho was sent", fmt.Sprint(honcho.Requests()))

			// What was masked on its way out is still whole where it is kept.
			before := storetest.Read(t, p.home.Path("memories", "MEMORY.md"))
			p.run("", "memory", "restore", "--force", "--entry", "We deploy")
			if after := storetest.Read(t, p.home.Path("memories", "MEMORY.md")); after == before || strings.Contains(after, "REDACTED") {
				t.Errorf("memory is now %q", after)
			}
		})
	}
}

func TestAHostInferredFromAKeyIsConfirmedOnce(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	modeltest.Isolate(t)
	model := modeltest.Start(t)
	home := storetest.Home(t, map[string]string{
		"config.yaml": "model: m", ".env": "OPENROUTER_API_KEY=made-up\nOPENROUTER_BASE_URL=" + model.URL, "memories/MEMORY.md": "Tea\n§\nGo",
	})
	for i, step := range []struct {
		flag  string
		sends bool
	}{{"--json", false}, {"--yes", true}, {"--json", true}} {
		var out bytes.Buffer
		before := len(model.Requests())
		cli.Run(t.Context(), "test", []string{"--home", home.Dir, "memory", "tidy", "--model", step.flag}, strings.NewReader(""), &out, &out)
		if sent := len(model.Requests()) > before; sent != step.sends || !strings.Contains(out.String(), model.Host) {
			t.Errorf("step %d: sent is %v, after %s", i, sent, &out)
		}
	}
}
