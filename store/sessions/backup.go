package sessions

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Backup copies the store as it is at one moment, while the agent goes on writing, to a new file at
// path. Nothing that has been deleted is in the copy, its search indexes included. So that the caller
// knows what it is about to pass on, visit is given each text in the copy with the id of its
// session, which is "" for a text that belongs to none.
//
// It is NotFound if there is no store yet. A failure leaves no file at path that was not there.
func (db *DB) Backup(ctx context.Context, path string, visit func(session, text string)) error {
	f, err := db.current(ctx)
	if err != nil {
		return db.explain(ctx, err)
	}
	if f == nil {
		return db.nothingYet()
	}
	if err := db.checkNothingUnread(ctx); err != nil {
		return err
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	// SQLite would make the file readable by all.
	empty, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = empty.Close(); err == nil {
		_, err = f.readers.ExecContext(ctx, "VACUUM INTO ?", path)
	}
	if err == nil {
		err = finishBackup(ctx, path, visit)
	}
	if err != nil {
		_ = os.Remove(path) // the first failure is the one to report
	}
	return db.explain(ctx, err)
}

// finishBackup reads the copy at path, and rids its indexes of the words of deleted messages, which
// they keep until they are merged. The copy is thrown away on failure, so it needs no journal.
func finishBackup(ctx context.Context, path string, visit func(session, text string)) (err error) {
	connect, err := connector(path, "mode=rw&_pragma=journal_mode(off)&_pragma=synchronous(off)", 0)
	if err != nil {
		return err
	}
	pool := connect(1)
	defer func() { err = errors.Join(err, pool.Close()) }()
	err = new(file).transact(ctx, pool, func(tx *txn) error {
		if err := tx.eachText(ctx, visit); err != nil {
			return err
		}
		e, err := tx.extent(ctx)
		for _, index := range e.indexes {
			if err == nil {
				err = tx.exec(ctx, fmt.Sprintf("INSERT INTO %[1]s(%[1]s) VALUES('optimize')", index))
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	_, err = pool.ExecContext(ctx, "VACUUM") // the merge leaves the old words in unused space
	return err
}

// eachText visits every text of every table but the search indexes, which only repeat them.
func (tx *txn) eachText(ctx context.Context, visit func(session, text string)) error {
	tables, err := tx.texts(ctx, `SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name NOT GLOB 'messages_fts*'`)
	if err != nil {
		return err
	}
	for _, table := range tables {
		columns, err := tx.texts(ctx, "SELECT name FROM pragma_table_xinfo(?)", table)
		if err != nil {
			return err
		}
		owner := slices.Index(columns, "session_id")
		if table == "sessions" {
			owner = slices.Index(columns, "id")
		}
		values, dest := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			dest[i] = &values[i]
		}
		err = tx.each(ctx, `SELECT * FROM "`+strings.ReplaceAll(table, `"`, `""`)+`"`, nil, func(rows *sql.Rows) error {
			if err := rows.Scan(dest...); err != nil {
				return err
			}
			session := ""
			if owner >= 0 {
				session = values[owner].String
			}
			for _, value := range values {
				if value.String != "" {
					visit(session, value.String)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
