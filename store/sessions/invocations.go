package sessions

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"strings"
)

// Invocations returns a call for each skill that a person loaded with a slash command, alone or in
// a bundle. Its Name is the skill's. As in [DB.Calls], a copy is not given again.
func (db *DB) Invocations(ctx context.Context) ([]Call, error) {
	var calls []Call
	err := db.read(ctx, func(tx *txn) error {
		ids, err := tx.invokers(ctx)
		if err != nil {
			return err
		}
		calls = nil
		err = tx.each(ctx, `SELECT m.id, m.session_id, m.timestamp, m.content
			FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value WHERE m.role = 'user'`,
			[]any{jsonList(ids)}, func(rows *sql.Rows) error {
				var c Call
				var content text
				err := rows.Scan(&c.MessageID, (*text)(&c.SessionID), &c.Time, &content)
				sum := sha256.Sum256([]byte(content))
				c.ID = string(sum[:]) // a copy has the same text
				for _, c.Name = range invokedSkills(decodeContent(string(content))) {
					calls = append(calls, c)
				}
				return err
			})
		if err == nil {
			calls, err = tx.withoutCopies(ctx, calls)
		}
		return err
	})
	for i := range calls {
		calls[i].ID = ""
	}
	return calls, err
}

// invokers returns, in order, the ids of the messages that may invoke a skill.
func (tx *txn) invokers(ctx context.Context) ([]int64, error) {
	const words = "The user has invoked the"
	ix, err := tx.indexes(ctx)
	if err != nil {
		return nil, err
	}
	query, args := `SELECT m.id FROM messages m WHERE m.role = 'user' AND instr(CAST(m.content AS BLOB), CAST(? AS BLOB))`, []any{words}
	if !ix.stale && (ix.layout == inlineLayout || ix.layout == columnLayout) {
		query += " AND m.id > ? AND m.id <= ? UNION SELECT rowid FROM messages_fts WHERE messages_fts MATCH ?"
		args = append(args, ix.gapAfter, ix.gapThrough, `"`+words+`"`)
	}
	return tx.idList(ctx, query+" ORDER BY 1", args...)
}

func invokedSkills(message string) []string {
	rest, ok := strings.CutPrefix(message, skillMark)
	if !ok {
		return nil
	}
	header, body, _ := strings.Cut(rest, "\n")
	if !strings.Contains(header, " skill bundle,") {
		name, _, _ := strings.Cut(header, `" skill`)
		return []string{name}
	}
	_, list, _ := strings.Cut(body, "Skills loaded: ")
	list, _, _ = strings.Cut(list, "\n")
	return strings.Split(list, ", ")
}
