package index

import (
	"cmp"
	"context"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/transcript"
)

// A message's id is its time in ticks, and then a slot that its conversation's id gives. So ids do not depend on
// the order of import, unless two conversations with one slot share a tick. More bits would make the index larger.
const (
	tick       = 32 // milliseconds
	slots      = 16
	latestTick = 1 << 45 // keeps ids well below 2^53
)

// conversation is the state of the one that is being written.
type conversation struct {
	change
	known   bool            // the index had some of it before
	last    int64           // the id of its latest message so far, or 0
	waiting map[string]bool // the calls that have edits and no result
}

// begin starts on a conversation, and removes the stored messages that its parse did not give again. It clears the
// stamp, so that the conversation is parsed again if cairn is stopped before it is finished.
func (w *writer) begin(ctx context.Context, p part) error {
	c := &conversation{change: p.change, known: p.session != 0, last: p.after, waiting: map[string]bool{}}
	w.current = c
	err := w.QueryRowContext(ctx, `INSERT INTO sessions (id, path) VALUES (?1, ?2)
		ON CONFLICT DO UPDATE SET stamp = '', path = ?2 RETURNING n`, c.ID, firstPath(c.Source)).Scan(&c.session)
	if err != nil || !c.known {
		return err
	}
	if err := w.removeMessages(ctx, c.session, c.last, p.grown); err != nil {
		return err
	}
	calls, err := column[string](ctx, w, "SELECT call_id FROM stored_edits WHERE session = ? AND result IS NULL", c.session)
	c.waiting = conv.Set(calls)
	return err
}

// add stores the conversation's next message.
func (w *writer) add(ctx context.Context, r *row) error {
	c := w.current
	if b := r.block; b.id == 0 {
		if err := w.QueryRowContext(ctx, "INSERT INTO blocks (frame) VALUES (?) RETURNING id", b.frame).Scan(&b.id); err != nil {
			return err
		}
	}
	id, err := w.insert(ctx, r)
	if err != nil {
		return err
	}
	if c.last = id; r.words != nil {
		table := tableOf(r.role)
		w.entries[table] = append(w.entries[table], entry{id, r.words})
	}
	for _, skill := range r.skills {
		if _, err := w.exec(ctx, "INSERT OR IGNORE INTO stored_skill_uses (message, skill) VALUES (?, ?)", id, skill); err != nil {
			return err
		}
	}
	return w.addEdits(ctx, id, r)
}

// insert adds a row of stored_messages under a free id near its time. It is a copy for now if another has its key.
func (w *writer) insert(ctx context.Context, r *row) (int64, error) {
	c, at := w.current, r.time
	if at.IsZero() && c.last != 0 {
		at = time.UnixMilli(c.last / slots * tick)
	} else if at.IsZero() {
		at = c.Modified
	}
	hash := int64(crc32.ChecksumIEEE([]byte(c.ID)))
	first := max(min(at.UnixMilli()/tick, latestTick), c.last/slots+1)*slots + hash%slots
	// The steps grow, and differ between conversations, so that thousands with the same times take a few tries each.
	for id, reach := first, int64(1); ; id, reach = id+reach+hash%reach, min(2*reach, 1<<20) {
		key := r.key
		if key == 0 {
			key = hashKey(c.ID + " " + strconv.FormatInt(id, 10))
		}
		for _, isCopy := range []bool{false, true} {
			added, err := w.exec(ctx, `INSERT OR IGNORE INTO stored_messages (id, session, role, timestamp, key, digest, copy, inherited,
				failed, calls, secrets, tool_name, tool_call_id, call_names, block, start, content_size, calls_size, reasoning_size)
				VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)`,
				id, c.session, string(r.role), conv.Seconds(at), key, int64(r.digest), isCopy, r.inherited,
				r.failed, int64(r.calls), int64(r.secrets), conv.OrNull(r.toolName), conv.OrNull(r.callID), conv.OrNull(r.callNames),
				r.block.id, int64(r.start), int64(r.contentSize), int64(r.callsSize), int64(r.reasoningSize))
			if added > 0 || err != nil {
				return id, err
			}
		}
	}
}

// addEdits stores the edits that message id asks for, or ties it to those that it answers.
func (w *writer) addEdits(ctx context.Context, id int64, r *row) error {
	c := w.current
	for i, e := range r.edits {
		c.waiting[e.callID] = true
		_, err := w.exec(ctx, "INSERT INTO stored_edits (session, message, position, call_id, path, whole, old, new) VALUES (?,?,?,?,?,?,?,?)",
			c.session, id, i, e.callID, e.path, e.whole, e.old, e.new)
		if err != nil {
			return err
		}
	}
	if r.role != transcript.Tool || !c.waiting[r.callID] {
		return nil
	}
	delete(c.waiting, r.callID)
	const unanswered = " WHERE session = ? AND call_id = ? AND result IS NULL"
	for path, text := range r.before {
		if _, err := w.exec(ctx, "UPDATE stored_edits SET before = ?"+unanswered+" AND +path = ?", text, c.session, r.callID, path); err != nil {
			return err
		}
	}
	_, err := w.exec(ctx, "UPDATE stored_edits SET result = ?"+unanswered, id, c.session, r.callID)
	return err
}

