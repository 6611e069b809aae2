package sessions

import (
	"context"
	"database/sql"
	"slices"
)

// The sources that a search treats apart.
const (
	cronSource     = "cron"
	subagentSource = "subagent"
	toolSource     = "tool"
)

// searchRow is a message that passed the filters, with its text as stored.
type searchRow struct {
	Hit
	content, toolName, toolCalls sql.NullString
}

// follow reads the rows of each lead in turn into the page, until that is full.
func (s *search) follow(ctx context.Context, leads ...lead) error {
	const rowsAtOnce = 64
	for _, l := range leads {
		done := func() bool { return s.page.full() || (l.spent != nil && l.spent()) }
		if done() {
			continue
		}
		for batch, err := range l.ids {
			for len(batch) > 0 && err == nil && !done() {
				var n int
				n, err = s.read(ctx, batch[:min(len(batch), rowsAtOnce)], l.check, done)
				batch = batch[n:]
			}
			if err != nil {
				return err
			}
			if done() {
				break
			}
		}
	}
	return nil
}

// read offers the page those of the messages that pass the filters and the check, until done. It returns
// how many of ids it has dealt with: it stops at as many hits as could fill the page.
func (s *search) read(ctx context.Context, ids []int64, check func(*searchRow) bool, done func() bool) (int, error) {
	dealt := len(ids)
	wanted, err := s.sift(ctx, ids)
	if err != nil || len(wanted) == 0 {
		return dealt, err
	}
	// A glance drops most hits, so it loads the text of those that it keeps afterwards. If a check needs
	// the text, it stops at each hit instead, so as not to load the rest of that session.
	bare, room := check == nil && (s.page.glance || s.scope != nil), s.page.room()
	if s.page.glance && !bare {
		room = 1
	}
	var hits []Hit
	query, args := s.rowQuery(wanted, bare)
	err = s.tx.each(ctx, query, args, func(rows *sql.Rows) error {
		r, err := scanSearchRow(rows, bare)
		if err == nil && (check == nil || check(r)) {
			if !bare && s.scope == nil {
				r.Snippet = snippet(s.matcher, r)
			}
			if !s.grouped || !slices.ContainsFunc(hits, func(h Hit) bool { return h.SessionID == r.SessionID }) {
				room--
			}
			hits = append(hits, r.Hit)
		}
		if err == nil && (room == 0 || done()) {
			dealt = slices.Index(ids, r.MessageID) + 1
			return errStop
		}
		return err
	})
	if err != nil {
		return dealt, err
	}
	return dealt, s.accept(ctx, hits)
}

// textSQL is the text of message m, as a [searchRow] holds it.
const textSQL = "m.content, {m.tool_name}, {m.tool_calls}"

func scanSearchRow(rows *sql.Rows, bare bool) (*searchRow, error) {
	r := new(searchRow)
	dest := []any{
		&r.MessageID, (*text)(&r.SessionID), (*text)(&r.Source), (*text)(&r.Role), &r.Time,
		&r.content, &r.toolName, &r.toolCalls,
	}
	if bare {
		dest = dest[:len(dest)-3]
	}
	return r, rows.Scan(dest...)
}

// rowQuery returns the query for those of some messages that pass the filters, in the order of ids.
// Bare rows have no text.
func (s *search) rowQuery(ids []int64, bare bool) (string, []any) {
	where, args := s.filters()
	if !s.q.All {
		where += " AND NOT {s.hidden}"
	}
	if s.q.Role != "" {
		where, args = where+" AND m.role = ?", append(args, s.q.Role)
	}
	if s.q.roles != nil {
		where, args = where+" AND m.role IN (SELECT value FROM json_each(?))", append(args, jsonList(s.q.roles))
	}
	if s.page.cronFull() {
		where += " AND s.source IS NOT '" + cronSource + "'"
	}
	if len(s.page.sated) > 0 {
		where, args = where+" AND m.session_id NOT IN (SELECT value FROM json_each(?))", append(args, jsonList(s.page.sated))
	}
	columns := "m.id, m.session_id, s.source, m.role, m.timestamp"
	if !bare {
		columns += ", " + textSQL
	}
	query := `SELECT ` + columns + `
		FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value CROSS JOIN sessions s ON s.id = m.session_id
		WHERE ` + where + ` AND m.role IS NOT 'session_meta' AND ({m.active} OR {m.compacted}) AND NOT ` + hiddenSQL
	return query, append([]any{jsonList(ids)}, args...)
}

