package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/db"
)

// turnSQL is whether message m is a turn of the user or the agent that has not been undone, and is no fork's copy.
const turnSQL = `m.role IN ('user', 'assistant') AND ({m.active} OR {m.compacted}) AND NOT {m.copy}`

// Fingerprint summarises a session's turns, so that a caller can tell when data derived from them is out of date.
type Fingerprint struct {
	SessionID string
	State     string // changes when a turn is added, removed, undone or rewritten
}

// Fingerprints returns a fingerprint for each session that has turns and is searched by default.
func (sdb *DB) Fingerprints(ctx context.Context) ([]Fingerprint, error) {
	fingerprints, err := db.Get(ctx, sdb.Read, func(tx *db.Tx) ([]Fingerprint, error) {
		return db.Collect(ctx, tx, `SELECT s.id, (
				SELECT CAST(group_concat(m.id || ' ' || ifnull(m.content, '')) AS BLOB)
				FROM messages m WHERE m.session_id = s.id AND `+turnSQL+`)
			FROM sessions s WHERE s.source IS NOT ? AND s.source IS NOT ? AND NOT {s.hidden}`,
			[]any{toolSource, subagentSource}, func(rows *sql.Rows) (f Fingerprint, err error) {
				var turns sql.RawBytes
				if err = rows.Scan((*db.Text)(&f.SessionID), &turns); len(turns) > 0 {
					f.State = fmt.Sprint(len(turns), crc32.ChecksumIEEE(turns))
				}
				return f, err
			})
	})
	return slices.DeleteFunc(fingerprints, func(f Fingerprint) bool { return f.State == "" }), err
}

// Turns returns the turns of the user and the agent in one session, without those undone.
func (sdb *DB) Turns(ctx context.Context, sessionID string) ([]Message, error) {
	return db.Get(ctx, sdb.Read, func(tx *db.Tx) ([]Message, error) {
		return selectMessages(ctx, tx, "SELECT m.id FROM messages m WHERE m.session_id = ? AND "+turnSQL, sessionID)
	})
}

// UserMessageBefore returns session id, and the last message before messageID in which the user said something: in that
// session or, if it was compressed in mid-turn, in the one that it continues. The message is zero if there is none. It
// fails with NotFound for an unknown id.
func (sdb *DB) UserMessageBefore(ctx context.Context, id string, messageID int64) (Session, Message, error) {
	var message Message
	session, err := db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (Session, error) {
		segments, err := chain.Segments(ctx, tx, id)
		if err != nil {
			return Session{}, err
		}
		if message, err = lastUserMessage(ctx, tx, segments, messageID); err != nil {
			return Session{}, err
		}
		return loadSession(ctx, tx, id)
	})
	return session, message, err
}

func lastUserMessage(ctx context.Context, tx *db.Tx, segments []string, before int64) (Message, error) {
	for {
		found, err := selectMessages(ctx, tx, `SELECT id FROM messages WHERE role = 'user' AND id IN
			(SELECT id FROM messages WHERE session_id IN (SELECT value FROM json_each(?)) AND id < ?)
			ORDER BY id DESC LIMIT 1`, db.JSONList(segments), before)
		if err != nil || len(found) == 0 {
			return Message{}, err
		}
		if found[0].Words() != "" {
			return found[0], nil
		}
		before = found[0].ID
	}
}

// Audience says who besides the user may have written a session's user messages.
type Audience int

// The audiences.
const (
	Private      Audience = iota
	GroupChat             // a group, channel or thread
	SeveralUsers          // a direct chat, on a platform where the agent talks to more than one user
)

// Audiences returns, by id, the sessions that are not [Private].
func (sdb *DB) Audiences(ctx context.Context) (map[string]Audience, error) {
	audiences := map[string]Audience{}
	direct := map[string]string{}                                // each direct chat's source
	firstUser, several := map[string]string{}, map[string]bool{} // by source
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		const query = `SELECT s.id, s.source, {s.user_id}, {s.chat_type}, {s.session_key} FROM sessions s`
		return tx.Each(ctx, query, nil, func(rows *sql.Rows) error {
			var id, source, user, kind, key string
			err := rows.Scan((*db.Text)(&id), (*db.Text)(&source), (*db.Text)(&user), (*db.Text)(&kind), (*db.Text)(&key))
			// A gateway's key is agent:PROFILE:PLATFORM:KIND:...
			if parts := strings.Split(key, ":"); kind == "" && len(parts) > 3 && parts[0] == "agent" {
				kind = parts[3]
			}
			switch {
			case kind != "" && kind != "dm" && kind != "direct" && kind != "private":
				audiences[id] = GroupChat
			case user != "":
				direct[id], firstUser[source] = source, cmp.Or(firstUser[source], user)
				several[source] = several[source] || user != firstUser[source]
			}
			return err
		})
	})
	for id, source := range direct {
		if several[source] {
			audiences[id] = SeveralUsers
		}
	}
	return audiences, err
}
