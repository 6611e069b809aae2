package insights_test

import (
	"testing"
	"time"

	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

// record adds a session of some days ago, which read a skill.
func record(t *testing.T, db *sessions.DB, source, model string, age int, usd float64) {
	t.Helper()
	s, err := db.Start(t.Context(), sessions.StartOptions{Source: source, Model: model, Time: time.Now().AddDate(0, 0, -age)})
	if err != nil {
		t.Fatal(err)
	}
	err = db.Append(t.Context(), s.ID, sessions.Message{
		Role: sessions.Assistant, Usage: sessions.Usage{InputTokens: 12000, CostUSD: usd},
		ToolCalls: []sessions.ToolCall{{Name: "skill_view", Arguments: `{"name": "release-notes"}`}},
	})
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) (*uitest.Screen, *sessions.DB) {
	t.Helper()
	home := storetest.Home(t, nil)
	db := sessions.New(home, sessions.DefaultPath(home))
	t.Cleanup(func() { _ = db.Close() })
	record(t, db, "cli", "priced", 3, 1.5)
	record(t, db, "telegram", "\x1b[2J本地", 20, 0)
	record(t, db, "cron", "retired", 60, 0)
	return uitest.Start(t, ui.Options{Home: home, Start: views.Goto{Tab: views.Sessions}}).Press("I"), db
}

func TestEveryFigureCanBeReadAtEverySize(t *testing.T) {
	t.Parallel()
	s, _ := open(t)
	for _, size := range uitest.Sizes {
		s.Resize(size[0], size[1]).Press("g").Shows("[30d]", "24k", "$1.50", "for 1 of 2 sessions", "messages a day", "█", "本地", "unknown")
		s.Press("G").Shows("skill_view", "release-notes")
	}
	s.Resize(20, 6).Resize(120, 35).Press("m").Shows("tokens a day").Press("esc").Hides("Activity")
}

func TestKeysChangeThePeriodAndTheSource(t *testing.T) {
	t.Parallel()
	s, _ := open(t)
	s.Hides("retired").Press("]").Shows("Last 90 days", "retired")
	s.Press("s").Type("tele").Press("enter").Shows("from telegram", "none recorded").Hides("$", "retired")
	s.Press("[", "[").Shows("No session from telegram started in the last 7 days", "Left out: 1 message")
	s.Press("[", "[").Shows("shortest period")
}

func TestLateReplyIsDroppedAndNewSessionAppears(t *testing.T) {
	t.Parallel()
	s, db := open(t)
	release := s.Hold(func() { s.Press("]") })
	s.Shows("counting…", "Last 30 days").Press("]")
	release()
	s.Shows("Last 365 days").Hides("counting…")
	record(t, db, "discord", "newest", 0, 0)
	s.Send(views.Changed{Tab: views.Sessions}).Shows("newest")
}
