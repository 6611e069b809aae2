package codex_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"cairn/store"
	"cairn/store/agent/codex"
	"cairn/store/storetest"
	"cairn/store/transcript"
)

// The functions below write records as "TYPE PAYLOAD", and jsonl puts them in their envelopes.

func quote(text string) string {
	data, _ := json.Marshal(text) // strings always encode
	return string(data)
}

func meta(id, more string) string {
	return fmt.Sprintf(`session_meta {"id":%q,"cwd":"/work","source":"exec"%s}`, id, more)
}

func base(id string, ordinal int) string {
	return fmt.Sprintf(`,"history_base":{"thread_id":%q,"end_ordinal_exclusive":%d}`, id, ordinal)
}

func event(kind, more string) string { return fmt.Sprintf(`event_msg {"type":%q%s}`, kind, more) }

func item(kind, more string) string {
	return event("item_completed", fmt.Sprintf(`,"item":{"type":%q%s}`, kind, more))
}

func asks(text string) string {
	return item("UserMessage", `,"content":[{"type":"text","text":`+quote(text)+`}]`)
}

func says(text string) string {
	return item("AgentMessage", `,"content":[{"type":"Text","text":`+quote(text)+`}]`)
}

func oldAsks(text string) string { return event("user_message", `,"message":`+quote(text)) }
func oldSays(text string) string { return event("agent_message", `,"message":`+quote(text)) }

func sent(role, text string) string {
	return fmt.Sprintf(`response_item {"type":"message","role":%q,"content":[{"type":"input_text","text":%s}]}`, role, quote(text))
}

func call(id, name, arguments string) string {
	return fmt.Sprintf(`response_item {"type":"function_call","name":%q,"arguments":%s,"call_id":%q}`, name, quote(arguments), id)
}

func custom(id, name, input string) string {
	return fmt.Sprintf(`response_item {"type":"custom_tool_call","call_id":%q,"name":%q,"input":%s}`, id, name, quote(input))
}

func output(id, text string) string {
	return fmt.Sprintf(`response_item {"type":"function_call_output","call_id":%q,"output":%s}`, id, quote(text))
}

func ran(id, command, out, more string) string {
	return item("CommandExecution",
		fmt.Sprintf(`,"id":%q,"command":["/bin/sh","-lc",%q],"cwd":"file:///my%%20work","aggregated_output":%q%s`, id, command, out, more))
}

// tokens reports a request of 100 tokens, 30 of them cached, that is the nth of its thread.
func tokens(n int) string {
	return event("token_count", fmt.Sprintf(`,"info":{"total_token_usage":{"input_tokens":%d,"output_tokens":%d},`+
		`"last_token_usage":{"input_tokens":100,"cached_input_tokens":30,"output_tokens":10}}`, 100*n, 10*n))
}

func jsonl(ordinal int, records ...string) string {
	var out strings.Builder
	for i, r := range records {
		kind, payload, _ := strings.Cut(r, " ")
		fmt.Fprintf(&out, `{"timestamp":"2026-03-01T10:00:%02d.000Z","ordinal":%d,"type":%q,"payload":%s}`+"\n", i%60, ordinal+i, kind, payload)
	}
	return out.String()
}

func file(ids string) string {
	return "sessions/2026/03/01/rollout-2026-03-01T10-00-00-" + ids + ".jsonl"
}

