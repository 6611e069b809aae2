package sessions

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"slices"
	"strings"
	"time"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// Call is one tool call and its result.
type Call struct {
	ToolCall
	SessionID string
	MessageID int64 // of the message that made the call
	Time      Time
	Undone    bool // the user undid the turn; the tool's effects remain

	ResultID int64  // of the message that answered it; 0 if none is stored
	Result   string // the text of that message
}

// Calls returns every call of the named tools, in stored order. A call that compression or branching copied is returned
// once. Where the full-text index covers tool calls, the cost depends on their number and not on the size of the store.
func (sdb *DB) Calls(ctx context.Context, tools ...string) ([]Call, error) {
	return db.Get(ctx, sdb.Read, func(tx *db.Tx) ([]Call, error) { return loadCalls(ctx, tx, tools) })
}

func loadCalls(ctx context.Context, tx *db.Tx, tools []string) ([]Call, error) {
	var ids []int64
	for _, tool := range tools {
		// Both forms of call contain "name": "tool", which the index finds as a phrase.
		name := conv.QuoteASCII(tool)
		found, err := findPhrase(ctx, tx, "name "+strings.ReplaceAll(name, `"`, " "), "m.role = 'assistant' AND instr({m.tool_calls}, ?)", name)
		if err != nil {
			return nil, err
		}
		ids = append(ids, found...)
	}
	return loadCallsOf(ctx, tx, ids, tools)
}

// CallsIn is [DB.Calls] for one tool in some sessions. Its cost depends on their length.
func (sdb *DB) CallsIn(ctx context.Context, sessionIDs []string, tool string) ([]Call, error) {
	return db.Get(ctx, sdb.Read, func(tx *db.Tx) ([]Call, error) {
		ids, err := tx.SortedIDs(ctx, `SELECT m.id FROM json_each(?) j CROSS JOIN messages m ON m.session_id = j.value
			WHERE m.role = 'assistant' AND instr({m.tool_calls}, ?)`, db.JSONList(sessionIDs), conv.QuoteASCII(tool))
		if err != nil {
			return nil, err
		}
		return loadCallsOf(ctx, tx, ids, []string{tool})
	})
}

// LastMessageBy returns the id of the last message that a session had at the given time, or 0.
func (sdb *DB) LastMessageBy(ctx context.Context, sessionID string, at time.Time) (int64, error) {
	return db.Get(ctx, sdb.Read, func(tx *db.Tx) (int64, error) {
		ids, err := tx.SortedIDs(ctx, "SELECT id FROM messages WHERE session_id = ? AND timestamp <= ? ORDER BY id DESC LIMIT 1",
			sessionID, float64(at.UnixMilli())/1e3)
		return cmp.Or(ids...), err
	})
}

