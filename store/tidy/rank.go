package tidy

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"cairn/store"
	"cairn/store/memory"
)

const (
	pairsShown   = 5
	longestShown = 3
	maxEntries   = 1000 // how many entries of a file, its last, are compared

	// Scores from which two texts are taken to share a subject, and most of their words.
	sameSubject = 0.3
	muchAlike   = 0.45
)

// Pair is two entries that are alike. A is in the file that is being tidied, and before B if that is too.
type Pair struct {
	A       string        `json:"a"`
	B       string        `json:"b"`
	Score   float64       `json:"score"`    // from 0 to 1
	BTarget memory.Target `json:"b_target"` // the file that holds B
}

// Sized is an entry with its size.
type Sized struct {
	Text  string `json:"text"`
	Chars int    `json:"chars"`
	Why   string `json:"why,omitempty"` // why it may be out of date
}

func bySize(entries []memory.Entry) []Sized {
	sized := []Sized{}
	for _, entry := range entries {
		sized = append(sized, Sized{Text: entry.Text, Chars: entry.Chars})
	}
	slices.SortStableFunc(sized, func(a, b Sized) int { return cmp.Compare(b.Chars, a.Chars) })
	return sized
}

func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// rank finds the most alike pairs that have an entry in the plan's file, except those that the person chose to keep.
func (p *Plan) rank(mem *memory.Store) {
	all, errs := mem.Unscanned().ReadAll()
	for i, file := range all {
		// An entry that the agent does not load, or may write over, cannot stand in for one that it does.
		if errs[i] == nil && file.Enabled && !file.Cut && !file.Generated && file.ReadOnly() == nil && !store.SamePath(file.Path, p.file.Path) {
			p.others = append(p.others, file)
		}
	}
	var texts []string
	var targets []memory.Target
	for _, file := range p.files() {
		entries := singles(statementsOf(file))
		if len(entries) > maxEntries {
			p.Warnings = append(p.Warnings, fmt.Sprintf("only the last %d entries of %s were compared", maxEntries, file.Name()))
		}
		for _, entry := range entries[max(len(entries)-maxEntries, 0):] {
			texts, targets = append(texts, entry.Text), append(targets, file.Target)
		}
	}
	kept, err := mem.KeptPairs()
	if err != nil {
		p.Warnings = append(p.Warnings, "pairs that you kept may be shown again: "+err.Error())
	}
	repeated := map[string]bool{}
	for _, repeat := range repeats(p.file) {
		repeated[repeat.Drop] = repeat.Drop != repeat.Keep
	}
	p.Pairs = []Pair{}
	c := newCorpus(texts)
	for i := 0; i < len(texts) && targets[i] == p.Target; i++ {
		for j, score := range c.scores(i) {
			if pair := (Pair{texts[i], texts[j], math.Round(score*1000) / 1000, targets[j]}); j > i && pair.Score > 0 {
				p.Pairs = withPair(p.Pairs, pair, kept)
				if !repeated[pair.A] && (!repeated[pair.B] || pair.BTarget != p.Target) {
					p.ranked = withPair(p.ranked, pair, kept)
				}
			}
		}
	}
}

// withPair returns the best pairs, with pair among them if it is one.
func withPair(best []Pair, pair Pair, kept func(a, b string) bool) []Pair {
	at := len(best)
	for at > 0 && best[at-1].Score < pair.Score {
		at--
	}
	if at == pairsShown || kept(pair.A, pair.B) {
		return best
	}
	return first(slices.Insert(best, at, pair), pairsShown)
}

// files returns the plan's file, and then the agent's others.
func (p Plan) files() []memory.File { return append([]memory.File{p.file}, p.others...) }