func compress(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

func newHome(tb testing.TB, files map[string]string) store.Home {
	tb.Helper()
	home := store.Home{Dir: tb.TempDir(), Agent: codex.Agent{}, Sealed: true}
	for name, text := range files {
		storetest.Write(tb, home.Path(name), text)
	}
	return home
}

type thread struct {
	transcript.Conversation
	Messages []transcript.Message
	stamp    string
}

// update parses what has been added to a thread, as the index does.
func (th *thread) update(tb testing.TB, home store.Home, id string) (rewritten bool) {
	tb.Helper()
	sources, err := codex.Agent{}.Transcripts(tb.Context(), home)
	at := slices.IndexFunc(sources, func(s transcript.Source) bool { return s.ID == id })
	if err != nil || at < 0 {
		tb.Fatalf("thread %s is not among %v: %v", id, sources, err)
	}
	had := len(th.Messages)
	c, err := codex.Agent{}.Parse(tb.Context(), home, sources[at], th.Checkpoint, func(m transcript.Message) error {
		th.Messages = append(th.Messages, m)
		return nil
	})
	if errors.Is(err, transcript.ErrRewritten) && th.Checkpoint != nil && len(th.Messages) == had {
		*th = thread{}
		th.update(tb, home, id)
		return true
	} else if err != nil {
		tb.Fatal(err)
	}
	th.Conversation, th.stamp = c, sources[at].Stamp
	return false
}

func parse(tb testing.TB, home store.Home, id string) (th thread) {
	tb.Helper()
	th.update(tb, home, id)
	return th
}

// outline gives a line for each message. One that is inherited begins with ^, and one that is undone with ~.
func (th *thread) outline() (lines []string) {
	for _, m := range th.Messages {
		line := string(m.Role) + ": " + m.Text
		for _, c := range m.Calls {
			line += c.Name + " " + c.Arguments
		}
		if m.Reasoning != "" {
			line += " (thinks " + m.Reasoning + ")"
		}
		if len(m.Skills) > 0 {
			line += fmt.Sprint(" ", m.Skills)
		}
		if m.Failed {
			line += " (failed)"
		}
		if m.Inherited {
			line = "^" + line
		}
		if slices.Contains(th.Undone, m.Key) {
			line = "~" + line
		}
		lines = append(lines, line)
	}
	return lines
}

const spawned = `,"thread_source":"subagent","parent_thread_id":"p","forked_from_id":"p"`

var (
	oldTurns  = []string{oldAsks("one"), call("c", "ls", "{}"), output("c", "out"), oldSays("first"), tokens(1)}
	oldParent = jsonl(0, slices.Concat([]string{meta("p", "")}, oldTurns, []string{oldAsks("two"), oldSays("second"), tokens(2)})...)
	newParent = jsonl(0, meta("p", ""), asks("one"), says("first"), tokens(1), asks("two"), says("second"), tokens(2))
	picture   = "data:image/png;base64," + strings.Repeat("A", 300<<10)
)

// threadCases describe the thread t. Requests counts those that were its own.
var threadCases = map[string]struct {
	files    map[string]string
	want     []string
	requests int
}{
	"paginated": {
		files: map[string]string{file("t"): jsonl(0, meta("t", ""), sent("user", "<environment_context>"), sent("user", "hi"),
			item("UserMessage", `,"content":[{"type":"local_image","path":"/a.png"},{"type":"text","text":"hi"},{"type":"skill","path":"/s"}]`),
			sent("user", "<skill>\n<name>s</name>\n<path>/s</path>\n</skill>"), item("Reasoning", `,"summary_text":["hard"]`),
			says("hello"), sent("assistant", "hello"), tokens(1), tokens(1),
			custom("a", "exec", "js"), ran("e1", "cat SKILL.md", "body", `,"parsed_cmd":[{"type":"read","path":"SKILL.md"}]`),
			ran("e2", "false", "", `,"exit_code":1`), output("a", "Script completed"),
			custom("b", "exec", "1<2"), output("b", "Script failed"),
			call("c", "exec_command", `{"cmd":"ls"}`), ran("c", "ls", "x", ""), output("c", "Output:\nx"),
			call("d", "wait", "not json"), event("turn_aborted", ""),
			ran("e3", "pwd", "/work", `,"source":"user_shell"`),
			sent("user", "<user_shell_command>\n<command>\npwd\n</command>\n<result>\nExit code: 0\nOutput:\n/work\n</result>"),
			`compacted {"message":"Preamble\nSo far","replacement_history":[]}`,
			event("task_complete", `,"error":{"message":"{\"error\":{\"message\":\"quota\"}}"}`))},
		want: []string{
			"user: [image]\nhi [/s]", "assistant: hello (thinks hard)",
			`assistant: exec_command {"cmd":"cat SKILL.md"} [/my work/SKILL.md]`, "tool: body",
			`assistant: exec_command {"cmd":"false"}`, "tool:  (failed)", `assistant: exec {"input":"1<2"}`, "tool: Script failed (failed)",
			`assistant: exec_command {"cmd":"ls"}`, "tool: x", `assistant: wait {"input":"not json"}`, "notice: Interrupted",
			"tool: $ pwd\n/work", "summary: So far", "notice: Error: quota",
		},
		requests: 1,
	},
	"legacy": {
		files: map[string]string{file("t"): jsonl(0, meta("t", ""), event("user_message", `,"message":"<env>","kind":"environment_context"`),
			oldAsks("# Context from my IDE setup:\n\n## Open tabs:\n- a.go\n\n## My request for Codex:\nuse $s\n"),
			sent("user", "<skill>\n<name>s</name>\n<path>/s</path>\n</skill>"), event("agent_reasoning", `,"text":"hard"`),
			call("a", "shell", `{"command":["bash","-lc","sed -n 1,9p x/SKILL.md"]}`), output("a", `{"output":"no","metadata":{"exit_code":2}}`),
			sent("user", "<user_shell_command>\n<command>\npwd\n</command>\n<result>\nExit code: 0\nOutput:\n/work\n</result>"), oldSays("done"))},
		want: []string{
			"user: use $s", "notice: Loaded the skill s [/s]",
			`assistant: shell {"command":["bash","-lc","sed -n 1,9p x/SKILL.md"]} (thinks hard) [/work/x/SKILL.md]`, "tool: no (failed)",
			"tool: $ pwd\n/work", "assistant: done",
		},
	},
	"goals, answers and notes": {
		files: map[string]string{file("t"): jsonl(
			0,
			meta("t", ""),
			sent(
				"user",
				"<codex_internal_context source=\"user_goal\">\nUser set the goal: \"ship \\\"it\\\"\"\nUser set goal status: \"active\".\n",
			),
			`response_item {"type":"function_call_output","id":"f","name":"goal_objective","output":"ship it"}`,
			call("a", "send_message_to_user_async", `{"message":"Host?"}`),
			item("AgentMessage", `,"id":"a","content":[{"type":"Text","text":"Host?"}]`),
			output("a", "{}"),
			asks("<send_user_message_question_reply>\n[{\"answer\":\"db1\",\"question\":\"Host?\"}]\n</send_user_message_question_reply>"),
			call("b", "request_user_input", "{}"),
			output("b", `{"answers":{"q":{"answers":["pg","user_note: v16"]}}}`),
		)},
		want: []string{
			`user: /goal ship "it"`, "assistant: Host?", "user: db1", "assistant: request_user_input {}",
			`tool: {"answers":{"q":{"answers":["pg","user_note: v16"]}}}`, "user: v16",
		},
	},
	"a review that nobody typed": {
		files: map[string]string{file("t"): jsonl(0, meta("t", ""), item("EnteredReviewMode", `,"target":{"type":"uncommittedChanges"}`),
			asks("Review the changes"), says("fine"), asks("thanks"))},
		want: []string{"notice: Review the changes", "assistant: fine", "user: thanks"},
	},
	"legacy roll-backs": {
		files: map[string]string{file("t"): jsonl(0, meta("t", ""), oldAsks("1"), oldAsks("2"), oldAsks("3"), oldSays("c"),
			event("thread_rolled_back", `,"num_turns":1`), oldAsks("4"), event("thread_rolled_back", `,"num_turns":2`), oldAsks("5"),
			event("thread_rolled_back", `,"num_turns":-1`))},
		want: []string{"user: 1", "~user: 2", "~user: 3", "~assistant: c", "~user: 4", "user: 5"},
	},
	"rewinds": {
		files: map[string]string{
			file("t"):   jsonl(0, meta("t", ""), asks("1"), tokens(1), asks("2"), tokens(2)),
			file("t_1"): jsonl(3, meta("t", base("t", 3)), asks("3"), tokens(2)),
			file("t_2"): jsonl(3, meta("t", base("t", 3)), asks("4"), tokens(1), tokens(2)),
		},
		want: []string{"user: 1", "~user: 2", "~user: 3", "user: 4"}, requests: 4,
	},
	"a rewind to the start": {
		files: map[string]string{file("t"): jsonl(0, meta("t", ""), asks("1")), file("t_1"): jsonl(0, meta("t", ""), asks("2"))},
		want:  []string{"~user: 1", "user: 2"},
	},
	"a fork of a fork of an archived, compressed thread": {
		files: map[string]string{
			"archived_sessions/" + filepath.Base(file("p")) + ".zst": compress(newParent),
			file("f"): jsonl(4, meta("f", `,"forked_from_id":"p"`+base("p", 4)), asks("middle"), asks("later")),
			file("t"): jsonl(6, meta("t", `,"forked_from_id":"f"`+base("f", 6)), asks("own"), tokens(1), tokens(2)),
		},
		want: []string{"^user: one", "^assistant: first", "^user: middle", "user: own"}, requests: 1,
	},
	"repeated ordinals": {
		files: map[string]string{
			file("p"): jsonl(0, meta("p", ""), asks("1"), asks("2")) + jsonl(1, asks("3"), asks("4")),
			file("t"): jsonl(2, meta("t", fmt.Sprintf(`,"history_base":{"thread_id":"p","end_ordinal_exclusive":2,"end_byte_offset":%d}`,
				len(jsonl(0, meta("p", ""), asks("1"), asks("2"), asks("3"))))), asks("own")),
		},
		want: []string{"^user: 1", "^user: 2", "^user: 3", "user: own"},
	},
	"a missing base": {files: map[string]string{file("t"): jsonl(9, meta("t", base("gone", 9)), asks("own"))}, want: []string{"user: own"}},
	"a cycle": {
		files: map[string]string{
			file("p"): jsonl(0, meta("p", base("t", 9)), asks("1")), file("t"): jsonl(0, meta("t", base("p", 9)), asks("2")),
		},
		want: []string{"^user: 1", "user: 2"},
	},
	"a legacy fork": {
		files: map[string]string{file("p"): oldParent, file("t"): jsonl(0, slices.Concat(
			[]string{meta("t", ""), meta("p", "")}, oldTurns, []string{oldAsks("other"), oldSays("second"), tokens(2)})...)},
		want:     []string{"^user: one", "^assistant: ls {}", "^tool: out", "^assistant: first", "user: other", "assistant: second"},
		requests: 1,
	},
	"a legacy fork of itself, or of nothing": {
		files: map[string]string{file("t"): jsonl(0, meta("t", `,"forked_from_id":"t"`), oldAsks("one"), tokens(1))},
		want:  []string{"user: one"}, requests: 1,
	},
	"a subagent": {
		files: map[string]string{file("t"): jsonl(
			0,
			meta("t", spawned+`,"subagent_history_start_ordinal":7`),
			meta("p", ""),
			call(
				"c",
				"ls",
				"{}",
			),
			output("c", "out"),
			tokens(1),
			call("s", "spawn_agent", "{}"),
			event("turn_aborted", ""),
			says("own"),
			tokens(2),
		)},
		want: []string{"assistant: own"}, requests: 1,
	},
	"a migrated subagent whose start is wrong": {
		files: map[string]string{file("p"): oldParent, file("t"): jsonl(0, meta("t", spawned+`,"subagent_history_start_ordinal":99`),
			asks("one"), says("first"), tokens(1), asks("task"), says("own"), tokens(2))},
		want: []string{"notice: task", "assistant: own"}, requests: 1,
	},
	"the plain file wins": {
		files: map[string]string{file("t"): jsonl(0, meta("t", ""), asks("new")), file("t") + ".zst": compress(jsonl(0, asks("old")))},
		want:  []string{"user: new"},
	},
	"broken lines": {
		files: map[string]string{file("t"): "\ufeff" + jsonl(0, meta("t", `,"git":7`), `novel {"type":"user_message","message":"no"}`,
			event("user_message", `,"message":7`), item("UserMessage", `,"content":{}`), `event_msg null`, event("token_count", `,"info":[]`)) +
			"not json\n\n[]\n" + jsonl(6, asks("torn"))[:120] + jsonl(6, asks("kept")) + strings.TrimSpace(jsonl(7, says("half")))},
		want: []string{"user: kept"},
	},
	"pictures": {
		files: map[string]string{file("t"): jsonl(0, meta("t", ""), event("user_message", `,"message":"see","images":["`+picture+`"]`),
			item("UserMessage", `,"content":[{"type":"image","image_url":"`+picture+`"},{"type":"text","text":"and"}]`),
			call("c", "view_image", "{}"),
			`response_item {"type":"function_call_output","call_id":"c","output":[{"type":"input_image","image_url":"`+picture+`"}]}`,
			`compacted {"message":"Preamble\nSo far","replacement_history":["`+picture+`"]}`)},
		want: []string{"user: [image]\nsee", "user: [image]\nand", "assistant: view_image {}", "tool: [image]", "summary: So far"},
	},
}

func TestThreads(t *testing.T) {
	for name, c := range threadCases {
		t.Run(name, func(t *testing.T) {
			home := newHome(t, c.files)
			th := parse(t, home, "t")
			if diff := cmp.Diff(c.want, th.outline()); diff != "" {
				t.Error(diff)
			}
			if want := (transcript.Usage{Input: 70 * c.requests, CacheRead: 30 * c.requests, Output: 10 * c.requests}); th.Usage != want {
				t.Errorf("usage is %+v, want %+v", th.Usage, want)
			}
			if len(c.files) == 1 {
				return
			}
			owned := map[string]transcript.Message{}
			sources, _ := codex.Agent{}.Transcripts(t.Context(), home)
			for _, source := range sources {
				for _, m := range parse(t, home, source.ID).Messages {
					if _, taken := owned[m.Key]; !m.Inherited && taken {
						t.Errorf("two messages have the key %s", m.Key)
					} else if !m.Inherited {
						owned[m.Key] = m
					}
				}
			}
			for _, m := range th.Messages {
				if owned[m.Key].Text != m.Text && name != "a cycle" {
					t.Errorf("%q has the key of %q", m.Text, owned[m.Key].Text)
				}
			}
		})
	}
}

// checkGrowth writes text to a rollout up to each cut in turn, and compares the parse so far with a whole one.
func checkGrowth(t *testing.T, home store.Home, name, text string, cuts []int) {
	t.Helper()
	var grown thread
	for _, cut := range cuts {
		storetest.Write(t, home.Path(name), text[:cut])
		grown.update(t, home, "t")
		whole := parse(t, home, "t")
		whole.Checkpoint = grown.Checkpoint
		if diff := cmp.Diff(whole, grown, cmp.AllowUnexported(thread{})); diff != "" {
			t.Fatalf("after %d bytes: %s", cut, diff)
		}
	}
}

func TestGrowingThreadParsesAsAWholeOne(t *testing.T) {
	for name, c := range threadCases {
		t.Run(name, func(t *testing.T) {
			names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.files)), func(name string) bool { return strings.HasSuffix(name, ".zst") })
			last := names[len(names)-1]
			cuts := []int{0}
			for line := range strings.Lines(c.files[last]) {
				at := cuts[len(cuts)-1]
				cuts = append(cuts, at+len(line)/2, at+len(line))
			}
			checkGrowth(t, newHome(t, c.files), last, c.files[last], cuts)
		})
	}
}

