package claude

import (
	"cmp"
	"html"
	"slices"
	"strings"
	"time"

	"cairn/store/sys/lazy"
	"cairn/store/transcript"
)

// maxHeld bounds the messages that wait for a reply to show whether they are copies.
const maxHeld = 64

var terminalCode = lazy.Regexp(`\x1b\[[0-?]*[ -/]*[@-~]`)

// add makes m the next message of the row.
func (p *parser) add(m transcript.Message) error {
	if p.HasOwnReply || p.ReplyIsLast || len(p.held) >= maxHeld {
		if err := p.flush(); err != nil {
			return err
		}
	}
	n := p.Tree.at(p.at)
	if n.Key = cmp.Or(n.Key, hash(p.row.uuid, p.row.timestamp)); p.subagent && m.Role == transcript.Notice {
		n.Key += hash([]byte(p.id)) // a side chat's copy of a prompt must not stand for the person's own
	}
	if parent := p.copiedFrom(); parent != "" {
		m.Inherited, p.ForkOf = true, parent
	}
	m.Key = n.key(n.Count)
	m.Time, _ = time.Parse(time.RFC3339, p.row.timestamp.Text())
	n.Count++
	p.held, p.ReplyIsLast = append(p.held, m), false
	return nil
}

func (p *parser) flush() error {
	for _, m := range p.held {
		p.emitted, p.Unsure = true, !p.HasOwnReply && !m.Inherited
		if err := p.emit(m); err != nil {
			return err
		}
	}
	clear(p.held)
	p.held = p.held[:0]
	return nil
}

// addText adds a message that is only text, unless there is none.
func (p *parser) addText(role transcript.Role, text string, skills ...string) error {
	if text == "" {
		return nil
	}
	if role == transcript.Person || role == transcript.Summary {
		p.HasPrompt, p.Reply = true, 0 // a gateway can give every reply the same id
	}
	if role == transcript.Person && p.subagent { // these are the words of the parent's model, and its call holds them too
		role, p.Warmup = transcript.Notice, text == "Warmup" && p.ReplyRow == 0
	}
	return p.add(transcript.Message{Role: role, Text: text, Skills: skills})
}

func (p *parser) user() error {
	r := &p.row
	content := r.message.Get("content")
	if answered, err := p.results(content); answered {
		return err
	}
	if r.meta {
		p.Recorded.noteMove(content, p.offset)
		return nil
	}
	if r.summary {
		return p.addText(transcript.Summary, summaryText(contentText(content)))
	}
	text := contentText(content)
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
	}
	afterCommand := p.AfterCommand
	p.AfterCommand = starts("<command-name>")
	switch {
	case !fromPerson(r.origin) || r.promptSource.Is("system"):
		return p.addText(transcript.Notice, element(text, "summary"))
	case starts("<command-message>") && element(text, "command-name") != "":
		return p.addText(transcript.Person, commandText(text), strings.TrimPrefix(element(text, "command-name"), "/"))
	case afterCommand && starts("<local-command-stdout>") && r.turnOrigin.Is("human"):
		// A built-in command that begins a turn, as /plan and /goal can, is a prompt. Only its output says so.
		if p.command == "" {
			return transcript.ErrRewritten
		}
		return p.addText(transcript.Person, p.command)
	case r.promptSource.IsString() && !strings.Contains(text, "</"): // a prompt that only begins like one of those below
		return p.addText(transcript.Person, typedText(text))
	case starts("<command-name>"):
		p.command = commandText(text)
	case starts("<task-notification>"):
		return p.addText(transcript.Notice, element(text, "summary"))
	case starts("[Request interrupted by user"):
		return p.addText(transcript.Notice, "Interrupted")
	case starts("<bash-input>"):
		return p.addText(transcript.Notice, "! "+element(text, "bash-input"))
	case starts("<bash-stdout>", "<bash-stderr>"):
		output := join(element(text, "bash-stdout"), "\n", element(text, "bash-stderr"))
		if output = terminalCode().ReplaceAllString(output, ""); output != "" {
			return p.add(transcript.Message{Role: transcript.Tool, ToolName: "Bash", Text: html.UnescapeString(output)})
		}
	case starts("<user-memory-input>"): // old versions saved a line that began with # to memory
		return p.addText(transcript.Person, "# "+element(text, "user-memory-input"))
	case !starts("<local-command-", "<teammate-message"):
		return p.addText(transcript.Person, typedText(withoutInjected(text)))
	}
	return nil
}

// results adds a message for each result of a call in content, and for what the person typed with it. It reports
// whether there is any.
func (p *parser) results(content transcript.Value) (found bool, err error) {
	var last transcript.Message
	for block := range content.Items() {
		var kind, id, output transcript.Value
		m := transcript.Message{Role: transcript.Tool}
		for name, value := range block.Fields() {
			switch string(name) {
			case "type":
				kind = value
			case "tool_use_id":
				id = value
			case "content":
				output = value
			case "is_error":
				m.Failed = value.Bool()
			}
		}
		if !kind.Is("tool_result") {
			continue
		}
		call := p.Calls[hash(id)]
		delete(p.Calls, hash(id))
		if found = true; call.Group != 0 {
			p.Tree.at(p.at).Group = call.Group
		}
		m.CallID, m.ToolName, m.Inherited, m.Text = id.Text(), call.Tool, call.Inherited, outputText(output)
		if (call.Tool == "Write" || call.Tool == "Edit" && isMarkdown(p.row.result.Get("filePath").Text())) && !m.Failed {
			m.Before = replacedBy(p.row.result, p.row.cwd) // a copy of a source file for each edit would swell the index
		} else if call.Tool == "Agent" || call.Tool == "Task" {
			p.takeReport(&m)
		}
		if err := p.add(m); err != nil {
			return true, err
		}
		last = m
	}
	if found {
		if typed := p.row.typedInDialog(last); typed != "" {
			err = p.add(transcript.Message{Role: transcript.Person, Text: typed, Inherited: last.Inherited})
		}
	}
	return found, err
}

