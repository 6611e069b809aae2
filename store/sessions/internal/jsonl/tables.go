package jsonl

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"cairn/store/sessions/internal/db"
)

// row is the values of a table's row, by column.
type row = map[string]any

// tableColumn is a column of a table in the store.
type tableColumn struct {
	name       string
	notNull    bool
	defaultSQL string // the SQL of its default
}

// tableSet describes the tables that hold a session, as they are in one version of the schema.
type tableSet struct {
	schema  *db.Schema
	columns map[string][]tableColumn // by table
	owned   map[string]string        // for each table whose rows are deleted with their session, the column that names it
}

// refresh reloads the tables if the schema has changed.
func (ts *tableSet) refresh(ctx context.Context, tx *db.Tx) error {
	if ts.schema == tx.Schema {
		return nil
	}
	*ts = tableSet{schema: tx.Schema, columns: map[string][]tableColumn{"sessions": nil, "messages": nil}, owned: map[string]string{}}
	err := tx.Each(ctx, `SELECT t.name, k."from" FROM sqlite_master t JOIN pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND t.name NOT IN ('sessions', 'messages') AND k."table" = 'sessions' AND k.on_delete = 'CASCADE'`,
		nil, func(rows *sql.Rows) error {
			var table, column string
			err := rows.Scan(&table, &column)
			ts.owned[table], ts.columns[table] = column, nil
			return err
		})
	if err != nil {
		return err
	}
	for table := range ts.columns {
		const query = `SELECT name, "notnull", coalesce(dflt_value, 'NULL') FROM pragma_table_info(?) ORDER BY cid`
		ts.columns[table], err = db.Collect(ctx, tx, query, []any{table}, func(rows *sql.Rows) (c tableColumn, err error) {
			err = rows.Scan(&c.name, &c.notNull, &c.defaultSQL)
			return c, err
		})
		if err != nil {
			return err
		}
		if tx.Indexed {
			ts.columns[table] = slices.DeleteFunc(ts.columns[table], func(c tableColumn) bool { return slices.Contains(bookkeeping, c.name) })
		}
	}
	return nil
}

// bookkeeping lists the columns of an index that say nothing of a conversation.
var bookkeeping = []string{"n", "stamp", "path", "forked", "secrets", "untitled", "copy"}

// each calls fn with the rows of a table that a WHERE clause selects.
func (ts *tableSet) each(ctx context.Context, tx *db.Tx, table, where string, arg any, fn func(row) error) error {
	columns := ts.columns[table]
	names, values, dest := make([]string, len(columns)), make([]any, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		names[i], dest[i] = "+"+db.QuoteName(c.name), &values[i] // the plus stops the driver from parsing dates
	}
	query := "SELECT " + strings.Join(names, ", ") + " FROM " + db.QuoteName(table) + " WHERE " + where
	return tx.Each(ctx, query, []any{arg}, func(rows *sql.Rows) error {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		r := make(row, len(columns))
		for i, c := range columns {
			r[c.name] = values[i]
		}
		return fn(r)
	})
}

// rowSize is about how many bytes a row takes.
func rowSize(r row) int {
	size := 200
	for _, value := range r {
		text, _ := value.(string)
		size += len(text)
	}
	return size
}
