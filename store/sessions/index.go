package sessions

import (
	"context"
	"database/sql"
	"strings"

	"cairn/store"
)

// layout is the way in which a file's full-text indexes are laid out.
type layout int

const (
	noIndex       layout = iota
	contentLayout        // external content; covers content only
	inlineLayout         // one column that holds a copy of content, tool_name and tool_calls
	columnLayout         // external content in three columns; the trigram index omits tool rows
)

// indexes is the state of the full-text indexes in one snapshot.
type indexes struct {
	layout  layout // of messages_fts
	stale   bool   // messages_fts is missing or no longer kept in step, so only a scan is complete
	trigram bool   // messages_fts_trigram exists and is kept in step

	// The messages with gapAfter < id <= gapThrough await a rebuild, and are in neither index.
	gapAfter, gapThrough int64
}

// indexes reads the state of the full-text indexes. Part of it is data, and so is not in the schema.
func (tx *txn) indexes(ctx context.Context) (indexes, error) {
	s := tx.schema
	ix := indexes{layout: s.layout(), stale: !s.maintains("messages_fts")}
	var err error
	if s.has("state_meta") {
		err = tx.each(ctx, `SELECT key, CAST(value AS INTEGER) FROM state_meta
			WHERE key IN ('fts_stale', 'fts_rebuild_progress', 'fts_rebuild_high_water')`, nil, func(rows *sql.Rows) error {
			var key string
			var value integer
			err := rows.Scan(&key, &value)
			switch key {
			case "fts_stale":
				ix.stale = true
			case "fts_rebuild_progress":
				ix.gapAfter = int64(value)
			default:
				ix.gapThrough = int64(value)
			}
			return err
		})
	}
	ix.trigram = !ix.stale && s.maintains("messages_fts_trigram")
	return ix, err
}

func (s *schema) layout() layout {
	ddl := strings.Join(strings.Fields(s.objects["messages_fts"]), "")
	switch {
	case ddl == "":
		return noIndex
	case strings.Contains(ddl, "tool_name"):
		return columnLayout
	case strings.Contains(ddl, "content="):
		return contentLayout
	default:
		return inlineLayout
	}
}

// maintains reports whether an index exists with the triggers that keep it in step with messages.
func (s *schema) maintains(index string) bool {
	return s.has(index) && s.has(index+"_insert") && s.has(index+"_delete") && s.has(index+"_update")
}

// messagesWritable refuses a file whose triggers feed an index with a tokenizer that only Hermes has.
func (s *schema) messagesWritable() error {
	for name, ddl := range s.objects {
		if strings.HasPrefix(name, "messages_fts_cjk") && strings.HasPrefix(ddl, "CREATE TRIGGER") {
			return store.Errorf(store.Unsupported, "this store has a CJK index that only Hermes can keep up to date").
				Hintf("add or remove its messages with `hermes sessions`")
		}
	}
	return nil
}
