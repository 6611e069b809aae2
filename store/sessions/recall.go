package sessions

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// Recall is an agent's search of its earlier conversations.
type Recall struct {
	Text  string
	Roles []string // of the messages to search; User and Assistant if empty
	Sort  string   // "newest" or "oldest"; anything else is by relevance
	Limit int      // of conversations
}

// RecallResult is one conversation that a [Recall] found, with enough of it to tell what happened.
type RecallResult struct {
	MessageRange         // the messages around the hit
	Root         Session // the hit's top ancestor
	ByTitle      bool    // its title matches, and Hit is only its first message
	Hit          Hit
	Opening      []Message // the first turns before the range
	Closing      []Message // and the last after it
	Highlight    Matcher
}

// Recall searches as Hermes's session_search tool does: a conversation whose title is the query comes first, scheduled
// jobs come last, and sessions with a common ancestor count once. It fails with BadArguments for an unknown role.
func (sdb *DB) Recall(ctx context.Context, r Recall) (found []RecallResult, outcome Outcome, err error) {
	q, err := r.query()
	if err != nil {
		return nil, outcome, err
	}
	err = sdb.search(ctx, q, func(s *search) error {
		const spare = 20 // extra groups, since the search counts branches separately and Recall does not
		s.grouped = true
		if s.q.Sort != Newest { // the best conversations do not depend on how many more are fetched
			if found, outcome, err = s.recall(ctx, r); err != nil || len(found) == r.Limit || !s.page.more() {
				return err
			}
		}
		if r.Sort != "oldest" {
			s.q.Limit += spare
		}
		s.page = newPage(s.q.Limit, s.page.cronLast)
		found, outcome, err = s.recall(ctx, r)
		return err
	})
	return found, outcome, err
}

func (s *search) recall(ctx context.Context, r Recall) (found []RecallResult, outcome Outcome, err error) {
	outcome, err = s.run(ctx)
	if err != nil {
		return nil, outcome, err
	}
	results, err := recallByTitle(ctx, s.tx, r.Text)
	if err != nil {
		return nil, outcome, err
	}
	for _, hit := range r.firstHits(s.page.groups(), outcome.Relaxed) {
		results = append(results, RecallResult{Hit: hit, ByTitle: hit.Match == TitleMatch, Highlight: outcome.Matcher})
	}
	found, err = completeResults(ctx, s.tx, results, r.Limit)
	return found, outcome, err
}

func (r Recall) query() (Query, error) {
	q := Query{Text: r.Text, Limit: r.Limit, roles: r.Roles}
	for _, role := range r.Roles {
		if !slices.Contains(roles, role) {
			return q, unknownRole(role)
		}
	}
	switch {
	case len(r.Roles) == 0:
		q.roles = []string{User, Assistant}
	case len(r.Roles) == 1:
		q.Role = r.Roles[0]
	}
	switch r.Sort {
	case "newest":
		q.Sort = Newest
	case "oldest":
		q.Sort, q.Limit = Newest, 0
	}
	return q, nil
}

// firstHits returns the hit that represents each group, in the order asked for. A message that has every word is more
// use to the agent than the title.
func (r Recall) firstHits(groups []*group, relaxed bool) []Hit {
	order := func(Hit, Hit) int { return 0 }
	switch r.Sort {
	case "newest":
		order = func(a, b Hit) int { return b.Time.Compare(a.Time.Time) }
	case "oldest":
		order = func(a, b Hit) int { return cmp.Or(a.Time.Compare(b.Time.Time), cmp.Compare(a.MessageID, b.MessageID)) }
	}
	hits := conv.Map(groups, func(g *group) Hit {
		switch {
		case g.hits[0].Match != TitleMatch:
			return slices.MinFunc(g.hits, order)
		case relaxed || len(g.hits) == 1:
			return g.hits[0]
		}
		return slices.MinFunc(g.hits[1:], order)
	})
	slices.SortStableFunc(hits, order)
	ordinary := slices.DeleteFunc(slices.Clone(hits), func(h Hit) bool { return h.Source == cronSource })
	return append(ordinary, slices.DeleteFunc(hits, func(h Hit) bool { return h.Source != cronSource })...)
}

// recallByTitle returns an incomplete result for the latest session whose title is text, if there is one.
func recallByTitle(ctx context.Context, tx *db.Tx, text string) ([]RecallResult, error) {
	title := strings.Trim(strings.TrimSpace(text), "`'\"")
	if utf8.RuneCountInString(title) > conv.MaxTitle || title == "" {
		return nil, nil
	}
	id, err := tx.First(ctx, titledSQL(tx, "s.id")+` AND ({s.title} LIKE ?1 ESCAPE '\' OR {s.title} = ?2)
		AND s.source NOT IN (?3, ?4) AND NOT {s.hidden} ORDER BY {s.title} = ?2, +s.started_at DESC`,
		likeEscapes.Replace(title)+" #%", title, toolSource, subagentSource)
	if id == "" || err != nil {
		return nil, err
	}
	result := RecallResult{ByTitle: true, Hit: Hit{SessionID: id}}
	ids, err := liveIDs(ctx, tx, id)
	if len(ids) > 0 {
		result.Hit.MessageID = ids[0]
	}
	return []RecallResult{result}, err
}

