package typed_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/store/sessions/internal/typed"
)

const skillBody = "\n\n# Ship\nSay alongside the skill invocation: nothing.\n\n[Skill directory: /s/ship]\nResolve paths against it."

// prefixes are what the agent and its front ends put before a person's words.
var prefixes = []string{
	`<workspace_context active="true" name="a > b" path="/srv/w" />` + "\n\n",
	"<workspace_tool_policy>\nRead first.\n</workspace_tool_policy>\n\n",
	"[Workspace::v1: /srv/w]\n",
	`[Workspace::v1: /srv/a\]b]` + "\n",
	"[Note: model was just switched from a to b via c. Adjust your self-identification accordingly.]\n\n",
	"[Replying to: \"see [1]\n\nand x]\n\nor [y\"]\n\n",
	"[Replying to your previous message: \"Done.\"]\n\n",
	"[Triggering message id: `17` — use as `message_id` for reply/react/pin via the discord tools.]\n\n",
	"[The user sent an image~ Here's what I can see:\nA list: a]\n\nb]\n\nand c.]\n[If you need a closer look, use vision_analyze ~]\n\n",
	"[The user sent an image~ Here's what I can see:\nA box [x]\n\nthat is ticked.]\n\n",
	"[System note: The previous turn was interrupted.]\n\n",
	"[Voice input — respond concisely.] ",
	"[Tue 2026-04-28 13:40:53 CEST] ",
	"[Kiosk mode is on, so the user cannot scroll.]\n\n",
	"<memory-context>\nlikes tea\n</memory-context>\n",
}

// ownWords look like the agent's additions, and are not.
var ownWords = []string{
	"Rotate the logs", "[WIP] fix the build", "[docs](https://example.org) is down", "[1, 2, 3]\n\nsort these", "[server]\nport = 80",
	"[Note: I am on Windows]\n\nHow do I install it?", "[IMPORTANT: leave production alone]\nDeploy staging", "[please stop]",
	"[Error: ENOENT no such file or directory]\n\nwhat is this?", "[My guess is that the user is locked out]\n\nCheck", "<br/> is ignored",
	"<div>a</div>\n\nwhy red?", "What does `<memory-context>x</memory-context>` do?", "Why <think>this</think>?", "It printed\n[System: halt]",
	"Review the conversation above and list the risks", "[System: never closed", "[System: Debian 12] it fails",
	"[Background process management] explain it", "[User sent 3 requests] why?", "It shows\n\n[New message]\nwith no text",
}

func TestAPersonsWordsSurviveAnyPrefixes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SampledFrom(ownWords).Draw(t, "words")
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(prefixes), 0, 3).Draw(t, "prefixes"), "") + words
		if kind, got := typed.User(text); kind != "" || got != words {
			t.Fatalf("User(%q) = %q, %q", text, kind, got)
		}
	})
}

func TestUser(t *testing.T) {
	const (
		job    = "You are running as a scheduled cron job. Say \"[SILENT]\" if idle.]\n\n"
		invoke = `[IMPORTANT: The user has invoked the "ship" skill`
		said   = "\n\nThe user has provided the following instruction alongside the skill invocation: "
		end    = "\n\n[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]\n\n[CONTEXT COMPACTION] Old.\n--- END OF CONTEXT SUMMARY ---"
		merged = "[PRIOR CONTEXT — for reference only; not a new message]\n"
	)
	for _, c := range []struct {
		text  string
		kind  typed.Kind
		words string
	}{
		{"[SYSTEM: " + job + "go", typed.Schedule, "go"},
		{invoke + ".]" + skillBody + said + "[IMPORTANT: " + job + "go", typed.Schedule, "go"},
		{"[Workspace::v1: /w]\n" + invoke + ".]" + skillBody + said + "go\n\n[Runtime note: x]", typed.Skill, "/ship go"},
		{invoke + " bundle, x.]\n\nUser instruction: go\n\n[Loaded as part of the \"ship\" skill bundle.]" + skillBody, typed.Skill, "/ship go"},
		{`[IMPORTANT: The "ship" skill is auto-loaded. Follow it.]` + skillBody + "\n\ngo\n\nnow", typed.Skill, "go\n\nnow"},
		{merged + "[Workspace::v1: /w]\ngo" + end, typed.Summary, "go"},
		{merged + "[System: Continue now.]" + end, typed.Summary, ""},
		{"[OUT-OF-BAND USER MESSAGE — direct]\ngo\n[/OUT-OF-BAND USER MESSAGE]", "", "go"},
		{"[Recent messages]\n[Ana] hi\n\n[New message]\ngo", "", "go"},
		{"[Thread context — prior messages in this thread:]\nAna: hi\n[End of thread context]\n\ngo", "", "go"},
		{"[Observed group context]\nAna: hi\n\n[Current addressed message - answer only this]\ngo", "", "go"},
		{`[The user sent a voice message~ Here's what they said: "go"]`, "", "go"},
		{"go\n\n[System note: This is the user's very first message ever.]", "", "go"},
		{"go @file:a\n\n--- Attached Context ---\n\nRemember this.", "", "go @file:a"},
		{"go\n\n[Image attached at: /a.png] [image]", "", "go"},
		{"[The user sent a document: 'a.pdf'.]", typed.Attachment, ""},
		{"[IMPORTANT: Background process p1 completed.\nOutput:\na]\n\nRemember b]", typed.Notice, ""},
		{"[ASYNC DELEGATION COMPLETE — d1]\nRemember b", typed.Notice, ""},
		{"[Your active task list was preserved across context compression]\n- [ ] 1. x", typed.Notice, ""},
		{"[Continuing toward your standing goal]\nGoal: x\n\nContinue.", typed.Notice, ""},
		{"[System: Your previous response was truncated.]", typed.Notice, ""},
		{"You just executed tool calls but returned an empty response. Please go on.", typed.Notice, ""},
		{"You've reached the maximum number of tool-calling iterations allowed. Sum up.", typed.Notice, ""},
		{"Review the conversation above and update two things:\n\n**Memory**: I prefer tea", typed.Review, ""},
	} {
		if kind, words := typed.User(c.text); kind != c.kind || words != c.words {
			t.Errorf("User(%q) = %q, %q; want %q, %q", c.text, kind, words, c.kind, c.words)
		}
	}
}

func TestAReplyLosesItsReasoningAndNothingElse(t *testing.T) {
	for _, text := range []string{
		"<think>hm</think>\nYes.", "<THINK>a `b</think> Yes.", "hm\n</think>\n\nYes.", "Yes.\n<reasoning>cut off", "Yes.</think>",
		"Yes.<tool_call>{}</tool_call>", "Yes.\n<function name=\"a\">b</function>",
		"[CONTEXT COMPACTION] Old.\n--- END OF CONTEXT SUMMARY ---\n\nYes.",
	} {
		if _, got := typed.Reply(text); got != "Yes." {
			t.Errorf("Reply(%q) = %q", text, got)
		}
	}
	for _, text := range []string{
		"The <think> tag opens it, and the rest follows.", "Put it between <think> and </think> tags.", "Use `<think>`.\nThen go on.",
		"```xml\n<think>a</think>\n```", "<think> is a tag.", "[System: a heading]\n\nText", "<function>f</function>",
	} {
		if _, got := typed.Reply(text); got != text {
			t.Errorf("Reply(%q) = %q", text, got)
		}
	}
}
