package sessions

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// Occurrence is a session in which a text is stored.
type Occurrence struct {
	SessionID string `json:"session_id"`
	Title     string `json:"title"`
	Messages  int    `json:"messages"`   // how many contain it in their text or reasoning
	ToolCalls int    `json:"tool_calls"` // how many contain it in a tool call
	Prompt    bool   `json:"prompt"`     // the stored system prompt contains it

	Files  []string `json:"files,omitempty"`          // its transcript, if the agent keeps one
	Delete string   `json:"delete_command,omitempty"` // what deletes that
}

// Containing returns the sessions that contain needle in any of its [store.EncodedFormsInAnyCase], newest first. It reads every
// row, undone and compressed ones too, since an index knows only words.
func (sdb *DB) Containing(ctx context.Context, needle string) ([]Occurrence, error) {
	args := conv.Map(store.EncodedFormsInAnyCase(needle), func(s string) any { return []byte(s) })
	// Compare as blobs, because SQLite's text functions stop at a NUL, with which multimodal content begins.
	contains := func(columns ...string) string {
		var tests []string
		for _, column := range columns {
			for i := range args {
				tests = append(tests, fmt.Sprintf("instr(CAST(lower(%s) AS BLOB), ?%d)", column, i+1))
			}
		}
		return "coalesce(" + strings.Join(tests, " OR ") + ", 0) > 0"
	}
	found := []Occurrence{}
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		inText, inCall := contains("m.content", "{m.reasoning}", "{m.reasoning_content}", "{m.reasoning_details}"), contains("{m.tool_calls}")
		inPrompt, inTitle := contains(promptSQL(tx.Schema)), contains("{s.title}")
		query := `SELECT s.id, {s.title}, coalesce(found.texts, 0) AS texts, coalesce(found.calls, 0) AS calls, ` + inPrompt + ` AS prompted
			FROM sessions s LEFT JOIN (SELECT m.session_id, sum(` + inText + `) AS texts, sum(` + inCall + `) AS calls
				FROM messages m NOT INDEXED WHERE ` + inText + ` OR ` + inCall + ` GROUP BY m.session_id) found ON found.session_id = s.id
			WHERE found.session_id IS NOT NULL OR prompted OR ` + inTitle + ` ORDER BY s.started_at DESC`
		return tx.Each(ctx, query, args, func(rows *sql.Rows) error {
			var h Occurrence
			err := rows.Scan((*db.Text)(&h.SessionID), (*db.Text)(&h.Title), &h.Messages, &h.ToolCalls, &h.Prompt)
			found = append(found, h)
			return err
		})
	})
	return found, err
}

// ContainsLeftovers reports whether any database page contains needle, or a search index contains a long word of it.
// Call it for text that no session contains, to find what a deletion left behind.
func (sdb *DB) ContainsLeftovers(ctx context.Context, needle string) (found bool, err error) {
	sought := store.EncodedFormsInAnyCase(needle)
	for word := range strings.FieldsFuncSeq(strings.ToLower(needle), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) >= 20 {
			sought = append(sought, word[4:]) // an index leaves out the letters that a word shares with the one before
		}
	}
	// The pages are read through SQLite, since closing a second handle on the file would drop this process's locks.
	err = sdb.Read(ctx, func(tx *db.Tx) error {
		return tx.Each(ctx, "SELECT data FROM sqlite_dbpage", nil, func(rows *sql.Rows) error {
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

// Places lists the parts of the session that contain the text.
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

// EachText calls visit with the content, the tool calls and the reasoning of every message, undone and compressed ones
// too, newest first, until it returns false. It reads in short transactions, and holds one message at a time.
func (sdb *DB) EachText(ctx context.Context, visit func(sessionID string, texts ...string) bool) error {
	const batch = 500
	for through, read := int64(math.MaxInt64), batch; read == batch; {
		read = 0
		err := sdb.Read(ctx, func(tx *db.Tx) error {
			return tx.Each(ctx, `SELECT m.id, m.session_id, m.content, {m.tool_calls}, coalesce({m.reasoning}, {m.reasoning_content})
				FROM messages m WHERE m.id <= ? ORDER BY m.id DESC LIMIT ?`, []any{through, batch}, func(rows *sql.Rows) error {
				var session, content, calls, reasoning sql.NullString
				if err := rows.Scan(&through, &session, &content, &calls, &reasoning); err != nil {
					return err
				}
				if !visit(session.String, content.String, calls.String, reasoning.String) {
					return db.ErrStop
				}
				through, read = through-1, read+1
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
