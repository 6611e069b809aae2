package likeness

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// class separates ordinary words from names, numbers and addresses, which a rewording does not change.
type class int

const (
	plain class = iota
	name
	number
	address // a path, URL, host, flag or identifier
)

// A term is a significant word, with its context.
type term struct {
	raw, key        string // as written; normalized across word forms and synonyms
	class           class
	prev, next      string // the keys of the tokens beside it, "" at a clause's edge
	clause          int
	statement       int    // punctuation and connectives divide a clause into statements
	phrase          int    // terms with only spaces between them share a phrase
	role            string // the last of from, to, before and after ahead of it
	negated         bool
	purpose         bool // it follows "for", "if" or "when"
	condition       bool // it is part of a condition: "if it rains", "after 15:00"
	isChangeSubject bool // it names the thing that is said to have changed
	joined          bool // its statement opens with "and" or the like
	afterPlace      bool // it follows "in", "on" or "at"
	additive        bool // it follows "now" and a verb that may hold of many things
	obsolete        bool // named as what used to be true
}

// A text is an entry, parsed.
type text struct {
	raw        string
	normalized string // without case, spacing and punctuation
	terms      []term
	keys       map[string]bool
	weak       []term   // the words too weak to be terms
	parts      []string // the keys of the folders and names within its paths
	changed    bool     // it reports a change
	hedged     bool     // what it says is planned, temporary or an addition
	optional   bool     // it says what can be, not what is
	hasBut     bool     // it contains "but"
	personal   bool     // it is about the user, not about someone or something of theirs
	since      string   // the date from which it holds, sortable; "" if none
}

var tokenPattern = lazy.Regexp(`[\p{Han}\p{Hiragana}]|[\p{Katakana}ー]+|` +
	`(?:\B(?:--?|[~.]*/|[.#$@]))?` + letters + `(?:(?:[-_./@:'=?&]|://|:\\|\\|/\.)` + letters + `|,\d{3}\b)*[+#]*|[^\s"'*` + "`]")

const letters = `[^\s\pP\pS\pZ\pC\p{Han}\p{Hiragana}\p{Katakana}]+`

// tokenize splits s into words and punctuation. Hyphenated ordinary words are split, since people hyphenate
// inconsistently.
func tokenize(s string) []string {
	var tokens []string
	for _, token := range tokenPattern().FindAllString(s, -1) {
		if m := measurePattern().FindStringSubmatch(token); m != nil {
			tokens = append(tokens, slices.DeleteFunc(m[1:], func(s string) bool { return s == "" })...)
		} else if compoundPattern().MatchString(token) {
			tokens = append(tokens, strings.Split(token, "-")...)
		} else {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

var (
	compoundPattern = lazy.Regexp(`^\pL+(-\pL+)+$`)
	measurePattern  = lazy.Regexp(`(?i)^(\$?)(\d[\d.,:]*)-?([a-z]*)$`)
	amountPattern   = lazy.Regexp(`^v?-?\d[\d.,:/-]*$`)
	typography      = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`, "->", " to ", "→", " to ", "\n", " ; ", " - ", " ; ")
)

// maxEntry is the largest entry, in bytes, that is compared word by word, which takes quadratic time. Longer entries
// match only if they are equal apart from case and spacing.
const maxEntry = 16 << 10

func parse(entry string) *text {
	if len(entry) > maxEntry {
		return &text{raw: entry, normalized: strings.ToLower(textfmt.OneLine(entry))}
	}
	s := typography.Replace(norm.NFKC.String(entry))
	plainer := sincePattern().ReplaceAllString(s, "$1,")
	for _, r := range rewrites {
		plainer = r.pattern().ReplaceAllString(plainer, r.with)
	}
	t := parseTerms(plainer)
	t.raw, t.since = entry, effectiveDate(s)
	t.hedged, t.personal = hedgePattern().MatchString(s), personalPattern().MatchString(s)
	t.optional, t.hasBut = optionPattern().MatchString(s), butPattern().MatchString(s)
	var normalized strings.Builder
	for _, token := range tokenize(s) {
		if !isPunctuation(token) {
			normalized.WriteString(normalizeToken(token))
		}
	}
	t.normalized = normalized.String()
	return t
}

// normalizeToken lower-cases a token, but keeps a flag's case and puts a space after a number so that two do not
// merge.
func normalizeToken(token string) string {
	switch {
	case strings.HasPrefix(token, "-"):
		return token
	case amountPattern().MatchString(token):
		return token + " "
	}
	return strings.ToLower(strings.ReplaceAll(token, "'", ""))
}

func isPunctuation(token string) bool {
	return !strings.ContainsFunc(token, func(r rune) bool { return !unicode.IsPunct(r) || r == '%' })
}

func (t *text) has(x term) bool { return t.keys[x.key] || slices.Contains(t.parts, x.key) }

// filter returns the terms that satisfy keep, one for each key.
func (t *text) filter(keep func(term) bool) []term {
	var terms []term
	listed := map[string]bool{}
	for _, x := range t.terms {
		if !listed[x.key] && keep(x) {
			terms, listed[x.key] = append(terms, x), true
		}
	}
	return terms
}

func (t *text) missingFrom(other *text) []term {
	return t.filter(func(x term) bool { return !other.has(x) })
}

// asserts reports whether t has x's key as something that holds today.
func (t *text) asserts(x term) bool {
	return slices.ContainsFunc(t.terms, func(y term) bool { return y.key == x.key && !y.negated && !y.obsolete })
}

// firstTerm returns the first term, skipping the verb of an instruction.
func (t *text) firstTerm() term {
	if len(t.terms) > 1 && articles[t.terms[0].next] {
		return t.terms[1]
	}
	return t.terms[0]
}

// subject is the opening phrase, which as a rule says what the text is about.
func (t *text) subject() []term {
	return t.filter(func(x term) bool { return x.phrase == t.terms[0].phrase })
}
