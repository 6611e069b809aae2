package sessions

import (
	"context"
	"database/sql"
	"strings"
	"sync"

	"cairn/store/sys/lazy"
)

// schema is what one state.db holds. Hermes adds columns without changing its version number, and
// an upgraded file keeps its old indexes, so nothing here is inferred from that number.
type schema struct {
	cookie   int64             // SQLite's schema_version, which moves with any change to the schema
	blank    bool              // the file has no tables yet, or Hermes is still making them
	objects  map[string]string // the SQL of each table, view, index and trigger, by name
	sessions map[string]bool   // the columns of sessions
	messages map[string]bool   // and of messages
	adapted  sync.Map          // from a query to its adapted form
}

// detect reads the schema. A database that is not a session store gives errForeign.
func detect(ctx context.Context, tx *txn, cookie int64) (*schema, error) {
	s := &schema{cookie: cookie, blank: true, objects: map[string]string{}}
	err := tx.each(ctx, "SELECT name, type, coalesce(sql, '') FROM sqlite_master", nil, func(rows *sql.Rows) error {
		var name, kind, ddl string
		err := rows.Scan(&name, &kind, &ddl)
		s.objects[name] = ddl
		if kind == "table" && name != "schema_version" && name != "system_prompts" && name != "sessions" {
			s.blank = false // Hermes makes those three before messages, one statement at a time
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.blank && (s.has("schema_version") || len(s.objects) == 0) {
		return s, nil
	}
	if s.sessions, err = columns(ctx, tx, "sessions", "id", "source", "started_at"); err != nil {
		return nil, err
	}
	s.messages, err = columns(ctx, tx, "messages", "id", "session_id", "role", "content", "timestamp")
	return s, err
}

func columns(ctx context.Context, tx *txn, table string, required ...string) (map[string]bool, error) {
	names, err := tx.texts(ctx, "SELECT name FROM pragma_table_info(?)", table)
	if err != nil {
		return nil, err
	}
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	for _, name := range required {
		if !set[name] {
			return nil, errForeign
		}
	}
	return set, nil
}

// has reports whether there is a table, view, index or trigger of that name.
func (s *schema) has(name string) bool {
	_, ok := s.objects[name]
	return ok
}

var optionalColumn = lazy.Regexp(`\{\w+\.\w+\}`)

// flagDefaults gives the meaning of a flag that is NULL, or that a file is too old to have.
var flagDefaults = map[string]string{
	"active": "1", "compacted": "0", "archived": "0", "pinned": "0", "hidden": "0", "_compressed_summary": "0",
}

// adapt fits a query to the file. A column that only some files have is written {alias.column}, and
// becomes the column where it exists and otherwise NULL, or the default of a flag. An alias that
// begins with m stands for messages, and any other for sessions.
func (s *schema) adapt(query string) string {
	if s == nil || !strings.Contains(query, "{") {
		return query
	}
	if known, ok := s.adapted.Load(query); ok {
		return known.(string)
	}
	adapted := optionalColumn().ReplaceAllStringFunc(query, func(ref string) string {
		ref = ref[1 : len(ref)-1]
		_, name, _ := strings.Cut(ref, ".")
		present := s.sessions[name]
		if ref[0] == 'm' {
			present = s.messages[name]
		}
		fallback, isFlag := flagDefaults[name]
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

// indexedBy returns the clause that holds a query to an index, or nothing if the file lacks it.
func (s *schema) indexedBy(index string) string {
	if !s.has(index) {
		return ""
	}
	return " INDEXED BY " + index + " "
}
