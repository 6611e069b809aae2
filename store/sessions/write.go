package sessions

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

// StartOptions describes a session to start. Every field is optional.
type StartOptions struct {
	ID           string // made from Time, in Hermes's form, if empty
	Title        string
	Source       string // "cli" if empty
	Model        string
	SystemPrompt string
	Cwd          string
	UserID       string    // the platform's id for the person
	Time         time.Time // now, if zero

	// Parent is the id of the session that this one comes from, in the way that Relation says.
	Parent   string
	Relation Relation

	// Recorded marks the session as cairn's own, which [DB.Record] and its kin require.
	Recorded bool

	chat chatMark // of a recorded session that belongs to a chat
}

func (o StartOptions) source() string { return cmp.Or(storable(o.Source), "cli") }

// Relation is the way in which a session comes from its parent.
type Relation string

// The relations. The values are the keys with which Hermes marks them.
const (
	Continuation Relation = ""               // carries on from a parent that ended as [Compressed]
	Branch       Relation = "_branched_from" // a conversation of its own, which is listed
	Delegate     Relation = "_delegate_from" // a subagent's work, which is not
)

// Start records a new session, creating the store if there is none. It is InUse if the id or the
// title is taken, TooLong for a title of over 100 characters, and NotFound for an unknown parent.
func (db *DB) Start(ctx context.Context, o StartOptions) (Session, error) {
	if err := db.create(ctx); err != nil {
		return Session{}, err
	}
	var started Session
	err := db.write(ctx, func(tx *txn) error {
		id, err := tx.start(ctx, o)
		if err != nil {
			return err
		}
		started, err = tx.session(ctx, id)
		return err
	})
	return started, err
}

// start adds a session and returns its id.
func (tx *txn) start(ctx context.Context, o StartOptions) (string, error) {
	o.Time = orNow(o.Time)
	id, err := tx.freeID(ctx, o)
	if err != nil {
		return "", err
	}
	if err := tx.insertSession(ctx, id, o); err != nil {
		return "", err
	}
	if o.Recorded {
		if err := tx.storeMark(ctx, mark{ID: id, chatMark: o.chat}); err != nil {
			return "", err
		}
	}
	if o.Title == "" {
		return id, nil
	}
	return id, tx.setTitle(ctx, id, o.Title)
}

// freeID returns the id that o asks for, or a new one, if no session has it.
func (tx *txn) freeID(ctx context.Context, o StartOptions) (string, error) {
	random := 3
	if o.chat.Key != "" {
		random = 4 // as in Hermes's gateway
	}
	for {
		id := cmp.Or(storable(o.ID), o.Time.Local().Format("20060102_150405_")+randomHex(random))
		switch err := tx.mustExist(ctx, id); {
		case store.Is(err, store.NotFound):
			return id, nil
		case err != nil:
			return "", err
		case o.ID != "":
			return "", store.Errorf(store.InUse, "a session already has the id %q", id).Hintf("choose another id")
		}
	}
}

func (tx *txn) insertSession(ctx context.Context, id string, o StartOptions) error {
	row := map[string]any{
		"id": id, "source": o.source(), "started_at": seconds(o.Time), "model": orNull(o.Model),
		"system_prompt": orNull(o.SystemPrompt), "cwd": orNull(o.Cwd), "parent_session_id": orNull(o.Parent),
		"user_id": orNull(o.UserID),
	}
	if o.Parent != "" {
		if err := tx.mustExist(ctx, o.Parent); err != nil {
			return err
		}
		if o.Relation != Continuation {
			row["model_config"] = "{" + quoteASCII(string(o.Relation)) + ": " + quoteASCII(o.Parent) + "}"
		}
	}
	return tx.insert(ctx, "sessions", tx.schema.sessions, row)
}

// Append adds messages to a session, all or none, and brings its counts, tokens and cost up to date.
// It stores each message's Role, Text, Time (now, if unknown), Reasoning, Reply and tool fields. It is
// NotFound for an unknown id, BadArguments for an unknown role, and Unsupported where the store has
// an index that only Hermes can update.
func (db *DB) Append(ctx context.Context, id string, messages ...Message) error {
	return db.write(ctx, func(tx *txn) error { return tx.appendMessages(ctx, id, messages) })
}

func (tx *txn) appendMessages(ctx context.Context, id string, messages []Message) error {
	if err := tx.schema.messagesWritable(); err != nil {
		return err
	}
	if err := tx.mustExist(ctx, id); err != nil {
		return err
	}
	rows := make([]map[string]any, len(messages))
	for i, m := range messages {
		if !isRole(m.Role) {
			return store.Errorf(store.BadArguments, "message %d has the role %q", i+1, m.Role).
				Hintf("use user, assistant, tool or system")
		}
		rows[i] = messageRow(id, m)
	}
	if err := tx.insert(ctx, "messages", tx.schema.messages, rows...); err != nil {
		return err
	}
	return tx.addTotals(ctx, id, messages)
}

