package jsonl

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"cairn/store/sessions/internal/db"
	"cairn/store/sys/lazy"
)

// requirements is what a store must have to hold an export.
type requirements struct {
	columns map[string]map[string]bool // by table
	tasks   bool                       // usage is split by task
	nul     bool                       // some message has a NUL
}

// laterColumns has Hermes's own definitions of those columns, added after schema 21, that have a
// default. Hermes does not redefine a column that it finds.
var laterColumns = map[string]string{
	"pinned": counter, "hidden": counter, "auto_archived": counter, "_compressed_summary": counter,
	"runtime_revision": counter, "runtime_generation": counter, "transcript_revision": counter, "git_metadata_generation": counter,
	"compression_ineffective_count": counter, "compression_overload_streak": counter, "task": "TEXT NOT NULL DEFAULT ''",
}

const (
	counter    = "INTEGER NOT NULL DEFAULT 0"
	usageTable = "session_model_usage"

	usageSQL = `CREATE TABLE IF NOT EXISTS session_model_usage (
  session_id         TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
  model              TEXT NOT NULL,
  billing_provider   TEXT NOT NULL DEFAULT '',
  billing_base_url   TEXT NOT NULL DEFAULT '',
  billing_mode       TEXT NOT NULL DEFAULT '',%s
  api_call_count     INTEGER NOT NULL DEFAULT 0,
  input_tokens       INTEGER NOT NULL DEFAULT 0,
  output_tokens      INTEGER NOT NULL DEFAULT 0,
  cache_read_tokens  INTEGER NOT NULL DEFAULT 0,
  cache_write_tokens INTEGER NOT NULL DEFAULT 0,
  reasoning_tokens   INTEGER NOT NULL DEFAULT 0,
  estimated_cost_usd REAL NOT NULL DEFAULT 0,
  actual_cost_usd    REAL NOT NULL DEFAULT 0,
  cost_status        TEXT,
  cost_source        TEXT,
  first_seen         REAL,
  last_seen          REAL,
  PRIMARY KEY (session_id, model, billing_provider, billing_base_url, billing_mode%s)
)`
)

var plainColumn = lazy.Regexp(`^_?[a-z][a-z0-9_]{0,62}$`)

// addRow adds the requirements of a row. Every key of a complete line is a column; in other lines only the keys that cairn
// reads count.
func (n *requirements) addRow(table string, r row, complete bool) {
	n.addColumns(table, func(yield func(string) bool) {
		for name := range r {
			if (complete || isLaterColumn(name)) && !yield(name) {
				return
			}
		}
	})
	n.tasks = n.tasks || table == usageTable && r["task"] != nil && r["task"] != ""
	n.nul = n.nul || hasNUL(r)
}

func (n *requirements) add(other requirements) {
	for table, names := range other.columns {
		n.addColumns(table, maps.Keys(names))
	}
	n.tasks, n.nul = n.tasks || other.tasks, n.nul || other.nul
}

func (n *requirements) addColumns(table string, names iter.Seq[string]) {
	if n.columns == nil {
		n.columns = map[string]map[string]bool{}
	}
	if n.columns[table] == nil {
		n.columns[table] = map[string]bool{}
	}
	for name := range names {
		if known := n.columns[table]; len(known) < maxMessageKeys {
			known[name] = true
		}
	}
}

func isLaterColumn(name string) bool {
	return laterColumns[name] != "" || slices.Contains([]string{
		"title_source", "created_source", "last_activity_at", "display_kind", "display_metadata", "api_content", "message_uid",
	}, name)
}

// extendSchema adds the tables and columns that an import needs to a store that cairn made and Hermes has
// yet to open. Any other store's schema is Hermes's to change.
func extendSchema(ctx context.Context, tx *db.Tx, n requirements) error {
	if tx.Schema.Has("compression_locks") || !tx.Schema.Has("schema_version") { // Hermes makes the first whenever it opens a store
		return nil
	}
	if version, err := tx.First(ctx, "SELECT version FROM schema_version"); err != nil || version != "21" {
		return err
	}
	var statements []string
	switch {
	case n.tasks: // an older Hermes cannot update this form of the table, so it is used only when needed
		statements = append(statements, fmt.Sprintf(usageSQL, "\n  task               "+laterColumns["task"]+",", ", task"))
	case n.columns[usageTable] != nil:
		statements = append(statements, fmt.Sprintf(usageSQL, "", ""))
	}
	if n.columns["sessions"]["system_prompt_hash"] {
		statements = append(statements, "CREATE TABLE IF NOT EXISTS system_prompts (hash TEXT PRIMARY KEY, prompt TEXT NOT NULL)")
	}
	for _, statement := range statements {
		if err := tx.Exec(ctx, statement); err != nil {
			return err
		}
	}
	for table, wanted := range n.columns {
		has, err := db.TableColumns(ctx, tx, table)
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if has[name] || !plainColumn().MatchString(name) || strings.HasSuffix(name, "rowid") {
				continue
			}
			// A column with no type keeps every value as it is given.
			if err := tx.Exec(ctx, "ALTER TABLE "+table+" ADD COLUMN "+db.QuoteName(name)+" "+laterColumns[name]); err != nil {
				return err
			}
		}
	}
	return nil
}
