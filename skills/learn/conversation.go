package learn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"cairn/store/guard"
	"cairn/store/sessions"
	"cairn/store/sys/lazy"
	"cairn/store/tidy"
)

var (
	// housekeepingTools manage the agent's own state, and are not steps of a task.
	housekeepingTools = []string{"memory", "todo", "clarify", "session_search", "skills_list", "skill_view", "skill_manage"}

	invokedSkill    = lazy.Regexp(`has invoked the "([^"]+)" skill`)
	failureText     = lazy.Regexp(`(?i)^\W*(?:error|traceback|fatal|failed|exception)\b`)
	failureLine     = lazy.Regexp(`(?i)error|fail|fatal|denied|refused|not found|no such|cannot|can't|required|invalid|timed out`)
	readOnlyCommand = lazy.Regexp(
		`^(?:ls|cat|pwd|cd|head|tail|less|grep|rg|which|echo|wc|tree|git (?:status|diff|log|show))(?:\s[^;&>|\n]*)?$`,
	)
	commandBreak = lazy.Regexp(`&&|\|\||[;\n]`)
	subcommand   = lazy.Regexp(`^[a-z][a-z:-]*$`)
	ruledOut     = lazy.Regexp(
		"(?i)\\b(?:(?:don't|do not|never|stop) (?:use|using|run|running)|instead of|rather than|not)\\s+`?([\\w./-]*\\w)",
	)
)

// attempt is one tool call whose outcome is known.
type attempt struct {
	tool    string
	command string // what a shell was given, if anything
	subject string // otherwise the file, address or query
	output  string
	failed  bool
}

// conversation is what was asked, tried and corrected in one session.
type conversation struct {
	session     sessions.Session
	request     string
	answer      string // the agent's last words
	calls       int
	start       int64 // the message with the first call
	attempts    []attempt
	corrections []string
	loaded      []string // the skills that the agent read
	wrote       []string // and those that it created or changed
	workflow    []string // the distinct command names that worked
}

// readConversation reads a conversation, passing all the text that it keeps through clean.
func readConversation(t sessions.Transcript, clean func(string) string) *conversation {
	conv := &conversation{session: t.Session}
	var pending []sessions.ToolCall
	agentReplied := false
	for _, m := range t.Messages {
		switch m.Role {
		case sessions.User:
			conv.addUserMessage(m, agentReplied, clean)
		case sessions.Assistant:
			agentReplied = true
			if len(m.ToolCalls) > 0 {
				pending, conv.calls, conv.start = append(pending, m.ToolCalls...), conv.calls+len(m.ToolCalls), cmp.Or(conv.start, m.ID)
			} else {
				conv.answer = cmp.Or(m.Words(), conv.answer)
			}
		case sessions.Tool:
			answered := func(c sessions.ToolCall) bool { return c.ID == m.ToolCallID || c.ID == "" || m.ToolCallID == "" }
			if i := slices.IndexFunc(pending, answered); i >= 0 {
				conv.addToolResult(pending[i], m.Text, clean)
				pending = slices.Delete(pending, i, i+1)
			}
		}
	}
	conv.answer = clean(conv.answer)
	for _, a := range conv.steps() {
		for _, command := range a.commandNames() {
			if !slices.Contains(conv.workflow, command) {
				conv.workflow = append(conv.workflow, command)
			}
		}
	}
	return conv
}

func (conv *conversation) addUserMessage(m sessions.Message, agentReplied bool, clean func(string) string) {
	if name := invokedSkill().FindStringSubmatch(m.Text); name != nil && m.Kind == sessions.Skill {
		conv.loaded = append(conv.loaded, name[1])
	}
	said := clean(strings.Join(tidy.OwnSentences(m), " "))
	switch {
	case tidy.Unattended(conv.session), !m.FromPerson():
	case agentReplied && tidy.IsCorrection(m):
		conv.corrections = append(conv.corrections, said)
	case conv.calls == 0 && (conv.request == "" || len(strings.Fields(said)) > maxSmallTalkWords):
		conv.request = said // the last substantial message before the first tool call
	}
}

func (conv *conversation) addToolResult(call sessions.ToolCall, result string, clean func(string) string) {
	args := readFields(call.Arguments)
	output, failed := readOutcome(result)
	switch {
	case call.Name == "skill_view" && !failed:
		conv.loaded = append(conv.loaded, args.text("name"))
	case call.Name == "skill_manage" && !failed:
		for _, operation := range call.SkillOperations() {
			if operation.Action != "delete" {
				conv.wrote = append(conv.wrote, operation.Name)
			}
		}
	case !slices.Contains(housekeepingTools, call.Name):
		a := attempt{
			tool: clean(call.Name), command: clean(args.text("command", "cmd")), failed: failed,
			subject: clean(args.text("path", "file_path", "url", "query", "pattern")), output: clean(summaryLine(output, failed)),
		}
		if !a.failed || !a.readOnly() || output != "" { // a search that finds nothing is no error
			conv.attempts = append(conv.attempts, a)
		}
	}
}

// fields is a JSON object. It is nil for text of any other kind.
type fields map[string]any

