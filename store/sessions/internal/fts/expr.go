// Package fts is the part of searching that needs no database: it parses any text into a query,
// writes that query in FTS5's syntax, and finds its matches in a string as the index would.
package fts

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/rank"
)

// Term is a word or a phrase.
type Term struct {
	Text      string
	Prefix    bool // its last word may go on
	Substring bool // it is a substring, and may lie inside words
}

// Clause matches a message that has every term of All, and not every term of any list in None.
type Clause struct {
	All  []Term
	None [][]Term
}

// Expr is a query. It matches a message when one of its clauses does, so an empty one matches nothing.
type Expr []Clause

// Wanted returns the terms that e looks for, which leaves out those after a NOT.
func (e Expr) Wanted() (terms []Term) {
	for _, clause := range e {
		terms = append(terms, clause.All...)
	}
	return terms
}

// Wants reports whether e looks for a term that passes the test.
func (e Expr) Wants(test func(Term) bool) bool {
	return slices.ContainsFunc(e, func(c Clause) bool { return slices.ContainsFunc(c.All, test) })
}

// Loosen returns a copy of e in which the wanted terms that pass the test are substrings.
func (e Expr) Loosen(test func(Term) bool) Expr {
	loose := slices.Clone(e)
	for i := range loose {
		loose[i].All = slices.Clone(loose[i].All)
		for j, term := range loose[i].All {
			loose[i].All[j].Substring = term.Substring || test(term)
		}
	}
	return loose
}

// WithoutPrefixes returns a query that finds all that e does, and more, but expands no prefix. It is
// empty if that would take finding everything.
func (e Expr) WithoutPrefixes() Expr {
	wider := make(Expr, len(e))
	for i, clause := range e {
		wider[i].All = slices.DeleteFunc(slices.Clone(clause.All), func(t Term) bool { return t.Prefix || !t.HasWord() })
		if len(wider[i].All) == 0 {
			return nil
		}
	}
	return wider
}

// Words writes e for MATCH on a word index. Every term is quoted, so the syntax is always valid.
func (e Expr) Words() string {
	clauses := make([]string, len(e))
	for i, clause := range e {
		clauses[i] = "(" + words(clause.All) + ")"
		// One NOT over a list of ORs stays shallow; a chain of NOTs would pass FTS5's limit on depth.
		if len(clause.None) > 0 {
			clauses[i] += " NOT (" + strings.Join(conv.Map(clause.None, words), " OR ") + ")"
		}
	}
	return strings.Join(clauses, " OR ")
}

func words(terms []Term) string { return strings.Join(conv.Map(terms, Term.Words), " ") }

// Words writes t for MATCH on a word index.
func (t Term) Words() string {
	if t.Prefix {
		return quote(t.Text) + "*"
	}
	return quote(t.Text)
}

// HasWord reports whether t is more than punctuation and emoji, which a word index leaves out.
func (t Term) HasWord() bool { return strings.ContainsFunc(t.Text, inWord) }

// Short reports whether t has too few characters for a trigram index.
func (t Term) Short() bool { return len([]rune(t.Text)) < 3 }

// Trigrams writes, for MATCH on a trigram index, a query that the hits of e satisfy; what it finds must still be
// checked with a [Matcher]. A short term stands for the trigrams that begin with it, if they are given. It returns
// false if some clause has no term to look up.
func (e Expr) Trigrams(beginning map[string][]string) (string, bool) {
	clauses := make([]string, len(e))
	for i, clause := range e {
		// This index does not fold accents, so whole words, which do, are looked up only as a last resort.
		loose := slices.ContainsFunc(clause.All, func(t Term) bool { return t.Substring })
		var parts []string
		for _, term := range clause.All {
			trigrams, known := beginning[term.Text]
			if (loose && !term.Substring) || (term.Short() && !known) {
				continue
			}
			phrases := conv.Map(append([]string{beforeRepeats(term.Text)}, trigrams...), quote)
			parts = append(parts, "("+strings.Join(phrases, " OR ")+")")
		}
		if len(parts) == 0 {
			return "", false
		}
		clauses[i] = strings.Join(parts, " AND ")
	}
	return strings.Join(clauses, " OR "), true
}

// beforeRepeats cuts text where one trigram has come too often, since FTS5 would read all of its rows again each time.
func beforeRepeats(text string) string {
	runes, seen := []rune(text), map[[3]rune]int{}
	for i := 0; i+3 <= len(runes); i++ {
		trigram := [3]rune(runes[i:])
		if seen[trigram]++; seen[trigram] > mostRepeats {
			return string(runes[:i+2])
		}
	}
	return text
}

func quote(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }

// Plain returns e as a query of tokens. It reports false if e has a phrase that ends in a prefix, joins OR with
// another operator, or has a character whose place in the index is not certain.
func (e Expr) Plain() (rank.Query, bool) {
	q, plain := rank.Query{Any: len(e) > 1}, len(e) > 0
	add := func(words *[]rank.Word, t Term) {
		tokens := strings.FieldsFunc(t.Text, isASCIISeparator)
		plain = plain && len(tokens) > 0 && !t.Substring && (len(tokens) == 1 || !t.Prefix)
		for i, token := range tokens {
			plain, tokens[i] = plain && !strings.ContainsFunc(token, uncertain), strings.Map(indexFold, token)
		}
		if plain {
			*words = append(*words, rank.Word{Text: tokens[0], Prefix: t.Prefix, Then: tokens[1:]})
		}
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

// PlainTrigrams returns, if e is one substring of CJK, which has no case, the query for its trigrams or, if it is short,
// for those that begin with it.
func (e Expr) PlainTrigrams() (rank.Query, bool) {
	if len(e) != 1 || len(e[0].All) != 1 {
		return rank.Query{}, false
	}
	t := e[0].All[0]
	word, runes := rank.Word{Text: t.Text, Prefix: true}, []rune(t.Text)
	if !t.Short() {
		word = rank.Word{Text: string(runes[:3])}
		for i := 1; i+3 <= len(runes); i++ {
			word.Then = append(word.Then, string(runes[i:i+3]))
		}
	}
	caseless := !strings.ContainsFunc(t.Text, func(r rune) bool { return !isCJK(r) })
	return rank.Query{Words: []rank.Word{word}}, t.Substring && caseless
}

// certain holds the letters that FTS5, whose tables are those of Unicode 6.1, folds as [indexFold] does.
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

// FirstVarint reads the number that begins one of FTS5's records: seven bits to a byte, the highest first.
func FirstVarint(data []byte) (n int64) {
	for _, b := range data {
		n = n<<7 | int64(b&0x7f)
		if b < 0x80 {
			break
		}
	}
	return n
}
