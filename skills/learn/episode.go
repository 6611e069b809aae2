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
	// bookkeeping are the tools with which the agent minds itself, and which are no part of a task.
	bookkeeping = []string{"memory", "todo", "clarify", "session_search", "skills_list", "skill_view", "skill_manage"}

	invokedSkill = lazy.Regexp(`has invoked the "([^"]+)" skill`)
	failureText  = lazy.Regexp(`(?i)^\W*(?:error|traceback|fatal|failed|exception)\b`)
	failureLine  = lazy.Regexp(`(?i)error|fail|fatal|denied|refused|not found|no such|cannot|can't|required|invalid|timed out`)
	glancing     = lazy.Regexp(`^(?:ls|cat|pwd|cd|head|tail|less|grep|rg|which|echo|wc|tree|git (?:status|diff|log|show))(?:\s[^;&>|\n]*)?$`)
	commandBreak = lazy.Regexp(`&&|\|\||[;\n]`)
	subcommand   = lazy.Regexp(`^[a-z][a-z:-]*$`)
	ruledOut     = lazy.Regexp("(?i)\\b(?:(?:don't|do not|never|stop) (?:use|using|run|running)|instead of|rather than|not)\\s+`?([\\w./-]*\\w)")
)

// attempt is one tool call whose outcome is known.
type attempt struct {
	tool    string
	command string // what a shell was given, if anything
	subject string // otherwise the file, address or query
	output  string
	failed  bool
}

// episode is what was asked, tried and corrected in one conversation.
type episode struct {
	session     sessions.Session
	request     string
	answer      string // the agent's last words
	calls       int
	start       int64 // the message with the first call
	attempts    []attempt
	corrections []string
	loaded      []string // the skills that the agent read
	wrote       []string // and those that it created or changed
	workflow    []string // the shapes of the commands that worked, each once
}

// readEpisode reads a conversation, passing all the text that it keeps through clean.
func readEpisode(t sessions.Transcript, clean func(string) string) *episode {
	e := &episode{session: t.Session}
	var pending []sessions.ToolCall
	spoke := false
	for _, m := range t.Messages {
		switch m.Role {
		case sessions.User:
			e.hear(m, spoke, clean)
		case sessions.Assistant:
			spoke = true
			if len(m.ToolCalls) > 0 {
				pending, e.calls, e.start = append(pending, m.ToolCalls...), e.calls+len(m.ToolCalls), cmp.Or(e.start, m.ID)
			} else if m.Kind == "" {
				e.answer = m.Words()
			}
		case sessions.Tool:
			answered := func(c sessions.ToolCall) bool { return c.ID == m.ToolCallID || c.ID == "" || m.ToolCallID == "" }
			if i := slices.IndexFunc(pending, answered); i >= 0 {
				e.note(pending[i], m.Text, clean)
				pending = slices.Delete(pending, i, i+1)
			}
		}
	}
	e.answer = clean(e.answer)
	for _, a := range e.steps() {
		for _, shape := range a.shapes() {
			if !slices.Contains(e.workflow, shape) {
				e.workflow = append(e.workflow, shape)
			}
		}
	}
	return e
}

func (e *episode) hear(m sessions.Message, spoke bool, clean func(string) string) {
	if name := invokedSkill().FindStringSubmatch(m.Text); name != nil && m.Kind == sessions.Skill {
		e.loaded = append(e.loaded, name[1])
	}
	said := clean(strings.Join(tidy.OwnSentences(m), " "))
	switch {
	case tidy.Unattended(e.session):
	case spoke && tidy.IsCorrection(m):
		e.corrections = append(e.corrections, said)
	case e.calls == 0 && (e.request == "" || len(strings.Fields(said)) > maxSmallTalkWords):
		e.request = said // the last thing of substance that was said before the work began
	}
}

