package sessions

import (
	"context"
	"database/sql"
	"strings"
)

// Audience says who besides the person may have written a session's user messages.
type Audience int

// The kinds of company.
const (
	Private      Audience = iota
	GroupChat             // a group, channel or thread
	SeveralUsers          // a direct chat, on a platform where the agent talks to more than one user
)

// Audiences returns, by id, the sessions that are not [Private].
func (db *DB) Audiences(ctx context.Context) (map[string]Audience, error) {
	company := map[string]Audience{}
	direct, users := map[string]string{}, map[string]map[string]bool{} // each direct chat's source, and each source's users
	err := db.read(ctx, func(tx *txn) error {
		return tx.each(
			ctx,
			`SELECT s.id, s.source, {s.user_id}, {s.chat_type}, {s.session_key} FROM sessions s`,
			nil,
			func(rows *sql.Rows) error {
				var id, source, user, kind, key string
				err := rows.Scan((*text)(&id), (*text)(&source), (*text)(&user), (*text)(&kind), (*text)(&key))
				// A gateway's key is agent:PROFILE:PLATFORM:KIND:...
				if parts := strings.Split(key, ":"); kind == "" && len(parts) > 3 && parts[0] == "agent" {
					kind = parts[3]
				}
				switch {
				case kind != "" && kind != "dm" && kind != "direct" && kind != "private":
					company[id] = GroupChat
				case user != "":
					if users[source] == nil {
						users[source] = map[string]bool{}
					}
					direct[id], users[source][user] = source, true
				}
				return err
			},
		)
	})
	for id, source := range direct {
		if len(users[source]) > 1 {
			company[id] = SeveralUsers
		}
	}
	return company, err
}
