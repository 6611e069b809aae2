package sessions

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

// Call is one use of a tool, with what came of it.
type Call struct {
	ToolCall
	SessionID string
	MessageID int64 // of the message that made the call
	Time      Time
	Undone    bool // the person took the turn back, which did not take back what the tool did

	ResultID int64  // of the message that answered it; 0 if none is stored
	Result   string // the text of that message
}

// Calls returns every call of the named tools, in the order in which they were stored. One that
// compression or branching copied is given once, in its first place. Where the full-text index covers
// tool calls, the cost follows their number and not the size of the store.
func (db *DB) Calls(ctx context.Context, tools ...string) ([]Call, error) {
	var calls []Call
	err := db.read(ctx, func(tx *txn) (err error) {
		if calls, err = tx.calls(ctx, tools); err != nil {
			return err
		}
		calls, err = tx.withoutCopies(ctx, calls)
		return err
	})
	return calls, err
}

func (tx *txn) calls(ctx context.Context, tools []string) ([]Call, error) {
	ids, err := tx.callers(ctx, tools)
	if err != nil {
		return nil, err
	}
	var turns [][]Call // the calls of each message, to any tool
	err = tx.each(ctx, `SELECT m.id, m.session_id, m.timestamp, {m.tool_calls}, NOT ({m.active} OR {m.compacted})
		FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value WHERE m.role = 'assistant'`,
		[]any{jsonList(ids)}, func(rows *sql.Rows) error {
			var c Call
			var column text
			err := rows.Scan(&c.MessageID, (*text)(&c.SessionID), &c.Time, &column, (*flag)(&c.Undone))
			var turn []Call
			for _, c.ToolCall = range decodeToolCalls(string(column)) {
				turn = append(turn, c)
			}
			turns = append(turns, turn)
			return err
		})
	if err != nil {
		return nil, err
	}
	var calls []Call
	wanted := func(c Call) bool { return slices.Contains(tools, c.Name) }
	for _, turn := range turns {
		if !slices.ContainsFunc(turn, wanted) {
			continue
		}
		if err := tx.answer(ctx, turn); err != nil {
			return nil, err
		}
		calls = append(calls, slices.DeleteFunc(turn, func(c Call) bool { return !wanted(c) })...)
	}
	return calls, nil
}

// callers returns, in order, the ids of the messages that may call one of the tools.
func (tx *txn) callers(ctx context.Context, tools []string) ([]int64, error) {
	ix, err := tx.indexes(ctx)
	if err != nil {
		return nil, err
	}
	const scan = `SELECT m.id FROM messages m WHERE m.role = 'assistant' AND instr({m.tool_calls}, ?)`
	var ids []int64
	for _, tool := range tools {
		query, args := scan, []any{quoteASCII(tool)}
		if !ix.stale && (ix.layout == inlineLayout || ix.layout == columnLayout) {
			// Both shapes of call hold "name": "tool", which the index knows as a phrase.
			query += " AND m.id > ? AND m.id <= ? UNION ALL SELECT rowid FROM messages_fts WHERE messages_fts MATCH ?"
			args = append(args, ix.gapAfter, ix.gapThrough, `"name `+strings.ReplaceAll(quoteASCII(tool), `"`, " ")+`"`)
		}
		found, err := tx.idList(ctx, query, args...)
		if err != nil {
			return nil, err
		}
		ids = append(ids, found...)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// answer fills in the results of one message's calls, from the tool messages that follow it. Some
// providers use one id again in every turn, and some give none, so an id alone would not do.
func (tx *txn) answer(ctx context.Context, turn []Call) error {
	const strays = 4 // rows that a gateway may put among the results
	return tx.each(ctx, `SELECT m.id, m.role, {m.tool_call_id}, iif(m.role = 'tool', m.content, NULL) FROM messages m
		WHERE m.id IN (SELECT id FROM messages WHERE session_id = ? AND id > ? ORDER BY id LIMIT ?) ORDER BY m.id`,
		[]any{turn[0].SessionID, turn[0].MessageID, len(turn) + strays}, func(rows *sql.Rows) error {
			var id int64
			var role, callID, content text
			if err := rows.Scan(&id, &role, &callID, &content); err != nil {
				return err
			}
			if role == Assistant {
				return errStop
			}
			i := slices.IndexFunc(turn, func(c Call) bool {
				return c.ResultID == 0 && (c.ID == string(callID) || c.ID == "" || callID == "")
			})
			if role == Tool && i >= 0 {
				turn[i].ResultID, turn[i].Result = id, decodeContent(string(content))
			}
			return nil
		})
}

// withoutCopies drops the calls that only repeat an earlier one. It looks into a conversation only
// when an id comes again, which few do.
func (tx *txn) withoutCopies(ctx context.Context, calls []Call) ([]Call, error) {
	type identity struct{ id, name string }
	seen := map[identity][]Call{}
	pasts := map[string]past{}
	kept := calls[:0]
	for _, c := range calls {
		key := identity{c.ID, c.Name}
		if earlier := seen[key]; len(earlier) > 0 {
			p, known := pasts[c.SessionID]
			if !known {
				var err error
				if p, err = tx.past(ctx, c.SessionID); err != nil {
					return nil, err
				}
				pasts[c.SessionID] = p
			}
			if p.copied(c, earlier) {
				continue
			}
		}
		seen[key] = append(seen[key], c)
		kept = append(kept, c)
	}
	return kept, nil
}

// past is where the messages of a session may have been copied from.
type past struct {
	originals map[int64]int64 // as in [Outline]
	ancestors []string        // its parent, that one's parent, and so on
}

func (tx *txn) past(ctx context.Context, id string) (past, error) {
	line, err := tx.texts(ctx, `WITH RECURSIVE line(id) AS (SELECT id FROM sessions WHERE id = ?
		UNION SELECT {s.parent_session_id} FROM line CROSS JOIN sessions s ON s.id = line.id) SELECT id FROM line`, id)
	if err != nil || len(line) == 0 {
		return past{}, err
	}
	o, err := tx.outline(ctx, id, false)
	return past{o.originals, line[1:]}, err
}

// copied reports whether c repeats one of the earlier calls with its id.
func (p past) copied(c Call, earlier []Call) bool {
	_, compressed := p.originals[c.MessageID]
	return compressed || c.ID != "" && slices.ContainsFunc(earlier, func(e Call) bool {
		return e.Arguments == c.Arguments && slices.Contains(p.ancestors, e.SessionID)
	})
}