func (e *episode) note(call sessions.ToolCall, result string, clean func(string) string) {
	args := readFields(call.Arguments)
	output, failed := readOutcome(result)
	switch {
	case call.Name == "skill_view" && !failed:
		e.loaded = append(e.loaded, args.text("name"))
	case call.Name == "skill_manage" && !failed && args.text("action") != "delete":
		e.wrote = append(e.wrote, args.text("name"))
	case !slices.Contains(bookkeeping, call.Name):
		a := attempt{
			tool: clean(call.Name), command: clean(args.text("command", "cmd")), failed: failed,
			subject: clean(args.text("path", "file_path", "url", "query", "pattern")), output: clean(tellingLine(output, failed)),
		}
		if !a.failed || !a.glance() || output != "" { // a search that finds nothing is no error
			e.attempts = append(e.attempts, a)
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

// tellingLine returns the last line of output or, of a failure, the last that speaks of one.
func tellingLine(output string, failed bool) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if strings.Contains(output, "PRIVATE KEY-----") { // one line of a key would not be known for a secret
		return guard.Mask
	}
	for _, line := range slices.Backward(lines) {
		if failed && failureLine().MatchString(line) && !strings.Contains(line, "*** [") { // make only passes a failure on
			return line
		}
	}
	if failed {
		return lines[0]
	}
	return lines[len(lines)-1]
}

// glance reports whether the attempt only looked at files.
func (a attempt) glance() bool {
	return a.tool == "read_file" || a.tool == "search_files" || glancing().MatchString(a.command)
}

// shapes returns each program that the attempt ran, with its subcommand but no other argument.
func (a attempt) shapes() (shapes []string) {
	script, _, _ := strings.Cut(a.command, "<<")
	for _, part := range commandBreak().Split(strings.ReplaceAll(script, "\\\n", " "), -1) {
		words := slices.DeleteFunc(strings.Fields(part), func(w string) bool { return w == "sudo" || strings.Contains(w, "=") })
		if len(words) == 0 || glancing().MatchString(strings.Join(words, " ")) {
			continue
		}
		shape := path.Base(words[0])
		if len(words) > 1 && subcommand().MatchString(words[1]) {
			shape += " " + words[1]
		}
		shapes = append(shapes, shape)
	}
	return shapes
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

// steps returns the attempts that worked and that the person did not rule out, in order. Glances
// count only where there was nothing else.
func (e *episode) steps() []attempt {
	var banned []string
	for _, m := range ruledOut().FindAllStringSubmatch(strings.Join(e.corrections, "\n"), -1) {
		banned = append(banned, m[1])
	}
	steps := slices.DeleteFunc(slices.Clone(e.attempts), func(a attempt) bool {
		program, _, _ := strings.Cut(a.command, " ")
		return a.failed || slices.Contains(banned, program)
	})
	if slices.ContainsFunc(steps, func(a attempt) bool { return !a.glance() }) {
		steps = slices.DeleteFunc(steps, attempt.glance)
	}
	return slices.CompactFunc(steps, func(a, b attempt) bool {
		return a.tool == b.tool && a.command == b.command && a.subject == b.subject
	})
}

// remedy returns what worked after the failure at index i: the attempts up to the next success of the
// same program or, if there is none, the next success alone. It is empty if nothing worked.
func (e *episode) remedy(i int) []attempt {
	const furthest = 4
	failure := e.attempts[i]
	later := slices.DeleteFunc(slices.Clone(e.attempts[i+1:]), func(a attempt) bool { return a.failed || a.glance() && !failure.glance() })
	later = later[:min(len(later), furthest)]
	again := slices.IndexFunc(later, func(a attempt) bool {
		return a.tool == failure.tool &&
			(a.command == "" || slices.ContainsFunc(failure.shapes(), func(s string) bool { return strings.Contains(a.command, s) }))
	})
	return later[:min(len(later), max(again, 0)+1)]
}

func (e *episode) recovered() bool {
	for i, a := range e.attempts {
		if a.failed && len(e.remedy(i)) > 0 {
			return true
		}
	}
	return false
}

// repeats reports whether two conversations ran mostly the same commands in the same order.
func (e *episode) repeats(other *episode) bool {
	shared, rest := 0, other.workflow
	for _, shape := range e.workflow {
		if i := slices.Index(rest, shape); i >= 0 {
			shared, rest = shared+1, rest[i+1:]
		}
	}
	longer := max(len(e.workflow), len(other.workflow))
	return shared >= 2 && shared == longer || shared >= minWorkflowSteps && 3*shared >= 2*longer
}

// id names the conversation in a way that outlasts its compression.
func (e *episode) id() string { return cmp.Or(e.session.RootID, e.session.ID) }
