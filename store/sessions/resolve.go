package sessions

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"cairn/store"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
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
func (sdb *DB) Resolve(ctx context.Context, ref string) (Session, error) {
	return sdb.resumable(ctx, func(tx *db.Tx) (string, error) { return FindID(ctx, tx, ref) })
}

// Latest returns the session of the conversation last used in a terminal, passing over launches in which nothing was
// said. As in the latest Hermes, on its stores one held in the current repository or folder comes first. It fails with
// NotFound if there is none.
func (sdb *DB) Latest(ctx context.Context) (Session, error) {
	return sdb.resumable(ctx, func(tx *db.Tx) (string, error) {
		if tx.Indexed {
			return sdb.latestIndexed(ctx, tx)
		}
		var latest string
		folders, err := foldersHere(ctx, tx)
		if err == nil && len(folders) > 0 {
			latest, err = latestIn(ctx, tx, db.JSONList(folders))
		}
		if err == nil && latest == "" {
			latest, err = latestIn(ctx, tx, nil)
		}
		if latest == "" && err == nil {
			err = store.Errorf(store.NotFound, "no conversation has been held in a terminal yet").
				Hintf("choose another from `cairn sessions list`, and open it with --resume")
		}
		return latest, err
	})
}

// latestIndexed returns the conversation last used in the project's own folder, as these agents choose it, or else below it,
// in its repository, or anywhere. It passes over archived ones.
func (sdb *DB) latestIndexed(ctx context.Context, tx *db.Tx) (string, error) {
	here := store.ResolveSymlinks(sdb.Home.Project)
	inside, err := inProject(ctx, tx, here)
	if err != nil {
		return "", err
	}
	near, err := inProject(ctx, tx, repository(here))
	if err != nil {
		return "", err
	}
	id, err := tx.First(ctx, "SELECT s.id FROM sessions s WHERE "+heldByPersonSQL+" AND NOT s.archived ORDER BY "+
		"coalesce(s.cwd IN (?3, ?4), 0) DESC, s.id"+db.InList+" DESC, s.id IN (SELECT value FROM json_each(?2)) DESC, "+
		indexedActivitySQL+" DESC", db.JSONList(inside), db.JSONList(near), here, sdb.Home.Project)
	if id == "" && err == nil {
		err = store.Errorf(store.NotFound, "%s has no conversation to continue", sdb.Home.Agent.Name()).Hintf("talk to it first")
	}
	return id, err
}

// foldersHere returns the stored folders in the current workspace, if this Hermes prefers those.
func foldersHere(ctx context.Context, tx *db.Tx) ([]string, error) {
	if here, err := below(workspace()); err == nil && chain.HasGateway(tx.Schema) {
		folders, err := tx.Strings(ctx, "SELECT DISTINCT {s.cwd} FROM sessions s WHERE {s.cwd} > ''")
		return slices.DeleteFunc(folders, func(dir string) bool { return !here(dir) }), err
	}
	return nil, nil
}

// latestIn returns the session last used in a terminal, in one of a JSON list of folders, or anywhere if that is nil.
func latestIn(ctx context.Context, tx *db.Tx, folders any) (string, error) {
	used := "EXISTS (SELECT 1 FROM messages m WHERE m.session_id = s.id)"
	if chain.HasGateway(tx.Schema) {
		used += " OR EXISTS (SELECT 1 FROM session_admissions WHERE target_session_id = s.id)"
	}
	const dir = "coalesce(nullif({s.cwd}, ''), (SELECT {p.cwd} FROM sessions p WHERE p.id = {s.parent_session_id}))"
	// The inner LIMIT stops SQLite from flattening the subquery, so full rows are read only as they are needed.
	return tx.First(ctx, `SELECT s.id FROM (
			SELECT s.rowid AS r FROM sessions s `+tx.Schema.IndexedBy("idx_sessions_source_id")+`
			WHERE s.source IN ('cli', 'tui', 'oneshot', 'local') AND (?1 IS NULL OR `+dir+db.InList+`)
			ORDER BY `+db.ActivitySQL+` DESC, s.rowid DESC LIMIT -1
		) x CROSS JOIN sessions s ON s.rowid = x.r WHERE `+db.SourceSQL+` IN ('cli', 'tui', 'oneshot') AND (`+used+`)
		AND NOT {s.hidden} AND `+db.ConfigValue("_delegate_from")+` IS NULL LIMIT 1`, folders)
}

