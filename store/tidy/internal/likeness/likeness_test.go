package likeness

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/store/storetest"
)

type example struct{ relation, first, second string }

func examples(tb testing.TB, pattern string) []example {
	tb.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no file matches %s: %v", pattern, err)
	}
	var all []example
	for _, path := range paths {
		for line := range strings.Lines(storetest.Read(tb, path)) {
			if f := strings.Split(strings.TrimSpace(line), " | "); !strings.HasPrefix(line, "#") {
				all = append(all, example{f[0], f[1], f[2]})
			}
		}
	}
	return all
}

func sentences(tb testing.TB) []string {
	tb.Helper()
	var all []string
	for _, e := range examples(tb, "testdata/*.txt") {
		all = append(all, e.first, e.second)
	}
	return all
}

// A tally counts the pairs found and labelled, as repeats and as updates.
type tally struct{ found, total [2]int }

func (s *tally) add(update, found bool) {
	i := 0
	if update {
		i = 1
	}
	s.total[i]++
	if found {
		s.found[i]++
	}
}

func (s *tally) String() string {
	return fmt.Sprintf("repeats %d/%d, updates %d/%d", s.found[0], s.total[0], s.found[1], s.total[1])
}

func (s *tally) check(t *testing.T) {
	t.Helper()
	t.Log(s)
	if 10*s.found[0] < 7*s.total[0] || 2*s.found[1] < s.total[1] {
		t.Error("want 70% of the repeats and half of the updates")
	}
}

// The rules were fitted to the examples of this test and the next, so they catch regressions and do not measure accuracy.
func TestRegressionFittedPairs(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/*.txt")
	var all tally
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var score tally
			for _, e := range examples(t, path) {
				pairs := 0
				for _, entries := range [][]string{{e.first, e.second}, {e.second, e.first}} {
					for _, p := range Pairs(entries) {
						pairs++
						if e.relation == "both" || e.relation != "same" && entries[p.Drop] != e.first {
							t.Errorf("dropped %q for %q: %s", entries[p.Drop], entries[p.Keep], p.Why)
						}
					}
				}
				if e.relation != "both" {
					score.add(e.relation == "newer", pairs == 2)
					all.add(e.relation == "newer", pairs == 2)
					if pairs < 2 {
						t.Log("missed", e)
					}
				}
			}
			t.Log(&score)
		})
	}
	all.check(t)
}

func TestRegressionFittedMemoryFiles(t *testing.T) {
	type label struct {
		A, B, Keep int
		Relation   string
		Either     bool
	}
	var fixture struct {
		Cases []struct {
			Entries []string
			Pairs   []label
		}
	}
	storetest.FixtureJSON(t, "hermes-memory/tidy.json", &fixture)
	var score tally
	for n, c := range fixture.Cases {
		pairs := Pairs(c.Entries)
		for _, l := range c.Pairs {
			if l.Relation == "keep_both" {
				continue
			}
			i := slices.IndexFunc(pairs, func(p Pair) bool {
				return min(p.Drop, p.Keep) == min(l.A, l.B) && max(p.Drop, p.Keep) == max(l.A, l.B) && (l.Either || p.Keep == l.Keep)
			})
			score.add(l.Relation == string(Superseded), i >= 0)
			if i >= 0 {
				pairs = slices.Delete(pairs, i, i+1)
			} else {
				t.Logf("missed in file %d: %q, %q", n, c.Entries[l.A], c.Entries[l.B])
			}
		}
		for _, p := range pairs {
			t.Errorf("dropped %q for %q: %s", c.Entries[p.Drop], c.Entries[p.Keep], p.Why)
		}
	}
	score.check(t)
}

func TestNoEntryIsDroppedTwiceOrBothKeptAndDropped(t *testing.T) {
	entry := rapid.OneOf(rapid.SampledFrom(sentences(t)[:40]), rapid.String())
	storetest.Property(t, func(t *rapid.T) {
		entries := rapid.SliceOfN(entry, 0, 20).Draw(t, "entries")
		pairs := Pairs(entries)
		for i, p := range pairs {
			if i > 0 && pairs[i-1].Drop >= p.Drop || p.Why == "" || slices.ContainsFunc(pairs, func(q Pair) bool { return q.Drop == p.Keep }) {
				t.Fatalf("bad pair %v in %v", p, pairs)
			}
		}
	})
}

func TestTheLastOfSeveralVersionsStays(t *testing.T) {
	got := Pairs(
		[]string{"Rent is 900 EUR as of May 2025.", "Rent is 990 EUR as of 2026-06-01.", "Rent is 850 EUR.", "rent is 990 eur as of 2026-06-01"},
	)
	want := []Pair{
		{0, 1, Superseded, `the other entry updates "900" to "990"`},
		{2, 1, Superseded, `the other entry updates "850" to "990"`},
		{3, 1, Duplicate, "the same words"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLostNamesTheDetailsThatOnlyTheDroppedEntryHas(t *testing.T) {
	got := Lost(
		"Serve ~/www/site with Caddy on port 80 at https://example.com/a, as Caddy likes, from 02:30.",
		"Serve it on port 8080 from 2:30.",
	)
	if want := []string{"~/www/site", "Caddy", "80", "https://example.com/a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkPairs(b *testing.B) {
	all := sentences(b)
	entries := make([]string, 300)
	for i := range entries {
		entries[i] = fmt.Sprint(all[i%len(all)], " ", all[i*7%len(all)])
	}
	for b.Loop() {
		Pairs(entries)
	}
}
