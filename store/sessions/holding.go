package sessions

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cairn/store"
)

// Occurrence is a session in which a text is stored.
type Occurrence struct {
	SessionID string `json:"session_id"`
	Title     string `json:"title"`
	Messages  int    `json:"messages"`   // how many hold it in their text or reasoning
	ToolCalls int    `json:"tool_calls"` // how many hold it in a tool call
	Prompt    bool   `json:"prompt"`     // the stored system prompt holds it
}

// Containing returns the sessions that hold needle in any of its [store.CaseSpellings],
// newest first. It reads every row, undone and compressed ones too, since an index knows only words.
func (db *DB) Containing(ctx context.Context, needle string) ([]Occurrence, error) {
	var args []any
	for _, spelling := range store.CaseSpellings(needle) {
		args = append(args, []byte(spelling))
	}
	// Blobs, because text that begins with a NUL is text that SQLite does not look into.
	holds := func(columns ...string) string {
		var tests []string
		for _, column := range columns {
			for i := range args {
				tests = append(tests, fmt.Sprintf("instr(CAST(lower(%s) AS BLOB), ?%d)", column, i+1))
			}
		}
		return "coalesce(" + strings.Join(tests, " OR ") + ", 0) > 0"
	}
	holders := []Occurrence{}
	err := db.read(ctx, func(tx *txn) error {
		holders = holders[:0]
		inText, inCall := holds("m.content", "{m.reasoning}", "{m.reasoning_content}", "{m.reasoning_details}"), holds("{m.tool_calls}")
		return tx.each(
			ctx,
			`SELECT s.id, {s.title}, coalesce(found.texts, 0) AS texts, coalesce(found.calls, 0) AS calls, `+holds(
				tx.schema.promptSQL(),
			)+` AS prompted
			FROM sessions s LEFT JOIN (SELECT m.session_id, sum(`+inText+`) AS texts, sum(`+inCall+`) AS calls
				FROM messages m NOT INDEXED WHERE `+inText+` OR `+inCall+` GROUP BY m.session_id) found ON found.session_id = s.id
			WHERE found.session_id IS NOT NULL OR prompted OR `+holds(
				"{s.title}",
			)+` ORDER BY s.started_at DESC`,
			args,
			func(rows *sql.Rows) error {
				var h Occurrence
				err := rows.Scan((*text)(&h.SessionID), (*text)(&h.Title), &h.Messages, &h.ToolCalls, &h.Prompt)
				holders = append(holders, h)
				return err
			},
		)
	})
	return holders, err
}

// ContainsLeftovers reports whether any page of the store holds needle, or a search index a long word of it. Ask it of a text
// that no session holds: what it finds then is what a deletion left behind.
func (db *DB) ContainsLeftovers(ctx context.Context, needle string) (found bool, err error) {
	sought := store.CaseSpellings(needle)
	for word := range strings.FieldsFuncSeq(strings.ToLower(needle), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) >= 20 {
			sought = append(sought, word[4:]) // an index leaves out the letters that a word shares with the one before
		}
	}
	// The pages are read through SQLite, since closing a second handle on the file would drop this process's locks.
	err = db.read(ctx, func(tx *txn) error {
		return tx.each(ctx, "SELECT data FROM sqlite_dbpage", nil, func(rows *sql.Rows) error {
			var page []byte
			err := rows.Scan(&page)
			for i, c := range page {
				if 'A' <= c && c <= 'Z' {
					page[i] += 'a' - 'A'
				}
			}
			found = found || slices.ContainsFunc(sought, func(s string) bool { return bytes.Contains(page, []byte(s)) })
			return err
		})
	})
	return found, err
}

// EraseLeftovers rids the store's indexes, unused space and log of the text of deleted rows.
func (db *DB) EraseLeftovers(ctx context.Context) error { return db.eraseDeleted(ctx, nil) }

// Places says in words which parts of the session hold the text.
func (h Occurrence) Places() string {
	var places []string
	if h.Messages > 0 {
		places = append(places, "messages")
	}
	if h.ToolCalls > 0 {
		places = append(places, "tool calls")
	}
	if h.Prompt {
		places = append(places, "system prompt")
	}
	return cmp.Or(strings.Join(places, ", "), "title")
}
