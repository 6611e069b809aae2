package sessions

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// Removal lists the sessions that a delete or a prune takes, and those that it spares. It is a preview
// when it comes from [DB.PlanDelete], [DB.PlanPrune] or [DB.PlanAutoPrune], and a record of what was
// done when it comes from [DB.Remove].
type Removal struct {
	Deleted  []string `json:"deleted"`
	Sessions []Doomed `json:"sessions"` // the same sessions, described
	Spared   []Spared `json:"spared"`
	Orphaned []string `json:"orphaned"` // sessions that stay, and lose their parent
	Messages int      `json:"messages"`
	Bytes    int64    `json:"bytes"` // of text; the indexes free more
	DryRun   bool     `json:"dry_run"`

	Permanent bool `json:"permanent"` // the sessions are erased, and do not go to the trash

	Before   Time     `json:"before,omitzero"`   // a prune takes what was last used before this
	Skipped  string   `json:"skipped,omitempty"` // why an automatic prune is not due
	Archive  string   `json:"archive,omitempty"` // the file that holds what was deleted
	Vacuumed bool     `json:"vacuumed"`
	Warnings []string `json:"warnings,omitempty"`

	units   [][]Doomed // each goes whole or not at all
	now     time.Time  // the caller's clock, or zero for the real one
	whole   bool       // a unit that cannot go is an error, and not something to spare
	trashed bool       // the sessions are only in the trash
	auto    *autoPolicy
}

// Doomed is a session that a [Removal] takes.
type Doomed struct {
	ID         string `json:"id"`
	Name       string `json:"name"` // see [Session.Name]
	Source     string `json:"source"`
	LastActive Time   `json:"last_active"`
	Open       bool   `json:"open"`      // it has not ended: an agent is using it, or crashed
	Subagent   bool   `json:"subagent"`  // it goes because the session that delegated to it does
	ByHermes   bool   `json:"by_hermes"` // the gateway owns its chat, so Hermes deletes it
	Messages   int    `json:"messages"`
	Bytes      int64  `json:"bytes"`

	state    sessionState
	children []string
}

// Spared is a session that a prune leaves although it is old.
type Spared struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Reason Reason `json:"reason"`
}

// Reason is why a session is spared.
type Reason string

const (
	sparedOpen       Reason = "active"
	sparedUnended    Reason = "never_ended"
	sparedReferenced Reason = "referenced"
	sparedPinned     Reason = "pinned"
	sparedRecent     Reason = "recently_used"
	sparedArchived   Reason = "archived"
	sparedLineage    Reason = "lineage"
	sparedLease      Reason = "turn_lease"
	sparedLock       Reason = "compression_lock"
	sparedLedger     Reason = "runtime_ledger"
	sparedChanged    Reason = "changed"
)

var reasonWords = map[Reason]string{
	sparedOpen:       "still active",
	sparedUnended:    "never ended",
	sparedReferenced: "referred to by an unknown table",
	sparedPinned:     "pinned",
	sparedRecent:     "used recently",
	sparedArchived:   "archived",
	sparedLineage:    "part of a conversation that stays",
	sparedLease:      "in the middle of a turn",
	sparedLock:       "being compressed",
	sparedLedger:     "only Hermes can delete it",
	sparedChanged:    "changed since the preview",
}

// Words gives the reason in a few words for a person.
func (r Reason) Words() string { return reasonWords[r] }

func newRemoval(now time.Time) Removal {
	return Removal{Deleted: []string{}, Sessions: []Doomed{}, Spared: []Spared{}, Orphaned: []string{}, DryRun: true, now: now}
}

// take makes units what the removal deletes, and works out the totals.
func (r *Removal) take(units [][]Doomed) {
	r.units, r.Sessions = units, append([]Doomed{}, slices.Concat(units...)...)
	r.Deleted, r.Orphaned, r.Messages, r.Bytes = doomedIDs(r.Sessions), []string{}, 0, 0
	going := idSet(r.Deleted)
	for _, d := range r.Sessions {
		r.Messages += d.Messages
		r.Bytes += d.Bytes
		for _, child := range d.children {
			if !going[child] {
				r.Orphaned = append(r.Orphaned, child)
			}
		}
	}
}

func doomedIDs(list []Doomed) []string {
	ids := make([]string, len(list))
	for i, d := range list {
		ids[i] = d.ID
	}
	return ids
}

func idSet(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

func sessionIDs(list []Session) []string {
	ids := make([]string, len(list))
	for i, s := range list {
		ids[i] = s.ID
	}
	return ids
}

// sessionState changes whenever a session is written to, resumed, renamed, pinned or archived.
type sessionState string

const doomedSQL = `SELECT s.id, count(m.id),
		coalesce(octet_length({s.system_prompt}), 0) + CAST(total(octet_length(m.content))
			+ total(octet_length({m.tool_calls})) + total(octet_length({m.reasoning})) AS INTEGER),
		count(m.id) || quote(max(m.id)) || ' ' || quote({s.ended_at}) || ' ' || quote({s.last_activity_at}) || ' ' ||
			quote({s.title}) || {s.pinned} || {s.archived} || quote({s.transcript_revision})
	FROM sessions s LEFT JOIN messages m ON m.session_id = s.id
	WHERE s.id IN (SELECT value FROM json_each(?)) GROUP BY s.id`

// weigh returns, by id, the size, state and children of those of the sessions that exist.
func (tx *txn) weigh(ctx context.Context, ids []string) (map[string]Doomed, error) {
	found, list := make(map[string]Doomed, len(ids)), []any{jsonList(ids)}
	err := tx.each(ctx, doomedSQL, list, func(rows *sql.Rows) error {
		var d Doomed
		err := rows.Scan(&d.ID, &d.Messages, &d.Bytes, &d.state)
		found[d.ID] = d
		return err
	})
	if err != nil {
		return nil, err
	}
	err = tx.each(ctx, `SELECT {s.parent_session_id}, s.id FROM sessions s
		WHERE {s.parent_session_id} IN (SELECT value FROM json_each(?)) ORDER BY s.id`, list, func(rows *sql.Rows) error {
		var parent, child text
		err := rows.Scan(&parent, &child)
		if d, ok := found[string(parent)]; ok {
			d.children = append(d.children, string(child))
			found[d.ID] = d
		}
		return err
	})
	return found, err
}

// doom describes sessions that are to go, in their order.
func (tx *txn) doom(ctx context.Context, list []Session) ([]Doomed, error) {
	weights, err := tx.weigh(ctx, sessionIDs(list))
	doomed := make([]Doomed, len(list))
	for i, s := range list {
		d := weights[s.ID]
		d.ID, d.Name, d.Source, d.LastActive, d.Open = s.ID, s.Name(), s.Source, s.LastActive, s.EndedAt.IsZero()
		doomed[i] = d
	}
	return doomed, err
}

// withContinuations returns the sessions, and every later segment of each, oldest first.
func (tx *txn) withContinuations(ctx context.Context, ids []string) ([]string, error) {
	return tx.texts(ctx, `WITH RECURSIVE segment(id) AS (
			SELECT value FROM json_each(?)
			UNION SELECT s.id FROM segment x JOIN sessions p ON p.id = x.id
				JOIN sessions s ON {s.parent_session_id} = p.id WHERE `+tx.schema.continues()+`
		) SELECT s.id FROM segment x CROSS JOIN sessions s ON s.id = x.id ORDER BY s.started_at, s.id`, jsonList(ids))
}
