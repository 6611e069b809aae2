// Package trigram keeps the trigram index consistent for messages that contain a NUL, which versions of
// SQLite tokenize differently.
package trigram

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/fts"
)

// Mode is how the trigram index holds a message that contains a NUL, as every multimodal message does. Up to version
// 3.47 SQLite's tokenizer stops at the NUL; cairn's continues. Each corrupts the index when it deletes a row that the
// other indexed, so a row must be indexed as the agent's SQLite would index it.
type Mode string

// The modes.
const (
	Whole Mode = "whole" // as a newer SQLite does
	Cut   Mode = "cut"   // as an older one does
	// Short also truncates the index's own copy of the text, which is safe for both versions. Only an inline index has
	// a copy.
	Short Mode = "short"
)

func hasTrigrams(s *db.Schema) bool {
	return s.Has("messages_fts_trigram_insert") && s.Has("messages_fts_trigram_docsize")
}

// Inline reports whether the trigram index keeps its own copy of the text.
func Inline(s *db.Schema) bool { return s.Has("messages_fts_trigram_content") }

// Modes returns, by id, how each message of a session that contains a NUL is indexed.
func Modes(ctx context.Context, tx *db.Tx, session string) (map[int64]Mode, error) {
	if !hasTrigrams(tx.Schema) {
		return nil, nil
	}
	copyIsCut := "0"
	if Inline(tx.Schema) {
		copyIsCut = "EXISTS (SELECT 1 FROM messages_fts_trigram_content c WHERE c.id = m.id AND NOT instr(CAST(c.c0 AS BLOB), x'00'))"
	}
	return loadModes(ctx, tx, []string{session}, copyIsCut)
}

// loadModes is [Modes] for several sessions. The SQL condition isShort tells whether message m is [Short].
func loadModes(ctx context.Context, tx *db.Tx, sessions []string, isShort string) (map[int64]Mode, error) {
	modes := map[int64]Mode{}
	query := "SELECT m.id, length(m.content), d.sz, " + isShort + ` FROM messages m JOIN messages_fts_trigram_docsize d ON d.id = m.id
		WHERE m.session_id` + db.InList + ` AND instr(CAST(m.content AS BLOB), x'00')`
	return modes, tx.Each(ctx, query, []any{db.JSONList(sessions)}, func(rows *sql.Rows) error {
		var id, characters int64 // length stops at the NUL
		var sizes []byte
		var short bool
		err := rows.Scan(&id, &characters, &sizes, &short)
		switch {
		case short:
			modes[id] = Short
		case fts.FirstVarint(sizes) <= max(characters-2, 0):
			modes[id] = Cut
		default:
			modes[id] = Whole
		}
		return err
	})
}

// LatestMode returns how the store's latest message with a picture or sound is indexed, or "" if it has none.
func LatestMode(ctx context.Context, tx *db.Tx) (Mode, error) {
	if !hasTrigrams(tx.Schema) {
		return "", nil
	}
	var id int64
	var session string
	err := tx.Row(ctx, `SELECT m.id, m.session_id FROM messages m CROSS JOIN messages_fts_trigram_docsize d ON d.id = m.id
		WHERE m.content >= char(0) AND m.content < char(1) ORDER BY m.id DESC LIMIT 1`, nil, &id, &session)
	if err != nil {
		return "", err
	}
	modes, err := Modes(ctx, tx, session)
	return modes[id], err
}

// Reindex changes the trigrams of a message that has just been inserted to the given mode.
func Reindex(ctx context.Context, tx *db.Tx, id int64, mode Mode) error {
	if mode == Whole || !hasTrigrams(tx.Schema) {
		return nil
	}
	if indexed, err := tx.First(ctx, "SELECT id FROM messages_fts_trigram_docsize WHERE id = ?", id); err != nil || indexed == "" {
		return err
	}
	if Inline(tx.Schema) {
		whole, err := tx.First(ctx, "SELECT c0 FROM messages_fts_trigram_content WHERE id = ?", id)
		if err != nil {
			return err
		}
		start, _, _ := strings.Cut(whole, "\x00")
		if err := tx.Exec(ctx, "UPDATE messages_fts_trigram SET content = ? WHERE rowid = ?", start, id); err != nil || mode == Short {
			return err
		}
		return tx.Exec(ctx, "UPDATE messages_fts_trigram_content SET c0 = ? WHERE id = ?", whole, id)
	}
	return replace(ctx, tx, []int64{id}, "content", beforeNUL("content"))
}

// PrepareDelete makes the messages of sessions safe to delete.
//
// Deleting a row that an older SQLite indexed (see [Mode]) would remove tokens that were never added, and corrupt the
// index. So the index is first brought into line with the text.
func PrepareDelete(ctx context.Context, tx *db.Tx, ids []string) error {
	if !tx.Schema.Has("messages_fts_trigram_delete") || !tx.Schema.Has("messages_fts_trigram_docsize") {
		return nil
	}
	short, err := indexedUpToNUL(ctx, tx, ids)
	if err != nil || len(short) == 0 {
		return err
	}
	if Inline(tx.Schema) { // the index deletes by its own copy of the text
		return tx.Exec(ctx, "UPDATE messages_fts_trigram_content SET c0 = "+beforeNUL("c0")+" WHERE id"+db.InList, db.JSONList(short))
	}
	return replace(ctx, tx, short, beforeNUL("content"), "content")
}

// indexedUpToNUL returns the messages of sessions that hold a NUL and have no trigrams beyond it.
func indexedUpToNUL(ctx context.Context, tx *db.Tx, ids []string) ([]int64, error) {
	modes, err := loadModes(ctx, tx, ids, "0")
	maps.DeleteFunc(modes, func(_ int64, mode Mode) bool { return mode != Cut })
	return slices.Sorted(maps.Keys(modes)), err
}

// replace swaps the content of some messages in an external-content index, from one SQL expression to another.
func replace(ctx context.Context, tx *db.Tx, ids []int64, from, to string) error {
	names, err := tx.Strings(ctx, "SELECT name FROM pragma_table_info('messages_fts_trigram') ORDER BY cid")
	if err != nil {
		return err
	}
	columns := strings.Join(names, ", ")
	values := func(content string) string {
		return "id, " + strings.Replace(columns, "content", content, 1) + " FROM messages WHERE id" + db.InList
	}
	const insert = "INSERT INTO messages_fts_trigram("
	if err := tx.Exec(ctx, insert+"messages_fts_trigram, rowid, "+columns+") SELECT 'delete', "+values(from), db.JSONList(ids)); err != nil {
		return err
	}
	return tx.Exec(ctx, insert+"rowid, "+columns+") SELECT "+values(to), db.JSONList(ids))
}

// beforeNUL is SQL for the text of a column up to its first NUL.
func beforeNUL(column string) string { return "substr(" + column + ", 1, length(" + column + "))" }

// AllCut returns the messages that an older SQLite indexed only up to a NUL; see [PrepareDelete].
func AllCut(ctx context.Context, tx *db.Tx) ([]int64, error) {
	if !tx.Schema.Has("messages_fts_trigram_docsize") {
		return nil, nil
	}
	ids, err := tx.Strings(ctx, "SELECT id FROM sessions")
	if err != nil {
		return nil, err
	}
	return indexedUpToNUL(ctx, tx, ids)
}
