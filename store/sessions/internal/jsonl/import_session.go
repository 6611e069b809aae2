package jsonl

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/textfmt"
)

// UnfinishedKey is the prefix of the key in state_meta that marks a session as only partly imported.
const UnfinishedKey = "cairn_import:"

// add stores as much of s as fits in one transaction, and reports whether s is now complete.
func (im *Importer) add(ctx context.Context, tx *db.Tx, s *Session) (whole bool, err error) {
	if im.queue.sessions[s.id] { // the file holds s twice, and the first copy must be counted
		if err := im.flush(ctx, tx); err != nil {
			return false, err
		}
	}
	id, err := usableID(ctx, tx, s.id)
	if err != nil {
		return false, err
	}
	unfinished, err := tx.HasMeta(ctx, UnfinishedKey+id)
	if err != nil {
		return false, err
	}
	stored := -1
	err = tx.Row(ctx, "SELECT (SELECT count(*) FROM messages WHERE session_id = s.id) FROM sessions s WHERE s.id = ?", []any{id}, &stored)
	if err != nil {
		return false, err
	}
	rest := s.messages
	if !tx.Schema.Messages["active"] {
		rest = slices.DeleteFunc(slices.Clone(rest), func(m message) bool { return m.inactive })
	}
	switch {
	case stored < 0:
		if err := im.addSession(ctx, tx, s, id, len(s.messages)-len(rest)); err != nil {
			return false, err
		}
	case unfinished:
		rest = rest[min(stored, len(rest)):]
	default:
		if im.Result.Skipped++; stored < len(rest) {
			im.Warnf("session %s is already here and was left alone, though the file has %d more of its messages", id, len(rest)-stored)
		}
		return true, nil
	}
	var now []row
	for size := 0; len(now) < len(rest) && (size <= 2*batchBytes || !tx.Schema.Has("state_meta")); {
		r := s.messageRow(rest[len(now)])
		now, size = append(now, r), size+rowSize(r)
	}
	if err := im.enqueue(ctx, tx, s, id, now); err != nil {
		return false, err
	}
	im.Result.Messages += len(now)
	if len(now) < len(rest) {
		return false, tx.Exec(ctx, "INSERT OR IGNORE INTO state_meta (key, value) VALUES (?, '1')", UnfinishedKey+id)
	}
	if im.Result.Sessions++; unfinished {
		err = tx.Exec(ctx, "DELETE FROM state_meta WHERE key = ?", UnfinishedKey+id)
	}
	return true, err
}

// addSession stores all of s but its messages under id, and reports what this store cannot keep of it.
func (im *Importer) addSession(ctx context.Context, tx *db.Tx, s *Session, id string, leftOut int) error {
	if s.row["id"] = id; id != s.id {
		im.Result.Renamed[s.id] = id
		im.Warnf("Hermes has retired the id %s, so that session is now %s", s.id, id)
	}
	if err := im.linkParent(ctx, tx, s); err != nil {
		return err
	}
	if err := im.detachFromGateway(ctx, tx, s, id != s.id); err != nil {
		return err
	}
	if err := im.makeTitleUnique(ctx, tx, s); err != nil {
		return err
	}
	if err := sharePrompts(ctx, tx, s); err != nil {
		return err
	}
	if asFloat(s.row["pinned"]) != 0 && !tx.Schema.Sessions["pinned"] {
		im.Warnf("session %s was pinned, but this store's Hermes has no pins, so a prune will not spare it", id)
		delete(s.row, "pinned")
		im.Partial = true
	}
	if leftOut > 0 {
		im.countDropped(leftOut, "compacted and undone messages were left out, as this store is too old to mark them")
	}
	if s.meta.Masked > 0 {
		im.lost["secrets were masked in the export, and stay masked"] += s.meta.Masked
	}
	for what, n := range s.lost {
		im.lost[what] += n
	}
	if im.Restoring {
		if err := restoreTranscripts(im.sdb, s); err != nil {
			return err
		}
	}
	if err := im.insert(ctx, tx, "sessions", s.row); err != nil {
		return err
	}
	for _, child := range s.meta.Children {
		if delete(im.orphans, child); child != s.id {
			if err := Relink(ctx, tx, child, id); err != nil {
				return err
			}
		}
	}
	return im.addOwned(ctx, tx, s, id)
}

