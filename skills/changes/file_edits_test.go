package changes_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/skills/changes"
	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/agent/codex"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

const leakedKey = "sk-ant-api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVcXz"

// claudeHome plays Claude Code: it changes files, and records the calls in a transcript.
type claudeHome struct {
	*testing.T
	home               store.Home
	memory, transcript string
	rows               int
	parent             any
	clock              func() time.Time
}

type object = map[string]any

func newClaudeHome(t *testing.T) *claudeHome {
	t.Helper()
	storetest.Isolate(t)
	user := store.ResolveSymlinks(os.Getenv("HOME"))
	h := &claudeHome{T: t, clock: time.Now, home: store.Home{Dir: filepath.Join(user, ".claude"), Agent: claude.Agent{}}}
	h.enter(filepath.Join(user, "shop"))
	h.transcript = filepath.Join(filepath.Dir(h.memory), "talk.jsonl")
	h.say("Remember this")
	return h
}

func (h *claudeHome) enter(project string) {
	storetest.Write(h.T, filepath.Join(project, ".git", "HEAD"), "")
	h.home.Project, h.memory = project, h.home.Path("projects", claude.Slug(project), "memory")
}

func (h *claudeHome) row(kind string, content any, more object) {
	h.rows++
	id := fmt.Sprint("row-", h.rows)
	row := object{
		"type": kind, "uuid": id, "parentUuid": h.parent, "timestamp": h.clock(), "cwd": h.home.Project, "sessionId": "talk",
		"message": object{"id": id, "role": kind, "content": content},
	}
	maps.Copy(row, more)
	line, _ := json.Marshal(row)
	storetest.Write(h.T, h.transcript, h.read(h.transcript)+string(line)+"\n")
	h.parent = id
}

func (h *claudeHome) read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func (h *claudeHome) say(text string) { h.row("user", text, nil) }

func (h *claudeHome) call(tool string, input object) (id string) {
	id = fmt.Sprint("toolu_", h.rows)
	h.row("assistant", []object{{"type": "tool_use", "id": id, "name": tool, "input": input}}, nil)
	return id
}

func (h *claudeHome) answer(id string, failed bool, result object) {
	h.row("user", []object{{"type": "tool_result", "tool_use_id": id, "content": "done", "is_error": failed}}, object{"toolUseResult": result})
}

func (h *claudeHome) write(path, text string) {
	result := object{"type": "create", "filePath": path}
	if old := h.read(path); old != "" {
		result["type"], result["originalFile"] = "update", old
	}
	id := h.call("Write", object{"file_path": path, "content": text})
	storetest.Write(h.T, path, text)
	h.answer(id, false, result)
}

func (h *claudeHome) edit(path, old, text string) {
	id, held := h.call("Edit", object{"file_path": path, "old_string": old, "new_string": text}), h.read(path)
	storetest.Write(h.T, path, strings.Replace(held, old, text, 1))
	h.answer(id, !strings.Contains(held, old), nil)
}

func openLog(t *testing.T, home store.Home) (*changes.Log, *history.History) {
	t.Helper()
	mem, db := memory.New(home), sessions.Open(home)
	t.Cleanup(func() { _ = db.Close() })
	return changes.New(mem, db), history.New(mem, db)
}

func (h *claudeHome) log() *changes.Log {
	log, _ := openLog(h.T, h.home)
	return log
}

// news checks the unseen changes, each as "by -removed +added", and returns them.
func (h *claudeHome) news(want ...string) []changes.Change {
	h.Helper()
	list, err := h.log().List(h.Context(), changes.Query{})
	var got []string
	for _, c := range list.Changes {
		got = append(got, fmt.Sprintf("%s -%s +%s", c.By, strings.Join(c.Removed, "|"), strings.Join(c.Added, "|")))
	}
	if err != nil || len(list.Warnings) > 0 || !slices.Equal(got, want) {
		h.Fatalf("the changes are %q, want %q; %v %q", got, want, err, list.Warnings)
	}
	return list.Changes
}

func (h *claudeHome) revert(c changes.Change, path, want string) {
	h.Helper()
	if _, err := h.log().Revert(h.Context(), c.ID); err != nil || h.read(path) != want {
		h.Fatalf("the revert left %q, want %q; %v", h.read(path), want, err)
	}
}

func (h *claudeHome) why(words string) history.Answer {
	h.Helper()
	_, past := openLog(h.T, h.home)
	answer, err := past.WhyWords(h.Context(), words, memory.New(h.home).Targets()...)
	if err != nil {
		h.Fatal(err)
	}
	return answer
}

