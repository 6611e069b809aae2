package interop

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store/agent/claude"
	"cairn/store/storetest"
)

// claudeRig is a rig whose Claude Code talks to model.
type claudeRig struct {
	*rig
	model *messagesModel
}

func newClaudeRig(t *testing.T) *claudeRig {
	t.Helper()
	model := &messagesModel{}
	r := &claudeRig{newRig(t, model), model}
	r.install("claude", os.Getenv("CLAUDE_BINARY"))
	r.env = []string{
		"ANTHROPIC_BASE_URL=" + r.url, "ANTHROPIC_API_KEY=made-up", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1",
	}
	must(t, os.Mkdir(filepath.Join(r.home, ".claude"), 0o700))
	return r
}

// ask runs Claude Code for one turn, and returns the session.
func (r *claudeRig) ask(text string, args ...string) string {
	r.t.Helper()
	r.model.say("Noted.")
	out, err := r.command(os.Getenv("CLAUDE_BINARY"), append([]string{"-p", text, "--output-format", "json"}, args...)...).Output()
	var result struct {
		Session string `json:"session_id"`
	}
	if err != nil || json.Unmarshal(out, &result) != nil {
		r.t.Fatalf("claude: %v\n%s", err, out)
	}
	return result.Session
}

// wantContextOnWire checks that a new session gets cairn's context, to the byte, and no other file. It returns the context.
func (r *claudeRig) wantContextOnWire() string {
	r.t.Helper()
	var context struct{ Text string }
	r.cairn(&context, "--agent", "claude", "context")
	r.ask("Hello.")
	wire := r.model.wire()
	if !strings.Contains(wire, context.Text) || strings.Count(wire, "\nContents of ") != strings.Count(context.Text, "\nContents of ") {
		first, last := strings.Index(wire, "\nContents of "), strings.Index(wire, "As you answer")
		r.t.Errorf("cairn has:\n%s\n\nClaude Code sent:\n%s", context.Text, wire[max(first, 0):max(first, last, 0)])
	}
	return context.Text
}

func TestClaudeCodeSavesAndResumes(t *testing.T) {
	if !isolated(t, "CLAUDE_BINARY") {
		return
	}
	r := newClaudeRig(t)
	storetest.Write(t, filepath.Join(r.project, "CLAUDE.md"), "Never touch production on Fridays.\n")
	index := filepath.Join(r.home, ".claude", "projects", claude.Slug(r.project), "memory", "MEMORY.md")
	r.model.call("Write", object{"file_path": index, "content": "- " + saved + "\n"})
	session := r.ask("Remember the quokka port.")
	fork := r.ask("Try another way.", "--resume", session, "--fork-session")

	var found struct {
		Hits []struct {
			Session string `json:"session_id"`
		}
	}
	if r.cairn(&found, "sessions", "search", "quokka", "--all"); len(found.Hits) != 1 || found.Hits[0].Session != session {
		t.Errorf("want one hit, in %s and not in its fork %s; got %v", session, fork, found.Hits)
	}
	var why struct {
		Origins []struct {
			Session string `json:"session_id"`
			Said    string
		}
	}
	if r.cairn(&why, "memory", "why", "5433"); len(why.Origins) != 1 || why.Origins[0].Session != session ||
		why.Origins[0].Said != "Remember the quokka port." {
		t.Errorf("the entry is traced to %v, want %s", why.Origins, session)
	}

	r.cairn(new(any), "memory", "patch", "5433", "5434")
	if context := r.wantContextOnWire(); !strings.Contains(context, corrected) || strings.Contains(r.model.wire(), saved) {
		t.Errorf("the edit is not on the wire:\n%s", context)
	}

	// With no terminal, Claude Code takes its prompt from the standard input.
	r.model.call("Bash", object{"command": "pwd"})
	r.model.say("Here.")
	resume := r.command(os.Getenv("CAIRN_BINARY"), "--resume", session, "--exec")
	resume.Dir, resume.Stdin = r.home, strings.NewReader("Where are we?")
	if out, err := resume.CombinedOutput(); err != nil {
		t.Fatalf("resuming: %v\n%s", err, out)
	}
	for _, text := range []string{"Remember the quokka port.", "Where are we?", corrected, "\n\n" + r.project} {
		if !strings.Contains(r.model.wire(), text) {
			t.Errorf("the resumed session was not sent %q", text)
		}
	}
	var recap struct{ Prompts int }
	if r.cairn(&recap, "--resume", session); recap.Prompts != 2 {
		t.Errorf("after resuming there are %d prompts, want 2", recap.Prompts)
	}
	for id, want := range map[string]int{session: 0, fork: 1} { // only the one that was resumed has been sent the edit
		var context struct{ Diff struct{ Changes []any } }
		if r.cairn(&context, "context", "--diff", id); len(context.Diff.Changes) != want {
			t.Errorf("since %s: got the changes %v, want %d", id, context.Diff.Changes, want)
		}
	}
}

