package sessions

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// titleSource is who chose a title. The agent replaces any but a user's with one of its own.
type titleSource string

const (
	byPerson titleSource = "user"
	byModel  titleSource = "llm"
	byRule   titleSource = "derived"
)

// botChat is the title by which the agent finds a bot's hidden, permanent conversation.
const botChat = "Bot Chat"

// Rename gives a session a title, or takes it away if title is blank. An id, or the start of only one, names that exact
// session; a title names the latest segment of its conversation. It fails with TooLong past 100 characters, and InUse
// if another conversation has the title.
func (sdb *DB) Rename(ctx context.Context, ref, title string) (Session, error) {
	return sdb.change(ctx, func(tx *db.Tx) (string, error) {
		id, err := titleTarget(ctx, tx, ref)
		if err != nil {
			return "", err
		}
		bot, err := tx.First(ctx, "SELECT s.id FROM sessions s WHERE s.id = ? AND {s.hidden} AND {s.title} = ?", id, botChat)
		if err != nil {
			return "", err
		}
		if bot != "" {
			return "", store.Errorf(store.Unsupported, "the agent finds session %s by its title, %q", id, botChat).Hintf("leave this one as it is")
		}
		return id, setTitle(ctx, tx, id, title)
	})
}

// titleTarget returns the session whose title is meant by ref.
func titleTarget(ctx context.Context, tx *db.Tx, ref string) (string, error) {
	if !tx.Schema.Sessions["title"] {
		return "", store.Errorf(store.Unsupported, "this session store is too old to hold titles").
			Hintf("update Hermes and run it once")
	}
	ids, err := tx.Strings(ctx, "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || char(0x10ffff) ORDER BY id LIMIT 2", ref)
	if err != nil {
		return "", err
	}
	if len(ids) > 0 && ids[0] == ref {
		return ref, nil
	}
	id, err := FindID(ctx, tx, ref)
	if err != nil {
		return "", err
	}
	tip, err := chain.Tip(ctx, tx, id)
	if err != nil || len(ids) != 1 {
		return tip, err
	}
	if sameTip, err := chain.Tip(ctx, tx, ids[0]); err != nil || sameTip == tip {
		return ids[0], err
	}
	return tip, nil
}

// nextTitle returns the title for the next segment: "my project #4" if "my project #3" is the highest, and "my project"
// if there is none. It shortens a title to make room for the number.
func nextTitle(ctx context.Context, tx *db.Tx, title string) (string, error) {
	base, _ := splitNumber(conv.CleanTitle(title))
	highest := 0
	for base != "" {
		taken, err := tx.Strings(ctx, titledSQL(tx, "{s.title}")+` AND ({s.title} = ? OR {s.title} LIKE ? ESCAPE '\')`,
			base, likeEscapes.Replace(base)+" #%")
		if err != nil {
			return "", err
		}
		for _, t := range taken {
			_, n := splitNumber(t)
			highest = max(highest, n, 1)
		}
		if highest == 0 {
			break
		}
		suffix := " #" + strconv.Itoa(highest+1)
		shorter := textfmt.Head(base, conv.MaxTitle-len(suffix))
		if shorter == base {
			return base + suffix, nil
		}
		base = strings.TrimSpace(shorter)
	}
	return base, nil
}

var titleNumber = lazy.Regexp(`^(.*) #(\d{1,18})$`)

// splitNumber splits "my project #2" into "my project" and 2. A title without a number counts as 1.
func splitNumber(title string) (base string, n int) {
	m := titleNumber().FindStringSubmatch(title)
	if m == nil {
		return title, 1
	}
	n, _ = strconv.Atoi(m[2]) // 18 digits always fit
	return m[1], n
}

// setTitle names a session. It fails with TooLong past 100 characters, and InUse if another conversation has the title;
// an earlier segment of the same one gives it up.
func setTitle(ctx context.Context, tx *db.Tx, id, title string) error {
	title = conv.CleanTitle(title)
	if n := utf8.RuneCountInString(title); n > conv.MaxTitle {
		return store.Errorf(store.TooLong, "the title has %d characters; the limit is %d", n, conv.MaxTitle).
			Hintf("shorten it by %d", n-conv.MaxTitle)
	}
	holder, err := tx.First(ctx, "SELECT id FROM sessions WHERE title = ? AND id != ?", title, id)
	if err != nil {
		return err
	}
	if holder != "" {
		earlier, err := chain.UpTo(ctx, tx, id)
		if err != nil {
			return err
		}
		// As in Hermes, so does a session that ended with nothing in it.
		unused, err := tx.First(ctx, `SELECT s.id FROM sessions s WHERE s.id = ? AND {s.ended_at} IS NOT NULL AND NOT {s.hidden}
			AND NOT {s.archived} AND NOT EXISTS (SELECT 1 FROM messages m WHERE m.session_id = s.id)`, holder)
		if err != nil {
			return err
		}
		if !slices.Contains(earlier, holder) && unused == "" {
			return store.Errorf(store.InUse, "session %s already has the title %q", holder, title).Hintf("choose another title")
		}
		if err := storeTitle(ctx, tx, holder, "", byPerson); err != nil {
			return err
		}
	}
	return storeTitle(ctx, tx, id, title, byPerson)
}

func storeTitle(ctx context.Context, tx *db.Tx, id, title string, by titleSource) error {
	set := "title = ?1"
	if tx.Schema.Sessions["title_source"] { // without it, the agent may replace the title with its own
		set += ", title_source = iif(?1 IS NULL, NULL, '" + string(by) + "')"
	}
	return tx.Exec(ctx, "UPDATE sessions SET "+set+" WHERE id = ?2", conv.OrNull(title), id)
}