func TestEditsAreWorkedBackFromTodaysFile(t *testing.T) {
	h := newClaudeHome(t)
	index := filepath.Join(h.memory, "MEMORY.md")
	storetest.Write(t, index, "* Old  \n* The port is 5433\n* Stale\n")
	h.edit(index, "5433", "5434")
	h.edit(index, "no such text", "Never written")
	h.call("Edit", object{"file_path": index, "old_string": "Old", "new_string": "Never allowed"})
	h.say("Note the tests")
	h.edit(index, "* Stale\n", "\n## Tests\n\n1. Run make\n")
	list := h.news("agent -Stale +## Tests|Run make", "agent -The port is 5433 +The port is 5434")
	if o := h.why("Run make").Origins; len(o) != 1 || o[0].SessionID != "talk" || o[0].Said != "Note the tests" {
		t.Errorf("the origins are %+v", o)
	}
	if a := h.why("Old"); len(a.Origins) > 0 {
		t.Errorf("an entry that no call wrote comes from %+v", a.Origins)
	}
	h.revert(list[0], index, "* Old  \n* The port is 5434\n* Stale\n")
	h.revert(list[1], index, "* Old  \n* The port is 5433\n* Stale\n")
}

func TestAWholeWriteIsCreditedOnlyWithWhatIsNew(t *testing.T) {
	h := newClaudeHome(t)
	index := filepath.Join(h.memory, "MEMORY.md")
	storetest.Write(t, index, "- Old\n")
	h.write(index, "- Old\n- New\n")
	h.revert(h.news("agent - +New")[0], index, "- Old\n")
}

func TestAWholeWriteOverAnUnknownTextIsNotReverted(t *testing.T) {
	h := newClaudeHome(t)
	index := filepath.Join(h.memory, "MEMORY.md")
	storetest.Write(t, index, "- Old\n- New\n")
	h.answer(h.call("Write", object{"file_path": index, "content": "- Old\n- New\n"}), false, nil)
	c := h.news("agent - +Old|New")[0]
	if _, err := h.log().Revert(t.Context(), c.ID); !store.Is(err, store.Unavailable) || c.Note == "" {
		t.Errorf("the revert gave %v, and the note is %q", err, c.Note)
	}
}

func TestAWriteThatWasSeenBeforeItsCallIsListedOnce(t *testing.T) {
	h := newClaudeHome(t)
	storetest.Write(t, filepath.Join(h.home.Project, "CLAUDE.md"), "- One\n")
	link := filepath.Join(filepath.Dir(h.home.Project), "link")
	if err := os.Symlink(h.home.Project, link); err != nil {
		t.Skip(err)
	}
	path := filepath.Join(link, "CLAUDE.md")
	h.news()
	id := h.call("Edit", object{"file_path": path, "old_string": "- One\n", "new_string": "- One\n- Two\n"})
	h.news()
	storetest.Write(t, path, "- One\n- Two\n")
	h.news("agent - +Two")
	h.answer(id, false, nil)
	storetest.Write(t, path, "- Zero\n- One\n- Two\n")
	h.revert(h.news("outside - +Zero", "agent - +Two")[1], path, "- Zero\n- One\n")
}

func TestRewoundForkedAndSubagentWritesEachCountOnce(t *testing.T) {
	h := newClaudeHome(t)
	index, start := filepath.Join(h.memory, "MEMORY.md"), h.parent
	h.write(index, "- Rewound\n")
	h.parent = start
	h.say("Ask a helper")
	h.call("Agent", object{"prompt": "Save it"})
	storetest.Write(t, filepath.Join(filepath.Dir(h.transcript), "fork.jsonl"), strings.ReplaceAll(h.read(h.transcript), `"talk"`, `"fork"`))
	h.transcript, h.parent = filepath.Join(filepath.Dir(h.transcript), "talk", "subagents", "agent-x.jsonl"), nil
	h.row("user", "Save it", object{"isSidechain": true, "agentId": "x"})
	h.edit(index, "- Rewound\n", "- Rewound\n- Delegated\n")
	h.news("agent - +Delegated", "agent - +Rewound")
	if o := h.why("Delegated").Origins[0]; o.SessionID != "talk" || o.Said != "Ask a helper" {
		t.Errorf("the subagent's write comes from %+v", o)
	}
	if o := h.why("Rewound").Origins[0]; !o.Undone {
		t.Errorf("the rewound write is %+v", o)
	}
}

