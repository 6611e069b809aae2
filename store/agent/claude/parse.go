package claude

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"strings"

	"cairn/store"
	"cairn/store/transcript"
)

// checkpointFormat changes whenever a checkpoint's fields, or the messages that a file gives, do.
const checkpointFormat = 1

// checkpoint is the state of a parser between two lines. It is stored unmasked, so it holds no text
// of the conversation: a title or a prompt is read again from its offset.
type checkpoint struct {
	Format   int
	Position transcript.Position
	Tree     tree
	Calls    map[uint64]openCall // by the hash of the id

	Project, Model, Origin, ForkOf, SubagentOf string
	HasPrompt, Warmup                          bool
	AfterCommand                               bool // the last user row was a built-in command

	Reply       uint64 // the hash of the latest reply's id
	ReplyRow    int32
	ReplyIsLast bool             // no message has followed it, so its next row would change it
	ReplyUsage  transcript.Usage // not yet in Usage
	Usage       transcript.Usage

	HasOwnReply bool // so the rows that a fork copied are over
	Unsure      bool // messages were passed on that the next reply could show to be copies

	Recorded recorded
}

// openCall is a call of a tool that has no result yet.
type openCall struct {
	Tool      string
	Group     int32
	Inherited bool
}

// parser turns the rows of one file into messages.
type parser struct {
	checkpoint
	id       string
	subagent bool
	emit     func(transcript.Message) error
	emitted  bool                 // during this call of Parse
	held     []transcript.Message // a reply that may have more rows, or messages that may prove to be copies
	command  string               // that built-in command, if this call of Parse read it
	row      row
	at       int32 // the number of row in Tree
	offset   int64 // of row in the file

	reportKey func(agentID, report string) uint64 // nil in the parser that it runs
}

// Parse reads a session or a subagent.
func (Agent) Parse(
	ctx context.Context, _ store.Home, source transcript.Source, saved []byte, emit func(transcript.Message) error,
) (transcript.Conversation, error) {
	p := parser{id: source.ID, subagent: strings.HasPrefix(source.ID, subagentPrefix), emit: emit}
	if len(saved) > 0 && (gob.NewDecoder(bytes.NewReader(saved)).Decode(&p.checkpoint) != nil || p.Format != checkpointFormat) {
		return transcript.Conversation{}, transcript.ErrRewritten
	}
	p.reportKey = func(agentID, report string) uint64 { return reportKey(ctx, source.Paths[0], agentID, report) }
	if err := p.read(ctx, source.Paths[0]); err != nil {
		return transcript.Conversation{}, err
	}
	return p.conversation(ctx, source.Paths[0])
}

// read passes on the messages that follow the checkpoint.
func (p *parser) read(ctx context.Context, path string) (err error) {
	if p.Format = checkpointFormat; p.Calls == nil {
		p.Calls = map[uint64]openCall{}
	}
	lines := transcript.Lines{Skip: func(head []byte) bool { return isCopy(transcript.Value(head).Get("type")) }, Each: p.line}
	if p.Position, err = lines.ReadFile(ctx, path, p.Position); err != nil {
		return err
	}
	return p.flush()
}

func (p *parser) conversation(ctx context.Context, path string) (transcript.Conversation, error) {
	c := transcript.Conversation{
		Project: p.Project, Model: p.Model, Origin: p.Origin, ForkOf: p.ForkOf,
		Hidden: !p.HasPrompt && !p.HasOwnReply, Usage: addUsage(p.Usage, p.ReplyUsage), Undone: p.Tree.undone(),
	}
	if p.subagent {
		var meta struct{ Description string }
		_ = readJSON(strings.TrimSuffix(path, transcriptExt)+".meta.json", &meta) // old versions write none
		c.Title, c.SubagentOf = meta.Description, p.SubagentOf
		c.Hidden = p.Warmup || p.SubagentOf == "" || isHousekeeping(p.id)
	} else if err := p.Recorded.read(ctx, path, &p.Tree, &c); err != nil {
		return c, err
	}
	var saved bytes.Buffer
	err := gob.NewEncoder(&saved).Encode(p.checkpoint)
	c.Checkpoint = saved.Bytes()
	return c, err
}

func (p *parser) line(line []byte, offset int64) error {
	r := &p.row
	// The oldest versions kept a subagent's rows in its parent's file.
	if !r.decode(line) || r.sidechain && !p.subagent {
		return nil
	}
	if p.offset = offset; !r.uuid.IsString() {
		p.Recorded.noteTitle(r.kind, line, offset)
		if r.kind.Is("relocated") { // by /cd, or on leaving a worktree
			p.Project = cmp.Or(transcript.Value(line).Get("relocatedCwd").Text(), p.Project)
		}
		return nil
	}
	var repeated bool
	if p.at, repeated = p.Tree.add(r); repeated {
		return nil
	}
	if p.Project == "" || p.Origin == "" || p.SubagentOf == "" {
		p.Project, p.Origin = cmp.Or(p.Project, r.cwd.Text()), cmp.Or(p.Origin, r.entrypoint.Text())
		p.SubagentOf = cmp.Or(p.SubagentOf, r.sessionID.Text())
	}
	switch {
	case r.kind.Is("assistant"):
		return p.assistant()
	case r.kind.Is("user"):
		return p.user()
	case r.kind.Is("attachment"):
		return p.attachment()
	case r.kind.Is("system"):
		launch := transcript.Value(element(r.content.Text(), "forked-skill-launch"))
		if name := launch.Get("skillName").Text(); name != "" {
			return p.addText(transcript.Notice, "Started the skill "+name+" in a subagent", name)
		}
	}
	return nil
}

// copiedFrom returns the id of the session from which the row was copied, if the row says so.
func (p *parser) copiedFrom() string {
	if p.subagent {
		return ""
	}
	if id := cmp.Or(p.row.forkedFrom.Get("sessionId").Text(), p.row.requestSession.Text()); id != p.id {
		return id
	}
	return ""
}

func addUsage(a, b transcript.Usage) transcript.Usage {
	return transcript.Usage{
		Input: a.Input + b.Input, Output: a.Output + b.Output, CacheRead: a.CacheRead + b.CacheRead, CacheWrite: a.CacheWrite + b.CacheWrite,
	}
}
