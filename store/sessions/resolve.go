package sessions

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"cairn/store"
)

const (
	maxCandidates   = 100 // offered by an AmbiguousError
	namedCandidates = 8   // and named in its message
)

// AmbiguousError is the failure of a reference that fits several conversations. It wraps a
// [store.Error] with the code Ambiguous.
type AmbiguousError struct {
	Candidates []Session // latest first; at most 100

	err *store.Error
}

func (e *AmbiguousError) Error() string { return e.err.Error() }

// Unwrap returns the error to show, which names the candidates.
func (e *AmbiguousError) Unwrap() error { return e.err }

// Resolve returns the session in which the conversation that ref names would be resumed. Like Hermes
// it tries an id, the latest title "ref #N", and the title itself; then a unique start of an id, and
// a unique title or start of one in any case. It fails with NotFound or an [AmbiguousError].
func (db *DB) Resolve(ctx context.Context, ref string) (Session, error) {
	return db.resumable(ctx, func(tx *txn) (string, error) { return tx.find(ctx, ref) })
}

// Latest returns the session that `hermes --continue` would resume: the one last used from its command
// line or, failing that, from its full-screen interface. It is NotFound if there is neither.
func (db *DB) Latest(ctx context.Context) (Session, error) {
	return db.resumable(ctx, func(tx *txn) (string, error) {
		for _, source := range []string{"cli", "tui"} {
			// Start times, which settle a tie, are read for the leaders only.
			id, err := tx.first(ctx, `SELECT s.id FROM (
					SELECT s.id, `+activitySQL+` AS used FROM sessions s `+tx.schema.indexedBy("idx_sessions_source_id")+`
					WHERE s.source = ? ORDER BY used DESC, s.id DESC LIMIT 32
				) x CROSS JOIN sessions s ON s.id = x.id ORDER BY x.used DESC, s.started_at DESC, s.id DESC`, source)
			if id != "" || err != nil {
				return id, err
			}
		}
		return "", store.Errorf(store.NotFound, "no conversation has been held in a terminal yet").
			Hintf("choose another from `cairn sessions list`, and open it with --resume")
	})
}

// resumable returns the session that carries on from the one that pick chooses.
func (db *DB) resumable(ctx context.Context, pick func(*txn) (string, error)) (Session, error) {
	return readOne(ctx, db, func(tx *txn) (Session, error) {
		id, err := pick(tx)
		if err != nil {
			return Session{}, err
		}
		if id, err = tx.resumePoint(ctx, id); err != nil {
			return Session{}, err
		}
		root, err := tx.root(ctx, id)
		if err != nil {
			return Session{}, err
		}
		return tx.span(ctx, root, id)
	})
}

