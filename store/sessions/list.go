package sessions

import (
	"context"
	"database/sql"

	"cairn/store"
)

// ListOrder is the order of a list of sessions, latest first.
type ListOrder string

// The orders.
const (
	ByStart    ListOrder = "started"
	ByActivity ListOrder = "active"
)

// Filter chooses a page of sessions. The zero Filter gives all that `hermes sessions list` shows.
type Filter struct {
	Source string
	Order  ListOrder // ByStart if empty
	Limit  int       // 0 is no limit
	Offset int       // how many to pass over first

	// All lists every row by itself: earlier segments, subagents, and archived and hidden sessions.
	All bool
}

// Page is part of a list of sessions.
type Page struct {
	Sessions []Session `json:"sessions"`
	More     bool      `json:"more"` // others follow
}

// List returns conversations as Hermes lists them: branches but no subagents, and for a compressed
// conversation its latest segment, in the place of its first. By start time, the cost depends on the
// page alone; by activity, it is one index probe for each session. A negative number or an unknown
// order is BadArguments.
func (db *DB) List(ctx context.Context, f Filter) (Page, error) {
	page := Page{Sessions: []Session{}}
	if err := f.check(); err != nil {
		return page, err
	}
	err := db.read(ctx, func(tx *txn) error {
		pick := tx.byStart
		if f.Order == ByActivity {
			pick = tx.byActivity
		}
		ids, err := pick(ctx, f)
		if err != nil {
			return err
		}
		if f.Limit > 0 && len(ids) > f.Limit {
			ids, page.More = ids[:f.Limit], true
		}
		if page.Sessions, err = tx.sessions(ctx, ids...); err != nil || f.All {
			return err
		}
		return tx.showTips(ctx, page.Sessions)
	})
	return page, err
}

func (f Filter) check() error {
	switch {
	case f.Limit < 0 || f.Offset < 0:
		return store.Errorf(store.BadArguments, "cannot count %d sessions", min(f.Limit, f.Offset)).
			Hintf("give a positive number, or a limit of 0 for all of them")
	case f.Order != "" && f.Order != ByStart && f.Order != ByActivity:
		return store.Errorf(store.BadArguments, "sessions cannot be sorted by %q", f.Order).
			Hintf("sort by %s or %s", ByStart, ByActivity)
	default:
		return nil
	}
}

// listed is SQL for whether session s has a place in the list. It takes the source as ?1.
func (s *schema) listed(f Filter) string {
	source := "(?1 = '' OR s.source = ?1)"
	if f.All {
		return source
	}
	if f.Source == "" {
		source += " AND s.source IS NOT 'tool'"
		if s.inheritsConfig() {
			source += " AND s.source NOT IN ('kanban', 'oneshot')"
		}
	}
	return source + " AND " + s.standsAlone() + " AND " + marker("_delegate_from") + " IS NULL" +
		" AND NOT {s.archived} AND NOT {s.hidden}"
}

// byStart returns the ids of a page, and one more if any follow. Nothing else about a session is
// read until the page is known, since most of its columns lie beyond its system prompt.
func (tx *txn) byStart(ctx context.Context, f Filter) ([]string, error) {
	limit := -1
	if f.Limit > 0 {
		limit = f.Limit + 1
	}
	return tx.texts(ctx, "SELECT s.id FROM sessions s"+tx.schema.indexedBy("idx_sessions_started")+
		" WHERE "+tx.schema.listed(f)+" ORDER BY s.started_at DESC LIMIT ?2 OFFSET ?3", f.Source, limit, f.Offset)
}

// activitySQL is when session s was last used. For most sessions, indexes alone answer it.
// As in lastMessageSQL, a time written as text must not outrank every number.
const activitySQL = `max(
	coalesce(` + lastMessageSQL + `, iif(s.started_at < '', s.started_at, unixepoch(s.started_at)), 0),
	iif({s.last_activity_at} < '', {s.last_activity_at}, 0))`

// byActivity is [txn.byStart] in the order of last use. A conversation takes the place of the first of
// its segments to be met.
func (tx *txn) byActivity(ctx context.Context, f Filter) ([]string, error) {
	listed := tx.schema.listed(f)
	continues := "EXISTS (SELECT 1 FROM sessions p WHERE p.id = {s.parent_session_id} AND " + tx.schema.continues() + ")"
	if f.All {
		continues = "0"
	}
	var roots []string
	seen := map[string]bool{"": true}
	// The inner LIMIT keeps the sort apart, so that rows are read only as far as they are needed.
	err := tx.each(ctx, `SELECT s.id, `+continues+` FROM (
			SELECT s.rowid AS r FROM sessions s `+tx.schema.indexedBy("sqlite_autoindex_sessions_1")+`
			ORDER BY `+activitySQL+` DESC, s.id DESC LIMIT -1
		) x CROSS JOIN sessions s ON s.rowid = x.r WHERE `+listed+` OR `+continues,
		[]any{f.Source}, func(rows *sql.Rows) error {
			var id string
			var later bool
			err := rows.Scan((*text)(&id), &later)
			if err == nil && later {
				id, err = tx.listedRoot(ctx, f, id)
			}
			if !seen[id] {
				seen[id], roots = true, append(roots, id)
			}
			if err == nil && f.Limit > 0 && len(roots)-f.Offset > f.Limit {
				return errStop
			}
			return err
		})
	return roots[min(f.Offset, len(roots)):], err
}

// listedRoot returns the first segment of id's conversation, or "" if f leaves it out.
func (tx *txn) listedRoot(ctx context.Context, f Filter, id string) (string, error) {
	root, err := tx.root(ctx, id)
	if err != nil {
		return "", err
	}
	return tx.first(ctx, "SELECT s.id FROM sessions s WHERE s.id = ?2 AND "+tx.schema.listed(f), f.Source, root)
}

// showTips replaces each session that was compressed by the latest segment of its conversation.
func (tx *txn) showTips(ctx context.Context, roots []Session) error {
	for i, root := range roots {
		if root.EndReason != Compressed {
			continue
		}
		id, err := tx.tip(ctx, root.ID)
		if err != nil {
			return err
		}
		if id == root.ID {
			continue
		}
		tip, err := tx.session(ctx, id)
		if err != nil {
			return err
		}
		roots[i] = tip.after(root)
	}
	return nil
}
