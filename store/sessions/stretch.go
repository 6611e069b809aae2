package sessions

import (
	"context"
	"math"
	"slices"

	"cairn/store"
)

// MessageRange is consecutive rows of one session, as the agent's session_search tool shows them.
type MessageRange struct {
	Session       Session
	Messages      []Message
	Before, After int // how many rows of the stretch lie on each side of its anchor
}

// HeadAndTail returns the first head and the last tail of the messages that the agent has in view in one
// session, and how many it has in all. Ref is as for [DB.Resolve], whose errors it has, except that
// the id of an earlier segment means that very segment.
func (db *DB) HeadAndTail(ctx context.Context, ref string, head, tail int) (ends MessageRange, total int, err error) {
	ends, err = readOne(ctx, db, func(tx *txn) (s MessageRange, err error) {
		id, err := tx.find(ctx, ref)
		if err != nil {
			return s, err
		}
		ids, err := tx.liveIDs(ctx, id)
		if err != nil {
			return s, err
		}
		if total = len(ids); total > head+tail {
			ids = slices.Delete(ids, head, total-tail)
		}
		if s.Session, err = tx.session(ctx, id); err != nil {
			return s, err
		}
		s.Messages, err = tx.messages(ctx, ids)
		return s, err
	})
	return ends, total, err
}

// Around returns a message with up to window rows on each side, undone ones too. The message may be
// in any session of the lineage that ref names. It fails as [DB.HeadAndTail] does, and is NotFound if the
// message is elsewhere.
func (db *DB) Around(ctx context.Context, ref string, anchor int64, window int) (MessageRange, error) {
	return readOne(ctx, db, func(tx *txn) (MessageRange, error) {
		id, err := tx.find(ctx, ref)
		if err != nil {
			return MessageRange{}, err
		}
		owner, err := tx.first(ctx, "SELECT session_id FROM messages WHERE id = ?", anchor)
		if err != nil {
			return MessageRange{}, err
		}
		wanted, err := tx.forebear(ctx, id)
		if err != nil {
			return MessageRange{}, err
		}
		found, err := tx.forebear(ctx, owner)
		if err != nil {
			return MessageRange{}, err
		}
		if found != wanted {
			return MessageRange{}, store.Errorf(store.NotFound, "message %d is not in session %s", anchor, id).
				Hintf("take the message and the session from one result")
		}
		return tx.around(ctx, owner, anchor, window)
	})
}

func (tx *txn) around(ctx context.Context, id string, anchor int64, window int) (s MessageRange, err error) {
	ids, err := tx.idList(ctx, "SELECT id FROM messages WHERE session_id = ?", id)
	if err != nil {
		return s, err
	}
	slices.Sort(ids)
	if i, ok := slices.BinarySearch(ids, anchor); ok {
		s.Before, s.After = min(window, i), min(window, len(ids)-1-i)
		if s.Messages, err = tx.messages(ctx, ids[i-s.Before:i+s.After+1]); err != nil {
			return s, err
		}
	}
	s.Session, err = tx.session(ctx, id)
	return s, err
}

func (tx *txn) liveIDs(ctx context.Context, id string) ([]int64, error) {
	ids, err := tx.idList(ctx, "SELECT m.id FROM messages m WHERE m.session_id = ? AND {m.active}", id)
	slices.Sort(ids)
	return ids, err
}

// bookends returns the first things said before a stretch, and the last things said after it.
func (tx *txn) bookends(ctx context.Context, s MessageRange) (opening, closing []Message, err error) {
	const size = 3
	said := func(after, before int64, order string) ([]Message, error) {
		ids, err := tx.idList(ctx, `SELECT id FROM messages WHERE session_id = ? AND +id > ? AND +id < ?
			AND role IN ('user', 'assistant') AND content <> '' ORDER BY id `+order+` LIMIT +?`, s.Session.ID, after, before, size)
		if err != nil {
			return nil, err
		}
		slices.Sort(ids)
		return tx.messages(ctx, ids)
	}
	if len(s.Messages) == 0 {
		return nil, nil, nil
	}
	if opening, err = said(0, s.Messages[0].ID, "ASC"); err != nil {
		return nil, nil, err
	}
	closing, err = said(s.Messages[len(s.Messages)-1].ID, math.MaxInt64, "DESC")
	return opening, closing, err
}

// forebear returns the session from which id descends by any relation, branches and subagents too.
func (tx *txn) forebear(ctx context.Context, id string) (string, error) {
	return tx.walkEnd(ctx, id, "SELECT p.id FROM sessions s JOIN sessions p ON p.id = {s.parent_session_id} WHERE s.id = ?")
}
