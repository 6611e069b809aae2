package sessions

import (
	"bytes"
	"context"
	"database/sql"
	"math"
	"slices"
	"strings"

	"cairn/store/sessions/internal/db"
)

// Prompt is the system prompt stored with a session, or the end of it. The agent builds it when the
// session starts, and again when it compresses the session in place or changes model.
type Prompt struct {
	SessionID string
	Time      Time // when the session started
	Until     Time // when it was last used or ended, by which time the prompt was built; set by [DB.LatestPrompts]
	Text      string
}

// promptSQL is the prompt of session s, which the latest stores keep in a table that sessions share.
func promptSQL(s *db.Schema) string {
	if s.Has("prompts") { // in an index
		return "(SELECT prompt FROM prompts WHERE session_id = s.id)"
	}
	if s.Has("system_prompts") {
		return "coalesce((SELECT prompt FROM system_prompts WHERE hash = {s.system_prompt_hash}), {s.system_prompt})"
	}
	return "{s.system_prompt}"
}

// Prompt returns the system prompt of session id, whose Text is empty if none was stored. It fails with NotFound for an
// unknown id.
func (sdb *DB) Prompt(ctx context.Context, id string) (Prompt, error) {
	return db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (p Prompt, err error) {
		err = tx.Row(ctx, "SELECT s.id, s.started_at, "+promptSQL(tx.Schema)+" FROM sessions s WHERE s.id = ?",
			[]any{id}, (*db.Text)(&p.SessionID), &p.Time, (*db.Text)(&p.Text))
		if err == nil && p.SessionID == "" {
			err = db.NotFound(id)
		}
		return p, err
	})
}

// Prompts returns every stored prompt, oldest first, each from the first place where it holds mark.
// One that does not hold it has an empty Text.
func (sdb *DB) Prompts(ctx context.Context, mark string) ([]Prompt, error) {
	return sdb.LatestPrompts(ctx, mark, math.MaxInt)
}

// LatestPrompts is [DB.Prompts] for the n sessions that started last, and those with the given ids.
func (sdb *DB) LatestPrompts(ctx context.Context, mark string, n int, ids ...string) ([]Prompt, error) {
	var prompts []Prompt
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		query := "SELECT s.id, s.started_at, {s.ended_at}, (SELECT max(timestamp) FROM messages WHERE session_id = s.id), " +
			promptSQL(tx.Schema) + ` FROM sessions s WHERE s.rowid IN (
				SELECT * FROM (SELECT rowid FROM sessions ORDER BY started_at DESC, rowid DESC LIMIT ?)
				UNION SELECT rowid FROM sessions WHERE id IN (SELECT value FROM json_each(?))) ORDER BY s.rowid`
		return tx.Each(ctx, query, []any{n, db.JSONList(ids)}, func(rows *sql.Rows) error {
			var p Prompt
			var ended, used Time
			var whole sql.RawBytes
			if err := rows.Scan((*db.Text)(&p.SessionID), &p.Time, &ended, &used, &whole); err != nil || len(whole) == 0 {
				return err
			}
			p.Until = slices.MaxFunc([]Time{p.Time, ended, used}, func(a, b Time) int { return a.Compare(b.Time) })
			if i := bytes.Index(whole, []byte(mark)); i >= 0 {
				p.Text = strings.ToValidUTF8(string(whole[i:]), "\uFFFD")
			}
			prompts = append(prompts, p)
			return nil
		})
	})
	slices.SortStableFunc(prompts, func(a, b Prompt) int { return a.Time.Compare(b.Time.Time) }) // SQLite would copy the texts to sort them
	return prompts, err
}
