package claude_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/storetest"
	"cairn/store/transcript"
)

// row returns a line of the conversation. A parent of "" is null.
func row(kind, uuid, parent, fields string) string {
	link := "null"
	if parent != "" {
		link = `"` + parent + `"`
	}
	return fmt.Sprintf(`{"parentUuid":%s,%s,"type":%q,"uuid":%q,"timestamp":"2026-03-01T09:30:00.000Z","cwd":"/src/%s","sessionId":"s"}`+"\n",
		link, fields, kind, uuid, uuid)
}

func user(uuid, parent, text string, fields ...string) string {
	return row("user", uuid, parent, strings.Join(append(fields, fmt.Sprintf(`"message":{"role":"user","content":%q}`, text)), ","))
}

func reply(uuid, parent, id, block string, fields ...string) string {
	message := fmt.Sprintf(
		`"message":{"id":%q,"model":"m1","content":[%s],"usage":{"input_tokens":10,"output_tokens":%d}}`,
		id,
		block,
		len(uuid),
	)
	return row("assistant", uuid, parent, strings.Join(append(fields, message), ","))
}

func text(s string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, s) }

func call(id, tool, input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, id, tool, input)
}

func result(uuid, parent, id, output string, fields ...string) string {
	message := fmt.Sprintf(`"message":{"content":[{"tool_use_id":%q,"type":"tool_result","content":%q}]}`, id, output)
	return row("user", uuid, parent, strings.Join(append(fields, message), ","))
}

// parsed is what an index would hold of one file.
type parsed struct {
	transcript.Conversation
	Messages []transcript.Message
}

// update reads what was added to the file, or all of it if the parser asks for that.
func (p *parsed) update(tb testing.TB, path string) {
	tb.Helper()
	source := transcript.Source{ID: strings.TrimSuffix(filepath.Base(path), ".jsonl"), Paths: []string{path}}
	had := len(p.Messages)
	c, err := claude.Agent{}.Parse(tb.Context(), store.Home{}, source, p.Checkpoint, func(m transcript.Message) error {
		p.Messages = append(p.Messages, m)
		return nil
	})
	if errors.Is(err, transcript.ErrRewritten) && p.Checkpoint != nil && had == len(p.Messages) {
		*p = parsed{}
		p.update(tb, path)
		return
	} else if err != nil {
		tb.Fatal(err)
	}
	p.Conversation = c
}

func parse(tb testing.TB, content string) (p parsed) {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "s.jsonl")
	storetest.Write(tb, path, content)
	p.update(tb, path)
	return p
}

// lines shows each message as "role: text", with its calls, its skills, and a mark if it is undone or inherited.
func (p *parsed) lines() (lines []string) {
	for _, m := range p.Messages {
		line := string(m.Role) + ": " + strings.TrimSpace(m.ToolName+" "+m.Text)
		for _, c := range m.Calls {
			line += " +" + c.Name
		}
		for _, skill := range m.Skills {
			line += " $" + skill
		}
		if slices.Contains(p.Undone, m.Key) {
			line += " (undone)"
		}
		if m.Inherited {
			line += " (copy)"
		}
		lines = append(lines, line)
	}
	return lines
}

const fromParent = `"requestSessionId":"parent"`

