package plur

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/go-porterstemmer"
)

// words splits text for matching, in lower case. Scripts written without spaces give pairs of characters.
func words(text string) []string {
	var found []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !inWord(r) }) {
		if !strings.ContainsFunc(word, isUnspacedScript) {
			found = append(found, word)
			continue
		}
		found = slices.AppendSeq(found, strings.FieldsFuncSeq(word, isUnspacedScript))
		for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return !isUnspacedScript(r) }) {
			letters := []rune(run)
			for i := range letters {
				found = append(found, string(letters[i:min(i+2, len(letters))]))
			}
		}
	}
	return found
}

func isUnspacedScript(r rune) bool {
	return r > unicode.MaxLatin1 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

// stopWords are left out of queries.
const stopWords = " a an and are as at be but by can did do does for from has have how i if in is it me my not of on or our" +
	" should so that the their then there they this to was we were what when where which who why will with you your "

// A term is a word of a query.
type term struct{ word, stem string }

// terms returns the distinct words of a query, without stop words unless it has no others.
func terms(query string) []term {
	const most = 256
	all := words(query)
	significant := slices.DeleteFunc(slices.Clone(all), func(w string) bool { return strings.Contains(stopWords, " "+w+" ") })
	if len(significant) == 0 {
		significant = all
	}
	var found []term
	for _, word := range significant {
		if t := (term{word, stem(word)}); len(found) < most && !slices.Contains(found, t) {
			found = append(found, t)
		}
	}
	return found
}

func stem(word string) string {
	// The stemmer knows English alone, and fails on some words that are nothing but an ending.
	if len(word) < 5 || utf8.RuneCountInString(word) != len(word) {
		return word
	}
	return porterstemmer.StemString(word)
}

// matches reports whether word is t, another form of it, or starts with it.
func (t term) matches(word string) bool {
	if word == t.word || len(t.word) > 2 && strings.HasPrefix(word, t.word) {
		return true
	}
	return len(word) > 2 && len(t.word) > 2 && word[:3] == t.word[:3] && (stem(word) == t.stem || word+"s" == t.word)
}

func (t term) count(words []string) (n int) {
	for _, word := range words {
		if t.matches(word) {
			n++
		}
	}
	return n
}

// bm25 scores each of texts for a query; 0 means that it has none of its words.
func bm25(query []term, texts []string) []float64 {
	const k1, b = 1.2, 0.75
	docs, total := make([][]string, len(texts)), 0
	for i, text := range texts {
		docs[i] = words(text)
		total += len(docs[i])
	}
	n, scores, counts := float64(len(docs)), make([]float64, len(docs)), make([]float64, len(docs))
	for _, t := range query {
		holding := 0.0
		for i, doc := range docs {
			counts[i] = float64(t.count(doc))
			holding += min(counts[i], 1)
		}
		rarity := math.Log(1 + (n-holding+0.5)/(holding+0.5))
		for i, count := range counts {
			if count > 0 {
				scores[i] += rarity * count * (k1 + 1) / (count + k1*(1-b+b*float64(len(docs[i]))*n/float64(total)))
			}
		}
	}
	return scores
}
