// Package multi lists, searches and resolves the conversations of several homes as if they were in one store.
//
// The homes are asked at the same time, each for no more than the page needs. One that fails becomes a warning,
// unless all of them fail.
package multi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sys/panics"
)

// Member is the store of one home, and the origin that its results are given.
type Member struct {
	sessions.Origin
	DB *sessions.DB
}

// Set is one or more stores. It does not own them.
type Set []Member

// One returns the set of a single store, whose results pass through as they are.
func One(db *sessions.DB) Set { return Set{{DB: db}} }

// Merged reports whether results say which home they are from, as they do unless [One] made the set.
func (set Set) Merged() bool { return set[0].Home != "" }

// DB returns the store that a result came from.
func (set Set) DB(from sessions.Origin) *sessions.DB {
	return set[max(slices.IndexFunc(set, func(m Member) bool { return m.Home == from.Home }), 0)].DB
}

// Each calls ask for every member at once, and returns the answers of those that succeeded, in the order of the set.
// The warnings describe the other members and the state of each store. It fails if all members do.
func Each[T any](ctx context.Context, set Set, ask func(Member) (T, error)) (answers []T, warnings []string, err error) {
	all, errs := make([]T, len(set)), make([]error, len(set))
	var running sync.WaitGroup
	for i, m := range set {
		running.Go(func() {
			if caught := panics.Catch(func() { all[i], errs[i] = ask(m) }); caught != nil {
				errs[i] = caught
			}
		})
	}
	running.Wait()
	for i, m := range set {
		if caught, ok := errors.AsType[*panics.Error](errs[i]); ok {
			panic(caught) // on the caller's goroutine, which can restore the terminal
		}
		if errs[i] == nil {
			answers, warnings = append(answers, all[i]), append(warnings, m.Warnings(m.DB.Warnings())...)
			continue
		}
		warnings = append(warnings, m.Label+" is left out: "+store.Explain(errs[i]).Message)
	}
	if len(answers) == 0 {
		return nil, nil, errs[0]
	}
	return answers, warnings, ctx.Err()
}

// Warnings returns warnings about the member's home, each with the name of that home if there are others.
func (m Member) Warnings(warnings []string) (named []string) {
	for _, warning := range warnings {
		if m.Label != "" {
			warning = m.Label + ": " + warning
		}
		named = append(named, warning)
	}
	return named
}

func (m Member) tag(s *sessions.Session) {
	if m.Home != "" {
		s.Origin = m.Origin
	}
}

// Ranked is an item with its place in the list that it comes from.
type Ranked[T any] struct {
	Item T
	Rank int
}

// Merge takes up to limit items from the fronts of lists, or all if limit is 0, each time the least by compare.
// Every list keeps its own order, so a longer page begins with the shorter one. more reports whether items are left.
func Merge[T any](lists [][]T, limit int, compare func(a, b Ranked[T]) int) (merged []T, more bool) {
	merged = []T{}
	taken := make([]int, len(lists))
	front := func(i int) Ranked[T] { return Ranked[T]{lists[i][taken[i]], taken[i]} }
	for {
		least := -1
		for i, list := range lists {
			if taken[i] < len(list) && (least < 0 || compare(front(i), front(least)) < 0) {
				least = i
			}
		}
		if least < 0 || limit > 0 && len(merged) == limit {
			return merged, least >= 0
		}
		merged = append(merged, front(least).Item)
		taken[least]++
	}
}

// Page is part of a list of sessions.
type Page struct {
	sessions.Page
	Warnings []string `json:"warnings,omitempty"`
}

