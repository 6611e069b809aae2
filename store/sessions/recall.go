package sessions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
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
func (sdb *DB) Recall(ctx context.Context, r Recall) (found []RecallResult, warnings []string, err error) {
	q, err := r.query()
	if err != nil {
		return nil, nil, err
	}
	err = sdb.search(ctx, q, func(s *search) error {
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
	results, err := recallByTitle(ctx, s.tx, r.Text)
	if err != nil {
		return nil, nil, err
	}
	for _, hit := range r.firstHits(s.page.groups()) {
		results = append(results, RecallResult{Hit: hit, Highlight: outcome.Matcher})
	}
	found, err = completeResults(ctx, s.tx, results, r.Limit)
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

// firstHits returns the hit that stands for each group, in the order asked for.
func (r Recall) firstHits(groups []*group) []Hit {
	order := func(Hit, Hit) int { return 0 }
	switch r.Sort {
	case "newest":
		order = func(a, b Hit) int { return b.Time.Compare(a.Time.Time) }
	case "oldest":
		order = func(a, b Hit) int { return cmp.Or(a.Time.Compare(b.Time.Time), cmp.Compare(a.MessageID, b.MessageID)) }
	}
	var ordinary, scheduled []Hit
	for _, g := range groups {
		if hit := slices.MinFunc(g.hits, order); hit.Source == cronSource {
			scheduled = append(scheduled, hit)
		} else {
			ordinary = append(ordinary, hit)
		}
	}
	slices.SortStableFunc(ordinary, order)
	slices.SortStableFunc(scheduled, order)
	return append(ordinary, scheduled...)
}

// recallByTitle returns a lead to the latest session that has text as its title, if there is one.
func recallByTitle(ctx context.Context, tx *db.Tx, text string) ([]RecallResult, error) {
	title := strings.Trim(strings.TrimSpace(text), "`'\"")
	if _, tooLong := conv.Cut(title, conv.MaxTitle); tooLong || title == "" {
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

// completeResults completes the first lead of each lineage, up to limit.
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
		if r.MessageRange, err = loadRange(ctx, tx, r.Hit.SessionID, r.Hit.MessageID, window); err != nil {
			return nil, err
		}
		if r.Opening, r.Closing, err = firstAndLastTurns(ctx, tx, r.MessageRange); err != nil {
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
