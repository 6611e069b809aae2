package sessions

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
)

const maxTitle = 100 // characters

// cleanTitle removes control and invisible characters and collapses white space, as Hermes does.
func cleanTitle(title string) string {
	title = strings.Map(func(r rune) rune {
		switch {
		case r == '\t', r == '\n', r == '\r':
			return ' '
		case r < ' ', r == 0x7f, r == 0xfeff, r >= 0x200b && r <= 0x200f, r >= 0x2028 && r <= 0x202e,
			r >= 0x2060 && r <= 0x2069, r >= 0xfff9 && r <= 0xfffc:
			return -1
		default:
			return r
		}
	}, title)
	return strings.Join(strings.Fields(title), " ")
}

// setTitle names a session. It is TooLong past 100 characters, and InUse if another conversation has
// the title; an earlier segment of the same one gives it up.
func (tx *txn) setTitle(ctx context.Context, id, title string) error {
	title = cleanTitle(title)
	if n := utf8.RuneCountInString(title); n > maxTitle {
		return store.Errorf(store.TooLong, "the title has %d characters; the limit is %d", n, maxTitle).
			Hintf("shorten it by %d", n-maxTitle)
	}
	holder, err := tx.first(ctx, "SELECT id FROM sessions WHERE title = ? AND id != ?", title, id)
	if err != nil {
		return err
	}
	if holder != "" {
		earlier, err := tx.ancestry(ctx, id)
		if err != nil {
			return err
		}
		if !slices.Contains(earlier, holder) {
			return store.Errorf(store.InUse, "session %s already has the title %q", holder, title).Hintf("choose another title")
		}
		if err := tx.storeTitle(ctx, holder, ""); err != nil {
			return err
		}
	}
	return tx.storeTitle(ctx, id, title)
}

func (tx *txn) storeTitle(ctx context.Context, id, title string) error {
	set := "title = ?1"
	if tx.schema.sessions["title_source"] { // without it, the agent may replace the title with its own
		set += ", title_source = iif(?1 IS NULL, NULL, 'user')"
	}
	return tx.exec(ctx, "UPDATE sessions SET "+set+" WHERE id = ?2", orNull(title), id)
}
