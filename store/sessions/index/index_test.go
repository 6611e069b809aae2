package index

import (
	"testing"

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
