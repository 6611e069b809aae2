package multi

import (
	"cmp"
	"context"
	"slices"

	"cairn/store/sessions"
)

// Search is [sessions.DB.Search] over the set. Scores from different indexes cannot be compared, so the best match is
// ordered by kind (titles, what was said, matches inside words, tool output, scheduled jobs), then by the rank that a
// hit has in its own home, and then by time.
func (set Set) Search(ctx context.Context, q sessions.Query) (sessions.Results, error) {
	hits, outcome, err := search(ctx, set, q, func(h sessions.Hit) sessions.Hit { return h },
		func(m Member) ([]sessions.Hit, sessions.Outcome, error) {
			results, err := m.DB.Search(ctx, q)
			m.tagHits(results.Hits)
			return results.Hits, results.Outcome, err
		})
	return sessions.Results{Hits: hits, Outcome: outcome}, err
}

// SearchGrouped is [sessions.DB.SearchGrouped] over the set, in the order of [Set.Search].
func (set Set) SearchGrouped(ctx context.Context, q sessions.Query) (sessions.GroupedResults, error) {
	found, outcome, err := search(ctx, set, q, func(f sessions.Found) sessions.Hit { return f.Hits[0] },
		func(m Member) ([]sessions.Found, sessions.Outcome, error) {
			results, err := m.DB.SearchGrouped(ctx, q)
			listed := make([]*sessions.Session, len(results.Conversations))
			for i := range results.Conversations {
				listed[i] = &results.Conversations[i].Session
				m.tag(listed[i])
				m.tagHits(results.Conversations[i].Hits)
			}
			if !q.FirstHitOnly { // a quick list does not wait for a look at the system's processes
				m.DB.Annotate(ctx, listed...)
			}
			return results.Conversations, results.Outcome, err
		})
	return sessions.GroupedResults{Conversations: found, Outcome: outcome}, err
}

func (m Member) tagHits(hits []sessions.Hit) {
	for i := range hits {
		hits[i].Origin = m.Origin
	}
}

// answer is what one home found.
type answer[T any] struct {
	sessions.Outcome
	member Member
	items  []T
}

// search merges what ask finds in each home. first returns the hit by which an item is ranked.
func search[T any](
	ctx context.Context, set Set, q sessions.Query, first func(T) sessions.Hit, ask func(Member) ([]T, sessions.Outcome, error),
) ([]T, sessions.Outcome, error) {
	answers, warnings, err := Each(ctx, set, func(m Member) (a answer[T], err error) {
		a.member = m
		a.items, a.Outcome, err = ask(m)
		return a, err
	})
	if err != nil {
		return []T{}, sessions.Outcome{}, err
	}
	exact := slices.ContainsFunc(answers, func(a answer[T]) bool { return len(a.items) > 0 && !a.Relaxed })
	outcome, asked := sessions.Outcome{Matcher: answers[0].Matcher}, sessions.NewMatcher(q.Text, q.Typing)
	var lists [][]T
	inside := map[string]bool{} // the homes whose hits are inside words
	for _, a := range answers {
		if a.Relaxed && exact { // a search widens only if no home has every word
			a.items = slices.DeleteFunc(a.items, func(item T) bool {
				return first(item).Match != sessions.TitleMatch || !asked.Matches(first(item).Title)
			})
			a.Outcome = sessions.Outcome{Matcher: asked}
		}
		if len(a.items) > 0 && (len(lists) == 0 || a.Substring) {
			outcome.Matcher = a.Matcher
		}
		if len(a.items) > 0 {
			lists = append(lists, a.items)
		}
		inside[a.member.Home] = a.Substring
		outcome.More, outcome.Substring, outcome.Relaxed = outcome.More || a.More, outcome.Substring || a.Substring, outcome.Relaxed || a.Relaxed
		for _, warning := range a.Warnings { // these are about the query, so several homes may give the same
			if !slices.Contains(outcome.Warnings, warning) {
				outcome.Warnings = append(outcome.Warnings, warning)
			}
		}
	}
	kind := func(h sessions.Hit) int {
		switch {
		case h.Match == sessions.TitleMatch:
			return 0
		case q.All || q.Sort == sessions.Newest:
			return 1
		case h.Source == "cron":
			return 4
		case h.Role == sessions.Tool:
			return 3
		case inside[h.Home]:
			return 2
		}
		return 1
	}
	merged, cut := Merge(lists, q.Limit, func(a, b Ranked[T]) int {
		x, y := first(a.Item), first(b.Item)
		if q.Sort == sessions.Newest {
			a.Rank, b.Rank = 0, 0
		}
		return cmp.Or(kind(x)-kind(y), a.Rank-b.Rank, y.Time.Compare(x.Time.Time))
	})
	outcome.More, outcome.Warnings = outcome.More || cut, append(outcome.Warnings, warnings...)
	return merged, outcome, nil
}
