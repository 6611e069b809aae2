// Package prune deletes conversations, one at a time or by age, and shrinks the store. A deletion has two
// steps: a Plan function previews it, and [Remove] carries out the preview.
package prune

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// RetentionDays is how long a conversation is kept after its last use, unless something says otherwise.
const RetentionDays = 90

// Options chooses what [Plan] deletes.
type Options struct {
	Before    time.Time // conversations last used before this; see [DaysAgo]
	Sources   []string  // only those that began in one of these, in any case; all, if there are none
	Unended   bool      // also those that never ended, as after a crash
	Permanent bool      // erase them, and keep nothing in the trash
	Now       time.Time // the present, if zero

	includeArchived bool
	hermesErr       error // why Hermes cannot be run to delete the chats of its gateway
}

// DaysAgo returns the time that many days before now, for [Options.Before]. A negative number fails with BadArguments.
func DaysAgo(days float64, now time.Time) (time.Time, error) {
	if !(days >= 0) { // NaN too
		return time.Time{}, store.Errorf(store.BadArguments, "%v is not a number of days to keep", days).Hintf("give 0 or more")
	}
	const longest = 100 * 365 // before any conversation, and within a Duration
	return now.Add(-time.Duration(min(days, longest) * float64(24*time.Hour))), nil
}

// Plan previews deleting old conversations, oldest first. One is deleted only if all its sessions have ended, were last
// used before the cutoff, are neither pinned nor archived, and are not in use. Any other session that began before the
// cutoff is listed as spared. Plan writes nothing; pass the result to [Remove]. It fails with NotFound for an unknown
// source, and with Unsupported where only Hermes can delete.
func Plan(ctx context.Context, sdb *sessions.DB, p Options) (Removal, error) {
	plan := newRemoval(p.Now)
	p.Now = conv.OrNow(p.Now)
	plan.Before, plan.Permanent = sessions.Time{Time: p.Before.UTC()}, p.Permanent
	_, p.hermesErr = hermesDeleteCommand(sdb)
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		if err := checkSources(ctx, tx, p.Sources); err != nil {
			return err
		}
		units, err := selectOld(ctx, sdb, tx, p, &plan)
		if err != nil || len(units) == 0 {
			return err
		}
		plan.setUnits(units)
		return tx.Schema.CheckWritable()
	})
	if slices.ContainsFunc(plan.Spared, func(s Spared) bool { return s.Reason == sparedGateway }) {
		plan.Warnings = append(plan.Warnings, p.hermesErr.Error())
	}
	return plan, err
}

// checkSources fails with NotFound unless some session has each of the sources.
func checkSources(ctx context.Context, tx *db.Tx, sources []string) error {
	known, err := tx.Strings(ctx, "SELECT "+db.SourceSQL+" FROM sessions s UNION SELECT source FROM sessions ORDER BY 1")
	for _, source := range sources {
		if len(known) > 0 && !containsFold(known, source) {
			return store.Errorf(store.NotFound, "there is no source %q, so nothing was pruned", source).
				Hintf("the sources here are %s", strings.Join(known, ", "))
		}
	}
	return err
}

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(strings.TrimSpace(item), strings.TrimSpace(s)) })
}