// filters returns the conditions on message m and session s that their indexes alone can answer.
func (s *search) filters() (where string, args []any) {
	where = "1"
	and := func(condition string, arg any) { where, args = where+" AND "+condition, append(args, arg) }
	if s.q.Source != "" {
		and("s.source = ?", s.q.Source)
	} else if !s.q.All {
		where += " AND s.source IS NOT '" + toolSource + "' AND s.source IS NOT '" + subagentSource + "'"
	}
	if s.scope != nil {
		and("s.id IN (SELECT value FROM json_each(?))", jsonList(s.scope))
	}
	if !s.q.Since.IsZero() {
		and("m.timestamp >= ?", seconds(s.q.Since))
	}
	if !s.q.Until.IsZero() {
		and("m.timestamp <= ?", seconds(s.q.Until))
	}
	return where, args
}

// sift drops the ids that are known not to pass the filters. Listing those that do costs more than a
// page usually does, so it waits until a filter has proved selective.
func (s *search) sift(ctx context.Context, ids []int64) ([]int64, error) {
	const patience = 2048
	s.examined += len(ids)
	if !s.narrowed && s.examined > patience && (s.q.Source != "" || !s.q.Since.IsZero() || !s.q.Until.IsZero()) {
		if err := s.narrow(ctx); err != nil {
			return nil, err
		}
	}
	if !s.narrowed {
		return ids, nil
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return !s.admits(id) }), nil
}

// admits reports whether a message may pass the filters, as far as is known without reading it.
func (s *search) admits(id int64) bool {
	_, allowed := slices.BinarySearch(s.allowed, id)
	return allowed || !s.narrowed
}

// narrow lists the ids that pass the filters, from the indexes and without reading a message.
func (s *search) narrow(ctx context.Context) (err error) {
	where, args := s.filters()
	s.allowed, err = s.tx.idList(ctx, "SELECT m.id FROM sessions s CROSS JOIN messages m ON m.session_id = s.id WHERE "+where, args...)
	slices.Sort(s.allowed)
	s.narrowed = true
	return err
}

// bounds returns the ids outside which nothing is known to pass the filters.
func (s *search) bounds() span {
	switch {
	case !s.narrowed:
		return everything
	case len(s.allowed) == 0:
		return span{}
	}
	return span{s.allowed[0] - 1, s.allowed[len(s.allowed)-1]}
}

// accept puts hits on the page, except those that only repeat another.
func (s *search) accept(ctx context.Context, hits []Hit) error {
	if err := s.meet(ctx, hits); err != nil {
		return err
	}
	for _, hit := range hits {
		seg, root := s.segments[hit.SessionID], ""
		if s.grouped {
			root = seg.root
		}
		if hit.Title = seg.title; !seg.copies[hit.MessageID] {
			s.page.add(root, hit)
		}
	}
	return nil
}

// addSnippets completes the hits of a glance that were read bare.
func (s *search) addSnippets(ctx context.Context) error {
	var ids []int64
	var bare []*Hit
	for _, g := range s.page.groups() {
		if hit := &g.hits[0]; hit.Snippet == "" {
			ids, bare = append(ids, hit.MessageID), append(bare, hit)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	query := "SELECT j.key, " + textSQL + " FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value"
	return s.tx.each(ctx, query, []any{jsonList(ids)}, func(rows *sql.Rows) error {
		var i int
		var r searchRow
		if err := rows.Scan(&i, &r.content, &r.toolName, &r.toolCalls); err != nil {
			return err
		}
		r.Hit = *bare[i]
		bare[i].Snippet = snippet(s.matcher, &r)
		return nil
	})
}