func readFields(text string) (f fields) {
	_ = json.NewDecoder(strings.NewReader(text)).Decode(&f) // the agent may put a remark after the object
	return f
}

// text returns the first of the named fields that holds some.
func (f fields) text(names ...string) string {
	for _, name := range names {
		if s, _ := f[name].(string); strings.TrimSpace(s) != "" {
			return strings.TrimSpace(s)
		}
	}
	return ""
}

func readOutcome(result string) (output string, failed bool) {
	f := readFields(result)
	if f == nil {
		return result, failureText().MatchString(result)
	}
	code, _ := f["exit_code"].(float64)
	_, described := f["error"].(map[string]any)
	if code != 0 || described || f.text("error") != "" || f["success"] == false || f["status"] == "error" {
		return f.text("error", "stderr", "output", "message"), true
	}
	return f.text("output", "stdout"), false
}

// summaryLine returns the last line of output or, after a failure, the last line that mentions an error.
func summaryLine(output string, failed bool) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if strings.Contains(output, "PRIVATE KEY-----") { // a single line of a key would not be recognized as a secret
		return guard.Mask
	}
	for _, line := range slices.Backward(lines) {
		if failed && failureLine().MatchString(line) && !strings.Contains(line, "*** [") { // make's own line only repeats the failure
			return line
		}
	}
	if failed {
		return lines[0]
	}
	return lines[len(lines)-1]
}

// readOnly reports whether the attempt only looked at files.
func (a attempt) readOnly() bool {
	return a.tool == "read_file" || a.tool == "search_files" || readOnlyCommand().MatchString(a.command)
}

// commandNames returns each program that the attempt ran, with its subcommand but no other argument.
func (a attempt) commandNames() (names []string) {
	script, _, _ := strings.Cut(a.command, "<<")
	for _, part := range commandBreak().Split(strings.ReplaceAll(script, "\\\n", " "), -1) {
		words := slices.DeleteFunc(strings.Fields(part), func(w string) bool { return w == "sudo" || strings.Contains(w, "=") })
		if len(words) == 0 || readOnlyCommand().MatchString(strings.Join(words, " ")) {
			continue
		}
		command := path.Base(words[0])
		if len(words) > 1 && subcommand().MatchString(words[1]) {
			command += " " + words[1]
		}
		names = append(names, command)
	}
	return names
}

// label names the attempt within a sentence.
func (a attempt) label() string {
	switch {
	case a.command != "":
		return inlineCode(a.command)
	case a.subject != "":
		return fmt.Sprintf("%s on %s", inlineCode(a.tool), inlineCode(a.subject))
	}
	return inlineCode(a.tool)
}

// steps returns, in order, the attempts that worked and that the user did not rule out. Read-only ones count only if
// there are no others.
func (conv *conversation) steps() []attempt {
	var banned []string
	for _, m := range ruledOut().FindAllStringSubmatch(strings.Join(conv.corrections, "\n"), -1) {
		banned = append(banned, m[1])
	}
	steps := slices.DeleteFunc(slices.Clone(conv.attempts), func(a attempt) bool {
		program, _, _ := strings.Cut(a.command, " ")
		return a.failed || slices.Contains(banned, program)
	})
	if slices.ContainsFunc(steps, func(a attempt) bool { return !a.readOnly() }) {
		steps = slices.DeleteFunc(steps, attempt.readOnly)
	}
	return slices.CompactFunc(steps, func(a, b attempt) bool {
		return a.tool == b.tool && a.command == b.command && a.subject == b.subject
	})
}

// recovery returns what worked after the failure at index i: the attempts up to the next success of the
// same program or, if there is none, the next success alone. It is empty if nothing worked.
func (conv *conversation) recovery(i int) []attempt {
	const furthest = 4
	failure := conv.attempts[i]
	irrelevant := func(a attempt) bool { return a.failed || a.readOnly() && !failure.readOnly() }
	later := slices.DeleteFunc(slices.Clone(conv.attempts[i+1:]), irrelevant)
	later = later[:min(len(later), furthest)]
	again := slices.IndexFunc(later, func(a attempt) bool {
		return a.tool == failure.tool &&
			(a.command == "" || slices.ContainsFunc(failure.commandNames(), func(s string) bool { return strings.Contains(a.command, s) }))
	})
	return later[:min(len(later), max(again, 0)+1)]
}

func (conv *conversation) recovered() bool {
	for i, a := range conv.attempts {
		if a.failed && len(conv.recovery(i)) > 0 {
			return true
		}
	}
	return false
}

// sameWorkflow reports whether two conversations ran mostly the same commands in the same order.
func (conv *conversation) sameWorkflow(other *conversation) bool {
	shared, rest := 0, other.workflow
	for _, command := range conv.workflow {
		if i := slices.Index(rest, command); i >= 0 {
			shared, rest = shared+1, rest[i+1:]
		}
	}
	longer := max(len(conv.workflow), len(other.workflow))
	return shared >= 2 && shared == longer || shared >= minWorkflowSteps && 3*shared >= 2*longer
}

// id returns the conversation's root id, which compression does not change.
func (conv *conversation) id() string { return cmp.Or(conv.session.RootID, conv.session.ID) }
