package sessions

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"cairn/store"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/db"
)

const (
	// newestSchema is the highest version number whose tables this package was written against.
	newestSchema = 33

	// thoroughBytes is the size up to which a store's indexes are verified word by word.
	thoroughBytes = 64 << 20
)

// Health is the condition of a store.
type Health struct {
	Exists   bool // there is a state.db, and it has its tables
	Schema   int  // the version that it states, or 0
	Familiar bool // that version is one that this package knows
	Messages int
	Thorough bool // the indexes were verified word by word; in a large store a sample of them is

	Detached bool // an index is missing, is marked stale or lacks a trigger; the fields below are then unset
	Pending  int  // messages that await a rebuild which Hermes has begun
	Missing  int  // other messages that an index lacks
	Stale    int  // rows of an index whose message has gone or changed
	Corrupt  bool // an index is malformed, though the conversations are sound
	Foreign  bool // an index has a tokenizer that only Hermes has, and was skipped

	BrokenChats []string // a session of each of the gateway's chats whose receipt and rows disagree
}

// Health examines the store. It only reads, a table at a time, so it does not hold up the agent.
// Damage to anything but a full-text index is the error Damaged.
func (sdb *DB) Health(ctx context.Context) (Health, error) {
	var h Health
	var objects map[string]string
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		objects = tx.Schema.Objects
		return readOverview(ctx, tx, &h)
	})
	if err != nil || !h.Exists {
		return h, err
	}
	for _, table := range slices.Sorted(maps.Keys(objects)) {
		if !strings.HasPrefix(objects[table], "CREATE TABLE") {
			continue
		}
		err := sdb.Read(ctx, func(tx *db.Tx) error { return verifyTable(ctx, tx, table, h.Thorough) })
		if store.Is(err, store.Damaged) && strings.HasPrefix(table, "messages_fts") {
			h.Corrupt = true
		} else if err != nil {
			return h, err
		}
	}
	err = sdb.Read(ctx, func(tx *db.Tx) error { return checkIndexes(ctx, tx, &h) })
	if store.Is(err, store.Damaged) {
		h.Corrupt, err = true, nil
	}
	return h, err
}

func readOverview(ctx context.Context, tx *db.Tx, h *Health) error {
	var size, version db.Integer
	const query = "SELECT (SELECT count(*) FROM messages), page_count * page_size FROM pragma_page_count, pragma_page_size"
	err := tx.Row(ctx, query, nil, &h.Messages, &size)
	if err == nil && tx.Schema.Has("schema_version") {
		if err = tx.Row(ctx, "SELECT CAST(max(version) AS INTEGER) FROM schema_version", nil, &version); db.Code(err) == sqlite3.SQLITE_ERROR {
			err = nil // a table of another shape states no version
		}
	}
	if err == nil {
		h.BrokenChats, err = chain.BrokenChats(ctx, tx)
	}
	h.Exists, h.Thorough, h.Foreign = true, size <= thoroughBytes, tx.Schema.CheckWritable() != nil
	h.Schema, h.Familiar = int(version), version > 0 && version <= newestSchema
	return err
}

// verifyTable has SQLite check one table. Unlike FTS5's integrity-check command, these pragmas need no write lock.
func verifyTable(ctx context.Context, tx *db.Tx, table string, thorough bool) error {
	pragma := "quick_check"
	if thorough {
		pragma = "integrity_check"
	}
	verdict, err := tx.First(ctx, "PRAGMA "+pragma+"('"+strings.ReplaceAll(table, "'", "''")+"')")
	if err == nil && verdict != "ok" {
		return malformed(table)
	}
	return err
}

func malformed(table string) error {
	return store.Errorf(store.Damaged, "the table %s of state.db is malformed", table).
		Hintf("stop the agent, keep a copy of the file, then restore a backup or run `hermes sessions repair`")
}

