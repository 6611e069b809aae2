// Package dbtest has the helpers that the tests of the session packages share. Only tests import it.
package dbtest

import (
	"database/sql"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// Store is a store in a temporary home, with a second connection that plays the agent.
type Store struct {
	*sessions.DB
	TB    testing.TB
	Home  store.Home
	Agent *sql.DB
	Clock time.Time // moves a minute with every write
}

// New returns an empty Store, which is closed when the test ends.
func New(tb testing.TB) *Store {
	tb.Helper()
	home := storetest.Home(tb, nil)
	agent, err := sql.Open("sqlite", home.Path("state.db"))
	Check(tb, err)
	agent.SetMaxOpenConns(1)
	b := &Store{
		DB:    sessions.New(home, sessions.DefaultPath(home)),
		TB:    tb,
		Home:  home,
		Agent: agent,
		Clock: time.Date(2025, 3, 5, 9, 0, 0, 0, time.UTC),
	}
	tb.Cleanup(func() {
		Check(tb, agent.Close())
		Check(tb, b.Close())
	})
	return b
}

// Tick advances the clock by a minute, and returns it.
func (b *Store) Tick() time.Time {
	b.Clock = b.Clock.Add(time.Minute)
	return b.Clock
}

// MustStart opens a session and has the user and the agent say the lines in turn.
func (b *Store) MustStart(o sessions.StartOptions, lines ...string) {
	b.TB.Helper()
	if o.Time.IsZero() {
		o.Time = b.Tick()
	}
	_, err := b.Start(b.TB.Context(), o)
	Check(b.TB, err)
	b.Say(o.ID, lines...)
}

// Say appends the lines as turns of the user and the agent, alternately.
func (b *Store) Say(id string, lines ...string) {
	b.TB.Helper()
	messages := make([]sessions.Message, len(lines))
	for i, line := range lines {
		messages[i] = sessions.Message{Role: []string{sessions.User, sessions.Assistant}[i%2], Text: line}
	}
	b.MustAppend(id, messages...)
}

// MustAppend appends messages, each a minute after the last.
func (b *Store) MustAppend(id string, messages ...sessions.Message) {
	b.TB.Helper()
	for i := range messages {
		messages[i].Time.Time = b.Tick()
	}
	Check(b.TB, b.Append(b.TB.Context(), id, messages...))
}

// MustEnd ends a session.
func (b *Store) MustEnd(id, reason string) {
	b.TB.Helper()
	Check(b.TB, b.End(b.TB.Context(), id, reason, b.Tick()))
}

// Exec changes the file behind the store's back.
func (b *Store) Exec(query string, args ...any) {
	b.TB.Helper()
	_, err := b.Agent.ExecContext(b.TB.Context(), query, args...)
	Check(b.TB, err)
}

// MustShow returns the messages of a conversation.
func (b *Store) MustShow(ref string, e sessions.ShowOptions) []sessions.Message {
	b.TB.Helper()
	t, err := b.Show(b.TB.Context(), ref, e)
	Check(b.TB, err)
	return t.Messages
}

// Column returns the only column of a query.
func Column(tb testing.TB, sdb *sql.DB, query string) []string {
	tb.Helper()
	rows, err := sdb.QueryContext(tb.Context(), query)
	Check(tb, err)
	defer rows.Close()
	var values []string
	for rows.Next() {
		var value string
		Check(tb, rows.Scan(&value))
		values = append(values, value)
	}
	Check(tb, rows.Err())
	return values
}

// Listed returns the sessions that f selects.
func Listed(tb testing.TB, sdb *sessions.DB, f sessions.Filter) []sessions.Session {
	tb.Helper()
	page, err := sdb.List(tb.Context(), f)
	Check(tb, err)
	return page.Sessions
}

// IDs returns the id of each session.
func IDs(list []sessions.Session) []string {
	ids := []string{}
	for _, s := range list {
		ids = append(ids, s.ID)
	}
	return ids
}

// Texts returns the text of each message.
func Texts(messages []sessions.Message) []string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, m.Text)
	}
	return texts
}

// Check stops the test if err is not nil.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Equal reports a difference between got and want.
func Equal[T any](tb testing.TB, what string, got, want T, options ...cmp.Option) {
	tb.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// WantCode checks that err has the code, and a next step.
func WantCode(tb testing.TB, err error, code store.Code) {
	tb.Helper()
	if !store.Is(err, code) || store.Explain(err).Hint == "" {
		tb.Errorf("got error %v; want %s with a hint", err, code)
	}
}

// Slow skips a test under -short.
func Slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}
