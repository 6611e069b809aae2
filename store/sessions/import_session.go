package sessions

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// unfinishedKey, with a session's id, marks in state_meta a session that lacks some of its messages.
const unfinishedKey = "cairn_import:"

// add stores as much of s as suits one transaction, and reports whether that was the rest of it.
func (im *importer) add(ctx context.Context, tx *txn, s *incoming) (whole bool, err error) {
	if im.queue.sessions[s.id] { // the file holds s twice, and the first copy must be counted
		if err := im.flush(ctx, tx); err != nil {
			return false, err
		}
	}
	id, err := tx.usableID(ctx, s.id)
	if err != nil {
		return false, err
	}
	unfinished, err := tx.hasMeta(ctx, unfinishedKey+id)
	if err != nil {
		return false, err
	}
	stored := -1
	err = tx.row(ctx, "SELECT (SELECT count(*) FROM messages WHERE session_id = s.id) FROM sessions s WHERE s.id = ?", []any{id}, &stored)
	if err != nil {
		return false, err
	}
	rest := s.messages
	if !tx.schema.messages["active"] {
		rest = slices.DeleteFunc(slices.Clone(rest), func(m row) bool { return m["active"] == int64(0) })
	}
	switch {
	case stored < 0:
		if err := im.addSession(ctx, tx, s, id, len(s.messages)-len(rest)); err != nil {
			return false, err
		}
	case unfinished:
		rest = rest[min(stored, len(rest)):]
	default:
		if im.done.Skipped++; stored < len(rest) {
			im.warnf("session %s is already here and was left alone, though the file has %d more of its messages", id, len(rest)-stored)
		}
		return true, nil
	}
	now := rest
	if tx.schema.has("state_meta") {
		now = rest[:rowsWithin(rest, 2*batchBytes)]
	}
	if err := im.enqueue(ctx, tx, s, id, now); err != nil {
		return false, err
	}
	im.done.Messages += len(now)
	if len(now) < len(rest) {
		return false, tx.exec(ctx, "INSERT OR IGNORE INTO state_meta (key, value) VALUES (?, '1')", unfinishedKey+id)
	}
	if im.done.Sessions++; unfinished {
		err = tx.exec(ctx, "DELETE FROM state_meta WHERE key = ?", unfinishedKey+id)
	}
	return true, err
}

// rowsWithin returns how many of the first rows it takes to reach about size bytes.
func rowsWithin(rows []row, size int) int {
	for i, r := range rows {
		if size -= rowSize(r); size < 0 {
			return i + 1
		}
	}
	return len(rows)
}

// addSession stores all of s but its messages under id, and reports what this store cannot keep of it.
func (im *importer) addSession(ctx context.Context, tx *txn, s *incoming, id string, leftOut int) error {
	if s.row["id"] = id; id != s.id {
		im.done.Renamed[s.id] = id
		im.warnf("Hermes has retired the id %s, so that session is now %s", s.id, id)
	}
	if err := im.linkParent(ctx, tx, s); err != nil {
		return err
	}
	if err := im.disown(ctx, tx, s, id != s.id); err != nil {
		return err
	}
	if err := im.fitTitle(ctx, tx, s); err != nil {
		return err
	}
	if err := tx.sharePrompts(ctx, s); err != nil {
		return err
	}
	if asFloat(s.row["pinned"]) != 0 && !tx.schema.sessions["pinned"] {
		im.warnf("session %s was pinned, but this store's Hermes has no pins, so a prune will not spare it", id)
		delete(s.row, "pinned")
		im.partial = true
	}
	if leftOut > 0 {
		im.leaveOut(leftOut, "compacted and undone messages were left out, as this store is too old to mark them")
	}
	if s.notes.Masked > 0 {
		im.lost["secrets were masked in the export, and stay masked"] += s.notes.Masked
	}
	for what, n := range s.lost {
		im.lost[what] += n
	}
	if im.restoring {
		if err := im.db.restoreTranscripts(s); err != nil {
			return err
		}
	}
	if err := im.insert(ctx, tx, "sessions", s.row); err != nil {
		return err
	}
	for _, child := range s.notes.Children {
		if delete(im.orphans, child); child != s.id {
			if err := tx.relink(ctx, child, id); err != nil {
				return err
			}
		}
	}
	return im.addOwned(ctx, tx, s, id)
}

// addOwned stores the rows that s has in other tables. It writes only to tables whose rows belong to a
// session, whatever the file names.
func (im *importer) addOwned(ctx context.Context, tx *txn, s *incoming, id string) error {
	for _, table := range slices.Sorted(maps.Keys(s.tables)) {
		column, ok := im.tables.owned[table]
		if !ok {
			im.leaveOut(len(s.tables[table]), "rows of %q were left out, as this store has no such table", table)
			continue
		}
		for _, r := range s.tables[table] {
			r[column] = id
			if err := im.insert(ctx, tx, table, r); violatesConstraint(err) {
				im.leaveOut(1, "rows of %q were left out, as they clash with others or do not fit the table", table)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// sharePrompts puts the prompts of s back in system_prompts. Where it cannot, the session keeps its
// prompt in its own row, which Hermes reads just as well.
func (tx *txn) sharePrompts(ctx context.Context, s *incoming) error {
	hash, _ := s.row["system_prompt_hash"].(string)
	delete(s.row, "system_prompt_hash")
	if !tx.schema.has("system_prompts") || !tx.schema.sessions["system_prompt_hash"] {
		return nil
	}
	const insert = "INSERT OR IGNORE INTO system_prompts (hash, prompt) VALUES (?, ?)"
	for hash, text := range s.notes.Prompts {
		if err := tx.exec(ctx, insert, hash, text); err != nil {
			return err
		}
	}
	prompt, ok := s.row["system_prompt"].(string)
	if !ok || hash == "" || s.notes.Shared == nil {
		return nil
	}
	if err := tx.exec(ctx, insert, hash, prompt); err != nil {
		return err
	}
	var held sql.NullString
	if err := tx.row(ctx, "SELECT prompt FROM system_prompts WHERE hash = ?", []any{hash}, &held); err != nil {
		return err
	}
	if own, err := s.notes.Shared.value(); err == nil && held.String == prompt {
		s.row["system_prompt"], s.row["system_prompt_hash"] = own, hash
	}
	return nil
}

// fitTitle changes the title of s if another session has it. It avoids " #2", which would make s the
// session that the other's title resumes.
func (im *importer) fitTitle(ctx context.Context, tx *txn, s *incoming) error {
	if s.row["title"] == nil || !tx.schema.sessions["title"] {
		return nil
	}
	const query = "SELECT id FROM sessions WHERE title = ?"
	holder, err := tx.first(ctx, query, s.row["title"])
	if err != nil || holder == "" {
		return err
	}
	wanted, word := fmt.Sprint(s.row["title"]), "imported"
	if im.restoring {
		word = "restored"
	}
	for n, suffix := 2, " ("+word+")"; ; n, suffix = n+1, fmt.Sprintf(" (%s %d)", word, n) {
		title, _ := cut(strings.ReplaceAll(wanted, " #", " no. "), maxTitle-len(suffix))
		if taken, err := tx.first(ctx, query, title+suffix); err != nil {
			return err
		} else if taken == "" {
			s.row["title"] = title + suffix
			im.warnf("the title %q belongs to session %s; session %s is now %q", wanted, holder, s.row["id"], title+suffix)
			return nil
		}
	}
}