func TestARevertNeverWritesAMask(t *testing.T) {
	h := newClaudeHome(t)
	index, skill := filepath.Join(h.memory, "MEMORY.md"), h.home.Path("skills", "ship", "SKILL.md")
	const head = "---\nname: ship\ndescription: Ship\n---\n"
	storetest.Write(t, index, "- Staging uses "+leakedKey+"\n- Live uses "+leakedKey+"x\n")
	storetest.Write(t, skill, head+"Use "+leakedKey+"\n")
	h.edit(index, "- Live uses "+leakedKey+"x\n", "- Live has no key\n")
	h.edit(index, "Staging uses "+leakedKey, "Staging uses "+leakedKey+" today")
	h.edit(skill, "Use "+leakedKey, "Use the vault")
	list := h.news("agent -Use [REDACTED] +Use the vault", "agent -Staging uses [REDACTED] +Staging uses [REDACTED] today",
		"agent -Live uses [REDACTED] +Live has no key")
	for _, c := range []changes.Change{list[0], list[2]} {
		if _, err := h.log().Force().Revert(t.Context(), c.ID); !store.Is(err, store.Unavailable) {
			t.Errorf("reverting %s gave %v", c.Summary, err)
		}
	}
	_, err := h.log().Force().Revert(t.Context(), list[1].ID)
	if got := h.read(index); err != nil || got != "- Staging uses "+leakedKey+"\n- Live has no key\n" {
		t.Errorf("the revert left %q; %v", got, err)
	}
}

func TestATopicFileOutlivesItsConversationAndItsDeletion(t *testing.T) {
	h := newClaudeHome(t)
	topic := filepath.Join(h.memory, "cents.md")
	const stamped = "---\nname: cents\nmetadata:\n  originSessionId: talk\n---\n\nPrices are in cents.\n"
	h.write(topic, "---\nname: cents\n---\n\nPrices are in cents.\n")
	storetest.Write(t, topic, stamped)
	h.revert(h.news("agent - +Prices are in cents.")[0], topic, "")
	if _, err := memory.New(h.home).Undo(t.Context()); err != nil || h.read(topic) != stamped {
		t.Fatalf("undo left %q; %v", h.read(topic), err)
	}
	_ = os.Remove(h.transcript)
	h.news()
	if o := h.why("in cents").Origins; len(o) != 1 || o[0].SessionID != "talk" || !o[0].SessionDeleted {
		t.Errorf("the origins are %+v", o)
	}
	_ = os.Remove(topic)
	h.revert(h.news("outside -Prices are in cents. +")[0], topic, stamped)
}

func TestEachProjectShowsItsOwnChangesAndSharesTheMarks(t *testing.T) {
	h := newClaudeHome(t)
	shop, other := h.home.Project, h.home.Project+"-2"
	const skill = "---\nname: ship\ndescription: Ship\n---\nTag it.\n"
	storetest.Write(t, filepath.Join(other, "CLAUDE.md"), "Always there\n")
	storetest.Write(t, filepath.Join(other, ".claude", "skills", "ship", "SKILL.md"), skill)
	h.write(h.home.Path("CLAUDE.md"), "Global\n")
	h.write(filepath.Join(shop, "CLAUDE.md"), "Shop\n")
	global := h.news("agent - +Shop", "agent - +Global")[1]
	h.enter(other)
	h.news("agent - +Global")
	if _, err := h.log().MarkSeen(t.Context(), global.ID); err != nil {
		t.Fatal(err)
	}
	h.enter(shop)
	h.news("agent - +Shop")
	for _, dir := range []string{h.home.Dir, shop} {
		if _, err := os.Stat(filepath.Join(dir, "cairn")); err == nil {
			t.Errorf("browsing made a folder in %s", dir)
		}
	}
}

func TestEditsOfSkillsAndCommandsAreListedAndReverted(t *testing.T) {
	h := newClaudeHome(t)
	skill, command := filepath.Join(h.home.Project, ".claude", "skills", "ship", "SKILL.md"), h.home.Path("commands", "plan.md")
	const text = "---\nname: ship\ndescription: Ship\n---\nRun the tests.\n\n\n\n\nTag it.\n"
	storetest.Write(t, command, "Plan first.\n")
	h.write(skill, text)
	if _, err := h.log().MarkSeen(t.Context()); err != nil {
		t.Fatal(err)
	}
	h.edit(skill, "Run", "Skip")
	h.edit(skill, "Tag", "Push")
	h.edit(command, "first", "later")
	list := h.news("agent -Plan first. +Plan later.", "agent -Tag it. +Push it.", "agent -Run the tests. +Skip the tests.")
	h.revert(list[0], command, "Plan first.\n")
	h.revert(list[2], skill, strings.Replace(text, "Tag", "Push", 1))
	past, err := h.log().SkillHistory(t.Context(), "ship")
	if n := len(
		past.Changes,
	); err != nil || n != 4 || past.Changes[3].Summary != "Skill ship was created" ||
		past.Changes[3].SessionID != "talk" {
		t.Errorf("the history is %+v; %v", past.Changes, err)
	}
	_ = os.RemoveAll(filepath.Dir(skill))
	gone, _ := h.log().List(t.Context(), changes.Query{})
	h.revert(gone.Changes[0], skill, strings.Replace(text, "Tag", "Push", 1))
}