// Current returns the session that the agent opens when it is told to resume session id. That is a later one if id is
// in a chat that the gateway owns, and the chat went on with /new.
func (sdb *DB) Current(ctx context.Context, id string) (Session, error) {
	return sdb.resumable(ctx, func(tx *db.Tx) (string, error) { return chain.Current(ctx, tx, id) })
}

// ShortID returns what a list shows for the id of a session. Every command accepts it.
func (sdb *DB) ShortID(ctx context.Context, id string) string {
	short := id // the whole id is always right
	_ = sdb.Read(ctx, func(tx *db.Tx) error {
		var before, after db.Text
		err := tx.Row(ctx, "SELECT "+neighboursSQL+" FROM (SELECT ? AS id) s", []any{id}, &before, &after)
		if err == nil {
			short = shortID(id, before, after)
		}
		return err
	})
	return short
}

// neighboursSQL selects the ids that sort just before and after that of session s, if it is long enough to shorten.
const neighboursSQL = `iif(length(s.id) < 32, NULL, (SELECT max(o.id) FROM sessions o WHERE o.id < s.id)),
	iif(length(s.id) < 32, NULL, (SELECT min(o.id) FROM sessions o WHERE o.id > s.id))`

// shortID shortens an id that ends in a long hash to eight digits of it, or as many more as tell it from its
// neighbours. Other ids are short, or would soon be ambiguous.
func shortID(id string, before, after db.Text) string {
	const hex, shown, least = "0123456789abcdef", 8, 32
	hash := id
	if rest := strings.TrimLeft(id, "abcdefghijklmnopqrstuvwxyz"); rest != id && strings.IndexAny(rest, "-_") == 0 {
		hash = rest[1:]
	}
	if len(hash) < least || strings.Trim(hash[:shown], hex) != "" || strings.Trim(hash, hex+"-") != "" {
		return id
	}
	for n := len(id) - len(hash) + shown; n < len(id); n += 4 {
		if !strings.HasPrefix(string(before), id[:n]) && !strings.HasPrefix(string(after), id[:n]) {
			return id[:n]
		}
	}
	return id
}

// resumable returns the session in which to resume the conversation that pick chooses.
func (sdb *DB) resumable(ctx context.Context, pick func(*db.Tx) (string, error)) (Session, error) {
	return db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (Session, error) {
		id, err := pick(tx)
		if err != nil {
			return Session{}, err
		}
		if id, err = resumePoint(ctx, tx, id); err != nil {
			return Session{}, err
		}
		root, err := chain.Root(ctx, tx, id)
		if err != nil {
			return Session{}, err
		}
		return loadConversation(ctx, tx, root, id)
	})
}

