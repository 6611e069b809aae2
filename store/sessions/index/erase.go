package index

import (
	"context"
	"database/sql"
	"encoding/json"

	"cairn/store/transcript"
)

// erasure is what remains to be done before the files hold no trace of the deleted messages. It is stored, so that
// a later Sync finishes the job if this one is stopped.
type erasure int

const (
	erased      erasure = iota
	truncateLog         // the file was rewritten, but the write-ahead log has older pages
	rewriteFile         // the full-text tables only mark them as deleted
)

// doomed ends a query for the messages of a session after one.
const doomed = " FROM stored_messages WHERE session = ?1 AND +id > ?2"

// unstampForks has a session's forks, and theirs, parsed again. Some agents read a fork's first turns from the source's file.
const unstampForks = `WITH RECURSIVE family (id) AS (
		SELECT id FROM sessions WHERE n = ? UNION SELECT s.id FROM family f JOIN sessions s ON s.fork_of = f.id
	) UPDATE sessions SET stamp = '' WHERE id IN family`

// removeSessions removes whole conversations.
func (w *writer) removeSessions(ctx context.Context, sessions []int64) error {
	if err := w.startErasing(ctx); err != nil {
		return err
	}
	for _, n := range sessions {
		if err := w.deleteMessages(ctx, n, 0); err != nil {
			return err
		}
		if err := w.run(ctx, []any{n}, unstampForks, "DELETE FROM sessions WHERE n = ?"); err != nil {
			return err
		}
	}
	return nil
}

// removeMessages removes the messages of a session that follow the one with the id after. If their words all come
// back, as those of a reply that has grown do, nothing is left to erase.
func (w *writer) removeMessages(ctx context.Context, session, after int64, comeBack bool) error {
	var count int
	if err := w.QueryRowContext(ctx, "SELECT count(*)"+doomed, session, after).Scan(&count); err != nil || count == 0 {
		return err
	}
	if !comeBack {
		if err := w.startErasing(ctx); err != nil {
			return err
		}
	}
	return w.deleteMessages(ctx, session, after)
}

// startErasing records that the file must be rewritten. Erasing in place would leave the copies that SQLite
// made when it moved rows between pages.
func (w *writer) startErasing(ctx context.Context) error {
	w.erase = rewriteFile
	return w.run(ctx, []any{int64(w.erase)}, "UPDATE state SET erase = ?")
}

// deleteMessages deletes the messages of a session after one, and all that refers to them. Their copies become hits.
func (w *writer) deleteMessages(ctx context.Context, session, after int64) error {
	if err := w.flush(ctx); err != nil { // an entry cannot be deleted before it is added
		return err
	}
	ids, err := column[int64](ctx, w, "SELECT id"+doomed+" ORDER BY +id", session, after)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := w.deleteEntry(ctx, id); err != nil {
			return err
		}
	}
	if err := w.cutBlocks(ctx, session, after); err != nil {
		return err
	}
	shared, err := w.sharedKeys(ctx, session)
	if err != nil {
		return err
	}
	err = w.run(ctx, []any{session, after},
		"DELETE FROM stored_skill_uses WHERE message IN (SELECT id"+doomed+")",
		"DELETE FROM stored_edits WHERE session = ?1 AND message > ?2",
		"UPDATE stored_edits SET result = NULL, before = NULL WHERE session = ?1 AND result > ?2",
		"DELETE FROM stored_details WHERE session = ?1 AND (through > ?2 OR ?2 = 0)",
		"DELETE"+doomed)
	if err != nil {
		return err
	}
	return w.chooseOriginals(ctx, shared)
}

// cutBlocks takes the texts of a session's messages after one out of their blocks, in which they are the last.
func (w *writer) cutBlocks(ctx context.Context, session, after int64) error {
	type cut struct {
		keep  int
		frame []byte
	}
	cuts := map[int64]cut{}
	err := each(ctx, w, `SELECT block, keep, iif(keep, (SELECT frame FROM blocks WHERE id = block), NULL)
		FROM (SELECT block, min(start) AS keep`+doomed+` GROUP BY block)`, []any{session, after}, func(rows *sql.Rows) error {
		var id int64
		var c cut
		err := rows.Scan(&id, &c.keep, &c.frame)
		cuts[id] = c
		return err
	})
	if err != nil {
		return err
	}
	for id, c := range cuts {
		text, err := decompress(c.frame)
		switch {
		case err != nil || c.keep < 0 || c.keep > len(text):
			return errUnpack
		case c.keep == 0:
			_, err = w.exec(ctx, "DELETE FROM blocks WHERE id = ?", id)
		default:
			_, err = w.exec(ctx, "UPDATE blocks SET frame = ? WHERE id = ?", compress(text[:c.keep]), id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteEntry takes a message out of its full-text table, which keeps no text and so must be given the words again.
func (w *writer) deleteEntry(ctx context.Context, id int64) error {
	var role transcript.Role
	var text, list sql.NullString
	err := w.QueryRowContext(ctx, "SELECT role, content, tool_calls FROM messages WHERE id = ?", id).
		Scan(&role, &text, &list)
	if err != nil {
		return err
	}
	var calls []storedCall
	if list.Valid && json.Unmarshal([]byte(list.String), &calls) != nil {
		return errUnpack
	}
	if words := searchedText(role, text.String, calls); words != nil {
		_, err = w.exec(ctx, tableOf(role).delete, append([]any{id}, words...)...)
	}
	return err
}

// finishErasing removes the traces of what was deleted, and empties the write-ahead log. If a reader prevents that,
// and the log has deleted words, the next Sync tries again.
func (w *writer) finishErasing(ctx context.Context) error {
	if w.erase == rewriteFile {
		_, err := w.ExecContext(ctx, `INSERT INTO messages_fts (messages_fts) VALUES ('optimize');
			INSERT INTO output_fts (output_fts) VALUES ('optimize'); VACUUM; UPDATE state SET erase = ?`, int64(truncateLog))
		if err != nil {
			return err
		}
	}
	if _, err := w.ExecContext(ctx, "PRAGMA busy_timeout = 200"); err != nil {
		return err
	}
	var busy bool
	if err := w.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int)); err != nil {
		return err
	}
	if busy || w.erase == erased {
		return nil
	}
	return w.run(ctx, []any{int64(erased)}, "UPDATE state SET erase = ?")
}
