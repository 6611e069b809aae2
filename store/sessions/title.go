package sessions

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/sys/lazy"
)

const maxTitle = 100 // characters

// titleSource is who chose a title. The agent replaces any but a person's with one of its own.
type titleSource string

const (
	byPerson titleSource = "user"
	byModel  titleSource = "llm"
	byRule   titleSource = "derived"
)

// botChat is the title by which the agent finds a bot's hidden, standing conversation.
const botChat = "Bot Chat"

// Rename gives a session a title, or takes it away if title is blank. An id, or the start of only one,
// names that very session; a title names the latest segment of its conversation. It is TooLong past
// 100 characters, and InUse if another conversation has the title.
func (db *DB) Rename(ctx context.Context, ref, title string) (Session, error) {
	var renamed Session
	err := db.write(ctx, func(tx *txn) error {
		id, err := tx.titleTarget(ctx, ref)
		if err != nil {
			return err
		}
		standing, err := tx.first(ctx, "SELECT s.id FROM sessions s WHERE s.id = ? AND {s.hidden} AND {s.title} = ?", id, botChat)
		if err != nil {
			return err
		}
		if standing != "" {
			return store.Errorf(store.Unsupported, "the agent finds session %s by its title, %q", id, botChat).
				Hintf("leave this one as it is")
		}
		if err := tx.setTitle(ctx, id, title); err != nil {
			return err
		}
		renamed, err = tx.session(ctx, id)
		return err
	})
	return renamed, err
}

// titleTarget returns the session whose title is meant by ref.
func (tx *txn) titleTarget(ctx context.Context, ref string) (string, error) {
	if !tx.schema.sessions["title"] {
		return "", store.Errorf(store.Unsupported, "this session store is too old to hold titles").
			Hintf("update Hermes and run it once")
	}
	ids, err := tx.texts(ctx, "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || char(0x10ffff) ORDER BY id LIMIT 2", ref)
	if err != nil {
		return "", err
	}
	if len(ids) > 0 && ids[0] == ref {
		return ref, nil
	}
	id, err := tx.find(ctx, ref)
	if err != nil {
		return "", err
	}
	tip, err := tx.tip(ctx, id)
	if err != nil || len(ids) != 1 {
		return tip, err
	}
	if sameTip, err := tx.tip(ctx, ids[0]); err != nil || sameTip == tip {
		return ids[0], err
	}
	return tip, nil
}

// nextTitle returns the title that follows title in its lineage: "my project #4" where "my project #3"
// is the highest, and plain "my project" where there is none. It shortens a title that leaves no room
// for its number.
func (tx *txn) nextTitle(ctx context.Context, title string) (string, error) {
	base, _ := splitLineage(cleanTitle(title))
	highest := 0
	for base != "" {
		taken, err := tx.texts(ctx, tx.titled("{s.title}")+` AND ({s.title} = ? OR {s.title} LIKE ? ESCAPE '\')`,
			base, likeEscapes.Replace(base)+" #%")
		if err != nil {
			return "", err
		}
		for _, t := range taken {
			_, n := splitLineage(t)
			highest = max(highest, n, 1)
		}
		if highest == 0 {
			break
		}
		suffix := " #" + strconv.Itoa(highest+1)
		shorter, wasCut := cut(base, maxTitle-len(suffix))
		if !wasCut {
			return base + suffix, nil
		}
		base = strings.TrimSpace(shorter)
	}
	return base, nil
}

var lineageNumber = lazy.Regexp(`^(.*) #(\d{1,18})$`)

// splitLineage parts "my project #2" into "my project" and 2. A title without a number is the first.
func splitLineage(title string) (base string, n int) {
	m := lineageNumber().FindStringSubmatch(title)
	if m == nil {
		return title, 1
	}
	n, _ = strconv.Atoi(m[2]) // 18 digits always fit
	return m[1], n
}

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
		if err := tx.storeTitle(ctx, holder, "", byPerson); err != nil {
			return err
		}
	}
	return tx.storeTitle(ctx, id, title, byPerson)
}

func (tx *txn) storeTitle(ctx context.Context, id, title string, by titleSource) error {
	set := "title = ?1"
	if tx.schema.sessions["title_source"] { // without it, the agent may replace the title with its own
		set += ", title_source = iif(?1 IS NULL, NULL, '" + string(by) + "')"
	}
	return tx.exec(ctx, "UPDATE sessions SET "+set+" WHERE id = ?2", orNull(title), id)
}
