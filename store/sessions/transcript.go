package sessions

import (
	"context"
	"database/sql"

	"cairn/store"
	"cairn/store/sessions/internal/db"
)

// Messages returns those of the messages that still exist, in the order of ids.
func (sdb *DB) Messages(ctx context.Context, ids []int64) ([]Message, error) {
	messages := []Message{}
	err := sdb.Read(ctx, func(tx *db.Tx) (err error) {
		messages, err = loadMessages(ctx, tx, ids)
		return err
	})
	return messages, err
}

// earlierSQL ends a subquery for the nearest row e before message m in the same session. Walking back
// by id finds it at once, where the session's index would be read from end to end.
const earlierSQL = ` e.id < m.id AND e.id > m.id - 1000 AND +e.session_id = m.session_id ORDER BY e.id DESC LIMIT 1`

// messagesSQL ends with what a message needs from an earlier one: for a reply, the start of the prompt,
// and for a tool result with no name, the calls among which it was asked for.
const messagesSQL = `SELECT m.id, m.session_id, m.role, m.content, m.timestamp, {m.tool_name}, {m.tool_call_id},
	{m.tool_calls}, coalesce(nullif({m.reasoning}, ''), {m.reasoning_content}), {m.active}, {m.compacted},
	{m._compressed_summary}, ` + hiddenSQL + `, {m.display_kind}, {m.failed},
	iif(json_valid({m.display_metadata}),
		coalesce({m.display_metadata} ->> 'withheld_prompt', {m.display_metadata} ->> 'typed_ask'), NULL),
	CASE WHEN m.role = 'assistant' THEN
		(SELECT iif(e.role IN ('user', 'system'), substr(e.content, 1, 200), NULL) FROM messages e WHERE` + earlierSQL + `)
	WHEN m.role = 'tool' AND coalesce({m.tool_name}, '') = '' THEN
		(SELECT e.tool_calls FROM messages e WHERE e.role = 'assistant'
			AND (instr(e.tool_calls, '"' || {m.tool_call_id} || '"') OR NOT instr(e.tool_calls, '"id"')) AND` + earlierSQL + `)
	END
	FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value`

func loadMessages(ctx context.Context, tx *db.Tx, ids []int64) ([]Message, error) {
	messages := make([]Message, 0, len(ids))
	err := tx.Each(ctx, messagesSQL, []any{db.JSONList(ids)}, func(rows *sql.Rows) error {
		m, err := scanMessage(rows, tx.Indexed)
		messages = append(messages, m)
		return err
	})
	for i, m := range messages {
		if err == nil && m.Kind == Summary && !m.Verbatim {
			messages[i].Repeats, err = repeatsEarlier(ctx, tx, m)
		}
	}
	return messages, err
}

// selectMessages returns the messages whose ids a query gives, in the order of their ids.
func selectMessages(ctx context.Context, tx *db.Tx, query string, args ...any) ([]Message, error) {
	ids, err := tx.SortedIDs(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return loadMessages(ctx, tx, ids)
}

func scanMessage(rows *sql.Rows, verbatim bool) (Message, error) {
	m := Message{Verbatim: verbatim}
	var content, calls, displayKind, earlier db.Text
	var active, summarised, summary, hidden db.Flag
	err := rows.Scan(&m.ID, (*db.Text)(&m.SessionID), (*db.Text)(&m.Role), &content, &m.Time, (*db.Text)(&m.ToolName),
		(*db.Text)(&m.ToolCallID), &calls, (*db.Text)(&m.Reasoning), &active, &summarised, &summary, &hidden,
		&displayKind, (*db.Flag)(&m.Failed), (*db.Text)(&m.Typed), &earlier)
	m.Text, m.ToolCalls = decodeContent(string(content)), DecodeToolCalls(string(calls))
	m.Compacted, m.Undone = bool(!active && summarised), bool(!active && !summarised)
	switch {
	case bool(summary):
		m.Kind = Summary
	case bool(hidden):
		m.Kind = Hidden
	case isNotice(m.Role, string(displayKind)):
		m.Kind = Notice
	case verbatim:
	case m.Role == Assistant && classify(User, string(earlier)) == Review:
		m.Kind = Review
	default:
		m.Kind = classify(m.Role, m.Text)
	}
	if m.Role == Tool && m.ToolName == "" {
		m.ToolName = toolFor(m.ToolCallID, DecodeToolCalls(string(earlier)))
	}
	return m, err
}

// toolFor names the tool that a call asked for. A call stored without its id is known only if it is alone.
func toolFor(callID string, calls []ToolCall) string {
	for _, call := range calls {
		if call.ID != "" && call.ID == callID || call.ID == "" && len(calls) == 1 {
			return call.Name
		}
	}
	return ""
}

// ShowOptions chooses the part of a conversation to show. The zero ShowOptions is all that a user saw of it.
type ShowOptions struct {
	Around int64 // if not 0, only this message and its neighbours
	Window int   // how many neighbours on each side
	All    bool  // include messages that were undone or are hidden
}

// Transcript is a conversation, or a part of one.
type Transcript struct {
	Session  Session   `json:"session"`
	Messages []Message `json:"messages"`
	Earlier  int       `json:"earlier"` // how many messages come before these
	Later    int       `json:"later"`   // and after them
}

// Show returns the conversation that ref names, as [DB.Outline] lays it out. It understands ref, and fails, as
// [DB.Resolve] does. It also fails with NotFound if the message asked for is not in the conversation.
func (sdb *DB) Show(ctx context.Context, ref string, opts ShowOptions) (Transcript, error) {
	if opts.Window < 0 {
		return Transcript{}, store.Errorf(store.BadArguments, "cannot show %d messages on each side", opts.Window).
			Hintf("give 0 or more")
	}
	return db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (Transcript, error) {
		id, err := FindID(ctx, tx, ref)
		if err != nil {
			return Transcript{}, err
		}
		if id, err = subagentWith(ctx, tx, id, opts.Around); err != nil {
			return Transcript{}, err
		}
		o, err := loadOutline(ctx, tx, id, opts.All)
		if err != nil {
			return Transcript{}, err
		}
		t := Transcript{Session: o.Session}
		if err := sdb.annotate(ctx, tx, &t.Session); err != nil {
			return Transcript{}, err
		}
		if opts.Around != 0 {
			i, ok := o.Index(opts.Around)
			if !ok {
				return Transcript{}, store.Errorf(store.NotFound, "message %d is not in %q", opts.Around, o.Session.Name()).
					Hintf("take the message and the session from one hit of `cairn sessions search`; an undone message needs --all")
			}
			t.Earlier, t.Later = max(i-opts.Window, 0), max(len(o.IDs)-1-i-opts.Window, 0)
		}
		t.Messages, err = loadMessages(ctx, tx, o.IDs[t.Earlier:len(o.IDs)-t.Later])
		return t, err
	})
}
