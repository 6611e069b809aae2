package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/storetest"
	"cairn/ui/internal/app"
	"cairn/ui/internal/demo"
	"cairn/ui/internal/output"
)

// everyCommand is run in order on a home that is not Hermes's. Each line begins with what must happen: "read" succeeds
// and changes nothing, "write" succeeds, and anything else is the code of an error that changes nothing. "skip" needs a
// server. A _ stands for a space in an argument, ID for a conversation, and OUT for a folder outside the user's.
const everyCommand = `
read agents
read context
read context --query cents --budget 2000
read context --diff ID
read doctor
read insights --days 36500
read search cents
read search --mode deep cents
read memory_search --query cents
read --resume ID
read --continue
read --resume ID --refresh
read mcp
unavailable mcp install codex
read profile list
unsupported profile export OUT/home.tar.gz
unsupported profile import OUT/sample.tar.gz --name copy

read sessions list
read sessions search cents
read sessions show ID
read sessions stats
read sessions export OUT/all.jsonl
unsupported sessions import OUT/sample.jsonl
unsupported sessions rename ID Other
unsupported sessions title --auto
unsupported sessions delete ID
unsupported sessions prune
unsupported sessions trash
unsupported sessions restore ID
unsupported sessions shrink
unsupported sessions new
unsupported sessions append ID
unsupported sessions end ID
unsupported sessions rollover ID
unsupported sessions route --platform telegram --chat-type dm --chat 1

read memory list
read memory read
read memory search --query cents
read memory check
read memory history
read memory suggest
read memory tidy
read memory pending
read memory-log
read changes
not_found memory pending approve 1
not_found memory pending reject 1
not_found changes approve 1
not_found changes revert 1
write changes seen
write memory add Lunch_is_at_noon --force
read memory why Lunch
write memory replace Lunch Lunch_is_at_one --force
write memory patch at_one at_two --force
write memory write --content Tea_is_at_four --force
write memory apply OUT/batch.json --force
write memory remove Tea_is
write memory undo
write memory redo
write memory restore --entry Tea_is --force
write memory move Tea_is --to GLOBAL
write memory purge Lunch_is_at_two
write memory repair
write memory split
unavailable memory edit
unsupported memory backfill
unsupported scratchpad add Call_back
unsupported scratchpad list
unsupported scratchpad done Call
unsupported scratchpad undo Call
unsupported scratchpad clear_done

read skills list
read skills view release-notes
unsupported skills invoke /release-notes
read skills audit
read skills unused
read skills suggest
read skills history release-notes
unsupported skills archived
read skills quarantine
read skills tap list
read skills inspect OUT/brew
write skills create steep --description Steep_tea
write skills patch steep --old Steep_tea --new Steep_leaves
write skills undo
write skills redo
write skills edit steep --file OUT/steep.md
write skills fix steep
unsupported skills setup steep
write skills disable steep
write skills enable steep
unsupported skills pin steep
unsupported skills unpin steep
unsupported skills archive steep
unsupported skills restore steep
write skills delete steep
write skills install OUT/brew
read skills check brew
write skills update brew
write skills uninstall brew
not_found skills quarantine release brew
not_found skills quarantine remove brew
not_found skills tap remove some/one
skip skills tap add
skip skills browse
skip skills search
unsupported skills publish steep
write doctor --fix

write engrams learn Use_pnpm,_never_npm.
read engrams list
write engrams recall pnpm
write engrams capture Fixed_the_checkout. --agent someone
read engrams episodes
write engrams undo
write engrams redo
not_found engrams correct ENG-1 Use_yarn.
not_found engrams feedback ENG-1 positive
not_found engrams forget ENG-1
skip engrams sync
unsupported honcho status
unsupported honcho card
unsupported honcho ask Why?
unsupported honcho conclusions list
unsupported honcho conclusions search tea
unsupported honcho conclusions add Tea
unsupported honcho forget 1
unsupported honcho push ID
unsupported honcho setup
`

func TestEveryCommandIsInTheTable(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		name := strings.TrimPrefix(cmd.CommandPath(), "cairn ")
		if name == "completion" || name == "help" {
			return
		}
		if !cmd.HasSubCommands() && !regexp.MustCompile(`(?m)^\w+ `+name+`( |$)`).MatchString(everyCommand) {
			t.Errorf("everyCommand lacks %s", name)
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRoot(new(app.App), &output.Printer{Out: io.Discard, Err: io.Discard}, "").cmd)
}

func TestTheHelpSaysWhichCommandsSomeAgentsLack(t *testing.T) {
	root := newRoot(new(app.App), &output.Printer{Out: io.Discard, Err: io.Discard}, "").cmd
	for line := range strings.Lines(strings.ReplaceAll(strings.TrimSpace(everyCommand), "\n\n", "\n")) {
		words := strings.Fields(line)
		cmd, _, err := root.Find(words[1:])
		if err != nil {
			t.Fatal(err)
		}
		says := false
		for ; cmd != nil; cmd = cmd.Parent() {
			says = says || strings.Contains(cmd.Long, "Not for Claude Code, Codex")
		}
		if says != (words[0] == "unsupported") {
			t.Errorf("%s: the help says that some agents lack it: %t", strings.TrimSpace(line), says)
		}
	}
}

