// Package bm25 ranks texts by the words of a query. It keeps no index: for the few megabytes in an agent's files,
// scanning is faster than loading one.
package bm25

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"cairn/search/internal/wordvec"
)

const (
	k1       = 1.2
	b        = 0.75
	maxTerms = 64
	maxWord  = 40 // bytes; a longer word is not stemmed
)

var stopWords = strings.Fields(`a an and are as at be by did do does for from how i in is it my of on or our
	that the this to was we were what when where which who why with you`)

// Text is a text without case or accents.
type Text string

// Fold prepares a text for scoring.
func Fold(s string) Text {
	s = strings.ToLower(s)
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return Text(s)
	}
	return Text(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(stroked.Replace(s))))
}

// stroked bares the letters whose mark Unicode does not count as an accent.
var stroked = strings.NewReplacer("ø", "o", "đ", "d", "ħ", "h", "ı", "i", "ł", "l", "ŧ", "t")

type term struct {
	word, stem string
	root       string // a prefix of every word that has this stem
	prefix     bool
	unspaced   bool // it is in a script that puts no spaces between words
	group      int  // which side of an OR it is on
}

// Query is the words of a search.
type Query struct {
	terms []term
	// Exact says that the query has a phrase, a NOT or a word with punctuation in it, so that having
	// its words is not enough to match it.
	Exact bool
}

// Parse reads a query. A word is a prefix if a star follows it or, with typing, if it ends the query.
func Parse(text string, typing bool) Query {
	q := Query{Exact: strings.Contains(text, `"`)}
	if last, _ := utf8.DecodeLastRuneInString(text); typing && inWord(last) {
		text += "*"
	}
	fields, group := strings.Fields(text), 0
	for _, field := range fields {
		switch {
		case field == "OR" && len(fields) > 1:
			group++
		case field == "NOT" && len(fields) > 1:
			q.Exact = true
		default:
			words := strings.FieldsFunc(string(Fold(field)), func(r rune) bool { return !inWord(r) })
			q.Exact = q.Exact || len(words) > 1
			for i, word := range words {
				q.terms = append(q.terms, newTerm(word, i == len(words)-1 && strings.HasSuffix(field, "*"), group))
			}
		}
	}
	significant := slices.DeleteFunc(slices.Clone(q.terms), func(t term) bool { return slices.Contains(stopWords, t.word) })
	if len(significant) > 0 {
		q.terms = significant
	}
	if len(q.terms) > maxTerms {
		q.terms, q.Exact = q.terms[:maxTerms], true
	}
	return q
}

func newTerm(word string, prefix bool, group int) term {
	t := term{word: word, stem: stem(word), root: word, prefix: prefix, group: group}
	t.unspaced = strings.ContainsFunc(word, unspaced)
	if stemmable(word) {
		// Stemming may change the last letter that it keeps, as in "copy" and "copies".
		t.root = word[:min(max(len(t.stem)-1, 2), len(word))]
	}
	return t
}

func stemmable(word string) bool {
	return len(word) > 3 && len(word) <= maxWord && !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
}

func stem(word string) string {
	if !stemmable(word) {
		return word
	}
	return wordvec.Stem(word)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func unspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// joins reports whether r makes one word with a letter beside it.
func joins(r rune) bool { return inWord(r) && !unspaced(r) }

// count returns how often t occurs in text. stems caches the stem of each word.
func (t term) count(text string, stems map[string]string) (n int) {
	if t.unspaced {
		return strings.Count(text, t.word)
	}
	for at := 0; ; {
		skip := strings.Index(text[at:], t.root)
		if skip < 0 {
			return n
		}
		start := at + skip
		at = len(text)
		if length := strings.IndexFunc(text[start:], func(r rune) bool { return !joins(r) }); length >= 0 {
			at = start + max(length, 1)
		}
		if before, _ := utf8.DecodeLastRuneInString(text[:start]); joins(before) {
			continue
		}
		word := text[start:at]
		if _, known := stems[word]; !known {
			stems[word] = stem(word)
		}
		if stems[word] == t.stem || t.prefix && strings.HasPrefix(word, t.word) {
			n++
		}
	}
}

// Score is how well one text fits a query.
type Score struct {
	Value    float64
	Complete bool // it has some form of every word, or of every word on one side of an OR
}

// Score scores each of texts against the others.
func (q Query) Score(texts []Text) []Score {
	counts := make([]int, len(texts)*len(q.terms))
	docFreq := make([]float64, len(q.terms))
	stems, total := map[string]string{}, 1.0
	for i, text := range texts {
		total += float64(len(text))
		for j, t := range q.terms {
			if n := t.count(string(text), stems); n > 0 {
				counts[i*len(q.terms)+j] = n
				docFreq[j]++
			}
		}
	}
	all, scores := float64(len(texts)), make([]Score, len(texts))
	for i, text := range texts {
		damping := k1 * (1 - b + b*float64(len(text))*all/total)
		hasAll := true
		for j, t := range q.terms {
			n := float64(counts[i*len(q.terms)+j])
			if hasAll = hasAll && n > 0; n > 0 {
				scores[i].Value += math.Log1p((all-docFreq[j]+0.5)/(docFreq[j]+0.5)) * n * (k1 + 1) / (n + damping)
			}
			if j == len(q.terms)-1 || q.terms[j+1].group != t.group {
				scores[i].Complete, hasAll = scores[i].Complete || hasAll, true
			}
		}
	}
	return scores
}

// HasTerms reports whether the query has any word, and is not all punctuation or emoji.
func (q Query) HasTerms() bool { return len(q.terms) > 0 }