// completeResults loads the messages of the first result under each top ancestor, up to limit.
func completeResults(ctx context.Context, tx *db.Tx, results []RecallResult, limit int) ([]RecallResult, error) {
	const window = 5
	var found []RecallResult
	for _, r := range results {
		if len(found) >= limit {
			break
		}
		root, err := chain.TopAncestor(ctx, tx, r.Hit.SessionID)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(found, func(f RecallResult) bool { return f.Root.ID == root }) {
			continue
		}
		if r.Root, err = loadSession(ctx, tx, root); err != nil {
			return nil, err
		}
		if r.MessageRange, err = loadRange(ctx, tx, r.Hit.Owner(), r.Hit.MessageID, window); err != nil {
			return nil, err
		}
		if r.Opening, r.Closing, err = firstAndLastTurns(ctx, tx, r.MessageRange); err != nil {
			return nil, err
		}
		if r.ByTitle && len(r.Opening) == 0 { // as in Hermes, though the range has them too
			r.Opening = slices.Clone(r.Messages[:min(len(r.Messages), 3)])
		}
		r.Messages = slices.DeleteFunc(r.Messages, func(m Message) bool {
			return m.ID != r.Hit.MessageID && m.Role != User && m.Role != Assistant
		})
		found = append(found, r)
	}
	return found, nil
}

// MessageRange is consecutive rows of one session, as the agent's session_search tool shows them.
type MessageRange struct {
	Session       Session
	Messages      []Message
	Before, After int // how many messages are on each side of the anchor
}

// HeadAndTail returns the first head and last tail of a session's active messages, and their total number. It resolves
// ref, and fails, as [DB.Resolve] does, except that the id of an earlier segment selects that segment.
func (sdb *DB) HeadAndTail(ctx context.Context, ref string, head, tail int) (messages MessageRange, total int, err error) {
	messages, err = db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (s MessageRange, err error) {
		id, err := FindID(ctx, tx, ref)
		if err != nil {
			return s, err
		}
		ids, err := liveIDs(ctx, tx, id)
		if err != nil {
			return s, err
		}
		if total = len(ids); total > head+tail {
			ids = slices.Delete(ids, head, total-tail)
		}
		if s.Session, err = loadSession(ctx, tx, id); err != nil {
			return s, err
		}
		s.Messages, err = loadMessages(ctx, tx, ids)
		return s, err
	})
	return messages, total, err
}

// Around returns a message with up to window messages on each side, including undone ones. The message may be in any
// session that shares an ancestor with ref. It fails as [DB.HeadAndTail] does, and with NotFound if the message is
// elsewhere.
func (sdb *DB) Around(ctx context.Context, ref string, anchor int64, window int) (MessageRange, error) {
	return db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (MessageRange, error) {
		id, err := FindID(ctx, tx, ref)
		if err != nil {
			return MessageRange{}, err
		}
		owner, err := tx.First(ctx, "SELECT session_id FROM messages WHERE id = ?", anchor)
		if err != nil {
			return MessageRange{}, err
		}
		wanted, err := chain.TopAncestor(ctx, tx, id)
		if err != nil {
			return MessageRange{}, err
		}
		found, err := chain.TopAncestor(ctx, tx, owner)
		if err != nil {
			return MessageRange{}, err
		}
		if found != wanted {
			return MessageRange{}, store.Errorf(store.NotFound, "message %d is not in session %s", anchor, id).
				Hintf("take the message and the session from one result")
		}
		return loadRange(ctx, tx, owner, anchor, window)
	})
}

func loadRange(ctx context.Context, tx *db.Tx, id string, anchor int64, window int) (s MessageRange, err error) {
	ids, err := tx.SortedIDs(ctx, "SELECT id FROM messages WHERE session_id = ?", id)
	if err != nil {
		return s, err
	}
	if i, ok := slices.BinarySearch(ids, anchor); ok {
		s.Before, s.After = min(window, i), min(window, len(ids)-1-i)
		if s.Messages, err = loadMessages(ctx, tx, ids[i-s.Before:i+s.After+1]); err != nil {
			return s, err
		}
	}
	s.Session, err = loadSession(ctx, tx, id)
	return s, err
}

func liveIDs(ctx context.Context, tx *db.Tx, id string) ([]int64, error) {
	return tx.SortedIDs(ctx, "SELECT m.id FROM messages m WHERE m.session_id = ? AND {m.active}", id)
}

// firstAndLastTurns returns the session's first turns before s, and its last turns after s.
func firstAndLastTurns(ctx context.Context, tx *db.Tx, s MessageRange) (opening, closing []Message, err error) {
	const size = 3
	load := func(after, before int64, order string) ([]Message, error) {
		return selectMessages(ctx, tx, `SELECT id FROM messages WHERE session_id = ? AND +id > ? AND +id < ?
			AND role IN ('user', 'assistant') AND content <> '' ORDER BY id `+order+` LIMIT +?`, s.Session.ID, after, before, size)
	}
	if len(s.Messages) == 0 {
		return nil, nil, nil
	}
	if opening, err = load(0, s.Messages[0].ID, "ASC"); err != nil {
		return nil, nil, err
	}
	closing, err = load(s.Messages[len(s.Messages)-1].ID, math.MaxInt64, "DESC")
	return opening, closing, err
}
