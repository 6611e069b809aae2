package sessions

import (
	"context"
	"database/sql"
	"slices"
)

// plenty is the number of hits on a grouped page after which a conversation gains only its first.
// It keeps a long conversation full of a common word from being read to its end.
const plenty = 100

// page collects the hits of a search in groups, up to a limit on their number.
type page struct {
	limit    int
	cronLast bool

	front, cron []*group // each may hold one group over the limit, to show that there are more
	byRoot      map[string]*group
	seen        map[int64]bool
	hits        int
	sated       []string // sessions from which no more hits are wanted
}

// group is the hits of one conversation or, where they are not grouped, a single hit.
type group struct {
	root    string
	hits    []Hit
	partial bool
}

func newPage(limit int, cronLast bool) *page {
	return &page{limit: limit, cronLast: cronLast, byRoot: map[string]*group{}, seen: map[int64]bool{}}
}

// add puts a hit in the group of root, or in its own if root is empty. It returns the hit as stored,
// for completing at once, or nil if it was not wanted.
func (p *page) add(root string, hit Hit) *Hit {
	if p.seen[hit.MessageID] {
		return nil
	}
	g := p.byRoot[root]
	switch {
	case g != nil && p.limit > 0 && p.hits >= plenty:
		if g.partial = true; !slices.Contains(p.sated, hit.SessionID) {
			p.sated = append(p.sated, hit.SessionID)
		}
		return nil
	case g != nil:
	case p.cronLast && hit.Source == cronSource:
		if p.cronFull() {
			return nil
		}
		g = &group{root: root}
		p.cron = append(p.cron, g)
	default:
		g = &group{root: root}
		p.front = append(p.front, g)
	}
	if root != "" {
		p.byRoot[root] = g
	}
	p.seen[hit.MessageID] = true
	p.hits++
	g.hits = append(g.hits, hit)
	return &g.hits[len(g.hits)-1]
}

func (p *page) over(groups int) bool { return p.limit > 0 && groups > p.limit }
func (p *page) full() bool           { return p.over(len(p.front)) }
func (p *page) cronFull() bool       { return p.over(len(p.cron)) }
func (p *page) more() bool           { return p.over(len(p.front) + len(p.cron)) }

// groups returns what is to be shown, in order.
func (p *page) groups() []*group {
	groups := slices.Concat(p.front, p.cron)
	if p.more() {
		return groups[:p.limit]
	}
	return groups
}

// addTitles gives hits the titles of their sessions. These are read last and once each, because they
// are stored behind the long system prompt.
func (s *search) addTitles(ctx context.Context, hits []Hit) error {
	ids := make([]string, len(hits))
	for i, hit := range hits {
		ids[i] = hit.SessionID
	}
	titles := map[string]string{}
	err := s.tx.each(ctx, "SELECT s.id, {s.title} FROM sessions s WHERE s.id IN (SELECT value FROM json_each(?))",
		[]any{jsonList(ids)}, func(rows *sql.Rows) error {
			var id, title text
			err := rows.Scan(&id, &title)
			titles[string(id)] = string(title)
			return err
		})
	for i := range hits {
		hits[i].Title = titles[hits[i].SessionID]
	}
	return err
}

// conversations describes the groups of the page.
func (s *search) conversations(ctx context.Context) ([]Found, error) {
	groups := s.page.groups()
	var roots []string
	var hits []Hit
	for _, g := range groups {
		roots, hits = append(roots, g.root), append(hits, g.hits...)
	}
	if err := s.addTitles(ctx, hits); err != nil {
		return nil, err
	}
	firsts, err := s.tx.sessions(ctx, roots...)
	if err != nil {
		return nil, err
	}
	found := make([]Found, len(groups))
	for i, g := range groups {
		n := len(g.hits)
		found[i] = Found{Session: Session{ID: g.root}, Hits: hits[:n:n], More: g.partial || s.page.full() || s.page.cronFull()}
		hits = hits[n:]
		if len(firsts) > 0 && firsts[0].ID == g.root {
			if found[i].Session, err = s.tx.latestSegment(ctx, firsts[0]); err != nil {
				return nil, err
			}
			firsts = firsts[1:]
		}
	}
	return found, nil
}

func (tx *txn) latestSegment(ctx context.Context, root Session) (Session, error) {
	if root.EndReason != Compressed {
		return root, nil
	}
	id, err := tx.tip(ctx, root.ID)
	if err != nil || id == root.ID {
		return root, err
	}
	tip, err := tx.session(ctx, id)
	tip.RootID, tip.StartedAt, tip.Source = root.ID, root.StartedAt, root.Source
	return tip, err
}
