package sessions

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// fencePrefix, with the id of a deleted session, is the key in state_meta by which Hermes's gateway refuses
// it more turns. An import reads it and never writes it.
const fencePrefix = "gateway.retired_session.v1."

func (tx *txn) hasMeta(ctx context.Context, key string) (bool, error) {
	if !tx.schema.has("state_meta") {
		return false, nil
	}
	found, err := tx.first(ctx, "SELECT key FROM state_meta WHERE key = ?", key)
	return found != "", err
}

// usableID returns the id under which a session can be put in the store: its own, unless Hermes has
// retired that. The new id follows from the old, so a second import finds the session again.
func (tx *txn) usableID(ctx context.Context, id string) (string, error) {
	if found, err := tx.first(ctx, "SELECT id FROM sessions WHERE id = ?", id); err != nil || found != "" {
		return id, err
	}
	if fenced, err := tx.hasMeta(ctx, fencePrefix+id); err != nil || !fenced {
		return id, err
	}
	return tx.usableID(ctx, restoredID(id))
}

// restoredID returns the id that takes the place of one that Hermes has retired.
func restoredID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("restored_%x", sum[:6])
}

// linkParent points s at its parent's id in this store, or at none if the parent is not here.
func (im *importer) linkParent(ctx context.Context, tx *txn, s *incoming) error {
	given, ok := s.row["parent_session_id"].(string)
	if !ok || given == s.id {
		return nil
	}
	parent, err := tx.usableID(ctx, given)
	if err != nil {
		return err
	}
	if config, ok := s.row["model_config"].(string); ok { // its markers name the parent too
		s.row["model_config"] = strings.ReplaceAll(config, quoteASCII(given), quoteASCII(parent))
	}
	found, err := tx.first(ctx, "SELECT id FROM sessions WHERE id = ?", parent)
	if s.row["parent_session_id"] = parent; found == "" {
		im.orphans[s.id] = given
		s.row["parent_session_id"] = nil
	}
	return err
}

// relink gives a session back the parent that it lost, if both are in the store.
func (tx *txn) relink(ctx context.Context, child, parent string) (err error) {
	if !tx.schema.sessions["parent_session_id"] {
		return nil
	}
	if child, err = tx.usableID(ctx, child); err != nil {
		return err
	}
	if parent, err = tx.usableID(ctx, parent); err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE sessions SET parent_session_id = ?2
		WHERE id = ?1 AND parent_session_id IS NULL AND EXISTS (SELECT 1 FROM sessions WHERE id = ?2)`, child, parent)
}

// disown turns a local chat whose receipt is not in this store into a plain session. Hermes refuses
// to continue the former, and adopts the latter.
func (im *importer) disown(ctx context.Context, tx *txn, s *incoming, renamed bool) error {
	owner, _ := s.row["chat_id"].(string)
	if !strings.HasPrefix(owner, "local-") && (owner == "" || s.row["source"] != "local") {
		return nil
	}
	if held, err := tx.hasMeta(ctx, receiptPrefix+owner); err != nil || held && !renamed {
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
