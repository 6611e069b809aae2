package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/plainjson"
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
	Preview      string `json:"preview"`       // the start of the first thing that the user said
	Cwd          string `json:"cwd,omitempty"`
	ParentID     string `json:"parent_id,omitempty"`
	RootID       string `json:"root_id,omitempty"` // set when this segment represents a conversation that began in another
	Archived     bool   `json:"archived,omitempty"`
	Pinned       bool   `json:"pinned,omitempty"`

	Forked   bool `json:"-"` // it is known to begin with turns from another conversation
	Untitled bool `json:"-"` // Title is only its first prompt

	// Handle is the key by which the agent finds the conversation, if it has one beside the id.
	Handle string `json:"-"`

	// Origin and Open are not in the store, so [Load] leaves them out.
	Origin
	Open OpenState `json:"open"`

	// ShortID is what a list shows for ID: a start of it that no other session has.
	ShortID string `json:"-"`
}

// Origin says whose a result is. All but Agent is set only among the results of several homes.
type Origin struct {
	Agent   string `json:"agent,omitempty"` // its id
	Profile string `json:"profile,omitempty"`
	Home    string `json:"home,omitempty"`
	Label   string `json:"-"` // what to call the home among the others
}

// IsSubagent reports whether the session is the work of another one's subagent.
func (s Session) IsSubagent() bool { return s.Source == subagentSource }

// Name returns what to call the session: its title, else its first words, else its id.
func (s Session) Name() string {
	return cmp.Or(textfmt.Shorten(s.Title, 2*conv.MaxTitle), s.Preview, s.ShortID, s.ID) // a title may be a whole first prompt
}

// Mention returns the session's name and id for a message, and its home if it is one of several.
func (s Session) Mention() string {
	if s.Label != "" {
		return fmt.Sprintf("%q (%s in %s)", s.Name(), s.ShortID, s.Label)
	}
	return fmt.Sprintf("%q (%s)", s.Name(), s.ShortID)
}

// MarshalJSON writes a missing title, model or project as null.
func (s Session) MarshalJSON() ([]byte, error) {
	type fields Session
	return plainjson.Marshal(struct {
		ID    string  `json:"id"`
		Title db.Text `json:"title"`
		Model db.Text `json:"model"`
		fields
		Project db.Text `json:"project"`
	}{s.ID, db.Text(s.Title), db.Text(s.Model), fields(s), db.Text(s.Cwd)})
}

func sessionsSQL(s *db.Schema) string {
	return `SELECT s.id, {s.title}, ` + db.SourceSQL + `, {s.model}, s.started_at, {s.ended_at}, {s.end_reason},
		{s.message_count}, coalesce({s.parent_session_id}, {s.subagent_of}, {s.fork_of}), {s.archived}, {s.pinned}, {s.session_key},
		{s.forked}, {s.untitled}, {s.last_activity_at}, ` + db.LastMessageSQL + `,
		` + folderSQL(s) + `, ` + neighboursSQL + ` FROM json_each(?) j CROSS JOIN sessions s ON s.id = j.value`
}

// Load returns those of the sessions that exist, in the order of ids.
func Load(ctx context.Context, tx *db.Tx, ids ...string) ([]Session, error) {
	all := make([]Session, 0, len(ids))
	for batch := range slices.Chunk(ids, 32) { // so that the steps find the pages that they share in SQLite's cache
		found, err := loadRows(ctx, tx, batch)
		if err == nil {
			err = setPreviews(ctx, tx, pointers(found))
		}
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// loadRows is [Load] without the previews.
func loadRows(ctx context.Context, tx *db.Tx, ids []string) ([]Session, error) {
	found, err := db.Collect(ctx, tx, sessionsSQL(tx.Schema), []any{db.JSONList(ids)}, func(rows *sql.Rows) (s Session, err error) {
		var noted Time
		var f folder
		var before, after db.Text
		err = rows.Scan((*db.Text)(&s.ID), (*db.Text)(&s.Title), (*db.Text)(&s.Source), (*db.Text)(&s.Model),
			&s.StartedAt, &s.EndedAt, (*db.Text)(&s.EndReason), (*db.Integer)(&s.MessageCount), (*db.Text)(&s.ParentID),
			(*db.Flag)(&s.Archived), (*db.Flag)(&s.Pinned), (*db.Text)(&s.Handle),
			(*db.Flag)(&s.Forked), (*db.Flag)(&s.Untitled), &noted, &s.LastActive, &f.stored, &f.prompt, &f.parents, &before, &after)
		if noted.After(s.LastActive.Time) {
			s.LastActive = noted
		}
		s.LastActive, s.Cwd = cmp.Or(s.LastActive, s.StartedAt), f.path()
		s.ShortID = shortID(s.ID, before, after)
		return s, err
	})
	return append([]Session{}, found...), err
}

// setPreviews gives each session the first words that its user said, passing over messages that have none.
func setPreviews(ctx context.Context, tx *db.Tx, pending []*Session) error {
	said := "m.role = 'user'"
	if tx.Indexed {
		said += " AND m.active"
	}
	for skip := 0; skip < openingMessages && len(pending) > 0; skip++ {
		ids, err := tx.SortedIDs(ctx, `SELECT id FROM (SELECT (SELECT m.id FROM messages m WHERE m.session_id = j.value AND `+said+`
			ORDER BY m.timestamp, m.id LIMIT 1 OFFSET ?2) AS id FROM json_each(?1) j) WHERE id IS NOT NULL`,
			db.JSONList(conv.Map(pending, func(s *Session) string { return s.ID })), skip)
		if err != nil {
			return err
		}
		previews := map[string]string{}
		for batch := range slices.Chunk(ids, 256) { // a message can be megabytes long
			messages, err := loadMessages(ctx, tx, batch)
			if err != nil {
				return err
			}
			for _, m := range messages {
				previews[m.SessionID] = preview(m.Words())
			}
		}
		pending = slices.DeleteFunc(pending, func(s *Session) bool {
			words, hasMessage := previews[s.ID]
			s.Preview = words
			return words != "" || !hasMessage
		})
	}
	return nil
}

func pointers(list []Session) []*Session {
	each := make([]*Session, len(list))
	for i := range list {
		each[i] = &list[i]
	}
	return each
}

// Annotate adds to sessions what the store does not hold: their agent, and whether it has them open. It looks through
// the system's processes, so call it outside a write. If the store cannot be read, Open stays unknown.
func (sdb *DB) Annotate(ctx context.Context, list ...*Session) {
	_ = sdb.Read(ctx, func(tx *db.Tx) error { return sdb.annotate(ctx, tx, list...) })
}

func (sdb *DB) annotate(ctx context.Context, tx *db.Tx, list ...*Session) error {
	if len(list) == 0 {
		return nil
	}
	open, err := sdb.OpenStates(ctx, tx, conv.Map(list, func(s *Session) string { return s.ID }), time.Now())
	for _, s := range list {
		if s.Open = open[s.ID]; sdb.Home.Agent != nil {
			s.Agent = sdb.Home.Agent.ID()
		}
	}
	return err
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
	s.Preview, s.Cwd = cmp.Or(s.Preview, root.Preview), cmp.Or(s.Cwd, root.Cwd)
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
