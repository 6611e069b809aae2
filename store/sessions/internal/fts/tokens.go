package fts

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/sessions/internal/conv"
)

// This file serves cairn's own index. Its tables use FTS5's ascii tokenizer, so all else that
// makes a token is done here, in the same way for a text and for a query.

// Indexable returns text as cairn's index takes it: folded as a [Matcher] folds, and without terminal codes. A run of an
// unspaced script becomes its overlapping pairs and then its last character, so that each character begins a token.
func Indexable(text string) string {
	plain := 0
	for plain < len(text) && text[plain] < utf8.RuneSelf && text[plain] != '\x1b' {
		plain++
	}
	if plain == len(text) {
		return text
	}
	out := append(make([]byte, 0, len(text)+len(text)/8), text[:plain]...)
	var last rune // of the run that is being read, or 0
	for i := plain; i < len(text); {
		if c := text[i]; last == 0 && c < utf8.RuneSelf && c != '\x1b' {
			out, i = append(out, c), i+1
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if rest, ok := strings.CutPrefix(text[i:], codeStart); ok {
			size = min(len(text)-i, len(text)-i-len(strings.TrimLeft(rest, codeParameters))+1)
		}
		i += size
		switch {
		case isAccent(r), last != 0 && r >= utf8.RuneSelf && unicode.IsMark(r):
		case isUnspaced(r) && inWord(r):
			if last != 0 {
				out = utf8.AppendRune(out, r)
			}
			out, last = utf8.AppendRune(append(out, ' '), r), r
		case !inWord(r):
			out, last = append(out, ' '), 0
		case last != 0:
			out, last = utf8.AppendRune(append(out, ' '), fold(r)), 0
		default:
			out = utf8.AppendRune(out, fold(r))
		}
	}
	return string(out)
}

// Document returns the tokens of a message: its [Indexable] text, and then its emoji and other symbols. Those come last,
// so that they divide no phrase.
func Document(text string) string { return Indexable(text) + symbols(text) }

// symbols returns each symbol of text once, after a space.
func symbols(text string) string {
	var found []byte
	for _, r := range text {
		if r >= utf8.RuneSelf && r != utf8.RuneError && unicode.IsSymbol(r) && !bytes.ContainsRune(found, r) {
			found = utf8.AppendRune(append(found, ' '), r)
		}
	}
	return string(found)
}

// Symbols is [Expr.Tokens] for a query in which some clause has no word, and is looked up by its symbols. It reports
// false if it has none of those either.
func (e Expr) Symbols() (string, bool) {
	clauses := make([]string, len(e))
	for i, clause := range e {
		if tokens, ok := (Expr{clause}).Tokens(); ok {
			clauses[i] = tokens
			continue
		}
		wanted := strings.Fields(symbols(strings.Join(conv.Map(clause.All, func(t Term) string { return t.Text }), "")))
		if len(wanted) == 0 {
			return "", false
		}
		clauses[i] = "(" + strings.Join(conv.Map(wanted, quote), " ") + ")"
	}
	return strings.Join(clauses, " OR "), len(e) > 0
}

// tokens returns what cairn's index holds where t is found, and whether the last token may go on.
func (t Term) tokens() (tokens []string, prefix bool) {
	tokens = strings.FieldsFunc(Indexable(t.Text), isASCIISeparator)
	paired := func(i int) bool {
		return i >= 0 && strings.ContainsFunc(tokens[i], isUnspaced)
	}
	last := len(tokens) - 1
	if paired(last) && paired(last-1) && utf8.RuneCountInString(tokens[last-1]) == 2 {
		return tokens[:last], false // the last pair has the last character, and the run may go on
	}
	return tokens, t.Prefix || paired(last)
}

// Phrases writes e for MATCH on a table of [Indexable] text that keeps positions. It reports false if some clause has no
// word to look up. Terms match at the start of a word, or anywhere in an unspaced script, even if they are substrings.
func (e Expr) Phrases() (string, bool) {
	return e.match(func(tokens []string) string { return quote(strings.Join(tokens, " ")) }, func([]Term) bool { return true })
}

// Tokens is [Expr.Phrases] for a table that keeps no positions. What it finds must still be checked with a [Matcher].
func (e Expr) Tokens() (string, bool) {
	// A message that has all the words of a phrase may still lack the phrase, so it cannot be excluded.
	single := func(terms []Term) bool {
		return !slices.ContainsFunc(terms, func(t Term) bool { tokens, _ := t.tokens(); return len(tokens) != 1 })
	}
	return e.match(func(tokens []string) string { return strings.Join(conv.Map(tokens, quote), " ") }, single)
}

// match writes e with phrase for the tokens of each term, and with only those exclusions that pass a test.
func (e Expr) match(phrase func(tokens []string) string, excludes func([]Term) bool) (string, bool) {
	all := func(terms []Term) (query string) {
		for _, term := range terms {
			if tokens, prefix := term.tokens(); len(tokens) > 0 && prefix {
				query += " " + phrase(tokens) + "*"
			} else if len(tokens) > 0 {
				query += " " + phrase(tokens)
			}
		}
		return query
	}
	clauses := make([]string, len(e))
	for i, clause := range e {
		wanted := all(clause.All)
		if wanted == "" {
			return "", false
		}
		var none []string
		for _, terms := range clause.None {
			if query := all(terms); query != "" && excludes(terms) {
				none = append(none, query)
			}
		}
		if clauses[i] = "(" + wanted + ")"; len(none) > 0 {
			clauses[i] += " NOT (" + strings.Join(none, " OR") + ")"
		}
	}
	return strings.Join(clauses, " OR "), len(e) > 0
}
