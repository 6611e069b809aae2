package sessions

import (
	"context"
	"database/sql"
	"time"
)

// groups is a union-find over session ids. An id that it does not hold is a group by itself.
type groups map[string]string

// find returns the id that stands for id's group.
func (g groups) find(id string) string {
	for parent, ok := g[id]; ok; parent, ok = g[id] {
		if grandparent, ok := g[parent]; ok {
			g[id] = grandparent
		}
		id = g[id]
	}
	return id
}

// join puts id's group into that of other, and reports whether they were apart.
func (g groups) join(id, other string) bool {
	if id, other = g.find(id), g.find(other); id != other {
		g[id] = other
	}
	return id != other
}

// kin is how a session is tied to others.
type kin struct {
	id        string
	started   Time
	previous  string   // the segment that it continues
	delegated []string // the sessions whose subagent it is
}

// kinship returns every session, oldest first.
func (tx *txn) kinship(ctx context.Context) (all []kin, err error) {
	err = tx.each(ctx, `SELECT s.id, s.started_at, iif(`+tx.schema.continues()+`, p.id, NULL), `+marker(string(Delegate))+`, p.id
		FROM sessions s LEFT JOIN sessions p ON p.id = {s.parent_session_id}
		WHERE typeof(s.id) = 'text' ORDER BY s.started_at, s.id`, nil, func(rows *sql.Rows) error {
		var k kin
		var delegator, parent text
		err := rows.Scan(&k.id, &k.started, (*text)(&k.previous), &delegator, &parent)
		if delegator != "" {
			k.delegated = []string{string(delegator), string(parent)}
		}
		all = append(all, k)
		return err
	})
	return all, err
}

// begunBefore returns the sessions of each conversation that has one from before cutoff, oldest first, and
// the claims on them at the time now. A chat of the gateway's is one conversation. One that Hermes must
// delete includes its subagents, since Hermes takes them along.
func (tx *txn) begunBefore(ctx context.Context, cutoff, now time.Time) ([][]string, claims, error) {
	all, err := tx.kinship(ctx)
	if err != nil {
		return nil, nil, err
	}
	chats, err := tx.gatewayChats(ctx)
	if err != nil {
		return nil, nil, err
	}
	g, ids := groups{}, make([]string, len(all))
	for i, k := range all {
		if ids[i] = k.id; k.previous != "" {
			g.join(k.id, k.previous)
		}
	}
	for _, chat := range chats {
		for _, id := range chat.sessions {
			g.join(id, chat.sessions[0])
		}
	}
	claimed, err := tx.claimed(ctx, ids, now)
	if err != nil {
		return nil, nil, err
	}
	g.joinSubagents(all, claimed)

	old, members := map[string]bool{}, map[string][]string{}
	var order []string
	for _, k := range all {
		group := g.find(k.id)
		if members[group] = append(members[group], k.id); !old[group] && k.started.Before(cutoff) {
			old[group], order = true, append(order, group)
		}
	}
	conversations := make([][]string, len(order))
	for i, group := range order {
		conversations[i] = members[group]
	}
	return conversations, claimed, nil
}

// joinSubagents adds to each group that Hermes must delete its subagents, at any depth.
func (g groups) joinSubagents(all []kin, claimed claims) {
	byHermes := map[string]bool{}
	for id, c := range claimed {
		if c.hermes {
			byHermes[g.find(id)] = true
		}
	}
	for joined := true; joined; {
		joined = false
		for _, k := range all {
			for _, delegator := range k.delegated {
				joined = byHermes[g.find(delegator)] && g.join(k.id, delegator) || joined
			}
		}
	}
}
