package interop

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store/storetest"
)

// marketplace writes a marketplace of plug-ins in Claude Code's layout, which Codex reads too, and returns its folder.
func (r *rig) marketplace() string {
	r.t.Helper()
	const skill = "---\ndescription: Does it\n---\nSteps.\n"
	dir := filepath.Join(r.home, "market")
	for name, text := range map[string]string{
		".claude-plugin/marketplace.json": `{"name":"shop","owner":{"name":"shop"},"plugins":[{"name":"one","source":"./one"},
			{"name":"several","source":"./several"},{"name":"linked","source":"./linked"}]}`,
		"one/.claude-plugin/plugin.json":     `{"name":"one","skills":"./more"}`,
		"one/more/a/SKILL.md":                skill,
		"several/.claude-plugin/plugin.json": `{"name":"several","version":"1.2.0"}`,
		"several/skills/b/SKILL.md":          skill,
		"several/skills/c/SKILL.md":          skill,
		"several/commands/d.md":              skill,
		"linked/.claude-plugin/plugin.json":  `{"name":"linked"}`,
		"linked/skills/e/SKILL.md":           skill,
	} {
		storetest.Write(r.t, filepath.Join(dir, name), text)
	}
	return dir
}

// installPlugins has an agent add the marketplace and two of its plug-ins, and links the third one's skill into skills.
func (r *rig) installPlugins(program, verb, skills string) {
	r.t.Helper()
	market := r.marketplace()
	for _, args := range [][]string{{"marketplace", "add", market}, {verb, "several@shop"}, {verb, "one@shop"}} {
		if out, err := r.command(program, append([]string{"plugin"}, args...)...).CombinedOutput(); err != nil {
			r.t.Fatalf("plugin %q: %v\n%s", args, err, out)
		}
	}
	skills = filepath.Join(r.home, skills)
	must(r.t, os.MkdirAll(skills, 0o700))
	must(r.t, os.Symlink(filepath.Join(market, "linked", "skills", "e"), filepath.Join(skills, "e")))
}

// wantSkillsSent checks that cairn's list of skills names each of want, and is on the wire to the byte.
func (r *rig) wantSkillsSent(wire string, want ...string) {
	r.t.Helper()
	var context struct{ Blocks []struct{ Name, Text string } }
	r.cairn(&context, "context")
	list := ""
	for _, block := range context.Blocks {
		if block.Name == "skills" {
			list = block.Text
		}
	}
	for _, name := range want {
		if !strings.Contains(list, "\n- "+name+":") || !strings.Contains(wire, list) {
			r.t.Fatalf("want %s in a list that was sent; cairn has\n%s\nand the agent sent\n%s", name, list, wire)
		}
	}
}

func TestCodexListsPlugIns(t *testing.T) {
	if !isolated(t, "CODEX_BINARY") {
		return
	}
	r := newCodexRig(t)
	r.installPlugins(os.Getenv("CODEX_BINARY"), "add", ".agents/skills")
	storetest.Write(t, filepath.Join(r.home, ".codex", "memories", "memory_summary.md"), "By this the model knows a turn.")
	r.ask("Hello.", "Hello.")
	r.wantSkillsSent(r.model.wire(), "one:a", "several:b", "several:source-command-d", "linked:e")
}

func TestClaudeCodeListsPlugIns(t *testing.T) {
	if !isolated(t, "CLAUDE_BINARY") {
		return
	}
	r := newClaudeRig(t)
	r.installPlugins(os.Getenv("CLAUDE_BINARY"), "install", ".claude/skills")
	r.ask("Hello.")
	r.wantSkillsSent(r.model.wire(), "one:a", "several:b", "several:d", "e")
}
