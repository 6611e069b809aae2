// Package wordvec turns English text into a vector, offline, so that texts with similar meanings are close together.
// Its table is computed from WordNet 3.0, whose licence is in NOTICE. A text's vector is the sum of its word vectors,
// so it ignores word order and suits short passages. The dot product of two vectors is good for ranking, and only a rough
// measure of relevance.
package wordvec

//go:generate go run ./generate

import (
	_ "embed"
	"iter"
	"math"
	"strings"
	"sync"
	"unicode"

	porterstemmer "github.com/blevesearch/go-porterstemmer"
)

// Dimensions is the length of every vector.
const Dimensions = 256

var (
	// stems holds one stem a line, in the order of the rows of vectors.
	//go:embed stems.txt
	stems string
	// vectors holds Dimensions signed bytes a stem. It is read in place, so the system loads only
	// the pages that a search touches.
	//go:embed vectors.bin
	vectors string
)

var rows = sync.OnceValue(func() map[string]string {
	rows := make(map[string]string, len(vectors)/Dimensions)
	rest := vectors
	for stem := range strings.FieldsSeq(stems) {
		rows[stem], rest = rest[:Dimensions], rest[Dimensions:]
	}
	return rows
})

// Embed returns the vector of text, of unit length, or nil if the table has none of its words.
// It is safe for concurrent use.
func Embed(text string) []float32 {
	var sum [Dimensions]float32
	for word := range Words(text) {
		if stopWords()[word] {
			continue
		}
		row := rows()[Stem(word)]
		for i := range len(row) {
			sum[i] += float32(int8(row[i]))
		}
	}
	var squares float64
	for _, x := range sum {
		squares += float64(x) * float64(x)
	}
	if squares == 0 {
		return nil
	}
	scale := float32(1 / math.Sqrt(squares))
	unit := make([]float32, Dimensions)
	for i, x := range sum {
		unit[i] = x * scale
	}
	return unit
}

// Words yields the runs of letters and digits in text, in lower case.
func Words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// Stem returns the form in which the table keeps a lower-case word.
func Stem(word string) string {
	return string(porterstemmer.StemWithoutLowerCasing([]rune(word)))
}

// stopWords carry grammar rather than meaning. Several would otherwise be read as the nouns that
// they also spell: a can, a will, IT.
var stopWords = sync.OnceValue(func() map[string]bool {
	set := make(map[string]bool)
	for word := range strings.FieldsSeq(`
		a about after again all also am an and any are aren as at be because been before being both but by
		can could couldn d did didn do does doesn doing don during each for from had has hasn have haven
		having he her here hers him his how i if in into is isn it its just ll m may me might mine must my
		no nor not of on onto or other our ours re s shall she should shouldn so some such t than that the
		their theirs them then there these they this those to too until us ve very via was wasn we were
		what when where whether which while who whom whose why will with would wouldn you your yours`) {
		set[word] = true
	}
	return set
})
