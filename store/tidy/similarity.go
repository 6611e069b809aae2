package tidy

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"cairn/store/sys/textfmt"
)

// maxCompared is how many characters of a text, from its start, count towards its similarity.
const maxCompared = 4000

func fold(text string) string { return cases.Fold().String(norm.NFKC.String(text)) }

func inWord(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }

// unspaced reports whether r belongs to a script that puts no spaces between words.
func unspaced(r rune) bool {
	return r >= 0x0e00 &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// words returns the runs of letters and digits in text, folded. A run also ends where a script without spaces begins or ends.
func words(text string) []string {
	var spaced strings.Builder
	last := false
	for _, r := range fold(text) {
		if unspaced(r) != last {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		last = unspaced(r)
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !inWord(r) })
}

// grams counts the trigrams of each word of text, or its pairs of characters in a script without spaces.
func grams(text string) map[string]float64 {
	counts := map[string]float64{}
	for _, word := range words(textfmt.Head(text, maxCompared)) {
		letters, n := []rune(" "+word+" "), 3
		if unspaced(letters[1]) {
			n = 2
		}
		for i := 0; i+n <= len(letters); i++ {
			counts[string(letters[i:i+n])]++
		}
	}
	return counts
}

// corpus scores how alike texts are, by the cosine of their TF-IDF vectors of [grams]. A score runs from 0 to 1.
// It orders questions for a person, and never decides that an entry may go.
type corpus struct {
	vectors  [][]weight // for each text, its grams
	postings [][]weight // for each gram, its texts
}

type weight struct {
	index int
	value float64
}

func newCorpus(texts []string) corpus {
	var l lexicon
	c := corpus{vectors: l.vectors(texts)}
	c.postings = make([][]weight, len(l.ids))
	for i, vector := range c.vectors {
		for _, w := range vector {
			c.postings[w.index] = append(c.postings[w.index], weight{i, w.value})
		}
	}
	return c
}

// scores returns how alike text i is to each text.
func (c corpus) scores(i int) []float64 {
	scores := make([]float64, len(c.vectors))
	for _, gram := range c.vectors[i] {
		for _, other := range c.postings[gram.index] {
			scores[other.index] += gram.value * other.value
		}
	}
	return scores
}

// lexicon numbers grams, and remembers those of each text, which is most of the cost of comparing it again.
type lexicon struct {
	ids    map[string]int
	counts map[string][]weight
}

// count returns how often text has each of its grams, in a fixed order, so that sums round alike each time.
func (l *lexicon) count(text string) []weight {
	if l.ids == nil {
		l.ids, l.counts = map[string]int{}, map[string][]weight{}
	}
	if l.counts[text] == nil {
		counts := grams(text)
		for _, gram := range slices.Sorted(maps.Keys(counts)) {
			if _, seen := l.ids[gram]; !seen {
				l.ids[gram] = len(l.ids)
			}
			l.counts[text] = append(l.counts[text], weight{l.ids[gram], counts[gram]})
		}
	}
	return l.counts[text]
}

// vectors returns the TF-IDF vector of each text among the others, of length 1.
func (l *lexicon) vectors(texts []string) [][]weight {
	vectors := make([][]weight, len(texts))
	for i, text := range texts {
		vectors[i] = slices.Clone(l.count(text))
	}
	rarity := make([]float64, len(l.ids)) // at first, how many texts have each gram
	for _, vector := range vectors {
		for _, w := range vector {
			rarity[w.index]++
		}
	}
	for id, holders := range rarity {
		rarity[id] = 1 + math.Log(float64(1+len(texts))/(1+holders))
	}
	for _, vector := range vectors {
		squares := 0.0
		for i := range vector {
			vector[i].value *= rarity[vector[i].index]
			squares += vector[i].value * vector[i].value
		}
		length := math.Sqrt(squares)
		for i := range vector {
			vector[i].value /= length
		}
	}
	return vectors
}

// similarities returns how alike text is to each of others, as a [corpus] of them all would score it.
func (l *lexicon) similarities(text string, others []string) []float64 {
	vectors := l.vectors(append(slices.Clip(others), text))
	own, scores := make([]float64, len(l.ids)), make([]float64, len(others))
	for _, w := range vectors[len(others)] {
		own[w.index] = w.value
	}
	for i := range scores {
		for _, w := range vectors[i] {
			scores[i] += own[w.index] * w.value
		}
	}
	return scores
}

// nearest returns the one of others that is most like text, and its score. Of equals it takes the last.
func (l *lexicon) nearest(text string, others []string) (found string, best float64) {
	for i, score := range l.similarities(text, others) {
		if score >= best {
			found, best = others[i], score
		}
	}
	return found, best
}

// wording returns an entry without what a word-for-word repeat may differ in: case, spacing and a final full stop.
func wording(entry string) string {
	return strings.ToLower(textfmt.OneLine(strings.TrimSuffix(entry, ".")))
}

// lostDetails lists the paths, numbers and names in drop that keep lacks, each once. It is never nil.
func lostDetails(drop, keep string) []string {
	lost, held := []string{}, " "+strings.Join(words(keep), " ")+" "
	for line := range strings.Lines(drop) {
		opensSentence := true
		for _, field := range strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || unspaced(r) }) {
			token := strings.TrimSuffix(strings.TrimFunc(field, func(r rune) bool { return !inWord(r) && !strings.ContainsRune("/~", r) }), "'s")
			isMarker := stepMarker().MatchString(field)
			isName := strings.IndexFunc(token, unicode.IsUpper) == 0 && !opensSentence && len(token) > 1
			key := strings.Join(words(token), " ")
			if key != "" && !isMarker && (isName || strings.ContainsAny(token, "/._@0123456789")) && !strings.Contains(held, " "+key+" ") {
				lost, held = append(lost, token), held+key+" "
			}
			opensSentence = isMarker || token == "" || strings.ContainsAny(field[len(field)-1:], ".!?:")
		}
	}
	return lost
}
