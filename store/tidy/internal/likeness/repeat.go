package likeness

import (
	"slices"
	"strings"
)

// repeats reports whether keep says all that drop does, and why it seems so.
func repeats(keep, drop *text) (why string, ok bool) {
	missing := drop.missingFrom(keep)
	shared := len(drop.keys) - len(missing)
	// One shared word is enough only where keep opens with the whole of drop.
	opens := shared == 1 && strings.HasPrefix(keep.normalized, drop.normalized) && len(keep.subject()) == 1
	if shared < 2 && !opens || shared < 2*len(missing) || len(missing) > 0 && (shared < 3 || keep.changed != drop.changed) {
		return "", false
	}
	extra := keep.missingFrom(drop)
	if slices.ContainsFunc(missing, isSpecific) || !sameTime(keep, drop) || !sameSubject(keep, drop) ||
		substitutes(missing, extra) || replacesWeakWord(extra, drop.weak) || replacesWeakWord(missing, keep.weak) ||
		disagree(keep, drop) || swapped(keep, drop) || mixesClauses(keep, drop) {
		return "", false
	}
	if len(missing) == 0 && len(extra) > 1 {
		return "the other entry says this and more", true
	}
	return "the same fact in other words", true
}

// isSpecific reports whether x is a detail that a rewording would have kept.
func isSpecific(x term) bool { return x.class != plain || contrasts[x.key] != 0 }

// sameTime reports whether keep is as recent and as settled as drop.
func sameTime(keep, drop *text) bool {
	return (keep.changed || !drop.changed) && keep.hedged == drop.hedged && (drop.since == "" || drop.since == keep.since)
}

// sameSubject reports whether each entry mentions what the other opens with,
// and neither speaks of a special case.
func sameSubject(keep, drop *text) bool {
	at := slices.IndexFunc(keep.terms, func(x term) bool { return x.key == drop.terms[0].key })
	if at >= 0 && keep.terms[at].clause > 0 && len(drop.keys) > 4 && len(drop.missingFrom(keep)) == 0 {
		return true // a later sentence of keep's holds all of drop
	}
	return keep.has(drop.firstTerm()) && (drop.has(keep.firstTerm()) || keep.personal && drop.personal) &&
		!narrows(keep, drop) && !narrows(drop, keep)
}

// narrows reports whether a speaks of a special case of b: "integration
// tests" of "tests", or "on Fridays" of any day.
func narrows(a, b *text) bool {
	first := slices.IndexFunc(a.terms, b.has)
	if first < 0 {
		return false
	}
	lead := a.terms[first]
	return slices.ContainsFunc(a.terms, func(x term) bool {
		if b.has(x) || x.obsolete || x.clause != lead.clause {
			return false
		}
		return x.phrase == a.terms[0].phrase && x.next == lead.key && !b.hasAlternative(x) || scopes[x.key] || x.key == "except" ||
			x.condition && !slices.ContainsFunc(b.terms, isCondition)
	})
}

func isCondition(x term) bool { return x.condition }

// hasAlternative reports whether t gives another value in place of x.
func (t *text) hasAlternative(x term) bool {
	return t.personal && contrasts[x.key] != 0 &&
		slices.ContainsFunc(t.terms, func(y term) bool { return contrasts[y.key] == contrasts[x.key] })
}

// substitutes reports whether two entries put different words in the same
// place, as "the finance mart" and "the marketing mart" do.
func substitutes(as, bs []term) bool {
	for _, a := range as {
		for _, b := range bs {
			if samePlace(a, b) {
				return true
			}
		}
	}
	return false
}

// replacesWeakWord reports whether a term is in the position where the other entry has a weak word, which makes that
// word significant: "ends at 9" and "starts at 9".
func replacesWeakWord(terms, weak []term) bool {
	return slices.ContainsFunc(terms, func(x term) bool {
		return slices.ContainsFunc(weak, func(y term) bool { return x.prev == y.prev && x.next == y.next })
	})
}

func samePlace(a, b term) bool {
	return a.prev == b.prev && (a.next == b.next || isSignificant(a.prev) || prepositions[a.prev]) || a.next == b.next && isSignificant(a.next)
}

func isSignificant(key string) bool {
	return key != "" && !stopWords[key] && roles[key] == "" && !connectives[key] && key != "for"
}

// disagree reports whether one entry denies what the other asserts.
func disagree(a, b *text) bool {
	return slices.ContainsFunc(a.terms, func(x term) bool { return b.keys[x.key] && a.asserts(x) != b.asserts(x) && denies(a, b, x) })
}

// denies reports whether x is really contradicted, and not negated only through word order: "never deploy on Fridays"
// and "on Fridays, never deploy" agree.
func denies(a, b *text, x term) bool {
	if a.asserts(x) {
		a, b = b, a
	}
	return !slices.ContainsFunc(a.terms, func(y term) bool { return !a.asserts(y) && b.keys[y.key] && !b.asserts(y) })
}

// swapped reports whether the same words have different roles: "from A to B" and "from B to A", or "7 daily, 4 weekly"
// and "4 daily, 7 weekly".
func swapped(a, b *text) bool {
	for i, x := range a.terms {
		j := slices.IndexFunc(b.terms, func(y term) bool { return y.key == x.key })
		if j < 0 || slices.IndexFunc(a.terms, func(y term) bool { return y.key == x.key }) < i {
			continue
		}
		y := b.terms[j]
		if x.role != "" && roles[x.role] == y.role ||
			isNumber(x) && x.next != y.next && contrasts[x.next] != 0 && contrasts[x.next] == contrasts[y.next] {
			return true
		}
		if x.prev == y.prev && x.next == y.next {
			continue
		}
		// Each has taken the place of one and the same other word.
		if slices.ContainsFunc(b.terms, func(z term) bool {
			return z.key != x.key && z.prev == x.prev && z.next == x.next &&
				slices.ContainsFunc(a.terms, func(w term) bool { return w.key == z.key && w.prev == y.prev && w.next == y.next })
		}) {
			return true
		}
	}
	return false
}

// mixesClauses reports whether keep has drop's words only by taking some from an unrelated clause: "backups run
// weekly; logs rotate daily" does not say that backups run daily.
func mixesClauses(keep, drop *text) bool {
	at := slices.IndexFunc(keep.terms, func(x term) bool { return x.key == drop.terms[0].key })
	if at < 0 {
		return false
	}
	clause := keep.filter(func(x term) bool { return x.clause == keep.terms[at].clause })
	elsewhere := drop.filter(func(x term) bool {
		return x.clause == drop.terms[0].clause && !slices.ContainsFunc(clause, func(y term) bool { return y.key == x.key })
	})
	return substitutes(elsewhere, slices.DeleteFunc(clause, drop.has))
}
