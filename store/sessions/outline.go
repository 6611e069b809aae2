package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
)

// Outline is the plan of a whole conversation, across its segments. It holds no text; load
// the part in view with [DB.Messages].
type Outline struct {
	Session Session // the latest segment, standing for the conversation
	IDs     []int64 // its messages in reading order, each turn once

	originals map[int64]int64 // for a copy made by compression, the message shown in its place
}

// Index returns the position in IDs of a message, or of its original if it is a copy made by
// compression. It reports false if the outline has neither.
func (o Outline) Index(messageID int64) (int, bool) {
	i := slices.Index(o.IDs, cmp.Or(o.originals[messageID], messageID))
	return max(i, 0), i >= 0
}

// Outline returns the outline of the conversation to which session id belongs. Turns that have been
// compressed are in it, followed by their [Summary]. Messages that were undone or are [Hidden] are in
// it only if all is set. It is NotFound for an unknown id.
func (db *DB) Outline(ctx context.Context, id string, all bool) (Outline, error) {
	return readOne(ctx, db, func(tx *txn) (Outline, error) { return tx.outline(ctx, id, all) })
}

func (tx *txn) outline(ctx context.Context, id string, all bool) (Outline, error) {
	chain, err := tx.chain(ctx, id)
	if err != nil {
		return Outline{}, err
	}
	return tx.outlineOf(ctx, chain, all)
}

// outlineOf is [txn.outline] for the segments of a conversation.
func (tx *txn) outlineOf(ctx context.Context, chain []string, all bool) (Outline, error) {
	session, err := tx.span(ctx, chain[0], chain[len(chain)-1])
	if err != nil {
		return Outline{}, err
	}
	o, err := tx.readingOrder(ctx, chain, all)
	o.Session = session
	return o, err
}

// readingOrder is [txn.outlineOf] without the Session.
func (tx *txn) readingOrder(ctx context.Context, chain []string, all bool) (o Outline, err error) {
	var slots []slot
	for segment, id := range chain {
		more, err := tx.slotsWhere(ctx, tx.schema.indexedBy("idx_messages_session_active")+"WHERE m.session_id = ?", id)
		if err != nil {
			return Outline{}, err
		}
		for _, s := range more {
			s.segment = segment
			slots = append(slots, s)
		}
	}
	if len(chain) > 1 || slices.ContainsFunc(slots, func(s slot) bool { return s.state == compacted }) {
		if o.originals, err = tx.findCopies(ctx, slots); err != nil {
			return Outline{}, err
		}
	}
	o.IDs = make([]int64, 0, len(slots))
	for _, s := range slots {
		if _, isCopy := o.originals[s.id]; !isCopy && (all || s.state != withheld) {
			o.IDs = append(o.IDs, s.id)
		}
	}
	return o, nil
}

// slot is the place of one message in a conversation.
type slot struct {
	id      int64
	segment int
	state   int
}

// The states of a slot, as slotsSQL numbers them.
const (
	_         = iota // live
	compacted        // summarised in place
	withheld         // undone or hidden
)

// hiddenSQL is whether the agent marked message m as not for display.
const hiddenSQL = `({m.display_kind} IS 'hidden' OR
	iif(json_valid({m.display_metadata}), json_extract({m.display_metadata}, '$.model_only'), NULL) IS 1)`

// slotsSQL avoids the columns that lie beyond content, which can be megabytes: active comes from an
// index, and the others are read only where they can matter.
const slotsSQL = `SELECT m.id, CASE
	WHEN m.role IS NOT 'tool' AND ` + hiddenSQL + ` THEN 2
	WHEN {m.active} THEN 0
	WHEN {m.compacted} THEN 1
	ELSE 2 END FROM messages m `

// slotsWhere returns the messages that a WHERE clause chooses, in order.
func (tx *txn) slotsWhere(ctx context.Context, where string, args ...any) ([]slot, error) {
	var slots []slot
	err := tx.each(ctx, slotsSQL+where+" AND m.role IS NOT 'session_meta'", args, func(rows *sql.Rows) error {
		var s slot
		err := rows.Scan(&s.id, (*integer)(&s.state))
		slots = append(slots, s)
		return err
	})
	slices.SortFunc(slots, func(a, b slot) int { return cmp.Compare(a.id, b.id) }) // clocks step back; ids do not
	return slots, err
}
