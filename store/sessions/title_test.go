package sessions_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/storetest"
)

func TestRenameAndNextTitleGiveHermessAnswers(t *testing.T) {
	dbtest.Slow(t)
	for _, file := range []string{"06/state.db", "13/state.db", "21/state.db", "latest/state.db", "latest/variants/cjk-tokenizer.db"} {
		t.Run(file, func(t *testing.T) {
			version, _, _ := strings.Cut(file, "/")
			var want struct {
				NextTitle map[string]string `json:"next_title"`
				Rename    []struct {
					ID, Title, Stored, Error string
					Cleared                  []string
				}
			}
			storetest.FixtureJSON(t, "hermes-sessions/schema-"+version+"/expected.json", &want)
			home := storetest.Home(t, nil)
			storetest.CopyFixture(t, "hermes-sessions/schema-"+file, home.Path("state.db"))
			sdb := sessions.New(home, sessions.DefaultPath(home))
			defer sdb.Close()
			raw, err := sql.Open("sqlite", home.Path("state.db"))
			dbtest.Check(t, err)
			defer raw.Close()
			for title, next := range want.NextTitle {
				got, err := sdb.NextTitle(t.Context(), title)
				dbtest.Check(t, err)
				dbtest.Equal(t, "after "+title, got, next)
			}
			for _, r := range want.Rename {
				got, err := sdb.Rename(t.Context(), r.ID, r.Title)
				if r.ID == dbtest.RecordedTip && (version == "06" || version == "13") {
					r.Error, r.Stored = "", r.Title // those versions cannot take a title from an ancestor
				}
				if r.Error != "" {
					dbtest.WantCode(t, err, store.Code(r.Error))
					continue
				}
				dbtest.Check(t, err)
				dbtest.Equal(t, "title", got.Title, r.Stored)
				for _, id := range r.Cleared {
					dbtest.Equal(t, id+" is untitled", slices.Contains(dbtest.Column(t, raw, "SELECT id FROM sessions WHERE title IS NULL"), id), true)
				}
			}
		})
	}
}

func autoTitle(b *dbtest.Store, id string) string {
	b.TB.Helper()
	s, err := b.AutoTitle(b.TB.Context(), id)
	dbtest.Check(b.TB, err)
	return s.Title
}

func TestPlainTitlesNameTheSubject(t *testing.T) {
	b := dbtest.New(t)
	for said, want := range map[string]string{
		"Hi! Can you please fix the login test? It fails.":                  "Fix the login test",
		"how do I rotate nginx logs, thanks":                                "Rotate nginx logs",
		"```go\npanic(1)\n```\nmain.go panics on start":                     "main.go panics on start",
		"look at issue #12":                                                 "Look at issue 12",
		"write a script that copies all the photos from the camera to disk": "Write a script that copies all the photos",
		"read https://u:hunter2@example.com/a?key=1":                        "Read example.com",
		"deploy with ghp_" + strings.Repeat("aB3x", 9):                      "Deploy",
		"the wifi password is hunter2":                                      "The wifi password",
		"\x1b[31mred\x1b[0m alert":                                          "Red alert",
		"你好，请帮我写一个备份脚本。谢谢":                                                  "写一个备份脚本",
		strings.Repeat("数据", 40):                                            strings.Repeat("数据", 12),
		"hello":                                                             "hello",
		"???":                                                               "",
		`[IMPORTANT: The user has invoked the "code-review" skill.] Steps.`: "Code review",
		"[IMPORTANT: You are running as a scheduled cron job. Be brief.]\n\nCheck the disks": "Check the disks",
	} {
		s, err := b.Start(t.Context(), sessions.StartOptions{})
		dbtest.Check(t, err)
		b.Say(s.ID, said, "Done.")
		dbtest.Equal(t, said, autoTitle(b, s.ID), want)
	}
	b.MustStart(sessions.StartOptions{ID: "late"}, "hey there", "Hello.", "plan a trip", "Where?")
	dbtest.Equal(t, "after a greeting", autoTitle(b, "late"), "Plan a trip")
}

func TestOnlyAContinuationGetsANumberedTitle(t *testing.T) {
	b := dbtest.New(t)
	day := time.Date(2025, 3, 5, 9, 0, 0, 0, time.Local)
	for _, want := range []string{"Ship it", "Ship it (Mar 5)", "Ship it (Mar 5, 09:00)", "Ship it (2)"} {
		b.MustStart(sessions.StartOptions{ID: want, Time: day}, "ship it")
		dbtest.Equal(t, "title", autoTitle(b, want), want)
	}
	b.MustEnd("Ship it", sessions.Compressed)
	b.MustStart(sessions.StartOptions{ID: "next", Parent: "Ship it"}, "go on")
	dbtest.Equal(t, "continuation", autoTitle(b, "next"), "Ship it #2")
}

func TestNextTitleStaysWithinTheLimit(t *testing.T) {
	b := dbtest.New(t)
	title := strings.Repeat("é", 100)
	for _, number := range []string{" #2", " #3"} {
		_, err := b.Start(t.Context(), sessions.StartOptions{Title: title})
		dbtest.Check(t, err)
		title, err = b.NextTitle(t.Context(), title)
		dbtest.Check(t, err)
		dbtest.Equal(t, "next", title, strings.Repeat("é", 97)+number)
	}
}

func TestATitleGivenMeanwhileIsKept(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "fix the build")
	suggestions, err := b.SuggestTitles(t.Context(), "")
	dbtest.Check(t, err)
	_, err = b.Rename(t.Context(), "a", "mine")
	dbtest.Check(t, err)
	titled, err := b.ApplyTitles(t.Context(), suggestions)
	dbtest.Check(t, err)
	dbtest.Equal(t, "skipped", titled.Skipped, 1)
	dbtest.Equal(t, "title", autoTitle(b, "a"), "mine")
}

func TestABotsStandingChatKeepsItsTitle(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a", Title: "Bot Chat"})
	b.Exec("ALTER TABLE sessions ADD COLUMN hidden DEFAULT 1")
	_, err := b.Rename(t.Context(), "a", "other")
	dbtest.WantCode(t, err, store.Unsupported)
}
