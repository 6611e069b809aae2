// Package jsonl writes sessions as lines of JSON and stores such lines again, exactly. Exports, archives and
// the trash all use this format.
package jsonl

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/trigram"
	"cairn/store/sys/plainjson"
)

// Exporter writes one export. It writes only between transactions, so that a slow consumer cannot make the write-ahead
// log grow.
type Exporter struct {
	read      func(context.Context, func(*db.Tx) error) error
	Out       *bufio.Writer // keeps its first error for Flush
	MaskCount func(string) (string, int)
	tables    tableSet
	Files     func(id string) (map[string][]byte, error) // if not nil, gives the files to include with a session
	Result    Exported

	WithTrigramModes bool // the sessions are about to be deleted, and may come back to the same store
}

// NewExporter returns an exporter that masks nothing.
func NewExporter(w io.Writer, read func(context.Context, func(*db.Tx) error) error) *Exporter {
	return &Exporter{read: read, Out: bufio.NewWriterSize(w, 64<<10), MaskCount: func(s string) (string, int) { return s, 0 }}
}

// Mask replaces the secrets in s, and counts them in the result.
func (e *Exporter) Mask(s string) string {
	s, n := e.MaskCount(s)
	e.Result.Masked += n
	return s
}

// Print writes texts to the output.
func (e *Exporter) Print(texts ...string) {
	for _, s := range texts {
		_, _ = e.Out.WriteString(s) // Flush reports it
	}
}

// Exported says what an export holds.
type Exported struct {
	Sessions int    `json:"sessions"` // in Markdown, conversations
	Messages int    `json:"messages"`
	Masked   int    `json:"masked"` // how many secrets
	Path     string `json:"path,omitempty"`
}

const (
	// exportVersion numbers the layout of the "cairn" key, which holds what Hermes leaves out.
	exportVersion = 1

	// batchRows and batchBytes bound the work of one transaction.
	batchRows  = 500
	batchBytes = 1 << 20

	// LastActiveSQL is the last_active that an export gives session s.
	LastActiveSQL = "max(coalesce(" + db.LastMessageSQL + ", s.started_at), iif({s.last_activity_at} < '', {s.last_activity_at}, 0))"
)

// metadata is the part of the "cairn" key that is not rows.
type metadata struct {
	Version  int  `json:"version"`
	Complete bool `json:"complete,omitempty"` // the line has every column, and a null in it is a NULL in the store
	Masked   int  `json:"masked,omitempty"`   // how many secrets were masked

	Children []string               `json:"children,omitempty"` // the sessions whose parent this is
	Prompts  map[string]string      `json:"prompts,omitempty"`  // a row of system_prompts other than the session's prompt, by hash
	Shared   *rawValue              `json:"shared,omitempty"`   // if the prompt is in system_prompts, the session's own column
	Trigrams map[int64]trigram.Mode `json:"trigrams,omitempty"` // in the trash or an archive: how each message with a NUL was indexed
	Files    map[string][]byte      `json:"files,omitempty"`    // only in the trash: its files in sessions/, by name

	// Stored has the values that JSON cannot represent exactly, by row (see [rowKey]) and column.
	Stored map[string]map[string]rawValue `json:"stored,omitempty"`
}

// rowKey names a row within a line. The position is a message's id, and for other rows their index.
func rowKey(table string, position any) string { return fmt.Sprint(table, "/", position) }

// sessionHeader is everything in a session's line except the values of its messages.
type sessionHeader struct {
	row            row // nil if there is no such session
	lastActive     any
	sharedPrompt   sql.NullString
	owned          map[string][]row
	live, inactive []int64
	meta           metadata
}

func (ts *tableSet) header(ctx context.Context, tx *db.Tx, id string) (h sessionHeader, err error) {
	h.owned, h.meta = map[string][]row{}, metadata{Version: exportVersion, Complete: true, Stored: map[string]map[string]rawValue{}}
	if err := ts.refresh(ctx, tx); err != nil {
		return h, err
	}
	if err := ts.each(ctx, tx, "sessions", "id = ?", id, func(r row) error { h.row = r; return nil }); err != nil || h.row == nil {
		return h, err
	}
	if err := tx.Row(ctx, "SELECT "+LastActiveSQL+" FROM sessions s WHERE s.id = ?", []any{id}, &h.lastActive); err != nil {
		return h, err
	}
	if err := h.readPrompts(ctx, tx); err != nil {
		return h, err
	}
	for table, column := range ts.owned {
		collect := func(r row) error { h.owned[table] = append(h.owned[table], r); return nil }
		if err := ts.each(ctx, tx, table, db.QuoteName(column)+" = ?", id, collect); err != nil {
			return h, err
		}
	}
	if h.meta.Children, err = tx.Strings(ctx, "SELECT s.id FROM sessions s WHERE {s.parent_session_id} = ? ORDER BY s.id", id); err != nil {
		return h, err
	}
	err = tx.Each(ctx, "SELECT m.id, {m.active} FROM messages m WHERE m.session_id = ? ORDER BY m.id", []any{id}, func(rows *sql.Rows) error {
		var id int64
		var active db.Flag
		err := rows.Scan(&id, &active)
		if active {
			h.live = append(h.live, id)
		} else {
			h.inactive = append(h.inactive, id)
		}
		return err
	})
	return h, err
}

