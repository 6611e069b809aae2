package doctor

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"cairn/store/sessions"
	"cairn/store/storetest"
)

// withStore returns a doctor whose home has a conversation, after statements have been run on it.
func withStore(t *testing.T, statements string) (Doctor, *sql.DB) {
	t.Helper()
	d := newDoctor(t, files{"SOUL.md": ""})
	writer := sessions.New(d.Home, sessions.DefaultPath(d.Home))
	s, err := writer.Start(t.Context(), sessions.StartOptions{Title: private})
	if err == nil {
		err = writer.Append(
			t.Context(),
			s.ID,
			sessions.Message{Role: "user", Text: "PRIVATE question"},
			sessions.Message{Role: "assistant", Text: "PRIVATE reply"},
		)
	}
	if err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	raw, err := sql.Open("sqlite", d.Home.Path("state.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = raw.Close() })
	if _, err := raw.ExecContext(t.Context(), statements); err != nil {
		t.Fatal(err)
	}
	return d, raw
}

func TestEachStateOfTheStoreIsReported(t *testing.T) {
	const index, secret = "warn sessions.index: The search index is ", "warn secrets.sessions: Session "
	for name, tc := range map[string]struct{ statements, want string }{
		"an escaped line end": {`UPDATE messages SET content = '{"output": "the password is\nc1933ae1 a commit"}'`, ""},
		"sound":               {"SELECT 1", ""},
		// An older SQLite stops at the NUL, and so indexes no trigram of such a message.
		"a picture indexed by an older SQLite": {`UPDATE messages SET content = '' WHERE id = 1;
			DROP TRIGGER messages_fts_trigram_update;
			UPDATE messages SET content = char(0) || 'json:[{"type":"text"}]' WHERE id = 1;
			UPDATE messages_fts_trigram_content SET c0 = (SELECT content FROM messages WHERE id = 1) WHERE id = 1;
			CREATE TRIGGER messages_fts_trigram_update AFTER UPDATE ON messages BEGIN SELECT 1; END`, ""},
		"a lost trigger":         {"DROP TRIGGER messages_fts_delete", index + "missing, marked stale"},
		"a lost trigram trigger": {"DROP TRIGGER messages_fts_trigram_insert", index + "missing, marked stale"},
		"marked stale":           {"INSERT INTO state_meta VALUES ('fts_stale', '1')", index + "missing, marked stale"},
		"a missing row":          {"DELETE FROM messages_fts WHERE rowid = 1", index + "missing 1 message"},
		"a row left behind":      {"INSERT INTO messages_fts(rowid, content) VALUES (9, 'gone')", index + "stale for 1 message"},
		"old words":              {"UPDATE messages_fts SET content = 'other' WHERE rowid = 2", index + "stale for 1 message"},
		"a pending rebuild": {
			"DELETE FROM messages_fts WHERE rowid = 2; INSERT INTO state_meta VALUES ('fts_rebuild_progress', '1'), ('fts_rebuild_high_water', '2')",
			"warn sessions.index: A rebuild of the search index is pending for 1 message",
		},
		"lost pages of the index":    {"DELETE FROM messages_fts_data WHERE id > 10", "fail sessions.index"},
		"lost pages of the trigrams": {"DELETE FROM messages_fts_trigram_data WHERE id > 10", "fail sessions.index"},
		"a lost table of the index":  {"DROP TABLE messages_fts_docsize", "fail sessions.index"},
		"a newer schema":             {"UPDATE schema_version SET version = 99", "warn sessions.schema: state.db has schema version 99"},
		"no version":                 {"DROP TABLE schema_version", "warn sessions.schema: state.db states no"},
		"another program's tables":   {"ALTER TABLE sessions RENAME TO PRIVATE", "fail sessions.store"},
		"a key in a message":         {"UPDATE messages SET content = 'use " + apiKey + "'", secret},
		"a password in a tool call":  {`UPDATE messages SET tool_calls = '[{"arguments":"{\"password\": \"PRIVATE99\"}"}]'`, secret},
	} {
		t.Run(name, func(t *testing.T) {
			d, _ := withStore(t, tc.statements)
			expect(t, d, strings.FieldsFunc(tc.want, func(r rune) bool { return r == '\n' })...)
		})
	}
}

func TestAnOldSecretIsFoundBehindManyMessages(t *testing.T) {
	d, _ := withStore(t, `UPDATE messages SET content = '`+apiKey+`' WHERE id = 1;
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
		INSERT INTO messages(session_id, role, content, timestamp) SELECT (SELECT id FROM sessions), 'user', 'later', i FROM n`)
	expect(t, d, "warn secrets.sessions")
}

func TestTheStoreIsCheckedWhileTheAgentHoldsItsWriteLock(t *testing.T) {
	d, raw := withStore(t, "SELECT 1")
	tx, err := raw.BeginTx(t.Context(), nil)
	if err == nil {
		defer func() { _ = tx.Rollback() }()
		_, err = tx.ExecContext(t.Context(), "DELETE FROM messages")
	}
	if err != nil {
		t.Fatal(err)
	}
	expect(t, d)
}

func TestATruncatedStoreIsOneFailure(t *testing.T) {
	d, raw := withStore(t, "SELECT 1")
	if raw.Close() != nil || os.Truncate(d.Home.Path("state.db"), 20000) != nil {
		t.Fatal("state.db was not cut short")
	}
	expect(t, d, "fail sessions.store")
}

func TestHermesOwnStoresRaiseNoFalseAlarm(t *testing.T) {
	for fixture, want := range map[string][]string{
		"schema-06/state.db": nil, "schema-13/state.db": nil, "schema-21/state.db": nil, "schema-latest/state.db": nil,
		"schema-latest/variants/cjk-tokenizer.db":   nil,
		"schema-latest/variants/fts-stale.db":       {"warn sessions.index"},
		"schema-latest/variants/rebuild-pending.db": {"warn sessions.index: A rebuild of the search index is pending for 210"},
	} {
		d := newDoctor(t, files{"SOUL.md": ""})
		storetest.CopyFixture(t, "hermes-sessions/"+fixture, d.Home.Path("state.db"))
		expect(t, d, want...)
	}
}
