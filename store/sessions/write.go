package sessions

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// StartOptions describes a session to start. Every field is optional.
type StartOptions struct {
	ID           string // made from Time, in Hermes's form, if empty
	Title        string
	Source       string // "cli" if empty
	Model        string
	SystemPrompt string
	Cwd          string
	UserID       string    // the platform's id for the user
	Time         time.Time // now, if zero

	// Parent is the id of the session that this one comes from, in the way that Relation says.
	Parent   string
	Relation Relation

	// Recorded marks the session as cairn's own, which [DB.Record], [DB.Finish] and [DB.Rollover] require.
	Recorded bool

	chat chatMarker // of a recorded session that belongs to a chat
}

func (o StartOptions) source() string { return cmp.Or(conv.Storable(o.Source), "cli") }

// Relation is the way in which a session comes from its parent.
type Relation string

// The relations. The values are the keys with which Hermes marks them.
const (
	Continuation Relation = ""               // continues a parent that ended as [Compressed]
	Branch       Relation = "_branched_from" // a conversation of its own, which is listed
	Delegate     Relation = "_delegate_from" // a subagent's work, which is not
)

// change runs fn in a write, and returns the session whose id fn gives, as it is afterwards.
func (sdb *DB) change(ctx context.Context, fn func(*db.Tx) (id string, err error)) (Session, error) {
	s, err := db.Get(ctx, sdb.Write, func(tx *db.Tx) (Session, error) {
		id, err := fn(tx)
		if err != nil {
			return Session{}, err
		}
		return loadSession(ctx, tx, id)
	})
	if err == nil {
		sdb.Annotate(ctx, &s)
	}
	return s, err
}

// Start records a new session, creating the store if there is none. It fails with InUse if the id or the title is
// taken, TooLong for a title of over 100 characters, and NotFound for an unknown parent.
func (sdb *DB) Start(ctx context.Context, o StartOptions) (Session, error) {
	if err := sdb.Create(ctx); err != nil {
		return Session{}, err
	}
	return sdb.change(ctx, func(tx *db.Tx) (string, error) { return startSession(ctx, tx, o) })
}

// startSession adds a session and returns its id.
func startSession(ctx context.Context, tx *db.Tx, o StartOptions) (string, error) {
	o.Time = conv.OrNow(o.Time)
	id, err := freeID(ctx, tx, o)
	if err != nil {
		return "", err
	}
	if err := insertSession(ctx, tx, id, o); err != nil {
		return "", err
	}
	if o.Recorded {
		if err := storeMarker(ctx, tx, recordedMarker{ID: id, chatMarker: o.chat}); err != nil {
			return "", err
		}
	}
	if o.Title == "" {
		return id, nil
	}
	return id, setTitle(ctx, tx, id, o.Title)
}

// freeID returns the id that o asks for, or a new one, if no session has it.
func freeID(ctx context.Context, tx *db.Tx, o StartOptions) (string, error) {
	random := make([]byte, 3)
	if o.chat.Key != "" {
		random = make([]byte, 4) // as in Hermes's gateway
	}
	for {
		rand.Read(random)
		id := cmp.Or(conv.Storable(o.ID), o.Time.Local().Format("20060102_150405_")+hex.EncodeToString(random))
		switch err := mustExist(ctx, tx, id); {
		case store.Is(err, store.NotFound):
			return id, nil
		case err != nil:
			return "", err
		case o.ID != "":
			return "", store.Errorf(store.InUse, "a session already has the id %q", id).Hintf("choose another id")
		}
	}
}

func insertSession(ctx context.Context, tx *db.Tx, id string, o StartOptions) error {
	row := map[string]any{
		"id": id, "source": o.source(), "started_at": conv.Seconds(o.Time), "model": conv.OrNull(o.Model),
		"system_prompt": conv.OrNull(o.SystemPrompt), "cwd": conv.OrNull(o.Cwd), "parent_session_id": conv.OrNull(o.Parent),
		"user_id": conv.OrNull(o.UserID),
	}
	if o.Parent != "" {
		if err := mustExist(ctx, tx, o.Parent); err != nil {
			return err
		}
		if o.Relation != Continuation {
			row["model_config"] = "{" + conv.QuoteASCII(string(o.Relation)) + ": " + conv.QuoteASCII(o.Parent) + "}"
		}
	}
	return insertRows(ctx, tx, "sessions", tx.Schema.Sessions, row)
}

