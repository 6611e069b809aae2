package likeness

import (
	"slices"
	"strings"
	"unicode"

	porterstemmer "github.com/blevesearch/go-porterstemmer"
)

// read collects the terms, carrying along the scope of the small words.
func read(s string) *text {
	t, tokens := &text{keys: map[string]bool{}}, tokenize(s)
	var scope term
	afterNow := false
	moving, opening, run := false, true, 0 // run is the first term since the last mark
	for i, token := range tokens {
		word, x := strings.ToLower(token), scope
		x.raw, x.key, x.class = token, keyOf(token), classify(token, opening)
		x.prev, x.next = keyAt(tokens, i-1), keyAt(tokens, i+1)
		opening = opening && isMark(token)
		switch {
		case isMark(token) || connectives[word]:
			scope, run = term{clause: scope.clause, statement: scope.statement + 1, joined: connectives[word], phrase: scope.phrase}, len(t.terms)
			if strings.ContainsAny(token, ".;!?。") {
				scope.clause++
				moving, opening = false, true
			}
		case word == "formerly" || word == "from" && moving:
			scope.retired, scope.role, t.changed = true, word, true
		case word == "discontinued":
			t.retireLastPhrase()
		case negators[word]:
			scope.negated = true
		case changeWords[word]:
			for j := run; j < len(t.terms) && !t.changed; j++ {
				t.terms[j].changes = x.next != "" || t.terms[j].phrase == t.terms[run].phrase
			}
			t.changed, moving, afterNow = true, true, word == "now"
		case word == "for" || word == "when" || word == "if":
			scope.purpose, scope.retired = true, false
		case roles[word] != "":
			scope.retired = scope.retired && scope.role != "from"
			scope.role = word
		case stopWords[word] && (x.class != name || token != strings.ToUpper(token) || len(token) > 3 || token == "I"):
		case lightWords[stem(word)] && x.class != name:
			t.light = append(t.light, x)
		default:
			t.terms, t.keys[x.key] = append(t.terms, x), true
			t.addParts(x)
			scope.purpose = false
			scope.besides = scope.besides || afterNow && x.class == plain
			continue
		}
		scope.placed = word == "in" || word == "on" || word == "at" || scope.placed && word == "the"
		scope.condition = scope.condition || conditions[word]
		scope.phrase++
	}
	return t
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

// retireLastPhrase handles a cue that follows its subject: "APA was dropped".
func (t *text) retireLastPhrase() {
	t.changed = true
	for i, term := range t.terms {
		if term.phrase == t.terms[len(t.terms)-1].phrase {
			t.terms[i].retired = true
		}
	}
}

func keyAt(tokens []string, i int) string {
	if i < 0 || i >= len(tokens) || isMark(tokens[i]) {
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

// classify takes a capital for a name's, unless it opens a sentence.
func classify(token string, opening bool) class {
	switch {
	case amountPattern().MatchString(token) || slices.Contains(numerals, strings.ToLower(token)):
		return number
	case strings.ContainsAny(token, `/\._@#-`):
		return address
	case strings.ContainsFunc(token, unicode.IsDigit), strings.ContainsFunc(string([]rune(token)[1:]), unicode.IsUpper):
		return name
	case !opening && strings.ContainsFunc(token, unicode.IsUpper):
		return name
	}
	return plain
}
