package record_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/record"
	"cairn/store/sessions"
)

var group = record.Chat{Platform: "telegram", Type: "group", ID: "-1", User: "7"}

func (s *studio) route(chat record.Chat) record.Routed {
	s.t.Helper()
	routed, err := s.Route(s.t.Context(), chat)
	check(s.t, err)
	return routed
}

func TestKeysAreThoseOfHermes(t *testing.T) {
	thread := record.Chat{Platform: "slack", Type: "channel", ID: "C", Thread: "T", User: "U"}
	for _, c := range []struct {
		config string
		chat   record.Chat
		key    string
	}{
		{"", group, "telegram:group:-1:7"},
		{"group_sessions_per_user: false", group, "telegram:group:-1"},
		{"", thread, "slack:channel:C:T"},
		{"thread_sessions_per_user: true", thread, "slack:channel:C:T:U"},
		{"{thread_sessions_per_user: true, group_sessions_per_user: false}", thread, "slack:channel:C:T"},
		{"", record.Chat{Platform: " Signal", Type: "DM", ID: "5", Thread: "T", User: "U"}, "signal:dm:5:T"},
		{"", record.Chat{Platform: "signal", Type: "dm", User: "U"}, "signal:dm:U"},
		{"", record.Chat{Platform: "whatsapp", Type: "dm", ID: "+155:4@s.whatsapp.net"}, "whatsapp:dm:155"},
	} {
		equal(t, c.config, newStudio(t, c.config).route(c.chat).Key, "agent:main:"+c.key)
	}
}

func TestAChatThatCannotBeToldFromOthersIsRefused(t *testing.T) {
	s := newStudio(t, "")
	for _, chat := range []record.Chat{{}, {Platform: "p", Type: "dm"}, {Platform: "p", Type: "group", User: "u"}, {Platform: "p:q", Type: "dm", ID: "1"}} {
		_, err := s.Route(t.Context(), chat)
		refused(t, err, store.BadArguments)
	}
}

func TestAResetFallsDueByTheClock(t *testing.T) {
	for _, c := range []struct {
		policy   string
		after    time.Duration // since 09:00
		reason   string
		warnings int
	}{
		{"{}", 9999 * time.Hour, "", 0},
		{"{mode: idle, idle_minutes: 30}", 30 * time.Minute, "", 0},
		{"{mode: idle, idle_minutes: 30}", 30*time.Minute + time.Second, "idle", 0},
		{"{mode: daily}", 19*time.Hour - time.Second, "", 0},
		{"{mode: daily}", 19 * time.Hour, "daily", 0},
		{"{mode: both, at_hour: 0}", 15 * time.Hour, "daily", 0},
		{"{mode: both}", 25 * time.Hour, "idle", 0},
		{"{mode: both, at_hour: 24, idle_minutes: 0}", 18 * time.Hour, "", 2},
		{"{mode: idle, idle-minutes: 99999}", 25 * time.Hour, "", 1},
		{"{mode: idle, idle_minutes: 10.000}", 25 * time.Hour, "", 2},
		{"{mode: weekly}", 9999 * time.Hour, "", 1},
	} {
		s := newStudio(t, "session_reset: "+c.policy)
		s.route(group)
		s.now = s.now.Add(c.after)
		got := s.route(group)
		equal(t, fmt.Sprint(c.policy, c.after), []any{got.Reset, got.ResetReason, len(got.Warnings)}, []any{c.reason != "", c.reason, c.warnings})
	}
}

func TestTheAgentHasATurnBeforeAReset(t *testing.T) {
	s := newStudio(t, "session_reset: {mode: idle}")
	old := s.rollover(s.route(group).Session.ID).ID
	s.now = s.now.AddDate(0, 0, 2)
	due := s.route(group)
	equal(t, "announcement", []any{due.Reset, due.Session.ID, due.Session.EndReason, due.Prompt != ""}, []any{true, old, "", true})
	s.say(old, exchange)
	fresh := s.route(group)
	equal(t, "reset", []any{fresh.Reset, fresh.Created, fresh.Previous}, []any{false, true, old})
	equal(t, "ending after a late turn", s.say(old, exchange).Session.EndReason, "session_reset")
	equal(t, "next", s.route(group).Session.ID, fresh.Session.ID)
	_, err := s.Rollover(t.Context(), old)
	refused(t, err, store.Conflict)
}

func TestRoutingLeavesTheAgentsChatsAlone(t *testing.T) {
	s := newStudio(t, "")
	first := s.route(group)
	s.end(first.Session.ID)
	s.sql("INSERT INTO sessions (id, source, started_at, session_key) VALUES ('theirs', 'telegram', 2e9, ?)", first.Key)
	equal(t, "created", s.route(group).Created, true)
	equal(
		t,
		"rows that the gateway would adopt",
		s.sql("SELECT group_concat(id) FROM sessions WHERE coalesce(session_key, chat_id) IS NOT NULL"),
		"theirs",
	)
}

func TestCallersThatRaceShareOneSessionAndOneReset(t *testing.T) {
	s := newStudio(t, "session_reset: {mode: idle}")
	race := func() (created, told int) {
		var wg sync.WaitGroup
		var mu sync.Mutex
		for range 4 {
			wg.Go(func() {
				db := sessions.New(s.home, sessions.DefaultPath(s.home))
				defer db.Close()
				routed, err := record.New(memory.New(s.home), db, func() time.Time { return s.now }).Route(t.Context(), group)
				mu.Lock()
				defer mu.Unlock()
				switch {
				case err != nil:
					t.Error(err)
				case routed.Created:
					created++
				case routed.Reset:
					told++
				}
			})
		}
		wg.Wait()
		return created, told
	}
	equal(t, "at first", fmt.Sprint(race()), "1 0")
	s.now = s.now.AddDate(0, 0, 2)
	equal(t, "when idle", fmt.Sprint(race()), "1 1")
}
