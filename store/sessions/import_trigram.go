package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"strings"
)

// nulIndex is how the trigram index holds a message that has a NUL, as every picture and sound has.
// Up to version 3.47 SQLite's tokenizer stops at the NUL, and ours reads on. Each corrupts the index
// when it deletes a row that the other indexed, so a row must go in as the agent's SQLite would put it.
type nulIndex string

const (
	indexedWhole nulIndex = "whole" // as a newer SQLite does
	indexedCut   nulIndex = "cut"   // as an older one does
	// indexedShort also cuts the index's own copy of the text, which suits both. Only an inline index has a copy.
	indexedShort nulIndex = "short"
)

func (s *schema) hasTrigrams() bool {
	return s.has("messages_fts_trigram_insert") && s.has("messages_fts_trigram_docsize")
}

func (s *schema) inlineTrigrams() bool { return s.has("messages_fts_trigram_content") }

// nulIndexes returns how each indexed message of a session that has a NUL is indexed, by id.
func (tx *txn) nulIndexes(ctx context.Context, session string) (map[int64]nulIndex, error) {
	if !tx.schema.hasTrigrams() {
		return nil, nil
	}
	copyIsCut := "0"
	if tx.schema.inlineTrigrams() {
		copyIsCut = "EXISTS (SELECT 1 FROM messages_fts_trigram_content c WHERE c.id = m.id AND NOT instr(CAST(c.c0 AS BLOB), x'00'))"
	}
	kinds := map[int64]nulIndex{}
	err := tx.each(ctx, "SELECT m.id, length(m.content), d.sz, "+copyIsCut+` FROM messages m JOIN messages_fts_trigram_docsize d ON d.id = m.id
		WHERE m.session_id = ? AND instr(CAST(m.content AS BLOB), x'00')`, []any{session}, func(rows *sql.Rows) error {
		var id, characters int64 // length stops at the NUL
		var sizes []byte
		var short bool
		err := rows.Scan(&id, &characters, &sizes, &short)
		switch {
		case short:
			kinds[id] = indexedShort
		case firstVarint(sizes) <= max(characters-2, 0):
			kinds[id] = indexedCut
		default:
			kinds[id] = indexedWhole
		}
		return err
	})
	return kinds, err
}

// usualNULIndex returns how the store's latest message with a picture or sound is indexed, or "" if it has none.
func (tx *txn) usualNULIndex(ctx context.Context) (nulIndex, error) {
	if !tx.schema.hasTrigrams() {
		return "", nil
	}
	var id int64
	var session string
	err := tx.row(ctx, `SELECT m.id, m.session_id FROM messages m CROSS JOIN messages_fts_trigram_docsize d ON d.id = m.id
		WHERE m.content >= char(0) AND m.content < char(1) ORDER BY m.id DESC LIMIT 1`, nil, &id, &session)
	if err != nil {
		return "", err
	}
	kinds, err := tx.nulIndexes(ctx, session)
	return kinds[id], err
}

// nulIndexFor chooses how to index a message, given how the export says that it was.
func (im *importer) nulIndexFor(s *schema, recorded nulIndex) nulIndex {
	switch {
	case im.restoring && recorded != "":
		return recorded
	case s.inlineTrigrams() && im.usualIndex != indexedWhole:
		return indexedShort
	default:
		return cmp.Or(im.usualIndex, recorded, indexedWhole)
	}
}

// reindex changes the trigrams of a message that has just been inserted to the given kind.
func (tx *txn) reindex(ctx context.Context, id int64, kind nulIndex) error {
	if kind == indexedWhole || !tx.schema.hasTrigrams() {
		return nil
	}
	if indexed, err := tx.first(ctx, "SELECT id FROM messages_fts_trigram_docsize WHERE id = ?", id); err != nil || indexed == "" {
		return err
	}
	if tx.schema.inlineTrigrams() {
		whole, err := tx.first(ctx, "SELECT c0 FROM messages_fts_trigram_content WHERE id = ?", id)
		if err != nil {
			return err
		}
		start, _, _ := strings.Cut(whole, "\x00")
		if err := tx.exec(ctx, "UPDATE messages_fts_trigram SET content = ? WHERE rowid = ?", start, id); err != nil || kind == indexedShort {
			return err
		}
		return tx.exec(ctx, "UPDATE messages_fts_trigram_content SET c0 = ? WHERE id = ?", whole, id)
	}
	names, err := tx.texts(ctx, "SELECT name FROM pragma_table_info('messages_fts_trigram') ORDER BY cid")
	if err != nil {
		return err
	}
	whole := strings.Join(names, ", ")
	err = tx.exec(ctx, "INSERT INTO messages_fts_trigram(messages_fts_trigram, rowid, "+whole+") SELECT 'delete', id, "+whole+
		" FROM messages WHERE id = ?", id)
	if err != nil {
		return err
	}
	return tx.exec(ctx, "INSERT INTO messages_fts_trigram(rowid, "+whole+") SELECT id, "+
		strings.Replace(whole, "content", beforeNUL("content"), 1)+" FROM messages WHERE id = ?", id)
}