var transcripts = []struct {
	name, content string
	want          []string
}{
	{
		"only what was typed is the person's",
		user("a", "", "Hello") + user("b", "a", "Body of a skill", `"isMeta":true`) +
			user("c", "b", "<command-name>/model</command-name>") + user("d", "c", "<local-command-stdout>Set</local-command-stdout>") +
			user("e", "d", "<bash-input>ls</bash-input>") + user("f", "e", "<bash-stdout>a&amp;b.go</bash-stdout><bash-stderr></bash-stderr>") +
			user("g", "f", "<task-notification><summary>Audit done</summary></task-notification>") +
			user("h", "g", "From a peer", `"origin":{"kind":"peer"}`) + user("i", "h", "[Request interrupted by user for tool use]") +
			user("j", "i", "<bash-input> is a tag", `"promptSource":"sdk"`) +
			`{"type":"api-request-blob","message":{"role":"user","content":"Hello"}}` + "\n" +
			`{"message":{"role":"user","content":"Hello"},"type":"queue-operation"}` + "\n",
		[]string{"user: Hello", "notice: ! ls", "tool: Bash a&b.go", "notice: Audit done", "notice: Interrupted", "user: <bash-input> is a tag"},
	},
	{
		"queued prompts, skills, pastes and pictures",
		user("a", "", "<command-message>ship</command-message>\n<command-name>/ship</command-name>\n<command-args>v2</command-args>") +
			row("attachment", "b", "a", `"attachment":{"type":"queued_command","commandMode":"prompt","prompt":"And this"}`) +
			row("attachment", "c", "b", `"attachment":{"type":"queued_command","commandMode":"task-notification","prompt":"Not this"}`) +
			user("d", "c", "See\n<pasted_content id=\"1\">log</pasted_content id=\"1\">\n") +
			row("user", "e", "d", `"message":{"content":[`+text("<ide_opened_file>x</ide_opened_file>")+`,`+text("What?")+`,{"type":"image"}]}`) +
			reply("f", "e", "m", call("1", "Skill", `{"skill":"ship"}`)) +
			user("g", "f", "<command-name>/plan</command-name><command-args>a shop</command-args>") +
			user("h", "g", "<local-command-stdout>Turned on plan mode</local-command-stdout>", `"turnOrigin":"human"`) +
			row("system", "i", "h", `"content":"<forked-skill-launch>{\"skillName\":\"audit\"}</forked-skill-launch>"`),
		[]string{
			"user: /ship v2 $ship",
			"user: And this",
			"user: See\nlog",
			"user: What?\n[image]",
			"assistant:  +Skill $ship",
			"user: /plan a shop",
			"notice: Started the skill audit in a subagent $audit",
		},
	},
	{
		"words typed in a dialog, but not the options that were picked",
		reply(
			"a",
			"",
			"m",
			call("1", "Bash", "{}")+","+call("2", "Bash", "{}")+","+call("3", "ToolSearch", "{}")+","+call("4", "AskUserQuestion", "{}"),
		) +
			row(
				"user",
				"b",
				"a",
				`"message":{"content":[{"type":"tool_result","tool_use_id":"1","is_error":true,`+
					`"content":"The user doesn't want to proceed. To tell you how to proceed, the user said:\nUse make"}]}`,
			) +
			row(
				"user",
				"c",
				"b",
				`"permissionDecision":{"source":"user_temporary"},`+
					`"message":{"content":[{"type":"tool_result","tool_use_id":"2","content":"ok"},{"type":"image"},`+text("Then test")+`]}`,
			) +
			row(
				"user",
				"d",
				"c",
				`"message":{"content":[{"type":"tool_result","tool_use_id":"3","content":"ok"},`+text("Tool loaded.")+`]}`,
			) +
			result(
				"e",
				"d",
				"4",
				"Answered",
				`"toolUseResult":{"questions":[{"question":"A?","options":[{"label":"Yes, now"}]},`+
					`{"question":"B?","multiSelect":true,"options":[{"label":"Go"},{"label":"C"}]},{"question":"C?","options":[{"label":"No"}]}],`+
					`"answers":{"A?":"Yes, now","B?":"C, Go, ask me, later","C?":"No, never"},"annotations":{"A?":{"notes":"Gently"}}}`,
			),
		[]string{
			"assistant:  +Bash +Bash +ToolSearch +AskUserQuestion",
			"tool: Bash The user doesn't want to proceed. To tell you how to proceed, the user said:\nUse make", "user: Use make",
			"tool: Bash ok", "user: Then test", "tool: ToolSearch ok", "tool: AskUserQuestion Answered", "user: ask me, later\nNo, never\nGently",
		},
	},
	{
		"a reply on several rows, with parallel calls",
		user("a", "", "Go") + reply("b", "a", "m", `{"type":"thinking","thinking":"Hm"}`) + reply("c", "b", "m", text("One")) +
			reply("d", "c", "m", call("1", "Read", "{}")) + reply("e", "d", "m", text("Two")) + reply("f", "e", "m", call("2", "Bash", "{}")) +
			result(
				"g",
				"f",
				"2",
				"<persisted-output>\nhead\n</persisted-output>",
			) + result("h", "d", "1", "x\n<system-reminder>y</system-reminder>") +
			reply("i", "h", "n", text("Done")),
		[]string{"user: Go", "assistant: One\n\nTwo +Read +Bash", "tool: Bash head", "tool: Read x", "assistant: Done"},
	},
	{
		"rewinds, to the first prompt too, through a gateway that repeats ids",
		user("a", "", "First") + reply("b", "a", "m", text("A")) + user("c", "", "Again") + reply("d", "c", "m", text("B")) +
			user("e", "d", "Wrong") + reply("f", "e", "m", call("1", "Bash", "{}")) + result("g", "f", "1", "out") + user("h", "d", "Right"),
		[]string{
			"user: First (undone)", "assistant: A (undone)", "user: Again", "assistant: B",
			"user: Wrong (undone)", "assistant:  +Bash (undone)", "tool: Bash out (undone)", "user: Right",
		},
	},
	{
		"compaction, errors and repeated rows",
		user("a", "", "Old") + row("system", "b", "", `"subtype":"compact_boundary","logicalParentUuid":"a"`) +
			user("c", "b", "This session is being continued.\nSummary:\nWe talked.\n\nIf you need specific details from before compaction, ask.",
				`"isCompactSummary":true`) + user("a", "c", "Old") + user("d", "a", "New") +
			reply("e", "d", "m", text("API Error: 500"), `"isApiErrorMessage":true`),
		[]string{"user: Old", "summary: We talked.", "user: New", "notice: API Error: 500"},
	},
	{
		"a summary of part of the conversation",
		user("a", "", "Old") + user("b", "a", "Kept") +
			row("system", "c", "", `"subtype":"compact_boundary","logicalParentUuid":"a","compactMetadata":{"messagesSummarized":1}`) +
			user("d", "c", "This session is being continued.\n\n<system-reminder>x</system-reminder>\nWe talked.", `"isCompactSummary":true`),
		[]string{"user: Old", "user: Kept", "summary: We talked."},
	},
	{
		"damage and the unknown cost only themselves",
		user(
			"a",
			"",
			"Before",
		) + user("lost", "a", "Torn")[:70] + "\nnot JSON\n[1]\n" + user(
			"c",
			"lost",
			"After",
			`"isMeta":"no"`,
			`"origin":7`,
		) +
			row(
				"progress",
				"d",
				"c",
				`"data":{}`,
			) + row(
			"assistant",
			"e",
			"d",
			`"message":"odd"`,
		) +
			strings.ReplaceAll(
				reply("f", "e", "m", `{"type":"novel"},`+text("Still")),
				`":`,
				`" : `,
			) +
			user(
				"side",
				"",
				"A subagent",
				`"isSidechain":true`,
			) + row(
			"novel",
			"g",
			"",
			`"x":1`,
		) + strings.TrimSpace(
			user("h", "f", "Half"),
		),
		[]string{"user: Before", "user: After", "assistant: Still"},
	},
	{
		"a fork that marks only its replies",
		user("a", "", "Theirs") + reply("b", "a", "m", call("1", "Bash", "{}"), fromParent) + result("c", "b", "1", "out") +
			user("d", "c", "Theirs too") + reply("e", "d", "n", text("Yes"), fromParent) + user("f", "e", "Mine") + reply("g", "f", "o", text("No")),
		[]string{
			"user: Theirs (copy)", "assistant:  +Bash (copy)", "tool: Bash out (copy)", "user: Theirs too (copy)", "assistant: Yes (copy)",
			"user: Mine", "assistant: No",
		},
	},
	{
		"a fork that marks every row",
		user("a", "", "Theirs", `"forkedFrom":{"sessionId":"parent"}`) + user("b", "a", "Mine"),
		[]string{"user: Theirs (copy)", "user: Mine"},
	},
}

