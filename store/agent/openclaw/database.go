package openclaw

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"cairn/store/files"
)

const (
	agentDatabase = "agent/openclaw-agent.sqlite" // in agents/ID
	stateDatabase = "state/openclaw.sqlite"
)

var errChanged = errors.New("OpenClaw changed the database while it was read")

// database is one reading of a database of OpenClaw's. Those also hold credentials, so a query names its tables and columns.
type database struct{ tx *sql.Tx }

// readDatabase calls read in one read-only transaction, and writes to no file.
//
// SQLite makes a -wal and a -shm file even to read, and a read-only connection cannot remove them. So a database with no log,
// which is whole in its own file, is read as immutable, and the reading is refused if the file changed meanwhile.
func readDatabase(ctx context.Context, path string, read func(database) error) error {
	if err := files.CheckRegular(path); err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(path) // the log is beside the real file
	if err != nil {
		return err
	}
	before := fileStamp(path)
	log, err := os.Stat(path + "-wal")
	immutable, options := err != nil || log.Size() == 0, "mode=ro&_pragma=busy_timeout(5000)"
	if immutable {
		options += "&immutable=1"
	} else if fileStamp(path+"-shm") != (stamp{}) {
		options += "&readonly_shm=1"
	}
	db, err := sql.Open("sqlite", files.URL(path, options))
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // nothing was written
	if err = read(database{tx}); immutable && fileStamp(path) != before {
		return errChanged
	}
	return err
}

// stamp tells one state of a file from another. It is zero for a file that is missing.
type stamp struct{ size, modified int64 }

func fileStamp(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// row is the columns of a row as text, by name. NULL reads as "", and so does a column that this version lacks.
type row map[string]string

// each passes on those of columns that table has, for the rows that a clause chooses. A missing table has no rows.
func (d database) each(ctx context.Context, table, columns string, use func(row) error, clause string, args ...any) error {
	var has string
	const tableInfo = `SELECT coalesce(group_concat(name, ' '), '') FROM pragma_table_info(?)`
	if err := d.tx.QueryRowContext(ctx, tableInfo, table).Scan(&has); err != nil {
		return err
	}
	present := strings.Fields(has)
	names := slices.DeleteFunc(strings.Fields(columns), func(name string) bool { return !slices.Contains(present, name) })
	if len(names) == 0 {
		return nil
	}
	rows, err := d.tx.QueryContext(ctx, "SELECT "+strings.Join(names, ", ")+" FROM "+table+" "+clause, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		r := make(row, len(names))
		for i, name := range names {
			r[name] = values[i].String
		}
		if err := use(r); err != nil {
			return err
		}
	}
	return rows.Err()
}

// byKey is [database.each] into a map, by the first of columns.
func (d database) byKey(ctx context.Context, table, columns, clause string, args ...any) (map[string]row, error) {
	key, _, _ := strings.Cut(columns, " ")
	rows := map[string]row{}
	return rows, d.each(ctx, table, columns, func(r row) error {
		rows[r[key]] = r
		return nil
	}, clause, args...)
}
