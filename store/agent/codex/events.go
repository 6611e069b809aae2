package codex

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"cairn/store/transcript"
)

// dispatch acts on the record in hand. Speech is written twice: an event_msg is what the person saw, and
// a response_item what the model saw, injected text included. So speech is taken only from events.
func (p *parser) dispatch() {
	switch kind, payload := p.record.kind, p.record.payload; {
	case kind.Is("event_msg"):
		p.event(payload)
	case kind.Is("response_item"):
		p.responseItem(payload)
	case kind.Is("compacted"):
		p.add(transcript.Message{Role: transcript.Summary, Text: summaryOf(payload)})
	case kind.Is("turn_context"):
		p.Cwd = cmp.Or(payload.Get("cwd").Text(), p.Cwd)
		if !p.Past {
			p.Model = cmp.Or(payload.Get("model").Text(), p.Model)
		}
	case kind.Is("session_meta") && p.Count == 0 && p.Copying == "":
		// The oldest forks say where they came from only by copying that thread's first line.
		if id := payload.Get("id").Text(); id != p.segment.thread && p.offset > 0 {
			p.Copying, p.ForkOf = id, cmp.Or(p.ForkOf, id)
		}
	}
}

func (p *parser) event(event transcript.Value) {
	switch event.Get("type").Text() {
	case "item_completed":
		p.item(event.Get("item"))
	case "user_message":
		if kind := event.Get("kind"); !kind.IsString() || kind.Is("plain") { // old versions give injected text another kind
			p.prompt(legacyImages(event)+typedPart(event.Get("message").Text()), nil)
		}
	case "agent_message":
		p.reply(event.Get("message").Text())
	case "agent_reasoning":
		p.Reasoning = append(p.Reasoning, p.hold())
	case "entered_review_mode":
		p.enterReview(event)
	case "exec_command_end":
		p.command(event.Get("call_id").Text(), event)
	case "patch_apply_end":
		p.fileChange(event.Get("call_id").Text(), event, !event.Get("success").Bool())
	case "token_count":
		p.countTokens(event.Get("info"))
	case "task_started", "turn_started":
		p.endTurn()
	case "task_complete", "turn_complete":
		p.endTurn()
		p.failure(event.Get("error"))
	case "error":
		p.failure(event)
	case "turn_aborted":
		p.endTurn()
		p.add(transcript.Message{Role: transcript.Notice, Text: "Interrupted"})
	case "thread_rolled_back":
		p.endTurn()
		p.rollBack(event.Get("num_turns").Int())
	}
}

// item acts on a finished item of the paginated format.
func (p *parser) item(item transcript.Value) {
	id := item.Get("id").Text()
	switch item.Get("type").Text() {
	case "UserMessage":
		var skills []string
		for part := range item.Get("content").Items() {
			if part.Get("type").Is("skill") {
				skills = append(skills, cmp.Or(part.Get("path").Text(), part.Get("name").Text()))
			}
		}
		p.prompt(typedPart(textOf(item.Get("content"), "\n")), skills)
	case "AgentMessage":
		if at := p.openCall(id); at >= 0 { // it was sent through a tool
			p.Calls[at].Shown = true
		}
		p.reply(textOf(item.Get("content"), ""))
	case "Plan":
		p.reply(item.Get("text").Text())
	case "Reasoning":
		p.Reasoning = append(p.Reasoning, p.hold())
	case "EnteredReviewMode":
		p.enterReview(item)
	case "CommandExecution":
		p.command(id, item)
	case "FileChange":
		p.fileChange(id, item, item.Get("status").IsString() && !item.Get("status").Is("completed"))
	case "McpToolCall":
		p.mcpCall(id, item)
	}
}

func (p *parser) responseItem(item transcript.Value) {
	switch kind := item.Get("type"); {
	case kind.Is("message"):
		if !item.Get("role").Is("assistant") {
			p.injected(item)
		}
	case kind.Is("web_search_call"):
		call := transcript.Call{ID: item.Get("id").Text(), Name: "web_search", Arguments: asJSON(item.Get("action"))}
		p.add(transcript.Message{Role: transcript.Assistant, Calls: []transcript.Call{call}})
	case isCall(kind):
		p.Calls = append(p.Calls, &openCall{ID: callID(item), Script: isScript(item), Record: p.hold()})
	case kind.Is("function_call_output"), kind.Is("custom_tool_call_output"):
		p.output(item)
	}
}

func (p *parser) prompt(text string, skills []string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	p.Skills = skills
	p.add(transcript.Message{Role: transcript.Person, Text: text, Skills: skills})
}

// typedPart removes the open files and selection that an editor puts before a prompt, or the form around an answer.
func typedPart(prompt string) string {
	if form, ok := strings.CutPrefix(prompt, "<send_user_message_question_reply>\n"); ok {
		var answers []string
		for reply := range transcript.Value(form).Items() {
			answers = append(answers, reply.Get("answer").Text())
		}
		return cmp.Or(strings.Join(answers, "\n"), prompt)
	}
	if before, typed, ok := strings.Cut(prompt, "\n## My request for Codex:"); ok && strings.HasPrefix(strings.TrimSpace(before), "# ") {
		return strings.TrimSpace(typed)
	}
	return prompt
}

// legacyImages returns a line for each picture of a user_message, which may be cut off in its first one.
func legacyImages(event transcript.Value) string {
	n := len(slices.Collect(event.Get("images").Items())) + len(slices.Collect(event.Get("local_images").Items()))
	if n == 0 && !event.Whole() {
		n = 1
	}
	return strings.Repeat(imageText+"\n", n)
}

func (p *parser) reply(text string) {
	if strings.TrimSpace(text) != "" {
		p.add(transcript.Message{Role: transcript.Assistant, Text: text})
	}
}

