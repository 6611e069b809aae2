package claude_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/agent/claude"
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
	"cairn/store/storetest"
)

// newHome writes files in a new user's folder, and returns its home with start as the project. In a name,
// "memory/" is the auto memory of the project p. In a text, $HOME is the folder, and "-> " begins a link.
func newHome(t *testing.T, start string, files map[string]string) store.Home {
	t.Helper()
	user := storetest.Isolate(t)
	home := store.Home{Dir: filepath.Join(user, ".claude"), Agent: claude.Agent{}, Project: filepath.Join(user, start)}
	for name, text := range files {
		path := filepath.Join(user, name)
		if strings.HasPrefix(name, "memory/") {
			path = home.Path("projects", claude.Slug(filepath.Join(user, "p")), name)
		}
		target, isLink := strings.CutPrefix(text, "-> ")
		if !isLink {
			storetest.Write(t, path, strings.ReplaceAll(text, "$HOME", user))
		} else if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.Symlink(target, path) != nil {
			t.Skip("no link can be made")
		}
	}
	return home
}

func prompt(home store.Home) agent.Prompt {
	return claude.Agent{}.Prompt(home, agent.PromptInput{
		Skills: func() agent.Block { return agent.Block{Name: agent.Skills} },
	})
}

func TestWhichFilesAreLoaded(t *testing.T) {
	for _, c := range []struct {
		name, start string
		files       map[string]string
		want        []string // "title=text" or "title (cause)", and "!" for a fault
	}{
		{"order", "p/api", map[string]string{
			".claude/CLAUDE.md": "U", ".claude/rules/sub/r.md": "R", "CLAUDE.md": "T", "p/.git/HEAD": "", "p/CLAUDE.local.md": "L",
			"p/.claude/CLAUDE.md": "D @../x.md", "p/x.md": "X", "p/.claude/rules/go.md": "---\npaths: **/*.go\n---\nG", "p/AGENTS.md": "A",
			"p/api/CLAUDE.md": "N", "p/api/v1/CLAUDE.md": "V", "memory/MEMORY.md": "M @x.md",
		}, []string{
			"~/.claude/CLAUDE.md=U", "~/.claude/rules/sub/r.md=R", "~/CLAUDE.md=T", "~/p/.claude/CLAUDE.md=D @../x.md", "~/p/CLAUDE.local.md=L",
			"CLAUDE.md=N", "MEMORY.md=M @x.md",
			"~/p/x.md (not approved)!", "~/p/.claude/rules/go.md (later)", "~/p/AGENTS.md (not loaded)", "v1/CLAUDE.md (later)",
		}},
		{"imports", "p", map[string]string{
			"p/CLAUDE.md": "@1.md. `a @no.md` a@no.md @gone.md @types/node @x.png", "p/1.md": "@2.md @CLAUDE.md", "p/2.md": "@3.md",
			"p/3.md": "@4.md", "p/4.md": "@5.md", "p/5.md": "5", "p/no.md": "No", "p/x.png": "X",
			".claude/CLAUDE.md": "@.credentials.json", ".claude/.credentials.json": "{}",
		}, []string{
			"~/.claude/CLAUDE.md=@.credentials.json", "CLAUDE.md=@1.md. `a @no.md` a@no.md @gone.md @types/node @x.png", "1.md=@2.md @CLAUDE.md",
			"2.md=@3.md", "3.md=@4.md", "4.md=@5.md", "MEMORY.md (empty)",
			"~/.claude/.credentials.json (private)!", "5.md (too deep)!", "gone.md (missing)!", "x.png (not text)!",
		}},
		{"AGENTS.md stands in", "p", map[string]string{
			"p/CLAUDE.md": "<!-- only this -->", "p/CLAUDE.local.md": "L", "p/AGENTS.md": "---\na: b\n---\nA\r\n<!-- c -->\r\n\r\nB <!-- d -->",
			"p/.claude/rules/r.md": "R", ".claude/settings.json": `{"claudeMdExcludes":["**/*.local.md"],"autoMemoryEnabled":false}`,
		}, []string{
			".claude/rules/r.md=R", "AGENTS.md=A\nB <!-- d -->", "MEMORY.md (switched off)", "CLAUDE.md (empty)", "CLAUDE.local.md (switched off)",
		}},
		{"worktree", "p/w", map[string]string{
			"p/.git/worktrees/w/commondir": "../..\n", "p/w/.git": "gitdir: $HOME/p/.git/worktrees/w\n", "p/CLAUDE.md": "P", "memory/MEMORY.md": "M",
			"p/w/CLAUDE.md": "@~/x.md", "x.md": "X", ".claude.json": `{"projects":{"$HOME/p":{"hasClaudeMdExternalIncludesApproved":true}}}`,
		}, []string{"CLAUDE.md=@~/x.md", "~/x.md=X", "MEMORY.md=M", "~/p/CLAUDE.md (not loaded)"}},
		{"links", "link", map[string]string{
			"link": "-> p", "p/CLAUDE.md": "-> AGENTS.md", "p/AGENTS.md": "A", "p/.claude/rules/loop": "-> .", "memory/MEMORY.md": "M",
		}, []string{"CLAUDE.md=A", "MEMORY.md=M"}},
		{"settings", "p/api", map[string]string{
			"p/.git/HEAD": "", "p/.claude/settings.local.json": "\ufeff" + `{"autoMemoryDirectory":"~/m"}`, "m/MEMORY.md": "Moved",
			"p/.claude/settings.json": `{"autoMemoryEnabled":false}`, ".claude/settings.json": `{"autoMemoryEnabled":false,"cleanupPeriodDays":0}`,
		}, []string{"MEMORY.md=Moved"}},
		{"too large", "p", map[string]string{
			"p/CLAUDE.md": strings.Repeat("x", 4<<20+1),
		}, []string{"MEMORY.md (empty)", "CLAUDE.md (too large)!"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := newHome(t, c.start, c.files)
			specs := claude.Agent{}.Memory(home)
			var got []string
			for _, b := range prompt(home).Blocks {
				line := fmt.Sprintf("%s (%s)", b.Title, b.Reason.Cause)
				if b.Included {
					line = b.Title + "=" + b.Text
				}
				if b.Faulty {
					line += "!"
				}
				if b.Name != agent.Skills {
					got = append(got, line)
				}
				i := slices.IndexFunc(specs, func(s memory.Spec) bool { return s.Path == b.Source })
				if loaded := i >= 0 && specs[i].Loading == memory.AtStart; b.Reason.Cause != agent.CauseEmpty && loaded != b.Included ||
					i >= 0 && b.Reason.Cause == "private" {
					t.Errorf("the memory and the prompt disagree on %s", line)
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAProjectCannotListTheUsersOtherFiles(t *testing.T) {
	home := newHome(t, "p/api", map[string]string{
		"p/.git/HEAD": "", "p/CLAUDE.md": "@~/diary.md @style.md", "p/style.md": "S", "diary.md": "D",
		"p/.claude/rules/notes": "-> ../../../notes", "notes/plans.md": "P", "p/api/.claude/agent-memory": "-> ../../../notes",
	})
	var got []string
	for _, spec := range (claude.Agent{}).Memory(home) {
		got = append(got, filepath.Base(spec.Path))
	}
	if want := []string{"CLAUDE.md", "CLAUDE.md", "MEMORY.md", "style.md"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheMemoryOfSubagentsIsListedAsTheirs(t *testing.T) {
	home := newHome(t, "p", map[string]string{
		".claude/agent-memory/a/MEMORY.md": "A", "p/.claude/agent-memory/b/MEMORY.md": "B", "p/.claude/agent-memory-local/c/topic.md": "C",
	})
	var got []string
	for _, spec := range (claude.Agent{}).Memory(home) {
		if spec.Loading == memory.OnDemand {
			got = append(got, filepath.Base(spec.Path)+" "+strings.TrimPrefix(spec.Reason, "it belongs to the subagent "))
		}
	}
	if want := []string{"MEMORY.md a", "MEMORY.md b", "topic.md c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheLimitsOfTheIndex(t *testing.T) {
	for _, c := range []struct {
		text, warning string
		gap           memory.Gap
	}{
		{text: "\n\n" + strings.Repeat("- a\n", 200) + "\n"},
		{text: strings.Repeat("字", 25000)},
		{
			"---\na: b\n---\n<!-- c -->\n\n" + strings.Repeat("- a\n", 200) + "- lost\n",
			`201 lines (limit: 200). Only part of it was loaded: 1 of 201 lines were cut off, starting at line 201 ("- lost").`,
			memory.Gap{First: 206, Last: 206},
		},
		{
			strings.Repeat("🚀", 12500) + "\n\nx",
			"24.4KB (limit: 24.4KB) — index entries are too long. Only part of it was loaded: 2 of 3 lines were cut off, starting at line 2.",
			memory.Gap{First: 3, Last: 3},
		},
		{
			strings.Repeat("x", 25600), "25KB (limit: 24.4KB) — index entries are too long. Only part of it was loaded: everything",
			memory.Gap{First: 1, Last: 1},
		},
		{
			strings.Repeat(strings.Repeat("y", 199)+"\n", 300), "300 lines and 58.6KB. Only part of it was loaded: 175 of",
			memory.Gap{First: 126, Last: 300},
		},
	} {
		home := newHome(t, "p", map[string]string{"memory/MEMORY.md": c.text})
		_, warning, _ := strings.Cut(prompt(home).Text(), "\n> \n> WARNING: MEMORY.md is ")
		gap := claude.MeasureIndex([]byte(c.text)).Gap
		if !strings.HasPrefix(warning, c.warning) || (warning == "") != (c.warning == "") || gap != c.gap {
			t.Errorf("%.20q: the gap is %v, and the warning %q", c.text, gap, warning)
		}
	}
}

func TestRecordedContexts(t *testing.T) {
	r := storetest.AgentFixture(t, "claude-code")
	for _, start := range r.NextSession {
		blocks := prompt(store.Home{Dir: r.Path(".claude"), Agent: claude.Agent{}, Project: start.Cwd}).Blocks
		blocks = slices.DeleteFunc(blocks, func(b agent.Block) bool { return !b.Included })
		if len(blocks) != len(start.MemoryFiles) {
			t.Fatalf("%s: got %v", start.Cwd, blocks)
		}
		for i, want := range start.MemoryFiles {
			if text, _, cut := strings.Cut(
				blocks[i].Text,
				"\n\n> WARNING",
			); blocks[i].Source != want.Path || text != want.Text ||
				cut != want.Truncated {
				t.Errorf("%s: got %+v, want %+v", start.Cwd, blocks[i], want)
			}
		}
	}
}

func TestARecordedPromptCountsByItsLatestCopies(t *testing.T) {
	home := newHome(t, "p", map[string]string{"p/CLAUDE.md": "One", "p/CLAUDE.local.md": "Local", "memory/MEMORY.md": "- a\n- b"})
	stored := prompt(home).Text()
	local := filepath.Join(home.Project, "CLAUDE.local.md")
	stored += "\n\n<system-reminder>\nThese differ:\n\nContents of " + filepath.Join(home.Project, "CLAUDE.md") +
		" (project instructions, checked into the codebase):\n\nTwo\n\nInstructions no longer present: " + local + "\n</system-reminder>"
	if got := (claude.Agent{}).SplitFiles(stored); len(got) != 1 || got[filepath.Join(home.Project, "CLAUDE.md")] != "Two" {
		t.Errorf("the instructions are %q", got)
	}
	added, removed := claude.Agent{}.DiffBlock([]agent.Block{{Name: agent.Memory, Text: "- a\n- c"}}, 0, stored)
	if !slices.Equal(added, []string{"- c"}) || !slices.Equal(removed, []string{"- b"}) {
		t.Errorf("added %q, removed %q", added, removed)
	}
}

func TestSlug(t *testing.T) {
	if got := claude.Slug("/src/a_b.v2/e\u0301🚀"); got != "-src-a-b-v2-e---" {
		t.Errorf("got %q", got)
	}
	if got := claude.Slug("/" + strings.Repeat("a", 200)); got != "-"+strings.Repeat("a", 199)+"-b6ymvl" {
		t.Errorf("got %q", got)
	}
}

func TestTheVariableIsSetOnlyWhenNeeded(t *testing.T) {
	home := newHome(
		t,
		"p",
		map[string]string{".claude/settings.json": "{}", "work/projects/-p/s.jsonl": "", "p/.git/HEAD": "", "p/.claude/CLAUDE.md": ""},
	)
	other := store.Home{Dir: filepath.Join(filepath.Dir(home.Dir), "work")}
	env := func(home store.Home) string {
		_, env, _ := claude.Agent{}.Resume(home, agent.Session{ID: "s"})
		return strings.Join(env, " ")
	}
	if env(home) != "" || env(other) != "CLAUDE_CONFIG_DIR="+other.Dir {
		t.Errorf("got %q and %q", env(home), env(other))
	}
	for dir, want := range map[string]bool{
		home.Dir: true, other.Dir: true, home.Project: false, filepath.Join(home.Project, ".claude"): false,
	} {
		if err := (claude.Agent{}).Recognize(dir); (err == nil) != want {
			t.Errorf("recognising %s: %v", dir, err)
		}
	}
	t.Setenv("CLAUDE_CONFIG_DIR", other.Dir)
	if found, err := (claude.Agent{}).Locate(""); err != nil || found.Dir != other.Dir || env(home) != "CLAUDE_CONFIG_DIR="+home.Dir {
		t.Errorf("found %s (%v); the usual home gets %q", found.Dir, err, env(home))
	}
}

func TestChecks(t *testing.T) {
	home := newHome(t, "p", map[string]string{
		"p/.claude/settings.json": "{\n\"a\": 1,\n}",
		"memory/MEMORY.md":        "- [A](my%20a.md)\n- [B](no-b.md)\n" + strings.Repeat("- x\n", 200) + "- [C](c.md)",
		"memory/my a.md":          "A",
		"memory/b.md":             "B",
		"memory/c.md":             "C",
		".claude/projects/-p/old.jsonl": user(
			"a",
			"",
			"Hi",
		),
		".claude/projects/-p/new.jsonl":   user("a", "", "Hi"),
		".claude/projects/-p/blank.jsonl": "",
	})
	for name, days := range map[string]int{"old": 28, "new": 5, "blank": 40} {
		if err := os.Chtimes(
			home.Path("projects", "-p", name+".jsonl"),
			time.Time{},
			time.Now().Add(-time.Duration(days)*24*time.Hour),
		); err != nil {
			t.Fatal(err)
		}
	}
	faults := func() (messages []string) {
		r := &checkup.Report{Home: home}
		claude.Agent{}.CheckHome(r)
		for _, f := range r.Findings {
			if f.Status == store.StatusWarn || f.Status == store.StatusFail {
				messages = append(messages, f.Message)
			}
		}
		return messages
	}
	want := []string{
		".claude/settings.json is not valid JSON near line 3 (comments and trailing commas are not allowed), so Claude Code ignores all of it",
		"MEMORY.md links to no-b.md, and there is no such file",
		"MEMORY.md does not link to the topic file b.md, so Claude Code is not told of it",
		"MEMORY.md links to the topic file c.md only after its cut, so Claude Code is not told of it",
		"Claude Code deletes a transcript 30 days after its last use: 1 conversation goes within a week, the first in 2 days",
	}
	if diff := cmp.Diff(want, faults()); diff != "" {
		t.Error(diff)
	}
	storetest.Write(t, home.Path("settings.json"), `{"cleanupPeriodDays": 3650}`)
	if diff := cmp.Diff(want[:4], faults()); diff != "" {
		t.Error(diff)
	}
}
