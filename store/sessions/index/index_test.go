package index

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/transcript"
)

func TestAConversationReadsBack(t *testing.T) {
	r := newRig(t)
	call := r.message(transcript.Assistant, "Writing it")
	call.Message.Reasoning, call.Message.Skills = "think", []string{"notes"}
	call.Message.Calls = []transcript.Call{
		{ID: "c1", Name: "Write", Arguments: `{"path":"/a"}`, Edits: []transcript.Edit{{Path: "/a", Whole: true, New: "tea"}}},
		{ID: "c2", Name: "Edit", Arguments: `{}`, Edits: []transcript.Edit{{Path: "/b", Old: "x", New: "y"}}},
	}
	result := r.message(transcript.Tool, "done")
	result.Message.CallID, result.Message.ToolName, result.Message.Before = "c1", "Write", map[string]string{"/a": ""}
	r.write("a", r.says("Note tea"), call, about(transcript.Conversation{
		Title: "Tea", Project: "/p", Model: "m", Handle: "h", Prompt: "Be brief", Usage: transcript.Usage{Input: 3, Output: 4},
	}))
	r.sync()
	r.append("a", result, r.message(transcript.Summary, "so far"), r.message(transcript.Notice, "interrupted"))
	r.sync()

	r.want("a cli Tea /p m h 0 5 2 3 4", `SELECT id, source, title, cwd, model, session_key, hidden, message_count, tool_call_count,
		input_tokens, output_tokens FROM sessions`)
	r.want("user 0 <nil> Note tea; assistant 0 <nil> Writing it; tool 0 <nil> done; system 1 <nil> so far; system 0 notice interrupted",
		"SELECT role, _compressed_summary, display_kind, content FROM messages ORDER BY id")
	r.want(`think [{"id":"c1","name":"Write","arguments":"{\"path\":\"/a\"}"},{"id":"c2","name":"Edit","arguments":"{}"}]`,
		"SELECT reasoning, tool_calls FROM messages WHERE tool_calls NOT NULL")
	r.want("/a 1 0  tea ''; /b 0 <nil> x y NULL", "SELECT path, whole, failed, old, new, quote(before) FROM edits ORDER BY position")
	r.want("notes a", "SELECT skill, session_id FROM skill_uses")
	r.want("a Be brief", "SELECT * FROM prompts")
	if n := r.agent.parsed.Load(); n != 5 {
		t.Errorf("%d messages were parsed, want each of 5 once", n)
	}
}

func TestWhatIsSearched(t *testing.T) {
	r := newRig(t)
	call := r.message(transcript.Assistant, "call")
	call.Message.Reasoning = "pondering"
	call.Message.Calls = []transcript.Call{{ID: "c", Name: "Bash", Arguments: `{"command":"ls\ntamarind \u6771\u4eac"}`}}
	r.write("a", r.says("请帮我制定数据库迁移计划"), r.says("v2重跑terraform"), r.says("한국어 메모도"), r.says("ภาษาไทยง่ายมาก"), r.says("Périscope Łódź"), call,
		r.message(transcript.Tool, "\x1b[31mFAILED\x1b[0m 日本語のメモ"), r.message(transcript.Tool, `{"out":"one\nzeppelin"}`),
		r.message(transcript.Summary, "heliotrope"), r.message(transcript.Notice, "interrupted"))
	r.sync()
	for want, queries := range map[string][]string{
		"a:请帮我制定数据库迁移计划":                 {"请", "划", "据", "数据", "据库迁", "迁移计划", "数据 计划", "数据 NOT 数库"},
		"a:v2重跑terraform":                {"terraform", "跑", "v2重", "重跑terraform", "v2重跑terraform"},
		"a:한국어 메모도":                      {"메모", "국", `"국어 메"`},
		"a:ภาษาไทยง่ายมาก":               {"ไทย", "ง่าย", "ง่", "ษ"},
		"a:Périscope Łódź":               {"periscope", "PÉRISCOPE", "lodz", "peri*", `"periscope łodz"`},
		"a:call":                         {"tamarind", "bash", "東京"},
		"a:\x1b[31mFAILED\x1b[0m 日本語のメモ": {"failed", "本語の", "モ", "failed NOT zeppelin"},
		`a:{"out":"one\nzeppelin"}`:      {"zeppelin", "out", `"one zeppelin"`, "zepp*"},
		"":                               {"数库", "计迁", "command", "pondering", "heliotrope", "interrupted", "31mfailed", `"lodz periscope"`},
	} {
		for _, query := range queries {
			r.wantHits(query, want)
		}
	}
}

