package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/typed"
)

// Outline lists the message ids of a whole conversation, across its segments. Load the messages that are needed with
// [DB.Messages].
type Outline struct {
	Session Session // the latest segment, representing the conversation
	IDs     []int64 // its messages in reading order, each turn once

	originals map[int64]int64 // for a copy made by compression, the message shown in its place
}

// Index returns the position in IDs of a message, or of its original if it is a copy made by
// compression. It reports false if the outline has neither.
func (o Outline) Index(messageID int64) (int, bool) {
	i := slices.Index(o.IDs, cmp.Or(o.originals[messageID], messageID))
	return max(i, 0), i >= 0
}

// Outline returns the outline of the conversation to which session id belongs. Turns that have been compressed are in
// it, followed by their [Summary]. Messages that were undone or are [Hidden] are in it only if all is set. It fails
// with NotFound for an unknown id.
func (sdb *DB) Outline(ctx context.Context, id string, all bool) (Outline, error) {
	return db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (Outline, error) { return loadOutline(ctx, tx, id, all) })
}

// OutlineWith is [DB.Outline] for showing one message. If only that can show it, it has the undone and hidden messages too,
// or is the outline of one of the conversation's subagents.
func (sdb *DB) OutlineWith(ctx context.Context, id string, messageID int64) (Outline, error) {
	return db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (Outline, error) {
		id, err := subagentWith(ctx, tx, id, messageID)
		if err != nil {
			return Outline{}, err
		}
		o, err := loadOutline(ctx, tx, id, false)
		if _, ok := o.Index(messageID); ok || err != nil {
			return o, err
		}
		return loadOutline(ctx, tx, id, true)
	})
}

// subagentWith returns the subagent of session id that has a message, since its hits are given as that session's.
// If there is none it returns id.
func subagentWith(ctx context.Context, tx *db.Tx, id string, messageID int64) (string, error) {
	if !tx.Indexed || messageID == 0 {
		return id, nil
	}
	owner, err := tx.First(ctx, "SELECT session_id FROM messages WHERE id = ?", messageID)
	if err != nil {
		return "", err
	}
	if top, err := chain.TopAncestor(ctx, tx, owner); top != id || err != nil {
		return id, err
	}
	return owner, nil
}

func loadOutline(ctx context.Context, tx *db.Tx, id string, all bool) (Outline, error) {
	segments, err := chain.Segments(ctx, tx, id)
	if err != nil {
		return Outline{}, err
	}
	o, err := readingOrder(ctx, tx, segments, all)
	if err == nil {
		o.Session, err = loadConversation(ctx, tx, segments[0], segments[len(segments)-1])
	}
	return o, err
}

// readingOrder is the outline of segments, without the Session.
func readingOrder(ctx context.Context, tx *db.Tx, segments []string, all bool) (o Outline, err error) {
	var refs []messageRef
	for segment, id := range segments {
		more, err := loadMessageRefs(ctx, tx, tx.Schema.IndexedBy("idx_messages_session_active")+"WHERE m.session_id = ?", id)
		if err != nil {
			return Outline{}, err
		}
		for _, s := range more {
			s.segment = segment
			refs = append(refs, s)
		}
	}
	if len(segments) > 1 || slices.ContainsFunc(refs, func(s messageRef) bool { return s.state == compacted || s.state == hidden }) {
		if o.originals, err = findCopies(ctx, tx, refs); err != nil {
			return Outline{}, err
		}
	}
	o.IDs = make([]int64, 0, len(refs))
	for _, s := range refs {
		if _, isCopy := o.originals[s.id]; !isCopy && (all || s.shown()) {
			o.IDs = append(o.IDs, s.id)
		}
	}
	return o, nil
}

// messageRef is the place of one message in a conversation.
type messageRef struct {
	id      int64
	segment int
	state   int
}

func (r messageRef) shown() bool { return r.state < hidden }

// The states of a messageRef, as messageRefsSQL numbers them.
const (
	_         = iota // live
	compacted        // summarised in place
	hidden           // meant for the model alone
	undone
)

