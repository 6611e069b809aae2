package sessions

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// txn is a transaction on the store. Its methods accept the {alias.column} form of [schema.adapt],
// and leave no query open: one that was would make the agent's log grow without bound.
type txn struct {
	sql    *sql.Tx
	schema *schema

	walkEnds map[walkKey]string // see [txn.walkEnd]; nil in a write, which may change them
}

// errStop, returned from the function given to [txn.each], ends the rows early without an error.
var errStop = errors.New("enough rows")

// each calls fn for every row of a query.
func (tx *txn) each(ctx context.Context, query string, args []any, fn func(*sql.Rows) error) error {
	rows, err := tx.sql.QueryContext(ctx, tx.schema.adapt(query), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := fn(rows); errors.Is(err, errStop) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// row scans the first row of a query into dest, and leaves dest alone if there is none.
func (tx *txn) row(ctx context.Context, query string, args []any, dest ...any) error {
	return tx.each(ctx, query, args, func(rows *sql.Rows) error {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		return errStop
	})
}

// texts returns the only column of a query.
func (tx *txn) texts(ctx context.Context, query string, args ...any) ([]string, error) {
	var values []string
	err := tx.each(ctx, query, args, func(rows *sql.Rows) error {
		var value sql.NullString
		err := rows.Scan(&value)
		values = append(values, value.String)
		return err
	})
	return values, err
}

// first returns the first value of a query of one column, or "" if it has no rows.
func (tx *txn) first(ctx context.Context, query string, args ...any) (string, error) {
	var value sql.NullString
	err := tx.row(ctx, query, args, &value)
	return value.String, err
}

func (tx *txn) exec(ctx context.Context, query string, args ...any) error {
	_, err := tx.sql.ExecContext(ctx, query, args...)
	return err
}

// jsonList binds any number of ids as one argument, for json_each.
func jsonList[T int64 | string](ids []T) string {
	list, _ := json.Marshal(append([]T{}, ids...)) // numbers and strings always encode
	return string(list)
}
