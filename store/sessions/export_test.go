package sessions

import (
	"context"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// NextTitle exposes nextTitle to the tests, which check it against recorded answers.
func (sdb *DB) NextTitle(ctx context.Context, title string) (string, error) {
	next, _ := splitNumber(conv.CleanTitle(title))
	err := sdb.Read(ctx, func(tx *db.Tx) (err error) {
		next, err = nextTitle(ctx, tx, title)
		return err
	})
	return next, err
}
