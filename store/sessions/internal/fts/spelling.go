package fts

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/internal/pyjson"
)

// Hermes indexes JSON without decoding it, and its tokenizer neither splits unspaced scripts nor folds every accent. So
// the word index holds many words under another spelling:
//
//	\nTraceback    ntraceback
//	M\u00fcller    m u00fcller
//	\u201cquoted   u201cquoted
//	ESC[32mPASSED  32mpassed
//	muốn           muốn, which "muon" does not find
//	重跑terraform   重跑terraform
//
// This file works out those spellings. What they find must still be checked with a [Matcher] on the decoded text.

// Vocabulary returns the tokens of the word index that lie in some ranges, each from its first string up to its second.
// It may return other tokens too.
type Vocabulary func(ranges [][2]string) ([]string, error)

// MayHideWord reports whether a token is of the kinds that a [Vocabulary] is asked for: an escape, a terminal code, or not ASCII.
func MayHideWord(token []byte) bool {
	return len(token) >= 5 && token[0] == 'u' && token[1] <= 'f' || numberedCodeLen(token) > 0 || utf8.RuneCount(token) < len(token)
}

// Spellings writes, for MATCH on the word index, a query for the messages that may have e's terms under any spelling.
// It is empty if there is nothing to look up. It is not complete if a word had more than the most spellings allowed.
func (e Expr) Spellings(vocabulary Vocabulary, most int) (match string, complete bool, err error) {
	complete = true
	var clauses []string
	for _, clause := range e {
		var parts []string
		var words []Term
		for _, term := range clause.All {
			texts := strings.Fields(term.Text)
			for i, text := range slices.Backward(texts) {
				word := Term{Text: text, Prefix: (term.Substring || term.Prefix) && i == len(texts)-1}
				if !word.HasWord() && isASCII(text) || slices.Contains(words, word) {
					continue
				}
				words = append(words, word)
				spellings := word.escaped()
				if token := word.longestToken(); token.Text != "" {
					found, err := token.spellings(vocabulary)
					if err != nil {
						return "", false, err
					}
					spellings, complete = append(spellings, found[:min(len(found), most)]...), complete && len(found) <= most
				}
				slices.Sort(spellings)
				parts = append(parts, "("+strings.Join(slices.Compact(spellings), " OR ")+")")
			}
		}
		if len(parts) > 0 {
			clauses = append(clauses, strings.Join(parts, " AND "))
		}
	}
	return strings.Join(clauses, " OR "), complete, nil
}

// escaped returns the phrases that t becomes in ASCII-only JSON, in each likely case. They begin at the first escape,
// since the letters before it may have joined an earlier one.
func (t Term) escaped() (phrases []string) {
	lower := strings.ToLower(t.Text)
	cases := []string{t.Text, strings.ToUpper(lower)}
	lowers := []string{lower}
	if stem, ok := strings.CutSuffix(lower, "σ"); ok { // Σ has another lower case at the end of a word
		lowers = append(lowers, stem+"ς")
	}
	for _, text := range lowers {
		first, size := utf8.DecodeRuneInString(text)
		cases = append(cases, text, string(unicode.ToTitle(first))+text[size:])
	}
	for _, text := range cases {
		if i := strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }); i >= 0 {
			phrases = append(phrases, Term{Text: pyjson.ASCII(text[i:]), Prefix: t.Prefix}.Words())
		}
	}
	return phrases
}

// longestToken returns the part of t, between punctuation, that is likely to be the rarest.
func (t Term) longestToken() (longest Term) {
	for token := range strings.FieldsFuncSeq(t.Text, func(r rune) bool { return !inWord(r) }) {
		if len(token) > len(longest.Text) && strings.TrimFunc(token, isAccent) != "" {
			longest = Term{Text: token, Prefix: t.Prefix && strings.HasSuffix(t.Text, token)}
		}
	}
	return longest
}

// spellings returns the tokens under which the index may hold t, which is one token, each written for MATCH.
func (t Term) spellings(vocabulary Vocabulary) ([]string, error) {
	p := compile(t)
	folded := string(p.runes)
	var found []string
	for _, escape := range []string{"", "n", "t", "r", "b", "f"} {
		found = append(found, Term{Text: escape + t.Text, Prefix: t.Prefix}.Words(), Term{Text: escape + folded, Prefix: t.Prefix}.Words())
	}
	if strings.ContainsFunc(folded, isUnspaced) { // it is found as a substring
		return found, nil
	}
	found = append(found, afterBareCodes(folded, t.Prefix)...)
	tokens, err := vocabulary(tokenRanges(folded))
	for _, token := range tokens {
		if p.mayBeSpelled(token, folded) {
			found = append(found, quote(token))
		}
	}
	return found, err
}

// tokenRanges returns the parts of the vocabulary in which the other spellings of a folded word lie.
func tokenRanges(word string) [][2]string {
	const firstUnspaced, end = "\u0e00", "\U0010ffff"
	ranges := [][2]string{{"u0", "u:"}, {"ua", "ug"}}
	for _, escape := range []string{"", "n", "t"} {
		ranges = append(ranges, [2]string{escape + word + firstUnspaced, escape + word + end}, [2]string{escape + firstUnspaced, escape + end})
		for i, r := range word { // the first letter that the index did not fold
			if before := escape + word[:i]; 'a' <= r && r <= 'z' {
				ranges = append(ranges, [2]string{before + "\u00d8", before + "\u0250"}, [2]string{before + "\u1e00", before + "\u1f00"})
			}
		}
	}
	for _, code := range commonCodes {
		ranges = append(ranges, [2]string{code + word, code + word + end})
	}
	return ranges
}

// mayBeSpelled reports whether a token of the index may hold p's word, or its end from an escaped accent on.
func (p pattern) mayBeSpelled(token, folded string) bool {
	if len(token) >= 5 && token[0] == 'u' {
		if unit, err := strconv.ParseUint(token[1:5], 16, 16); err == nil {
			r, rest := rune(unit), token[5:]
			switch {
			case isAccent(r):
				return strings.HasSuffix(folded, rest)
			case fold(r) != r && fold(r) < utf8.RuneSelf:
				return strings.HasSuffix(folded, string(fold(r))+rest)
			}
			return p.in(string(r) + rest)
		}
	}
	if n := numberedCodeLen(token); n > 0 && p.in(token[n:]) {
		return true
	}
	return p.in(token) || strings.IndexByte("ntmk", token[0]) >= 0 && p.in(token[1:])
}

func isASCII(s string) bool { return utf8.RuneCountInString(s) == len(s) }
