package likeness

import (
	"slices"
	"strings"
)

// safeToDrop reports whether the kind of match explains every word in which two entries differ. A match alone is
// enough for a hint, but a proposal must pass this check too. It goes by word position, so it also catches words that
// are in no table.
func safeToDrop(kind Kind, keep, drop *text) bool {
	switch kind {
	case Superseded:
		return keep.optional == drop.optional && sameHead(keep, drop) && replacesAll(keep, drop) && addsOnlyValues(keep, drop)
	case NearDuplicate:
		return keep.optional == drop.optional && restatesAll(keep, drop) && addsNoRestriction(keep, drop)
	default:
		return true
	}
}

// sameHead reports whether keep has the weak word, if any, that ends drop's subject: "coverage threshold" is not
// "coverage".
func sameHead(keep, drop *text) bool {
	return !slices.ContainsFunc(drop.weak, func(x term) bool {
		return drop.keys[x.prev] && x.next == "is" && !slices.ContainsFunc(keep.weak, func(y term) bool { return y.key == x.key })
	})
}

// sharedPerMissing is how many shared words allow one word that only one entry has.
const sharedPerMissing = 4

// restatesAll reports whether keep has all of drop's words, allowing a few missing ones in a long entry.
func restatesAll(keep, drop *text) bool {
	missing := drop.missingFrom(keep)
	return sharedPerMissing*len(missing) <= len(drop.keys)-len(missing) &&
		!slices.ContainsFunc(missing, func(x term) bool { return x.purpose || !drop.sharesWord(x.statement, keep) })
}

// addsNoRestriction reports whether keep's extra words are in statements of their own. Inside a statement that repeats
// drop, an extra word may narrow the claim: "strips tracking cookies".
func addsNoRestriction(keep, drop *text) bool {
	added := keep.filter(func(x term) bool { return !drop.has(x) && keep.sharesWord(x.statement, drop) })
	limits := func(x term) bool {
		displaces := slices.ContainsFunc(drop.terms, func(y term) bool {
			return y.prev == x.prev && drop.keys[x.prev] && (x.next == y.key || prepositions[x.next])
		})
		subject := x.class != address && x.phrase == keep.terms[0].phrase && drop.keys[x.prev]
		place := x.afterPlace && !slices.ContainsFunc(keep.terms, func(y term) bool { return y.phrase == x.phrase && drop.has(y) })
		return displaces || subject || place || x.purpose || x.condition && !slices.ContainsFunc(drop.terms, isCondition)
	}
	shared := len(drop.keys) - len(drop.missingFrom(keep))
	return !slices.ContainsFunc(added, limits) && (shared >= sharedPerMissing || shared > 2*len(added))
}

// replacesAll reports whether newer restates or replaces older's subject, each of its details and
// each of its statements, so that no second fact goes with the outdated one.
func replacesAll(newer, older *text) bool {
	outdated := func(x term) bool {
		return newer.keys[x.key] && !newer.asserts(x) || !newer.has(x) &&
			slices.ContainsFunc(newer.missingFrom(older), func(y term) bool { return sameKind(x, y) })
	}
	values := older.filter(outdated)
	first := slices.IndexFunc(older.terms, outdated)
	// When newer names an old address as replaced, the words that describe that address may go too.
	moved := slices.IndexFunc(values, func(x term) bool { return x.class == address && newer.keys[x.key] })
	for i, x := range older.terms {
		if moved >= 0 && x.clause == values[moved].clause && x.class != address && x.class != number && !x.joined {
			continue
		}
		if newer.has(x) || slices.ContainsFunc(values, func(y term) bool { return y.phrase == x.phrase }) {
			continue
		}
		if isSeparateFact(older, newer, i) || i < first && (x.phrase == older.terms[0].phrase || !older.sharesWord(x.statement, newer)) {
			return false
		}
	}
	return true
}

// isSeparateFact reports whether older's term i, which newer lacks, carries information: a detail, a scope, a
// condition, another list item, or part of a separate statement.
func isSeparateFact(older, newer *text, i int) bool {
	x := older.terms[i]
	describes := newer.keys[x.next] && !scopes[x.key]
	if x.class != plain || x.clause == 0 && !describes && (isSpecific(x) || x.afterPlace || x.condition) {
		return true
	}
	if i > 0 && x.joined && !prepositions[x.next] && older.terms[i-1].statement != x.statement && newer.has(older.terms[i-1]) {
		return true
	}
	return !older.sharesWord(x.statement, newer) && len(older.filter(func(y term) bool { return y.statement == x.statement })) > 1
}

// addsOnlyValues reports whether, where newer first speaks of older's subject, it adds nothing but
// a date and one new value for each old one. Anything else may confine the change or put it in doubt.
func addsOnlyValues(newer, older *text) bool {
	at := slices.IndexFunc(newer.terms, older.has)
	if at < 0 || newer.hasBut {
		return false
	}
	obsolete := older.filter(func(x term) bool { return newer.keys[x.key] && !newer.asserts(x) })
	spare := append(older.missingFrom(newer), obsolete...)
	valued := map[int]bool{} // the phrases that give a new value
	for _, x := range newer.missingFrom(older) {
		if x.statement != newer.terms[at].statement || valued[x.phrase] || x.obsolete && isSpecific(x) ||
			isDate(x) && !slices.ContainsFunc(spare, isDate) {
			continue
		}
		i := slices.IndexFunc(spare, func(y term) bool { return sameKind(y, x) })
		switch {
		case x.obsolete || x.purpose || x.condition && !slices.ContainsFunc(older.terms, isCondition):
			return false
		case len(obsolete) == 0 && x.class == name && x.additive:
			return false // "now supports Polish" takes nothing from "supports German"
		case i >= 0:
			spare = slices.Delete(spare, i, i+1)
		case len(obsolete) == 0 || len(valued) > 0:
			return false
		}
		valued[x.phrase] = true
	}
	return true
}

// sharesWord reports whether other has any word of the given statement of t.
func (t *text) sharesWord(statement int, other *text) bool {
	return slices.ContainsFunc(t.terms, func(x term) bool { return x.statement == statement && other.has(x) })
}

func isDate(x term) bool {
	return yearPattern().MatchString(x.raw) || slices.Contains(strings.Fields(months), strings.ToLower(x.raw))
}