func checkIndexes(ctx context.Context, tx *db.Tx, h *Health) error {
	ix, err := tx.IndexState(ctx)
	h.Detached = ix.Stale || tx.Schema.Has("messages_fts_trigram") && !ix.Trigram
	if err != nil || h.Detached {
		return err
	}
	err = tx.Row(ctx, "SELECT count(*) FROM messages WHERE id > ? AND id <= ?", []any{ix.GapAfter, ix.GapThrough}, &h.Pending)
	if err == nil {
		err = checkIndex(ctx, tx, "messages_fts", ix, h)
	}
	if err == nil && ix.Trigram {
		err = checkIndex(ctx, tx, "messages_fts_trigram", ix, h)
	}
	if err == nil && h.Stale == 0 {
		h.Stale, err = countUnfindable(ctx, tx, h.Messages)
	}
	if db.Code(err) == sqlite3.SQLITE_ERROR { // such as one of an index's own tables being gone
		return malformed("messages_fts")
	}
	return err
}

func checkIndex(ctx context.Context, tx *db.Tx, index string, ix db.IndexState, h *Health) error {
	source := "messages"
	if tx.Schema.Has(index + "_src") { // a view of the rows that belong in it
		source = index + "_src"
	}
	var missing, stale int
	err := tx.Row(ctx, `SELECT
		(SELECT count(*) FROM `+source+` WHERE NOT (id > ? AND id <= ?) AND id NOT IN (SELECT id FROM `+index+`_docsize)),
		(SELECT count(*) FROM `+index+`_docsize WHERE id NOT IN (SELECT id FROM messages)),
		(SELECT count(*) FROM `+index+` WHERE `+index+` MATCH 'cairn')`,
		[]any{ix.GapAfter, ix.GapThrough}, &missing, &stale, new(int))
	h.Missing, h.Stale = max(h.Missing, missing), max(h.Stale, stale)
	if err != nil || !h.Thorough {
		return err
	}
	// Versions of SQLite disagree on the trigrams of text with a NUL, so a sound index of such text
	// fails a comparison with its own copy of it.
	if index == "messages_fts_trigram" && tx.Schema.Has(index+"_content") {
		found, err := tx.First(ctx, "SELECT id FROM "+index+"_content WHERE instr(CAST(c0 AS BLOB), x'00') LIMIT 1")
		if err != nil || found != "" {
			return err
		}
	}
	return verifyTable(ctx, tx, index, true)
}

// countUnfindable looks indexed messages up by a word of their own, and counts those that are not found.
// It tries all of a small store, and an even sample of a larger one.
func countUnfindable(ctx context.Context, tx *db.Tx, messages int) (int, error) {
	const sample, reach = 1000, 400 // messages, and characters of each
	words := map[int64]string{}
	err := tx.Each(ctx, "SELECT id, substr(content, 1, ?) FROM messages WHERE id IN (SELECT id FROM messages_fts_docsize WHERE id % ? = 0)",
		[]any{reach, messages/sample + 1}, func(rows *sql.Rows) error {
			var id int64
			var start db.Text
			err := rows.Scan(&id, &start)
			if word := plainWord(string(start), reach); word != "" {
				words[id] = word
			}
			return err
		})
	lost := 0
	for id, word := range words {
		if err != nil {
			break
		}
		var found string
		if found, err = tx.First(ctx, "SELECT rowid FROM messages_fts WHERE messages_fts MATCH ? AND rowid = ?", `"`+word+`"`, id); found == "" {
			lost++
		}
	}
	return lost, err
}

// plainWord returns the longest word of ASCII letters, which is one token to any tokenizer. If start
// was cut at limit its last word may be part of one, and is left out.
func plainWord(start string, limit int) (longest string) {
	words := strings.Fields(start)
	if len(start) >= limit && len(words) > 0 {
		words = words[:len(words)-1]
	}
	for _, word := range words {
		if len(word) > len(longest) && !strings.ContainsFunc(word, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' }) {
			longest = word
		}
	}
	return longest
}
