package chain

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// Since 0.22.5, Hermes's gateway owns terminal, desktop and editor chats. Such a chat is named after its
// first session, the owner. Its later sessions hold that id in chat_id, and a receipt in state_meta lists
// them all. Hermes cannot continue a chat that lacks one of them. cairn only reads these records.
const (
	ReceiptPrefix = "gateway.local_policy.v1:" // and the owner's id
	LocalChatSQL  = "{s.chat_id} GLOB 'local-*'"
)

// HasGateway reports whether the file is from a Hermes whose gateway owns chats.
func HasGateway(s *db.Schema) bool { return s.Has("session_admissions") }

// GatewayChat is a chat that the gateway owns.
type GatewayChat struct {
	Sessions []string // those that are in the store, oldest first
	broken   bool     // its receipt is missing, unreadable, or names a session that is not there
}

// GatewayChats returns the chats that the gateway owns, by the id of the owner.
func GatewayChats(ctx context.Context, tx *db.Tx) (map[string]GatewayChat, error) {
	if !tx.Schema.Has("state_meta") {
		return nil, nil
	}
	chats := map[string]GatewayChat{}
	missing := map[string]string{} // from each session that a receipt names, until it is found, to its owner
	err := tx.Each(ctx, "SELECT key, value FROM state_meta WHERE key GLOB ?", []any{ReceiptPrefix + "*"}, func(rows *sql.Rows) error {
		var key, value db.Text
		err := rows.Scan(&key, &value)
		var receipt struct {
			Lineage []string `json:"lineage"`
			Entry   struct {
				SessionID string `json:"session_id"`
			} `json:"entry"`
		}
		owner := strings.TrimPrefix(string(key), ReceiptPrefix)
		chats[owner] = GatewayChat{broken: json.Unmarshal([]byte(value), &receipt) != nil}
		for _, id := range append(receipt.Lineage, owner, receipt.Entry.SessionID) {
			missing[id] = owner
		}
		delete(missing, "")
		return err
	})
	if err != nil || len(chats) == 0 && !HasGateway(tx.Schema) {
		return nil, err
	}
	query := "SELECT s.id, {s.chat_id}, " + LocalChatSQL + " FROM sessions s ORDER BY s.started_at, s.id"
	err = tx.Each(ctx, query, nil, func(rows *sql.Rows) error {
		var id, chatID db.Text
		var local db.Flag
		err := rows.Scan(&id, &chatID, &local)
		owner, named := missing[string(id)]
		if !named {
			owner = string(chatID)
		}
		if chat, hasReceipt := chats[owner]; hasReceipt || bool(local) {
			chats[owner] = GatewayChat{append(chat.Sessions, string(id)), chat.broken || !hasReceipt}
		}
		delete(missing, string(id))
		return err
	})
	for _, owner := range missing {
		chats[owner] = GatewayChat{chats[owner].Sessions, true}
	}
	return chats, err
}

// BrokenChats returns a session of each chat that Hermes can no longer continue.
func BrokenChats(ctx context.Context, tx *db.Tx) (ids []string, err error) {
	chats, err := GatewayChats(ctx, tx)
	for _, owner := range slices.Sorted(maps.Keys(chats)) {
		if chat := chats[owner]; chat.broken {
			ids = append(ids, append(chat.Sessions, owner)[0])
		}
	}
	return ids, err
}

// Work lists the sessions in which Hermes has recorded work in progress. Leases and locks expire; admissions do not.
type Work struct{ Admitted, Leased, Compressing []string }

// LoadWork returns the work in progress at the time now.
func LoadWork(ctx context.Context, tx *db.Tx, now time.Time) (w Work, err error) {
	load := func(table, column, condition string) (ids []string) {
		if err == nil && tx.Schema.Has(table) {
			ids, err = tx.Strings(ctx, "SELECT "+column+" FROM "+table+" WHERE "+condition, conv.Seconds(now))
		}
		return ids
	}
	const unfinished, unexpired = "status != 'terminal'", "expires_at > ?1"
	w.Admitted = append(load("session_admissions", "target_session_id", unfinished), load("worker_executions", "session_id", unfinished)...)
	w.Leased = load("session_turn_leases", "conversation_id", unexpired)
	w.Compressing = load("compression_locks", "session_id", unexpired)
	return w, err
}
