package sessions

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/sys/lazy"
)

const (
	// exportVersion numbers the layout of the "cairn" key, which holds the rows that Hermes leaves out.
	exportVersion = 1

	// batchRows and batchBytes bound the work of one transaction.
	batchRows  = 500
	batchBytes = 1 << 20

	lastActiveSQL = "max(coalesce(" + lastMessageSQL + ", s.started_at), iif({s.last_activity_at} < '', {s.last_activity_at}, 0))"
)

// rawRow is a row with all the columns that this file happens to have.
type rawRow struct {
	names  []string
	values []any
}

// rawRows returns the first rows of a query, up to about batchBytes.
func (tx *txn) rawRows(ctx context.Context, query string, args ...any) (list []rawRow, err error) {
	var names []string
	size := 0
	err = tx.each(ctx, query, args, func(rows *sql.Rows) (err error) {
		if names == nil {
			if names, err = rows.Columns(); err != nil {
				return err
			}
		}
		values, dest := make([]any, len(names)), make([]any, len(names))
		for i := range values {
			dest[i] = &values[i]
		}
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		list = append(list, rawRow{names, values})
		for _, value := range values {
			s, _ := value.(string)
			size += len(s)
		}
		if size > batchBytes {
			return errStop
		}
		return nil
	})
	return list, err
}

// line writes a session as one line of JSON, or nothing if it has been deleted meanwhile.
func (e *exporter) line(ctx context.Context, id string) error {
	var head []rawRow
	var live, inactive []int64
	err := e.db.read(ctx, func(tx *txn) (err error) {
		head, err = tx.rawRows(ctx, "SELECT s.*, "+lastActiveSQL+" AS last_active, "+tx.schema.promptSQL()+" FROM sessions s WHERE s.id = ?", id)
		if err != nil {
			return err
		}
		return tx.each(ctx, "SELECT m.id, {m.active} FROM messages m WHERE m.session_id = ? ORDER BY m.id", []any{id}, func(rows *sql.Rows) error {
			var id int64
			var active flag
			err := rows.Scan(&id, &active)
			if active {
				live = append(live, id)
			} else {
				inactive = append(inactive, id)
			}
			return err
		})
	})
	if err != nil || len(head) == 0 {
		return err
	}
	session, last := head[0], len(head[0].names)-1
	if i := slices.Index(session.names, "system_prompt"); i >= 0 {
		session.values[i] = session.values[last]
	}
	e.fields(rawRow{session.names[:last], session.values[:last]})
	e.print(`, "messages": [`)
	if err := e.rows(ctx, live); err != nil {
		return err
	}
	if len(inactive) > 0 {
		e.print(`], "cairn": {"version": `, strconv.Itoa(exportVersion), `, "inactive_messages": [`)
		if err := e.rows(ctx, inactive); err != nil {
			return err
		}
		e.print("]}}\n")
	} else {
		e.print("]}\n")
	}
	e.done.Sessions++
	return nil
}

// rows writes the messages with the given ids, which ascend.
func (e *exporter) rows(ctx context.Context, ids []int64) error {
	separator := ""
	for len(ids) > 0 {
		var batch []rawRow
		asked := ids[:min(len(ids), batchRows)]
		err := e.db.read(ctx, func(tx *txn) (err error) {
			batch, err = tx.rawRows(ctx, "SELECT * FROM messages WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id", jsonList(asked))
			return err
		})
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			return changedUnderExport()
		}
		for _, row := range batch {
			if row.values[slices.Index(row.names, "id")] != any(ids[0]) {
				return changedUnderExport()
			}
			e.print(separator)
			e.fields(row)
			e.print("}")
			separator, ids = ", ", ids[1:]
			e.done.Messages++
		}
	}
	return nil
}

func changedUnderExport() error {
	return store.Errorf(store.Conflict, "a session was rewritten while it was being exported").Hintf("export again")
}

func (e *exporter) print(texts ...string) {
	for _, s := range texts {
		_, _ = e.out.WriteString(s) // Flush reports it
	}
}

// fields writes a row as a JSON object that is still to be closed.
func (e *exporter) fields(row rawRow) {
	separator := "{"
	for i, name := range row.names {
		e.print(separator, quoteJSON(name), ": ", e.value(name, row.values[i]))
		separator = ", "
	}
}

func (e *exporter) value(column string, value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		if math.IsInf(v, 0) {
			return "null"
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []byte:
		if column == "display_identity" {
			return quoteJSON(hex.EncodeToString(v))
		}
		return e.text(column, string(v))
	case string:
		return e.text(column, v)
	default:
		return e.text(column, fmt.Sprint(v))
	}
}

// text encodes a text column. Like Hermes it spells out the JSON in content and tool_calls.
func (e *exporter) text(column, s string) string {
	if column == "id" || strings.HasSuffix(column, "session_id") {
		return quoteJSON(s)
	}
	inner, isParts := strings.CutPrefix(s, partsPrefix)
	if column == "tool_calls" || column == "content" && isParts {
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(inner)) == nil {
			if strings.ContainsAny(inner, "\r\n") {
				inner = compact.String()
			}
			return escapeC1(strings.ToValidUTF8(e.redact(inner), "\uFFFD"))
		}
	}
	return quoteJSON(e.redact(s))
}

func quoteJSON(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return `"` + s + `"`
	}
	quoted, _ := marshal(s) // a string always encodes
	return escapeC1(string(quoted))
}

var c1Control = lazy.Regexp(`[\x{80}-\x{9f}]`)

// escapeC1 escapes the control characters that JSON allows but a terminal would obey.
func escapeC1(encoded string) string {
	if !strings.Contains(encoded, "\xc2") {
		return encoded
	}
	return c1Control().ReplaceAllStringFunc(encoded, func(s string) string {
		r, _ := utf8.DecodeRuneInString(s)
		return fmt.Sprintf(`\u%04x`, r)
	})
}