// finish stores what is known once all of the conversation has been parsed.
func (w *writer) finish(ctx context.Context, e *ending) error {
	c := w.current
	if len(e.Undone) > 0 || c.known {
		_, err := w.exec(ctx, `UPDATE stored_messages SET active = NOT active
			WHERE session = ? AND active = (key IN (SELECT value FROM json_each(?)))`, c.session, db.JSONList(conv.Map(e.Undone, hashKey)))
		if err != nil {
			return err
		}
	}
	title := e.Title
	if title == "" {
		prompts, err := column[string](ctx, w, `SELECT content FROM messages WHERE id = (
			SELECT min(+id) FROM stored_messages WHERE session = ? AND role = 'user' AND active AND content_size)`, c.session)
		if err != nil {
			return err
		}
		title = asTitle(strings.Join(prompts, ""))
	}
	source := cmp.Or(e.Origin, "cli")
	if e.SubagentOf != "" {
		source = "subagent"
	}
	_, err := w.exec(ctx, `UPDATE sessions SET stamp = ?3, source = ?4, hidden = ?5, archived = ?6, pinned = ?7, subagent_of = ?8,
		fork_of = ?9, session_key = ?10, model = ?11, cwd = ?12, title = ?13,
		input_tokens = ?14, output_tokens = ?15, cache_read_tokens = ?16, cache_write_tokens = ?17, reasoning_tokens = ?18, untitled = ?19,
		(forked, started_at, last_activity_at, message_count, tool_call_count, secrets) = (
			SELECT ?9 NOT NULL OR total(inherited) > 0, coalesce(min(timestamp) FILTER (WHERE NOT inherited), max(timestamp), ?2),
				max(timestamp), total(active), total(calls * active), total(secrets)
			FROM stored_messages WHERE session = ?1)
		WHERE n = ?1`,
		c.session, conv.Seconds(c.Modified), c.Stamp, source, e.Hidden, e.Archived, e.Pinned, conv.OrNull(e.SubagentOf),
		conv.OrNull(e.ForkOf), conv.OrNull(e.Handle), conv.OrNull(e.Model), conv.OrNull(e.Project), conv.OrNull(title),
		e.Usage.Input, e.Usage.Output, e.Usage.CacheRead, e.Usage.CacheWrite, e.Usage.Reasoning, e.Title == "")
	if err != nil {
		return err
	}
	_, err = w.exec(ctx, "REPLACE INTO stored_details (session, through, checkpoint, prompt) VALUES (?, ?, ?, ?)",
		c.session, c.last, e.checkpoint, e.prompt)
	if err != nil {
		return err
	}
	shared, err := w.sharedKeys(ctx, c.session)
	if err != nil {
		return err
	}
	return w.chooseOriginals(ctx, shared)
}

// sharedKeys returns the keys of a session's messages that are copies or have some.
func (w *writer) sharedKeys(ctx context.Context, session int64) ([]int64, error) {
	return column[int64](ctx, w, `SELECT m.key FROM (SELECT 1 FROM stored_messages WHERE copy LIMIT 1) CROSS JOIN stored_messages m
		WHERE m.session = ? AND EXISTS (SELECT 1 FROM stored_messages c WHERE c.copy AND c.key = m.key)`, session)
}

// chooseOriginals decides, for each key, which of its messages is not a copy. The choice does not depend on the order
// of import. One that can be found comes first, so a message that was undone stays a hit in a fork that still has it.
func (w *writer) chooseOriginals(ctx context.Context, keys []int64) error {
	for _, key := range keys {
		const best = `(SELECT m.id FROM (
				SELECT id FROM stored_messages WHERE key = ?1 AND copy UNION ALL SELECT id FROM stored_messages WHERE key = ?1 AND NOT copy
			) k CROSS JOIN stored_messages m ON m.id = k.id CROSS JOIN sessions s ON s.n = m.session
			ORDER BY s.hidden, NOT m.active, m.inherited, s.subagent_of NOT NULL, s.forked, s.started_at, s.last_activity_at, s.id, m.id
			LIMIT 1)`
		err := w.run(ctx, []any{key},
			"UPDATE stored_messages SET copy = 1 WHERE key = ?1 AND NOT copy AND id != "+best,
			"UPDATE stored_messages SET copy = 0 WHERE copy AND id = "+best)
		if err != nil {
			return err
		}
	}
	return nil
}
