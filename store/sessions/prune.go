package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"cairn/store"
)

// RetentionDays is how long a conversation is kept after its last use, unless something says otherwise.
const RetentionDays = 90

// Pruning chooses what [DB.PlanPrune] takes.
type Pruning struct {
	Before time.Time // conversations last used before this; see [DaysAgo]
	Source string    // only those that began in this source
	Now    time.Time // the present, if zero

	archivedToo bool
}

// DaysAgo returns the time that many days before now, for [Pruning.Before]. A negative number is
// BadArguments.
func DaysAgo(days float64, now time.Time) (time.Time, error) {
	if !(days >= 0) { // NaN too
		return time.Time{}, store.Errorf(store.BadArguments, "%v is not a number of days to keep", days).Hintf("give 0 or more")
	}
	const longest = 100 * 365 // before any conversation, and within a Duration
	return now.Add(-time.Duration(min(days, longest) * float64(day))), nil
}

// PlanPrune previews deleting old conversations, oldest first. One goes only if all its segments have
// ended, were last used before the cutoff, are neither pinned nor archived, and are not claimed by
// the agent. Any other session that began before the cutoff is listed as spared. It writes nothing;
// give the result to [DB.Remove]. It is Unsupported where only Hermes can delete.
func (db *DB) PlanPrune(ctx context.Context, p Pruning) (Removal, error) {
	plan := newRemoval(p.Now)
	p.Now = orNow(p.Now)
	plan.Before = Time{p.Before.UTC()}
	err := db.read(ctx, func(tx *txn) error {
		going, err := tx.selectOld(ctx, p, &plan)
		if err != nil || len(going) == 0 {
			return err
		}
		doomed, err := tx.doom(ctx, slices.Concat(going...))
		units := make([][]Doomed, len(going))
		for i, segments := range going {
			units[i], doomed = doomed[:len(segments)], doomed[len(segments):]
		}
		plan.take(units)
		return cmp.Or(err, tx.schema.messagesWritable())
	})
	return plan, err
}

// selectOld returns the conversations that p takes, and adds the sessions that it spares to plan.
func (tx *txn) selectOld(ctx context.Context, p Pruning, plan *Removal) ([][]Session, error) {
	conversations, err := tx.begunBefore(ctx, p.Before)
	if err != nil {
		return nil, err
	}
	claimed, err := tx.claimed(ctx, slices.Concat(conversations...), p.Now)
	if err != nil {
		return nil, err
	}
	all, err := tx.sessions(ctx, slices.Concat(conversations...)...)
	if err != nil {
		return nil, err
	}
	var going [][]Session
	for _, ids := range conversations {
		segments := all[:len(ids)]
		all = all[len(ids):]
		if p.Source != "" && segments[0].Source != p.Source {
			continue
		}
		reason := func(s Session) Reason { return cmp.Or(p.spares(s), claimed[s.ID]) }
		if !slices.ContainsFunc(segments, func(s Session) bool { return reason(s) != "" }) {
			going = append(going, segments)
			continue
		}
		for _, s := range segments {
			if s.StartedAt.Before(p.Before) {
				plan.Spared = append(plan.Spared, Spared{ID: s.ID, Name: s.Name(), Reason: cmp.Or(reason(s), sparedLineage)})
			}
		}
	}
	return going, nil
}

// spares returns why p leaves a session, or "" if nothing about the session itself says to.
func (p Pruning) spares(s Session) Reason {
	switch {
	case s.EndedAt.IsZero():
		return sparedOpen
	case s.Pinned:
		return sparedPinned
	case s.LastActive.IsZero() || !s.LastActive.Before(p.Before) || !s.StartedAt.Before(p.Before):
		return sparedRecent
	case s.Archived && !p.archivedToo:
		return sparedArchived
	default:
		return ""
	}
}

// begunBefore returns the segments of each conversation that has one from before cutoff, oldest first.
func (tx *txn) begunBefore(ctx context.Context, cutoff time.Time) ([][]string, error) {
	var ids []string
	previous, old := map[string]string{}, map[string]bool{}
	err := tx.each(ctx, `SELECT s.id, s.started_at, iif(`+tx.schema.continues()+`, p.id, NULL)
		FROM sessions s LEFT JOIN sessions p ON p.id = {s.parent_session_id}
		WHERE typeof(s.id) = 'text' ORDER BY s.started_at, s.id`, nil, func(rows *sql.Rows) error {
		var id string
		var started Time
		var parent sql.NullString
		err := rows.Scan(&id, &started, &parent)
		ids, previous[id], old[id] = append(ids, id), parent.String, started.Before(cutoff)
		return err
	})
	var conversations [][]string
	place := map[string]int{}
	for _, id := range ids {
		root := firstSegment(id, previous)
		if _, seen := place[root]; !seen {
			place[root], conversations = len(conversations), append(conversations, nil)
		}
		conversations[place[root]] = append(conversations[place[root]], id)
	}
	return slices.DeleteFunc(conversations, func(segments []string) bool {
		return !slices.ContainsFunc(segments, func(id string) bool { return old[id] })
	}), err
}

// firstSegment follows previous back from id. If that leads round a cycle, its least id stands for it.
func firstSegment(id string, previous map[string]string) string {
	var path []string
	for previous[id] != "" {
		if i := slices.Index(path, id); i >= 0 {
			return slices.Min(path[i:])
		}
		path, id = append(path, id), previous[id]
	}
	return id
}
