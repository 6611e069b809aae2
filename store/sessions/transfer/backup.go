package transfer

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/trigram"
)

// Backup copies the store as it is at one moment, while the agent goes on writing, to a new file at
// path. Nothing that has been deleted is in the copy, its search indexes included. Unless mask is nil,
// every value in the copy goes through it, and masked is the number of secrets that it replaced.
//
// It fails with NotFound if there is no store yet. A failure leaves no file at path that was not there.
func Backup(ctx context.Context, sdb *sessions.DB, path string, mask Masker) (masked int, err error) {
	err = sdb.CopyTo(ctx, path, func(tx *db.Tx) (err error) {
		if mask != nil {
			masked, err = maskCopy(ctx, tx, mask)
			return err
		}
		// A full-text index keeps the words of deleted messages until it is merged.
		size, err := tx.Size(ctx)
		for _, index := range size.Indexes {
			if err == nil {
				err = tx.Exec(ctx, fmt.Sprintf("INSERT INTO %[1]s(%[1]s) VALUES('optimize')", index))
			}
		}
		return err
	})
	return masked, err
}

// Masker replaces the secrets in a text, and says how many there were.
type Masker func(text string) (string, int)

// cjkIndex is an optional index of Hermes's, whose tokenizer is in a library that cairn cannot load.
const cjkIndex = "messages_fts_cjk"

// maskCopy masks every value in a private copy of the store, and rebuilds its search indexes. It drops the triggers
// meanwhile, since they would mark each masked message as edited.
func maskCopy(ctx context.Context, tx *db.Tx, mask Masker) (masked int, err error) {
	short, err := trigram.AllCut(ctx, tx)
	if err != nil {
		return 0, err
	}
	triggers, err := tx.Strings(ctx, "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND name NOT GLOB ?", cjkIndex+"*")
	if err != nil {
		return 0, err
	}
	// Hermes builds the CJK index again when it is missing. The other tables are parts of a retired index.
	drops, err := tx.Strings(ctx, `SELECT printf('DROP TRIGGER "%w"', name) FROM sqlite_master WHERE type = 'trigger'
		UNION ALL SELECT printf('DROP TABLE "%w"', name) FROM sqlite_master
		WHERE type = 'table' AND (name = ? OR name GLOB 'fts_*_trash_*')`, cjkIndex)
	if err != nil {
		return 0, err
	}
	if err := tx.Exec(ctx, script(drops)); err != nil {
		return 0, err
	}
	// Any other full-text index has its own copy of the text masked, and is rebuilt from that.
	tables, err := tx.Strings(ctx, `SELECT name FROM pragma_table_list WHERE schema = 'main' AND name NOT GLOB 'sqlite_*'
		AND (type = 'table' OR type = 'shadow' AND name GLOB '*_content' AND name NOT GLOB 'messages_fts*')`)
	if err != nil {
		return 0, err
	}
	for _, table := range tables {
		n, err := maskTable(ctx, tx, table, mask)
		if err != nil {
			return 0, err
		}
		masked += n
	}
	if err := rebuildIndexes(ctx, tx, short); err != nil {
		return 0, err
	}
	return masked, tx.Exec(ctx, script(triggers))
}

// script joins statements into one text, which is valid even if there are none.
func script(statements []string) string { return strings.Join(append(statements, "SELECT 1"), ";\n") }

// maskTable masks the texts and blobs of a table, known to cairn or not.
func maskTable(ctx context.Context, tx *db.Tx, table string, mask Masker) (masked int, err error) {
	const names = `SELECT printf('"%w"', name) FROM pragma_table_info(?1)`
	columns, err := tx.Strings(ctx, names, table)
	if err != nil {
		return 0, err
	}
	key, err := tx.Strings(ctx, names+" WHERE pk AND (SELECT wr FROM pragma_table_list(?1))", table)
	if err != nil {
		return 0, err
	}
	if len(key) == 0 {
		key = []string{"rowid"}
	}
	quoted := db.QuoteName(table)
	// One column at a time, since masking may change a row's key.
	for _, column := range columns {
		var changes [][]any // the new value, and the row's key
		query := fmt.Sprintf("SELECT +%s, +%s FROM %s WHERE typeof(%[1]s) IN ('text', 'blob')", column, strings.Join(key, ", +"), quoted)
		err := tx.Each(ctx, query, nil, func(rows *sql.Rows) error {
			row, dest := make([]any, 1+len(key)), make([]any, 1+len(key))
			for i := range row {
				dest[i] = &row[i]
			}
			if err := rows.Scan(dest...); err != nil {
				return err
			}
			var n int
			if row[0], n = conv.MaskValue(row[0], mask); n > 0 {
				changes, masked = append(changes, row), masked+n
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
		update := fmt.Sprintf("UPDATE OR IGNORE %s SET %s = ? WHERE %s IS ? RETURNING 1", quoted, column, strings.Join(key, " IS ? AND "))
		if err := storeMasked(ctx, tx, update, changes); err != nil {
			return 0, err
		}
	}
	return masked, nil
}

// storeMasked runs update for each change. Values that must differ, such as titles, and differed only in
// their secrets, are numbered.
func storeMasked(ctx context.Context, tx *db.Tx, update string, changes [][]any) error {
	for i, change := range changes {
		stored, err := tx.First(ctx, update, change...)
		if stored == "" && err == nil {
			change[0] = fmt.Sprintf("%s (%d)", change[0], i+1)
			stored, err = tx.First(ctx, update, change...)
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

// rebuildIndexes rebuilds every full-text index from the current rows. The messages in short stay indexed as the
// agent's own SQLite would index them.
func rebuildIndexes(ctx context.Context, tx *db.Tx, short []int64) error {
	indexes, err := tx.Strings(ctx, `SELECT printf('%w', name) FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts%'`)
	if err != nil {
		return err
	}
	for _, index := range indexes {
		inline := slices.Contains(db.SearchIndexes, index) && tx.Schema.Has(index+"_content")
		if inline {
			err = tx.Exec(ctx, fmt.Sprintf(`DELETE FROM %[1]s_content; INSERT INTO %[1]s_content SELECT id,
				coalesce(content, '') || ' ' || coalesce(tool_name, '') || ' ' || coalesce(tool_calls, '') FROM messages`, index))
		}
		if err == nil {
			err = tx.Exec(ctx, fmt.Sprintf(`INSERT INTO "%[1]s"("%[1]s") VALUES('rebuild')`, index))
		}
		if err != nil {
			return err
		}
	}
	for _, id := range short {
		if err := trigram.Reindex(ctx, tx, id, trigram.Short); err != nil {
			return err
		}
	}
	if !tx.Schema.Has("state_meta") {
		return nil
	}
	// Hermes would go on with a rebuild that it had begun, and index some messages twice.
	return tx.Exec(ctx, "DELETE FROM state_meta WHERE key GLOB 'fts_rebuild_*' OR key GLOB 'fts_cjk_*'")
}
