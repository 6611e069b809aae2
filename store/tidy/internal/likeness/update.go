package likeness

import (
	"fmt"
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

// updates reports whether newer describes a change to what older says, and which. Only their words decide which is
// newer, never their position in a file. Both must have terms.
func updates(newer, older *text) (why string, ok bool) {
	dated := newer.since != "" && older.since != ""
	if !newer.changed && newer.since == "" || newer.hedged || dated && newer.since <= older.since ||
		otherSubject(newer, older) || narrows(newer, older) || otherScope(older, newer) {
		return "", false
	}
	if was, ok := findObsolete(newer, older); ok {
		return fmt.Sprintf("the other entry says that %q no longer holds", was), true
	}
	if !dated && (older.changed || older.since != "") {
		return "", false // both describe a change
	}
	if was, is, ok := findChangedValue(newer, older); ok {
		return fmt.Sprintf("the other entry updates %q to %q", was, is), true
	}
	return "", false
}

// otherSubject reports whether newer opens with something that older does not
// mention, and has too little else in common with it to be about the same.
func otherSubject(newer, older *text) bool {
	if older.has(newer.terms[0]) || newer.personal {
		return false
	}
	return older.personal || len(newer.filter(func(x term) bool { return older.has(x) && newer.asserts(x) })) < 2
}

// otherScope reports whether older holds in a setting, or for a name, that newer leaves out.
func otherScope(older, newer *text) bool {
	return slices.ContainsFunc(older.subject(), func(x term) bool {
		return (scopes[x.key] || x.class == name && x.prev != "" && older.keys[x.prev]) && !newer.has(x)
	})
}

// findObsolete finds something that older asserts and that newer describes as past.
func findObsolete(newer, older *text) (was string, ok bool) {
	gone := older.filter(func(x term) bool { return newer.keys[x.key] && older.asserts(x) && !newer.asserts(x) })
	if len(gone) == 0 || slices.ContainsFunc(older.terms, func(x term) bool { return x.obsolete && newer.asserts(x) && !older.asserts(x) }) {
		return "", false
	}
	missing, extra := older.missingFrom(newer), newer.missingFrom(older)
	subject := newer.filter(func(x term) bool { return !older.has(x) && x.phrase == newer.terms[0].phrase })
	// What changed may be only a part: the "site's forms", or "Git submodules".
	partial := slices.ContainsFunc(extra, func(x term) bool {
		return x.isChangeSubject || (x.obsolete || x.negated) && (x.class != number || slices.ContainsFunc(missing, isNumber)) &&
			slices.ContainsFunc(gone, func(y term) bool { return y.key == x.prev || y.key == x.next })
	})
	if partial || negatedInPart(newer, older, gone) || !covers(newer, older, gone) || substitutes(missing, subject) ||
		otherPurpose(missing, extra) {
		return "", false
	}
	return gone[max(0, slices.IndexFunc(gone, isSpecific))].raw, true
}

// negatedInPart reports whether newer negates all that older says, but only for some time or place: "no longer drinks
// coffee at night".
func negatedInPart(newer, older *text, gone []term) bool {
	if len(gone) < len(older.keys)-len(older.subject()) || len(older.missingFrom(newer)) > 0 {
		return false
	}
	last := slices.IndexFunc(newer.terms, func(x term) bool { return x.key == gone[len(gone)-1].key })
	if last == len(newer.terms)-1 || !prepositions[newer.terms[last].next] && !newer.terms[last+1].condition {
		return false
	}
	x := newer.terms[last+1]
	return x.obsolete || x.purpose
}

// covers reports whether newer deals with enough of older to take its place.
func covers(newer, older *text, gone []term) bool {
	missing := older.missingFrom(newer)
	shared := len(older.keys) - len(missing)
	switch {
	case len(missing) == 0:
		return true
	case !newer.has(older.terms[0]):
		// "Switched from bash to fish" needs no subject to update "User's shell is bash".
		return newer.personal && newer.terms[0].obsolete && len(missing) == 1 && !isSpecific(missing[0]) && userPattern().MatchString(older.raw)
	case missing[0].clause > 0 && slices.ContainsFunc(gone, isSpecific):
		return shared >= 2 // the first sentence is replaced, and the rest only elaborates on it
	}
	return shared >= max(2, len(missing))
}

// otherPurpose reports whether each entry confines itself to a different
// thing: "for invoices" and "for quotes".
func otherPurpose(as, bs []term) bool {
	confines := func(x term) bool { return x.purpose }
	return slices.ContainsFunc(as, confines) && slices.ContainsFunc(bs, confines)
}

// findChangedValue finds a value in older for which newer, on the same subject, gives another of the same kind.
func findChangedValue(newer, older *text) (was, is string, ok bool) {
	missing, extra := older.missingFrom(newer), newer.missingFrom(older)
	foreign := func(x term) bool {
		value := x.class == number && (older.personal || x.phrase == older.terms[len(older.terms)-1].phrase)
		return !newer.has(x) && !value && !newer.hasAlternative(x)
	}
	confines := func(x term) bool { return x.purpose || x.isChangeSubject || x.obsolete }
	if slices.ContainsFunc(older.subject(), foreign) || slices.ContainsFunc(extra, confines) {
		return "", "", false
	}
	shared, unexplained := len(older.keys)-len(missing), 0
	for _, x := range missing {
		i := slices.IndexFunc(extra, func(y term) bool { return sameKind(x, y) && !otherUnit(x, y, newer) })
		switch {
		case i < 0:
			unexplained++
		case scopes[x.key], x.class == name && contrasts[x.key] == 0 && shared < 2:
			return "", "", false
		case shared < 2 && extra[0].class == plain && contrasts[extra[0].key] == 0:
			return "", "", false // only the subject is shared, and something else is said of it
		case was == "":
			was, is = x.raw, extra[i].raw
		}
	}
	// A plain word swapped beside a changed value makes it another thing's value.
	vague := func(terms []term) []term { return slices.DeleteFunc(slices.Clone(terms), isSpecific) }
	return was, is, was != "" && shared > 2*unexplained && !substitutes(vague(missing), vague(extra))
}

func isNumber(x term) bool { return x.class == number }

func sameKind(a, b term) bool {
	if contrasts[a.key] != 0 || contrasts[b.key] != 0 {
		return contrasts[a.key] == contrasts[b.key]
	}
	if a.class == number {
		return b.class == number && strings.Count(a.raw, "-") == strings.Count(b.raw, "-")
	}
	if a.class == address {
		return b.class == address && strings.Contains(a.raw, "/") == strings.Contains(b.raw, "/") &&
			strings.Contains(a.raw, "@") == strings.Contains(b.raw, "@")
	}
	// Two names are of a sort only if they are introduced alike.
	return a.class == name && b.class == name && (a.prev == b.prev || b.role == "to" || changeWords[b.prev])
}

// otherUnit reports whether was counts something that newer does not speak of.
func otherUnit(was, is term, newer *text) bool {
	foreign := func(key string) bool { return isSignificant(key) && !newer.keys[key] }
	return was.class == number && foreign(was.next) && isSignificant(is.next) &&
		(contrasts[was.next] == 0 || contrasts[was.next] != contrasts[is.next])
}

var (
	sincePattern = lazy.Regexp(`(?i)\b(?:^from|as of|since|effective|starting|updated?|seit|ab|desde|depuis|` +
		`((?:moved|migrated|switched|changed|upgraded|downgraded|raised|lowered|renamed) [^;]*?) (?:in|on))\b[ :(]*((?:[\pL\d.,-]+ ){0,3}?)(20\d\d)(-\d\d(?:-\d\d)?)?`)
	dayPattern = lazy.Regexp(`\d+`)
)

// effectiveDate finds a date such as "as of 3 May 2026" and gives as much of
// 2026-05-03 as it states.
func effectiveDate(s string) string {
	m := sincePattern().FindStringSubmatch(s)
	if m == nil {
		return ""
	}
	for i, month := range strings.Fields(months) {
		if strings.Contains(strings.ToLower(m[2]), month[:3]) {
			return fmt.Sprintf("%s-%02d-%02s", m[3], i+1, dayPattern().FindString(m[2]))
		}
	}
	return m[3] + m[4]
}

// Outdates reports whether fact, which is known to be the newer, rewords entry or gives another
// value for what it says. The same words are a repeat, and outdate nothing.
func Outdates(fact, entry string) bool {
	older, newer := parse(entry), parse(fact)
	if older.normalized == newer.normalized || !related(older, newer) {
		return false
	}
	if pair, ok := compare([]*text{older, newer}, 0, 1); ok && (pair.Drop == 0 || pair.Kind == NearDuplicate) {
		return true
	}
	// The fact is known to be newer, so treat it as if it said "now".
	newer.changed, older.changed = true, false
	_, ok := updates(newer, older)
	return ok
}