func isRole(role string) bool {
	return role == User || role == Assistant || role == Tool || role == System
}

func messageRow(sessionID string, m Message) map[string]any {
	finish := ""
	if len(m.ToolCalls) > 0 {
		finish = "tool_calls"
	} else if m.Role == Assistant {
		finish = "stop"
	}
	var tokens any
	if m.Reply.Tokens > 0 {
		tokens = m.Reply.Tokens
	}
	return map[string]any{
		"session_id": sessionID, "role": m.Role, "content": storable(decodeContent(m.Text)),
		"timestamp": seconds(orNow(m.Time.Time)), "tool_name": orNull(m.ToolName), "tool_call_id": orNull(m.ToolCallID),
		"tool_calls": orNull(encodeToolCalls(m.ToolCalls)), "reasoning": orNull(m.Reasoning),
		"finish_reason": orNull(cmp.Or(m.Reply.FinishReason, finish)), "token_count": tokens, "active": 1,
	}
}

// addTotals adds messages to the counters that Hermes keeps on their session.
func (tx *txn) addTotals(ctx context.Context, id string, messages []Message) error {
	totals := map[string]float64{"message_count": float64(len(messages))}
	model := ""
	for _, m := range messages {
		model = cmp.Or(model, m.Reply.Model)
		totals["tool_call_count"] += float64(len(m.ToolCalls))
		if u := m.Usage; u != (Usage{}) {
			totals["api_call_count"]++
			totals["input_tokens"] += float64(u.InputTokens)
			totals["output_tokens"] += float64(u.OutputTokens)
			totals["cache_read_tokens"] += float64(u.CacheReadTokens)
			totals["cache_write_tokens"] += float64(u.CacheWriteTokens)
			totals["reasoning_tokens"] += float64(u.ReasoningTokens)
			totals["estimated_cost_usd"] += u.CostUSD
		}
	}
	var sets []string
	var args []any
	for column, n := range totals {
		if n > 0 && tx.schema.sessions[column] { // a cost of 0 is unknown, and must stay NULL
			sets, args = append(sets, fmt.Sprintf("%[1]s = coalesce(%[1]s, 0) + ?", column)), append(args, n)
		}
	}
	if totals["estimated_cost_usd"] > 0 && tx.schema.sessions["cost_status"] {
		sets = append(sets, "cost_status = coalesce(cost_status, 'estimated')")
	}
	if model != "" {
		sets, args = append(sets, "model = coalesce(model, ?)"), append(args, storable(model))
	}
	if len(sets) == 0 {
		return nil
	}
	return tx.exec(ctx, "UPDATE sessions SET "+strings.Join(sets, ", ")+" WHERE id = ?", append(args, id)...)
}

// End closes a session at the given time, or now if that is zero. The reason is one of Hermes's, such
// as [Compressed], or "cli_close" if empty. A session that has already ended keeps its first ending,
// on which its lineage may rest. It is NotFound for an unknown id.
func (db *DB) End(ctx context.Context, id, reason string, at time.Time) error {
	return db.write(ctx, func(tx *txn) error {
		if err := tx.mustExist(ctx, id); err != nil {
			return err
		}
		return tx.end(ctx, id, reason, at)
	})
}

func (tx *txn) end(ctx context.Context, id, reason string, at time.Time) error {
	return tx.exec(ctx, "UPDATE sessions SET ended_at = ?, end_reason = ? WHERE id = ? AND ended_at IS NULL",
		seconds(orNow(at)), cmp.Or(storable(reason), "cli_close"), id)
}

// insert adds rows that share their keys to a table, leaving out the columns that it lacks. It puts
// many rows in each statement, since SQLite flushes its full-text indexes after every one.
func (tx *txn) insert(ctx context.Context, table string, has map[string]bool, rows ...map[string]any) error {
	const rowsPerStatement = 500 // within SQLite's 32,766 parameters for up to 65 columns
	for batch := range slices.Chunk(rows, rowsPerStatement) {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(batch[0])), func(name string) bool { return !has[name] })
		var args []any
		for _, row := range batch {
			for _, name := range names {
				args = append(args, row[name])
			}
		}
		values := ", (?" + strings.Repeat(", ?", len(names)-1) + ")"
		query := "INSERT INTO " + table + " (" + strings.Join(names, ", ") + ") VALUES" + strings.Repeat(values, len(batch))[1:]
		if err := tx.exec(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}

func (tx *txn) mustExist(ctx context.Context, id string) error {
	found, err := tx.first(ctx, "SELECT id FROM sessions WHERE id = ?", id)
	if err == nil && found == "" {
		return notFound(id)
	}
	return err
}

// storable replaces what must not reach the file: invalid UTF-8, which Hermes cannot read, and NUL,
// which versions of SQLite index differently, so that each finds the other's index corrupt.
func storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return storable(s)
}

func orNow(t time.Time) time.Time {
	if t.IsZero() {
		return time.Now()
	}
	return t
}

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	rand.Read(b)
	return fmt.Sprintf("%x", b)
}
