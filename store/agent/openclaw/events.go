package openclaw

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"cairn/store/sys/lazy"
	"cairn/store/transcript"
)

// parser turns the events of one session into messages.
type parser struct {
	listing
	emit    func(transcript.Message) error
	version int

	parents map[string]string // by the id of an event
	leaf    string            // the event at which the live branch ends
	active  map[string]row    // the live branch by seq, if the database has it; it then takes the place of parents
	emitted []emittedEvent

	writes    map[string]string // the path that a call writes whole, by the call's id
	tools     map[string]string // the name of a call's tool, by the call's id
	lastReply string
	spoken    bool
}

type emittedEvent struct{ key, id, seq string }

func newParser(l listing, emit func(transcript.Message) error) *parser {
	return &parser{listing: l, emit: emit, parents: map[string]string{}, writes: map[string]string{}, tools: map[string]string{}}
}

// eventKey identifies an event and its copies. The id alone will not do, since older ones have only eight digits.
func eventKey(event transcript.Value) string {
	return event.Get("id").Text() + " " + event.Get("timestamp").Text()
}

// add parses one event. One that is torn or of an unknown type is skipped.
func (p *parser) add(event transcript.Value, seq string) error {
	if !event.Whole() {
		return nil
	}
	kind, id := event.Get("type").Text(), event.Get("id").Text()
	m := transcript.Message{Key: eventKey(event)}
	m.Time, _ = time.Parse(time.RFC3339, event.Get("timestamp").Text()) // a message counts without it
	if kind == "session" {
		p.Project, p.version = event.Get("cwd").Text(), event.Get("version").Int()
		if parent := event.Get("parentSession").Text(); parent != "" && p.legacy {
			p.ForkOf, p.created = strings.TrimSuffix(filepath.Base(parent), legacySuffix), m.Time
		}
		return nil
	}
	if id == "" { // the first version had none
		id = fmt.Sprint("#", len(p.parents))
		m.Key += id
	}
	p.link(kind, id, event)
	m.Inherited = (p.ForkOf != "" || p.subagent) && m.Time.Before(p.created)
	switch kind {
	case "message":
		p.readMessage(&m, event.Get("message"))
	case "compaction", "branch_summary":
		m.Role, m.Text = transcript.Summary, event.Get("summary").Text()
	case "reset":
		m.Role, m.Text = transcript.Notice, "Reset: from here on, the model starts afresh"
	}
	if m.Role == "" || m.Role != transcript.Tool && m.Text == "" && m.Reasoning == "" && m.Calls == nil {
		return nil
	}
	p.spoken = p.spoken || m.Role == transcript.Person || m.Role == transcript.Assistant
	p.emitted = append(p.emitted, emittedEvent{m.Key, id, seq})
	return p.emit(m)
}

// link records an event's place in the tree. A "leaf" event moves the end of the live branch.
func (p *parser) link(kind, id string, event transcript.Value) {
	parent := event.Get("parentId")
	if kind == "leaf" {
		parent = event.Get("targetId")
	}
	p.parents[id] = parent.Text()
	if _, known := p.parents[parent.Text()]; !known && string(parent) != "null" { // it names none, or one that was lost
		p.parents[id] = p.leaf
	}
	if kind == "leaf" || !event.Get("appendMode").Is("side") {
		p.leaf = id
	}
}

func (p *parser) finish() transcript.Conversation {
	live := map[string]bool{}
	for id := p.leaf; id != "" && !live[id]; id = p.parents[id] {
		live[id] = true
	}
	for _, e := range p.emitted {
		if p.active != nil && p.active[e.seq] == nil || p.active == nil && !live[e.id] {
			p.Undone = append(p.Undone, e.key)
		}
	}
	p.Hidden = !p.spoken
	return p.Conversation
}

// textOf returns the text of a message's content, which is a string or a list of blocks.
func textOf(content transcript.Value) string {
	parts := []string{content.Text()}
	for block := range content.Items() {
		switch block.Get("type").Text() {
		case "text":
			parts = append(parts, block.Get("text").Text())
		case "image":
			parts = append(parts, "[image]")
		}
	}
	return joinLines(parts...)
}

func (p *parser) readMessage(m *transcript.Message, v transcript.Value) {
	m.Text = textOf(v.Get("content"))
	switch v.Get("role").Text() {
	case "user":
		p.readPrompt(m, v)
	case "assistant":
		p.readReply(m, v)
	case "toolResult":
		m.Role, m.CallID = transcript.Tool, v.Get("toolCallId").Text()
		m.ToolName = cmp.Or(p.tools[m.CallID], v.Get("toolName").Text())
		m.Failed = v.Get("isError").Bool() || v.Get("details", "status").Is("error")
		if path := p.writes[m.CallID]; path != "" && v.Get("details", "created").Bool() {
			m.Before = map[string]string{path: ""}
		}
	case "bashExecution":
		m.Role, m.ToolName, m.Text = transcript.Tool, "exec", joinLines("$ "+v.Get("command").Text(), v.Get("output").Text())
	}
}

