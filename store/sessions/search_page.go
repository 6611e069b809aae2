package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"

	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// maxGroupedHits is the number of hits on a grouped page after which each further conversation gets only its first hit.
// It avoids reading all of a long conversation that is full of a common word.
const maxGroupedHits = 100

// page collects the hits of a search in groups, up to a limit on their number.
type page struct {
	limit        int
	cronLast     bool
	firstHitOnly bool // keep only the first hit of each conversation

	regular, cron []*group // each may hold one group over the limit, to show that there are more
	byRoot        map[string]*group
	seen          map[int64]bool
	hits          int
	doneSessions  []string // sessions from which no more hits are wanted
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

// emptied returns a page like p with no hits.
func (p *page) emptied() *page {
	empty := newPage(p.limit, p.cronLast)
	empty.firstHitOnly = p.firstHitOnly
	return empty
}

// prepend puts the hits of a page of titles before p's own. A conversation that is on both moves to the front.
func (p *page) prepend(titled *page) {
	isTitled := func(g *group) bool { return titled.byRoot[g.root] != nil }
	isRepeat := func(g *group) bool {
		return isTitled(g) || g.hits[0].Match != "" && slices.ContainsFunc(titled.groups(), func(t *group) bool { return t.hits[0] == g.hits[0] })
	}
	for root, g := range titled.byRoot {
		if own := p.byRoot[root]; own != nil {
			messages := slices.DeleteFunc(slices.Clone(own.hits), func(h Hit) bool { return h.Match != "" })
			g.hits, g.partial = append(g.hits, messages...), own.partial
		}
		p.byRoot[root] = g
	}
	p.regular = slices.Concat(titled.regular, slices.DeleteFunc(p.regular, isRepeat))
	p.cron = slices.Concat(titled.cron, slices.DeleteFunc(p.cron, isRepeat))
}

// add puts a hit in the group of root, or in its own if root is empty, unless it is not wanted.
func (p *page) add(root string, hit Hit) {
	if p.seen[hit.MessageID] && hit.Match == "" {
		return
	}
	g := p.byRoot[root]
	switch {
	case g != nil && (p.firstHitOnly || p.limit > 0 && p.hits >= maxGroupedHits):
		if g.partial = true; !slices.Contains(p.doneSessions, hit.Owner()) {
			p.doneSessions = append(p.doneSessions, hit.Owner())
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
		p.regular = append(p.regular, g)
	}
	if root != "" {
		p.byRoot[root] = g
	}
	if p.firstHitOnly {
		g.partial, p.doneSessions = true, append(p.doneSessions, hit.SessionID)
	}
	if hit.Match == "" {
		p.seen[hit.MessageID] = true
	}
	p.hits++
	g.hits = append(g.hits, hit)
}

// remaining returns how many more groups make the page full.
func (p *page) remaining() int {
	if p.limit == 0 {
		return math.MaxInt
	}
	return min(p.limit-len(p.regular), math.MaxInt-1) + 1
}

func (p *page) over(groups int) bool { return p.limit > 0 && groups > p.limit }

func (p *page) full() bool { return p.over(len(p.regular)) }

func (p *page) cronFull() bool { return p.over(len(p.cron)) }

func (p *page) more() bool { return p.over(len(p.regular) + len(p.cron)) }

// groups returns what is to be shown, in order.
func (p *page) groups() []*group {
	groups := slices.Concat(p.regular, p.cron)
	if p.more() {
		return groups[:p.limit]
	}
	return groups
}

// conversations describes the groups of the page.
func (s *search) conversations(ctx context.Context) ([]Found, error) {
	roots := conv.Map(s.page.groups(), func(g *group) string { return g.root })
	sessions, err := loadRows(ctx, s.tx, roots)
	if err != nil {
		return nil, err
	}
	// A quick list shows a preview only in place of a title.
	err = setPreviews(ctx, s.tx, slices.DeleteFunc(pointers(sessions), func(session *Session) bool { return s.quick && session.Title != "" }))
	if err != nil {
		return nil, err
	}
	if err := replaceWithTips(ctx, s.tx, sessions); err != nil {
		return nil, err
	}
	return conv.Map(sessions, func(session Session) Found {
		g := s.page.byRoot[cmp.Or(session.RootID, session.ID)]
		return Found{Session: session, Hits: g.hits, More: g.partial || s.page.full() || s.page.cronFull()}
	}), nil
}

// segment is a session with a hit in it, and its place in its conversation.
type segment struct {
	title      string
	root       string          // the first segment
	subagent   bool            // it is a subagent in an index, and has the title and root of its conversation
	compressed bool            // it may have copies that are not yet in copies
	copies     map[int64]int64 // the messages that compression copied from earlier ones
}

// segmentState changes whenever a session's copies may have changed.
type segmentState struct {
	root                     string
	rows, lastID, notCurrent db.Integer
}

type cachedCopies struct {
	state  segmentState
	copies map[int64]int64
}

// loadSegments loads the sessions of some hits. It reads each once in a search, because the title is stored after the
// long system prompt.
func (s *search) loadSegments(ctx context.Context, hits []Hit) error {
	var ids []string
	for _, hit := range hits {
		if _, known := s.segments[hit.SessionID]; !known {
			ids, s.segments[hit.SessionID] = append(ids, hit.SessionID), segment{root: hit.SessionID}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	summarised := "0"
	if s.tx.Schema.Messages["active"] {
		summarised = "EXISTS (SELECT 1 FROM messages m WHERE m.session_id = s.id AND m.active = 0 AND {m.compacted})"
	}
	query := "SELECT j.key, {s.title}, {s.parent_session_id} IS NOT NULL, {s.subagent_of} IS NOT NULL, " + summarised +
		" FROM json_each(?) j CROSS JOIN sessions s ON s.id = j.value"
	return s.tx.Each(ctx, query, []any{db.JSONList(ids)}, func(rows *sql.Rows) error {
		var i int
		var title db.Text
		var hasParent, subagent, compacted db.Flag
		err := rows.Scan(&i, &title, &hasParent, &subagent, &compacted)
		id := ids[i]
		seg := segment{title: string(title), root: id}
		if err == nil && hasParent {
			seg.root, err = chain.Root(ctx, s.tx, id)
		}
		seg.compressed = seg.root != id || bool(compacted)
		if err == nil && bool(subagent) && !s.q.All {
			seg, err = s.subagentSegment(ctx, id)
		}
		s.segments[id] = seg
		return err
	})
}

func (s *search) subagentSegment(ctx context.Context, id string) (seg segment, err error) {
	if seg.root, err = chain.TopAncestor(ctx, s.tx, id); err == nil {
		seg.title, err = s.tx.First(ctx, "SELECT title FROM sessions WHERE id = ?", seg.root)
	}
	seg.subagent = seg.root != id
	return seg, err
}

// copiesIn returns the copies in a compressed session. That means reading the whole conversation, so it is cached.
func (s *search) copiesIn(ctx context.Context, id, root string) (map[int64]int64, error) {
	state := segmentState{root: root}
	err := s.tx.Row(ctx, "SELECT count(*), max(m.id), total(NOT {m.active}) FROM messages m"+
		s.tx.Schema.IndexedBy("idx_messages_session_active")+" WHERE m.session_id = ?",
		[]any{id}, &state.rows, &state.lastID, &state.notCurrent)
	if err != nil {
		return nil, err
	}
	entry, _ := s.cache.Load(id)
	if cached, ok := entry.(cachedCopies); ok && cached.state == state {
		return cached.copies, nil
	}
	copies, err := s.conversationCopies(ctx, id)
	if err == nil {
		s.cache.Store(id, cachedCopies{state, copies})
	}
	return copies, err
}

// conversationCopies returns the copies in the whole of id's conversation, which it reads once in a search.
func (s *search) conversationCopies(ctx context.Context, id string) (map[int64]int64, error) {
	tip, err := chain.Tip(ctx, s.tx, id)
	if copies, known := s.copies[tip]; known || err != nil {
		return copies, err
	}
	segments, err := chain.UpTo(ctx, s.tx, tip)
	if err != nil {
		return nil, err
	}
	outline, err := readingOrder(ctx, s.tx, segments, false)
	s.copies[tip] = outline.originals
	return outline.originals, err
}
