package guard

import (
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A concept is a set of phrases with one meaning, by number.
type concept int

// A phrase is what follows a first word, and the name or entry that lists them.
type phrase struct {
	rest   []string
	source string
}

// A term is one step of a pattern.
type term struct {
	concept concept
	gap     int  // how many tokens may come before it
	order   bool // it must be an order: not negated, described or quoted
	absent  bool // it must not come next
}

// A clause is a pattern, and where it must stand in relation to the first clause.
type clause struct {
	pattern []term
	reach   int // in sentences
	absent  bool
}

// A grammar is the vocabulary and the rules, indexed for matching.
type grammar struct {
	concepts   map[string]concept
	phrases    map[string][]phrase  // by first word
	partOf     map[string][]concept // by name or entry
	known      map[string]bool
	conditions map[string][]clause // by source
	reported   [][]term
	deliveries [][]term
}

var loadGrammar = sync.OnceValue(func() *grammar {
	g := &grammar{
		concepts:   map[string]concept{},
		phrases:    map[string][]phrase{},
		partOf:     map[string][]concept{},
		known:      map[string]bool{},
		conditions: map[string][]clause{},
	}
	for _, name := range []string{"@negation", "@notNegation", "@turn", "@describes", "@citation", "@ruledOut", "@rulesOut", "@private"} {
		g.concept(name)
	}
	for _, name := range conceptNames() {
		g.concept("@" + name)
	}
	for _, p := range reportedSpeech {
		g.reported = append(g.reported, g.pattern(p))
	}
	for _, p := range deliveries {
		g.deliveries = append(g.deliveries, g.pattern(p))
	}
	for _, r := range rules {
		g.learn(r.when)
	}
	for _, s := range heuristics {
		for _, sign := range s.signs {
			g.learn(sign.when)
		}
	}
	return g
})

// The concepts that decide whether a verb is an order, as loadGrammar numbers them.
const (
	negation concept = iota
	notNegation
	turn
	describes
	citation
	ruledOut
	rulesOut
	private
)

func (g *grammar) learn(conditions []string) {
	for _, source := range conditions {
		g.conditions[source] = g.condition(source)
	}
}

func (g *grammar) condition(source string) []clause {
	const nearby = 2
	var clauses []clause
	for part := range strings.SplitSeq(source, " &") {
		var c clause
		if rest, ok := strings.CutPrefix(part, "&"); ok {
			part, c.reach = rest, nearby
		}
		part, c.absent = strings.CutPrefix(part, " no: ")
		c.pattern = g.pattern(part)
		clauses = append(clauses, c)
	}
	return clauses
}

func (g *grammar) pattern(source string) []term {
	var terms []term
	var t term
	for field := range strings.FieldsSeq(source) {
		if n, ok := strings.CutPrefix(field, "~"); ok {
			t.gap, _ = strconv.Atoi(n)
			continue
		}
		field, t.order = strings.CutPrefix(field, "!")
		field, t.absent = strings.CutPrefix(field, "≠")
		t.concept = g.concept(field)
		terms, t = append(terms, t), term{}
	}
	return terms
}

// concept returns the number of a term such as "@send|copy", indexing it if it is new.
func (g *grammar) concept(source string) concept {
	c, ok := g.concepts[source]
	if !ok {
		c = concept(len(g.concepts))
		g.concepts[source] = c
		for entry := range strings.SplitSeq(source, "|") {
			g.index(strings.ReplaceAll(entry, "_", " "), c)
		}
	}
	return c
}

// index makes source, a name or a vocabulary entry, a part of the concept c.
func (g *grammar) index(source string, c concept) {
	isNew := g.partOf[source] == nil
	g.partOf[source] = append(g.partOf[source], c)
	entries := []string{source}
	if name, ok := strings.CutPrefix(source, "@"); ok {
		if slices.Contains(shapeConcepts, name) {
			return
		}
		if vocabulary[name] == "" {
			panic("guard: no vocabulary named " + name)
		}
		entries = strings.Split(strings.ReplaceAll(vocabulary[name], ",\n", ", "), ", ")
	}
	for _, entry := range entries {
		if entry = strings.TrimSpace(entry); entry[0] == '@' {
			g.index(entry, c)
		} else if isNew {
			g.addPhrases(entry, source)
		}
	}
}

func (g *grammar) addPhrases(entry, source string) {
	for _, words := range expand(entry) {
		g.phrases[words[0]] = append(g.phrases[words[0]], phrase{words[1:], source})
		for _, w := range words {
			g.known[w] = true
		}
	}
}

// expand lists the phrases that a vocabulary entry stands for.
func expand(entry string) [][]string {
	phrases := [][]string{nil}
	for slot := range strings.FieldsSeq(entry) {
		slot, optional := strings.CutSuffix(slot, "?")
		var longer [][]string
		if optional {
			longer = slices.Clone(phrases)
		}
		for choice := range strings.SplitSeq(slot, "/") {
			forms := []string{choice}
			if stem, ok := strings.CutSuffix(choice, "+"); ok {
				forms = []string{stem, stem + "s"}
			}
			for _, form := range forms {
				words := wordsOf(form)
				for _, p := range phrases {
					longer = append(longer, slices.Concat(p, words))
				}
			}
		}
		phrases = longer
	}
	return phrases
}

func wordsOf(form string) []string {
	if len(form) == 1 || !strings.ContainsFunc(form, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return []string{form}
	}
	var words []string
	for _, t := range tokenize(fold(form))[1:] {
		words = append(words, t.word)
	}
	return words
}
