package sessions

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cairn/store"
)

const (
	// exportVersion numbers the layout of the "cairn" key, which holds what Hermes leaves out.
	exportVersion = 1

	// batchRows and batchBytes bound the work of one transaction.
	batchRows  = 500
	batchBytes = 1 << 20

	lastActiveSQL = "max(coalesce(" + lastMessageSQL + ", s.started_at), iif({s.last_activity_at} < '', {s.last_activity_at}, 0))"
)

// lineNotes is the part of the "cairn" key that is not rows.
type lineNotes struct {
	Version  int  `json:"version"`
	Complete bool `json:"complete,omitempty"` // the line has every column, and a null in it is a NULL in the store
	Masked   int  `json:"masked,omitempty"`   // how many secrets were masked

	Children []string           `json:"children,omitempty"` // the sessions whose parent this is
	Prompts  map[string]string  `json:"prompts,omitempty"`  // a row of system_prompts other than the session's prompt, by hash
	Shared   *storedValue       `json:"shared,omitempty"`   // if the prompt is in system_prompts, the session's own column
	Trigrams map[int64]nulIndex `json:"trigrams,omitempty"` // in the trash or an archive: how each message with a NUL was indexed
	Files    map[string][]byte  `json:"files,omitempty"`    // only in the trash: its files in sessions/, by name

	// Stored has the values that the JSON does not spell exactly, by row (see [rowKey]) and column.
	Stored map[string]map[string]storedValue `json:"stored,omitempty"`
}

// rowKey names a row within a line. The position is a message's id, and for other rows their index.
func rowKey(table string, position any) string { return fmt.Sprint(table, "/", position) }

// sessionHead is what a line holds of a session, but for the values of its messages.
type sessionHead struct {
	row            row // nil if there is no such session
	lastActive     any
	sharedPrompt   sql.NullString
	owned          map[string][]row
	live, inactive []int64
	notes          lineNotes
}

