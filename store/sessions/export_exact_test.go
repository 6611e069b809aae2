package sessions_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"cairn/store/sessions"
	"cairn/store/storetest"
)

// dump returns every value of the tables that hold sessions, with its type, by table, row and column.
// It leaves out NULLs, so that stores which differ only in unused columns compare equal.
func (b *bench) dump() map[string]string {
	b.tb.Helper()
	values := map[string]string{}
	for table, key := range map[string]string{
		"sessions": "id", "messages": "id", "session_model_usage": "session_id || ' ' || model",
		"system_prompts": "hash",
	} {
		for _, name := range column(b.tb, b.agent, "SELECT name FROM pragma_table_info('"+table+"')") {
			query := fmt.Sprintf(`SELECT %[1]s || '=' || typeof(%[2]s) || ' ' || iif(typeof(%[2]s) = 'real', quote(%[2]s), hex(%[2]s))
				FROM %[3]s WHERE %[2]s IS NOT NULL`, key, name, table)
			for _, cell := range column(b.tb, b.agent, query) {
				row, value, _ := strings.Cut(cell, "=")
				values[table+" "+row+" "+name] = value
			}
		}
	}
	return values
}

// remove moves a conversation to the trash, and returns the ids that went.
func (b *bench) remove(id string) []string {
	b.tb.Helper()
	plan, err := b.PlanDelete(b.tb.Context(), sessions.Deletion{ID: id, Force: true})
	check(b.tb, err)
	done, err := b.Remove(b.tb.Context(), plan, "", nil)
	check(b.tb, err)
	return done.Deleted
}

func (b *bench) restore(ids ...string) sessions.Restored {
	b.tb.Helper()
	done, err := b.Restore(b.tb.Context(), ids, nil)
	check(b.tb, err)
	return done
}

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
func (b *bench) addLaterSchema() {
	b.exec(`ALTER TABLE sessions ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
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
func (b *bench) scramble(r *rand.Rand, later bool) (ids []string) {
	for i := range 6 {
		o := sessions.StartOptions{ID: fmt.Sprint("s", i), Title: fmt.Sprint("title ", i)}
		if i > 0 && r.IntN(3) > 0 {
			o.Parent, o.Relation = ids[r.IntN(i)], []sessions.Relation{sessions.Continuation, sessions.Branch, sessions.Delegate}[r.IntN(3)]
		}
		b.start(o, []string{"one", "two", "three", "four"}[:r.IntN(5)]...)
		b.end(o.ID, []string{sessions.Compressed, "cli_close"}[r.IntN(2)])
		ids = append(ids, o.ID)
	}
	if later {
		b.addLaterSchema()
	}
	b.exec("BEGIN")
	for table, names := range map[string]string{
		"sessions": "model system_prompt cwd input_tokens actual_cost_usd not_yet_invented",
		"messages": "content tool_calls reasoning token_count timestamp display_kind display_identity message_uid",
	} {
		for name := range strings.FieldsSeq(names) {
			if len(column(b.tb, b.agent, "SELECT name FROM pragma_table_info('"+table+"') WHERE name = '"+name+"'")) == 0 {
				continue
			}
			for _, row := range column(b.tb, b.agent, "SELECT id FROM "+table+" ORDER BY rowid") {
				b.exec("UPDATE OR IGNORE "+table+" SET "+name+" = ? WHERE id = ?", awkward[r.IntN(len(awkward))], row)
			}
		}
	}
	b.exec("UPDATE messages SET active = 0, compacted = id % 2 WHERE id % 5 = ?", r.IntN(5))
	b.exec("UPDATE sessions SET title = ' odd\u200b  title ' WHERE id = 's1'")
	if later { // the latest Hermes gives each new message a uid, and does not index it again for that
		b.exec(`DROP TRIGGER messages_fts_update; DROP TRIGGER messages_fts_trigram_update;
			CREATE TRIGGER messages_message_uid_insert AFTER INSERT ON messages WHEN new.message_uid IS NULL
			BEGIN UPDATE messages SET message_uid = hex(randomblob(16)) WHERE id = new.id; END`)
	}
	b.exec("COMMIT")
	return ids
}

// integrity checks the store on a new connection, since the check trusts what an old one remembers of the indexes.
func (b *bench) integrity() []string {
	b.tb.Helper()
	b.agent.SetMaxIdleConns(0)
	b.agent.SetMaxIdleConns(1)
	return column(b.tb, b.agent, "PRAGMA integrity_check")
}

// checkRoundTrips exports the store into an empty home, and then deletes and restores the sessions in a random order.
func (b *bench) checkRoundTrips(t *testing.T, r *rand.Rand, ids []string) {
	t.Helper()
	want, empty := b.dump(), newBench(t)
	equal(t, "warnings", empty.imported(b.exported(exact)).Warnings, nil)
	equal(t, "imported into an empty home", empty.dump(), want)
	equal(t, "its export", exportedObjects(t, empty.exported(exact)), exportedObjects(t, b.exported(exact)))
	equal(t, "its integrity", empty.integrity(), []string{"ok"})

	integrity, gone := b.integrity(), map[string]bool{}
	var deleted []string
	for _, i := range r.Perm(len(ids)) {
		if !gone[ids[i]] {
			for _, id := range b.remove(ids[i]) {
				gone[id] = true
			}
			deleted = append(deleted, ids[i])
		}
	}
	equal(t, "sessions left", column(t, b.agent, "SELECT id FROM sessions"), nil)
	for _, i := range r.Perm(len(deleted)) {
		b.restore(deleted[i])
	}
	equal(t, "restored", b.dump(), want)
	equal(t, "integrity", b.integrity(), integrity)
	trash, err := b.Trash(t.Context(), b.clock)
	check(t, err)
	equal(t, "trash", trash, sessions.Trash{Sessions: []sessions.Trashed{}})
}

func TestDeleteThenRestoreAndExportThenImportChangeNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, b := rand.New(rand.NewPCG(seed, 1)), newBench(t)
			b.checkRoundTrips(t, r, b.scramble(r, seed%2 == 1))
		})
	}
	for _, version := range []string{"21", "latest"} {
		t.Run("recorded "+version, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			storetest.CopyFixture(t, "hermes-sessions/schema-"+version+"/state.db", b.home.Path("state.db"))
			for _, claims := range column(t, b.agent, `SELECT name FROM sqlite_master
				WHERE name IN ('worker_receipts', 'worker_executions', 'session_admissions', 'session_turn_leases', 'compression_locks')`) {
				b.exec("DELETE FROM " + claims)
			}
			b.checkRoundTrips(t, rand.New(rand.NewPCG(1, 1)), column(t, b.agent, "SELECT id FROM sessions"))
		})
	}
}