// selectOld returns the conversations to delete, and adds the spared sessions to plan.
func selectOld(ctx context.Context, sdb *sessions.DB, tx *db.Tx, p Options, plan *Removal) ([][]Target, error) {
	conversations, claimed, err := startedBefore(ctx, tx, p.Before, p.Now)
	if err != nil {
		return nil, err
	}
	all, err := sessions.Load(ctx, tx, slices.Concat(conversations...)...)
	if err != nil {
		return nil, err
	}
	if err := claimed.addOpen(ctx, sdb, tx, all, nil, p.Now); err != nil {
		return nil, err
	}
	var local []string // "local" names the chats that the gateway owns, whatever their own source
	if containsFold(p.Sources, "local") {
		if local, err = tx.Strings(ctx, "SELECT id FROM sessions WHERE source = 'local' ORDER BY id"); err != nil {
			return nil, err
		}
	}
	var deleting [][]sessions.Session
	for _, ids := range conversations {
		segments := all[:len(ids)]
		all = all[len(ids):]
		if _, isLocal := slices.BinarySearch(local, ids[0]); len(p.Sources) > 0 && !isLocal && !containsFold(p.Sources, segments[0].Source) {
			continue
		}
		reason := func(s sessions.Session) Reason { return p.spareReason(s, claimed[s.ID]) }
		others := sparedChain
		if !slices.ContainsFunc(segments, func(s sessions.Session) bool { return reason(s) != "" }) {
			if p.hermesErr == nil || !claimed.needHermes(ids) {
				deleting = append(deleting, segments)
				continue
			}
			others = sparedGateway
		}
		for _, s := range segments {
			if s.StartedAt.Before(p.Before) {
				plan.Spared = append(plan.Spared, Spared{ID: s.ID, ShortID: s.ShortID, Name: s.Name(), Reason: cmp.Or(reason(s), others)})
			}
		}
	}
	targets, err := describeTargets(ctx, tx, slices.Concat(deleting...))
	units := make([][]Target, len(deleting))
	for i, segments := range deleting {
		units[i], targets = targets[:len(segments)], targets[len(segments):]
		byHermes := claimed.needHermes(sessionIDs(segments))
		for j := range units[i] {
			units[i][j].ByHermes = byHermes
		}
	}
	return units, err
}

// spareReason returns why a session with the claim c is kept, or "" if it can be deleted.
func (p Options) spareReason(s sessions.Session, c claim) Reason {
	recent := s.LastActive.IsZero() || !s.LastActive.Before(p.Before) || !s.StartedAt.Before(p.Before)
	switch {
	case s.EndedAt.IsZero() && recent || c.reason == sparedOpen:
		return sparedOpen
	case s.Pinned:
		return sparedPinned
	case recent:
		return sparedRecent
	case s.Archived && !p.includeArchived:
		return sparedArchived
	case s.EndedAt.IsZero() && !p.Unended:
		return cmp.Or(c.reason, sparedUnended)
	default:
		return c.reason
	}
}

// groups is a union-find over session ids. An id that it does not hold is a group by itself.
type groups map[string]string

// find returns the id that represents id's group.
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

// relations holds a session's links to others.
type relations struct {
	id        string
	started   sessions.Time
	previous  string   // the segment that it continues
	delegated []string // the sessions whose subagent it is
}

// loadRelations returns every session, oldest first.
func loadRelations(ctx context.Context, tx *db.Tx) ([]relations, error) {
	continues, delegator := chain.ContinuesSQL(tx.Schema), db.ConfigValue(string(sessions.Delegate))
	query := `SELECT s.id, s.started_at, iif(` + continues + `, p.id, NULL), ` + delegator + `, p.id
		FROM sessions s LEFT JOIN sessions p ON p.id = {s.parent_session_id}
		WHERE typeof(s.id) = 'text' ORDER BY s.started_at, s.id`
	return db.Collect(ctx, tx, query, nil, func(rows *sql.Rows) (k relations, _ error) {
		var delegator, parent db.Text
		err := rows.Scan(&k.id, &k.started, (*db.Text)(&k.previous), &delegator, &parent)
		if delegator != "" {
			k.delegated = []string{string(delegator), string(parent)}
		}
		return k, err
	})
}

// startedBefore returns the sessions of each conversation that has one from before cutoff, oldest first, and the claims
// on them at the time now. A chat of the gateway's is one conversation. One that Hermes must delete includes its
// subagents, since Hermes deletes them too.
func startedBefore(ctx context.Context, tx *db.Tx, cutoff, now time.Time) ([][]string, claims, error) {
	all, err := loadRelations(ctx, tx)
	if err != nil {
		return nil, nil, err
	}
	chats, err := chain.GatewayChats(ctx, tx)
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
		for _, id := range chat.Sessions {
			g.join(id, chat.Sessions[0])
		}
	}
	claimed, err := loadClaims(ctx, tx, ids, now)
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
	return conv.Map(order, func(group string) []string { return members[group] }), claimed, nil
}

// joinSubagents adds to each group that Hermes must delete its subagents, at any depth.
func (g groups) joinSubagents(all []relations, claimed claims) {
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