// loadCallsOf returns the calls of the tools in the messages with these ids.
func loadCallsOf(ctx context.Context, tx *db.Tx, ids []int64, tools []string) ([]Call, error) {
	slices.Sort(ids)
	// Each turn has the calls of one message, to any tool.
	turns, err := db.Collect(ctx, tx, `SELECT m.id, m.session_id, m.timestamp, {m.tool_calls}, NOT ({m.active} OR {m.compacted})
		FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value WHERE m.role = 'assistant'`,
		[]any{db.JSONList(slices.Compact(ids))}, func(rows *sql.Rows) (turn []Call, _ error) {
			var c Call
			var column db.Text
			err := rows.Scan(&c.MessageID, (*db.Text)(&c.SessionID), &c.Time, &column, (*db.Flag)(&c.Undone))
			for _, c.ToolCall = range DecodeToolCalls(string(column)) {
				turn = append(turn, c)
			}
			return turn, err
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
		if err := attachResults(ctx, tx, turn); err != nil {
			return nil, err
		}
		calls = append(calls, slices.DeleteFunc(turn, func(c Call) bool { return !wanted(c) })...)
	}
	return withoutCopies(ctx, tx, calls)
}

// findPhrase returns, in order, the ids of the messages in which the full-text index finds phrase. Messages that the
// index does not cover are tested with the SQL condition, which takes arg.
func findPhrase(ctx context.Context, tx *db.Tx, phrase, condition, arg string) ([]int64, error) {
	if tx.Indexed { // the phrases are those of Hermes's own tools and prompts
		return nil, nil
	}
	ix, err := tx.IndexState(ctx)
	if err != nil {
		return nil, err
	}
	query, args := "SELECT m.id FROM messages m WHERE "+condition, []any{arg}
	if !ix.Stale && (ix.Layout == db.InlineLayout || ix.Layout == db.ColumnLayout) {
		query += " AND m.id > ? AND m.id <= ? UNION ALL SELECT rowid FROM messages_fts WHERE messages_fts MATCH ?"
		args = append(args, ix.GapAfter, ix.GapThrough, `"`+phrase+`"`)
	}
	return tx.SortedIDs(ctx, query, args...)
}

// attachResults fills in the results of one message's calls from the tool messages that follow it. It matches by
// position as well as id, since some providers reuse one id in every turn and some give none.
func attachResults(ctx context.Context, tx *db.Tx, turn []Call) error {
	const extraRows = 4 // rows that a gateway may put among the results
	return tx.Each(ctx, `SELECT m.id, m.role, {m.tool_call_id}, iif(m.role = 'tool', m.content, NULL) FROM messages m
		WHERE m.id IN (SELECT id FROM messages WHERE session_id = ? AND id > ? ORDER BY id LIMIT ?) ORDER BY m.id`,
		[]any{turn[0].SessionID, turn[0].MessageID, len(turn) + extraRows}, func(rows *sql.Rows) error {
			var id int64
			var role, callID, content db.Text
			if err := rows.Scan(&id, &role, &callID, &content); err != nil {
				return err
			}
			if role == Assistant {
				return db.ErrStop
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

// withoutCopies drops the calls that are copies of an earlier one. It loads a conversation only when a call id repeats,
// which is rare.
func withoutCopies(ctx context.Context, tx *db.Tx, calls []Call) ([]Call, error) {
	type identity struct{ id, name string }
	seen := map[identity][]Call{}
	sources := map[string]copySources{}
	kept := calls[:0]
	for _, c := range calls {
		key := identity{c.ID, c.Name}
		if earlier := seen[key]; len(earlier) > 0 {
			p, known := sources[c.SessionID]
			if !known {
				var err error
				if p, err = loadCopySources(ctx, tx, c.SessionID); err != nil {
					return nil, err
				}
				sources[c.SessionID] = p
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

// copySources is where the messages of a session may have been copied from.
type copySources struct {
	originals map[int64]int64 // as in [Outline]
	ancestors []string        // its parent, that one's parent, and so on
}

func loadCopySources(ctx context.Context, tx *db.Tx, id string) (copySources, error) {
	line, err := tx.Strings(ctx, `WITH RECURSIVE line(id) AS (SELECT id FROM sessions WHERE id = ?
		UNION SELECT {s.parent_session_id} FROM line CROSS JOIN sessions s ON s.id = line.id) SELECT id FROM line`, id)
	if err != nil || len(line) == 0 {
		return copySources{}, err
	}
	o, err := loadOutline(ctx, tx, id, false)
	return copySources{o.originals, line[1:]}, err
}

// copied reports whether c repeats one of the earlier calls with its id.
func (p copySources) copied(c Call, earlier []Call) bool {
	_, compressed := p.originals[c.MessageID]
	return compressed || c.ID != "" && slices.ContainsFunc(earlier, func(e Call) bool {
		return e.Arguments == c.Arguments && slices.Contains(p.ancestors, e.SessionID)
	})
}

// Invocations returns a call, named after the skill, for each skill that the user loaded with a slash command, alone or
// in a bundle. As in [DB.Calls], copies are left out.
func (sdb *DB) Invocations(ctx context.Context) ([]Call, error) {
	var calls []Call
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		const words = "The user has invoked the"
		ids, err := findPhrase(ctx, tx, words, "m.role = 'user' AND instr(CAST(m.content AS BLOB), CAST(? AS BLOB))", words)
		if err != nil {
			return err
		}
		err = tx.Each(ctx, `SELECT m.id, m.session_id, m.timestamp, m.content
			FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value WHERE m.role = 'user'`,
			[]any{db.JSONList(ids)}, func(rows *sql.Rows) error {
				var c Call
				var content db.Text
				err := rows.Scan(&c.MessageID, (*db.Text)(&c.SessionID), &c.Time, &content)
				sum := sha256.Sum256([]byte(content))
				c.ID = string(sum[:]) // a copy has the same text
				for _, c.Name = range invokedSkills(decodeContent(string(content))) {
					calls = append(calls, c)
				}
				return err
			})
		if err == nil {
			calls, err = withoutCopies(ctx, tx, calls)
		}
		return err
	})
	for i := range calls {
		calls[i].ID = ""
	}
	return calls, err
}

func invokedSkills(message string) []string {
	rest, ok := strings.CutPrefix(message, `[IMPORTANT: The user has invoked the "`)
	if !ok {
		return nil
	}
	header, body, _ := strings.Cut(rest, "\n")
	if !strings.Contains(header, " skill bundle,") {
		name, _, _ := strings.Cut(header, `" skill`)
		return []string{name}
	}
	_, list, _ := strings.Cut(body, "Skills loaded: ")
	list, _, _ = strings.Cut(list, "\n")
	return strings.Split(list, ", ")
}
