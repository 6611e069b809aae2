package sessions_test

import (
	"fmt"
	"strings"
	"testing"

	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
)

// BenchmarkList shows how a page's cost follows the size of the store.
func BenchmarkList(b *testing.B) {
	for _, n := range []int{200, 20000} {
		sdb := dbtest.New(b)
		sdb.MustStart(sessions.StartOptions{ID: "first"})
		sdb.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
			INSERT INTO sessions (id, source, started_at, system_prompt) SELECT 's' || i, 'cli', i, hex(zeroblob(4000)) FROM n`, n)
		sdb.Exec("INSERT INTO messages (session_id, role, content, timestamp) SELECT id, 'user', 'hello', started_at FROM sessions")
		for _, order := range []sessions.ListOrder{sessions.ByStart, sessions.ByActivity} {
			b.Run(fmt.Sprint(order, "/", n), func(b *testing.B) {
				for b.Loop() {
					dbtest.Listed(b, sdb.DB, sessions.Filter{Order: order, Limit: 20})
				}
			})
		}
	}
}

// BenchmarkOpenTranscript loads an outline and a screenful from its middle.
func BenchmarkOpenTranscript(b *testing.B) {
	for _, n := range []int{50, 5000} {
		sdb := dbtest.New(b)
		lines := make([]string, n)
		for i := range lines {
			lines[i] = fmt.Sprint(i, strings.Repeat(" some words", 60))
		}
		sdb.MustStart(sessions.StartOptions{ID: "a"}, lines...)
		run := func(b *testing.B) {
			b.Helper()
			for b.Loop() {
				outline, err := sdb.Outline(b.Context(), "a", false)
				dbtest.Check(b, err)
				_, err = sdb.Messages(b.Context(), outline.IDs[n/2:n/2+20])
				dbtest.Check(b, err)
			}
		}
		b.Run(fmt.Sprint("plain/", n), run)
		compact(sdb, turns(summary, "ans")...)
		b.Run(fmt.Sprint("compacted/", n), run)
	}
}
