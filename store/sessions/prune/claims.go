package prune

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"cairn/store/sessions"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/db"
)

// claim is a reason in the store why a session cannot be deleted, or only by Hermes.
type claim struct {
	reason Reason // why the session must stay, or "" if it can be deleted
	table  string // the unknown table that refers to it
	hermes bool   // the gateway has records of it, so only Hermes may delete it
}

// claims holds the claim on each session that has one.
type claims map[string]claim

// needHermes reports whether only Hermes may delete one of the sessions.
func (c claims) needHermes(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return c[id].hermes })
}

// gatewayRecords finds, for each table that a file may have, those of the sessions ?1 that the gateway has a record of.
var gatewayRecords = []struct {
	table, query string
	needsGateway bool // it applies only to a Hermes whose gateway owns chats
}{
	{"session_admissions", "SELECT DISTINCT target_session_id FROM session_admissions WHERE target_session_id" + db.InList, false},
	{"worker_executions", "SELECT DISTINCT session_id FROM worker_executions WHERE session_id" + db.InList, false},
	{"state_meta", `SELECT s.id FROM sessions s WHERE s.id` + db.InList + ` AND EXISTS (SELECT 1 FROM state_meta
		WHERE key IN ('` + chain.ReceiptPrefix + `' || s.id, '` + chain.ReceiptPrefix + `' || {s.chat_id}))`, false},
	{"sessions", "SELECT s.id FROM sessions s WHERE s.id" + db.InList + " AND " + chain.LocalChatSQL, true},
	{"gateway_routing", `SELECT id FROM (SELECT iif(json_valid(entry_json), entry_json ->> 'session_id', NULL) AS id
		FROM gateway_routing) WHERE id` + db.InList, true},
}

// loadClaims returns the claims on the sessions at the time now. The result may include other sessions too.
func loadClaims(ctx context.Context, tx *db.Tx, ids []string, now time.Time) (claims, error) {
	found, err := unknownReferences(ctx, tx, ids)
	if err != nil {
		return nil, err
	}
	work, err := chain.LoadWork(ctx, tx, now)
	if err != nil {
		return nil, err
	}
	// A turn names the first segment, and covers them all.
	inTurn, err := chain.WithContinuations(ctx, tx, slices.Concat(work.Admitted, work.Leased))
	if err != nil {
		return nil, err
	}
	for _, id := range inTurn {
		found[id] = claim{reason: sparedLease}
	}
	for _, id := range work.Compressing {
		found[id] = claim{reason: sparedLock}
	}
	for _, record := range gatewayRecords {
		if !tx.Schema.Has(record.table) || record.needsGateway && !chain.HasGateway(tx.Schema) {
			continue
		}
		held, err := tx.Strings(ctx, record.query, db.JSONList(ids))
		if err != nil {
			return nil, err
		}
		for _, id := range held {
			found[id] = claim{found[id].reason, found[id].table, true}
		}
	}
	return found, nil
}

// addOpen claims each of the sessions that an agent may have open at the time now. The agent's process may not be
// visible, so recent activity in a session that has not ended is enough. The sessions in scripted were recorded by
// cairn, and are exempt from that rule unless a running agent may have them open.
func (c claims) addOpen(ctx context.Context, sdb *sessions.DB, tx *db.Tx, list []sessions.Session, scripted []string, now time.Time) error {
	states, err := sdb.OpenStates(ctx, tx, sessionIDs(list), now)
	for _, s := range list {
		recent := s.EndedAt.IsZero() && now.Sub(s.LastActive.Time) < db.ActiveWindow &&
			(states[s.ID] != sessions.OpenNo || !slices.Contains(scripted, s.ID))
		if c[s.ID].reason == "" && (recent || states[s.ID] == sessions.OpenYes) {
			c[s.ID] = claim{reason: sparedOpen, hermes: c[s.ID].hermes}
		}
	}
	return err
}

// knownTables are the tables of Hermes that name sessions, and whose meaning cairn knows.
var knownTables = []string{
	"sessions", "messages", "session_model_usage", "telegram_dm_topic_bindings", "async_delegations", "gateway_routing",
	"compression_locks", "session_turn_leases", "session_admissions", "worker_executions",
}

// referencesSQL lists the columns of tables other than ?1 that may refer to a session or a message, by a
// foreign key or by their name, with the table and column referred to.
const referencesSQL = `WITH unknown AS MATERIALIZED (
		SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name NOT` + db.InList + `)
	SELECT t.name, k."from", lower(k."table"), coalesce(k."to", 'id') FROM unknown t, pragma_foreign_key_list(t.name) k
		WHERE lower(k."table") IN ('sessions', 'messages')
	UNION SELECT t.name, c.name, 'sessions', 'id' FROM unknown t, pragma_table_info(t.name) c
		WHERE c.name LIKE '%session%' OR c.name LIKE '%conversation%'`

// unknownReferences finds those of the sessions to which, or to whose messages, an unknown table refers.
// Deleting one would lose that table's rows or leave them dangling.
func unknownReferences(ctx context.Context, tx *db.Tx, ids []string) (claims, error) {
	type reference struct{ table, column, parent, key string }
	references, err := db.Collect(ctx, tx, referencesSQL, []any{db.JSONList(knownTables)}, func(rows *sql.Rows) (r reference, err error) {
		err = rows.Scan(&r.table, &r.column, &r.parent, &r.key)
		return r, err
	})
	if err != nil {
		return nil, err
	}
	found := claims{}
	for _, r := range references {
		session := map[string]string{"sessions": "id", "messages": "session_id"}[r.parent]
		held, err := tx.Strings(ctx, fmt.Sprintf(
			"SELECT DISTINCT p.%[1]s FROM %[2]s p WHERE p.%[1]s %[3]s AND p.%[4]s IN (SELECT %[5]s FROM %[6]s)",
			session, r.parent, db.InList, db.QuoteName(r.key), db.QuoteName(r.column), db.QuoteName(r.table)), db.JSONList(ids))
		if err != nil {
			return nil, err
		}
		for _, id := range held {
			found[id] = claim{reason: sparedReferenced, table: r.table}
		}
	}
	return found, nil
}