func TestEveryCommandWorksOrNamesTheAgentThatLacksIt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Run("sample", func(t *testing.T) {
		user := storetest.Isolate(t)
		if err := demo.BuildClaude(user, time.Now()); err != nil {
			t.Fatal(err)
		}
		runEveryCommand(t, user, filepath.Join(user, "code", "homelab"), "claude", "~/.claude/CLAUDE.md")
	})
	for _, c := range []struct{ fixture, id, global string }{
		{"claude-code", "claude", "~/.claude/CLAUDE.md"},
		{"codex", "codex", "AGENTS.md"},
		{"openclaw", "openclaw", "AGENTS.md"},
	} {
		t.Run(c.id, func(t *testing.T) {
			recorded := storetest.AgentFixture(t, c.fixture)
			runEveryCommand(t, recorded.User, recorded.NextSession[0].Cwd, c.id, c.global)
		})
	}
}

var (
	// ofHermes matches what belongs to Hermes alone, in a message or a path. cairn's own settings are in a config.yaml too.
	ofHermes = regexp.MustCompile(`(?i)\bhermes\b|state\.db|SOUL\.md|(\.claude|\.codex)/(config\.yaml|\.env|cairn\b|profiles|pending|honcho)`)
	// agentsOwn matches the files that cairn must never change.
	agentsOwn = regexp.MustCompile(`\.jsonl(\.zst)?$|\.sqlite|auth\.json|credentials`)
)

// runEveryCommand runs [everyCommand] in project, on the only agent in user. global names a second memory file.
func runEveryCommand(t *testing.T, user, project, id, global string) {
	t.Helper()
	const credential = "made-up-credential-0123456789"
	agent, out := app.AgentByID(id), t.TempDir()
	for _, name := range []string{"auth.json", ".credentials.json"} {
		storetest.Write(t, filepath.Join(user, "."+id, name), `{"note": "`+credential+`"}`)
	}
	storetest.Write(t, filepath.Join(out, "batch.json"), `{"action": "add", "content": "Dinner is late"}`)
	storetest.Write(t, filepath.Join(out, "steep.md"), "---\nname: steep\ndescription: Steep it\n---\nWait.\n")
	storetest.Write(t, filepath.Join(out, "brew", "SKILL.md"),
		"---\nname: brew\ndescription: Brew it\n---\nBoil.\n")
	for _, name := range []string{"PATH", "VISUAL", "EDITOR", "HONCHO_API_KEY", "HONCHO_BASE_URL"} {
		t.Setenv(name, "")
	}
	t.Chdir(project)
	storetest.Write(t, filepath.Join(out, "sample.jsonl"), `{"id": "a", "source": "cli", "started_at": 1, "messages": []}`)
	listed := runForJSON(t, "", "sessions", "list")["sessions"].([]any)
	fill := strings.NewReplacer("ID", listed[0].(map[string]any)["id"].(string), "OUT", out, "GLOBAL", global,
		"memory_search", "memory_search", "clear_done", "clear_done", "_", " ")

	files := func() map[string]string { // all but cairn's cache and its own state
		sums := storetest.Digest(t, user)
		maps.DeleteFunc(sums, func(name, _ string) bool {
			return strings.HasPrefix(name, ".cache/") || strings.HasPrefix(name, ".local/state/")
		})
		return sums
	}
	first := files()
	before := first
	for line := range strings.Lines(everyCommand) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "skip" {
			continue
		}
		want, args := words[0], words[1:]
		for i := range args {
			args[i] = fill.Replace(args[i])
		}
		var printed bytes.Buffer
		stdin := map[string]string{"sessions": `{"role": "user", "content": "Hi"}`}[args[0]]
		Run(t.Context(), "", slices.Concat(args, []string{"--json", "--yes"}), strings.NewReader(stdin), &printed, io.Discard)
		var result struct{ Error store.Error }
		_ = json.Unmarshal(printed.Bytes(), &result) // mcp prints nothing
		failure, text := result.Error, strings.ReplaceAll(printed.String(), "hidden_by_hermes", "")
		if id == "openclaw" { // which has a file of this name too
			text = strings.ReplaceAll(text, "SOUL.md", "")
		}
		switch code := string(failure.Code); {
		case code != want && (code != "" || want != "read" && want != "write"):
			t.Errorf("%s: got %.400s", strings.TrimSpace(line), text)
		case failure.Code == store.Unsupported && !strings.Contains(failure.Message, agent.Name()):
			t.Errorf("%s: %q does not name the agent", strings.TrimSpace(line), failure.Message)
		case strings.Contains(text, credential), ofHermes.MatchString(text) && args[0] != "agents":
			t.Errorf("%s: printed %q in %.400s", strings.TrimSpace(line), ofHermes.FindString(text), text)
		}
		after := files()
		if diff := cmp.Diff(before, after); diff != "" && want != "write" {
			t.Errorf("%s: changed files:\n%s", strings.TrimSpace(line), diff)
		}
		for name, sum := range after {
			if sum != before[name] && (ofHermes.MatchString(name) || agentsOwn.MatchString(name) && first[name] != "") {
				t.Errorf("%s: wrote %s", strings.TrimSpace(line), name)
			}
		}
		before = after
	}
	if _, err := os.Stat(filepath.Join(user, ".hermes")); err == nil {
		t.Error("a home was made for Hermes")
	}
}
