package sessions

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

// RetentionDays is how long a conversation is kept after its last use, unless something says otherwise.
const RetentionDays = 90

// Pruning chooses what [DB.PlanPrune] takes.
type Pruning struct {
	Before    time.Time // conversations last used before this; see [DaysAgo]
	Sources   []string  // only those that began in one of these, in any case; all, if there are none
	Unended   bool      // also those that never ended, as after a crash
	Permanent bool      // erase them, and keep nothing in the trash
	Now       time.Time // the present, if zero

	archivedToo bool
	noHermes    error // why Hermes cannot be run to delete the chats of its gateway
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

// PlanPrune previews deleting old conversations, oldest first. One goes only if all its sessions have
// ended, were last used before the cutoff, are neither pinned nor archived, and are not claimed by
// the agent. Any other session that began before the cutoff is listed as spared. It writes nothing;
// give the result to [DB.Remove]. It is NotFound for a source that the store does not have, and
// Unsupported where only Hermes can delete.
func (db *DB) PlanPrune(ctx context.Context, p Pruning) (Removal, error) {
	plan := newRemoval(p.Now)
	p.Now = orNow(p.Now)
	plan.Before, plan.Permanent = Time{p.Before.UTC()}, p.Permanent
	_, p.noHermes = db.hermesDelete()
	err := db.read(ctx, func(tx *txn) error {
		if err := tx.checkSources(ctx, p.Sources); err != nil {
			return err
		}
		units, err := db.selectOld(ctx, tx, p, &plan)
		if err != nil || len(units) == 0 {
			return err
		}
		plan.take(units)
		return tx.schema.messagesWritable()
	})
	if slices.ContainsFunc(plan.Spared, func(s Spared) bool { return s.Reason == sparedLedger }) {
		plan.Warnings = append(plan.Warnings, p.noHermes.Error())
	}
	return plan, err
}

// checkSources is NotFound unless some session has each of the sources.
func (tx *txn) checkSources(ctx context.Context, sources []string) error {
	known, err := tx.texts(ctx, "SELECT DISTINCT source FROM sessions ORDER BY source")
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

// selectOld returns the conversations that p takes, and adds the sessions that it spares to plan.
func (db *DB) selectOld(ctx context.Context, tx *txn, p Pruning, plan *Removal) ([][]Doomed, error) {
	conversations, claimed, err := tx.begunBefore(ctx, p.Before, p.Now)
	if err != nil {
		return nil, err
	}
	all, err := tx.sessions(ctx, slices.Concat(conversations...)...)
	if err != nil {
		return nil, err
	}
	if err := db.claimOpen(ctx, tx, claimed, all, nil, p.Now); err != nil {
		return nil, err
	}
	var going [][]Session
	for _, ids := range conversations {
		segments := all[:len(ids)]
		all = all[len(ids):]
		if len(p.Sources) > 0 && !containsFold(p.Sources, segments[0].Source) {
			continue
		}
		reason := func(s Session) Reason { return p.spares(s, claimed[s.ID]) }
		others := sparedLineage
		if !slices.ContainsFunc(segments, func(s Session) bool { return reason(s) != "" }) {
			if p.noHermes == nil || !claimed.hermes(ids) {
				going = append(going, segments)
				continue
			}
			others = sparedLedger
		}
		for _, s := range segments {
			if s.StartedAt.Before(p.Before) {
				plan.Spared = append(plan.Spared, Spared{ID: s.ID, Name: s.Name(), Reason: cmp.Or(reason(s), others)})
			}
		}
	}
	doomed, err := tx.doom(ctx, slices.Concat(going...))
	units := make([][]Doomed, len(going))
	for i, segments := range going {
		units[i], doomed = doomed[:len(segments)], doomed[len(segments):]
		byHermes := claimed.hermes(sessionIDs(segments))
		for j := range units[i] {
			units[i][j].ByHermes = byHermes
		}
	}
	return units, err
}

// spares returns why p leaves a session that has the claim c, or "" if nothing about the session itself says to.
func (p Pruning) spares(s Session, c claim) Reason {
	recent := s.LastActive.IsZero() || !s.LastActive.Before(p.Before) || !s.StartedAt.Before(p.Before)
	switch {
	case s.EndedAt.IsZero() && recent || c.reason == sparedOpen:
		return sparedOpen
	case s.Pinned:
		return sparedPinned
	case recent:
		return sparedRecent
	case s.Archived && !p.archivedToo:
		return sparedArchived
	case s.EndedAt.IsZero() && !p.Unended:
		return cmp.Or(c.reason, sparedUnended)
	default:
		return c.reason
	}
}
