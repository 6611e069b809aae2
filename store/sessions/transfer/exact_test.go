package transfer_test

import (
	"fmt"
	"math"
	rand "math/rand/v2"
	"strings"
	"testing"

	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/trash"
	"cairn/store/storetest"
)

// awkward holds values that JSON, the driver or an index could change.
var awkward = []any{
	nil, "", " ", "plain words", "café 日本語 🙂", "a\x00b", "\xff\xfe broken", "\x1b[31m\u009b\u2028\r\n", "null",
	"12", "2025-03-05T09:00:00Z",
	"\x00json:" + `[{"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0K"}}]`, "\x00json:" + `"text"`,
	"\x00json:" + `[{"text":"é"}]`, "\x00json:{cut", `[{"name": "t", "arguments": "\u00e9"}]`, "[\n 1 ]", ` {"a":1} `, `"quoted"`,
	int64(0), int64(7), int64(math.MaxInt64), 2.0, 0.1, 1741165200123.0, 1e300, math.Inf(1),
	[]byte{},
	[]byte{0, 1, 255},
}

// addLaterSchema gives a store the tables, and some columns and triggers, of the latest Hermes.
func addLaterSchema(b *dbtest.Store) {
	b.Exec(`ALTER TABLE sessions ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
		ALTER TABLE sessions ADD COLUMN system_prompt_hash TEXT;
		ALTER TABLE sessions ADD COLUMN not_yet_invented TIMESTAMP;
		ALTER TABLE messages ADD COLUMN display_kind TEXT;
		ALTER TABLE messages ADD COLUMN display_identity BLOB;
		ALTER TABLE messages ADD COLUMN message_uid TEXT;
		CREATE TABLE system_prompts (hash TEXT PRIMARY KEY, prompt TEXT NOT NULL);
		INSERT INTO system_prompts VALUES ('h1', 'You are helpful.');
		UPDATE sessions SET system_prompt_hash = 'h1', pinned = 1 WHERE rowid % 2 = 1;
		CREATE TABLE session_model_usage (session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE, model TEXT NOT NULL,
			billing_provider DEFAULT '', billing_base_url DEFAULT '', billing_mode DEFAULT '', task DEFAULT 'chat', api_call_count DEFAULT 1,
			input_tokens DEFAULT 2, output_tokens DEFAULT 3, cache_read_tokens DEFAULT 4, cache_write_tokens DEFAULT 5,
			reasoning_tokens DEFAULT 6, estimated_cost_usd DEFAULT 0.5, actual_cost_usd DEFAULT 1.0,
			cost_status, cost_source, first_seen, last_seen REAL);
		INSERT INTO session_model_usage (session_id, model, last_seen) SELECT id, 'small', started_at FROM sessions`)
}

// scramble adds a random family of sessions to the store, and puts awkward values in their columns.
func scramble(b *dbtest.Store, r *rand.Rand, later bool) (ids []string) {
	for i := range 6 {
		o := sessions.StartOptions{ID: fmt.Sprint("s", i), Title: fmt.Sprint("title ", i)}
		if i > 0 && r.IntN(3) > 0 {
			o.Parent, o.Relation = ids[r.IntN(i)], []sessions.Relation{sessions.Continuation, sessions.Branch, sessions.Delegate}[r.IntN(3)]
		}
		b.MustStart(o, []string{"one", "two", "three", "four"}[:r.IntN(5)]...)
		b.MustEnd(o.ID, []string{sessions.Compressed, "cli_close"}[r.IntN(2)])
		ids = append(ids, o.ID)
	}
	if later {
		addLaterSchema(b)
	}
	b.Exec("BEGIN")
	for table, names := range map[string]string{
		"sessions": "model system_prompt cwd input_tokens actual_cost_usd not_yet_invented",
		"messages": "content tool_calls reasoning token_count timestamp display_kind display_identity message_uid",
	} {
		for name := range strings.FieldsSeq(names) {
			if len(dbtest.Column(b.TB, b.Agent, "SELECT name FROM pragma_table_info('"+table+"') WHERE name = '"+name+"'")) == 0 {
				continue
			}
			for _, row := range dbtest.Column(b.TB, b.Agent, "SELECT id FROM "+table+" ORDER BY rowid") {
				b.Exec("UPDATE OR IGNORE "+table+" SET "+name+" = ? WHERE id = ?", awkward[r.IntN(len(awkward))], row)
			}
		}
	}
	b.Exec("UPDATE messages SET active = 0, compacted = id % 2 WHERE id % 5 = ?", r.IntN(5))
	b.Exec("UPDATE sessions SET title = ' odd\u200b  title ' WHERE id = 's1'")
	if later { // the latest Hermes gives each new message a uid, and does not index it again for that
		b.Exec(`DROP TRIGGER messages_fts_update; DROP TRIGGER messages_fts_trigram_update;
			CREATE TRIGGER messages_message_uid_insert AFTER INSERT ON messages WHEN new.message_uid IS NULL
			BEGIN UPDATE messages SET message_uid = hex(randomblob(16)) WHERE id = new.id; END`)
	}
	b.Exec("COMMIT")
	return ids
}

