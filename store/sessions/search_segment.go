package sessions

import "context"

// segment is the place of a session in its conversation.
type segment struct {
	root   string         // the first segment
	copies map[int64]bool // the messages that compression copied from earlier ones
}

// segmentState changes whenever the copies in a session can have.
type segmentState struct {
	root                     string
	rows, lastID, notCurrent integer
}

type cachedCopies struct {
	state  segmentState
	copies map[int64]bool
}

// segment describes a session with a hit in it. Finding its copies takes reading the whole
// conversation, so that is done only for one that was compressed, and again only if it changes.
func (s *search) segment(ctx context.Context, id string) (segment, error) {
	if seg, known := s.segments[id]; known {
		return seg, nil
	}
	state := segmentState{root: id}
	var hasParent flag
	err := s.tx.row(ctx, `SELECT count(*), max(m.id), total(NOT {m.active}),
			(SELECT {s.parent_session_id} IS NOT NULL FROM sessions s WHERE s.id = ?1)
		FROM messages m `+s.tx.schema.indexedBy("idx_messages_session_active")+` WHERE m.session_id = ?1`,
		[]any{id}, &state.rows, &state.lastID, &state.notCurrent, &hasParent)
	if err == nil && hasParent {
		state.root, err = s.tx.root(ctx, id)
	}
	seg := segment{root: state.root}
	if err == nil && (state.root != id || state.notCurrent > 0) {
		seg.copies, err = s.copiesIn(ctx, id, state)
	}
	s.segments[id] = seg
	return seg, err
}

func (s *search) copiesIn(ctx context.Context, id string, state segmentState) (map[int64]bool, error) {
	entry, _ := s.cache.Load(id)
	if cached, ok := entry.(cachedCopies); ok && cached.state == state {
		return cached.copies, nil
	}
	outline, err := s.tx.outline(ctx, id, false)
	if err != nil {
		return nil, err
	}
	copies := make(map[int64]bool, len(outline.originals))
	for id := range outline.originals {
		copies[id] = true
	}
	s.cache.Store(id, cachedCopies{state, copies})
	return copies, nil
}