// hiddenSQL is whether the agent marked message m as not for display. That mark on a summary does not cover a real
// message into which the summary was merged.
const hiddenSQL = `({m.display_kind} IS 'hidden' AND NOT coalesce(instr(m.content, '` + typed.MergedMark + `') OR
		rtrim(m.content, char(10, 32)) GLOB '*` + typed.SummaryEndMark + `*---' || char(10) || '*', 0) OR
	iif(json_valid({m.display_metadata}), json_extract({m.display_metadata}, '$.model_only'), NULL) IS 1)`

// messageRefsSQL avoids the columns stored after content, which can be megabytes long: active comes from an index, and
// the others are read only when needed.
const messageRefsSQL = `SELECT m.id, CASE
	WHEN NOT {m.active} AND NOT {m.compacted} THEN 3
	WHEN m.role IS NOT 'tool' AND ` + hiddenSQL + ` THEN 2
	WHEN {m.active} THEN 0
	ELSE 1 END FROM messages m `

// loadMessageRefs returns the messages that a WHERE clause chooses, in order.
func loadMessageRefs(ctx context.Context, tx *db.Tx, where string, args ...any) ([]messageRef, error) {
	query := messageRefsSQL + where + " AND m.role IS NOT 'session_meta'"
	refs, err := db.Collect(ctx, tx, query, args, func(rows *sql.Rows) (s messageRef, err error) {
		err = rows.Scan(&s.id, (*db.Integer)(&s.state))
		return s, err
	})
	slices.SortFunc(refs, func(a, b messageRef) int { return cmp.Compare(a.id, b.id) }) // by id, since the clock may have been set back
	return refs, err
}

const (
	partialWindow    = 64  // messages on each side
	partialThreshold = 200 // a conversation with fewer messages is outlined as quickly
)

// PartialOutline is [DB.Outline] in constant time, for a quick first display. For a long conversation it returns only
// the messages near around, or the first ones if that is 0, and reports that the outline is partial. A partial outline
// may include copies made by compression.
func (sdb *DB) PartialOutline(ctx context.Context, id string, around int64) (o Outline, partial bool, err error) {
	o, err = db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (o Outline, err error) {
		segments, err := chain.Segments(ctx, tx, id)
		if err != nil {
			return o, err
		}
		if o.IDs, err = nearbyIDs(ctx, tx, segments, around); err != nil {
			return o, err
		}
		if partial = len(o.IDs) > 0; !partial {
			return loadOutline(ctx, tx, id, false)
		}
		o.Session, err = loadConversation(ctx, tx, segments[0], segments[len(segments)-1])
		return o, err
	})
	return o, partial, err
}

// nearbyIDs returns the visible messages near one, in its own segment. It returns none if the conversation is short or
// that message is not visible.
func nearbyIDs(ctx context.Context, tx *db.Tx, segments []string, around int64) ([]int64, error) {
	var count int
	err := tx.Row(ctx, "SELECT count(*) FROM (SELECT 1 FROM json_each(?) j CROSS JOIN messages m ON m.session_id = j.value LIMIT ?)",
		[]any{db.JSONList(segments), partialThreshold}, &count)
	if err != nil || count < partialThreshold {
		return nil, err
	}
	segment := segments[0]
	if around != 0 {
		if segment, err = tx.First(ctx, "SELECT session_id FROM messages WHERE id = ?", around); !slices.Contains(segments, segment) {
			return nil, err
		}
	}
	// The index is in the order of time, which is that of the ids unless a clock stepped back.
	const near = `SELECT id FROM (SELECT id FROM messages WHERE session_id = ?1
			AND timestamp >= coalesce((SELECT timestamp FROM messages WHERE id = ?2), 0) ORDER BY timestamp, id LIMIT ?3)
		UNION ALL SELECT id FROM (SELECT id FROM messages WHERE session_id = ?1
			AND timestamp < (SELECT timestamp FROM messages WHERE id = ?2) ORDER BY timestamp DESC, id DESC LIMIT ?3)`
	refs, err := loadMessageRefs(ctx, tx, "WHERE m.id IN ("+near+")", segment, around, partialWindow)
	var ids []int64
	for _, s := range refs {
		if s.shown() {
			ids = append(ids, s.id)
		}
	}
	if err != nil || len(ids) == 0 || !slices.Contains(ids, cmp.Or(around, ids[0])) {
		return nil, err
	}
	return ids, nil
}
