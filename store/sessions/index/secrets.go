package index

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"cairn/store/guard"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/fts"
)

// A credential with no known shape is masked only once the home is configured with it, which may be after it was indexed.

// mark stands for a credential in the state table. It is too short to help in guessing one.
func mark(value string) string { return fmt.Sprintf("%.2x", sha256.Sum256([]byte(value))) }

// searchedTexts selects the session and the texts of the messages that have some words.
const searchedTexts = `SELECT session_id, content || char(10) || coalesce(tool_calls, '') FROM messages WHERE id IN (
	SELECT rowid FROM messages_fts(?) UNION ALL SELECT rowid FROM output_fts(?))`

// unsearchedTexts selects every text that no full-text table has, with its session.
const unsearchedTexts = `SELECT session_id, reasoning FROM messages WHERE id IN (SELECT id FROM stored_messages WHERE reasoning_size)
	UNION ALL SELECT session_id, content FROM messages WHERE role = 'system'
	UNION ALL SELECT id, title FROM sessions
	UNION ALL SELECT session_id, prompt FROM prompts
	UNION ALL SELECT s.id, cairn_unpack(d.checkpoint) FROM stored_details d JOIN sessions s ON s.n = d.session
	UNION ALL SELECT s.id, concat(cairn_unpack(e.old), char(10), cairn_unpack(e.before))
		FROM stored_edits e JOIN sessions s ON s.n = e.session`

// findExposed returns the sessions that hold a credential which is new since the last write, and whether any is new.
// Rebuilding instead would be simpler, but some credentials differ in every shell.
func findExposed(ctx context.Context, f *file, secrets *guard.Secrets) (ids []string, unseen bool, err error) {
	var known string
	if err := f.QueryRowContext(ctx, "SELECT known FROM state").Scan(&known); err != nil {
		return nil, false, err
	}
	marks := strings.Fields(known)
	fresh := slices.DeleteFunc(secrets.Values(), func(value string) bool { return slices.Contains(marks, mark(value)) })
	if len(fresh) == 0 {
		return nil, false, nil
	}
	search := func(holds func(string) bool, query string, args ...any) error {
		return each(ctx, f, query, args, func(rows *sql.Rows) error {
			var id, text db.Text
			err := rows.Scan(&id, &text)
			if !slices.Contains(ids, string(id)) && holds(string(text)) {
				ids = append(ids, string(id))
			}
			return err
		})
	}
	for _, value := range fresh {
		expr := fts.Expr{{All: []fts.Term{{Text: value}}}}
		if phrase, hasWord := expr.Phrases(); hasWord && err == nil {
			tokens, _ := expr.Tokens()
			err = search(secrets.Holds, searchedTexts, phrase, tokens)
		}
	}
	err = cmp.Or(err, search(func(text string) bool {
		return slices.ContainsFunc(fresh, func(value string) bool { return strings.Contains(text, value) }) && secrets.Holds(text)
	}, unsearchedTexts))
	return ids, true, err
}

// noteSecrets records the credentials that are masked from now on, and has the exposed sessions parsed from the start.
func (w *writer) noteSecrets(ctx context.Context, secrets *guard.Secrets, exposed []string) error {
	marks := strings.Join(conv.Map(secrets.Values(), mark), " ")
	if _, err := w.exec(ctx, "UPDATE state SET known = ?1 WHERE known != ?1", marks); err != nil || len(exposed) == 0 {
		return err
	}
	if err := w.startErasing(ctx); err != nil {
		return err
	}
	return w.run(ctx, []any{db.JSONList(exposed)}, "UPDATE sessions SET stamp = '' WHERE id"+db.InList,
		"DELETE FROM stored_details WHERE session IN (SELECT n FROM sessions WHERE id"+db.InList+")")
}
