package sessionstab_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/views"
)

// BenchmarkKeyToFrame types queries and scrolls. It reports the 95th percentile of the time from a key
// to its frame, and to the frame after its first answer. CAIRN_BENCH_HOME names a home to read in
// place of a small one.
func BenchmarkKeyToFrame(b *testing.B) {
	a := worldly(b)
	if dir := os.Getenv("CAIRN_BENCH_HOME"); dir != "" {
		a.db = sessions.New(store.Home{Dir: dir, ReadOnly: true})
	}
	var keys []tea.KeyMsg
	for _, r := range "/the docker error\r" + strings.Repeat("n", 5) + strings.Repeat("j", 20) + "hjjj" {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
		if r == '\r' {
			keys[len(keys)-1] = tea.KeyMsg{Type: tea.KeyEnter}
		}
	}
	keys = append(keys, tea.KeyMsg{Type: tea.KeyEsc})
	s := newStepper(a)
	var frames, answers []time.Duration
	for b.Loop() {
		for _, key := range keys {
			start := time.Now()
			s.send(key)
			s.View.View()
			frames = append(frames, time.Since(start))
			if s.step() {
				s.View.View()
				answers = append(answers, time.Since(start))
			}
			s.finish()
		}
	}
	for unit, times := range map[string][]time.Duration{"p95-ms/frame": frames, "p95-ms/answer": answers} {
		slices.Sort(times)
		b.ReportMetric(times[len(times)*95/100].Seconds()*1000, unit)
	}
}

// BenchmarkOpen opens a conversation in a fresh tab, at its middle message, unfolded.
func BenchmarkOpen(b *testing.B) {
	for name, messages := range map[string][]sessions.Message{
		"50 messages":   turns(50),
		"5000 messages": turns(5000),
		"200 KB result": {result("terminal", fmt.Sprintf(`{"output": %q}`, strings.Repeat("a line of a log, forty bytes in length.\n", 5000)))},
	} {
		b.Run(name, func(b *testing.B) {
			a := newAgent(b)
			a.talk(titled("opened"), messages...)
			a.talk(titled("other"), user("hello"))
			for b.Loop() {
				b.StopTimer()
				s := newStepper(a)
				b.StartTimer()
				s.send(views.Goto{Tab: views.Sessions, Ref: "opened", Message: int64(len(messages)/2 + 1)})
				s.finish()
				s.View.View()
			}
		})
	}
}