// resumePoint returns the tip of a conversation or, if that has unmarked descendants, the deepest one with messages.
func resumePoint(ctx context.Context, tx *db.Tx, id string) (string, error) {
	if tx.Indexed { // a subagent cannot be resumed
		return chain.TopAncestor(ctx, tx, id)
	}
	tip, err := chain.Tip(ctx, tx, id)
	if err != nil || !tx.Schema.Messages["compacted"] { // in an older file, subagents are unmarked too
		return tip, err
	}
	path, err := chain.Walk(ctx, tx, tip, `SELECT s.id FROM sessions s WHERE s.parent_session_id = ? AND `+chain.UnmarkedSQL(tx.Schema)+
		` AND NOT `+chain.StartsSQL(tx.Schema)+` ORDER BY s.started_at DESC, s.id DESC LIMIT 1`)
	if err != nil {
		return "", err
	}
	for _, id := range slices.Backward(path) {
		if used, err := tx.First(ctx, "SELECT 1 FROM messages WHERE session_id = ? LIMIT 1", id); used != "" || err != nil {
			return id, err
		}
	}
	return tip, nil
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// FindID returns the id of a session in the conversation that ref names.
func FindID(ctx context.Context, tx *db.Tx, ref string) (string, error) {
	if id, err := tx.First(ctx, "SELECT s.id FROM sessions s WHERE s.id = ?"+ifIndexed(tx, "NOT s.hidden"), ref); id != "" || err != nil {
		return id, err
	}
	name := strings.TrimSpace(ref)
	if name == "" {
		return "", store.Errorf(store.BadArguments, "the id or title is empty").Hintf("choose one from `cairn sessions list`")
	}
	if utf8.RuneCountInString(name) > 10*conv.MaxTitle {
		return "", db.NotFound(conv.Shorten(name, conv.MaxTitle))
	}
	if tx.Indexed { // titles may repeat there, and "#2" marks no continuation
		return findByPrefix(ctx, tx, name)
	}
	id, err := tx.First(ctx, titledByInitialSQL(tx, "s.id")+` AND ({s.title} LIKE ?2 ESCAPE '\' OR {s.title} = ?3)
		ORDER BY {s.title} = ?3, +s.started_at DESC`, initials(name), likeEscapes.Replace(name)+" #%", name)
	if id != "" || err != nil {
		return id, err
	}
	return findByPrefix(ctx, tx, name)
}

// titledSQL begins a query over the sessions that have a title, which reads the index of titles.
func titledSQL(tx *db.Tx, columns string) string {
	return "SELECT " + columns + " FROM sessions s" + tx.Schema.IndexedBy("idx_sessions_title_unique") +
		" WHERE {s.title} IS NOT NULL" + ifIndexed(tx, heldByPersonSQL)
}

// ifIndexed returns SQL that adds a condition if the store is an index.
func ifIndexed(tx *db.Tx, condition string) string {
	if !tx.Indexed {
		return ""
	}
	return " AND " + condition
}

// titledByInitialSQL is [titledSQL] for the parts of that index in which a title may match some name, in any
// case. It takes the name's [initials] as ?1.
func titledByInitialSQL(tx *db.Tx, columns string) string {
	return "SELECT " + columns + " FROM json_each(?1) initial CROSS JOIN sessions s" + tx.Schema.IndexedBy("idx_sessions_title_unique") +
		" WHERE {s.title} >= char(initial.value) AND {s.title} < iif(initial.value < 128, char(initial.value + 1), x'ffff')" +
		ifIndexed(tx, heldByPersonSQL)
}

// initials lists the ASCII characters with which a title that matches name can begin, and also 128,
// which stands for all other characters: several of them fold to ASCII.
func initials(name string) string {
	codes := []int64{utf8.RuneSelf}
	if first, _ := utf8.DecodeRuneInString(norm.NFD.String(cases.Fold().String(name))); first < utf8.RuneSelf {
		codes = append(codes, int64(first), int64(unicode.ToUpper(first)))
	}
	return db.JSONList(slices.Compact(codes))
}

func findByPrefix(ctx context.Context, tx *db.Tx, prefix string) (string, error) {
	ids, err := tx.Strings(ctx, "SELECT id FROM sessions s WHERE id >= ?1 AND id < ?1 || char(0x10ffff)"+ifIndexed(tx, "NOT s.hidden")+
		" ORDER BY id DESC", prefix)
	if err != nil {
		return "", err
	}
	byID, err := distinctTips(ctx, tx, ids)
	if err != nil {
		return "", err
	}
	if len(byID) == 1 {
		return byID[0], nil
	}
	if ids, err = titlesLike(ctx, tx, prefix); err != nil {
		return "", err
	}
	byTitle, err := distinctTips(ctx, tx, ids)
	if err != nil {
		return "", err
	}
	if len(byTitle) == 1 {
		return byTitle[0], nil
	}
	return "", noSingleMatch(ctx, tx, prefix, append(byTitle, byID...))
}

// titlesLike returns the sessions whose title equals ref, ignoring case, or else those whose title starts with it.
// SQLite folds only ASCII, so it filters the ASCII titles and Go compares the rest.
func titlesLike(ctx context.Context, tx *db.Tx, ref string) ([]string, error) {
	caser := cases.Fold()
	caseless := func(s string) string { return norm.NFC.String(caser.String(s)) }
	ref = caseless(ref)
	var whole, begun []int64
	query := titledByInitialSQL(tx, "s.rowid, {s.title}") + ` AND (CAST({s.title} AS TEXT) LIKE ?2 ESCAPE '\' OR
		length(CAST({s.title} AS TEXT)) < octet_length({s.title}))`
	err := tx.Each(ctx, query, []any{initials(ref), likeEscapes.Replace(ref) + "%"}, func(rows *sql.Rows) error {
		var row int64
		var title db.Text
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
	return tx.Strings(ctx, `SELECT s.id FROM json_each(?) j CROSS JOIN sessions s ON s.rowid = j.value
		ORDER BY s.started_at DESC`, db.JSONList(begun))
}

// distinctTips returns the latest segments of the first conversations that ids belong to.
func distinctTips(ctx context.Context, tx *db.Tx, ids []string) ([]string, error) {
	var tips []string
	for _, id := range ids {
		tip, err := chain.Tip(ctx, tx, id)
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
func noSingleMatch(ctx context.Context, tx *db.Tx, ref string, ids []string) error {
	if len(ids) == 0 {
		return db.NotFound(ref)
	}
	ids, err := distinctTips(ctx, tx, ids)
	if err != nil {
		return err
	}
	candidates, err := Load(ctx, tx, ids...)
	if err != nil {
		return err
	}
	return Ambiguous(ref, candidates)
}

// Ambiguous returns the [AmbiguousError] for a reference that fits all of candidates.
func Ambiguous(ref string, candidates []Session) error {
	slices.SortStableFunc(candidates, func(a, b Session) int { return b.LastActive.Compare(a.LastActive.Time) })
	named := candidates[:min(len(candidates), namedCandidates)]
	names, hint := conv.Map(named, Session.Mention), "give more of the title, or the whole id"
	if named[0].Home != "" {
		hint += ", or choose the home with --agent and -p"
	}
	if len(candidates) > namedCandidates {
		names = append(names, "and more")
	}
	return &AmbiguousError{
		Candidates: candidates,
		err: store.Errorf(store.Ambiguous, "%q fits several conversations: %s", ref, strings.Join(names, ", ")).
			Hintf("%s", hint),
	}
}

// FindIDStrict returns the session whose id is ref, or the only one whose id begins with it. It accepts no title, since
// a script that deletes by title could later hit another conversation.
func FindIDStrict(ctx context.Context, tx *db.Tx, ref string) (string, error) {
	if strings.TrimSpace(ref) == "" {
		return "", store.Errorf(store.BadArguments, "the id is empty").Hintf("choose one from `cairn sessions list`")
	}
	if id, err := tx.First(ctx, "SELECT id FROM sessions WHERE id = ?", ref); id != "" || err != nil {
		return id, err
	}
	ref = strings.TrimSpace(ref)
	ids, err := tx.Strings(ctx, "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || char(0x10ffff) ORDER BY id LIMIT ?2",
		ref, maxCandidates)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 1 || len(ids) > 1 && ids[0] == ref:
		return ids[0], nil
	case len(ids) > 1:
		return "", noSingleMatch(ctx, tx, ref, ids)
	}
	missing := store.Errorf(store.NotFound, "no session has the id %q", ref).Hintf("find it with `cairn sessions list`")
	if id, err := FindID(ctx, tx, ref); err == nil {
		return "", missing.Hintf("deleting takes an id; the conversation of that title is %s", id)
	}
	return "", missing
}