func TestLongTextsReadBackWhole(t *testing.T) {
	r := newRig(t)
	var texts []string
	var records []record
	for i, words := range []int{0, 1, 15_000, 9_000, 100_000, 2} {
		texts = append(texts, strings.Repeat(fmt.Sprint("word", i, " "), words)+strings.Repeat("end", i))
		records = append(records, r.message(transcript.Tool, texts[i]))
	}
	r.write("a", append(records, r.says("nul\x00"))...)
	r.sync()
	if got := r.query("SELECT content FROM messages ORDER BY id"); !slices.Equal(got, append(texts, "nul\uFFFD")) {
		t.Error("the texts differ")
	}
	r.want("1", "SELECT count(*) FROM output_fts('word4 endendendend')")
}

func TestIDsFollowTimeAndSurviveARebuild(t *testing.T) {
	r := newRig(t)
	first, second, third := r.says("1"), r.says("2"), r.says("3")
	early, timeless, late := r.says("4"), r.says("5"), r.says("6")
	early.Message.Time, timeless.Message.Time, late.Message.Time = time.Unix(-5, 0), time.Time{}, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	r.write("a", first)
	r.write("b", second)
	r.sync()
	r.append("a", third, early, timeless, late)
	r.sync()
	r.want("1; 2; 3; 4; 5; 6", "SELECT content FROM messages WHERE id BETWEEN 1 AND 1 << 53 ORDER BY id")
	ids := strings.Join(r.query("SELECT id FROM messages ORDER BY id"), "; ")
	r.check(r.Discard(t.Context()))
	r.sync()
	r.want(ids, "SELECT id FROM messages ORDER BY id")
}

func TestACopyIsNoHitUntilItsOriginalGoes(t *testing.T) {
	for _, marked := range []bool{true, false} {
		for _, order := range [][]string{{"z", "fork"}, {"fork", "z"}} {
			r := newRig(t)
			said := r.says("walrus")
			said.Message.Skills = []string{"notes"}
			copied := *said.Message
			copied.Inherited = marked
			files := map[string][]record{"z": {said}, "fork": {{Message: &copied}, r.says("more")}}
			for _, id := range order {
				r.write(id, files[id]...)
				r.sync()
			}
			r.wantHits("walrus", "z:walrus")
			r.want("z", "SELECT session_id FROM skill_uses")
			r.want("walrus; more", "SELECT content FROM messages WHERE session_id = 'fork' ORDER BY id")

			r.append("z", about(transcript.Conversation{Undone: []string{copied.Key}}))
			r.sync()
			r.wantHits("walrus", "fork:walrus")
			r.append("z", about(transcript.Conversation{}))
			r.sync()
			r.wantHits("walrus", "z:walrus")

			r.check(os.Remove(r.fileOf("z")))
			r.sync()
			r.wantHits("walrus", "fork:walrus")
			r.want("fork", "SELECT session_id FROM skill_uses")
		}
	}
}

func TestAnUntitledConversationIsNamedByItsFirstLivePrompt(t *testing.T) {
	r := newRig(t)
	undone := r.says("mistake")
	r.write("a", undone, r.says("two\nlines"), about(transcript.Conversation{Undone: []string{undone.Message.Key}}))
	r.sync()
	r.want("two lines 1 1", "SELECT title, untitled, message_count FROM sessions")
	r.wantHits("mistake", "")
}

// everywhere returns a conversation with text in each field that is stored.
func (r *rig) everywhere(text string) []record {
	call, result := r.message(transcript.Assistant, text), r.message(transcript.Tool, text)
	call.Message.Reasoning = text
	call.Message.Calls = []transcript.Call{
		{ID: "c", Name: "Write", Arguments: `{"text":"` + text + `"}`, Edits: []transcript.Edit{{Path: "/a", Old: text, New: text}}},
	}
	result.Message.CallID, result.Message.Before = "c", map[string]string{"/a": text}
	return []record{r.says(text), call, result, about(transcript.Conversation{Title: text, Prompt: text + strings.Repeat(" pad", 100)})}
}

func TestNoSecretIsStored(t *testing.T) {
	const shaped, configured = "Zq8Xw3Kp9Lm2Vb7Nc4Rt6Yh1Jd5Fg0Sa", "quince7marrow"
	r := newRig(t)
	t.Setenv("SHOP_PASSWORD", configured)
	r.write("a", r.everywhere("kept ghp_"+shaped+" and "+configured)...)
	r.sync()
	if got := r.traces(shaped, configured, "kept [REDACTED] and [REDACTED] pad"); len(got) != 1 || got[0][0] != 'k' {
		t.Errorf("the files hold %q, want only the masked text", got)
	}
	r.want("10", "SELECT secrets FROM sessions")
	r.append("a", r.says("later")) // the checkpoint, which held the title, was not kept
	r.sync()
	r.wantAsRebuilt()
}

