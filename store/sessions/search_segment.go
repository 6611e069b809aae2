package sessions

import "context"

// segment is a session with a hit in it, and its place in its conversation.
type segment struct {
	title  string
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

// segment describes a session, once in a search, because its title is stored behind its long system
// prompt. Finding its copies takes reading the whole conversation, so that is done only for one that
// was compressed, and again only if it changes.
func (s *search) segment(ctx context.Context, id string) (segment, error) {
	if seg, known := s.segments[id]; known {
		return seg, nil
	}
	summarised := "0"
	if s.tx.schema.messages["active"] {
		summarised = "EXISTS (SELECT 1 FROM messages m WHERE m.session_id = s.id AND m.active = 0 AND {m.compacted})"
	}
	seg := segment{root: id}
	var hasParent, compacted flag
	err := s.tx.row(ctx, "SELECT {s.title}, {s.parent_session_id} IS NOT NULL, "+summarised+" FROM sessions s WHERE s.id = ?",
		[]any{id}, (*text)(&seg.title), &hasParent, &compacted)
	if err == nil && hasParent {
		seg.root, err = s.tx.root(ctx, id)
	}
	if err == nil && (seg.root != id || compacted) {
		seg.copies, err = s.copiesIn(ctx, id, seg.root)
	}
	s.segments[id] = seg
	return seg, err
}

func (s *search) copiesIn(ctx context.Context, id, root string) (map[int64]bool, error) {
	state := segmentState{root: root}
	err := s.tx.row(ctx, "SELECT count(*), max(m.id), total(NOT {m.active}) FROM messages m"+
		s.tx.schema.indexedBy("idx_messages_session_active")+" WHERE m.session_id = ?",
		[]any{id}, &state.rows, &state.lastID, &state.notCurrent)
	if err != nil {
		return nil, err
	}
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
