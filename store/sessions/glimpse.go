package sessions

import (
	"cmp"
	"context"
	"slices"
)

const (
	glimpseReach = 64  // messages on each side
	glimpseFrom  = 200 // a conversation with fewer messages is outlined as quickly
)

// PartialOutline is [DB.Outline] at a cost that does not grow with the conversation, for a first look at it.
// For a long one it returns only the neighbours of a message, or the opening if around is 0, and
// reports that the outline is partial. Copies made by compression are then still among them.
func (db *DB) PartialOutline(ctx context.Context, id string, around int64) (o Outline, partial bool, err error) {
	o, err = readOne(ctx, db, func(tx *txn) (o Outline, err error) {
		chain, err := tx.chain(ctx, id)
		if err != nil {
			return o, err
		}
		if o.IDs, err = tx.neighbours(ctx, chain, around); err != nil {
			return o, err
		}
		if partial = len(o.IDs) > 0; !partial {
			return tx.outlineOf(ctx, chain, false)
		}
		o.Session, err = tx.span(ctx, chain[0], chain[len(chain)-1])
		return o, err
	})
	return o, partial, err
}

// neighbours returns the messages on show near one, in its own segment. It returns none if the
// conversation is short, or does not show that message.
func (tx *txn) neighbours(ctx context.Context, chain []string, around int64) ([]int64, error) {
	var count int
	err := tx.row(ctx, "SELECT count(*) FROM (SELECT 1 FROM json_each(?) j CROSS JOIN messages m ON m.session_id = j.value LIMIT ?)",
		[]any{jsonList(chain), glimpseFrom}, &count)
	if err != nil || count < glimpseFrom {
		return nil, err
	}
	segment := chain[0]
	if around != 0 {
		if segment, err = tx.first(ctx, "SELECT session_id FROM messages WHERE id = ?", around); !slices.Contains(chain, segment) {
			return nil, err
		}
	}
	// The index is in the order of time, which is that of the ids unless a clock stepped back.
	const near = `SELECT id FROM (SELECT id FROM messages WHERE session_id = ?1
			AND timestamp >= coalesce((SELECT timestamp FROM messages WHERE id = ?2), 0) ORDER BY timestamp, id LIMIT ?3)
		UNION ALL SELECT id FROM (SELECT id FROM messages WHERE session_id = ?1
			AND timestamp < (SELECT timestamp FROM messages WHERE id = ?2) ORDER BY timestamp DESC, id DESC LIMIT ?3)`
	slots, err := tx.slotsWhere(ctx, "WHERE m.id IN ("+near+")", segment, around, glimpseReach)
	var ids []int64
	for _, s := range slots {
		if s.state != withheld {
			ids = append(ids, s.id)
		}
	}
	if err != nil || len(ids) == 0 || !slices.Contains(ids, cmp.Or(around, ids[0])) {
		return nil, err
	}
	return ids, nil
}
