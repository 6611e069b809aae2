package db

import (
	"context"
	"database/sql"
	"strings"
	"sync"

	"cairn/store"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sys/lazy"
)

// Schema is what one state.db holds. Hermes adds columns without changing its version number, and
// an upgraded file keeps its old indexes, so nothing here is inferred from that number.
type Schema struct {
	cookie   int64             // SQLite's schema_version, which moves with any change to the schema
	empty    bool              // the file has no tables yet, or Hermes is still making them
	Objects  map[string]string // the SQL of each table, view, index and trigger, by name
	Sessions map[string]bool   // the columns of sessions
	Messages map[string]bool   // and of messages
	adapted  sync.Map          // from a query to its adapted form
}

// readSchema reads the schema. It fails with errNotSessionStore for any other kind of database.
func readSchema(ctx context.Context, tx *Tx, cookie int64) (*Schema, error) {
	s := &Schema{cookie: cookie, empty: true, Objects: map[string]string{}}
	err := tx.Each(ctx, "SELECT name, type, coalesce(sql, '') FROM sqlite_master", nil, func(rows *sql.Rows) error {
		var name, kind, ddl string
		err := rows.Scan(&name, &kind, &ddl)
		s.Objects[name] = ddl
		if kind == "table" && name != "schema_version" && name != "system_prompts" && name != "sessions" {
			s.empty = false // Hermes makes those three before messages, one statement at a time
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.empty && (s.Has("schema_version") || len(s.Objects) == 0) {
		return s, nil
	}
	if s.Sessions, err = TableColumns(ctx, tx, "sessions", "id", "source", "started_at"); err != nil {
		return nil, err
	}
	s.Messages, err = TableColumns(ctx, tx, "messages", "id", "session_id", "role", "content", "timestamp")
	return s, err
}

// TableColumns returns the set of a table's columns. It fails if one that is required is missing.
func TableColumns(ctx context.Context, tx *Tx, table string, required ...string) (map[string]bool, error) {
	names, err := tx.Strings(ctx, "SELECT name FROM pragma_table_info(?)", table)
	if err != nil {
		return nil, err
	}
	set := conv.Set(names)
	for _, name := range required {
		if !set[name] {
			return nil, errNotSessionStore
		}
	}
	return set, nil
}

// Has reports whether there is a table, view, index or trigger of that name.
func (s *Schema) Has(name string) bool {
	_, ok := s.Objects[name]
	return ok
}

var optionalColumn = lazy.Regexp(`\{\w+\.\w+\}`)

// FlagDefaults gives the meaning of a flag that is NULL, or that a file is too old to have.
var FlagDefaults = map[string]string{
	"active": "1", "compacted": "0", "archived": "0", "pinned": "0", "hidden": "0", "_compressed_summary": "0", "copy": "0",
}

// Adapt rewrites a query for this schema. A column that only some files have is written {alias.column}. It becomes the
// column where that exists, and otherwise NULL or the flag's default. An alias that begins with m means messages, and
// any other means sessions.
func (s *Schema) Adapt(query string) string {
	if s == nil || !strings.Contains(query, "{") {
		return query
	}
	if known, ok := s.adapted.Load(query); ok {
		return known.(string)
	}
	adapted := optionalColumn().ReplaceAllStringFunc(query, func(ref string) string {
		ref = ref[1 : len(ref)-1]
		_, name, _ := strings.Cut(ref, ".")
		present := s.Sessions[name]
		if ref[0] == 'm' {
			present = s.Messages[name]
		}
		fallback, isFlag := FlagDefaults[name]
		switch {
		case present && isFlag:
			return "coalesce(" + ref + ", " + fallback + ")"
		case present:
			return ref
		case isFlag:
			return fallback
		default:
			return "NULL"
		}
	})
	s.adapted.Store(query, adapted)
	return adapted
}

// IndexedBy returns an INDEXED BY clause, or "" if the file lacks the index.
func (s *Schema) IndexedBy(index string) string {
	if !s.Has(index) {
		return ""
	}
	return " INDEXED BY " + index + " "
}

// layout is the way in which a file's full-text indexes are laid out.
type layout int

// The layouts.
const (
	noIndex       layout = iota
	ContentLayout        // external content; covers content only
	InlineLayout         // one column that holds a copy of content, tool_name and tool_calls
	ColumnLayout         // external content in three columns; the trigram index omits tool rows
)

// IndexState is the state of the full-text indexes in one snapshot.
type IndexState struct {
	Layout  layout // of messages_fts
	Stale   bool   // messages_fts is missing or no longer kept up to date, so only a scan is complete
	Trigram bool   // messages_fts_trigram exists and is kept up to date

	// The messages with GapAfter < id <= GapThrough await a rebuild, and are in neither index.
	GapAfter, GapThrough int64
}

// IndexState reads the state of the full-text indexes. Part of it is data, and so is not in the schema.
func (tx *Tx) IndexState(ctx context.Context) (IndexState, error) {
	s := tx.Schema
	ix := IndexState{Layout: s.indexLayout(), Stale: !s.maintains("messages_fts")}
	var err error
	if s.Has("state_meta") {
		err = tx.Each(ctx, `SELECT key, CAST(value AS INTEGER) FROM state_meta
			WHERE key IN ('fts_stale', 'fts_rebuild_progress', 'fts_rebuild_high_water')`, nil, func(rows *sql.Rows) error {
			var key string
			var value Integer
			err := rows.Scan(&key, &value)
			switch key {
			case "fts_stale":
				ix.Stale = true
			case "fts_rebuild_progress":
				ix.GapAfter = int64(value)
			default:
				ix.GapThrough = int64(value)
			}
			return err
		})
	}
	ix.Trigram = !ix.Stale && s.maintains("messages_fts_trigram")
	return ix, err
}

func (s *Schema) indexLayout() layout {
	ddl := strings.Join(strings.Fields(s.Objects["messages_fts"]), "")
	switch {
	case ddl == "":
		return noIndex
	case strings.Contains(ddl, "tool_name"):
		return ColumnLayout
	case strings.Contains(ddl, "content="):
		return ContentLayout
	default:
		return InlineLayout
	}
}

// maintains reports whether an index exists with the triggers that keep it in sync with messages.
func (s *Schema) maintains(index string) bool {
	return s.Has(index) && s.Has(index+"_insert") && s.Has(index+"_delete") && s.Has(index+"_update")
}

// CheckWritable refuses a file whose triggers feed an index with a tokenizer that only Hermes has.
func (s *Schema) CheckWritable() error {
	for name, ddl := range s.Objects {
		if strings.HasPrefix(name, "messages_fts_cjk") && strings.HasPrefix(ddl, "CREATE TRIGGER") {
			return store.Errorf(store.Unsupported, "this store has a CJK index that only Hermes can keep up to date").
				Hintf("add or remove its messages with `hermes sessions`")
		}
	}
	return nil
}
