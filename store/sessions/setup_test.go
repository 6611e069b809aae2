package sessions_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// bench is a store in a temporary home, with a second connection that plays the agent.
type bench struct {
	*sessions.DB
	tb    testing.TB
	home  store.Home
	agent *sql.DB
	clock time.Time // moves a minute with every write
}

func newBench(tb testing.TB) *bench {
	tb.Helper()
	home := storetest.Home(tb, nil)
	agent, err := sql.Open("sqlite", home.Path("state.db"))
	check(tb, err)
	agent.SetMaxOpenConns(1)
	b := &bench{
		DB:    sessions.New(home, sessions.DefaultPath(home)),
		tb:    tb,
		home:  home,
		agent: agent,
		clock: time.Date(2025, 3, 5, 9, 0, 0, 0, time.UTC),
	}
	tb.Cleanup(func() {
		check(tb, agent.Close())
		check(tb, b.Close())
	})
	return b
}

func (b *bench) tick() time.Time {
	b.clock = b.clock.Add(time.Minute)
	return b.clock
}

// start opens a session and has the person and the agent say the lines in turn.
func (b *bench) start(o sessions.StartOptions, lines ...string) {
	b.tb.Helper()
	if o.Time.IsZero() {
		o.Time = b.tick()
	}
	_, err := b.Start(b.tb.Context(), o)
	check(b.tb, err)
	b.say(o.ID, lines...)
}

func (b *bench) say(id string, lines ...string) {
	b.tb.Helper()
	messages := make([]sessions.Message, len(lines))
	for i, line := range lines {
		messages[i] = sessions.Message{Role: []string{sessions.User, sessions.Assistant}[i%2], Text: line}
	}
	b.add(id, messages...)
}

func (b *bench) add(id string, messages ...sessions.Message) {
	b.tb.Helper()
	for i := range messages {
		messages[i].Time.Time = b.tick()
	}
	check(b.tb, b.Append(b.tb.Context(), id, messages...))
}

func (b *bench) end(id, reason string) {
	b.tb.Helper()
	check(b.tb, b.End(b.tb.Context(), id, reason, b.tick()))
}

// exec changes the file behind the store's back.
func (b *bench) exec(query string, args ...any) {
	b.tb.Helper()
	_, err := b.agent.ExecContext(b.tb.Context(), query, args...)
	check(b.tb, err)
}

func (b *bench) show(ref string, e sessions.ShowOptions) []sessions.Message {
	b.tb.Helper()
	t, err := b.Show(b.tb.Context(), ref, e)
	check(b.tb, err)
	return t.Messages
}

// column returns the only column of a query.
func column(tb testing.TB, db *sql.DB, query string) []string {
	tb.Helper()
	rows, err := db.QueryContext(tb.Context(), query)
	check(tb, err)
	defer rows.Close()
	var values []string
	for rows.Next() {
		var value string
		check(tb, rows.Scan(&value))
		values = append(values, value)
	}
	check(tb, rows.Err())
	return values
}

func listed(tb testing.TB, db *sessions.DB, f sessions.Filter) []sessions.Session {
	tb.Helper()
	page, err := db.List(tb.Context(), f)
	check(tb, err)
	return page.Sessions
}

func idsOf(list []sessions.Session) []string {
	ids := []string{}
	for _, s := range list {
		ids = append(ids, s.ID)
	}
	return ids
}

func textsOf(messages []sessions.Message) []string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, m.Text)
	}
	return texts
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](tb testing.TB, what string, got, want T, options ...cmp.Option) {
	tb.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// refused checks that err has the code, and a next step.
func refused(tb testing.TB, err error, code store.Code) {
	tb.Helper()
	if !store.Is(err, code) || store.Explain(err).Hint == "" {
		tb.Errorf("got error %v; want %s with a hint", err, code)
	}
}
