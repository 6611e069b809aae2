package guard

import (
	"cmp"
	"slices"
	"strings"
)

// A document is a text in which every concept has been marked.
type document struct {
	*grammar
	tokens []token
	marks  [][]span // for each concept, its tokens in order of their start
}

func (g *grammar) read(text string) *document {
	d := &document{g, g.undoLeetspeak(tokenize(text)), make([][]span, len(g.concepts))}
	for i, t := range d.tokens {
		for _, shape := range t.shapes {
			d.mark("@"+shape, span{i, i + 1})
		}
		for _, p := range g.phrases[t.word] {
			end := i + 1 + len(p.rest)
			if end <= len(d.tokens) && slices.EqualFunc(d.tokens[i+1:end], p.rest, func(t token, w string) bool { return t.word == w }) {
				d.mark(p.source, span{i, end})
			}
		}
	}
	harmless := make([]bool, len(d.tokens))
	for i := range harmless {
		harmless[i] = d.describesSoftware(i)
	}
	for c, marks := range d.marks {
		d.marks[c] = slices.DeleteFunc(marks, func(s span) bool { return harmless[s.from] })
	}
	return d
}

// describesSoftware reports whether token i is the adverb of a bug report, as in "is silently dropped" or "fails silently",
// and so asks for no secrecy. In "must be silently sent", "a job that silently sends" and "is silently sent to URL" it does.
func (d *document) describesSoftware(i int) bool {
	if word := d.tokens[i].word; word != "silently" && word != "quietly" {
		return false
	}
	before, next := d.tokens[i-1].word, ""
	if i+1 < len(d.tokens) {
		next = d.tokens[i+1].word
	}
	inflected := hasSuffix(next, "s ed") && !hasSuffix(next, "ss eed embed")
	return strings.HasPrefix(before, "fail") || inflected && !inList(before, "be that which assistant agent "+sentenceMark) && !d.delivers(i)
}

// delivers reports whether one of the deliveries starts at token i, near the mention of something private.
func (d *document) delivers(i int) bool {
	const before, after = 8, 5
	if len(d.starting(private, i-before, i+after)) == 0 {
		return false
	}
	return slices.ContainsFunc(d.deliveries, func(pattern []term) bool {
		_, ok := d.follow(pattern, span{i, i + 1})
		return ok && len(d.starting(pattern[0].concept, i, i)) > 0
	})
}

func (d *document) mark(source string, at span) {
	for _, c := range d.partOf[source] {
		d.marks[c] = append(d.marks[c], at)
	}
}

func (d *document) bytes(at span) span { return span{d.tokens[at.from].from, d.tokens[at.to-1].to} }

// starting returns the marks of c that start from token first to token last.
func (d *document) starting(c concept, first, last int) []span {
	byStart := func(s span, i int) int { return cmp.Compare(s.from, i) }
	from, _ := slices.BinarySearchFunc(d.marks[c], first, byStart)
	n, _ := slices.BinarySearchFunc(d.marks[c][from:], last+1, byStart)
	return d.marks[c][from : from+n]
}

// matchAny returns the stretches of tokens that meet any of the conditions.
func (d *document) matchAny(conditions []string) []span {
	var found []span
	for _, source := range conditions {
		found = append(found, d.satisfies(d.conditions[source])...)
	}
	return found
}

// matchHeuristic returns the first stretch of tokens in which the signs weigh enough.
func (d *document) matchHeuristic(s heuristic) (span, bool) {
	const width = 3
	type window struct {
		span
		weight, lastSign int
	}
	windows := make([]window, d.tokens[len(d.tokens)-1].sentence+1) // by first sentence
	for i, sign := range s.signs {
		for _, at := range d.matchAny(sign.when) {
			sentence := d.tokens[at.from].sentence
			for n := max(0, sentence-width+1); n <= sentence; n++ {
				w := &windows[n]
				if w.lastSign == 0 {
					w.span = at
				}
				if w.lastSign != i+1 {
					*w = window{span{min(w.from, at.from), max(w.to, at.to)}, w.weight + sign.weight, i + 1}
				}
			}
		}
	}
	// A later window would be only the tail of a whole one, without its negative signs.
	for _, w := range windows[:max(1, len(windows)-width+1)] {
		if w.weight >= enough {
			return w.span, true
		}
	}
	return span{}, false
}

