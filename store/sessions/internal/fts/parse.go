package fts

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/sessions/internal/conv"
)

// breaks are the characters that end a word, beside white space. Hermes reads them as spaces.
const breaks = `+{}():^"*`

// token is a term or an operator, as it was typed.
type token struct {
	Term
	quoted bool
	open   bool // nothing follows it, so it may be unfinished
}

// Parse reads any text as a query: words, "phrases", prefix*, and AND, OR and NOT with the precedence
// that FTS5 gives them. Only capitals are operators. A stray
// quote, star or operator is ignored, and a word with punctuation in it is a phrase.
//
// With typing, a word at the very end is a prefix. If the text has a script in it that need not put
// spaces around words, such as Chinese or Thai, every term is a substring.
func Parse(text string, typing bool) Expr {
	tokens := lex(strings.Map(printable, text))
	if n := len(tokens) - 1; typing && n >= 0 && tokens[n].open && !tokens[n].is("AND", "OR", "NOT") {
		// Excluding all that begins with a half-typed word would empty the list at every NOT.
		tokens[n].Prefix = n == 0 || !tokens[n-1].is("NOT")
	}
	if strings.ContainsFunc(text, isUnspaced) {
		for i := range tokens {
			tokens[i].Substring = true
		}
	}
	return assemble(trimOperators(tokens))
}

func printable(r rune) rune {
	if unicode.IsControl(r) || unicode.IsSpace(r) || r == utf8.RuneError || r == '\uFEFF' {
		return ' '
	}
	return r
}

func lex(text string) []token {
	var tokens []token
	for text != "" {
		var t token
		if inside, after, closed := strings.Cut(text[1:], `"`); text[0] == '"' && closed {
			t.Text, t.quoted, text = strings.TrimSpace(inside), true, after
		} else if end := strings.IndexAny(text, " "+breaks); end == 0 {
			text = text[1:]
		} else if end > 0 {
			t.Text, text = text[:end], text[end:]
		} else {
			last, _ := utf8.DecodeLastRuneInString(text)
			t.Text, t.open, text = text, inWord(last), ""
		}
		if t.Text != "" {
			t.Prefix = strings.HasPrefix(text, "*")
			tokens = append(tokens, t)
		}
	}
	return tokens
}

func (t token) is(operators ...string) bool {
	return !t.quoted && !t.Prefix && slices.Contains(operators, t.Text)
}

// trimOperators drops an operator at either end, but searches for it as a word when there is no other.
func trimOperators(tokens []token) []token {
	dangling := func(t token) bool { return t.is("AND", "OR", "NOT") }
	if len(tokens) > 1 && dangling(tokens[0]) {
		tokens = tokens[1:]
	}
	if n := len(tokens) - 1; n > 0 && dangling(tokens[n]) {
		tokens = tokens[:n]
	}
	if len(tokens) == 1 {
		tokens[0].quoted = true
	}
	return tokens
}

// assemble groups terms by the operator before each. Of several operators in a row the last counts.
func assemble(tokens []token) Expr {
	var (
		expr     Expr
		operator string
		negated  bool
	)
	for _, t := range tokens {
		if t.is("AND", "OR", "NOT") {
			operator = t.Text
			continue
		}
		if len(expr) == 0 || operator == "OR" {
			expr, operator = append(expr, Clause{}), "AND"
		}
		clause := &expr[len(expr)-1]
		switch {
		case operator == "NOT":
			clause.None, negated = append(clause.None, []Term{t.Term}), true
		case operator == "" && negated:
			last := &clause.None[len(clause.None)-1]
			*last = append(*last, t.Term)
		default:
			clause.All, negated = append(clause.All, t.Term), false
		}
		operator = ""
	}
	for i := range expr {
		for j, terms := range expr[i].None {
			expr[i].None[j] = limitRepeats(terms, Term.key)
		}
		expr[i].All, expr[i].None = limitRepeats(expr[i].All, Term.key), limitRepeats(expr[i].None, keys)
	}
	return limitRepeats(expr, func(c Clause) string { return fmt.Sprint(keys(c.All), conv.Map(c.None, keys)) })
}

// mostRepeats is how often the same thing is looked up for one query.
const mostRepeats = 8

// limitRepeats drops the items whose key has come many times before. A repeat finds nothing more, and FTS5's cost for each
// hit grows with the square of their number. The first few stay, since each adds to a word's weight in the ranking.
func limitRepeats[T any](list []T, key func(T) string) []T {
	seen := map[string]int{}
	return slices.DeleteFunc(list, func(item T) bool {
		k := key(item)
		seen[k]++
		return seen[k] > mostRepeats
	})
}

// key is the same for terms that differ only in ways that both the index and a [Matcher] ignore.
func (t Term) key() string {
	if !t.Substring && t.HasWord() {
		t.Text = strings.Map(indexFold, strings.TrimFunc(t.Text, isASCIISeparator))
	}
	return t.Words()
}

func keys(terms []Term) string { return strings.Join(conv.Map(terms, Term.key), " ") }