// Append adds messages to a session, all or none, and brings its counts, tokens and cost up to date. It stores each
// message's Role, Text, Time (now, if unknown), Reasoning, Reply and tool fields. It fails with NotFound for an unknown
// id, BadArguments for an unknown role, and Unsupported where the store has an index that only Hermes can update.
func (sdb *DB) Append(ctx context.Context, id string, messages ...Message) error {
	return sdb.Write(ctx, func(tx *db.Tx) error { return appendMessages(ctx, tx, id, messages) })
}

func appendMessages(ctx context.Context, tx *db.Tx, id string, messages []Message) error {
	if err := tx.Schema.CheckWritable(); err != nil {
		return err
	}
	if err := mustExist(ctx, tx, id); err != nil {
		return err
	}
	rows := make([]map[string]any, len(messages))
	for i, m := range messages {
		if !slices.Contains(roles, m.Role) {
			return store.Errorf(store.BadArguments, "message %d has the role %q", i+1, m.Role).
				Hintf("use user, assistant, tool or system")
		}
		rows[i] = messageRow(id, m)
	}
	if err := insertRows(ctx, tx, "messages", tx.Schema.Messages, rows...); err != nil {
		return err
	}
	return addTotals(ctx, tx, id, messages)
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
		"session_id": sessionID, "role": m.Role, "content": conv.Storable(decodeContent(m.Text)),
		"timestamp": conv.Seconds(conv.OrNow(m.Time.Time)), "tool_name": conv.OrNull(m.ToolName), "tool_call_id": conv.OrNull(m.ToolCallID),
		"tool_calls": conv.OrNull(encodeToolCalls(m.ToolCalls)), "reasoning": conv.OrNull(m.Reasoning),
		"finish_reason": conv.OrNull(cmp.Or(m.Reply.FinishReason, finish)), "token_count": tokens, "active": 1,
	}
}

// addTotals adds messages to the counters that Hermes keeps on their session.
func addTotals(ctx context.Context, tx *db.Tx, id string, messages []Message) error {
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
		if n > 0 && tx.Schema.Sessions[column] { // a cost of 0 is unknown, and must stay NULL
			sets, args = append(sets, fmt.Sprintf("%[1]s = coalesce(%[1]s, 0) + ?", column)), append(args, n)
		}
	}
	if totals["estimated_cost_usd"] > 0 && tx.Schema.Sessions["cost_status"] {
		sets = append(sets, "cost_status = coalesce(cost_status, 'estimated')")
	}
	if model != "" {
		sets, args = append(sets, "model = coalesce(model, ?)"), append(args, conv.Storable(model))
	}
	if len(sets) == 0 {
		return nil
	}
	return tx.Exec(ctx, "UPDATE sessions SET "+strings.Join(sets, ", ")+" WHERE id = ?", append(args, id)...)
}

// End closes a session at the given time, or now if that is zero. The reason is one of Hermes's, such as [Compressed],
// or "cli_close" if empty. A session that has already ended keeps its first reason, which may link it to its
// continuation. It fails with NotFound for an unknown id.
func (sdb *DB) End(ctx context.Context, id, reason string, at time.Time) error {
	return sdb.Write(ctx, func(tx *db.Tx) error {
		if err := mustExist(ctx, tx, id); err != nil {
			return err
		}
		return endSession(ctx, tx, id, reason, at)
	})
}

func endSession(ctx context.Context, tx *db.Tx, id, reason string, at time.Time) error {
	return tx.Exec(ctx, "UPDATE sessions SET ended_at = ?, end_reason = ? WHERE id = ? AND ended_at IS NULL",
		conv.Seconds(conv.OrNow(at)), cmp.Or(conv.Storable(reason), "cli_close"), id)
}

// insertRows adds rows that share their keys to a table, leaving out the columns that it lacks. It puts
// many rows in each statement, since SQLite flushes its full-text indexes after every one.
func insertRows(ctx context.Context, tx *db.Tx, table string, has map[string]bool, rows ...map[string]any) error {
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
		if err := tx.Exec(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}

func mustExist(ctx context.Context, tx *db.Tx, id string) error {
	found, err := tx.First(ctx, "SELECT id FROM sessions WHERE id = ?", id)
	if err == nil && found == "" {
		return db.NotFound(id)
	}
	return err
}
