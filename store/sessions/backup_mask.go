package sessions

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
)

// Masker replaces the secrets in a text, and says how many there were.
type Masker func(text string) (string, int)

// cjkIndex is an optional index of Hermes's, whose tokenizer is in a library that cairn cannot load.
const cjkIndex = "messages_fts_cjk"

// maskCopy masks every value in a private copy of the store, and builds its search indexes anew. The
// triggers are set aside meanwhile, since to Hermes they would mark each masked message as edited.
func (tx *txn) maskCopy(ctx context.Context, mask Masker) (masked int, err error) {
	short, err := tx.shortTrigrams(ctx)
	if err != nil {
		return 0, err
	}
	triggers, err := tx.texts(ctx, "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND name NOT GLOB ?", cjkIndex+"*")
	if err != nil {
		return 0, err
	}
	// Hermes builds the CJK index again when it is missing. The other tables are parts of a retired index.
	err = tx.execEach(ctx, `SELECT printf('DROP TRIGGER "%w"', name) FROM sqlite_master WHERE type = 'trigger'
		UNION ALL SELECT printf('DROP TABLE "%w"', name) FROM sqlite_master
		WHERE type = 'table' AND (name = ? OR name GLOB 'fts_*_trash_*')`, cjkIndex)
	if err != nil {
		return 0, err
	}
	// Any other full-text index has its own copy of the text masked, and is rebuilt from that.
	tables, err := tx.texts(ctx, `SELECT name FROM pragma_table_list WHERE schema = 'main' AND name NOT GLOB 'sqlite_*'
		AND (type = 'table' OR type = 'shadow' AND name GLOB '*_content' AND name NOT GLOB 'messages_fts*')`)
	if err != nil {
		return 0, err
	}
	for _, table := range tables {
		n, err := tx.maskTable(ctx, table, mask)
		if err != nil {
			return 0, err
		}
		masked += n
	}
	if err := tx.rebuildIndexes(ctx, short); err != nil {
		return 0, err
	}
	return masked, tx.exec(ctx, strings.Join(append(triggers, "SELECT 1"), ";\n"))
}

// execEach runs the statements that a query gives.
func (tx *txn) execEach(ctx context.Context, query string, args ...any) error {
	statements, err := tx.texts(ctx, query, args...)
	for _, statement := range statements {
		if err == nil {
			err = tx.exec(ctx, statement)
		}
	}
	return err
}

// maskTable masks the texts and blobs of a table, known to cairn or not.
func (tx *txn) maskTable(ctx context.Context, table string, mask Masker) (masked int, err error) {
	const names = `SELECT printf('"%w"', name) FROM pragma_table_info(?1)`
	columns, err := tx.texts(ctx, names, table)
	if err != nil {
		return 0, err
	}
	key, err := tx.texts(ctx, names+" WHERE pk AND (SELECT wr FROM pragma_table_list(?1))", table)
	if err != nil {
		return 0, err
	}
	if len(key) == 0 {
		key = []string{"rowid"}
	}
	quoted := `"` + strings.ReplaceAll(table, `"`, `""`) + `"`
	// One column at a time, since masking may change a row's key.
	for _, column := range columns {
		var changes [][]any // the new value, and the row's key
		query := fmt.Sprintf("SELECT +%s, +%s FROM %s WHERE typeof(%[1]s) IN ('text', 'blob')", column, strings.Join(key, ", +"), quoted)
		err := tx.each(ctx, query, nil, func(rows *sql.Rows) error {
			row, dest := make([]any, 1+len(key)), make([]any, 1+len(key))
			for i := range row {
				dest[i] = &row[i]
			}
			if err := rows.Scan(dest...); err != nil {
				return err
			}
			var n int
			if row[0], n = maskValue(row[0], mask); n > 0 {
				changes, masked = append(changes, row), masked+n
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
		update := fmt.Sprintf("UPDATE OR IGNORE %s SET %s = ? WHERE %s IS ? RETURNING 1", quoted, column, strings.Join(key, " IS ? AND "))
		if err := tx.storeMasked(ctx, update, changes); err != nil {
			return 0, err
		}
	}
	return masked, nil
}

func maskValue(value any, mask Masker) (masked any, n int) {
	switch value := value.(type) {
	case string:
		rest, _ := strings.CutPrefix(value, partsPrefix) // so that it is read as the JSON that it is
		text, n := mask(rest)
		return value[:len(value)-len(rest)] + text, n
	case []byte:
		text, n := mask(string(value))
		return []byte(text), n
	default:
		return value, 0
	}
}

// storeMasked runs update for each change. Values that must differ, such as titles, and differed only in
// their secrets, are numbered.
func (tx *txn) storeMasked(ctx context.Context, update string, changes [][]any) error {
	for i, change := range changes {
		stored, err := tx.first(ctx, update, change...)
		if stored == "" && err == nil {
			change[0] = fmt.Sprintf("%s (%d)", change[0], i+1)
			stored, err = tx.first(ctx, update, change...)
		}
		if err != nil {
			return err
		} else if stored == "" {
			return store.Errorf(store.Unsupported, "a rule of state.db does not let one of its secrets be masked").
				Hintf("export with --no-sessions, or with --keep-secrets")
		}
	}
	return nil
}

// shortTrigrams returns the messages that an older SQLite indexed only up to a NUL; see [txn.realignTrigrams].
func (tx *txn) shortTrigrams(ctx context.Context) ([]int64, error) {
	if !tx.schema.has("messages_fts_trigram_docsize") {
		return nil, nil
	}
	ids, err := tx.texts(ctx, "SELECT id FROM sessions")
	if err != nil {
		return nil, err
	}
	return tx.indexedUpToNUL(ctx, ids)
}

// rebuildIndexes makes every full-text index hold the words of today's rows and no others. The messages
// in short stay indexed as the agent's own SQLite would index them.
func (tx *txn) rebuildIndexes(ctx context.Context, short []int64) error {
	indexes, err := tx.texts(ctx, `SELECT printf('%w', name) FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts%'`)
	if err != nil {
		return err
	}
	for _, index := range indexes {
		inline := slices.Contains(searchIndexes, index) && tx.schema.has(index+"_content")
		if inline {
			err = tx.exec(ctx, fmt.Sprintf(`DELETE FROM %[1]s_content; INSERT INTO %[1]s_content SELECT id,
				coalesce(content, '') || ' ' || coalesce(tool_name, '') || ' ' || coalesce(tool_calls, '') FROM messages`, index))
		}
		if err == nil {
			err = tx.exec(ctx, fmt.Sprintf(`INSERT INTO "%[1]s"("%[1]s") VALUES('rebuild')`, index))
		}
		if err != nil {
			return err
		}
	}
	for _, id := range short {
		if err := tx.reindex(ctx, id, indexedShort); err != nil {
			return err
		}
	}
	if !tx.schema.has("state_meta") {
		return nil
	}
	// Hermes would go on with a rebuild that it had begun, and index some messages twice.
	return tx.exec(ctx, "DELETE FROM state_meta WHERE key GLOB 'fts_rebuild_*' OR key GLOB 'fts_cjk_*'")
}
