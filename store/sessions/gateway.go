package sessions

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Since 0.22.5, Hermes's gateway owns terminal, desktop and editor chats. Such a chat is named after its
// first session, the owner. Its later sessions hold that id in chat_id, and a receipt in state_meta lists
// them all. Hermes cannot continue a chat that lacks one of them. cairn only reads these records.
const (
	receiptPrefix = "gateway.local_policy.v1:" // and the owner's id
	localChat     = "{s.chat_id} GLOB 'local-*'"
)

// hasLedger reports whether the file is from a Hermes whose gateway owns chats.
func (s *schema) hasLedger() bool { return s.has("session_admissions") }

// gatewayChat is a chat that the gateway owns.
type gatewayChat struct {
	sessions []string // those that are in the store, oldest first
	broken   bool     // its receipt is missing, unreadable, or names a session that is not there
}

// gatewayChats returns the chats that the gateway owns, by the id of the owner.
func (tx *txn) gatewayChats(ctx context.Context) (map[string]gatewayChat, error) {
	if !tx.schema.has("state_meta") {
		return nil, nil
	}
	chats := map[string]gatewayChat{}
	missing := map[string]string{} // from each session that a receipt names, until it is found, to its owner
	err := tx.each(ctx, "SELECT key, value FROM state_meta WHERE key GLOB ?", []any{receiptPrefix + "*"}, func(rows *sql.Rows) error {
		var key, value text
		err := rows.Scan(&key, &value)
		var receipt struct {
			Lineage []string `json:"lineage"`
			Entry   struct {
				SessionID string `json:"session_id"`
			} `json:"entry"`
		}
		owner := strings.TrimPrefix(string(key), receiptPrefix)
		chats[owner] = gatewayChat{broken: json.Unmarshal([]byte(value), &receipt) != nil}
		for _, id := range append(receipt.Lineage, owner, receipt.Entry.SessionID) {
			missing[id] = owner
		}
		delete(missing, "")
		return err
	})
	if err != nil || len(chats) == 0 && !tx.schema.hasLedger() {
		return nil, err
	}
	err = tx.each(ctx, "SELECT s.id, {s.chat_id}, "+localChat+" FROM sessions s ORDER BY s.started_at, s.id", nil, func(rows *sql.Rows) error {
		var id, chatID text
		var local flag
		err := rows.Scan(&id, &chatID, &local)
		owner, named := missing[string(id)]
		if !named {
			owner = string(chatID)
		}
		if chat, hasReceipt := chats[owner]; hasReceipt || bool(local) {
			chats[owner] = gatewayChat{append(chat.sessions, string(id)), chat.broken || !hasReceipt}
		}
		delete(missing, string(id))
		return err
	})
	for _, owner := range missing {
		chats[owner] = gatewayChat{chats[owner].sessions, true}
	}
	return chats, err
}

// brokenChats returns a session of each chat that Hermes can no longer continue.
func (tx *txn) brokenChats(ctx context.Context) (ids []string, err error) {
	chats, err := tx.gatewayChats(ctx)
	for _, owner := range slices.Sorted(maps.Keys(chats)) {
		if chat := chats[owner]; chat.broken {
			ids = append(ids, append(chat.sessions, owner)[0])
		}
	}
	return ids, err
}
