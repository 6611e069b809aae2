package sessions

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"cairn/store"
)

// benchCorpus is the home that CAIRN_BENCH_HOME names, which is only read, or else 5,000 made-up messages.
func benchCorpus(b *testing.B) corpus {
	b.Helper()
	if dir := os.Getenv("CAIRN_BENCH_HOME"); dir != "" {
		c := corpus{New(store.Home{Dir: dir, ReadOnly: true}), b}
		b.Cleanup(func() { c.Close() })
		return c
	}
	c, random := newCorpus(b), rand.New(rand.NewPCG(1, 1))
	common := strings.Fields("the error deploy docker 发生错误了")
	for session := range 100 {
		texts := make([]string, 50)
		for i := range texts {
			for range 40 {
				texts[i] += fmt.Sprintf("%c%d ", 'a'+random.IntN(26), random.IntN(500))
			}
			texts[i] += common[random.IntN(len(common))]
		}
		c.add(Opening{ID: fmt.Sprint(session)}, texts...)
	}
	return c
}

func BenchmarkSearch(b *testing.B) {
	c := benchCorpus(b)
	for _, text := range []string{"d", "dep", "error ", "the ", "docker e", "错误"} {
		newest := Query{Text: text, Typing: true, Sort: Newest, Limit: 20}
		b.Run("newest/"+text, func(b *testing.B) {
			for b.Loop() {
				c.find(newest)
			}
		})
		b.Run("grouped/"+text, func(b *testing.B) {
			for b.Loop() {
				if _, err := c.SearchGrouped(b.Context(), newest); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("best/"+text, func(b *testing.B) {
			for b.Loop() {
				c.find(Query{Text: text, Typing: true, Limit: 20})
			}
		})
	}
}
