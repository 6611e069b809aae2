package sessions

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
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

// searchTool ends the name of the tool with which an agent searches its conversations, whether its own or cairn's.
const searchTool = "session_search"

// searchableSQL is whether message m can be a hit.
const searchableSQL = "m.role IS NOT 'session_meta' AND ({m.active} OR {m.compacted}) AND NOT " + hiddenSQL

// searchResultSQL is whether message m is what searchTool returned. A result that has no name takes that of its call.
const searchResultSQL = `(m.role = 'tool' AND coalesce({m.tool_name}, (
	SELECT coalesce(c.value ->> '$.function.name', c.value ->> 'name')
	FROM (SELECT {mc.tool_calls} AS calls FROM messages mc WHERE mc.id < m.id AND +mc.session_id = m.session_id
		AND mc.id > m.id - 64 AND mc.role = 'assistant' ORDER BY mc.id DESC LIMIT 1), json_each(iif(json_valid(calls), calls, '[]')) c
	WHERE c.type = 'object' AND c.value ->> 'id' = {m.tool_call_id}), '') GLOB '*` + searchTool + `')`

// counts reports whether a row that the query found is wanted as a hit. The agent's own searches are not, since they
// only repeat words from elsewhere, so it removes them from the row.
func (s *search) counts(r *searchRow) bool {
	if s.q.All {
		return true
	}
	if strings.Contains(r.toolCalls.String, searchTool) {
		calls := slices.DeleteFunc(DecodeToolCalls(r.toolCalls.String), func(c ToolCall) bool { return strings.HasSuffix(c.Name, searchTool) })
		if r.toolCalls.String = encodeToolCalls(calls); !s.matches(r) {
			return false
		}
	}
	if !s.saidOnly {
		return true
	}
	text := r.text()
	return s.matcher.Count(Message{Role: r.Role, Text: text, Kind: s.kind(r.Role, text), Verbatim: s.tx.Indexed}.Words()) > 0
}

func (s *search) kind(role, text string) Kind {
	if s.tx.Indexed {
		return ""
	}
	return classify(role, text)
}

// done reports whether to stop looking. A word that fills tool output may never have been said, so the search for that
// has a limit.
func (s *search) done() bool {
	return s.page.full() || s.saidOnly && s.q.Limit > 0 && s.examined-s.passStart-s.q.Limit > patience
}