// takeReport makes m, the result of a subagent's call, the report alone, and a copy of the reply in the subagent's file.
func (p *parser) takeReport(m *transcript.Message) {
	report, n := reportOf(p.row.result), p.Tree.at(p.at)
	if report == "" || n.Count > 0 || p.reportKey == nil {
		return
	}
	n.Key = p.reportKey(p.row.result.Get("agentId").Text(), report)
	m.Text, m.Inherited = report, m.Inherited || n.Key != 0
}

func (p *parser) attachment() error {
	a := p.row.attachment
	kind := a.Get("type")
	if !kind.Is("queued_command") {
		p.Recorded.notePrompt(kind, a, p.offset)
		return nil
	}
	text, mode := contentText(a.Get("prompt")), a.Get("commandMode")
	if mode.IsString() && !mode.Is("prompt") || !fromPerson(a.Get("origin")) || a.Get("isMeta").Bool() ||
		strings.HasPrefix(text, "<task-notification>") {
		return p.addText(transcript.Notice, element(text, "summary"))
	}
	return p.addText(transcript.Person, typedText(text))
}

// assistant reads one row of a reply. Rows that follow each other make one message.
func (p *parser) assistant() error {
	r := &p.row
	var id, model, content, usage transcript.Value
	for name, value := range r.message.Fields() {
		switch string(name) {
		case "id":
			id = value
		case "model":
			model = value
		case "content":
			content = value
		case "usage":
			usage = value
		}
	}
	if r.apiError {
		return p.addText(transcript.Notice, contentText(content))
	} else if model.Is("<synthetic>") { // such as "No response requested."
		return nil
	}
	p.Model = cmp.Or(model.Text(), p.Model)
	if reply := hash(id, r.requestID); reply != p.Reply || !id.IsString() {
		if p.ReplyIsLast {
			if err := p.flush(); err != nil {
				return err
			}
		}
		p.Reply, p.ReplyRow, p.ReplyIsLast = reply, p.at, false
		p.Usage, p.ReplyUsage = addUsage(p.Usage, p.ReplyUsage), transcript.Usage{}
	}
	p.Tree.at(p.at).Group = p.ReplyRow

	parent := p.copiedFrom()
	// What an earlier call has passed on cannot be amended.
	if !p.emitted && (p.ReplyIsLast && len(p.held) == 0 || parent != "" && p.Unsure) {
		return transcript.ErrRewritten
	}
	if parent == "" {
		p.HasOwnReply, p.Unsure = true, false
		if usage != nil {
			p.ReplyUsage = usageOf(usage)
		}
	} else if !p.HasOwnReply {
		// A fork made with --fork-session marks only the replies that it copied, but all that comes before one is copied too.
		for i := range p.held {
			p.held[i].Inherited = true
		}
	}
	return p.extendReply(p.replyPart(content, parent != ""))
}

func (p *parser) replyPart(content transcript.Value, inherited bool) transcript.Message {
	m := transcript.Message{Role: transcript.Assistant, Text: strings.TrimSpace(content.Text())}
	for block := range content.Items() {
		switch kind := block.Get("type"); {
		case kind.Is("text"):
			m.Text = join(m.Text, "\n\n", strings.TrimSpace(block.Get("text").Text()))
		case kind.Is("thinking"):
			m.Reasoning = join(m.Reasoning, "\n\n", strings.TrimSpace(block.Get("thinking").Text()))
		case kind.Is("tool_use"):
			id, tool, input := block.Get("id"), block.Get("name").Text(), block.Get("input")
			p.Calls[hash(id)] = openCall{Tool: tool, Group: p.ReplyRow, Inherited: inherited}
			m.Calls = append(m.Calls, transcript.Call{
				ID: id.Text(), Name: tool, Arguments: cmp.Or(string(input), "{}"), Edits: editsOf(tool, input, p.row.cwd),
			})
			if tool == "Skill" && input.Get("skill").Text() != "" {
				m.Skills = append(m.Skills, strings.TrimPrefix(input.Get("skill").Text(), "/"))
			}
		}
	}
	return m
}

func (p *parser) extendReply(part transcript.Message) error {
	switch {
	case p.ReplyIsLast && len(p.held) > 0:
		m := &p.held[len(p.held)-1]
		m.Text, m.Reasoning = join(m.Text, "\n\n", part.Text), join(m.Reasoning, "\n\n", part.Reasoning)
		m.Calls, m.Skills = append(m.Calls, part.Calls...), append(m.Skills, part.Skills...)
	case part.Text != "" || part.Reasoning != "" || part.Calls != nil:
		err := p.add(part)
		p.ReplyIsLast = true
		return err
	}
	return nil
}

func usageOf(v transcript.Value) transcript.Usage {
	return transcript.Usage{
		Input: v.Get("input_tokens").Int(), Output: v.Get("output_tokens").Int(),
		CacheRead: v.Get("cache_read_input_tokens").Int(), CacheWrite: v.Get("cache_creation_input_tokens").Int(),
	}
}
