package sessions

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"cairn/store"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/db"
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
	Source  string
	Project string    // if set, only sessions held in or below this folder
	Order   ListOrder // ByStart if empty
	Limit   int       // 0 is no limit
	Offset  int       // how many to skip first

	// BeforeNew also lists the parts of a local chat before its last /new, for a caller that must read all that was said.
	BeforeNew bool
	// All lists every row by itself: earlier segments, subagents, and archived and hidden sessions.
	All bool
}

// listing is a Filter made ready for SQL.
type listing struct {
	Filter
	project any // the ids in Project as a JSON list, or nil for no such filter
}

// Page is part of a list of sessions.
type Page struct {
	Sessions []Session `json:"sessions"`
	More     bool      `json:"more"` // others follow
}

// List returns conversations as Hermes lists them: branches but no subagents, and for a compressed conversation its
// latest segment, in the place of its first. A chat that the gateway owns is listed once, from its last /new.
// A negative number or an unknown order fails with BadArguments.
func (sdb *DB) List(ctx context.Context, f Filter) (Page, error) {
	page := Page{Sessions: []Session{}}
	if err := f.check(); err != nil {
		return page, err
	}
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		pick := byStart
		if f.Order == ByActivity {
			pick = byActivity
		}
		l := listing{Filter: f}
		if f.Project != "" {
			ids, err := inProject(ctx, tx, f.Project)
			if err != nil {
				return err
			}
			l.project = db.JSONList(ids)
		}
		ids, err := pick(ctx, tx, l)
		if err != nil {
			return err
		}
		if f.Limit > 0 && len(ids) > f.Limit {
			ids, page.More = ids[:f.Limit], true
		}
		if page.Sessions, err = Load(ctx, tx, ids...); err == nil && !f.All {
			err = replaceWithTips(ctx, tx, page.Sessions)
		}
		if err != nil {
			return err
		}
		return sdb.annotate(ctx, tx, pointers(page.Sessions)...)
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

// heldByPersonSQL is whether session s of an index is one of the person's own conversations.
const heldByPersonSQL = "NOT s.hidden AND s.subagent_of IS NULL"

// listedSQL is SQL for whether session s has a place in the list. It takes the source as ?1 and the project as ?2.
func listedSQL(tx *db.Tx, f listing) string {
	s := tx.Schema
	source := "(?1 = '' OR " + db.FromSourceSQL("?1") + ") AND (?2 IS NULL OR s.id IN (SELECT value FROM json_each(?2)))"
	switch {
	case tx.Indexed && (f.All || f.Source == subagentSource):
		return source + " AND NOT s.hidden"
	case tx.Indexed: // archived ones too, since some agents archive all that has been idle
		return source + " AND " + heldByPersonSQL
	case f.All:
		return source
	}
	if f.Source == "" {
		source += " AND s.source IS NOT 'tool'"
		if chain.InheritsConfig(s) {
			source += " AND s.source NOT IN ('kanban', 'oneshot')"
		}
	}
	if !f.BeforeNew {
		source += " AND NOT " + chain.SupersededSQL(s)
	}
	return source + " AND " + chain.ConversationSQL(s) + " AND " + db.ConfigValue("_delegate_from") + " IS NULL" +
		" AND NOT {s.archived} AND NOT {s.hidden}"
}

// indexedActivitySQL is when session s of an index was last used.
const indexedActivitySQL = "coalesce(s.last_activity_at, s.started_at)"

// fetched is the LIMIT that gives a page and one more.
func (f listing) fetched() int {
	if f.Limit > 0 {
		return f.Limit + 1
	}
	return -1
}

// byStart returns the ids of a page, and one more if any follow. It reads no other columns, since most are stored after
// the large system prompt.
func byStart(ctx context.Context, tx *db.Tx, f listing) ([]string, error) {
	return tx.Strings(ctx, "SELECT s.id FROM sessions s"+tx.Schema.IndexedBy("idx_sessions_started")+
		" WHERE "+listedSQL(tx, f)+" ORDER BY s.started_at DESC LIMIT ?3 OFFSET ?4", f.Source, f.project, f.fetched(), f.Offset)
}

// byActivity is [byStart] in order of last use. A conversation is ranked by its most recently used segment.
func byActivity(ctx context.Context, tx *db.Tx, f listing) ([]string, error) {
	listed := listedSQL(tx, f)
	if tx.Indexed {
		return tx.Strings(ctx, "SELECT s.id FROM sessions s WHERE "+listed+" ORDER BY "+indexedActivitySQL+" DESC, s.id DESC LIMIT ?3 OFFSET ?4",
			f.Source, f.project, f.fetched(), f.Offset)
	}
	continues := "EXISTS (SELECT 1 FROM sessions p WHERE p.id = {s.parent_session_id} AND " + chain.ContinuesSQL(tx.Schema) + ")"
	if f.All {
		continues = "0"
	}
	var roots []string
	seen := map[string]bool{"": true}
	// The inner LIMIT stops SQLite from flattening the subquery, so full rows are read only as they are needed.
	err := tx.Each(ctx, `SELECT s.id, `+continues+` FROM (
			SELECT s.rowid AS r FROM sessions s `+tx.Schema.IndexedBy("sqlite_autoindex_sessions_1")+`
			ORDER BY `+db.ActivitySQL+` DESC, s.id DESC LIMIT -1
		) x CROSS JOIN sessions s ON s.rowid = x.r WHERE `+listed+` OR `+continues,
		[]any{f.Source, f.project}, func(rows *sql.Rows) error {
			var id string
			var later bool
			err := rows.Scan((*db.Text)(&id), &later)
			if err == nil && later {
				id, err = listedRoot(ctx, tx, f, id)
			}
			if !seen[id] {
				seen[id], roots = true, append(roots, id)
			}
			if err == nil && f.Limit > 0 && len(roots)-f.Offset > f.Limit {
				return db.ErrStop
			}
			return err
		})
	return roots[min(f.Offset, len(roots)):], err
}

// listedRoot returns the first segment of id's conversation, or "" if f leaves it out.
func listedRoot(ctx context.Context, tx *db.Tx, f listing, id string) (string, error) {
	root, err := chain.Root(ctx, tx, id)
	if err != nil {
		return "", err
	}
	return tx.First(ctx, "SELECT s.id FROM sessions s WHERE s.id = ?3 AND "+listedSQL(tx, f), f.Source, f.project, root)
}

// replaceWithTips replaces each session that was compressed by the latest segment of its conversation.
func replaceWithTips(ctx context.Context, tx *db.Tx, roots []Session) error {
	byTip := map[string][]*Session{}
	for i, root := range roots {
		if root.EndReason != Compressed {
			continue
		}
		id, err := chain.Tip(ctx, tx, root.ID)
		if err != nil {
			return err
		}
		if id != root.ID {
			byTip[id] = append(byTip[id], &roots[i])
		}
	}
	if len(byTip) == 0 {
		return nil
	}
	tips, err := Load(ctx, tx, slices.Sorted(maps.Keys(byTip))...)
	for _, tip := range tips {
		for _, root := range byTip[tip.ID] {
			*root = tip.withRoot(*root)
		}
	}
	return err
}

// LastWords returns the start of the last thing that was said in each of the sessions, by id. It reads only a few
// messages of each, and leaves out a session if none of those has words.
func (sdb *DB) LastWords(ctx context.Context, ids []string) (map[string]string, error) {
	const closingMessages = 3
	words := map[string]string{}
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		for _, id := range ids {
			last, err := tx.SortedIDs(ctx, `SELECT id FROM messages WHERE session_id = ? AND role IN ('user', 'assistant')
				ORDER BY timestamp DESC, id DESC LIMIT ?`, id, closingMessages)
			if err != nil {
				return err
			}
			messages, err := loadMessages(ctx, tx, last)
			if err != nil {
				return err
			}
			for _, m := range messages {
				if said := preview(m.Words()); said != "" && !m.Undone {
					words[id] = said
				}
			}
		}
		return nil
	})
	return words, err
}
