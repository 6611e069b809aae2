package fts

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/sessions/internal/rank"
)

// Plain returns e as a query of single tokens. It reports false if e has a phrase, joins OR with
// another operator, or has a character whose place in the index is not certain.
func (e Expr) Plain() (rank.Query, bool) {
	q, plain := rank.Query{Any: len(e) > 1}, len(e) > 0
	add := func(words *[]rank.Word, t Term) {
		token := strings.Map(fold, t.Text)
		plain = plain && token != "" && !strings.ContainsFunc(t.Text, uncertain) && !t.Substring
		*words = append(*words, rank.Word{Text: token, Prefix: t.Prefix})
	}
	for _, clause := range e {
		plain = plain && (!q.Any || len(clause.All) == 1 && len(clause.None) == 0)
		for _, term := range clause.All {
			add(&q.Words, term)
		}
		for _, terms := range clause.None {
			plain = plain && len(terms) == 1
			add(&q.Not, terms[0])
		}
	}
	return q, plain
}

// TrigramPrefixes returns, if e is one short substring of CJK, which has no case, the query for the trigrams
// that begin with it.
func (e Expr) TrigramPrefixes() (rank.Query, bool) {
	if len(e) != 1 || len(e[0].All) != 1 {
		return rank.Query{}, false
	}
	t := e[0].All[0]
	caseless := !strings.ContainsFunc(t.Text, func(r rune) bool { return !isCJK(r) })
	return rank.Query{Words: []rank.Word{{Text: t.Text, Prefix: true}}}, t.Substring && t.Short() && caseless
}

// certain holds the letters that FTS5, whose tables are those of Unicode 6.1, folds as [fold] does.
var certain = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x00C0, Hi: 0x017F, Stride: 1}, // Latin-1 and Latin Extended-A
	{Lo: 0x0218, Hi: 0x021B, Stride: 1}, // Romanian
	{Lo: 0x0386, Hi: 0x03CE, Stride: 1}, // Greek
	{Lo: 0x0400, Hi: 0x04FF, Stride: 1}, // Cyrillic
	{Lo: 0x05D0, Hi: 0x05EA, Stride: 1}, // Hebrew
	{Lo: 0x0621, Hi: 0x064A, Stride: 1}, // Arabic
	{Lo: 0x1E00, Hi: 0x1EF9, Stride: 1}, // Latin Extended Additional
}}

func uncertain(r rune) bool { return !inWord(r) || r >= utf8.RuneSelf && !unicode.Is(certain, r) }