func TestACredentialThatIsConfiguredLaterLeavesTheIndex(t *testing.T) {
	const password = "quince7marrow"
	r := newRig(t)
	r.write("a", r.everywhere("try "+password)...)
	r.write("b", r.says("other"))
	r.sync()
	t.Setenv("SHOP_PASSWORD", password)
	r = rigAt(t, r.home.Dir)
	r.sync()
	if got, parsed := r.traces(password), r.agent.parsed.Load(); got != nil || parsed != 3 {
		t.Errorf("the files hold %q after %d messages were parsed, want nothing after 3", got, parsed)
	}
}

func TestALaterCredentialLeavesTextsThatAreNotSearched(t *testing.T) {
	const password = "quince7marrow"
	r := newRig(t)
	thought, result := r.message(transcript.Assistant, "hm"), r.everywhere("other")
	thought.Message.Reasoning, result[2].Message.Before["/a"] = "try "+password, password
	r.write("reasoning", thought)
	r.write("before", result...)
	r.write("summary", r.message(transcript.Summary, "tried "+password))
	r.write("title", r.says("hi"), about(transcript.Conversation{Title: "On " + password}))
	r.write("prompt", r.says("hi"), about(transcript.Conversation{Prompt: "Use " + password}))
	r.sync()
	t.Setenv("SHOP_PASSWORD", password)
	r = rigAt(t, r.home.Dir)
	if r.sync(); r.traces(password) != nil {
		t.Error("the files still hold it")
	}
	r.wantAsRebuilt()
}

func TestTheIndexOfADeletedHomeIsRemoved(t *testing.T) {
	gone := newRig(t)
	kept := rigAt(t, t.TempDir())
	gone.sync()
	kept.sync()
	gone.check(os.Remove(gone.home.Dir))
	rigAt(t, t.TempDir()).sync()
	if left, _ := filepath.Glob(gone.Path() + "*"); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
	kept.want("0", "SELECT count(*) FROM sessions")
}

func TestMessagesWithOneTimeFindIDsInAFewTries(t *testing.T) {
	const conversations, length = 200, 10
	r := newRig(t)
	for i := range conversations {
		records := make([]record, length)
		for j := range records {
			records[j] = record{Message: &transcript.Message{Role: transcript.Person, Time: time.Unix(1e9, 0), Text: "same"}}
		}
		r.write(fmt.Sprint("c", i), records...)
	}
	r.check(r.Discard(t.Context()))
	f, err := r.open(t.Context())
	r.check(err)
	defer f.Close()
	r.query(`CREATE TABLE tries (n); INSERT INTO tries VALUES (0);
		CREATE TRIGGER try BEFORE INSERT ON stored_messages BEGIN UPDATE tries SET n = n + 1; END`)
	r.sync()
	r.want("2000 1", "SELECT count(*), (SELECT n FROM tries) BETWEEN count(*) AND 20 * count(*) FROM stored_messages")
}

func TestDeletedWordsLeaveNoTrace(t *testing.T) {
	r := newRig(t)
	kept := r.says("narwhal")
	r.write("deleted", r.everywhere("jackfruit")...)
	r.write("shortened", append([]record{kept}, r.everywhere("vuvuzela")...)...)
	r.write("rewritten", r.everywhere("xylophone")...)
	r.sync()
	words := []string{"jackfruit", "vuvuzela", "xylophone", "narwhal"}
	if got := r.traces(words...); len(got) != len(words) {
		t.Fatalf("only %q are there to begin with", got)
	}
	reader, err := connect(r.Path()) // keeps the write-ahead log from being removed
	r.check(err)
	defer reader.Close()
	r.check(reader.QueryRowContext(t.Context(), "SELECT count(*) FROM sessions").Scan(new(int)))

	r.write("shortened", kept)
	r.write("rewritten", r.everywhere("other")...)
	if r.sync(); r.traces(words[1:3]...) != nil {
		t.Errorf("the files hold %q", r.traces(words[1:3]...))
	}
	r.check(os.Remove(r.fileOf("deleted")))
	r.sync()
	if got := r.traces(words...); !slices.Equal(got, words[3:]) {
		t.Errorf("the files hold %q", got)
	}
	r.wantAsRebuilt()
}

