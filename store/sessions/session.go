package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"strconv"
	"strings"
	"time"

	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/textfmt"
)

// Compressed is the end reason of a session whose conversation continues in a child session.
const Compressed = chain.Compressed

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
	RootID       string `json:"root_id,omitempty"` // set when this segment represents a conversation that began in another
	Archived     bool   `json:"archived,omitempty"`
	Pinned       bool   `json:"pinned,omitempty"`

	// Open is set only by [DB.Recap].
	Open OpenState `json:"open,omitzero"`

	// FirstWords is Preview without what the agent put around the user's words.
	FirstWords string `json:"-"`
}

// Name returns what to call the session: its title, else its first words, else its id.
func (s Session) Name() string { return cmp.Or(s.Title, s.FirstWords, s.ID) }

// MarshalJSON writes a missing title or model as null.
func (s Session) MarshalJSON() ([]byte, error) {
	type fields Session
	return conv.Marshal(struct {
		ID    string  `json:"id"`
		Title db.Text `json:"title"`
		Model db.Text `json:"model"`
		fields
	}{s.ID, db.Text(s.Title), db.Text(s.Model), fields(s)})
}

const sessionsSQL = `SELECT s.id, {s.title}, s.source, {s.model}, s.started_at, {s.ended_at}, {s.end_reason},
	{s.message_count}, {s.cwd}, {s.parent_session_id}, {s.archived}, {s.pinned}, {s.last_activity_at},
	` + db.LastMessageSQL + `,
	(SELECT m.content FROM messages m WHERE m.session_id = s.id AND m.role = 'user' AND m.content IS NOT NULL
		AND {m.display_kind} IS NOT 'hidden' ORDER BY m.timestamp, m.id LIMIT 1)
	FROM json_each(?) j CROSS JOIN sessions s ON s.id = j.value`

// Load returns those of the sessions that exist, in the order of ids.
func Load(ctx context.Context, tx *db.Tx, ids ...string) ([]Session, error) {
	found := make([]Session, 0, len(ids))
	err := tx.Each(ctx, sessionsSQL, []any{db.JSONList(ids)}, func(rows *sql.Rows) error {
		var s Session
		var noted Time
		var first db.Text
		err := rows.Scan((*db.Text)(&s.ID), (*db.Text)(&s.Title), (*db.Text)(&s.Source), (*db.Text)(&s.Model),
			&s.StartedAt, &s.EndedAt, (*db.Text)(&s.EndReason), (*db.Integer)(&s.MessageCount), (*db.Text)(&s.Cwd),
			(*db.Text)(&s.ParentID), (*db.Flag)(&s.Archived), (*db.Flag)(&s.Pinned), &noted, &s.LastActive, &first)
		if noted.After(s.LastActive.Time) {
			s.LastActive = noted
		}
		s.LastActive = cmp.Or(s.LastActive, s.StartedAt)
		opening := decodeContent(string(first))
		s.Preview, s.FirstWords = preview(opening), preview(userText(opening))
		found = append(found, s)
		return err
	})
	return found, err
}

// loadSession returns one session, or NotFound.
func loadSession(ctx context.Context, tx *db.Tx, id string) (Session, error) {
	found, err := Load(ctx, tx, id)
	if err != nil {
		return Session{}, err
	}
	if len(found) == 0 {
		return Session{}, db.NotFound(id)
	}
	return found[0], nil
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// preview shortens a message to a line of 60 characters, cutting where Hermes does.
func preview(s string) string {
	s = textfmt.Head(s, 63)
	return strings.Clone(conv.Shorten(strings.TrimSpace(lineBreaks.Replace(s)), 60)) // or it would keep the whole message in memory
}

// loadConversation returns the session tip, with the start and source of root.
func loadConversation(ctx context.Context, tx *db.Tx, root, tip string) (Session, error) {
	last, err := loadSession(ctx, tx, tip)
	if err != nil || root == tip {
		return last, err
	}
	first, err := loadSession(ctx, tx, root)
	return last.withRoot(first), err
}

// withRoot returns s with the start and source of root, the first segment of its conversation.
func (s Session) withRoot(root Session) Session {
	s.RootID, s.StartedAt, s.Source = root.ID, root.StartedAt, root.Source
	s.FirstWords = cmp.Or(s.FirstWords, root.FirstWords)
	return s
}

// Time is a moment recorded in the store, in UTC. The zero Time is unknown.
type Time struct{ time.Time }

// MarshalJSON writes t in RFC 3339 and UTC, or null if it is unknown.
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return []byte(t.UTC().Format(`"` + time.RFC3339 + `"`)), nil
}

// Scan reads Unix seconds, or a date that another program has written out. Anything else is unknown.
func (t *Time) Scan(value any) error {
	switch v := value.(type) {
	case float64:
		*t = fromSeconds(v)
	case int64:
		*t = fromSeconds(float64(v))
	case string:
		*t = parseTime(v)
	case []byte:
		*t = parseTime(string(v))
	default:
		*t = Time{}
	}
	return nil
}

func fromSeconds(s float64) Time {
	const year10000 = 253402300800 // RFC 3339 ends here
	if s > 0 && s < year10000 {
		return Time{time.UnixMicro(int64(math.Round(s * 1e6))).UTC()}
	}
	return Time{}
}

func parseTime(s string) Time {
	s = strings.TrimSpace(s)
	if n, err := strconv.ParseFloat(s, 64); err == nil {
		return fromSeconds(n)
	}
	s = strings.Replace(s, " ", "T", 1)
	for _, format := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(format, s); err == nil {
			return fromSeconds(conv.Seconds(t))
		}
	}
	return Time{}
}
