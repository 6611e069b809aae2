package sessions_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

var (
	now     = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	changed = views.Changed{Tab: views.Sessions}
)

// agent writes conversations into a real store, each later than the last.
type agent struct {
	tb    testing.TB
	home  store.Home
	db    *sessions.DB
	clock time.Time
}

func newAgent(tb testing.TB) *agent {
	tb.Helper()
	home := storetest.Home(tb, nil)
	a := &agent{tb: tb, home: home, db: sessions.New(home, sessions.DefaultPath(home)), clock: now.Add(-72 * time.Hour)}
	tb.Cleanup(func() { a.must(a.db.Close()) })
	return a
}

func (a *agent) must(err error) {
	a.tb.Helper()
	if err != nil {
		a.tb.Fatal(err)
	}
}

// talk records a conversation, whose id is its title unless the opening gives one.
func (a *agent) talk(o sessions.StartOptions, messages ...sessions.Message) {
	a.tb.Helper()
	if o.ID == "" {
		o.ID = strings.ReplaceAll(o.Title, " ", "_")
	}
	o.Time = a.clock
	_, err := a.db.Start(a.tb.Context(), o)
	a.must(err)
	a.add(o.ID, messages...)
}

func (a *agent) add(id string, messages ...sessions.Message) {
	a.tb.Helper()
	for i := range messages {
		a.clock = a.clock.Add(time.Second)
		messages[i].Time = sessions.Time{Time: a.clock}
	}
	if len(messages) > 0 {
		a.must(a.db.Append(a.tb.Context(), id, messages...))
	}
}

// exec changes the store in ways that only Hermes does.
func (a *agent) exec(statement string, args ...any) {
	a.tb.Helper()
	db, err := sql.Open("sqlite", a.home.Path("state.db"))
	a.must(err)
	defer db.Close()
	_, err = db.ExecContext(a.tb.Context(), statement, args...)
	a.must(err)
}

func (a *agent) options() ui.Options {
	return ui.Options{Home: a.home, Start: views.Goto{Tab: views.Sessions}, Now: func() time.Time { return now }}
}

func (a *agent) open() *uitest.Screen { return uitest.Start(a.tb, a.options()) }

func titled(title string) sessions.StartOptions { return sessions.StartOptions{Title: title} }

func user(text string) sessions.Message { return sessions.Message{Role: sessions.User, Text: text} }

func reply(text string) sessions.Message {
	return sessions.Message{Role: sessions.Assistant, Text: text}
}

func call(name, arguments string) sessions.Message {
	return sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: "c", Name: name, Arguments: arguments}}}
}

func result(name, text string) sessions.Message {
	return sessions.Message{Role: sessions.Tool, ToolName: name, ToolCallID: "c", Text: text}
}

// turns returns messages that read "turn 1." and so on.
func turns(n int) []sessions.Message {
	messages := make([]sessions.Message, n)
	for i := range messages {
		if messages[i] = user(fmt.Sprintf("turn %d.", i+1)); i%2 == 1 {
			messages[i].Role = sessions.Assistant
		}
	}
	return messages
}

// everyday returns a store with three conversations, of which "rust lifetimes" is the latest.
func everyday(tb testing.TB) *agent {
	tb.Helper()
	a := newAgent(tb)
	a.talk(titled("compose networking"),
		user("The API cannot reach Postgres."),
		reply("Put both on one **docker** network: docker docker."),
		call("terminal", `{"command": "ip addr"}`),
		result("terminal", `{"output": "eth0 is up\nbridge0 is \u001b[31mdown\u001b[0m", "exit_code": 0}`),
		user("Does docker keep it?"))
	a.talk(sessions.StartOptions{Title: "home lab", Source: "telegram"},
		user("Among the many other things that run in the cupboard there is also docker somewhere."), reply("Noted."))
	a.talk(titled("rust lifetimes"), user("Why does the borrow end?"), reply("It outlives its owner."))
	return a
}

// highlighted reports whether text is drawn as a match, which in the mono theme is reverse video.
func highlighted(s *uitest.Screen, text string) bool {
	return strings.Contains(s.Styled(), "\x1b[7m"+text+"\x1b[0m")
}