func TestShuffledThreadParsesAsAWholeOne(t *testing.T) {
	var pool []string
	for _, name := range slices.Sorted(maps.Keys(threadCases)) {
		if name != "pictures" {
			pool = slices.AppendSeq(pool, strings.Lines(threadCases[name].files[file("t")]))
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		var text string
		var cuts []int
		for range 40 {
			if text += pool[random.IntN(len(pool))]; random.IntN(4) == 0 {
				cuts = append(cuts, len(text)-random.IntN(2))
			}
		}
		checkGrowth(t, newHome(t, map[string]string{file("p"): oldParent}), file("t"), text, cuts)
	}
}

func FuzzParse(f *testing.F) {
	for name, c := range threadCases {
		if name != "pictures" {
			f.Add(c.files[file("t")], uint(400))
		}
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		home := newHome(t, map[string]string{file("p"): oldParent})
		checkGrowth(t, home, file("t"), text, []int{int(cut % uint(len(text)+1)), len(text)})
	})
}

func TestChangesThatAddNoLine(t *testing.T) {
	home := newHome(t, map[string]string{file("p"): newParent, file("t"): jsonl(4, meta("t", base("p", 4)), oldAsks("own"))})
	th := parse(t, home, "t")
	step := func(what string, wantRewritten bool, errs ...error) {
		t.Helper()
		before := th.stamp
		if rewritten := th.update(t, home, "t"); errors.Join(errs...) != nil || rewritten != wantRewritten || th.stamp == before {
			t.Fatalf("after %s: rewritten is %v, the stamp went from %q to %q; %v", what, rewritten, before, th.stamp, errs)
		}
	}
	other := parse(t, home, "p").stamp
	storetest.Write(t, home.Path("session_index.jsonl"), `{"id":"t","thread_name":"Old"}`+"\nbroken\n"+`{"id":"t","thread_name":"New"}`+"\n")
	if step("a rename", false); th.Title != "New" || parse(t, home, "p").stamp != other {
		t.Errorf("the title is %q, or the rename touched another thread", th.Title)
	}

	path := home.Path("archived_sessions", filepath.Base(file("t")))
	if step("archiving", false, os.Mkdir(filepath.Dir(path), 0o700), os.Rename(home.Path(file("t")), path)); !th.Archived {
		t.Error("the thread is not archived")
	}

	info, err := os.Stat(path)
	storetest.Write(t, path, jsonl(4, meta("t", base("p", 4)), asks("own")))
	step("a migration", true, err, os.Chtimes(path, info.ModTime(), info.ModTime()))

	storetest.Write(t, path+".zst", compress(storetest.Read(t, path)))
	step("compression", true, os.Remove(path))

	storetest.Write(t, home.Path("session_index.jsonl"), "")
	if step("the deletion of its base", true, os.Remove(home.Path(file("p")))); !slices.Equal(th.outline(), []string{"user: own"}) {
		t.Errorf("the thread has %q", th.outline())
	}
}

