package ui_test

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/views"
)

// BenchmarkOpenTranscript opens a conversation of 50 messages and one of 5,000 by turns, with nothing
// drawn beforehand. It reports the ratio of the median times until the text is on the screen, and
// until the position in the conversation is too.
func BenchmarkOpenTranscript(b *testing.B) {
	for _, segments := range []int{1, 5} {
		homes := map[int]store.Home{50: conversationOf(b, 50, segments), 5000: conversationOf(b, 5000, segments)}
		for _, percent := range []int{0, 50} {
			b.Run(fmt.Sprintf("segments=%d/at=%d%%", segments, percent), func(b *testing.B) {
				drivers, texts, settled := map[int]*driver{}, map[int][]time.Duration{}, map[int][]time.Duration{}
				for n, home := range homes {
					drivers[n] = drive(b, home)
				}
				for round := 0; b.Loop(); round++ {
					for n, d := range drivers {
						rewrite(b, homes[n], n*percent/100+1, round)
						text, whole := d.open(b, n*percent/100+1)
						texts[n], settled[n] = append(texts[n], text), append(settled[n], whole)
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(median(texts[5000])/median(texts[50]), "long/short")
				b.ReportMetric(median(settled[5000])/median(settled[50]), "long/short-settled")
			})
		}
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// conversationOf returns a home with a conversation "0" of n messages, whose ids are their numbers,
// in segments that compression made. A later, short conversation "other" stands before it in the list.
func conversationOf(b *testing.B, n, segments int) store.Home {
	b.Helper()
	home := storetest.Home(b, nil)
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	at := time.Now().Add(-24 * time.Hour)
	for segment := range segments {
		o, messages := sessions.StartOptions{ID: fmt.Sprint(segment), Time: at}, make([]sessions.Message, n/segments)
		for i := range messages {
			m := &messages[i]
			at = at.Add(time.Second)
			m.Role, m.Time.Time = []string{sessions.User, sessions.Assistant}[i%2], at
			m.Text = strings.Repeat("A few **plain** words. ", 12) + fmt.Sprintf("No.%d.", segment*len(messages)+i+1)
		}
		var ended error
		if segment > 0 {
			o.Parent, messages[0].Text = fmt.Sprint(segment-1), "[CONTEXT COMPACTION — REFERENCE ONLY] so far"
			ended = db.End(b.Context(), o.Parent, sessions.Compressed, o.Time)
		}
		_, err := db.Start(b.Context(), o)
		must(b, errors.Join(ended, err, db.Append(b.Context(), o.ID, messages...)))
	}
	_, err := db.Start(b.Context(), sessions.StartOptions{ID: "other"})
	must(b, errors.Join(err, db.Append(b.Context(), "other", sessions.Message{Role: sessions.User, Text: "hello"})))
	return home
}

// rewrite changes the messages around one, so that no drawing of them is left from an earlier round.
func rewrite(b *testing.B, home store.Home, message, round int) {
	b.Helper()
	db, err := sql.Open("sqlite", home.Path("state.db"))
	must(b, err)
	defer db.Close()
	_, err = db.ExecContext(b.Context(), `UPDATE messages SET content = substr(content, 1, instr(content || '#', '#') - 1) || '#' || ?
		WHERE abs(id - ?) < 50 AND session_id <> 'other'`, round, message)
	must(b, err)
}

// open turns from another conversation to a message of the long one.
func (d *driver) open(b *testing.B, message int) (text, settled time.Duration) {
	b.Helper()
	d.send(views.Goto{Tab: views.Sessions, Ref: "other"})
	mark, start := fmt.Sprintf("No.%d.", message), time.Now()
	d.drawn = func() {
		if text == 0 && strings.Contains(d.frame, mark) {
			text = time.Since(start)
		}
	}
	d.send(views.Goto{Tab: views.Sessions, Ref: "0", Message: int64(message)})
	if settled, d.drawn = time.Since(start), nil; text == 0 {
		b.Fatalf("%s never came:\n%s", mark, d.frame)
	}
	return text, settled
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
