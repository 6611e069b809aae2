package sessions

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Recall is an agent's search of its own past.
type Recall struct {
	Text  string
	Roles []string // of the messages to search; User and Assistant if empty
	Sort  string   // "newest" or "oldest"; anything else is by relevance
	Limit int      // of conversations
}

// RecallResult is one conversation that a [Recall] found, with enough of it to tell what happened.
type RecallResult struct {
	MessageRange         // what was said around the hit
	Root         Session // the first of the lineage
	ByTitle      bool    // the query is its title, and Hit is only its first message
	Hit          Hit
	Opening      []Message // the first things said before the stretch
	Closing      []Message // and the last after it
	Highlight    Matcher
}

// Recall searches as Hermes's session_search tool does: a conversation whose title is the query comes
// first, scheduled jobs come last, and a lineage counts once. An unknown role is BadArguments.
func (db *DB) Recall(ctx context.Context, r Recall) (found []RecallResult, warnings []string, err error) {
	q, err := r.query()
	if err != nil {
		return nil, nil, err
	}
	err = db.search(ctx, q, func(s *search) error {
		const spare = 20 // for branches, which the search counts apart from their lineage
		s.grouped = true
		if s.q.Sort != Newest { // the best conversations do not depend on how many more are fetched
			if found, warnings, err = s.recall(ctx, r); err != nil || len(found) == r.Limit || !s.page.more() {
				return err
			}
		}
		if r.Sort != "oldest" {
			s.q.Limit += spare
		}
		s.page = newPage(s.q.Limit, s.page.cronLast)
		found, warnings, err = s.recall(ctx, r)
		return err
	})
	return found, warnings, err
}

func (s *search) recall(ctx context.Context, r Recall) (found []RecallResult, warnings []string, err error) {
	outcome, err := s.run(ctx)
	if err != nil {
		return nil, nil, err
	}
	leads, err := s.tx.recallByTitle(ctx, r.Text)
	if err != nil {
		return nil, nil, err
	}
	for _, hit := range r.leading(s.page.groups()) {
		leads = append(leads, RecallResult{Hit: hit, Highlight: outcome.Matcher})
	}
	found, err = s.tx.recollect(ctx, leads, r.Limit)
	return found, outcome.Warnings, err
}

func (r Recall) query() (Query, error) {
	q := Query{Text: r.Text, Limit: r.Limit, roles: r.Roles}
	for _, role := range r.Roles {
		if !slices.Contains(searchRoles, role) {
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

// leading returns the hit that stands for each group, in the order asked for.
func (r Recall) leading(groups []*group) []Hit {
	order := func(Hit, Hit) int { return 0 }
	switch r.Sort {
	case "newest":
		order = func(a, b Hit) int { return b.Time.Compare(a.Time.Time) }
	case "oldest":
		order = func(a, b Hit) int { return cmp.Or(a.Time.Compare(b.Time.Time), cmp.Compare(a.MessageID, b.MessageID)) }
	}
	var held, scheduled []Hit
	for _, g := range groups {
		if hit := slices.MinFunc(g.hits, order); hit.Source == cronSource {
			scheduled = append(scheduled, hit)
		} else {
			held = append(held, hit)
		}
	}
	slices.SortStableFunc(held, order)
	slices.SortStableFunc(scheduled, order)
	return append(held, scheduled...)
}

// recallByTitle returns a lead to the latest session that has text as its title, if there is one.
func (tx *txn) recallByTitle(ctx context.Context, text string) ([]RecallResult, error) {
	title := strings.Trim(strings.TrimSpace(text), "`'\"")
	if _, tooLong := cut(title, maxTitle); tooLong || title == "" {
		return nil, nil
	}
	id, err := tx.first(ctx, tx.titled("s.id")+` AND ({s.title} LIKE ?1 ESCAPE '\' OR {s.title} = ?2)
		AND s.source NOT IN (?3, ?4) AND NOT {s.hidden} ORDER BY {s.title} = ?2, +s.started_at DESC`,
		likeEscapes.Replace(title)+" #%", title, toolSource, subagentSource)
	if id == "" || err != nil {
		return nil, err
	}
	lead := RecallResult{ByTitle: true, Hit: Hit{SessionID: id}}
	ids, err := tx.liveIDs(ctx, id)
	if len(ids) > 0 {
		lead.Hit.MessageID = ids[0]
	}
	return []RecallResult{lead}, err
}

// recollect completes the first lead of each lineage, up to limit.
func (tx *txn) recollect(ctx context.Context, leads []RecallResult, limit int) ([]RecallResult, error) {
	const window = 5
	var found []RecallResult
	for _, r := range leads {
		if len(found) >= limit {
			break
		}
		root, err := tx.forebear(ctx, r.Hit.SessionID)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(found, func(f RecallResult) bool { return f.Root.ID == root }) {
			continue
		}
		if r.Root, err = tx.session(ctx, root); err != nil {
			return nil, err
		}
		if r.MessageRange, err = tx.around(ctx, r.Hit.SessionID, r.Hit.MessageID, window); err != nil {
			return nil, err
		}
		if r.Opening, r.Closing, err = tx.bookends(ctx, r.MessageRange); err != nil {
			return nil, err
		}
		if r.ByTitle && len(r.Opening) == 0 { // as in Hermes, though the stretch holds them too
			r.Opening = slices.Clone(r.Messages[:min(len(r.Messages), 3)])
		}
		r.Messages = slices.DeleteFunc(r.Messages, func(m Message) bool {
			return m.ID != r.Hit.MessageID && m.Role != User && m.Role != Assistant
		})
		found = append(found, r)
	}
	return found, nil
}
