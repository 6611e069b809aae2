package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cairn/store/sys/plainjson"
)

// Tx is a transaction on the store. Its query methods accept the {alias.column} form of [Schema.Adapt]. They always
// close their rows, since an open query would make the write-ahead log grow without bound.
type Tx struct {
	sql    *sql.Tx
	Schema *Schema

	Indexed bool // see [DB.Indexed]

	WalkCache map[[2]string]string // the last session of each walk, by its query and start; nil in a write, which may change the links
}

// ErrStop ends [Tx.Each] early without an error, when its function returns it.
var ErrStop = errors.New("enough rows")

// Each calls fn for every row of a query.
func (tx *Tx) Each(ctx context.Context, query string, args []any, fn func(*sql.Rows) error) error {
	rows, err := tx.sql.QueryContext(ctx, tx.Schema.Adapt(query), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := fn(rows); errors.Is(err, ErrStop) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// Row scans the first row of a query into dest, and leaves dest alone if there is none.
func (tx *Tx) Row(ctx context.Context, query string, args []any, dest ...any) error {
	return tx.Each(ctx, query, args, func(rows *sql.Rows) error {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		return ErrStop
	})
}

// Strings returns the only column of a query.
func (tx *Tx) Strings(ctx context.Context, query string, args ...any) ([]string, error) {
	return Collect(ctx, tx, query, args, func(rows *sql.Rows) (string, error) {
		var value sql.NullString
		err := rows.Scan(&value)
		return value.String, err
	})
}

// Collect returns what scan makes of each row of a query.
func Collect[T any](ctx context.Context, tx *Tx, query string, args []any, scan func(*sql.Rows) (T, error)) (list []T, err error) {
	err = tx.Each(ctx, query, args, func(rows *sql.Rows) error {
		item, err := scan(rows)
		list = append(list, item)
		return err
	})
	return list, err
}

// First returns the first value of a query of one column, or "" if it has no rows.
func (tx *Tx) First(ctx context.Context, query string, args ...any) (string, error) {
	var value sql.NullString
	err := tx.Row(ctx, query, args, &value)
	return value.String, err
}

// Exec runs a statement as it is written, without [Schema.Adapt].
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) error {
	_, err := tx.sql.ExecContext(ctx, query, args...)
	return err
}

// JSONList binds any number of ids as one argument, for json_each.
func JSONList[T int64 | string](ids []T) string {
	list, _ := json.Marshal(append([]T{}, ids...)) // numbers and strings always encode
	return string(list)
}

// IDList returns the id column of a query. It aggregates them into one row, since cancelling the context interrupts a
// query only until its first row.
func (tx *Tx) IDList(ctx context.Context, query string, args ...any) ([]int64, error) {
	list, err := tx.First(ctx, "SELECT json_group_array(id) FROM ("+query+")", args...)
	if err != nil {
		return nil, err
	}
	var ids []int64
	err = json.Unmarshal([]byte(list), &ids)
	return ids, err
}

// SortedIDs is [Tx.IDList] in ascending order, with each id once.
func (tx *Tx) SortedIDs(ctx context.Context, query string, args ...any) ([]int64, error) {
	ids, err := tx.IDList(ctx, query, args...)
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// HasMeta reports whether state_meta has the key.
func (tx *Tx) HasMeta(ctx context.Context, key string) (bool, error) {
	if !tx.Schema.Has("state_meta") {
		return false, nil
	}
	found, err := tx.First(ctx, "SELECT key FROM state_meta WHERE key = ?", key)
	return found != "", err
}

// QuoteName quotes the name of a table or column for SQL.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// SQLite lets any column hold any type. The scanners here accept whatever they find, so that one
// odd row cannot fail the query for all the others.

// Text scans any value as valid UTF-8, and NULL as "".
type Text string

// Scan implements [sql.Scanner].
func (t *Text) Scan(value any) error {
	var s string
	switch v := value.(type) {
	case nil:
	case string:
		s = v
	case []byte:
		s = string(v)
	default:
		s = fmt.Sprint(v)
	}
	*t = Text(strings.ToValidUTF8(s, "\uFFFD"))
	return nil
}

// MarshalJSON writes an empty text as null.
func (t Text) MarshalJSON() ([]byte, error) {
	if t == "" {
		return []byte("null"), nil
	}
	return plainjson.Marshal(string(t))
}

// Integer scans a number, and anything else as 0.
type Integer int

// Scan implements [sql.Scanner].
func (n *Integer) Scan(value any) error {
	switch v := value.(type) {
	case int64:
		*n = Integer(v)
	case float64:
		*n = Integer(v)
	default:
		*n = 0
	}
	return nil
}

// Flag scans any number but 0 as true.
type Flag bool

// Scan implements [sql.Scanner].
func (f *Flag) Scan(value any) error {
	var n Integer
	err := n.Scan(value)
	*f = n != 0
	return err
}