// readPrompts reads the rows of system_prompts that the session names: its prompt, and its list of tools.
func (h *sessionHeader) readPrompts(ctx context.Context, tx *db.Tx) error {
	if !tx.Schema.Has("system_prompts") {
		return nil
	}
	const query = "SELECT prompt FROM system_prompts WHERE hash = ?"
	if hash, ok := h.row["tool_names"].(string); ok {
		if tools, err := tx.First(ctx, query, hash); err != nil {
			return err
		} else if tools != "" {
			h.meta.Prompts = map[string]string{hash: tools}
		}
	}
	return tx.Row(ctx, query, []any{h.row["system_prompt_hash"]}, &h.sharedPrompt)
}

// WriteSession writes a session as one line of JSON, or nothing if it has been deleted meanwhile.
func (e *Exporter) WriteSession(ctx context.Context, id string) error {
	var h sessionHeader
	err := e.read(ctx, func(tx *db.Tx) (err error) {
		if h, err = e.tables.header(ctx, tx, id); err == nil && e.WithTrigramModes {
			h.meta.Trigrams, err = trigram.Modes(ctx, tx, id)
		}
		return err
	})
	if err != nil || h.row == nil {
		return err
	}
	if e.Files != nil {
		if h.meta.Files, err = e.Files(id); err != nil {
			return err
		}
	}
	maskedBefore := e.Result.Masked
	e.resolvePrompts(&h)
	e.fields("sessions", 0, h.row, &h.meta)
	e.Print(`, "last_active": `, encodeValue("", e.maskValue("", h.lastActive)), `, "messages": [`)
	if err := e.messages(ctx, h.live, &h.meta); err != nil {
		return err
	}
	e.Print(`], "cairn": {"inactive_messages": [`)
	if err := e.messages(ctx, h.inactive, &h.meta); err != nil {
		return err
	}
	e.Print(`], "tables": {`)
	for i, table := range slices.Sorted(maps.Keys(h.owned)) {
		e.Print(comma(i), quoteJSON(table), ": [")
		for j, r := range h.owned[table] {
			e.Print(comma(j))
			e.fields(table, j, r, &h.meta)
			e.Print("}")
		}
		e.Print("]")
	}
	h.meta.Masked = e.Result.Masked - maskedBefore
	meta, err := plainjson.Marshal(h.meta)
	if err != nil {
		return err
	}
	e.Print("}, ", escapeC1(string(meta[1:])), "}\n")
	e.Result.Sessions++
	return nil
}

// resolvePrompts puts a shared prompt in the session's row, as Hermes's export does. A prompt that contains a secret
// loses its hash, or an import would store the masked text under the original's hash.
func (e *Exporter) resolvePrompts(h *sessionHeader) {
	hasSecret := func(text string) bool { _, n := e.MaskCount(text); return n > 0 }
	maps.DeleteFunc(h.meta.Prompts, func(_, text string) bool { return hasSecret(text) })
	if !h.sharedPrompt.Valid {
		return
	}
	if hasSecret(h.sharedPrompt.String) {
		h.row["system_prompt_hash"] = nil
	} else {
		h.meta.Shared = new(rawValueOf(e.maskValue("system_prompt", h.row["system_prompt"])))
	}
	h.row["system_prompt"] = h.sharedPrompt.String
}

// messages writes the messages with the given ids, which ascend.
func (e *Exporter) messages(ctx context.Context, ids []int64, meta *metadata) error {
	for next := 0; next < len(ids); {
		var batch []row
		err := e.read(ctx, func(tx *db.Tx) error {
			asked, size := db.JSONList(ids[next:min(len(ids), next+batchRows)]), 0
			return e.tables.each(ctx, tx, "messages", "id IN (SELECT value FROM json_each(?)) ORDER BY id", asked, func(r row) error {
				if batch, size = append(batch, r), size+rowSize(r); size > batchBytes {
					return db.ErrStop
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			return errChangedDuringExport()
		}
		for _, r := range batch {
			if r["id"] != any(ids[next]) {
				return errChangedDuringExport()
			}
			e.Print(comma(next))
			e.fields("messages", ids[next], r, meta)
			e.Print("}")
			next++
			e.Result.Messages++
		}
	}
	return nil
}

func errChangedDuringExport() error {
	return store.Errorf(store.Conflict, "a session was rewritten while it was being exported").Hintf("export again")
}

// comma returns the separator before item i of a list.
func comma(i int) string {
	if i == 0 {
		return ""
	}
	return ", "
}

// fields writes a row as a JSON object without its closing brace, and records in meta the values that JSON cannot
// represent.
func (e *Exporter) fields(table string, position any, r row, meta *metadata) {
	e.Print("{")
	for i, c := range e.tables.columns[table] {
		value := e.maskValue(c.name, r[c.name])
		encoded := encodeValue(c.name, value)
		e.Print(comma(i), quoteJSON(c.name), ": ", encoded)
		if roundTrips(c.name, value, encoded) {
			continue
		}
		key := rowKey(table, position)
		if meta.Stored[key] == nil {
			meta.Stored[key] = map[string]rawValue{}
		}
		meta.Stored[key][c.name] = rawValueOf(value)
	}
}

// maskValue masks the secrets in a value. Ids and hashes stay, since rows are joined by them.
func (e *Exporter) maskValue(column string, value any) any {
	if column == "id" || column == identityColumn || column == "system_prompt_hash" || strings.HasSuffix(column, "session_id") {
		return value
	}
	value, n := conv.MaskValue(value, e.MaskCount)
	e.Result.Masked += n
	return value
}