// collect adds the hits from each source of candidates in turn to the page, until it is full.
func (s *search) collect(ctx context.Context, sources ...candidates) error {
	for _, source := range sources {
		rowsAtOnce := 64
		if s.quick && source.check == nil { // the later hits of a conversation are skipped only from the next batch on
			rowsAtOnce = 16
		}
		done := func() bool { return s.done() || (source.giveUp != nil && source.giveUp()) }
		if done() {
			continue
		}
		for batch, err := range source.ids {
			for len(batch) > 0 && err == nil && !done() {
				var n int
				n, err = s.read(ctx, batch[:min(len(batch), rowsAtOnce)], source.check, done)
				batch, s.examined = batch[n:], s.examined+n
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

// read adds to the page those of the messages that pass the filters and check, until done. It stops once it has enough
// hits to fill the page, and returns how many of ids it consumed.
func (s *search) read(ctx context.Context, ids []int64, check func(*searchRow) bool, done func() bool) (int, error) {
	consumed := len(ids)
	wanted, err := s.dropFiltered(ctx, ids)
	if err != nil || len(wanted) == 0 {
		return consumed, err
	}
	// With firstHitOnly most hits are dropped, so text is loaded later, for those that are kept. If check needs the
	// text, reading stops at each hit instead, to skip the rest of that session.
	noText, room := check == nil && (s.quick && s.page.firstHitOnly || s.idsOnly), s.page.remaining()
	if s.page.firstHitOnly && !noText {
		room = 1
	}
	var hits []Hit
	query, args := s.rowQuery(wanted, noText)
	err = s.tx.Each(ctx, query, args, func(rows *sql.Rows) error {
		r := new(searchRow)
		dest := []any{&r.MessageID, (*db.Text)(&r.SessionID), (*db.Text)(&r.Source), (*db.Text)(&r.Role), &r.Time}
		if !noText {
			dest = append(dest, &r.content, &r.toolName, &r.toolCalls)
		}
		err := rows.Scan(dest...)
		if err == nil && (check == nil || check(r)) && (noText || s.counts(r)) {
			if !noText && !s.idsOnly {
				r.Snippet, r.FromJSON = PlainExcerpt(excerpt(s.matcher, r))
			}
			if !s.grouped || !slices.ContainsFunc(hits, func(h Hit) bool { return h.SessionID == r.SessionID }) {
				room--
			}
			hits = append(hits, r.Hit)
		}
		if err == nil && (room == 0 || done()) {
			consumed = slices.Index(ids, r.MessageID) + 1
			return db.ErrStop
		}
		return err
	})
	if err != nil {
		return consumed, err
	}
	wereDone := len(s.page.doneSessions)
	if err := s.addHits(ctx, hits); err != nil {
		return consumed, err
	}
	return consumed, s.skip(ctx, s.page.doneSessions[wereDone:])
}

// skip adds the messages of some sessions to s.skipped, if that is kept.
func (s *search) skip(ctx context.Context, sessions []string) error {
	if s.skipped == nil || len(sessions) == 0 {
		return nil
	}
	ids, err := s.tx.SortedIDs(ctx, "SELECT id FROM messages WHERE session_id"+db.InList, db.JSONList(sessions))
	for _, id := range ids {
		s.skipped[id] = true
	}
	return err
}

// textSQL is the text of message m, as a [searchRow] holds it.
const textSQL = "m.content, {m.tool_name}, {m.tool_calls}"

// rowQuery returns the query for those of the messages that pass the filters, in the order of ids.
func (s *search) rowQuery(ids []int64, noText bool) (string, []any) {
	where, args := s.filters()
	if !s.q.All {
		where += " AND NOT {s.hidden} AND NOT " + searchResultSQL
		if noText {
			where += " AND NOT coalesce(instr({m.tool_calls}, '" + searchTool + "'), 0)"
		}
	}
	where += ifIndexed(s.tx, "NOT s.hidden AND m.role != 'system'")
	if !s.idsOnly { // within a fork, what it inherited is a hit too
		where += " AND NOT {m.copy}"
	}
	if s.saidOnly {
		where = "m.role IN ('user', 'assistant') AND " + where
	}
	if s.q.Role != "" {
		where, args = where+" AND m.role = ?", append(args, s.q.Role)
	}
	if s.q.roles != nil {
		where, args = where+" AND m.role IN (SELECT value FROM json_each(?))", append(args, db.JSONList(s.q.roles))
	}
	if s.page.cronFull() {
		where += " AND s.source IS NOT '" + cronSource + "'"
	}
	if len(s.page.doneSessions) > 0 && s.skipped == nil {
		// This comes first, since most other columns are stored after the text.
		where = "m.session_id NOT IN (SELECT value FROM json_each(?)) AND " + where
		args = slices.Insert(args, 0, any(db.JSONList(s.page.doneSessions)))
	}
	columns := "m.id, m.session_id, " + db.SourceSQL + ", m.role, m.timestamp"
	if !noText {
		columns += ", " + textSQL
	}
	query := `SELECT ` + columns + `
		FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value CROSS JOIN sessions s ON s.id = m.session_id
		WHERE ` + where + ` AND ` + searchableSQL
	return query, append([]any{db.JSONList(ids)}, args...)
}

// filters returns the conditions on message m and session s that their indexes alone can answer.
func (s *search) filters() (where string, args []any) {
	where = "1"
	and := func(condition string, arg any) { where, args = where+" AND "+condition, append(args, arg) }
	if s.q.Source != "" {
		and(db.FromSourceSQL("?"), s.q.Source)
	} else if !s.q.All && !s.tx.Indexed {
		where += " AND s.source IS NOT '" + toolSource + "' AND s.source IS NOT '" + subagentSource + "'"
	}
	if s.scope != nil {
		and("s.id IN (SELECT value FROM json_each(?))", db.JSONList(s.scope))
	}
	if !s.q.Since.IsZero() {
		and("m.timestamp >= ?", conv.Seconds(s.q.Since))
	}
	if !s.q.Until.IsZero() {
		and("m.timestamp <= ?", conv.Seconds(s.q.Until))
	}
	return where, args
}

// dropFiltered drops the ids that are on the page, or known not to pass the filters. Listing those that do costs more than a
// page usually does, so it waits until a filter has proved selective.
func (s *search) dropFiltered(ctx context.Context, ids []int64) ([]int64, error) {
	const threshold = 2048
	if s.allowed == nil && s.examined > threshold && (s.scope != nil || s.q.Source != "" || !s.q.Since.IsZero() || !s.q.Until.IsZero()) {
		if err := s.loadAllowed(ctx); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return s.page.seen[id] || !s.mayPass(id) }), nil
}

// mayPass reports whether a message may pass the filters, as far as is known without reading it.
func (s *search) mayPass(id int64) bool {
	_, allowed := slices.BinarySearch(s.allowed, id)
	return (allowed || s.allowed == nil) && !s.skipped[id]
}

// loadAllowed lists the ids that pass the filters, from the indexes and without reading a message.
func (s *search) loadAllowed(ctx context.Context) (err error) {
	where, args := s.filters()
	s.allowed, err = s.tx.SortedIDs(ctx, "SELECT m.id FROM sessions s CROSS JOIN messages m ON m.session_id = s.id WHERE "+where, args...)
	return err
}

// bounds returns the ids outside which nothing is known to pass the filters.
func (s *search) bounds() idRange {
	switch {
	case s.allowed == nil:
		return allIDs
	case len(s.allowed) == 0:
		return idRange{}
	}
	return idRange{s.allowed[0] - 1, s.allowed[len(s.allowed)-1]}
}

// addHits puts hits on the page, except those that only repeat another.
func (s *search) addHits(ctx context.Context, hits []Hit) error {
	if err := s.loadSegments(ctx, hits); err != nil {
		return err
	}
	for _, hit := range hits {
		seg := s.segments[hit.SessionID]
		if seg.compressed && !s.quick { // a copy leads to the same conversation as its original
			copies, err := s.copiesIn(ctx, hit.SessionID, seg.root)
			if err != nil {
				return err
			}
			seg.compressed, seg.copies = false, copies
			s.segments[hit.SessionID] = seg
		}
		if _, isCopy := seg.copies[hit.MessageID]; !isCopy {
			if hit.Title = seg.title; seg.subagent {
				hit.SessionID, hit.SubagentID = seg.root, hit.SessionID
			}
			s.page.add(s.groupOf(seg.root), hit)
		}
	}
	return nil
}

// groupOf returns the page's name for the group of a conversation's hits, which is empty if each stands alone.
func (s *search) groupOf(root string) string {
	if s.grouped {
		return root
	}
	return ""
}

// addSnippets adds snippets to the hits that were read without their text.
func (s *search) addSnippets(ctx context.Context) error {
	var ids []int64
	var noText []*Hit
	for _, g := range s.page.groups() {
		if hit := &g.hits[0]; hit.Snippet == "" {
			ids, noText = append(ids, hit.MessageID), append(noText, hit)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	query := "SELECT j.key, " + textSQL + " FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value"
	return s.tx.Each(ctx, query, []any{db.JSONList(ids)}, func(rows *sql.Rows) error {
		var i int
		var r searchRow
		if err := rows.Scan(&i, &r.content, &r.toolName, &r.toolCalls); err != nil {
			return err
		}
		r.Hit = *noText[i]
		noText[i].Snippet, noText[i].FromJSON = PlainExcerpt(excerpt(s.matcher, &r))
		return nil
	})
}
