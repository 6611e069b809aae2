// Package trigram keeps the trigram index consistent for messages that contain a NUL, which versions of
// SQLite tokenize differently.
package trigram

import (
	"context"
	"database/sql"
	"strings"

	"cairn/store/sessions/internal/db"
)

// Mode is how the trigram index holds a message that has a NUL, as every picture and sound has.
// Up to version 3.47 SQLite's tokenizer stops at the NUL, and ours reads on. Each corrupts the index
// when it deletes a row that the other indexed, so a row must go in as the agent's SQLite would put it.
type Mode string

const (
	Whole Mode = "whole" // as a newer SQLite does
	Cut   Mode = "cut"   // as an older one does
	// Short also cuts the index's own copy of the text, which suits both. Only an inline index has a copy.
	Short Mode = "short"
)

func hasTrigrams(s *db.Schema) bool {
	return s.Has("messages_fts_trigram_insert") && s.Has("messages_fts_trigram_docsize")
}

func InlineTrigrams(s *db.Schema) bool { return s.Has("messages_fts_trigram_content") }

// Modes returns how each indexed message of a session that has a NUL is indexed, by id.
func Modes(ctx context.Context, tx *db.Tx, session string) (map[int64]Mode, error) {
	if !hasTrigrams(tx.Schema) {
		return nil, nil
	}
	copyIsCut := "0"
	if InlineTrigrams(tx.Schema) {
		copyIsCut = "EXISTS (SELECT 1 FROM messages_fts_trigram_content c WHERE c.id = m.id AND NOT instr(CAST(c.c0 AS BLOB), x'00'))"
	}
	kinds := map[int64]Mode{}
	err := tx.Each(ctx, "SELECT m.id, length(m.content), d.sz, "+copyIsCut+` FROM messages m JOIN messages_fts_trigram_docsize d ON d.id = m.id
		WHERE m.session_id = ? AND instr(CAST(m.content AS BLOB), x'00')`, []any{session}, func(rows *sql.Rows) error {
		var id, characters int64 // length stops at the NUL
		var sizes []byte
		var short bool
		err := rows.Scan(&id, &characters, &sizes, &short)
		switch {
		case short:
			kinds[id] = Short
		case firstVarint(sizes) <= max(characters-2, 0):
			kinds[id] = Cut
		default:
			kinds[id] = Whole
		}
		return err
	})
	return kinds, err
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
	kinds, err := Modes(ctx, tx, session)
	return kinds[id], err
}

// Reindex changes the trigrams of a message that has just been inserted to the given kind.
func Reindex(ctx context.Context, tx *db.Tx, id int64, kind Mode) error {
	if kind == Whole || !hasTrigrams(tx.Schema) {
		return nil
	}
	if indexed, err := tx.First(ctx, "SELECT id FROM messages_fts_trigram_docsize WHERE id = ?", id); err != nil || indexed == "" {
		return err
	}
	if InlineTrigrams(tx.Schema) {
		whole, err := tx.First(ctx, "SELECT c0 FROM messages_fts_trigram_content WHERE id = ?", id)
		if err != nil {
			return err
		}
		start, _, _ := strings.Cut(whole, "\x00")
		if err := tx.Exec(ctx, "UPDATE messages_fts_trigram SET content = ? WHERE rowid = ?", start, id); err != nil || kind == Short {
			return err
		}
		return tx.Exec(ctx, "UPDATE messages_fts_trigram_content SET c0 = ? WHERE id = ?", whole, id)
	}
	names, err := tx.Strings(ctx, "SELECT name FROM pragma_table_info('messages_fts_trigram') ORDER BY cid")
	if err != nil {
		return err
	}
	whole := strings.Join(names, ", ")
	err = tx.Exec(ctx, "INSERT INTO messages_fts_trigram(messages_fts_trigram, rowid, "+whole+") SELECT 'delete', id, "+whole+
		" FROM messages WHERE id = ?", id)
	if err != nil {
		return err
	}
	return tx.Exec(ctx, "INSERT INTO messages_fts_trigram(rowid, "+whole+") SELECT id, "+
		strings.Replace(whole, "content", beforeNUL("content"), 1)+" FROM messages WHERE id = ?", id)
}

// PrepareDelete makes the messages of sessions safe to delete.
//
// Up to version 3.47, SQLite's trigram tokenizer stops at a NUL, with which every multimodal message
// begins; ours reads on. Deleting a row that an older SQLite indexed would take out tokens that were
// never put in, and corrupt the index. So the index and the text are first made to agree.
func PrepareDelete(ctx context.Context, tx *db.Tx, ids []string) error {
	if !tx.Schema.Has("messages_fts_trigram_delete") || !tx.Schema.Has("messages_fts_trigram_docsize") {
		return nil
	}
	short, err := indexedUpToNUL(ctx, tx, ids)
	if err != nil || len(short) == 0 {
		return err
	}
	const chosen = " WHERE id IN (SELECT value FROM json_each(?))"
	if tx.Schema.Has("messages_fts_trigram_content") { // the index deletes by its own copy of the text
		return tx.Exec(ctx, "UPDATE messages_fts_trigram_content SET c0 = "+beforeNUL("c0")+chosen, db.JSONList(short))
	}
	names, err := tx.Strings(ctx, "SELECT name FROM pragma_table_info('messages_fts_trigram') ORDER BY cid")
	if err != nil {
		return err
	}
	whole := strings.Join(names, ", ")
	indexed := strings.Replace(whole, "content", beforeNUL("content"), 1)
	if err := tx.Exec(ctx, "INSERT INTO messages_fts_trigram(messages_fts_trigram, rowid, "+whole+
		") SELECT 'delete', id, "+indexed+" FROM messages"+chosen, db.JSONList(short)); err != nil {
		return err
	}
	return tx.Exec(ctx, "INSERT INTO messages_fts_trigram(rowid, "+whole+") SELECT id, "+whole+" FROM messages"+chosen, db.JSONList(short))
}

// indexedUpToNUL returns the messages of sessions that hold a NUL and have no trigrams beyond it.
func indexedUpToNUL(ctx context.Context, tx *db.Tx, ids []string) ([]int64, error) {
	var short []int64
	err := tx.Each(ctx, `SELECT m.id, length(m.content), d.sz FROM messages m JOIN messages_fts_trigram_docsize d ON d.id = m.id
		WHERE m.session_id IN (SELECT value FROM json_each(?)) AND instr(CAST(m.content AS BLOB), x'00')`,
		[]any{db.JSONList(ids)}, func(rows *sql.Rows) error {
			var id, characters int64 // length stops at the NUL
			var sizes []byte
			err := rows.Scan(&id, &characters, &sizes)
			if firstVarint(sizes) <= max(characters-2, 0) {
				short = append(short, id)
			}
			return err
		})
	return short, err
}

// beforeNUL is SQL for the text of a column up to its first NUL.
func beforeNUL(column string) string { return "substr(" + column + ", 1, length(" + column + "))" }

// firstVarint reads a number as SQLite packs it: seven bits to a byte, the highest first.
func firstVarint(data []byte) (n int64) {
	for _, b := range data {
		n = n<<7 | int64(b&0x7f)
		if b < 0x80 {
			break
		}
	}
	return n
}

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
