package fts

import (
	"slices"
	"strings"

	"cairn/store/sessions/internal/conv"
)

// InsideWord reports whether t may lie inside a token of cairn's index. In an unspaced script every character begins one.
func (t Term) InsideWord() bool {
	return t.Substring && t.HasWord() && !strings.ContainsFunc(t.Text, isUnspaced)
}

// WholeWords returns a copy of e in which only the terms in an unspaced script are substrings.
func (e Expr) WholeWords() Expr {
	whole := func(terms []Term) []Term {
		return conv.Map(terms, func(t Term) Term {
			t.Substring = t.Substring && !t.InsideWord()
			return t
		})
	}
	return conv.Map(e, func(c Clause) Clause { return Clause{whole(c.All), conv.Map(c.None, whole)} })
}

// Within is [Expr.Tokens] for terms that may lie inside tokens. holding lists the tokens that have some text in them.
// It reports false if those are so many that reading the newest messages finds hits sooner.
func (e Expr) Within(holding func(part string) ([]string, error)) (match string, ok bool, err error) {
	const most = 1024
	clauses := make([]string, len(e))
	for i, clause := range e {
		var parts []string
		for _, term := range clause.All {
			if !term.InsideWord() {
				if part, ok := (Expr{{All: []Term{term}}}).Tokens(); ok {
					parts = append(parts, part)
				}
				continue
			}
			tokens, _ := term.tokens()
			if len(tokens) == 0 {
				continue
			}
			longest := strings.ToLower(slices.MaxFunc(tokens, func(a, b string) int { return len(a) - len(b) }))
			if tokens, err = holding(longest); err != nil {
				return "", false, err
			}
			if len(tokens) <= most {
				parts = append(parts, "("+strings.Join(conv.Map(append([]string{longest}, tokens...), quote), " OR ")+")")
			}
		}
		if len(parts) == 0 {
			return "", false, nil
		}
		clauses[i] = strings.Join(parts, " AND ")
	}
	return strings.Join(clauses, " OR "), true, nil
}
