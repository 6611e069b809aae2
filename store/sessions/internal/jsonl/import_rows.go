package jsonl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/trigram"
)

// messageQueue holds the messages that the open transaction has yet to insert. Each statement adds a
// segment to the full-text indexes, and merging those is the main cost of an import.
type messageQueue struct {
	rows     []row
	sessions map[string]bool
	ids      map[int64]bool
	highest  int64
	modes    map[int64]trigram.Mode // for the rows that have a NUL
}

// enqueue queues the next messages of s, which is stored under id.
func (im *Importer) enqueue(ctx context.Context, tx *db.Tx, s *Session, id string, messages []row) error {
	q := &im.queue
	if q.ids == nil {
		*q = messageQueue{sessions: map[string]bool{}, ids: map[int64]bool{}, modes: map[int64]trigram.Mode{}}
	}
	keep, err := im.canKeepIDs(ctx, tx, s, id, messages)
	if err != nil {
		return err
	}
	var next int64
	if !keep {
		im.renumbered[id] = true
		if next, err = lastMessageID(ctx, tx); err != nil {
			return err
		}
		next = max(next, q.highest)
	}
	for _, m := range messages {
		was := messageID(m)
		now := was
		if !keep {
			next++
			now = next
			delete(m, "display_order") // it is an id, and Hermes's trigger recomputes it
		}
		m["id"], m["session_id"] = now, id
		if hasNUL(m) {
			q.modes[now] = im.trigramMode(tx.Schema, s.meta.Trigrams[was])
		}
		q.rows, q.ids[now], q.highest = append(q.rows, m), true, max(q.highest, now)
	}
	q.sessions[s.id] = true
	return nil
}

// canKeepIDs reports whether the ids of messages are all free, and keep their conversation in order.
func (im *Importer) canKeepIDs(ctx context.Context, tx *db.Tx, s *Session, id string, messages []row) (bool, error) {
	if parent, _ := s.row["parent_session_id"].(string); im.renumbered[parent] {
		return false, nil
	}
	var last int64
	if err := tx.Row(ctx, "SELECT coalesce(max(id), 0) FROM messages WHERE session_id = ?", []any{id}, &last); err != nil {
		return false, err
	}
	const highest = 1 << 53 // ids above it would leave the agent too few, and JSON tools round them
	ids := make([]int64, len(messages))
	for i, m := range messages {
		if ids[i] = messageID(m); ids[i] <= last || ids[i] > highest || im.queue.ids[ids[i]] {
			return false, nil
		}
		last = ids[i]
	}
	taken, err := tx.First(ctx, "SELECT id FROM messages WHERE id IN (SELECT value FROM json_each(?)) LIMIT 1", db.JSONList(ids))
	return taken == "", err
}

// lastMessageID returns the highest id that a message has ever had, so that those in the trash stay free.
func lastMessageID(ctx context.Context, tx *db.Tx) (id int64, err error) {
	query := "SELECT coalesce(max(id), 0) FROM messages"
	if tx.Schema.Has("sqlite_sequence") {
		query = "SELECT max((" + query + "), coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'messages'), 0))"
	}
	err = tx.Row(ctx, query, nil, &id)
	return id, err
}

// flush inserts the queued messages.
func (im *Importer) flush(ctx context.Context, tx *db.Tx) error {
	q := im.queue
	im.queue = messageQueue{}
	if err := im.insert(ctx, tx, "messages", q.rows...); err != nil {
		return err
	}
	for _, name := range []string{"message_uid", "display_order"} { // Hermes's triggers fill these where they are NULL
		var ids []int64
		for _, m := range q.rows {
			if value, given := m[name]; given && value == nil && tx.Schema.Messages[name] {
				ids = append(ids, messageID(m))
			}
		}
		if len(ids) == 0 {
			continue
		}
		query := fmt.Sprintf("UPDATE messages SET %[1]s = NULL WHERE %[1]s IS NOT NULL AND id IN (SELECT value FROM json_each(?))", name)
		if err := tx.Exec(ctx, query, db.JSONList(ids)); err != nil {
			return err
		}
	}
	for id, kind := range q.modes {
		if err := trigram.Reindex(ctx, tx, id, kind); err != nil {
			return err
		}
	}
	return nil
}

// insert adds rows to one of the tables. A column that a row lacks takes its default, and a value
// that has no column is counted as lost.
func (im *Importer) insert(ctx context.Context, tx *db.Tx, table string, rows ...row) error {
	columns := im.tables.columns[table]
	names := conv.Map(columns, func(c tableColumn) string { return c.name })
	has, quoted := conv.Set(names), strings.Join(conv.Map(names, db.QuoteName), ", ")
	const maxArgs = 8000 // the driver's cost grows faster than their number
	for batch := range slices.Chunk(rows, max(1, maxArgs/len(columns))) {
		var args []any
		var values strings.Builder
		for i, r := range batch {
			values.WriteString(comma(i) + "(")
			for j, c := range columns {
				values.WriteString(comma(j))
				switch value, given := r[c.name]; {
				case value != nil:
					args = append(args, value)
					values.WriteString("?")
				case given && !c.notNull:
					values.WriteString("NULL")
				default:
					values.WriteString(c.defaultSQL)
				}
			}
			values.WriteString(")")
			im.countUnknownColumns(table, has, r)
		}
		query := "INSERT INTO " + db.QuoteName(table) + " (" + quoted + ") VALUES " + values.String()
		if err := tx.Exec(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// derivedColumns are the columns that a newer Hermes computes itself, so dropping them loses nothing.
var derivedColumns = []string{
	"active", "message_uid", "tool_call_uid", "tool_call_uids", "created_source", "last_activity_at", "profile_name",
	"display_order", identityColumn, "transcript_revision", "runtime_revision", "runtime_generation",
}

func (im *Importer) countUnknownColumns(table string, has map[string]bool, r row) {
	for name, value := range r {
		if !has[name] && value != nil && value != "" && value != int64(0) && !slices.Contains(derivedColumns, name) {
			im.countDropped(1, "values of %q were left out, as this store's %s have no such column", name, table)
		}
	}
}

// trigramMode chooses how to index a message, given how the export says that it was.
func (im *Importer) trigramMode(s *db.Schema, recorded trigram.Mode) trigram.Mode {
	switch {
	case im.Restoring && recorded != "":
		return recorded
	case trigram.Inline(s) && im.latestMode != trigram.Whole:
		return trigram.Short
	default:
		return cmp.Or(im.latestMode, recorded, trigram.Whole)
	}
}
