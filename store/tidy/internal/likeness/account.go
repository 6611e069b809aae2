package likeness

import (
	"slices"
	"strings"
)

// accounted reports whether the words in which two entries differ are explained by the kind of
// likeness found between them. Likeness is enough for a hint; a cut must pass this test too, which
// looks at where a word stands, and so also stops words that no table knows.
func accounted(kind Kind, keep, drop *text) bool {
	switch kind {
	case Superseded:
		return keep.optional == drop.optional && sameHead(keep, drop) && replacesAll(keep, drop) && addsOnlyValues(keep, drop)
	case NearDuplicate:
		return keep.optional == drop.optional && restatesAll(keep, drop) && addsNoLimit(keep, drop)
	default:
		return true
	}
}

// sameHead reports whether keep has the weak word, if any, that ends drop's subject: a "coverage
// threshold" is not the coverage.
func sameHead(keep, drop *text) bool {
	return !slices.ContainsFunc(drop.light, func(x term) bool {
		return drop.keys[x.prev] && x.next == "is" && !slices.ContainsFunc(keep.light, func(y term) bool { return y.key == x.key })
	})
}

// wordsPerLoose is how many shared words excuse one that only one of two wordings has.
const wordsPerLoose = 4

// restatesAll reports whether keep has all of drop's words, but for a loose one in a long entry.
func restatesAll(keep, drop *text) bool {
	missing := drop.missingFrom(keep)
	return wordsPerLoose*len(missing) <= len(drop.keys)-len(missing) &&
		!slices.ContainsFunc(missing, func(x term) bool { return x.purpose || !drop.touches(x.statement, keep) })
}

// addsNoLimit reports whether what keep adds stands in statements of its own. Within those that
// repeat drop, a further word may narrow the claim: "strips tracking cookies".
func addsNoLimit(keep, drop *text) bool {
	added := keep.where(func(x term) bool { return !drop.has(x) && keep.touches(x.statement, drop) })
	limits := func(x term) bool {
		displaces := slices.ContainsFunc(drop.terms, func(y term) bool {
			return y.prev == x.prev && drop.keys[x.prev] && (x.next == y.key || prepositions[x.next])
		})
		subject := x.class != address && x.phrase == keep.terms[0].phrase && drop.keys[x.prev]
		place := x.placed && !slices.ContainsFunc(keep.terms, func(y term) bool { return y.phrase == x.phrase && drop.has(y) })
		return displaces || subject || place || x.purpose || x.condition && !slices.ContainsFunc(drop.terms, isCondition)
	}
	shared := len(drop.keys) - len(drop.missingFrom(keep))
	return !slices.ContainsFunc(added, limits) && (shared >= wordsPerLoose || shared > 2*len(added))
}

// replacesAll reports whether newer restates or replaces older's subject, each of its details and
// each of its statements, so that no second fact goes with the outdated one.
func replacesAll(newer, older *text) bool {
	outdated := func(x term) bool {
		return newer.keys[x.key] && !newer.asserts(x) || !newer.has(x) &&
			slices.ContainsFunc(newer.missingFrom(older), func(y term) bool { return sameSort(x, y) })
	}
	values := older.where(outdated)
	first := slices.IndexFunc(older.terms, outdated)
	// An address that is given up by name takes with it the words that describe the place.
	moved := slices.IndexFunc(values, func(x term) bool { return x.class == address && newer.keys[x.key] })
	for i, x := range older.terms {
		if moved >= 0 && x.clause == values[moved].clause && x.class != address && x.class != number && !x.joined {
			continue
		}
		if newer.has(x) || slices.ContainsFunc(values, func(y term) bool { return y.phrase == x.phrase }) {
			continue
		}
		if standsApart(older, newer, i) || i < first && (x.phrase == older.terms[0].phrase || !older.touches(x.statement, newer)) {
			return false
		}
	}
	return true
}

// standsApart reports whether older's term i, which newer lacks, is more than a turn of phrase: a
// detail, a setting, a condition, another item of a list, or part of a statement of its own.
func standsApart(older, newer *text, i int) bool {
	x := older.terms[i]
	describes := newer.keys[x.next] && !scopes[x.key]
	if x.class != plain || x.clause == 0 && !describes && (isSpecific(x) || x.placed || x.condition) {
		return true
	}
	if i > 0 && x.joined && !prepositions[x.next] && older.terms[i-1].statement != x.statement && newer.has(older.terms[i-1]) {
		return true
	}
	return !older.touches(x.statement, newer) && len(older.where(func(y term) bool { return y.statement == x.statement })) > 1
}

// addsOnlyValues reports whether, where newer first speaks of older's subject, it adds nothing but
// a date and one new value for each old one. Anything else may confine the change or put it in doubt.
func addsOnlyValues(newer, older *text) bool {
	at := slices.IndexFunc(newer.terms, older.has)
	if at < 0 || newer.retracted {
		return false
	}
	retired := older.where(func(x term) bool { return newer.keys[x.key] && !newer.asserts(x) })
	spare := append(older.missingFrom(newer), retired...)
	valued := map[int]bool{} // the phrases that give a new value
	for _, x := range newer.missingFrom(older) {
		if x.statement != newer.terms[at].statement || valued[x.phrase] || x.retired && isSpecific(x) ||
			isDate(x) && !slices.ContainsFunc(spare, isDate) {
			continue
		}
		i := slices.IndexFunc(spare, func(y term) bool { return sameSort(y, x) })
		switch {
		case x.retired || x.purpose || x.condition && !slices.ContainsFunc(older.terms, isCondition):
			return false
		case len(retired) == 0 && x.class == name && x.besides:
			return false // "now supports Polish" takes nothing from "supports German"
		case i >= 0:
			spare = slices.Delete(spare, i, i+1)
		case len(retired) == 0 || len(valued) > 0:
			return false
		}
		valued[x.phrase] = true
	}
	return true
}

// touches reports whether other has a word of one of t's statements.
func (t *text) touches(statement int, other *text) bool {
	return slices.ContainsFunc(t.terms, func(x term) bool { return x.statement == statement && other.has(x) })
}

func isDate(x term) bool {
	return yearPattern().MatchString(x.raw) || slices.Contains(strings.Fields(months), strings.ToLower(x.raw))
}
