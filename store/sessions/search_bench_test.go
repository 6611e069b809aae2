//go:build unix

package sessions

import (
	"cmp"
	"fmt"
	rand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions/internal/db"
)

// benchCorpus is the last home that CAIRN_BENCH_HOME lists, which is only read, or else 5,000 made-up messages.
func benchCorpus(b *testing.B) corpus {
	b.Helper()
	if dirs := filepath.SplitList(os.Getenv("CAIRN_BENCH_HOME")); len(dirs) > 0 {
		home := store.Home{Dir: dirs[len(dirs)-1], ReadOnly: true}
		c := corpus{New(home, DefaultPath(home)), b}
		b.Cleanup(func() { c.Close() })
		return c
	}
	c, random := newCorpus(b), rand.New(rand.NewPCG(1, 1))
	common := strings.Split("the file,error,deploy,docker error,发生错误了,lighthouse,python,数据库迁移,amber falcon protocol,output", ",")
	for session := range 100 {
		texts := make([]string, 50)
		for i := range texts {
			for range 20 + random.IntN(40) {
				texts[i] += fmt.Sprintf("%c%d ", 'a'+random.IntN(26), random.IntN(500))
			}
			texts[i] += common[random.IntN(len(common))]
		}
		c.add(StartOptions{ID: fmt.Sprint(session)}, texts...)
	}
	c.add(StartOptions{ID: "rare"}, "quokka")
	return c
}

// The queries that the front ends make. The first is for a terminal of 35 rows.
func asTyped(text string) Query {
	return Query{Text: text, Typing: true, Sort: Newest, Limit: 15, FirstHitOnly: true}
}

func asSettled(text string) Query { return Query{Text: text + " ", Typing: true, Limit: 40} }

func asCommand(text string) Query { return Query{Text: text, Limit: 20} }

// BenchmarkSearch sets each way of searching against Hermes, in turns. It reports medians, and how many
// times faster cairn is by CPU time and by the clock. Unless a row says otherwise, both sides have the
// store open, and Hermes's is search_messages for 20 hits, each with a snippet and its two neighbours.
//
//   - typing: the first screen after a key, the 15 conversations with the newest hits of a prefix. Hermes
//     has no such search, and ranks the prefix.
//   - best/…/command: 20 ranked hits, with the store opened and closed for them on both sides.
//   - best/…/tui: the whole ranked list, 40 conversations with about 100 hits at most, which is more than
//     Hermes is asked for.
//   - best/…/mcp: three conversations with the messages around their hits, against Hermes's session_search
//     tool. Only Hermes's time includes writing the answer as JSON.
//   - best/…/order: the same 20 ranked hits on both sides.
//   - newest: the 20 newest hits on both sides.
func BenchmarkSearch(b *testing.B) {
	c := benchCorpus(b)
	hermes := newBaseline(c)
	grouped := func(q Query) error { _, err := c.SearchGrouped(b.Context(), q); return err }
	flat := func(q Query) error { _, err := c.Search(b.Context(), q); return err }

	for _, text := range []string{"error", "lighthouse", "the", "d", "de", "dep"} {
		asked := baselineQuery{Text: text + "*"}
		compareWith(b, "typing/"+text, hermes, asked, func() error { return grouped(asTyped(text)) })
	}
	for _, text := range []string{
		"quokka", "lighthouse", "error", "output", "the", "docker error", `"amber falcon protocol"`, `"the file"`,
		"docker OR kubernetes", "python NOT java", "d*", "de*", "dep*", "数据库迁移",
	} {
		asked := baselineQuery{Text: text}
		b.Run("best/"+text, func(b *testing.B) {
			compareWith(b, "command", hermes, baselineQuery{Text: text, Fresh: true}, func() error {
				sdb := New(c.Home, DefaultPath(c.Home))
				_, err := sdb.Search(b.Context(), asCommand(text))
				return cmp.Or(err, sdb.Close())
			})
			compareWith(b, "tui", hermes, asked, func() error { return grouped(asSettled(text)) })
			compareWith(b, "mcp", hermes, baselineQuery{Text: text, Tool: true}, func() error {
				_, _, err := c.Recall(b.Context(), Recall{Text: text, Limit: 3})
				return err
			})
			b.Run("order", func(b *testing.B) { sameOrder(b, c, hermes, text) })
		})
	}
	for _, text := range []string{"error", "错误"} {
		q := asCommand(text)
		q.Sort = Newest
		compareWith(b, "newest/"+text, hermes, baselineQuery{Text: text, Sort: "newest"}, func() error { return flat(q) })
	}
}

