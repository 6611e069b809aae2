package sessions

import (
	"context"
	"math"
	"slices"

	"cairn/store"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/db"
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
func (sdb *DB) HeadAndTail(ctx context.Context, ref string, head, tail int) (messages MessageRange, total int, err error) {
	messages, err = db.ReadOne(ctx, sdb.DB, func(tx *db.Tx) (s MessageRange, err error) {
		id, err := FindID(ctx, tx, ref)
		if err != nil {
			return s, err
		}
		ids, err := liveIDs(ctx, tx, id)
		if err != nil {
			return s, err
		}
		if total = len(ids); total > head+tail {
			ids = slices.Delete(ids, head, total-tail)
		}
		if s.Session, err = loadSession(ctx, tx, id); err != nil {
			return s, err
		}
		s.Messages, err = loadMessages(ctx, tx, ids)
		return s, err
	})
	return messages, total, err
}

// Around returns a message with up to window rows on each side, undone ones too. The message may be
// in any session of the lineage that ref names. It fails as [DB.HeadAndTail] does, and is NotFound if the
// message is elsewhere.
func (sdb *DB) Around(ctx context.Context, ref string, anchor int64, window int) (MessageRange, error) {
	return db.ReadOne(ctx, sdb.DB, func(tx *db.Tx) (MessageRange, error) {
		id, err := FindID(ctx, tx, ref)
		if err != nil {
			return MessageRange{}, err
		}
		owner, err := tx.First(ctx, "SELECT session_id FROM messages WHERE id = ?", anchor)
		if err != nil {
			return MessageRange{}, err
		}
		wanted, err := chain.TopAncestor(ctx, tx, id)
		if err != nil {
			return MessageRange{}, err
		}
		found, err := chain.TopAncestor(ctx, tx, owner)
		if err != nil {
			return MessageRange{}, err
		}
		if found != wanted {
			return MessageRange{}, store.Errorf(store.NotFound, "message %d is not in session %s", anchor, id).
				Hintf("take the message and the session from one result")
		}
		return loadRange(ctx, tx, owner, anchor, window)
	})
}

func loadRange(ctx context.Context, tx *db.Tx, id string, anchor int64, window int) (s MessageRange, err error) {
	ids, err := tx.IDList(ctx, "SELECT id FROM messages WHERE session_id = ?", id)
	if err != nil {
		return s, err
	}
	slices.Sort(ids)
	if i, ok := slices.BinarySearch(ids, anchor); ok {
		s.Before, s.After = min(window, i), min(window, len(ids)-1-i)
		if s.Messages, err = loadMessages(ctx, tx, ids[i-s.Before:i+s.After+1]); err != nil {
			return s, err
		}
	}
	s.Session, err = loadSession(ctx, tx, id)
	return s, err
}

func liveIDs(ctx context.Context, tx *db.Tx, id string) ([]int64, error) {
	ids, err := tx.IDList(ctx, "SELECT m.id FROM messages m WHERE m.session_id = ? AND {m.active}", id)
	slices.Sort(ids)
	return ids, err
}

// firstAndLastTurns returns the first things said before a stretch, and the last things said after it.
func firstAndLastTurns(ctx context.Context, tx *db.Tx, s MessageRange) (opening, closing []Message, err error) {
	const size = 3
	load := func(after, before int64, order string) ([]Message, error) {
		ids, err := tx.IDList(ctx, `SELECT id FROM messages WHERE session_id = ? AND +id > ? AND +id < ?
			AND role IN ('user', 'assistant') AND content <> '' ORDER BY id `+order+` LIMIT +?`, s.Session.ID, after, before, size)
		if err != nil {
			return nil, err
		}
		slices.Sort(ids)
		return loadMessages(ctx, tx, ids)
	}
	if len(s.Messages) == 0 {
		return nil, nil, nil
	}
	if opening, err = load(0, s.Messages[0].ID, "ASC"); err != nil {
		return nil, nil, err
	}
	closing, err = load(s.Messages[len(s.Messages)-1].ID, math.MaxInt64, "DESC")
	return opening, closing, err
}
