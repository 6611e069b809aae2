package prune

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/trash"
)

// Removal lists the sessions that a delete or prune removes, and those that it keeps. [PlanDelete], [Plan] and
// [PlanAuto] return it as a preview, and [Remove] as a record of what was done.
type Removal struct {
	Deleted  []string `json:"deleted"`
	Sessions []Target `json:"sessions"` // the same sessions, described
	Spared   []Spared `json:"spared"`
	Orphaned []string `json:"orphaned"` // sessions that stay, and lose their parent
	Messages int      `json:"messages"`
	Bytes    int64    `json:"bytes"` // of text; the indexes free more
	DryRun   bool     `json:"dry_run"`

	Permanent bool `json:"permanent"` // the sessions are erased, and do not go to the trash

	// MemorySources are those of the sessions that wrote an entry which memory holds. Package history fills it in.
	MemorySources []string `json:"memory_sources"`

	Before   sessions.Time `json:"before,omitzero"`   // a prune deletes what was last used before this
	Skipped  string        `json:"skipped,omitempty"` // why an automatic prune is not due
	Archive  string        `json:"archive,omitempty"` // the file that holds what was deleted
	Vacuumed bool          `json:"vacuumed"`
	Warnings []string      `json:"warnings,omitempty"`

	units        [][]Target // groups of sessions, each deleted atomically
	now          time.Time  // the caller's clock, or zero for the real one
	allOrNothing bool       // a unit that cannot be deleted is an error, rather than being skipped
	trashed      bool       // the sessions are only in the trash
	auto         bool       // it is an automatic prune, whose time is recorded
	vacuum       bool       // which also shrinks the store
}

// Target is a session that a [Removal] deletes.
type Target struct {
	ShortID    string        `json:"-"`
	ID         string        `json:"id"`
	Name       string        `json:"name"` // see [sessions.Session.Name]
	Source     string        `json:"source"`
	LastActive sessions.Time `json:"last_active"`
	Open       bool          `json:"open"`      // it has not ended: an agent is using it, or crashed
	Subagent   bool          `json:"subagent"`  // it is deleted with the session that delegated to it
	ByHermes   bool          `json:"by_hermes"` // the gateway owns its chat, so Hermes deletes it
	Messages   int           `json:"messages"`
	Bytes      int64         `json:"bytes"`

	state    string // changes whenever the session is written to, resumed, renamed, pinned or archived
	children []string
}