// BenchmarkRepeatedWord reports what a query of one word a thousand times costs at ten times 3,000 messages.
func BenchmarkRepeatedWord(b *testing.B) {
	var corpora [2]corpus
	for i, n := range []int{3000, 30000} {
		corpora[i] = newCorpus(b, "first")
		corpora[i].exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
			INSERT INTO messages (session_id, role, content, timestamp) SELECT 'main', 'user', 'a word and a number ' || i, i FROM n`, n)
	}
	for name, text := range map[string]string{"words": strings.Repeat("a ", 1000), "phrase": `"` + strings.Repeat("a ", 1000) + `"`} {
		b.Run(name, func(b *testing.B) {
			var costs [2][]cost
			for b.Loop() {
				for i, c := range corpora {
					costs[i] = append(costs[i], timed(func() { c.find(asCommand(text)) }))
				}
			}
			b.ReportMetric(median(costs[1]).CPU.Seconds()*1000, "cpu-ms")
			b.ReportMetric(float64(median(costs[1]).CPU)/float64(median(costs[0]).CPU), "x-cpu-tenth")
		})
	}
}

// sameOrder races the search that filters as Hermes's does, and fails unless they agree. Hermes has a
// hit for each copy that compression made, so those are left out of its answer.
func sameOrder(b *testing.B, c corpus, hermes baseline, text string) {
	b.Helper()
	q := asCommand(text)
	q.All = true
	want := slices.DeleteFunc(hermes(b, baselineQuery{Text: text}).IDs, c.isCopy)
	if got := hitIDs(c.find(q).Hits); len(want) == 0 || !slices.Equal(got[:min(len(got), len(want))], want) {
		b.Fatalf("cairn finds %v, and Hermes %v", got, want)
	}
	alternate(b, hermes, baselineQuery{Text: text}, func() error { _, err := c.Search(b.Context(), q); return err })
}

func (c corpus) isCopy(id int64) (isCopy bool) {
	ctx := c.tb.Context()
	c.must(c.Read(ctx, func(tx *db.Tx) error {
		session, err := tx.First(ctx, "SELECT session_id FROM messages WHERE id = ?", id)
		c.must(err)
		outline, err := loadOutline(ctx, tx, session, false)
		_, isCopy = outline.originals[id]
		return err
	}))
	return isCopy
}

func compareWith(b *testing.B, name string, hermes baseline, asked baselineQuery, search func() error) {
	b.Helper()
	b.Run(name, func(b *testing.B) { alternate(b, hermes, asked, search) })
}

func alternate(b *testing.B, hermes baseline, asked baselineQuery, search func() error) {
	b.Helper()
	b.ReportAllocs()
	var ours, theirs []cost
	for b.Loop() {
		var err error
		theirs = append(theirs, hermes(b, asked).Took)
		if ours = append(ours, timed(func() { err = search() })); err != nil {
			b.Fatal(err)
		}
	}
	our, their := median(ours), median(theirs)
	b.ReportMetric(float64(our.Wall), "ns/op")
	b.ReportMetric(our.CPU.Seconds()*1000, "cpu-ms")
	b.ReportMetric(their.CPU.Seconds()*1000, "baseline-cpu-ms")
	b.ReportMetric(float64(their.CPU)/float64(our.CPU), "x-cpu")
	b.ReportMetric(float64(their.Wall)/float64(our.Wall), "x-wall")
}

func median(costs []cost) (middle cost) {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.Wall, b.Wall) })
	middle.Wall = costs[len(costs)/2].Wall
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.CPU, b.CPU) })
	middle.CPU = costs[len(costs)/2].CPU
	return middle
}