func TestTheLiveRolloutIsTheOneWithTheLastTurn(t *testing.T) {
	const turn = `turn_context {}`
	at := func(hour, lines string) string { return strings.ReplaceAll(lines, "T10:", "T"+hour+":") }
	first := jsonl(0, meta("t", ""), turn, asks("one"), turn, asks("two"))
	home := newHome(t, map[string]string{file("t_r"): at("11", jsonl(3, meta("t", base("t", 3)), turn, asks("instead")))})
	wantLive := func(older string, want ...string) {
		t.Helper()
		storetest.Write(t, home.Path(file("t")), older)
		if later := time.Now().Add(time.Hour); os.Chtimes(home.Path(file("t")), later, later) != nil {
			t.Fatal("cannot set the file's time")
		}
		var got []string
		th := parse(t, home, "t")
		for _, m := range th.Messages {
			if !slices.Contains(th.Undone, m.Key) {
				got = append(got, m.Text)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("the live prompts are %q, want %q", got, want)
		}
	}
	wantLive(first+at("12", jsonl(5, event("shutdown_complete", ""))), "one", "instead")
	wantLive(first+at("12", jsonl(5, turn, asks("three"))), "one", "two", "three")
}

func TestCheckpointHoldsNoText(t *testing.T) {
	const secret = "hunter2"
	instructions := "# AGENTS.md instructions\n\n<INSTRUCTIONS>\n" + secret + "\n</INSTRUCTIONS>"
	summary := "========= MEMORY_SUMMARY BEGINS =========\nlikes tea\n========= MEMORY_SUMMARY ENDS ========="
	split := strings.Replace(sent("developer", "Guidance\n"+summary+"\n"), "tea", `t"},{"text":"ea`, 1)
	home := newHome(t, map[string]string{file("t"): jsonl(0, meta("t", ""), split,
		sent("user", strings.Replace(instructions, secret, "outdated", 1)), asks(secret), sent("user", instructions),
		event("agent_reasoning", `,"text":`+quote(secret)), call("c", "ls", secret))})
	th := parse(t, home, "t")
	if th.update(t, home, "t"); th.Prompt != summary+"\n\n"+instructions || strings.Contains(string(th.Checkpoint), secret) {
		t.Errorf("the prompt is %q, and the checkpoint %s", th.Prompt, th.Checkpoint)
	}
}

func TestEdits(t *testing.T) {
	const patch = "*** Begin Patch\n*** Add File: new.md\n+a\n+\n*** Update File: old.md\n*** Move to: /moved.md\n" +
		"@@\n keep\n-b\n+c\n@@ x\n+d\n*** End of File\n*** Delete File: gone.md\n*** End Patch"
	const changes = `,"changes":{"/work/new.md":{"type":"add","content":"a\n\n"},` +
		`"/work/old.md":{"type":"update","unified_diff":"@@ -1,2 +1,2 @@\n keep\n-b\n+c\n@@ -9,0 +9 @@\n+d\n","move_path":"/moved.md"},` +
		`"/work/gone.md":{"type":"delete","content":"e\n"}}`
	want := []transcript.Edit{
		{Path: "/work/new.md", Whole: true, New: "a\n\n"},
		{Path: "/moved.md", Old: "keep\nb\n", New: "keep\nc\n"},
		{Path: "/moved.md", New: "d\n"},
		{Path: "/work/gone.md", Whole: true},
	}
	const success = "Success. Updated the following files:"
	inShell := `{"workdir":"/","cmd":` + quote("cd work && apply_patch <<'EOF'\n"+patch+"\nEOF") + "}"
	for name, records := range map[string][]string{
		"script":  {custom("c", "exec", "js"), item("FileChange", `,"id":"e","status":"completed"`+changes), output("c", "Script completed")},
		"event":   {custom("c", "apply_patch", patch), event("patch_apply_end", `,"call_id":"c","success":true`+changes), output("c", success)},
		"tool":    {custom("c", "apply_patch", patch), output("c", success)},
		"shell":   {call("c", "exec_command", inShell), output("c", success)},
		"refused": {custom("c", "apply_patch", patch), output("c", "apply_patch verification failed")},
	} {
		m := parse(t, newHome(t, map[string]string{file("t"): jsonl(0, append([]string{meta("t", "")}, records...)...)}), "t").Messages
		if len(m) != 2 || m[1].CallID != m[0].Calls[0].ID || m[1].Failed != (name == "refused") ||
			name == "script" && !maps.Equal(m[1].Before, map[string]string{"/work/gone.md": "e\n"}) {
			t.Errorf("%s: the messages are %+v", name, m)
			continue
		}
		m[0].Calls[0].Edits[3].Old = "" // only an item says what a deleted file held
		if diff := cmp.Diff(want, m[0].Calls[0].Edits); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestWhoseConversationItIs(t *testing.T) {
	for fields, want := range map[string]transcript.Conversation{
		`"source":"vscode","originator":"codex-tui"`:                            {Origin: "cli"},
		`"source":"vscode","forked_from_id":"p"`:                                {Origin: "vscode", ForkOf: "p"},
		`"source":{"subagent":{"thread_spawn":{"parent_thread_id":"p"}}}`:       {Origin: "subagent", SubagentOf: "p"},
		`"source":{"subagent":{"other":"guardian"}},"thread_source":"subagent"`: {Origin: "subagent", Hidden: true},
	} {
		got := parse(t, newHome(t, map[string]string{file("t"): jsonl(0, `session_meta {"id":"t",`+fields+`}`, says("hi"))}), "t").Conversation
		if got.Checkpoint = nil; !cmp.Equal(got, want) {
			t.Errorf("%s: got %+v, want %+v", fields, got, want)
		}
	}
}

func TestRecordedThreads(t *testing.T) {
	recorded := storetest.AgentFixture(t, "codex")
	home := store.Home{Dir: recorded.Path(".codex"), Agent: codex.Agent{}}
	for _, want := range recorded.Sessions {
		th := parse(t, home, want.ID)
		turns, skills := map[transcript.Role]int{}, map[string]int{}
		var speech []string
		for _, m := range th.Messages {
			if m.Text != "" && (m.Role == transcript.Person || m.Role == transcript.Assistant) && !slices.Contains(th.Undone, m.Key) {
				turns[m.Role]++
				speech = append(speech, m.Text)
			}
			for _, path := range m.Skills {
				skills[filepath.Base(filepath.Dir(path))]++
			}
		}
		if turns[transcript.Person] != want.UserTurns || turns[transcript.Assistant] != want.AssistantTurns ||
			!maps.Equal(skills, want.SkillUses) ||
			th.Title != want.Title && speech[0] != want.Title ||
			th.Project != want.Project ||
			th.ForkOf != want.ForkedFrom ||
			th.Hidden ||
			!strings.Contains(th.Prompt, "albatross") {
			t.Errorf("got %+v with %q, want %+v", th.Conversation, th.outline(), want)
		}
		for _, word := range slices.Concat(want.MustFind, recorded.MustNotFind) {
			if strings.Contains(strings.Join(speech, "\n"), word) != slices.Contains(want.MustFind, word) {
				t.Errorf("%s is wrong about %q", want.ID, word)
			}
		}
	}
}