func TestMessages(t *testing.T) {
	for _, c := range transcripts {
		p := parse(t, c.content)
		if diff := cmp.Diff(c.want, p.lines()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
		if isFork := strings.HasPrefix(c.name, "a fork"); p.Hidden || p.Project != "/src/a" || (p.ForkOf == "parent") != isFork {
			t.Errorf("%s: hidden %v, project %q, fork of %q", c.name, p.Hidden, p.Project, p.ForkOf)
		}
	}
}

func TestUsageCountsEachOwnReplyOnceFromItsLastRow(t *testing.T) {
	p := parse(t, user("a", "", "Go")+reply("b", "a", "l", text("Copy"), fromParent)+
		reply(
			"c",
			"b",
			"m",
			call("1", "Bash", "{}"),
		)+result("d", "c", "1", "")+reply("eee", "d", "m", text("B"))+reply("ff", "eee", "n", text("C")))
	if want := (transcript.Usage{Input: 20, Output: 5}); p.Usage != want || p.Model != "m1" {
		t.Errorf("got %+v of %q, want %+v", p.Usage, p.Model, want)
	}
}

func TestALongSessionKeepsItsRewindsInASmallCheckpoint(t *testing.T) {
	var content strings.Builder
	content.WriteString(user("a", "", "First") + user("b", "a", "Early") + user("0", "a", "Second"))
	const rows = 50000
	for i := range rows {
		fmt.Fprintf(&content, `{"type":"system","uuid":"%d","parentUuid":"%d"}`+"\n", i+1, i)
	}
	content.WriteString(user("c", fmt.Sprint(rows), "Late") + user("d", fmt.Sprint(rows-16000), "Last"))
	p := parse(t, content.String())
	want := []string{"user: First", "user: Early (undone)", "user: Second", "user: Late (undone)", "user: Last"}
	if !slices.Equal(p.lines(), want) || len(p.Checkpoint) > 10*rows {
		t.Errorf("got %q, and a checkpoint of %d bytes", p.lines(), len(p.Checkpoint))
	}
}

func TestEdits(t *testing.T) {
	p := parse(t, reply("a", "", "m", call("1", "Write", `{"file_path":"/m/A.md","content":"é\n"}`)+","+
		call("2", "Edit", `{"file_path":"B.md","old_string":"x","new_string":"y"}`)+","+call("3", "Read", `{"file_path":"/m/A.md"}`)+","+
		call("4", "MultiEdit", `{"file_path":"/m/C.md","edits":[{"old_string":"1","new_string":"2"},{"old_string":"3"}]}`))+
		result("b", "a", "1", "Updated", `"toolUseResult":{"type":"update","filePath":"/m/A.md","originalFile":"e"}`))
	if before := p.Messages[1].Before; len(before) != 1 || before["/m/A.md"] != "e" {
		t.Errorf("before the write: %q", before)
	}
	var got []transcript.Edit
	for _, c := range p.Messages[0].Calls {
		got = append(got, c.Edits...)
	}
	want := []transcript.Edit{
		{Path: "/m/A.md", Whole: true, New: "é\n"},
		{Path: "/src/a/B.md", Old: "x", New: "y"},
		{Path: "/m/C.md", Old: "1", New: "2"},
		{Path: "/m/C.md", Old: "3"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTitles(t *testing.T) {
	content := user("a", "", "Hello")
	for _, step := range [][2]string{
		{`{"type":"summary","summary":"Another's","leafUuid":"z"}`, ""},
		{`{"type":"summary","summary":"Old","leafUuid":"a"}`, "Old"},
		{`{"type":"ai-title","aiTitle":"Guessed"}`, "Guessed"},
		{`{"type":"custom-title","customTitle":"First"}`, "First"},
		{`{"type":"custom-title","customTitle":"Second"}`, "Second"},
		{`{"type":"custom-title","customTitle":7}`, "Second"},
		{`{"type":"ai-title","aiTitle":"Guessed again"}`, "Second"},
	} {
		content += step[0] + "\n"
		if got := parse(t, content).Title; got != step[1] {
			t.Errorf("after %s: got %q, want %q", step[0], got, step[1])
		}
	}
}

func TestACheckpointHoldsNoText(t *testing.T) {
	p := parse(t, `{"type":"ai-title","aiTitle":"hunter2"}`+"\n"+user("a", "", "hunter2")+
		row("attachment", "b", "a", `"attachment":{"type":"instructions","files":[{"path":"/C.md","type":"User","content":"hunter2"}]}`)+
		reply("c", "b", "m", call("1", "Bash", `{"command":"hunter2"}`)))
	if bytes.Contains(p.Checkpoint, []byte("hunter2")) || !strings.Contains(p.Prompt, "Contents of /C.md (user's private") {
		t.Errorf("checkpoint %q, prompt %q", p.Checkpoint, p.Prompt)
	}
}

func TestSessionsAndSubagentsAreListed(t *testing.T) {
	const side = `"isSidechain":true`
	home := storetest.Home(t, map[string]string{
		"projects/-p/s.jsonl":                                 user("a", "", "Hello"),
		"projects/-copy/s.jsonl":                              user("a", "", "Hello"),
		"projects/-p/cleared.jsonl":                           user("a", "", "<command-name>/clear</command-name>"),
		"projects/-p/agent-warm.jsonl":                        user("a", "", "Warmup", side) + reply("b", "a", "m", text("OK"), side),
		"projects/-p/agent-old.jsonl":                         user("a", "", "Look", side),
		"projects/-p/s/subagents/agent-new.jsonl":             user("a", "", "Audit", side) + reply("b", "a", "m", text("Found"), side),
		"projects/-p/s/subagents/agent-new.meta.json":         `{"description":"Check"}`,
		"projects/-p/s/subagents/model-calls/agent-x.jsonl":   "",
		"projects/-p/s/subagents/workflows/1/agent-run.jsonl": user("a", "", "Step", side),
		"projects/-p/s/subagents/workflows/1/journal.jsonl":   "",
		"projects/-p/memory/notes.jsonl":                      "",
		"projects/-p/deleted/subagents/agent-left.jsonl":      user("a", "", "Left behind", side),
		"projects/stray.txt":                                  "",
	})
	sources, err := claude.Agent{}.Transcripts(t.Context(), home)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, source := range sources {
		var p parsed
		if p.update(t, source.Paths[0]); !p.Hidden {
			got = append(got, fmt.Sprintf("%s<%s %s%q", source.ID, p.SubagentOf, p.Title, p.lines()))
		}
	}
	slices.Sort(got)
	want := []string{
		`agent-new<s Check["notice: Audit" "assistant: Found"]`,
		`agent-old<s ["notice: Look"]`,
		`agent-run<s ["notice: Step"]`,
		`s< ["user: Hello"]`,
	}
	if diff := cmp.Diff(want, got); diff != "" || len(sources) != 6 {
		t.Errorf("%d sources (-want +got):\n%s", len(sources), diff)
	}
}

func TestASubagentsReportSharesItsKey(t *testing.T) {
	caller := user("a", "", "Go") + reply("b", "a", "m", call("1", "Agent", "{}")) +
		result("c", "b", "1", "The report follows: Found", `"toolUseResult":{"agentId":"x","content":[`+text("Found")+`]}`)
	home := storetest.Home(t, map[string]string{
		"s.jsonl": caller, "fork.jsonl": caller,
		"s/subagents/agent-x.jsonl": user("p", "", "Audit") + reply("q", "p", "n", text("Found")) + reply("r", "q", "o", text("Later")),
	})
	var subagent parsed
	subagent.update(t, home.Path("s/subagents/agent-x.jsonl"))
	for _, name := range []string{"s.jsonl", "fork.jsonl"} {
		var p parsed
		p.update(t, home.Path(name))
		if m := p.Messages[2]; m.Text != "Found" || !m.Inherited || m.Key != subagent.Messages[1].Key {
			t.Errorf("%s: got %+v, want a copy of %+v", name, m, subagent.Messages[1])
		}
	}
}

// sameInSteps returns how reading content as it grows to each cut differs from reading it once.
func sameInSteps(tb testing.TB, path, content string, cuts []int) string {
	tb.Helper()
	var steps, once parsed
	for _, cut := range slices.Compact(append(slices.Sorted(slices.Values(cuts)), len(content))) {
		if err := os.WriteFile(path, []byte(content[:cut]), 0o600); err != nil {
			tb.Fatal(err)
		}
		steps.update(tb, path)
	}
	once.update(tb, path)
	steps.Checkpoint, once.Checkpoint = nil, nil
	return cmp.Diff(once, steps)
}

func TestReadingInStepsEqualsReadingOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	var pool []string
	for _, c := range transcripts {
		end := 0
		for line := range strings.Lines(c.content) {
			pool, end = append(pool, line), end+len(line)
			if diff := sameInSteps(t, path, c.content, []int{end - 1, end}); diff != "" {
				t.Fatalf("%s, cut at %d:\n%s", c.name, end, diff)
			}
		}
	}
	storetest.Property(t, func(rt *rapid.T) {
		var content string
		for i, line := range rapid.SliceOfN(rapid.SampledFrom(pool), 1, 20).Draw(rt, "lines") {
			content += strings.Replace(line, `"uuid":"`, `"uuid":"`+strings.Repeat("x", i%3), 1)
		}
		cuts := rapid.SliceOfN(rapid.IntRange(0, len(content)), 1, 8).Draw(rt, "cuts")
		if diff := sameInSteps(t, path, content, cuts); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, c := range transcripts {
		f.Add(c.content, uint(len(c.content)/2))
	}
	f.Fuzz(func(t *testing.T, content string, cut uint) {
		if diff := sameInSteps(t, filepath.Join(t.TempDir(), "s.jsonl"), content, []int{int(cut % uint(len(content)+1))}); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestRecordedSessions(t *testing.T) {
	r := storetest.AgentFixture(t, "claude-code")
	sources, err := claude.Agent{}.Transcripts(t.Context(), store.Home{Dir: r.Path(".claude")})
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]parsed{}
	for _, source := range sources {
		var p parsed
		if p.update(t, source.Paths[0]); !p.Hidden && p.SubagentOf == "" {
			listed[source.ID] = p
		}
	}
	if len(listed) != len(r.Sessions) {
		t.Errorf("got %d sessions, want %d", len(listed), len(r.Sessions))
	}
	for _, want := range r.Sessions {
		p, turns, speech := listed[want.ID], map[transcript.Role]int{}, ""
		for _, m := range p.Messages {
			if m.Text != "" && !slices.Contains(p.Undone, m.Key) && m.Role != transcript.Tool && m.Role != transcript.Notice {
				turns[m.Role]++
				speech += m.Text + "\n"
			}
		}
		if turns[transcript.Person] != want.UserTurns || turns[transcript.Assistant] != want.AssistantTurns || p.Project != want.Project ||
			p.ForkOf != want.ForkedFrom || p.Title != want.Title && (p.Title != "" || p.Messages[0].Text != want.Title) {
			t.Errorf("%s: %v in %q, titled %q, forked from %q", want.ID, turns, p.Project, p.Title, p.ForkOf)
		}
		for _, word := range slices.Concat(want.MustFind, want.MustNotFind, r.MustNotFind) {
			if strings.Contains(speech, word) != slices.Contains(want.MustFind, word) {
				t.Errorf("%s: %q is wrongly there or missing", want.ID, word)
			}
		}
	}
}

// BenchmarkParse reads every transcript of the home in CAIRN_BENCH_CLAUDE.
func BenchmarkParse(b *testing.B) {
	home := store.Home{Dir: os.Getenv("CAIRN_BENCH_CLAUDE")}
	if home.Dir == "" {
		b.Skip("CAIRN_BENCH_CLAUDE is not set")
	}
	for b.Loop() {
		sources, err := claude.Agent{}.Transcripts(b.Context(), home)
		var size int64
		for _, source := range sources {
			_, failure := claude.Agent{}.Parse(b.Context(), home, source, nil, func(transcript.Message) error { return nil })
			err, size = errors.Join(err, failure), size+source.Size
		}
		if b.SetBytes(size); err != nil {
			b.Fatal(err)
		}
	}
}

func TestASessionThatMovedBelongsToItsNewFolder(t *testing.T) {
	const preface = "Codebase and user instructions are shown below. Be sure to adhere to these instructions. " +
		"IMPORTANT: These instructions OVERRIDE any default behavior and you MUST follow them exactly as written."
	p := parse(t, user("a", "", "Hello")+`{"type":"relocated","relocatedCwd":"/src/other"}`+"\n"+
		user(
			"b",
			"a",
			"<system-reminder>Moved</system-reminder>\n\n"+preface+"\n\nContents of /src/other/CLAUDE.md:\n\nUse tabs",
			`"isMeta":true`,
		))
	if p.Project != "/src/other" || !strings.Contains(p.Prompt, "Use tabs") || strings.Contains(p.Prompt, "Moved") {
		t.Errorf("the project is %s, and the prompt %q", p.Project, p.Prompt)
	}
}

func TestASessionWithAReplyIsNeverHidden(t *testing.T) {
	ran := user("a", "", "<bash-input>ls</bash-input>")
	if !parse(t, ran).Hidden || parse(t, ran+reply("b", "a", "m", text("It is empty"))).Hidden {
		t.Error("want the session hidden until the model replies")
	}
}