func (p *parser) enterReview(request transcript.Value) {
	p.Review = !request.Get("target", "type").Is("custom")
}

func (p *parser) takeReasoning() string {
	var texts []string
	for _, held := range p.Reasoning {
		event := p.load(held).payload
		item := event.Get("item")
		texts = append(texts, cmp.Or(event.Get("text").Text(), textOf(item.Get("summary_text"), "\n\n"), textOf(item.Get("raw_content"), "\n\n")))
	}
	p.Reasoning = nil
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// endTurn passes on what was waiting for a reply or a result that will not come.
func (p *parser) endTurn() {
	for _, open := range p.Calls {
		if !open.Shown {
			p.addCall(open)
		}
	}
	p.Calls, p.Review = nil, false
	if reasoning := p.takeReasoning(); reasoning != "" {
		p.send(transcript.Message{Role: transcript.Assistant, Time: p.record.time(), Reasoning: reasoning})
	}
}

// failure reports the error that ended a turn. Its message may be the JSON that the server sent.
func (p *parser) failure(failure transcript.Value) {
	if text := failure.Get("message").Text(); text != "" {
		text = cmp.Or(transcript.Value(text).Get("error", "message").Text(), text)
		p.add(transcript.Message{Role: transcript.Notice, Text: "Error: " + text})
	}
}

// summaryOf returns the summary of a compaction. Versions that record the new history begin it with a line of their own.
func summaryOf(compacted transcript.Value) string {
	text := compacted.Get("message").Text()
	if _, summary, ok := strings.Cut(text, "\n"); ok && bytes.Contains(compacted, []byte(`"replacement_history`)) {
		return summary
	}
	return cmp.Or(text, "(Codex keeps this summary encrypted.)")
}

// countTokens adds the last request's tokens. The event is repeated, so it counts only when the running total has moved.
func (p *parser) countTokens(info transcript.Value) {
	running, last := info.Get("total_token_usage"), info.Get("last_token_usage")
	total := running.Get("input_tokens").Int() + running.Get("output_tokens").Int()
	if total == 0 || total == p.Total {
		return
	}
	if p.Total = total; !p.Past {
		p.LiveTotal = total
	}
	if p.Copying != "" || p.segment.inherited {
		return
	}
	read, written := last.Get("cached_input_tokens").Int(), last.Get("cache_write_input_tokens").Int()
	p.Usage.Input += max(0, last.Get("input_tokens").Int()-read-written)
	p.Usage.CacheRead += read
	p.Usage.CacheWrite += written
	p.Usage.Output += last.Get("output_tokens").Int()
	p.Usage.Reasoning += last.Get("reasoning_output_tokens").Int()
}

// The parts of a prompt that a rollout records and that the person controls, in the order sent.
const (
	memoryPart = iota
	skillsPart
	instructionsPart
	promptParts
)

var promptMarks = [promptParts]struct{ role, start, end string }{
	memoryPart:       {"developer", summaryBegins, summaryEnds},
	skillsPart:       {"developer", "<skills_instructions>", "</skills_instructions>"},
	instructionsPart: {"user", instructionsHeading, instructionsEnd},
}

// promptPart returns one part of the prompt, with its marks, if an injected message holds it.
func promptPart(message transcript.Value, part int) string {
	marks := promptMarks[part]
	if !message.Get("role").Is(marks.role) || marks.role == "user" && !bytes.Contains(message, []byte(`"`+marks.start)) {
		return ""
	}
	// Codex splits a long memory over several parts of the message, at any byte.
	if inner, ok := between(textOf(message.Get("content"), ""), marks.start, marks.end); ok {
		return marks.start + inner + marks.end
	}
	return ""
}

// recordedPrompt returns the latest of each part, since a resumed thread is sent those that have changed.
func (p *parser) recordedPrompt() string {
	var parts []string
	for part, held := range p.Prompt {
		if held != nil {
			parts = append(parts, promptPart(p.load(held).payload, part))
		}
	}
	return strings.Join(parts, "\n\n")
}

// injected looks in a message to the model for what no event tells: the prompt, a goal, a skill named in plain text, a
// legacy ! command.
func (p *parser) injected(message transcript.Value) {
	for part := range p.Prompt {
		if !p.Past && promptPart(message, part) != "" {
			p.Prompt[part] = p.hold()
		}
	}
	if !message.Get("role").Is("user") {
		return
	}
	for content := range message.Get("content").Items() {
		switch text := content.Get("text").Text(); {
		case strings.HasPrefix(text, "<skill>\n<name>"):
			head, _, _ := strings.Cut(text, "</path>")
			name, _ := between(head, "<name>", "</name>")
			if _, path, ok := strings.Cut(head, "<path>"); ok && !slices.Contains(p.Skills, path) {
				p.add(transcript.Message{Role: transcript.Notice, Text: "Loaded the skill " + name, Skills: []string{path}})
			}
		case strings.HasPrefix(text, `<codex_internal_context source="user_goal">`):
			if _, rest, ok := strings.Cut(text, "\nUser set the goal: "); ok {
				quoted, _, _ := strings.Cut(rest, "\n")
				p.prompt("/goal "+transcript.Value(quoted).Text(), nil)
			}
		case strings.HasPrefix(text, "<user_shell_command>\n<command>"):
			command, result, _ := strings.Cut(text, "\n</command>")
			if output, ok := between(result, "Output:\n", "\n</result>"); ok && !p.Shell {
				_, command, _ = strings.Cut(command, "<command>\n")
				p.addShell(command, output, !strings.Contains(result, "<result>\nExit code: 0\n"))
			}
			p.Shell = false
		}
	}
}