func TestTheRecordedMemoryWritesAreFound(t *testing.T) {
	r := storetest.AgentFixture(t, "claude-code")
	for _, s := range r.Sessions {
		log, _ := openLog(t, store.Home{Dir: r.Path(".claude"), Agent: claude.Agent{}, Project: s.Project})
		list, err := log.List(t.Context(), changes.Query{All: true})
		var files []string
		for _, c := range slices.Backward(list.Changes) {
			if string(c.SessionID) == s.ID && c.MessageID != 0 {
				files = append(files, c.File)
			}
		}
		if err != nil || !slices.Equal(files, s.MemoryWrites) {
			t.Errorf("%s wrote %q, want %q; %v", s.ID, files, s.MemoryWrites, err)
		}
	}
}

func TestAGeneratedEntryLeadsToTheThreadThatASummaryNames(t *testing.T) {
	storetest.Isolate(t)
	home := store.Home{Dir: filepath.Join(os.Getenv("HOME"), ".codex"), Agent: codex.Agent{}}
	storetest.Write(t, home.Path("config.toml"), "[features]\nmemories = true\n")
	storetest.Write(t, home.Path("memories", "memory_summary.md"), "- Prices are in cents.\n")
	storetest.Write(t, home.Path("memories", "rollout_summaries", "a.md"), "thread_id: t1\ncwd: /x\n\nPrices are in cents.\n")
	_, past := openLog(t, home)
	a, err := past.WhyWords(t.Context(), "cents", memory.New(home).Targets()...)
	if err != nil || !a.Generated || len(a.Origins) != 1 || a.Origins[0].SessionID != "t1" || !a.Origins[0].SessionDeleted {
		t.Errorf("the answer is %+v; %v", a, err)
	}
}

func TestAnEditIsRevertedInPlaceFromTheTextThatItRecorded(t *testing.T) {
	const text = "# A\n- Safe:\n  - test\n- Never:\n  - reset\n# B\n- test\n"
	for _, c := range []struct{ old, text, want string }{
		{"- Never:\n  - reset\n", "", "agent -Never:|reset +"},
		{"test", "lint", "agent -test +lint"},
		{"- Never:\n  - reset\n", "  - reset\n- Never:\n", "agent -Never: › reset +Safe: › reset"},
		{"B\n- test\n", "B\n", "agent -# B › test +"},
	} {
		h := newClaudeHome(t)
		path := filepath.Join(h.home.Project, "CLAUDE.md")
		id := h.call("Edit", object{"file_path": path, "old_string": c.old, "new_string": c.text, "replace_all": true})
		storetest.Write(t, path, strings.ReplaceAll(text, c.old, c.text))
		h.answer(id, false, object{"filePath": path, "originalFile": text})
		h.revert(h.news(c.want)[0], path, text)
	}
}

func TestADeletedLineReturnsAsItWasToAFileWithCRLF(t *testing.T) {
	const text = "- Never:\n  - reset\n  - push\n"
	h, crlf := newClaudeHome(t), strings.NewReplacer("\n", "\r\n").Replace
	path := filepath.Join(h.home.Project, "CLAUDE.md")
	id := h.call("Edit", object{"file_path": path, "old_string": "  - reset", "new_string": ""})
	storetest.Write(t, path, crlf("- Never:\n  - push\n")) // Claude Code takes the line break too
	h.answer(id, false, object{"filePath": path, "originalFile": text})
	h.revert(h.news("agent -reset +")[0], path, crlf(text))
}

func TestAnEntryThatIsMovedByHandIsNews(t *testing.T) {
	const text = "# Safe\n- test\n# Never\n- reset\n"
	h := newClaudeHome(t)
	path := filepath.Join(h.home.Project, "CLAUDE.md")
	storetest.Write(t, path, text)
	h.news()
	storetest.Write(t, path, "# Safe\n- test\n- reset\n# Never\n")
	h.revert(h.news("outside -# Never › reset +# Safe › reset")[0], path, text)
}
