package sessions

import (
	"context"
	"database/sql"
	"strings"
)

// realignTrigrams makes the messages of sessions safe to delete.
//
// Up to version 3.47, SQLite's trigram tokenizer stops at a NUL, with which every multimodal message
// begins; ours reads on. Deleting a row that an older SQLite indexed would take out tokens that were
// never put in, and corrupt the index. So the index and the text are first made to agree.
func (tx *txn) realignTrigrams(ctx context.Context, ids []string) error {
	if !tx.schema.has("messages_fts_trigram_delete") || !tx.schema.has("messages_fts_trigram_docsize") {
		return nil
	}
	short, err := tx.indexedUpToNUL(ctx, ids)
	if err != nil || len(short) == 0 {
		return err
	}
	const chosen = " WHERE id IN (SELECT value FROM json_each(?))"
	if tx.schema.has("messages_fts_trigram_content") { // the index deletes by its own copy of the text
		return tx.exec(ctx, "UPDATE messages_fts_trigram_content SET c0 = "+beforeNUL("c0")+chosen, jsonList(short))
	}
	names, err := tx.texts(ctx, "SELECT name FROM pragma_table_info('messages_fts_trigram') ORDER BY cid")
	if err != nil {
		return err
	}
	whole := strings.Join(names, ", ")
	indexed := strings.Replace(whole, "content", beforeNUL("content"), 1)
	if err := tx.exec(ctx, "INSERT INTO messages_fts_trigram(messages_fts_trigram, rowid, "+whole+
		") SELECT 'delete', id, "+indexed+" FROM messages"+chosen, jsonList(short)); err != nil {
		return err
	}
	return tx.exec(ctx, "INSERT INTO messages_fts_trigram(rowid, "+whole+") SELECT id, "+whole+" FROM messages"+chosen, jsonList(short))
}

// indexedUpToNUL returns the messages of sessions that hold a NUL and have no trigrams beyond it.
func (tx *txn) indexedUpToNUL(ctx context.Context, ids []string) ([]int64, error) {
	var short []int64
	err := tx.each(ctx, `SELECT m.id, length(m.content), d.sz FROM messages m JOIN messages_fts_trigram_docsize d ON d.id = m.id
		WHERE m.session_id IN (SELECT value FROM json_each(?)) AND instr(CAST(m.content AS BLOB), x'00')`,
		[]any{jsonList(ids)}, func(rows *sql.Rows) error {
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
