package sessions

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"strings"
)

// Session is one row of the store: a conversation, or a segment of one that was compressed. Its text
// is as stored, and may hold control characters.
type Session struct {
	ID           string `json:"id"`
	Title        string `json:"title"` // null in JSON when empty, as is Model
	Source       string `json:"source"`
	Model        string `json:"model"`
	StartedAt    Time   `json:"started_at"`
	LastActive   Time   `json:"last_active"`
	EndedAt      Time   `json:"ended_at"` // unknown while the session is open, or if the agent crashed
	EndReason    string `json:"end_reason,omitempty"`
	MessageCount int    `json:"message_count"` // the agent's own count, for this segment
	Preview      string `json:"preview"`       // the start of the first user message, as Hermes lists it
	Cwd          string `json:"cwd,omitempty"`
	ParentID     string `json:"parent_id,omitempty"`
	RootID       string `json:"root_id,omitempty"` // set when this segment stands for a conversation that began in another
	Archived     bool   `json:"archived,omitempty"`
	Pinned       bool   `json:"pinned,omitempty"`

	// Open is set only by [DB.Recap].
	Open OpenState `json:"open,omitzero"`

	// FirstWords is Preview without what the agent put around the person's words.
	FirstWords string `json:"-"`
}

// Name returns what to call the session: its title, else its first words, else its id.
func (s Session) Name() string { return cmp.Or(s.Title, s.FirstWords, s.ID) }

// MarshalJSON writes a missing title or model as null.
func (s Session) MarshalJSON() ([]byte, error) {
	type fields Session
	return marshal(struct {
		ID    string `json:"id"`
		Title text   `json:"title"`
		Model text   `json:"model"`
		fields
	}{s.ID, text(s.Title), text(s.Model), fields(s)})
}

// marshal is json.Marshal, but leaves the escaping of HTML to the caller's encoder.
func marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// lastMessageSQL is the time of the latest message of session s. Text sorts after every number, so
// without the comparison one time written as text would always be the latest.
const lastMessageSQL = `(SELECT max(m.timestamp) FROM messages m WHERE m.session_id = s.id AND m.timestamp < '')`

const sessionsSQL = `SELECT s.id, {s.title}, s.source, {s.model}, s.started_at, {s.ended_at}, {s.end_reason},
	{s.message_count}, {s.cwd}, {s.parent_session_id}, {s.archived}, {s.pinned}, {s.last_activity_at},
	` + lastMessageSQL + `,
	(SELECT m.content FROM messages m WHERE m.session_id = s.id AND m.role = 'user' AND m.content IS NOT NULL
		AND {m.display_kind} IS NOT 'hidden' ORDER BY m.timestamp, m.id LIMIT 1)
	FROM json_each(?) j CROSS JOIN sessions s ON s.id = j.value`

// sessions returns those of the sessions that exist, in the order of ids.
func (tx *txn) sessions(ctx context.Context, ids ...string) ([]Session, error) {
	found := make([]Session, 0, len(ids))
	err := tx.each(ctx, sessionsSQL, []any{jsonList(ids)}, func(rows *sql.Rows) error {
		var s Session
		var noted Time
		var first text
		err := rows.Scan((*text)(&s.ID), (*text)(&s.Title), (*text)(&s.Source), (*text)(&s.Model),
			&s.StartedAt, &s.EndedAt, (*text)(&s.EndReason), (*integer)(&s.MessageCount), (*text)(&s.Cwd),
			(*text)(&s.ParentID), (*flag)(&s.Archived), (*flag)(&s.Pinned), &noted, &s.LastActive, &first)
		if noted.After(s.LastActive.Time) {
			s.LastActive = noted
		}
		s.LastActive = cmp.Or(s.LastActive, s.StartedAt)
		opening := decodeContent(string(first))
		s.Preview, s.FirstWords = preview(opening), preview(typed(opening))
		found = append(found, s)
		return err
	})
	return found, err
}

// session returns one session, or NotFound.
func (tx *txn) session(ctx context.Context, id string) (Session, error) {
	found, err := tx.sessions(ctx, id)
	if err != nil {
		return Session{}, err
	}
	if len(found) == 0 {
		return Session{}, notFound(id)
	}
	return found[0], nil
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// preview shortens a message to a line of 60 characters, cutting where Hermes does.
func preview(s string) string {
	s, _ = cut(s, 63)
	return strings.Clone(shorten(strings.TrimSpace(lineBreaks.Replace(s)), 60)) // or it would keep the whole message in memory
}

// shorten keeps n characters of s, and marks a cut with three dots.
func shorten(s string, n int) string {
	if head, wasCut := cut(s, n); wasCut {
		return head + "..."
	}
	return s
}

// cut returns the first n characters of s, and whether there were more.
func cut(s string, n int) (string, bool) {
	for i := range s {
		if n <= 0 {
			return s[:i], true
		}
		n--
	}
	return s, false
}