// List is [sessions.DB.List] over the set.
func (set Set) List(ctx context.Context, f sessions.Filter) (Page, error) {
	skip := 0
	if len(set) > 1 && f.Offset > 0 && f.Limit >= 0 { // any one home may hold all that comes before the page
		if skip, f.Offset = f.Offset, 0; f.Limit > 0 {
			f.Limit = max(f.Limit+skip, 0) // a sum that overflows is no limit
		}
	}
	pages, warnings, err := Each(ctx, set, func(m Member) (sessions.Page, error) {
		page, err := m.DB.List(ctx, f)
		for i := range page.Sessions {
			m.tag(&page.Sessions[i])
		}
		return page, err
	})
	var lists [][]sessions.Session
	var more bool
	for _, page := range pages {
		lists, more = append(lists, page.Sessions), more || page.More
	}
	merged, cut := Merge(lists, f.Limit, func(a, b Ranked[sessions.Session]) int {
		if f.Order == sessions.ByActivity {
			return lastUsedFirst(a.Item, b.Item)
		}
		return b.Item.StartedAt.Compare(a.Item.StartedAt.Time)
	})
	return Page{sessions.Page{Sessions: merged[min(skip, len(merged)):], More: more || cut}, warnings}, err
}

func lastUsedFirst(a, b sessions.Session) int { return b.LastActive.Compare(a.LastActive.Time) }

// Latest is [sessions.DB.Latest] over the set: of each home's latest conversation, the one used last.
func (set Set) Latest(ctx context.Context) (latest sessions.Session, warnings []string, err error) {
	found, warnings, err := set.candidates(ctx, func(db *sessions.DB) (sessions.Session, error) { return db.Latest(ctx) })
	if err != nil {
		return latest, warnings, err
	}
	return slices.MinFunc(found, lastUsedFirst), warnings, nil
}

// Resolve is [sessions.DB.Resolve] over the set. A whole id is preferred to a whole title, and that to any other match.
// If that leaves several conversations, in one home or in more, it fails with a [sessions.AmbiguousError].
func (set Set) Resolve(ctx context.Context, ref string) (session sessions.Session, warnings []string, err error) {
	found, warnings, err := set.candidates(ctx, func(db *sessions.DB) (sessions.Session, error) { return db.Resolve(ctx, ref) })
	if err != nil {
		return session, warnings, err
	}
	closeness := func(s sessions.Session) int {
		title, _, _ := strings.Cut(s.Title, " #") // a continuation is numbered
		switch {
		case s.ID == ref || s.RootID == ref:
			return 0
		case strings.EqualFold(s.Title, ref) || strings.EqualFold(title, ref):
			return 1
		}
		return 2
	}
	best := closeness(slices.MinFunc(found, func(a, b sessions.Session) int { return cmp.Compare(closeness(a), closeness(b)) }))
	if found = slices.DeleteFunc(found, func(s sessions.Session) bool { return closeness(s) > best }); len(found) > 1 {
		return session, warnings, sessions.Ambiguous(ref, found)
	}
	return found[0], warnings, nil
}

// Show is [sessions.DB.Show] in the home where [Set.Resolve] finds ref.
func (set Set) Show(ctx context.Context, ref string, opts sessions.ShowOptions) (t sessions.Transcript, warnings []string, err error) {
	if !set.Merged() {
		t, err = set[0].DB.Show(ctx, ref, opts)
		return t, nil, err
	}
	session, warnings, err := set.Resolve(ctx, ref)
	if err != nil {
		return t, warnings, err
	}
	t, err = set.DB(session.Origin).Show(ctx, session.ID, opts)
	t.Session.Origin = session.Origin
	return t, warnings, err
}

// candidates returns the sessions that find gives or offers in each home, of which there is at least one.
func (set Set) candidates(
	ctx context.Context, find func(*sessions.DB) (sessions.Session, error),
) (found []sessions.Session, warnings []string, err error) {
	if !set.Merged() {
		s, err := find(set[0].DB)
		return []sessions.Session{s}, nil, err
	}
	lists, warnings, err := Each(ctx, set, func(m Member) ([]sessions.Session, error) {
		s, err := find(m.DB)
		list := []sessions.Session{s}
		if several, ok := errors.AsType[*sessions.AmbiguousError](err); ok {
			list, err = several.Candidates, nil
		} else if store.Is(err, store.NotFound) {
			return nil, nil
		}
		for i := range list {
			m.tag(&list[i])
		}
		return list, err
	})
	if found = slices.Concat(lists...); err == nil && len(found) == 0 {
		err = store.Errorf(store.NotFound, "no agent has such a conversation").
			Hintf("find it with `cairn --agent all sessions list` or `cairn --agent all sessions search`")
	}
	return found, warnings, err
}