// awkwardHomes are users' folders, in which Claude Code starts in start. $HOME stands for the folder, $MEMORY for the
// MEMORY.md of the project p, and "-> " begins a link.
var awkwardHomes = []struct {
	name, start string
	files       map[string]string
}{
	{"imports", "p", map[string]string{
		".claude/CLAUDE.md": "-> ../dot/c.md", "dot/c.md": "@d.md @~/out.md @x.png @bare", "dot/d.md": "D", "dot/x.png": "X", "dot/bare": "B",
		"p/CLAUDE.md": "@h1.md, (@no.md) `x @no.md` a@no.md @../out2.md @link.md @empty.md @CLAUDE.md @a\\ b.md#part @gone.md\n\n" +
			"```\n@no.md\n```\n\n    @no.md\n\n- **@bold.md** `x @span.md y` @under_score_d.md\n\n> @$HOME/p/abs.md\n\n<div>\n@no.md\n</div>\n",
		"p/h1.md": "@h2.md", "p/h2.md": "@h3.md", "p/h3.md": "@h4.md", "p/h4.md": "@h5.md", "p/h5.md": "Fifth", "p/no.md": "No",
		"out.md": "Out", "out2.md": "Out", "p/link.md": "-> ../out2.md", "p/empty.md": " \n", "p/a b.md": "AB", "p/bold.md": "B",
		"p/span.md": "S", "p/under_score_d.md": "U", "p/abs.md": "A", "p/AGENTS.md": "No",
	}},
	{
		"text",
		"p",
		map[string]string{
			"p/CLAUDE.md": "---\na: b\n---\n\n# A\r\n\r\n<!-- gone -->\r\nb\n<!-- two\n\nlines @no.md -->\n\n\n" +
				"c <!-- stays -->\n<!-- a --> tail\n\n" +
				"```\n<!-- fence -->\n```\n\n- item\n  <!-- stays -->\n\nd\n\n  <!-- e -->  \n \n<!-- never closed\n",
			"p/no.md":             "No",
			"p/.claude/CLAUDE.md": "\ufeff---\na: b---c\n---\nx\r\ny\rz caf\xe9",
			"p/CLAUDE.local.md":   "\n---\na: b\n---\n\tx  \n",
			"$MEMORY":             "---\na: b\n---\n<!-- c -->\n> > a\n>b\n\n<system-reminder>x</ System_Reminder> <system-reminders>\u2028@no.md\n",
		},
	},
	{
		"rules",
		"p/sub",
		map[string]string{
			".claude/rules/u.md":            "U",
			".claude/rules/dir":             "-> ../../dot",
			"dot/k.md":                      "K",
			"p/.git/HEAD":                   "",
			"p/.claude/rules/z.md":          "Z",
			"p/.claude/rules/a.md":          "A",
			"p/.claude/rules/m/b.md":        "B",
			"p/.claude/rules/x.txt":         "No",
			"p/.claude/rules/out.md":        "-> ../../o.md",
			"p/o.md":                        "No",
			"p/.claude/rules/all.md":        "---\npaths: \"**\"\n---\nAll",
			"p/.claude/rules/bare.md":       "---\npaths: **/*.go\n---\nNo",
			"p/.claude/rules/list.md":       "---\npaths:\n  - src/**\n---\nNo @../../sub/i.md",
			"p/.claude/rules/barelist.md":   "---\npaths:\n  - **/*.go\n---\nMaybe",
			"p/.claude/rules/none.md":       "---\npaths: []\n---\nNone",
			"p/sub/i.md":                    "I",
			"p/.claude/rules/ex1.md":        "No",
			"p/.claude/rules/ex2.md":        "No",
			"p/sub/deep/CLAUDE.md":          "No",
			".claude/settings.json":         `{"claudeMdExcludes":["**/ex1.md"]}`,
			"p/.claude/settings.local.json": `{"claudeMdExcludes":["$HOME/**/{ex2,q}.md"]}`,
			"AGENTS.md":                     "Top",
			"p/AGENTS.md":                   "P",
			"p/sub/.claude/AGENTS.md":       "S",
			"p/AGENTS.override.md":          "No",
			"p/CLAUDE.md":                   "\n",
			"$MEMORY":                       "M",
		},
	},
	{"worktree", "p/.claude/worktrees/w", map[string]string{
		"p/.git/HEAD": "", "p/.git/worktrees/w/commondir": "../..\n", "p/.git/worktrees/w/gitdir": "$HOME/p/.claude/worktrees/w/.git\n",
		"p/.claude/worktrees/w/.git": "gitdir: $HOME/p/.git/worktrees/w\n", "p/.claude/worktrees/w/CLAUDE.md": "W @~/out.md", "out.md": "Out",
		"p/CLAUDE.md": "No", "p/CLAUDE.local.md": "Local", "$MEMORY": "M",
		".claude.json": `{"projects":{"$HOME/p":{"hasClaudeMdExternalIncludesApproved":true}}}`,
	}},
	{"nested repository", "p/n", map[string]string{"p/.git/HEAD": "", "p/n/.git/HEAD": "", "p/CLAUDE.md": "P", "$MEMORY": "No"}},
	{"linked project", "link", map[string]string{"link": "-> p", "p/CLAUDE.md": "-> AGENTS.md", "p/AGENTS.md": "A", "$MEMORY": "M"}},
	{"moved memory", "p", map[string]string{
		"p/.claude/settings.json": `{"autoMemoryDirectory":"~/m"}`, "m/MEMORY.md": "Moved", "$MEMORY": "No",
		".claude/settings.json": `{"autoMemoryEnabled":false,"cleanupPeriodDays":0}`,
	}},
	{
		"imported memory",
		"p",
		map[string]string{".claude/CLAUDE.md": "@~/m/MEMORY.md", "m/MEMORY.md": "M", "p/.claude/settings.json": `{"autoMemoryDirectory":"~/m"}`},
	},
	{"largest file", "p", map[string]string{"p/CLAUDE.md": strings.Repeat("x", 4<<20+1), "p/AGENTS.md": "A"}},
	{"200 lines", "p", map[string]string{"$MEMORY": "\n\n" + strings.Repeat("- a\r\n", 200) + "\n"}},
	{"201 lines", "p", map[string]string{"$MEMORY": strings.Repeat("- a\r\n", 200) + strings.Repeat("long words ", 9)}},
	{"25,000 units", "p", map[string]string{"$MEMORY": strings.Repeat("字", 24998) + "\nx"}},
	{"25,001 units", "p", map[string]string{"$MEMORY": strings.Repeat("🚀", 12500) + "\n\nx"}},
	{"both limits", "p", map[string]string{"$MEMORY": strings.Repeat("- "+strings.Repeat("🚀", 99)+"\n", 300)}},
	{"one line", "p", map[string]string{"$MEMORY": strings.Repeat("x", 30000)}},
}

func TestClaudeCodeSendsWhatCairnShows(t *testing.T) {
	if !isolated(t, "CLAUDE_BINARY") {
		return
	}
	for _, c := range awkwardHomes {
		t.Run(c.name, func(t *testing.T) {
			r := newClaudeRig(t)
			index := filepath.Join(".claude", "projects", claude.Slug(filepath.Join(r.home, "p")), "memory", "MEMORY.md")
			for name, text := range c.files {
				path := filepath.Join(r.home, strings.Replace(name, "$MEMORY", index, 1))
				must(t, os.MkdirAll(filepath.Dir(path), 0o700))
				if target, isLink := strings.CutPrefix(text, "-> "); isLink {
					must(t, os.Symlink(target, path))
				} else {
					storetest.Write(t, path, strings.ReplaceAll(text, "$HOME", r.home))
				}
			}
			r.project = filepath.Join(r.home, c.start)
			must(t, os.MkdirAll(r.project, 0o700))
			if r.wantContextOnWire() == "" {
				t.Error("the context is empty")
			}
		})
	}
}
