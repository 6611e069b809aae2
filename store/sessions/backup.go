package sessions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Backup copies the store as it is at one moment, while the agent goes on writing, to a new file at
// path. Nothing that has been deleted is in the copy, its search indexes included. Unless mask is nil,
// every value in the copy goes through it, and masked is the number of secrets that it replaced.
//
// It is NotFound if there is no store yet. A failure leaves no file at path that was not there.
func (db *DB) Backup(ctx context.Context, path string, mask Masker) (masked int, err error) {
	f, err := db.current(ctx)
	if err != nil {
		return 0, db.explain(ctx, err)
	}
	if f == nil {
		return 0, db.nothingYet()
	}
	if err := db.checkNothingUnread(ctx); err != nil {
		return 0, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return 0, err
	}
	// SQLite would make the file readable by all.
	empty, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	if err = empty.Close(); err == nil {
		_, err = f.readers.ExecContext(ctx, "VACUUM INTO ?", path)
	}
	if err == nil {
		masked, err = finishBackup(ctx, path, mask)
	}
	if err != nil {
		_ = os.Remove(path) // the first failure is the one to report
	}
	return masked, db.explain(ctx, err)
}

// finishBackup masks the copy at path, and rids its indexes of the words of deleted messages, which
// they keep until they are merged. The copy is thrown away on failure, so it needs no journal.
func finishBackup(ctx context.Context, path string, mask Masker) (masked int, err error) {
	connect, err := connector(path, "mode=rw&_pragma=journal_mode(off)&_pragma=synchronous(off)", 0)
	if err != nil {
		return 0, err
	}
	pool := connect(1)
	defer func() { err = errors.Join(err, pool.Close()) }()
	err = new(file).transact(ctx, pool, func(tx *txn) (err error) {
		if mask != nil {
			masked, err = tx.maskCopy(ctx, mask)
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
		return 0, err
	}
	_, err = pool.ExecContext(ctx, "VACUUM") // the old text is still in unused space
	return masked, err
}