func (ts *tableSet) head(ctx context.Context, tx *txn, id string) (h sessionHead, err error) {
	h.owned, h.notes = map[string][]row{}, lineNotes{Version: exportVersion, Complete: true, Stored: map[string]map[string]storedValue{}}
	if err := ts.refresh(ctx, tx); err != nil {
		return h, err
	}
	if err := ts.each(ctx, tx, "sessions", "id = ?", id, func(r row) error { h.row = r; return nil }); err != nil || h.row == nil {
		return h, err
	}
	if err := tx.row(ctx, "SELECT "+lastActiveSQL+" FROM sessions s WHERE s.id = ?", []any{id}, &h.lastActive); err != nil {
		return h, err
	}
	if err := h.readPrompts(ctx, tx); err != nil {
		return h, err
	}
	for table, column := range ts.owned {
		err := ts.each(ctx, tx, table, quoteName(column)+" = ?", id, func(r row) error { h.owned[table] = append(h.owned[table], r); return nil })
		if err != nil {
			return h, err
		}
	}
	if h.notes.Children, err = tx.texts(ctx, "SELECT s.id FROM sessions s WHERE {s.parent_session_id} = ? ORDER BY s.id", id); err != nil {
		return h, err
	}
	err = tx.each(ctx, "SELECT m.id, {m.active} FROM messages m WHERE m.session_id = ? ORDER BY m.id", []any{id}, func(rows *sql.Rows) error {
		var id int64
		var active flag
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
func (h *sessionHead) readPrompts(ctx context.Context, tx *txn) error {
	if !tx.schema.has("system_prompts") {
		return nil
	}
	const query = "SELECT prompt FROM system_prompts WHERE hash = ?"
	if hash, ok := h.row["tool_names"].(string); ok {
		if tools, err := tx.first(ctx, query, hash); err != nil {
			return err
		} else if tools != "" {
			h.notes.Prompts = map[string]string{hash: tools}
		}
	}
	return tx.row(ctx, query, []any{h.row["system_prompt_hash"]}, &h.sharedPrompt)
}

// line writes a session as one line of JSON, or nothing if it has been deleted meanwhile.
func (e *exporter) line(ctx context.Context, id string) error {
	var h sessionHead
	err := e.read(ctx, func(tx *txn) (err error) {
		if h, err = e.tables.head(ctx, tx, id); err == nil && e.forThisStore {
			h.notes.Trigrams, err = tx.nulIndexes(ctx, id)
		}
		return err
	})
	if err != nil || h.row == nil {
		return err
	}
	if e.files != nil {
		if h.notes.Files, err = e.files(id); err != nil {
			return err
		}
	}
	maskedBefore := e.done.Masked
	e.resolvePrompts(&h)
	e.fields("sessions", 0, h.row, &h.notes)
	e.print(`, "last_active": `, encodeValue("", e.maskValue("", h.lastActive)), `, "messages": [`)
	if err := e.messages(ctx, h.live, &h.notes); err != nil {
		return err
	}
	e.print(`], "cairn": {"inactive_messages": [`)
	if err := e.messages(ctx, h.inactive, &h.notes); err != nil {
		return err
	}
	e.print(`], "tables": {`)
	for i, table := range slices.Sorted(maps.Keys(h.owned)) {
		e.print(comma(i), quoteJSON(table), ": [")
		for j, r := range h.owned[table] {
			e.print(comma(j))
			e.fields(table, j, r, &h.notes)
			e.print("}")
		}
		e.print("]")
	}
	h.notes.Masked = e.done.Masked - maskedBefore
	notes, err := marshal(h.notes)
	if err != nil {
		return err
	}
	e.print("}, ", escapeC1(string(notes[1:])), "}\n")
	e.done.Sessions++
	return nil
}

// resolvePrompts puts a shared prompt in the session's row, as Hermes's export does. A prompt that
// holds a secret loses its hash, under which an import would file the masked text as the real one.
func (e *exporter) resolvePrompts(h *sessionHead) {
	hasSecret := func(text string) bool { _, n := e.maskCount(text); return n > 0 }
	maps.DeleteFunc(h.notes.Prompts, func(_, text string) bool { return hasSecret(text) })
	if !h.sharedPrompt.Valid {
		return
	}
	if hasSecret(h.sharedPrompt.String) {
		h.row["system_prompt_hash"] = nil
	} else {
		h.notes.Shared = new(storedValueOf(e.maskValue("system_prompt", h.row["system_prompt"])))
	}
	h.row["system_prompt"] = h.sharedPrompt.String
}

// messages writes the messages with the given ids, which ascend.
func (e *exporter) messages(ctx context.Context, ids []int64, notes *lineNotes) error {
	for next := 0; next < len(ids); {
		var batch []row
		err := e.read(ctx, func(tx *txn) error {
			asked, size := jsonList(ids[next:min(len(ids), next+batchRows)]), 0
			return e.tables.each(ctx, tx, "messages", "id IN (SELECT value FROM json_each(?)) ORDER BY id", asked, func(r row) error {
				if batch, size = append(batch, r), size+rowSize(r); size > batchBytes {
					return errStop
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			return changedUnderExport()
		}
		for _, r := range batch {
			if r["id"] != any(ids[next]) {
				return changedUnderExport()
			}
			e.print(comma(next))
			e.fields("messages", ids[next], r, notes)
			e.print("}")
			next++
			e.done.Messages++
		}
	}
	return nil
}

func changedUnderExport() error {
	return store.Errorf(store.Conflict, "a session was rewritten while it was being exported").Hintf("export again")
}

// comma is what goes before item i of a list.
func comma(i int) string {
	if i == 0 {
		return ""
	}
	return ", "
}

// fields writes a row as a JSON object that is still to be closed, and notes the values that it cannot spell.
func (e *exporter) fields(table string, position any, r row, notes *lineNotes) {
	e.print("{")
	for i, c := range e.tables.columns[table] {
		value := e.maskValue(c.name, r[c.name])
		encoded := encodeValue(c.name, value)
		e.print(comma(i), quoteJSON(c.name), ": ", encoded)
		if survives(c.name, value, encoded) {
			continue
		}
		key := rowKey(table, position)
		if notes.Stored[key] == nil {
			notes.Stored[key] = map[string]storedValue{}
		}
		notes.Stored[key][c.name] = storedValueOf(value)
	}
}

// maskValue masks the secrets in a value. Ids and hashes stay, since rows are joined by them.
func (e *exporter) maskValue(column string, value any) any {
	if column == "id" || column == identityColumn || column == "system_prompt_hash" || strings.HasSuffix(column, "session_id") {
		return value
	}
	switch v := value.(type) {
	case string:
		if parts, ok := strings.CutPrefix(v, partsPrefix); ok {
			return partsPrefix + e.mask(parts)
		}
		return e.mask(v)
	case []byte:
		return []byte(e.mask(string(v)))
	default:
		return value
	}
}
