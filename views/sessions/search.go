package sessions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/sessions"
	"cairn/store/sessions/multi"
	"cairn/views"
	"cairn/views/internal/widget"
)

const (
	pageSize     = 40            // conversations
	maxRows      = pageSize << 7 // a list is held whole, and read again whenever the agent writes
	spinnerDelay = 150 * time.Millisecond
	spinnerStep  = 100 * time.Millisecond
)

// search is the state of the latest request for a list.
type search struct {
	query   sessions.Query // the full query; a quicker one may run first
	text    string         // as typed in the search field
	request views.Latest[listing]
	spins   int // the spinner's frame; it is hidden at 0
	err     error
}

// listing is a list of conversations: the recent ones, or those with hits.
type listing struct {
	sessions.Outcome
	rows   []sessions.Found
	last   map[string]string // the last words of each untitled session, by id
	query  sessions.Query
	text   string
	took   time.Duration
	loaded bool

	partial bool // some conversations had not been indexed yet
	early   bool // a store had next to none of them, so the rows may all be from other stores
}

// spinMsg advances the spinner of a request.
type spinMsg struct{ requestID int }

// searched reports whether the rows are conversations with hits. A project by itself only narrows the recent ones.
func (l listing) searched() bool {
	l.query.Project = ""
	return hasWords(l.query) || len(filterLabels(l.query)) > 0
}

// full reports whether the list has reached maxRows although there are more conversations.
func (l listing) full() bool { return l.More && l.query.Limit >= maxRows }

// highlightKey is the same for two listings only if they highlight the same text.
func (l listing) highlightKey() string {
	if !l.searched() {
		return ""
	}
	return fmt.Sprint(l.Substring, l.Relaxed, l.text)
}

func hasWords(q sessions.Query) bool { return strings.TrimSpace(q.Text) != "" }

// conversationID returns an id that stays the same when the agent compresses the conversation into a new session.
func conversationID(s sessions.Session) string { return cmp.Or(s.RootID, s.ID) }

// find searches for the text of the search field. A screenful of the newest hits is asked for first, because
// its cost does not grow with the store.
func (t *tab) find() tea.Cmd {
	q := sessions.ParseQuery(t.field.Value(), t.env.Now())
	q.Typing, q.All, q.Limit, q.Sort = true, t.all, pageSize, sessions.Newest
	t.search.query, t.search.text, t.userPicked, t.resumeWaiting = q, t.field.Value(), false, false
	if hasWords(q) {
		t.search.query.Sort, q.Limit, q.FirstHitOnly = t.sort, min(t.frame().Rows()/2+1, pageSize), true
	}
	return t.queryWithSpinner(q)
}

// runQuery cancels the pending query and starts another.
func (t *tab) runQuery(q sessions.Query) tea.Cmd {
	l := listing{query: q, text: t.search.text, loaded: true}
	return t.search.request.Start(t.env.Ctx, func(ctx context.Context) (listing, error) {
		start := t.env.Now()
		err := l.fetch(ctx, t.env.All)
		l.took = t.env.Now().Sub(start)
		return l, err
	})
}

func (t *tab) queryWithSpinner(q sessions.Query) tea.Cmd {
	return tea.Batch(t.runQuery(q), t.env.After(spinnerDelay, spinMsg{t.search.request.ID()}))
}

func (l *listing) fetch(ctx context.Context, set multi.Set) error {
	done, running := indexing(set)
	l.early = running && done == 0
	defer func() { _, l.partial = indexing(set) }()
	if l.searched() {
		results, err := set.SearchGrouped(ctx, l.query)
		l.rows, l.Outcome = results.Conversations, results.Outcome
		return err
	}
	page, err := set.List(ctx, sessions.Filter{Order: sessions.ByActivity, Limit: l.query.Limit, All: l.query.All, Project: l.query.Project})
	untitled := map[*sessions.DB][]string{}
	for _, session := range page.Sessions {
		if l.rows = append(l.rows, sessions.Found{Session: session}); session.Title == "" || session.Untitled {
			db := set.DB(session.Origin)
			untitled[db] = append(untitled[db], session.ID)
		}
	}
	l.last = map[string]string{}
	for db, ids := range untitled {
		last, _ := db.LastWords(ctx, ids) // a damaged message must not cost the list
		maps.Copy(l.last, last)
	}
	l.More, l.Warnings = page.More, page.Warnings
	return err
}

// indexing reports whether any store is being indexed, and how far the one that lags most has got.
func indexing(set multi.Set) (percent int, running bool) {
	percent = 100
	for _, m := range set {
		if done, ok := m.DB.Indexing(); ok {
			percent, running = min(percent, done), true
		}
	}
	return percent, running
}

func (t *tab) onListing(msg views.Reply[listing]) tea.Cmd {
	s, got := &t.search, msg.Value
	if !s.request.Accept(msg) {
		return nil
	}
	spins := s.spins
	s.spins, s.err = 0, msg.Err
	if msg.Err != nil {
		return nil // the last good list stays, under a banner
	}
	quick := got.query.FirstHitOnly
	if !quick || len(got.rows) > 0 { // only the full query can tell that there are no hits
		t.replace(got)
	}
	if whole := got.query.Limit == s.query.Limit || !got.More; !quick && whole {
		return nil
	}
	s.spins = spins
	return t.queryWithSpinner(s.query)
}

// replace shows a new list. A row that the user chose stays selected, even if it has been ranked
// beyond the page.
func (t *tab) replace(next listing) {
	row, had := t.selected()
	beyond := next.text == t.shown.text && next.More && t.reader.err == nil
	t.shown = next
	t.recordFilters()
	switch listed := t.indexOf(row) >= 0; {
	case had && t.userPicked && (listed || beyond || t.reading && !t.awaitingRow):
		t.selectOrInsert(row)
	case !t.userPicked:
		t.list.Select(0)
	}
	// Enter may have come before the hits did.
	t.reading = t.reading && (t.awaitingRow || len(t.shown.rows) > 0)
	t.userPicked = t.userPicked || t.reading
	t.selectOpened()
}

// selectOrInsert selects a conversation, and adds it at the cursor if it is not listed.
func (t *tab) selectOrInsert(row sessions.Found) {
	at := t.indexOf(row)
	if at < 0 {
		at = min(t.list.Index(), len(t.shown.rows))
		t.shown.rows = slices.Insert(t.shown.rows, at, row)
	}
	t.list.Resize(len(t.shown.rows), t.frame().Rows()/rowHeight)
	t.list.Select(at)
}

func (t *tab) indexOf(row sessions.Found) int {
	return slices.IndexFunc(t.shown.rows, func(r sessions.Found) bool {
		return conversationID(r.Session) == conversationID(row.Session) && r.Session.Home == row.Session.Home
	})
}

func (t *tab) selected() (sessions.Found, bool) {
	return widget.Selected(t.list, t.shown.rows), t.list.Index() < len(t.shown.rows)
}

// loadMore extends the list before the user reaches its end. It requests the whole list again, so that no row
// is missed or repeated if the agent has written in between; doubling the limit keeps that cheap.
func (t *tab) loadMore() tea.Cmd {
	near := t.list.Index()+t.frame().Rows()/rowHeight >= len(t.shown.rows)
	if !near || !t.shown.More || t.shown.full() || t.search.request.Pending() || t.search.err != nil {
		return nil
	}
	t.search.query.Limit *= 2
	return t.queryWithSpinner(t.search.query)
}
