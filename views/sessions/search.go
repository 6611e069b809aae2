package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/sessions"
)

const (
	pageSize     = 40            // conversations
	maxRows      = pageSize << 7 // a list is held whole, and read again whenever the agent writes
	spinnerDelay = 150 * time.Millisecond
	spinnerStep  = 100 * time.Millisecond
)

// search is the state of the latest request for a list.
type search struct {
	query  sessions.Query // what is wanted in the end
	text   string         // as it stands in the box
	serial int
	cancel context.CancelFunc
	busy   bool
	spins  int // how often the spinner has turned; it is hidden at 0
	err    error
}

// listing is a list of conversations: the recent ones, or those with hits.
type listing struct {
	sessions.Outcome
	rows   []sessions.Found
	query  sessions.Query
	text   string
	took   time.Duration
	loaded bool
}

type answer struct {
	listing
	serial int
	err    error
}

type spin struct{ serial int }

func (l listing) searched() bool { return hasWords(l.query) || len(filterLabels(l.query)) > 0 }

// full reports whether the list has stopped growing, short of its end.
func (l listing) full() bool { return l.More && l.query.Limit >= maxRows }

// signature is the same for two listings only if they highlight the same text.
func (l listing) signature() string {
	if !l.searched() {
		return ""
	}
	return fmt.Sprint(l.Substring, l.text)
}

func hasWords(q sessions.Query) bool { return strings.TrimSpace(q.Text) != "" }

// conversation identifies a lineage, whose latest segment changes as the agent compresses it.
func conversation(s sessions.Session) string { return cmp.Or(s.RootID, s.ID) }

// find searches for what the box holds. A screenful of the newest hits is asked for first, because
// its cost does not grow with the store.
func (t *tab) find() tea.Cmd {
	q := sessions.ParseQuery(t.field.Value(), t.env.Now())
	q.Typing, q.All, q.Limit, q.Sort = true, t.all, pageSize, sessions.Newest
	t.search.query, t.search.text, t.chosen = q, t.field.Value(), false
	if hasWords(q) {
		t.search.query.Sort, q.Limit = t.order, min(t.frame().Rows()/2+1, pageSize)
		q.FirstHitOnly = t.order != sessions.Newest // the ranked list will take its place
	}
	return tea.Batch(t.ask(q), t.env.After(spinnerDelay, spin{t.search.serial}))
}

// ask starts a query, and cancels the one in flight.
func (t *tab) ask(q sessions.Query) tea.Cmd {
	s := &t.search
	if s.cancel != nil {
		s.cancel()
	}
	ctx, cancel := context.WithCancel(t.env.Ctx)
	s.cancel, s.busy = cancel, true
	s.serial++
	db, now, a := t.db, t.env.Now, answer{serial: s.serial, listing: listing{query: q, text: s.text, loaded: true}}
	return func() tea.Msg {
		defer cancel()
		start := now()
		a.err = a.fetch(ctx, db)
		a.took = now().Sub(start)
		return a
	}
}

func (l *listing) fetch(ctx context.Context, db *sessions.DB) error {
	if l.searched() {
		results, err := db.SearchGrouped(ctx, l.query)
		l.rows, l.Outcome = results.Conversations, results.Outcome
		l.Warnings = append(l.Warnings, db.Warnings()...)
		return err
	}
	page, err := db.List(ctx, sessions.Filter{Order: sessions.ByActivity, Limit: l.query.Limit, All: l.query.All})
	l.rows = slices.Grow(l.rows, len(page.Sessions))
	for _, session := range page.Sessions {
		l.rows = append(l.rows, sessions.Found{Session: session})
	}
	l.More, l.Warnings = page.More, db.Warnings()
	return err
}

func (t *tab) answered(a answer) tea.Cmd {
	s := &t.search
	if a.serial != s.serial {
		return nil
	}
	spins := s.spins
	s.busy, s.spins, s.err = false, 0, a.err
	if a.err != nil {
		return nil // the last good list stays, under a banner
	}
	t.replace(a.listing)
	ranked := a.query.Sort == s.query.Sort || len(a.rows) == 0
	if whole := a.query.Limit == s.query.Limit || !a.More; ranked && whole {
		return nil
	}
	s.spins = spins
	return tea.Batch(t.ask(s.query), t.env.After(spinnerDelay, spin{s.serial}))
}

// replace shows a new list. A row that the person chose stays selected, even if it has been ranked
// beyond the page.
func (t *tab) replace(next listing) {
	row, had := t.selected()
	beyond := next.text == t.shown.text && next.More && t.reader.err == nil
	t.shown = next
	t.noteSources()
	switch listed := t.indexOf(row) >= 0; {
	case had && t.chosen && (listed || beyond || t.reading && !t.visitor):
		t.keep(row)
	case !t.chosen:
		t.list.Select(0)
	}
	// Enter may have come before the hits did.
	t.reading = t.reading && (t.visitor || len(t.shown.rows) > 0)
	t.chosen = t.chosen || t.reading
	t.selectVisited()
}

// keep selects a conversation, and adds it at the cursor if it is not listed.
func (t *tab) keep(row sessions.Found) {
	at := t.indexOf(row)
	if at < 0 {
		at = min(t.list.Index(), len(t.shown.rows))
		t.shown.rows = slices.Insert(t.shown.rows, at, row)
	}
	t.list.Resize(len(t.shown.rows), t.frame().Rows()/t.rowHeight())
	t.list.Select(at)
}

func (t *tab) indexOf(row sessions.Found) int {
	return slices.IndexFunc(t.shown.rows, func(r sessions.Found) bool { return conversation(r.Session) == conversation(row.Session) })
}

func (t *tab) selected() (sessions.Found, bool) {
	if t.list.Index() >= len(t.shown.rows) {
		return sessions.Found{}, false
	}
	return t.shown.rows[t.list.Index()], true
}

// turnPage lengthens the list before the person reaches its end. Asking for the whole of it again
// cannot miss or repeat a row when the agent has written in between, and doubling keeps that cheap.
func (t *tab) turnPage() tea.Cmd {
	near := t.list.Index()+t.frame().Rows()/t.rowHeight() >= len(t.shown.rows)
	if !near || !t.shown.More || t.shown.full() || t.search.busy || t.search.err != nil {
		return nil
	}
	t.search.query.Limit *= 2
	return tea.Batch(t.ask(t.search.query), t.env.After(spinnerDelay, spin{t.search.serial}))
}

func (t *tab) spun(msg spin) tea.Cmd {
	if msg.serial != t.search.serial || !t.search.busy {
		return nil
	}
	t.search.spins++
	return t.env.After(spinnerStep, msg)
}