// resumePoint goes to the tip of a conversation, and on through unmarked children to the deepest that
// has messages.
func (tx *txn) resumePoint(ctx context.Context, id string) (string, error) {
	tip, err := tx.tip(ctx, id)
	if err != nil || !tx.schema.messages["compacted"] { // in an older file, subagents are unmarked too
		return tip, err
	}
	path, err := tx.walk(ctx, tip, `SELECT s.id FROM sessions s WHERE s.parent_session_id = ? AND `+tx.schema.unmarked()+
		` AND NOT `+tx.schema.standsAlone()+` ORDER BY s.started_at DESC, s.id DESC LIMIT 1`)
	if err != nil {
		return "", err
	}
	for _, id := range slices.Backward(path) {
		if used, err := tx.first(ctx, "SELECT 1 FROM messages WHERE session_id = ? LIMIT 1", id); used != "" || err != nil {
			return id, err
		}
	}
	return tip, nil
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// find returns the id of a session in the conversation that ref names.
func (tx *txn) find(ctx context.Context, ref string) (string, error) {
	if id, err := tx.first(ctx, "SELECT id FROM sessions WHERE id = ?", ref); id != "" || err != nil {
		return id, err
	}
	name := strings.TrimSpace(ref)
	if name == "" {
		return "", store.Errorf(store.BadArguments, "the id or title is empty").Hintf("choose one from `cairn sessions list`")
	}
	if _, tooLong := cut(name, 10*maxTitle); tooLong {
		return "", notFound(shorten(name, maxTitle))
	}
	id, err := tx.first(ctx, tx.titledNear("s.id")+` AND ({s.title} LIKE ?2 ESCAPE '\' OR {s.title} = ?3)
		ORDER BY {s.title} = ?3, +s.started_at DESC`, initials(name), likeEscapes.Replace(name)+" #%", name)
	if id != "" || err != nil {
		return id, err
	}
	return tx.findByPrefix(ctx, name)
}

// titled begins a query over the sessions that have a title, which reads the index of titles.
func (tx *txn) titled(columns string) string {
	return "SELECT " + columns + " FROM sessions s" + tx.schema.indexedBy("idx_sessions_title_unique") +
		" WHERE {s.title} IS NOT NULL"
}

// titledNear is [txn.titled] for the parts of that index in which a title may match some name, in any
// case. It takes the name's [initials] as ?1.
func (tx *txn) titledNear(columns string) string {
	return "SELECT " + columns + " FROM json_each(?1) initial CROSS JOIN sessions s" + tx.schema.indexedBy("idx_sessions_title_unique") +
		" WHERE {s.title} >= char(initial.value) AND {s.title} < iif(initial.value < 128, char(initial.value + 1), x'ffff')"
}

// initials lists the ASCII characters with which a title that matches name can begin, and also 128,
// which stands for all other characters: several of them fold to ASCII.
func initials(name string) string {
	codes := []int64{utf8.RuneSelf}
	if first, _ := utf8.DecodeRuneInString(norm.NFD.String(cases.Fold().String(name))); first < utf8.RuneSelf {
		codes = append(codes, int64(first), int64(unicode.ToUpper(first)))
	}
	return jsonList(slices.Compact(codes))
}

func (tx *txn) findByPrefix(ctx context.Context, prefix string) (string, error) {
	ids, err := tx.texts(ctx, "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || char(0x10ffff) ORDER BY id DESC", prefix)
	if err != nil {
		return "", err
	}
	byID, err := tx.distinctTips(ctx, ids)
	if err != nil {
		return "", err
	}
	if len(byID) == 1 {
		return byID[0], nil
	}
	if ids, err = tx.titlesLike(ctx, prefix); err != nil {
		return "", err
	}
	byTitle, err := tx.distinctTips(ctx, ids)
	if err != nil {
		return "", err
	}
	if len(byTitle) == 1 {
		return byTitle[0], nil
	}
	return "", tx.noSingleMatch(ctx, prefix, append(byTitle, byID...))
}

// titlesLike returns the sessions whose title is ref in any case or, if there are none, starts with it.
// SQLite knows the case of ASCII letters only, so it rules out plain titles, and the rest are compared in Go.
func (tx *txn) titlesLike(ctx context.Context, ref string) ([]string, error) {
	caser := cases.Fold()
	caseless := func(s string) string { return norm.NFC.String(caser.String(s)) }
	ref = caseless(ref)
	var whole, begun []int64
	query := tx.titledNear("s.rowid, {s.title}") + ` AND (CAST({s.title} AS TEXT) LIKE ?2 ESCAPE '\' OR
		length(CAST({s.title} AS TEXT)) < octet_length({s.title}))`
	err := tx.each(ctx, query, []any{initials(ref), likeEscapes.Replace(ref) + "%"}, func(rows *sql.Rows) error {
		var row int64
		var title text
		err := rows.Scan(&row, &title)
		if rest, ok := strings.CutPrefix(caseless(string(title)), ref); ok && rest == "" {
			whole = append(whole, row)
		} else if ok {
			begun = append(begun, row)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(whole) > 0 {
		begun = whole
	}
	return tx.texts(ctx, `SELECT s.id FROM json_each(?) j CROSS JOIN sessions s ON s.rowid = j.value
		ORDER BY s.started_at DESC`, jsonList(begun))
}

// distinctTips returns the latest segments of the first conversations that ids belong to.
func (tx *txn) distinctTips(ctx context.Context, ids []string) ([]string, error) {
	var tips []string
	for _, id := range ids {
		tip, err := tx.tip(ctx, id)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(tips, tip) {
			tips = append(tips, tip)
		}
		if len(tips) == maxCandidates {
			break
		}
	}
	return tips, nil
}

// noSingleMatch returns the error for a reference that fits none of the sessions, or several.
func (tx *txn) noSingleMatch(ctx context.Context, ref string, ids []string) error {
	if len(ids) == 0 {
		return notFound(ref)
	}
	ids, err := tx.distinctTips(ctx, ids)
	if err != nil {
		return err
	}
	candidates, err := tx.sessions(ctx, ids...)
	if err != nil {
		return err
	}
	slices.SortStableFunc(candidates, func(a, b Session) int { return b.LastActive.Compare(a.LastActive.Time) })
	var names []string
	for _, s := range candidates[:min(len(candidates), namedCandidates)] {
		names = append(names, fmt.Sprintf("%q (%s)", s.Name(), s.ID))
	}
	if len(candidates) > namedCandidates {
		names = append(names, "and more")
	}
	return &AmbiguousError{
		Candidates: candidates,
		err: store.Errorf(store.Ambiguous, "%q fits several conversations: %s", ref, strings.Join(names, ", ")).
			Hintf("give more of the title, or the whole id"),
	}
}
