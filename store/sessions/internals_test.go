package sessions

import "context"

// These open two steps of larger actions to the tests, which check them against recorded answers
// and tampered files.

func (db *DB) NextTitle(ctx context.Context, title string) (string, error) {
	next, _ := splitLineage(cleanTitle(title))
	err := db.read(ctx, func(tx *txn) (err error) {
		next, err = tx.nextTitle(ctx, title)
		return err
	})
	return next, err
}

func (db *DB) VerifyExport(ctx context.Context, path string, ids []string) error {
	return db.verifyExport(ctx, path, ids)
}
