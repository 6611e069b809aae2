package likeness

import (
	"slices"
	"strings"
	"unicode"

	porterstemmer "github.com/blevesearch/go-porterstemmer"
)

// A parser collects the terms of a text, tracking the scope of words such as "not" and "from".
type parser struct {
	text          *text
	scope         term // what the words so far say of the next term
	run           int  // the first term since the last punctuation
	atClauseStart bool // the clause has had no word yet
	sawChange     bool // the clause has reported a change
	afterNow      bool // the last word of change was "now"
}

func parseTerms(s string) *text {
	r, tokens := parser{text: &text{keys: map[string]bool{}}, atClauseStart: true}, tokenize(s)
	for i, token := range tokens {
		word, x := strings.ToLower(token), r.scope
		x.raw, x.key, x.class = token, keyOf(token), classify(token, r.atClauseStart)
		x.prev, x.next = keyAt(tokens, i-1), keyAt(tokens, i+1)
		r.atClauseStart = r.atClauseStart && isPunctuation(token)
		switch {
		case r.applyModifier(word, x), isStopWord(word, x):
			r.skip(word)
		case weakWords[stem(word)] && x.class != name:
			r.text.weak = append(r.text.weak, x)
			r.skip(word)
		default:
			r.addTerm(x)
		}
	}
	return r.text
}

// applyModifier handles punctuation and words that modify the terms around them, and reports whether x is one.
func (r *parser) applyModifier(word string, x term) bool {
	switch {
	case isPunctuation(x.raw) || connectives[word]:
		r.endStatement(word)
	case word == "formerly" || word == "from" && r.sawChange:
		r.scope.obsolete, r.scope.role, r.text.changed = true, word, true
	case word == "discontinued":
		r.text.markLastPhraseObsolete()
	case negators[word]:
		r.scope.negated = true
	case changeWords[word]:
		r.change(word, x)
	case word == "for" || word == "when" || word == "if":
		r.scope.purpose, r.scope.obsolete = true, false
	case roles[word] != "":
		r.scope.obsolete = r.scope.obsolete && r.scope.role != "from"
		r.scope.role = word
	default:
		return false
	}
	return true
}

func (r *parser) endStatement(word string) {
	r.scope = term{clause: r.scope.clause, statement: r.scope.statement + 1, joined: connectives[word], phrase: r.scope.phrase}
	r.run = len(r.text.terms)
	if strings.ContainsAny(word, ".;!?。") {
		r.scope.clause++
		r.sawChange, r.atClauseStart = false, true
	}
}

// change notes a word of change. The first in a text marks the terms before it as what has changed.
func (r *parser) change(word string, x term) {
	t := r.text
	for i := r.run; i < len(t.terms) && !t.changed; i++ {
		t.terms[i].isChangeSubject = x.next != "" || t.terms[i].phrase == t.terms[r.run].phrase
	}
	t.changed, r.sawChange, r.afterNow = true, true, word == "now"
}

// skip ends the current phrase at a word that is not a term.
func (r *parser) skip(word string) {
	r.scope.afterPlace = word == "in" || word == "on" || word == "at" || r.scope.afterPlace && word == "the"
	r.scope.condition = r.scope.condition || conditions[word]
	r.scope.phrase++
}

func (r *parser) addTerm(x term) {
	r.text.terms, r.text.keys[x.key] = append(r.text.terms, x), true
	r.text.addParts(x)
	r.scope.purpose = false
	r.scope.additive = r.scope.additive || r.afterNow && x.class == plain
}

// isStopWord reports whether word carries no meaning. Short names in capitals, such as IT or US, do.
func isStopWord(word string, x term) bool {
	return stopWords[word] && (x.class != name || x.raw != strings.ToUpper(x.raw) || len(x.raw) > 3 || x.raw == "I")
}

// addParts lets "src/icons/app" stand for "src/icons" and for "icons" too.
func (t *text) addParts(x term) {
	if x.class != address || !strings.Contains(x.key, "/") || strings.Contains(x.key, "://") {
		return
	}
	segments := strings.Split(x.key, "/")
	for i, segment := range segments {
		t.parts = append(t.parts, keyOf(segment), strings.Join(segments[:i], "/"))
	}
}

// markLastPhraseObsolete handles a cue that follows its subject: "APA was dropped".
func (t *text) markLastPhraseObsolete() {
	t.changed = true
	for i, term := range t.terms {
		if term.phrase == t.terms[len(t.terms)-1].phrase {
			t.terms[i].obsolete = true
		}
	}
}

func keyAt(tokens []string, i int) string {
	if i < 0 || i >= len(tokens) || isPunctuation(tokens[i]) {
		return ""
	}
	return keyOf(tokens[i])
}

func keyOf(token string) string {
	if amountPattern().MatchString(token) {
		return strings.TrimSuffix(strings.TrimLeft(strings.ReplaceAll(token, ",000", "000"), "v0"), ":00") + "#"
	}
	if strings.HasPrefix(token, "-") {
		return token
	}
	word := strings.TrimSuffix(strings.ToLower(token), "'s")
	if n := slices.Index(numerals, word); n >= 0 {
		return keyOf(string(rune('1' + n)))
	}
	if key, ok := synonyms[stem(word)]; ok {
		return key
	}
	return stem(word)
}

func stem(word string) string {
	if len(word) < 4 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}
	return porterstemmer.StemString(word)
}

// classify returns a token's class. A capitalized word is a name unless it starts a sentence.
func classify(token string, atClauseStart bool) class {
	switch {
	case amountPattern().MatchString(token) || slices.Contains(numerals, strings.ToLower(token)):
		return number
	case strings.ContainsAny(token, `/\._@#-`):
		return address
	case strings.ContainsFunc(token, unicode.IsDigit), strings.ContainsFunc(string([]rune(token)[1:]), unicode.IsUpper):
		return name
	case !atClauseStart && strings.ContainsFunc(token, unicode.IsUpper):
		return name
	}
	return plain
}
