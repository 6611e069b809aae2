package sessions

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// plenty is the number of hits on a grouped page after which a conversation gains only its first.
// It keeps a long conversation full of a common word from being read to its end.
const plenty = 100

// page collects the hits of a search in groups, up to a limit on their number.
type page struct {
	limit    int
	cronLast bool
	glance   bool // a conversation is sated by its first hit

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

// add puts a hit in the group of root, or in its own if root is empty, unless it is not wanted.
func (p *page) add(root string, hit Hit) {
	if p.seen[hit.MessageID] {
		return
	}
	g := p.byRoot[root]
	switch {
	case g != nil && (p.glance || p.limit > 0 && p.hits >= plenty):
		if g.partial = true; !slices.Contains(p.sated, hit.SessionID) {
			p.sated = append(p.sated, hit.SessionID)
		}
		return
	case g != nil:
	case p.cronLast && hit.Source == cronSource:
		if p.cronFull() {
			return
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
	if p.glance {
		g.partial, p.sated = true, append(p.sated, hit.SessionID)
	}
	p.seen[hit.MessageID] = true
	p.hits++
	g.hits = append(g.hits, hit)
}

// room returns how many more groups make the page full.
func (p *page) room() int {
	if p.limit == 0 {
		return math.MaxInt
	}
	return min(p.limit-len(p.front), math.MaxInt-1) + 1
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

// conversations describes the groups of the page.
func (s *search) conversations(ctx context.Context) ([]Found, error) {
	var roots []string
	for _, g := range s.page.groups() {
		roots = append(roots, g.root)
	}
	sessions, err := s.tx.sessions(ctx, roots...)
	if err != nil {
		return nil, err
	}
	if err := s.tx.showTips(ctx, sessions); err != nil {
		return nil, err
	}
	found := make([]Found, len(sessions))
	for i, session := range sessions {
		g := s.page.byRoot[cmp.Or(session.RootID, session.ID)]
		found[i] = Found{Session: session, Hits: g.hits, More: g.partial || s.page.full() || s.page.cronFull()}
	}
	return found, nil
}