// checkIntegrity checks the store on a new connection, since the check trusts what an old one remembers of the indexes.
func checkIntegrity(b *dbtest.Store) []string {
	b.TB.Helper()
	b.Agent.SetMaxIdleConns(0)
	b.Agent.SetMaxIdleConns(1)
	return dbtest.Column(b.TB, b.Agent, "PRAGMA integrity_check")
}

// checkRoundTrips exports the store into an empty home, and then deletes and restores the sessions in a random order.
func checkRoundTrips(t *testing.T, b *dbtest.Store, r *rand.Rand, ids []string) {
	t.Helper()
	want, empty := b.Dump(), dbtest.New(t)
	dbtest.Equal(t, "warnings", empty.MustImport(b.MustExport(exact)).Warnings, nil)
	dbtest.Equal(t, "imported into an empty home", empty.Dump(), want)
	dbtest.Equal(t, "its export", exportedObjects(t, empty.MustExport(exact)), exportedObjects(t, b.MustExport(exact)))
	dbtest.Equal(t, "its integrity", checkIntegrity(empty), []string{"ok"})

	integrity, gone := checkIntegrity(b), map[string]bool{}
	var deleted []string
	for _, i := range r.Perm(len(ids)) {
		if !gone[ids[i]] {
			for _, id := range b.MoveToTrash(ids[i]) {
				gone[id] = true
			}
			deleted = append(deleted, ids[i])
		}
	}
	dbtest.Equal(t, "sessions left", dbtest.Column(t, b.Agent, "SELECT id FROM sessions"), nil)
	for _, i := range r.Perm(len(deleted)) {
		b.MustRestore(deleted[i])
	}
	dbtest.Equal(t, "restored", b.Dump(), want)
	dbtest.Equal(t, "integrity", checkIntegrity(b), integrity)
	contents, err := trash.List(t.Context(), b.DB, b.Clock)
	dbtest.Check(t, err)
	dbtest.Equal(t, "trash", contents, trash.Contents{Sessions: []trash.Session{}})
}

func TestDeleteThenRestoreAndExportThenImportChangeNothing(t *testing.T) {
	dbtest.Slow(t)
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, b := rand.New(rand.NewPCG(seed, 1)), dbtest.New(t)
			checkRoundTrips(t, b, r, scramble(b, r, seed%2 == 1))
		})
	}
	for _, version := range []string{"21", "latest"} {
		t.Run("recorded "+version, func(t *testing.T) {
			t.Parallel()
			b := dbtest.New(t)
			storetest.CopyFixture(t, "hermes-sessions/schema-"+version+"/state.db", b.Home.Path("state.db"))
			for _, claims := range dbtest.Column(t, b.Agent, `SELECT name FROM sqlite_master
				WHERE name IN ('worker_receipts', 'worker_executions', 'session_admissions', 'session_turn_leases', 'compression_locks')`) {
				b.Exec("DELETE FROM " + claims)
			}
			checkRoundTrips(t, b, rand.New(rand.NewPCG(1, 1)), dbtest.Column(t, b.Agent, "SELECT id FROM sessions"))
		})
	}
}
