package sessions

import (
	"context"
	"database/sql"
)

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

// meet describes the sessions of some hits, once in a search, because a title is stored behind the long
// system prompt. Finding the copies in one takes reading the whole conversation, so that is done only
// if it was compressed, and again only if it changes.
func (s *search) meet(ctx context.Context, hits []Hit) error {
	var ids []string
	for _, hit := range hits {
		if _, known := s.segments[hit.SessionID]; !known {
			ids, s.segments[hit.SessionID] = append(ids, hit.SessionID), segment{root: hit.SessionID}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	summarised := "0"
	if s.tx.schema.messages["active"] {
		summarised = "EXISTS (SELECT 1 FROM messages m WHERE m.session_id = s.id AND m.active = 0 AND {m.compacted})"
	}
	query := "SELECT j.key, {s.title}, {s.parent_session_id} IS NOT NULL, " + summarised +
		" FROM json_each(?) j CROSS JOIN sessions s ON s.id = j.value"
	return s.tx.each(ctx, query, []any{jsonList(ids)}, func(rows *sql.Rows) error {
		var i int
		var title text
		var hasParent, compacted flag
		err := rows.Scan(&i, &title, &hasParent, &compacted)
		id := ids[i]
		seg := segment{title: string(title), root: id}
		if err == nil && hasParent {
			seg.root, err = s.tx.root(ctx, id)
		}
		if err == nil && (seg.root != id || compacted) {
			seg.copies, err = s.copiesIn(ctx, id, seg.root)
		}
		s.segments[id] = seg
		return err
	})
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
	copies, err := s.conversationCopies(ctx, id)
	if err == nil {
		s.cache.Store(id, cachedCopies{state, copies})
	}
	return copies, err
}

// conversationCopies returns the copies in the whole of id's conversation, which it reads once in a search.
func (s *search) conversationCopies(ctx context.Context, id string) (map[int64]bool, error) {
	tip, err := s.tx.tip(ctx, id)
	if copies, known := s.copies[tip]; known || err != nil {
		return copies, err
	}
	chain, err := s.tx.ancestry(ctx, tip)
	if err != nil {
		return nil, err
	}
	outline, err := s.tx.readingOrder(ctx, chain, false)
	if err != nil {
		return nil, err
	}
	copies := make(map[int64]bool, len(outline.originals))
	for id := range outline.originals {
		copies[id] = true
	}
	s.copies[tip] = copies
	return copies, nil
}