// Spared is a session that a prune leaves although it is old.
type Spared struct {
	ShortID string `json:"-"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Reason  Reason `json:"reason"`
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
	sparedChain      Reason = "lineage"
	sparedLease      Reason = "turn_lease"
	sparedLock       Reason = "compression_lock"
	sparedGateway    Reason = "runtime_ledger"
	sparedChanged    Reason = "changed"
)

var reasonWords = map[Reason]string{
	sparedOpen:       "still active",
	sparedUnended:    "never ended",
	sparedReferenced: "referred to by an unknown table",
	sparedPinned:     "pinned",
	sparedRecent:     "used recently",
	sparedArchived:   "archived",
	sparedChain:      "part of a conversation that stays",
	sparedLease:      "in the middle of a turn",
	sparedLock:       "being compressed",
	sparedGateway:    "only Hermes can delete it",
	sparedChanged:    "changed since the preview",
}

// Words gives the reason in a few words for a user.
func (r Reason) Words() string { return reasonWords[r] }

func newRemoval(now time.Time) Removal {
	return Removal{
		Deleted: []string{}, Sessions: []Target{}, Spared: []Spared{}, Orphaned: []string{}, MemorySources: []string{}, DryRun: true, now: now,
	}
}

// setUnits makes units what the removal deletes, and computes the totals.
func (r *Removal) setUnits(units [][]Target) {
	r.units, r.Sessions = units, append([]Target{}, slices.Concat(units...)...)
	r.Deleted, r.Orphaned, r.Messages, r.Bytes = targetIDs(r.Sessions), []string{}, 0, 0
	deleting := conv.Set(r.Deleted)
	for _, d := range r.Sessions {
		r.Messages += d.Messages
		r.Bytes += d.Bytes
		for _, child := range d.children {
			if !deleting[child] {
				r.Orphaned = append(r.Orphaned, child)
			}
		}
	}
}

func targetIDs(list []Target) []string { return conv.Map(list, func(d Target) string { return d.ID }) }

func sessionIDs(list []sessions.Session) []string {
	return conv.Map(list, func(s sessions.Session) string { return s.ID })
}

const targetsSQL = `SELECT s.id, count(m.id),
		coalesce(octet_length({s.system_prompt}), 0) + CAST(total(octet_length(m.content))
			+ total(octet_length({m.tool_calls})) + total(octet_length({m.reasoning})) AS INTEGER),
		count(m.id) || quote(max(m.id)) || ' ' || quote({s.ended_at}) || ' ' || quote({s.last_activity_at}) || ' ' ||
			quote({s.title}) || {s.pinned} || {s.archived} || quote({s.transcript_revision})
	FROM sessions s LEFT JOIN messages m ON m.session_id = s.id
	WHERE s.id IN (SELECT value FROM json_each(?)) GROUP BY s.id`

// loadTargets returns, by id, the size, state and children of those of the sessions that exist.
func loadTargets(ctx context.Context, tx *db.Tx, ids []string) (map[string]Target, error) {
	found, list := make(map[string]Target, len(ids)), []any{db.JSONList(ids)}
	err := tx.Each(ctx, targetsSQL, list, func(rows *sql.Rows) error {
		var d Target
		err := rows.Scan(&d.ID, &d.Messages, &d.Bytes, &d.state)
		found[d.ID] = d
		return err
	})
	if err != nil {
		return nil, err
	}
	err = tx.Each(ctx, `SELECT {s.parent_session_id}, s.id FROM sessions s
		WHERE {s.parent_session_id} IN (SELECT value FROM json_each(?)) ORDER BY s.id`, list, func(rows *sql.Rows) error {
		var parent, child db.Text
		err := rows.Scan(&parent, &child)
		if d, ok := found[string(parent)]; ok {
			d.children = append(d.children, string(child))
			found[d.ID] = d
		}
		return err
	})
	return found, err
}

// describeTargets returns a Target for each session, in order.
func describeTargets(ctx context.Context, tx *db.Tx, list []sessions.Session) ([]Target, error) {
	loaded, err := loadTargets(ctx, tx, sessionIDs(list))
	return conv.Map(list, func(s sessions.Session) Target {
		d := loaded[s.ID]
		d.ShortID = s.ShortID
		d.ID, d.Name, d.Source, d.LastActive, d.Open = s.ID, s.Name(), s.Source, s.LastActive, s.EndedAt.IsZero()
		return d
	}), err
}

// Totals summarises what is deleted, as in "3 sessions (12 messages, 4.1 KiB)".
func (r Removal) Totals() string {
	messages := english.Plural(r.Messages, "message", "")
	return fmt.Sprintf("%s (%s, %s)", english.Plural(len(r.Deleted), "session", ""), messages, conv.ByteSize(r.Bytes))
}

// Cutoff formats Before as a local date and time.
func (r Removal) Cutoff() string { return r.Before.Local().Format("2006-01-02 15:04") }

// Outcome says what became of the sessions, as in "Deleted 3 sessions (12 messages, 4.1 KiB) for good".
func (r Removal) Outcome() string {
	if r.Permanent {
		return "Deleted " + r.Totals() + " for good"
	}
	return fmt.Sprintf("Deleted %s; the trash keeps a copy for %d days", r.Totals(), trash.Days)
}

// Unended counts the sessions that a prune spares only because they never ended.
func (r Removal) Unended() (n int) {
	for _, s := range r.Spared {
		if s.Reason == sparedUnended {
			n++
		}
	}
	return n
}

// Remarks returns a sentence for each consequence that a user may not expect.
func (r Removal) Remarks() []string {
	if r.trashed {
		return []string{"It is in the trash, and will be erased from there."}
	}
	var remarks []string
	subagents, open := 0, false
	for _, s := range r.Sessions {
		if open = open || s.Open; s.Subagent {
			subagents++
		}
	}
	if segments := len(r.Sessions) - subagents; r.allOrNothing && segments > 1 && r.needsHermes() {
		remarks = append(remarks, fmt.Sprintf("The chat has %d sessions, and all of them will go.", segments))
	} else if r.allOrNothing && segments > 1 {
		remarks = append(remarks, fmt.Sprintf("The conversation was compressed, and all %d segments will go.", segments))
	}
	if r.needsHermes() {
		remarks = append(remarks, "Hermes will be run to delete what its gateway owns.")
	}
	if subagents > 0 {
		remarks = append(remarks, english.Plural(subagents, "subagent session goes", "subagent sessions go")+" with it.")
	}
	if n := len(r.Orphaned); n > 0 {
		remarks = append(remarks, english.Plural(n, "child session stays", "child sessions stay")+", with no parent.")
	}
	if n := len(r.MemorySources); n > 0 {
		kept := "its origin is kept, with what you had just said."
		if r.Permanent {
			kept = "of its origin, only the id and the time are kept."
		}
		remarks = append(remarks, english.Plural(n, "session is", "sessions are")+" the source of a memory entry; "+kept)
	}
	if open && r.allOrNothing {
		remarks = append(remarks, "It has not ended: an agent that is still in it will fail to save its next message.")
	}
	return remarks
}
