package sessions_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestRenameAndNextTitleGiveHermessAnswers(t *testing.T) {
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
			db := sessions.New(home, sessions.DefaultPath(home))
			defer db.Close()
			raw, err := sql.Open("sqlite", home.Path("state.db"))
			check(t, err)
			defer raw.Close()
			for title, next := range want.NextTitle {
				got, err := db.NextTitle(t.Context(), title)
				check(t, err)
				equal(t, "after "+title, got, next)
			}
			for _, r := range want.Rename {
				got, err := db.Rename(t.Context(), r.ID, r.Title)
				if r.ID == recordedTip && (version == "06" || version == "13") {
					r.Error, r.Stored = "", r.Title // those versions cannot take a title from an ancestor
				}
				if r.Error != "" {
					refused(t, err, store.Code(r.Error))
					continue
				}
				check(t, err)
				equal(t, "title", got.Title, r.Stored)
				for _, id := range r.Cleared {
					equal(t, id+" is untitled", slices.Contains(column(t, raw, "SELECT id FROM sessions WHERE title IS NULL"), id), true)
				}
			}
		})
	}
}

func (b *bench) autoTitle(id string) string {
	b.tb.Helper()
	s, err := b.AutoTitle(b.tb.Context(), id)
	check(b.tb, err)
	return s.Title
}

func TestPlainTitlesNameTheSubject(t *testing.T) {
	b := newBench(t)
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
		check(t, err)
		b.say(s.ID, said, "Done.")
		equal(t, said, b.autoTitle(s.ID), want)
	}
	b.start(sessions.StartOptions{ID: "late"}, "hey there", "Hello.", "plan a trip", "Where?")
	equal(t, "after a greeting", b.autoTitle("late"), "Plan a trip")
}

func TestOnlyAContinuationGetsALineageNumber(t *testing.T) {
	b := newBench(t)
	day := time.Date(2025, 3, 5, 9, 0, 0, 0, time.Local)
	for _, want := range []string{"Ship it", "Ship it (Mar 5)", "Ship it (Mar 5, 09:00)", "Ship it (2)"} {
		b.start(sessions.StartOptions{ID: want, Time: day}, "ship it")
		equal(t, "title", b.autoTitle(want), want)
	}
	b.end("Ship it", sessions.Compressed)
	b.start(sessions.StartOptions{ID: "next", Parent: "Ship it"}, "go on")
	equal(t, "continuation", b.autoTitle("next"), "Ship it #2")
}

func TestNextTitleStaysWithinTheLimit(t *testing.T) {
	b := newBench(t)
	title := strings.Repeat("é", 100)
	for _, number := range []string{" #2", " #3"} {
		_, err := b.Start(t.Context(), sessions.StartOptions{Title: title})
		check(t, err)
		title, err = b.NextTitle(t.Context(), title)
		check(t, err)
		equal(t, "next", title, strings.Repeat("é", 97)+number)
	}
}

func TestATitleGivenMeanwhileIsKept(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"}, "fix the build")
	suggestions, err := b.SuggestTitles(t.Context(), "")
	check(t, err)
	_, err = b.Rename(t.Context(), "a", "mine")
	check(t, err)
	titled, err := b.ApplyTitles(t.Context(), suggestions)
	check(t, err)
	equal(t, "skipped", titled.Skipped, 1)
	equal(t, "title", b.autoTitle("a"), "mine")
}

func TestABotsStandingChatKeepsItsTitle(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a", Title: "Bot Chat"})
	b.exec("ALTER TABLE sessions ADD COLUMN hidden DEFAULT 1")
	_, err := b.Rename(t.Context(), "a", "other")
	refused(t, err, store.Unsupported)
}

func TestAWriteKeptWaitingSaysSoAndThenSucceeds(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"})
	b.exec("BEGIN IMMEDIATE")
	var told []string
	ctx := files.ObserveWaits(t.Context(), func(wait *files.LockWait) func() {
		told = append(told, wait.Notice)
		b.exec("COMMIT")
		return func() { told = append(told, "") }
	})
	_, err := b.Rename(ctx, "a", "patient")
	check(t, err)
	equal(t, "notices", told, []string{"Waiting up to 60 s for another program to unlock state.db…", ""})
}