func TestOnlyALossOfWordsRewritesTheFile(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(*transcript.Message)
		rewritten string
	}{
		"more text":      {func(m *transcript.Message) { m.Text += " and more" }, "0"},
		"another call":   {func(m *transcript.Message) { m.Calls = append(m.Calls, transcript.Call{ID: "d", Name: "Read"}) }, "0"},
		"less text":      {func(m *transcript.Message) { m.Text = "the key" }, "1"},
		"less reasoning": {func(m *transcript.Message) { m.Reasoning = "" }, "1"},
		"an edited call": {func(m *transcript.Message) { m.Calls[0].Arguments = "{}" }, "1"},
		"no call":        {func(m *transcript.Message) { m.Calls = nil }, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			ask, reply := r.says("ask"), r.message(transcript.Assistant, "the key is blue")
			reply.Message.Reasoning, reply.Message.Calls = "hm", []transcript.Call{{ID: "c", Name: "Read", Arguments: `{"to":"/a"}`}}
			r.write("a", ask, reply)
			r.sync()
			f, err := connect(r.Path())
			r.check(err)
			defer f.Close()
			var before int // VACUUM counts as a change of schema
			r.check(f.QueryRowContext(t.Context(), "PRAGMA schema_version").Scan(&before))
			c.change(reply.Message)
			r.write("a", ask, reply)
			r.sync()
			r.want(c.rewritten, fmt.Sprint("SELECT schema_version > ", before, " FROM pragma_schema_version"))
			r.wantAsRebuilt()
		})
	}
}

func TestWhatCannotBeReadIsAWarningAndNoDeletion(t *testing.T) {
	r := newRig(t)
	r.write("a", r.says("one"))
	r.write("b", r.says("two"))
	r.write("gone", r.says("three"))
	r.sync()
	wantProblem := func(code store.ProblemCode) {
		t.Helper()
		if problems, err := r.Sync(t.Context(), nil); err != nil || len(problems) != 1 || problems[0].Code != code {
			t.Errorf("got %v, %v; want one %s", problems, err, code)
		}
	}
	r.agent.listErr = os.ErrPermission
	r.check(os.Remove(r.fileOf("gone")))
	wantProblem(Unlisted)
	r.want("one; two", "SELECT content FROM messages ORDER BY id")

	r.agent.listErr, r.agent.broken = nil, "b"
	r.append("a", r.says("four"))
	r.append("b", r.says("five"))
	wantProblem(Unreadable)
	r.want("one; two; four", "SELECT content FROM messages ORDER BY id")

	r.agent.broken = ""
	r.sync()
	r.wantAsRebuilt()
}

func TestNothingChangedWritesNothing(t *testing.T) {
	r := newRig(t)
	t.Setenv("SHOP_PASSWORD", "quince7marrow")
	r.write("a", r.says("one"))
	r.sync()
	r.check(os.Chtimes(r.Path(), time.Time{}, r.clock))
	r = rigAt(t, r.home.Dir)
	_, err := r.Sync(t.Context(), func(p Progress) { t.Errorf("progress: %v", p) })
	r.check(err)
	if info, err := os.Stat(
		r.Path(),
	); err != nil || info.ModTime().Year() != 2026 || info.ModTime().Month() != 3 ||
		r.agent.parsed.Load() != 0 {
		t.Errorf("the file was written, or a transcript was parsed: %v", err)
	}
}

// grow writes conversations that take several batches. The last is the newest.
func (r *rig) grow(conversations int) {
	for i := range conversations {
		r.write(fmt.Sprint("c", i), r.says(fmt.Sprint("prompt", i)), r.message(transcript.Tool, strings.Repeat("output ", 10_000)), r.says("bye"))
	}
}

func TestTheNewestAreCommittedFirst(t *testing.T) {
	r := newRig(t)
	r.grow(12)
	var seen []Progress
	_, err := r.Sync(t.Context(), func(p Progress) {
		if seen = append(seen, p); len(seen) == 2 {
			r.want("c11", "SELECT id FROM sessions WHERE NOT hidden ORDER BY started_at DESC")
		}
	})
	r.check(err)
	if first, last := seen[0], seen[len(seen)-1]; first.Done != 0 || last != (Progress{12, 12, first.TotalBytes, first.TotalBytes}) {
		t.Errorf("progress: %v", seen)
	}
}

func TestWhereTheFileIs(t *testing.T) {
	r := newRig(t)
	r.sync()
	cache, _ := os.UserCacheDir()
	if filepath.Dir(r.Path()) != filepath.Join(cache, "cairn") || rigAt(t, t.TempDir()).Path() == r.Path() {
		t.Errorf("the index is %s", r.Path())
	}
	for path, want := range map[string]os.FileMode{r.Path(): 0o600, filepath.Dir(r.Path()): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want && runtime.GOOS != "windows" {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	if left, _ := os.ReadDir(r.home.Dir); len(left) > 0 {
		t.Errorf("the home holds %v", left)
	}
	r.home.Sealed = true
	if path := New(r.home, r.agent).Path(); !strings.HasPrefix(path, r.home.Dir) {
		t.Errorf("a sealed home's index is %s", path)
	}
}

func TestTheStringsOfABinaryCheckpointAreScanned(t *testing.T) {
	if got := textIn([]byte("\xff\x01pw=abc\xfe\x14password=quince7 \u00e9\x00")); got != "password=quince7 \u00e9\n" {
		t.Errorf("got %q", got)
	}
}
