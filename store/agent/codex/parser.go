package codex

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"cairn/store/transcript"
)

// parser turns the records of one thread into messages.
type parser struct {
	state

	ctx     context.Context
	catalog *catalog
	emit    func(transcript.Message) error
	lineage []string // the thread, after the forks on whose behalf it is read
	err     error    // the first failure to emit or to read, which ends the parse

	segment   *segment
	record    record // the one in hand
	offset    int64  // of that record
	shortened bool   // it is only the head of its line
	originals []original
}

// state is the checkpoint. It is stored unmasked, so it holds places in rollouts and never their text.
type state struct {
	Layout   []string
	Position transcript.Position // in the last segment

	Count  int      // of the messages so far, which numbers them
	Keys   []keyRun // their keys
	Turns  []int    // the numbers of the live prompts
	Undone [][2]int // ranges of numbers
	Spoken bool

	ForkOf, Model, Cwd string
	Usage              transcript.Usage
	LiveTotal          int // the running count of tokens on the live branch
	Prompt             [promptParts]*heldRecord

	segmentState
}

// segmentState starts afresh with each rollout, so that its messages get the same keys in every thread that builds on it.
type segmentState struct {
	Own      int  // how many of its messages are not copies
	Past     bool // the record in hand is beyond its live part
	Finished bool
	Total    int // the running count of tokens

	Copying  string // the thread of whose history all so far is a copy, or ""
	Compared int    // how many of that thread's messages have been passed

	Reasoning []*heldRecord // waits for the reply that it leads to
	Calls     []*openCall   // wait for their results
	Skills    []string      // that the last prompt named
	Shell     bool          // a command that the person ran has been passed on, and its copy for the model is next
	Review    bool          // the next prompt is Codex's own wording of a review
}

// keyRun gives keys to the messages from number From on: Rollout:First, Rollout:First+1, and so on.
type keyRun struct {
	From    int
	Rollout string
	First   int
}

// heldRecord is a record that is needed later. After a checkpoint it is read again from its place.
type heldRecord struct {
	Rollout string
	Offset  int64
	record  record
}

func (p *parser) thread() string { return p.lineage[len(p.lineage)-1] }

func (p *parser) begin(s *segment) {
	p.segment, p.segmentState = s, segmentState{Total: p.LiveTotal}
	p.Cwd = s.project
	if s.base == "" {
		p.Copying = s.copiedFrom
	}
	if !s.inherited && s.copiedFrom != s.thread {
		p.ForkOf = cmp.Or(p.ForkOf, s.copiedFrom)
	}
}

func (p *parser) shorten(head []byte) bool {
	p.shortened = headIsEnough(head)
	return p.shortened
}

func (p *parser) line(line []byte, offset int64) error {
	whole := p.shortened || transcript.Value(line).Whole()
	if p.shortened = false; !whole {
		rest := lastRecord(line)
		if len(rest) == len(line) {
			return nil
		}
		line = rest
	}
	s := p.segment
	p.record, p.offset = parseRecord(line), offset
	if p.Past = p.Past || s.past(p.record, offset); p.Past && s.inherited {
		return errStop
	}
	if s.ownFrom > 0 && p.record.ordinal.Int() >= s.ownFrom && p.Copying != "" {
		p.Copying, p.Calls, p.Reasoning = "", nil, nil
	}
	p.dispatch()
	return p.err
}

// hold keeps the record in hand.
func (p *parser) hold() *heldRecord {
	r := record{timestamp: slices.Clone(p.record.timestamp), payload: slices.Clone(p.record.payload)}
	return &heldRecord{Rollout: p.segment.id, Offset: p.offset, record: r}
}

// load returns a record that was kept.
func (p *parser) load(h *heldRecord) record {
	if r := p.catalog.rollouts[h.Rollout]; h.record.payload == nil && r != nil && p.err == nil {
		h.record, p.err = r.recordAt(p.ctx, h.Offset)
	}
	return h.record
}

// add passes on a message, with any reasoning that led to it.
func (p *parser) add(m transcript.Message) {
	if m.Time.IsZero() {
		m.Time = p.record.time()
	}
	if reasoning := p.takeReasoning(); m.Role == transcript.Assistant {
		m.Reasoning = reasoning
	} else if reasoning != "" {
		p.send(transcript.Message{Role: transcript.Assistant, Time: m.Time, Reasoning: reasoning})
	}
	p.send(m)
}

// send gives a message its key and its place in the thread, and emits it.
func (p *parser) send(m transcript.Message) {
	s := p.segment
	key := keyRun{From: p.Count, Rollout: s.id, First: p.Own}
	asWritten := len(p.lineage) > 1 // it is read to be compared with a copy
	switch from, copied := p.originalOf(m); {
	case p.err != nil, copied && s.subagent && !asWritten:
		return
	case copied:
		key.Rollout, key.First, m.Inherited = from.rollout, from.number, true
	default:
		p.Own++
		m.Inherited = s.inherited
	}
	if last := len(p.Keys) - 1; last < 0 || p.Keys[last].Rollout != key.Rollout || p.Keys[last].First-p.Keys[last].From != key.First-key.From {
		p.Keys = append(p.Keys, key)
	}
	switch {
	case p.Past:
		p.undo(p.Count, p.Count+1)
	case m.Role == transcript.Person && p.record.kind.Is("event_msg"): // a note or a goal begins no turn
		p.Turns = append(p.Turns, p.Count)
	}
	if m.Role == transcript.Person && (s.subagent || p.Review) && !asWritten {
		m.Role, p.Review = transcript.Notice, false // nobody typed it
	}
	p.Spoken = p.Spoken || m.Role == transcript.Person || m.Role == transcript.Assistant
	m.Key = p.key(p.Count)
	p.Count++
	p.err = p.emit(m)
}

// source returns the rollout that first held message n, and the message's number there.
func (p *parser) source(n int) (rollout string, number int) {
	at, found := slices.BinarySearchFunc(p.Keys, n, func(run keyRun, n int) int { return cmp.Compare(run.From, n) })
	if !found {
		at--
	}
	return p.Keys[at].Rollout, p.Keys[at].First + n - p.Keys[at].From
}

func (p *parser) key(n int) string {
	rollout, number := p.source(n)
	return rollout + ":" + strconv.Itoa(number)
}

// undo takes the messages from one number up to another off the live branch. No later ones have been.
func (p *parser) undo(from, to int) {
	for last := len(p.Undone) - 1; last >= 0 && p.Undone[last][1] >= from; last-- {
		from, p.Undone = min(from, p.Undone[last][0]), p.Undone[:last]
	}
	p.Undone = append(p.Undone, [2]int{from, to})
}

// rollBack undoes the last turns, as a rewind does in the legacy format.
func (p *parser) rollBack(turns int) {
	if keep := max(0, len(p.Turns)-turns); keep < len(p.Turns) && !p.Past {
		p.undo(p.Turns[keep], p.Count)
		p.Turns = p.Turns[:keep]
	}
}

func (p *parser) undoneKeys() (keys []string) {
	for _, span := range p.Undone {
		for n := span[0]; n < span[1]; n++ {
			keys = append(keys, p.key(n))
		}
	}
	return keys
}