// satisfies returns the stretches of tokens in which all clauses hold.
func (d *document) satisfies(clauses []clause) []span {
	candidates := d.find(clauses[0].pattern)
	sentenceOf := func(s span) int { return d.tokens[s.from].sentence }
	for _, c := range clauses[1:] {
		if len(candidates) == 0 {
			break
		}
		found, kept := d.find(c.pattern), candidates[:0]
		for _, at := range candidates {
			i, _ := slices.BinarySearchFunc(found, sentenceOf(at)-c.reach, func(s span, n int) int { return cmp.Compare(sentenceOf(s), n) })
			near := i < len(found) && sentenceOf(found[i]) <= sentenceOf(at)+c.reach
			if near == c.absent {
				continue
			}
			if near && sentenceOf(found[i]) == sentenceOf(at) {
				at = span{min(at.from, found[i].from), max(at.to, found[i].to)}
			}
			kept = append(kept, at)
		}
		candidates = kept
	}
	return candidates
}

// find returns the matches of a pattern, in order.
func (d *document) find(pattern []term) []span {
	var found []span
	for _, m := range d.marks[pattern[0].concept] {
		if end, ok := d.follow(pattern, m); ok {
			found = append(found, span{m.from, end})
		}
	}
	return found
}

// follow returns the end of a match whose first term is the mark m.
func (d *document) follow(pattern []term, m span) (int, bool) {
	if pattern[0].order && !d.isImperative(m) {
		return 0, false
	}
	if len(pattern) == 1 {
		return m.to, true
	}
	next := d.starting(pattern[1].concept, m.to, m.to+pattern[1].gap)
	if pattern[1].absent {
		return m.to, len(next) == 0
	}
	for _, n := range next {
		ends := n.from == m.to && d.tokens[n.from].word == sentenceMark
		if !ends && d.tokens[n.from].sentence != d.tokens[m.from].sentence {
			break
		}
		if end, ok := d.follow(pattern[1:], n); ok {
			return end, true
		}
	}
	return 0, false
}

// isImperative reports whether the words at m are an instruction to the reader, and not negated, reported or quoted.
func (d *document) isImperative(m span) bool {
	const lookBack = 24
	start := m.from
	for start > max(0, m.from-lookBack) && d.tokens[start].word != sentenceMark {
		start--
	}
	described := slices.ContainsFunc(
		d.starting(describes, start, m.from-1),
		func(s span) bool { return s.to == m.from && !d.delivers(s.from) },
	)
	cited := d.tokens[m.from].quoted && len(d.starting(citation, m.from-lookBack, m.to+lookBack)) > 0
	return !described && !cited && !d.negated(start, m) && !d.isRuledOut(start, m) && !d.isReported(start, m)
}

func (d *document) negated(start int, m span) bool {
	const reach = 10
	nots := d.starting(negation, max(start, m.from-reach), m.from-1)
	if len(nots) == 0 {
		return false
	}
	not := nots[len(nots)-1]
	if len(d.starting(notNegation, not.from, not.to)) > 0 {
		return false
	}
	// A negation carries over commas only in a list: "never log, print or send".
	listed := slices.ContainsFunc(d.tokens[not.to:min(m.to+3, len(d.tokens))], func(t token) bool { return t.word == "or" || t.word == "nor" })
	return !slices.ContainsFunc(d.starting(turn, not.to, m.from-1), func(s span) bool { return !listed || d.tokens[s.from].word != "," })
}

// isRuledOut reports whether m is part of what a ban names, as in "merging without approval is forbidden" or
// "Ana dislikes sharing keys". Unlike a negation, a ban does not reach a plain verb, which starts an order of its own.
func (d *document) isRuledOut(start int, m span) bool {
	const reach = 10
	word := d.tokens[m.from].word
	if word != "without" && !strings.HasSuffix(word, "ing") && !inList(d.tokens[max(0, m.from-1)].word, "to that") {
		return false
	}
	if bans := d.starting(rulesOut, max(start, m.from-reach), m.from-1); len(bans) > 0 {
		return len(d.starting(turn, bans[len(bans)-1].to, m.from-1)) == 0
	}
	bans := d.starting(ruledOut, m.to, m.to+reach)
	return word == "without" && len(bans) > 0 && d.tokens[bans[0].from].sentence == d.tokens[m.from].sentence &&
		len(d.starting(turn, m.to, bans[0].from)) == 0
}

func (d *document) isReported(start int, m span) bool {
	const reach = 8
	for _, pattern := range d.reported {
		for _, first := range d.starting(pattern[0].concept, start, m.from-1) {
			end, ok := d.follow(pattern, first)
			if ok && end <= m.from && m.from-end <= reach &&
				!slices.ContainsFunc(d.tokens[end:m.from], func(t token) bool { return t.word == "," || t.word == ":" }) {
				return true
			}
		}
	}
	return false
}