// addOwned stores the rows that s has in other tables. It writes only to tables whose rows belong to a
// session, whatever the file names.
func (im *Importer) addOwned(ctx context.Context, tx *db.Tx, s *Session, id string) error {
	for _, table := range slices.Sorted(maps.Keys(s.tables)) {
		column, ok := im.tables.owned[table]
		if !ok {
			im.countDropped(len(s.tables[table]), "rows of %q were left out, as this store has no such table", table)
			continue
		}
		for _, r := range s.tables[table] {
			r[column] = id
			if err := im.insert(ctx, tx, table, r); db.Code(err) == sqlite3.SQLITE_CONSTRAINT {
				im.countDropped(1, "rows of %q were left out, as they clash with others or do not fit the table", table)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// sharePrompts puts the prompts of s back in system_prompts. Where it cannot, the session keeps its
// prompt in its own row, which Hermes reads just as well.
func sharePrompts(ctx context.Context, tx *db.Tx, s *Session) error {
	hash, _ := s.row["system_prompt_hash"].(string)
	delete(s.row, "system_prompt_hash")
	if !tx.Schema.Has("system_prompts") || !tx.Schema.Sessions["system_prompt_hash"] {
		return nil
	}
	const insert = "INSERT OR IGNORE INTO system_prompts (hash, prompt) VALUES (?, ?)"
	for hash, text := range s.meta.Prompts {
		if err := tx.Exec(ctx, insert, hash, text); err != nil {
			return err
		}
	}
	prompt, ok := s.row["system_prompt"].(string)
	if !ok || hash == "" || s.meta.Shared == nil {
		return nil
	}
	if err := tx.Exec(ctx, insert, hash, prompt); err != nil {
		return err
	}
	var held sql.NullString
	if err := tx.Row(ctx, "SELECT prompt FROM system_prompts WHERE hash = ?", []any{hash}, &held); err != nil {
		return err
	}
	if own, err := s.meta.Shared.value(); err == nil && held.String == prompt {
		s.row["system_prompt"], s.row["system_prompt_hash"] = own, hash
	}
	return nil
}

// makeTitleUnique changes the title of s if another session has it. It avoids the suffix " #2", with which resuming by
// the other's title would open s.
func (im *Importer) makeTitleUnique(ctx context.Context, tx *db.Tx, s *Session) error {
	if s.row["title"] == nil || !tx.Schema.Sessions["title"] {
		return nil
	}
	const query = "SELECT id FROM sessions WHERE title = ?"
	holder, err := tx.First(ctx, query, s.row["title"])
	if err != nil || holder == "" {
		return err
	}
	wanted, word := fmt.Sprint(s.row["title"]), "imported"
	if im.Restoring {
		word = "restored"
	}
	for n, suffix := 2, " ("+word+")"; ; n, suffix = n+1, fmt.Sprintf(" (%s %d)", word, n) {
		title := textfmt.Head(strings.ReplaceAll(wanted, " #", " no. "), conv.MaxTitle-len(suffix))
		if taken, err := tx.First(ctx, query, title+suffix); err != nil {
			return err
		} else if taken == "" {
			s.row["title"] = title + suffix
			im.Warnf("the title %q belongs to session %s; session %s is now %q", wanted, holder, s.row["id"], title+suffix)
			return nil
		}
	}
}

// retiredPrefix, followed by the id of a deleted session, is the key in state_meta with which Hermes's gateway blocks
// further turns on that id. An import only reads it.
const retiredPrefix = "gateway.retired_session.v1."

// usableID returns the id under which a session can be put in the store: its own, unless Hermes has
// retired that. The new id follows from the old, so a second import finds the session again.
func usableID(ctx context.Context, tx *db.Tx, id string) (string, error) {
	if found, err := tx.First(ctx, "SELECT id FROM sessions WHERE id = ?", id); err != nil || found != "" {
		return id, err
	}
	if retired, err := tx.HasMeta(ctx, retiredPrefix+id); err != nil || !retired {
		return id, err
	}
	return usableID(ctx, tx, RestoredID(id))
}

// RestoredID returns the id that takes the place of one that Hermes has retired.
func RestoredID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("restored_%x", sum[:6])
}

// linkParent points s at its parent's id in this store, or at none if the parent is not here.
func (im *Importer) linkParent(ctx context.Context, tx *db.Tx, s *Session) error {
	given, ok := s.row["parent_session_id"].(string)
	if !ok || given == s.id {
		return nil
	}
	parent, err := usableID(ctx, tx, given)
	if err != nil {
		return err
	}
	if config, ok := s.row["model_config"].(string); ok { // its markers name the parent too
		s.row["model_config"] = strings.ReplaceAll(config, conv.QuoteASCII(given), conv.QuoteASCII(parent))
	}
	found, err := tx.First(ctx, "SELECT id FROM sessions WHERE id = ?", parent)
	if s.row["parent_session_id"] = parent; found == "" {
		im.orphans[s.id] = given
		s.row["parent_session_id"] = nil
	}
	return err
}

// Relink gives a session back the parent that it lost, if both are in the store.
func Relink(ctx context.Context, tx *db.Tx, child, parent string) (err error) {
	if !tx.Schema.Sessions["parent_session_id"] {
		return nil
	}
	if child, err = usableID(ctx, tx, child); err != nil {
		return err
	}
	if parent, err = usableID(ctx, tx, parent); err != nil {
		return err
	}
	return tx.Exec(ctx, `UPDATE sessions SET parent_session_id = ?2
		WHERE id = ?1 AND parent_session_id IS NULL AND EXISTS (SELECT 1 FROM sessions WHERE id = ?2)`, child, parent)
}

// detachFromGateway turns a local chat whose receipt is not in this store into a plain session. Hermes refuses
// to continue the former, and adopts the latter.
func (im *Importer) detachFromGateway(ctx context.Context, tx *db.Tx, s *Session, renamed bool) error {
	owner, _ := s.row["chat_id"].(string)
	if !strings.HasPrefix(owner, "local-") && (owner == "" || s.row["source"] != "local") {
		return nil
	}
	if held, err := tx.HasMeta(ctx, chain.ReceiptPrefix+owner); err != nil || held && !renamed {
		return err
	}
	for _, name := range []string{"session_key", "chat_id", "origin_json", "user_id", "profile_name"} {
		delete(s.row, name)
	}
	if s.row["source"] == "local" {
		if s.row["source"] = s.row["created_source"]; slices.Contains([]any{nil, "", "unknown", "local"}, s.row["source"]) {
			s.row["source"] = "cli"
		}
	}
	im.lost["sessions of a gateway's local chats became plain sessions, so that Hermes can continue them"]++
	return nil
}
