package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/fts"
)

// addTitles puts the conversations whose titles match at the front of the page. A filter by role asks for messages,
// and so leaves titles out.
func (s *search) addTitles(ctx context.Context, m fts.Matcher) error {
	if s.q.Role != "" {
		return nil
	}
	rowIDs, err := s.matchingTitles(ctx, m)
	if err != nil || len(rowIDs) == 0 {
		return err
	}
	where, args := s.filters()
	table, searchable := "messages", searchableSQL
	if s.tx.Indexed { // a left join would read the whole view
		table, searchable = "stored_messages", "m.active AND m.role IN ('user', 'assistant')"
	}
	query := `SELECT s.id, ` + db.SourceSQL + `, m.id, m.role, coalesce(m.timestamp, s.started_at)
		FROM json_each(?) j CROSS JOIN sessions s ON s.rowid = j.value LEFT JOIN ` + table + ` m ON m.id = (
			SELECT m.id FROM messages m WHERE m.session_id = s.id AND ` + where + ` AND ` + searchable + ` ORDER BY m.timestamp, m.id LIMIT 1)
		WHERE ` + where + ` AND NOT {s.hidden}`
	titled := s.page.emptied()
	for batch := range slices.Chunk(rowIDs, min(titled.remaining(), 256)) {
		hits, err := db.Collect(ctx, s.tx, query, slices.Concat([]any{db.JSONList(batch)}, args, args), func(rows *sql.Rows) (Hit, error) {
			hit, id := Hit{Match: TitleMatch}, db.Integer(0)
			err := rows.Scan((*db.Text)(&hit.SessionID), (*db.Text)(&hit.Source), &id, (*db.Text)(&hit.Role), &hit.Time)
			hit.MessageID = int64(id)
			return hit, err
		})
		if err = cmp.Or(err, s.loadSegments(ctx, hits)); err != nil {
			return err
		}
		for _, hit := range hits {
			seg := s.segments[hit.SessionID]
			if hit.Title, hit.Snippet = seg.title, seg.title; titled.byRoot[seg.root] == nil {
				titled.add(seg.root, hit)
			}
		}
		if titled.full() {
			break
		}
	}
	s.page.prepend(titled)
	return nil
}

// matchingTitles returns the rowids of the sessions whose titles match: one that is the query itself, and then the
// latest. It reads only the index of titles, and as one row, since that costs the driver far less.
func (s *search) matchingTitles(ctx context.Context, m fts.Matcher) ([]int64, error) {
	const separator = "\x1e" // Hermes allows no control character in a title
	query := titledSQL(s.tx, "group_concat(s.rowid || ' ' || {s.title}, char(30))")
	if s.tx.Indexed { // its rowids follow no order, and a title that is only the first prompt would repeat that hit
		query = titledSQL(s.tx, "group_concat(s.rowid || ' ' || s.title, char(30) ORDER BY s.started_at DESC)") + " AND NOT s.untitled"
	}
	list, err := s.tx.First(ctx, query)
	var exact, others []int64
	for line := range strings.SplitSeq(list, separator) {
		number, title, _ := strings.Cut(line, " ")
		if !m.Matches(title) {
			continue
		}
		id, _ := strconv.ParseInt(number, 10, 64) // 0 is no row
		if strings.EqualFold(title, strings.Trim(s.q.Text, `" `)) {
			exact = append(exact, id)
		} else {
			others = append(others, id)
		}
	}
	if !s.tx.Indexed {
		slices.SortFunc(others, func(a, b int64) int { return cmp.Compare(b, a) })
	}
	return append(exact, others...), err
}
