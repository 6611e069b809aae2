package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"cairn/store"
	"cairn/store/transcript"
)

// segment is one rollout as a thread uses it.
type segment struct {
	*rollout
	header
	inherited bool      // it is another thread's, and is read only up to end
	abandoned bool      // a rewind went back to before all of it
	end       *boundary // where the next live segment takes over, or nil
}

// past reports whether the record at offset is beyond the live part of s.
func (s *segment) past(r record, offset int64) bool {
	switch {
	case s.end == nil:
		return s.abandoned
	case s.end.offset > 0: // ordinals can repeat after a crash
		return offset >= s.end.offset
	}
	return r.ordinal.Int() >= s.end.ordinal
}

// segments returns what must be read for a thread, in order: the rollouts that it inherits, then all its own.
// Missing is the id of a rollout that it builds on and that is gone.
func (c *catalog) segments(ctx context.Context, thread string) (segments []*segment, missing string, err error) {
	byID := map[string]*segment{}
	open := func(r *rollout) (*segment, error) {
		first, err := r.recordAt(ctx, 0)
		byID[r.id] = &segment{rollout: r, header: parseHeader(first), inherited: r.thread != thread, abandoned: true}
		return byID[r.id], err
	}
	own, err := moveLiveToEnd(ctx, c.threads[thread])
	if err != nil {
		return nil, "", err
	}
	for _, r := range own {
		s, err := open(r)
		if err != nil {
			return nil, "", err
		}
		segments = append(segments, s)
	}
	if len(segments) == 0 {
		return nil, "", store.Errorf(store.NotFound, "Codex has no thread %s", thread)
	}
	s := segments[len(segments)-1]
	for s.abandoned = false; s.base != ""; {
		base := byID[s.base]
		switch {
		case c.rollouts[s.base] == nil:
			return segments, s.base, nil
		case base == nil:
			if base, err = open(c.rollouts[s.base]); err != nil {
				return nil, "", err
			}
			segments = slices.Insert(segments, 0, base)
		case !base.abandoned: // a cycle
			return segments, "", nil
		}
		end := s.baseEnd
		if !base.startsLine(end.offset) {
			end.offset = 0
		}
		base.abandoned, base.end, s = false, &end, base
	}
	return segments, "", nil
}

// moveLiveToEnd moves the rollout that Codex continues to the end of a thread's own. That is the newest, unless a rewind was never
// recorded in Codex's database, and a later turn went to an older one. Files are read only if their times suggest that.
func moveLiveToEnd(ctx context.Context, own []*rollout) ([]*rollout, error) {
	live := len(own) - 1
	for i := len(own) - 2; i >= 0; i-- {
		if !own[i].info.ModTime().After(own[live].info.ModTime()) {
			continue
		}
		older, olderErr := own[i].lastTurn(ctx)
		newer, newerErr := own[live].lastTurn(ctx)
		if err := cmp.Or(olderErr, newerErr); err != nil {
			return nil, err
		}
		if !newer.IsZero() && older.After(newer) {
			live = i
		}
	}
	if live == len(own)-1 {
		return own, nil
	}
	return slices.Concat(own[:live], own[live+1:], own[live:live+1]), nil
}

// layoutOf describes all that a checkpoint takes as fixed, which is everything but the growth of the last segment.
func layoutOf(segments []*segment) (layout []string) {
	for i, s := range segments {
		if s.inherited || i == len(segments)-1 && !s.compressed() {
			layout = append(layout, s.id)
		} else {
			layout = append(layout, fmt.Sprint(s.id, " ", s.info.Size(), " ", s.info.ModTime().UnixNano()))
		}
	}
	return layout
}

// Parse passes on the messages of a thread: those that it inherits, then its own, rewound ones included.
func (Agent) Parse(
	ctx context.Context, home store.Home, source transcript.Source, checkpoint []byte, emit func(transcript.Message) error,
) (_ transcript.Conversation, err error) {
	c, ok := source.Listing.(*catalog)
	if !ok {
		if c, err = readCatalog(ctx, home); err != nil {
			return transcript.Conversation{}, err
		}
	}
	p := &parser{ctx: ctx, catalog: c, emit: emit, lineage: []string{source.ID}}
	if err := p.run(checkpoint); err != nil {
		return transcript.Conversation{}, err
	}
	return p.conversation()
}

// run reads the thread from its start, or from a checkpoint.
func (p *parser) run(checkpoint []byte) error {
	segments, _, err := p.catalog.segments(p.ctx, p.thread())
	if err != nil {
		return err
	}
	layout := layoutOf(segments)
	if checkpoint != nil {
		if json.Unmarshal(checkpoint, &p.state) != nil || !slices.Equal(p.Layout, layout) {
			return transcript.ErrRewritten
		}
		if p.segment = segments[len(segments)-1]; p.Position.Offset > 0 || p.segment.compressed() {
			return p.readSegment()
		}
		if p.Count > 0 { // the last rollout had no first line yet, so what it builds on was not known
			return transcript.ErrRewritten
		}
		p.state = state{}
	}
	p.Layout = layout
	for _, s := range segments {
		p.begin(s)
		if err := p.readSegment(); err != nil {
			return err
		}
	}
	return nil
}

// readSegment reads what has not been read of the current segment.
func (p *parser) readSegment() (err error) {
	s, lines := p.segment, transcript.Lines{Shorten: p.shorten, Each: p.line}
	switch {
	case s.end == nil && !s.abandoned && !s.compressed():
		p.Position, err = lines.ReadFile(p.ctx, s.path, p.Position)
		return err
	case p.Finished:
		return nil
	}
	if err := s.read(p.ctx, 0, lines); err != nil {
		return err
	}
	if !s.inherited {
		p.endTurn()
	}
	p.Finished = true
	return p.err
}

// conversation returns what is known once the thread has been read.
func (p *parser) conversation() (_ transcript.Conversation, err error) {
	s := p.segment
	c := transcript.Conversation{
		Title: p.catalog.titles[p.thread()], Project: s.project, Model: p.Model, Origin: s.origin, Prompt: p.recordedPrompt(),
		Archived: s.archived, Hidden: s.internal || !p.Spoken, Usage: p.Usage, Undone: p.undoneKeys(),
	}
	if s.subagent {
		c.SubagentOf = s.parent
	} else {
		c.ForkOf = p.ForkOf
	}
	if p.err != nil {
		return c, p.err
	}
	c.Checkpoint, err = json.Marshal(p.state)
	return c, err
}