var (
	// contextBlocks matches what a channel puts before the person's words. Older versions stored it, and the date, with them.
	contextBlocks = lazy.Regexp("^(?:[^\n]*(?:\\(untrusted[^\n]*\\):|⟦openclaw:ctx⟧)\n```json\n(?s:.*?)\n```\\s*)+")
	datePrefix    = lazy.Regexp(`^\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\] `)
	// queuedHeading stands before each of the messages that were sent during a turn, and passed on together.
	queuedHeading = lazy.Regexp(`\n---\nQueued #\d+.*\n`)
	// ownPrompt matches the prompts that OpenClaw writes in the person's place.
	ownPrompt = lazy.Regexp(`^(?:\[OpenClaw [a-z ]+\]|\[cron:|\[Subagent Context\]|<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>|` +
		`Read HEARTBEAT\.md if it exists|Pre-compaction memory flush|A new session was started via /new)`)
)

func (p *parser) readPrompt(m *transcript.Message, v transcript.Value) {
	const firstWithOwnWords = 4
	m.Role, m.Text = transcript.Person, contextBlocks().ReplaceAllString(m.Text, "")
	if p.version < firstWithOwnWords {
		m.Text = contextBlocks().ReplaceAllString(datePrefix().ReplaceAllString(m.Text, ""), "")
	}
	if queued, ok := strings.CutPrefix(m.Text, "[Queued messages while agent was busy]"); ok {
		m.Text = strings.TrimSpace(queuedHeading().ReplaceAllString(queued, "\n"))
	}
	for file := range v.Get("__openclaw", "media").Items() {
		if mark := "[" + cmp.Or(file.Get("fileName").Text(), file.Get("kind").Text(), "file") + "]"; !strings.Contains(m.Text, mark) {
			m.Text = joinLines(m.Text, mark)
		}
	}
	source, byOwner := v.Get("provenance", "kind"), v.Get("__openclaw", "senderIsOwner").Bool()
	if p.subagent && !m.Inherited && !byOwner || source != nil && !source.Is("external_user") || ownPrompt().MatchString(m.Text) {
		m.Role = transcript.Notice
	}
	p.lastReply = ""
}

func (p *parser) readReply(m *transcript.Message, v transcript.Value) {
	if v.Get("model").Is("delivery-mirror") && m.Text == p.lastReply { // the record that a reply was sent to a channel
		return
	}
	m.Role, p.lastReply = transcript.Assistant, m.Text
	for block := range v.Get("content").Items() {
		switch block.Get("type").Text() {
		case "thinking":
			m.Reasoning = joinLines(m.Reasoning, block.Get("thinking").Text())
		case "toolCall":
			p.readCall(m, block)
		}
	}
	if stop := v.Get("stopReason"); (stop.Is("error") || stop.Is("aborted")) && m.Calls == nil && m.Text == "" {
		m.Role, m.Text = transcript.Notice, cmp.Or(v.Get("errorMessage").Text(), "Interrupted")
	}
	if !v.Get("provider").Is("openclaw") { // which marks a reply that no model wrote
		p.Model = cmp.Or(v.Get("model").Text(), p.Model)
	}
	if usage := v.Get("usage"); !m.Inherited {
		p.Usage.Input += usage.Get("input").Int()
		p.Usage.Output += usage.Get("output").Int()
		p.Usage.CacheRead += usage.Get("cacheRead").Int()
		p.Usage.CacheWrite += usage.Get("cacheWrite").Int()
	}
}

// readCall adds a call to m, with the edits that it asks for or the skill that it reads. Paths start from the workspace.
func (p *parser) readCall(m *transcript.Message, block transcript.Value) {
	name, args := block.Get("name").Text(), block.Get("arguments")
	if id := args.Get("id").Text(); name == "tool_call" && id != "" { // the model reaches most tools through this one
		name, args = strings.TrimPrefix(id, "openclaw:core:"), args.Get("args")
	}
	call := transcript.Call{ID: block.Get("id").Text(), Name: name, Arguments: "{}"}
	p.tools[call.ID] = name
	if json.Valid(args) {
		call.Arguments = string(args)
	}
	path := transcript.Resolve(p.Project, strings.TrimPrefix(cmp.Or(args.Get("path").Text(), args.Get("file_path").Text()), "@"))
	replace := func(v transcript.Value) {
		before, after := cmp.Or(v.Get("oldText").Text(), v.Get("old_string").Text()), cmp.Or(v.Get("newText").Text(), v.Get("new_string").Text())
		if before != after {
			call.Edits = append(call.Edits, transcript.Edit{Path: path, Old: before, New: after})
		}
	}
	switch call.Name {
	case "read":
		if filepath.Base(path) == "SKILL.md" {
			m.Skills = append(m.Skills, path)
		}
	case "write":
		call.Edits, p.writes[call.ID] = []transcript.Edit{{Path: path, Whole: true, New: args.Get("content").Text()}}, path
	case "edit":
		replace(args)
		for edit := range args.Get("edits").Items() {
			replace(edit)
		}
	case "apply_patch":
		call.Edits = transcript.PatchEdits(args.Get("input").Text(), p.Project)
	}
	m.Calls = append(m.Calls, call)
}
