package index

import (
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

// findExposed returns the sessions that hold a credential which is new since the last write, and whether any is new.
func findExposed(ctx context.Context, f *file, secrets *guard.Secrets) (ids []string, unseen bool, err error) {
	var known string
	if err := f.QueryRowContext(ctx, "SELECT known FROM state").Scan(&known); err != nil {
		return nil, false, err
	}
	marks := strings.Fields(known)
	for _, value := range secrets.Values() {
		if slices.Contains(marks, mark(value)) {
			continue
		}
		unseen = true
		expr := fts.Expr{{All: []fts.Term{{Text: value}}}}
		phrase, hasWord := expr.Phrases()
		if !hasWord {
			continue
		}
		tokens, _ := expr.Tokens()
		err := each(ctx, f, `SELECT session_id, content, tool_calls FROM messages WHERE id IN (
			SELECT rowid FROM messages_fts(?) UNION ALL SELECT rowid FROM output_fts(?))`, []any{phrase, tokens}, func(rows *sql.Rows) error {
			var id, content, calls db.Text
			err := rows.Scan(&id, &content, &calls)
			if !slices.Contains(ids, string(id)) && (secrets.Holds(string(content)) || secrets.Holds(string(calls))) {
				ids = append(ids, string(id))
			}
			return err
		})
		if err != nil {
			return nil, false, err
		}
	}
	return ids, unseen, nil
}

// noteSecrets records the credentials that are masked from now on, and has the exposed sessions parsed from the start.
func (w *writer) noteSecrets(ctx context.Context, secrets *guard.Secrets, exposed []string) error {
	marks := strings.Join(conv.Map(secrets.Values(), mark), " ")
	if _, err := w.exec(ctx, "UPDATE state SET known = ?1 WHERE known != ?1", marks); err != nil {
		return err
	}
	return w.run(ctx, []any{db.JSONList(exposed)}, "UPDATE sessions SET stamp = '' WHERE id"+db.InList,
		"DELETE FROM stored_details WHERE session IN (SELECT n FROM sessions WHERE id"+db.InList+")")
}
